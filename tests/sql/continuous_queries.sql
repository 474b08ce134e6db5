BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();
CALL test.incinerator();
\set seen '{"W": "industrial", "L": 1.1, "C": -0.9}'

SELECT results_eq($$ SELECT variable, round(mean::numeric, 6), round(std_dev::numeric, 6) FROM bn.moments('incinerator') $$,
  $$ VALUES ('E', -3.253571, 0.708880), ('D', 3.039286, 0.770006), ('C', -1.85, 0.507445), ('L', 1.480357, 0.631053),
            ('Min', -0.214286, 0.458814), ('Mout', 2.825, 0.860298) $$, 'the published prior moments');
SELECT results_eq(format($$ SELECT round(mean::numeric, 6), round(std_dev::numeric, 6) FROM bn.moments('incinerator', evidence => %L) $$, :'seen'),
  $$ VALUES (-3.898338, 0.076286), (3.607667, 0.325851), (-0.9, 0), (1.1, 0), (0.5, 0.1), (4.107667, 0.343772) $$, 'and posterior ones');
SELECT test.near(probability, 0.012253, 'a category given numbers', 1e-6) FROM bn.posterior('incinerator', 'B', :'seen') WHERE state = 'stable';
SELECT test.near(bn.probability('incinerator', '{"F": "intact"}', :'seen'), 0.999526, 'as an event', 1e-6);
SELECT test.near(bn.log_likelihood('incinerator', :'seen'), -3.813724, 'the density of the evidence', 1e-6);
SELECT test.near(sum(probability) FILTER (WHERE states->>'B' = 'stable'), 0.012253, 'a joint table', 1e-6) FROM bn.joint('incinerator', '{B, F}', :'seen');
SELECT is(array_agg(states::text ORDER BY rank), ARRAY['{"B": "unstable", "F": "intact"}', '{"B": "stable", "F": "intact"}'], 'the likeliest categories')
FROM bn.most_probable('incinerator', :'seen', k => 2);

-- Ranges, and bins.
SELECT test.near(bn.probability('incinerator', '{"Min": {"gt": 0.6}}', :'seen'), 0.158655253931, 'one deviation above the mean');
SELECT test.near(bn.probability('incinerator', '{"Min": {"gt": 0.6}}', '{"Min": {"gte": 0.5}, "W": "industrial"}'), 2 * 0.158655253931, 'a range within a range');
SELECT test.near(mean, 0.5 + 0.1 * sqrt(2 / pi()), 'the mean of half a normal') FROM bn.moments('incinerator', 'Min', '{"Min": {"gte": 0.5}, "W": "industrial"}');
SELECT is(bn.probability('incinerator', '{"Min": 0.5}'), 0::float8, 'a single value has no probability');
SELECT is(bn.probability('incinerator', '{"L": {"lte": 1.1}}', :'seen'), 1::float8, 'an observed value is in a range or not');
SELECT test.near(sum(probability), 1, 'the bins cover the line') FROM bn.posterior('incinerator', 'D', '{"L": {"lt": 1}}');
SELECT test.near(probability, bn.probability('incinerator', '{"D": {"gte": 3.5, "lt": 4}}', :'seen'), 'a bin is a range')
FROM bn.posterior('incinerator', 'D', :'seen') WHERE state = '[3.5,4)';
SELECT results_eq($$ SELECT state FROM bn.posterior('incinerator', 'D', intervention => '{"E": 9}') $$,
                  $$ SELECT state FROM bn.posterior('incinerator', 'D') $$, 'every question has the same bins');
SELECT test.near(max(abs(bn.probability('incinerator', jsonb_build_object('D', state)) - probability)), 0, 'a bin''s label is an event')
FROM bn.posterior('incinerator', 'D');
SELECT test.near(probability, 1, 'and evidence') FROM bn.posterior('incinerator', 'D', '{"D": "[3.5,4)"}') WHERE state = '[3.5,4)';
\set two '{"L": {"lt": 1}, "Mout": {"gt": 4}}'
SELECT alike(test.error_of(format($$ SELECT bn.moments('incinerator', 'D', %L) $$, :'two')), '0A000: ranges of both "L" and "Mout"%likelihood_weighting%');
SELECT test.near(bn.probability('incinerator', '{"B": "stable"}', :'two', method => 'likelihood_weighting'),
                 bn.probability('incinerator', :'two'::jsonb || '{"B": "stable"}') / bn.probability('incinerator', :'two'), 'which then works', 0.02);
SELECT ok(bool_and(abs(rough.probability - exact.probability) <= 5 * rough.std_error + 1e-4), 'samples lie within their errors')
FROM bn.posterior('incinerator', NULL, :'seen', method => 'likelihood_weighting') rough JOIN bn.posterior('incinerator', NULL, :'seen') exact USING (variable, state);

-- Interventions cut the arcs into a variable.
SELECT results_eq($$ SELECT round(mean::numeric, 6) FROM bn.moments('incinerator', intervention => '{"D": 10}') $$,
                  $$ VALUES (-3.253571), (10), (-1.85), (-2), (-0.214286), (9.785714) $$, 'setting a number');
SELECT throws_like($$ SELECT bn.moments('incinerator', intervention => '{"D": {"gt": 1}}') $$, 'an intervention must set "D"%');

-- Rows.
SELECT bn.sample_into('burns', 'incinerator', 20000, seed => 1);
SELECT ok(abs(avg("Mout") - 2.825) < 0.02 AND abs(stddev("Mout") - 0.86) < 0.03, 'a sample has the moments') FROM burns;
SELECT ok(abs(avg("D") - 3.6077) < 0.01 AND abs(stddev("D") - 0.326) < 0.02 AND bool_and("L" = 1.1), 'also given evidence')
FROM bn.sample('incinerator', NULL::burns, 20000, :'seen', seed => 1);
CREATE TABLE gaps AS SELECT * FROM jsonb_populate_record(NULL::burns, :'seen');
SELECT unnest(ARRAY[
  test.near(bn.predict_number('incinerator', 'D', g), 3.607667, 'a prediction is the mean', 1e-6),
  test.near(bn.predict_quantile('incinerator', 'Min', 0.975, g), 0.5 + 0.1959963984540, 'a quantile'),
  test.near(bn.predict_probability('incinerator', 'B', 'stable', g), 0.012253, 'a class', 1e-6),
  is(bn.predict('incinerator', 'D', g), '[3.5,4)', 'the likeliest bin'),
  test.near(bn.predict_probability('incinerator', 'D', '3.7', g), (bn.predict_distribution('incinerator', 'D', g)->'[3.5,4)')::float8, 'a number names its bin'),
  test.near(bn.predict_number('incinerator', 'D', g, method => 'likelihood_weighting'), 3.6077, 'by sampling', 0.1),
  test.near((bn.impute('incinerator', g))."Mout", 4.107667, 'a fill', 1e-6),
  is((bn.impute('incinerator', g))."B", 'unstable', 'of a category too')]) FROM gaps g;
SELECT test.near(stddev(d."Mout"), 0.3438, 'draws keep the spread', 0.03) FROM gaps g, bn.impute_draws('incinerator', g, 5000, seed => 1) d;
SELECT test.near(sum(effect), 3.607667 - 3.039286, 'effects add up', 1e-6) FROM gaps g, bn.explain('incinerator', 'D', NULL, g);
SELECT is((variable, expected, probability < 1e-9)::text, '(Min,0.5,t)', 'an odd number')
FROM bn.surprises('incinerator', '{"W": "industrial", "Min": 1.2, "C": -2}'::jsonb) LIMIT 1;
SELECT is(variable, 'D', 'importance') FROM bn.importance('incinerator', 'L') LIMIT 1;
SELECT ok(bool_and(CASE metric WHEN 'coverage_90' THEN abs(value - 0.9) < 0.02 WHEN 'rmse' THEN value < 0.1 * baseline ELSE true END), 'evaluate')
FROM bn.evaluate('incinerator', 'SELECT * FROM burns LIMIT 3000', 'Mout');
SELECT test.near(bn.predict_number('incinerator', 'D', '{"L": "Infinity"}'::jsonb), 3.039286, 'an infinite value is unobserved', 1e-6);

-- A variance of 0.
SELECT bn.import('total', '{"variables": [{"name": "a", "gaussian": {"variance": 1}}, {"name": "b", "gaussian": {"variance": 3}},
                                          {"name": "sum", "gaussian": {"slopes": {"a": 1, "b": 1}, "variance": 0}}]}');
SELECT results_eq($$ SELECT mean, round((std_dev ^ 2)::numeric, 12) FROM bn.moments('total', evidence => '{"sum": 8}') $$,
                  $$ VALUES (2::float8, 0.75), (6, 0.75), (8, 0) $$, 'a sum is shared out');
SELECT lives_ok($$ SELECT bn.moments('total', evidence => '{"a": 0.1, "b": 0.2, "sum": 0.3}') $$);
SELECT throws_like($$ SELECT bn.moments('total', evidence => '{"a": 1, "b": 2, "sum": 4}') $$, 'the evidence has probability zero');

SELECT bn.import('till', '{"variables": [{"name": "buys", "states": ["no", "yes"], "table": [0.5, 0.5]},
  {"name": "spend", "parents": ["buys"], "gaussian": [{"variance": 0}, {"intercept": 1, "variance": 1}]}]}');
SELECT test.near(bn.probability('till', '{"buys": "yes"}', '{"spend": 0}', method => method), 0, 'a point mass outweighs a density: ' || method)
FROM unnest('{auto, likelihood_weighting}'::text[]) method;
SELECT test.near(strength, 1, 'a category tells at most its entropy') FROM bn.arcs('till');
SELECT alike(bn.describe('total'), '%a and sum  a formula%');

-- Files, editing and comparing.
SELECT bn.import('from_json', bn.export('incinerator', 'json')), bn.import('from_net', bn.export('incinerator', 'net'));
SELECT is(bn.export(copy, 'json')::jsonb->'variables', bn.export('incinerator', 'json')::jsonb->'variables', copy || ' is the same') FROM unnest('{from_json, from_net}'::regclass[]) copy;
SELECT bn.import('hugin', $$ continuous node x { } continuous node y { }
  potential (x) { data = normal(1E+1,4); } potential (y | x) { data = normal ( -x*2E-1+3 -1 , 1 ); } $$);
SELECT results_eq($$ SELECT value FROM bn.coefficients('hugin', 'y') $$, $$ VALUES (2::float8), (-0.2), (1) $$, 'terms in any order');
SELECT test.near(strength, ln(1.16) / ln(4), 'an arc''s mutual information') FROM bn.arcs('hugin');
SELECT bn.set_variable('from_json', 'L', '{"gaussian": [{"intercept": 4, "slopes": {"D": -0.5}, "variance": 0.25}]}');
SELECT test.near(kl_divergence, 2, 'a shift of two deviations') FROM bn.compare('from_json', 'incinerator');
SELECT bn.set_variable('from_net', 'W', '{"states": ["household", "industrial"], "table": [0.7142857142857143, 0.2857142857142857]}');
SELECT test.near(kl_divergence, 0, 'regressions follow their parents'' states') FROM bn.compare('from_net', 'incinerator');
SELECT alike(bn.draw('incinerator', evidence => :'seen'), '%[3.5,4)%');
SELECT is((kind, states)::text, '(continuous,)', 'variables') FROM bn.variables('incinerator') WHERE variable = 'D';

SELECT alike(test.error_of('SELECT bn.' || call), message, call) FROM (VALUES
  ($$export('incinerator', 'bif')$$, '0A000: this format does not apply%json or net%'),
  ($$joint('incinerator', '{B, D}')$$, '0A000: %"D"%bn.probability%'),
  ($$most_probable('incinerator', variables => '{D}')$$, '0A000: %bn.moments%'),
  ($$sensitivity('incinerator', 'B', 'stable')$$, '0A000: bn.sensitivity does not apply%'),
  ($$value_of_information('incinerator', 'B')$$, '0A000: %'),
  ($$causal_effect('incinerator', 'B', 'D')$$, '0A000: %bn.moments%'),
  ($$probabilities('incinerator', 'D')$$, '0A000: %bn.coefficients%'),
  ($$drift('incinerator', 'burns')$$, '0A000: %'),
  ($$posterior('incinerator', 'D', method => 'gibbs')$$, '0A000: %likelihood_weighting%'),
  ($$posterior('incinerator', 'B', '{"D": [1, 2]}')$$, '%takes no list%'),
  ($$posterior('incinerator', 'B', '{"D": "high"}')$$, '%"D" cannot be "high"%'),
  ($$posterior('incinerator', 'B', '{"D": {"gt": 2, "lt": 1}}')$$, '%probability zero%'),
  ($$moments('incinerator', 'B')$$, '%not numeric%'),
  ($$set_variable('from_json', 'G', '{"states": [0], "parents": ["D"], "table": [1]}')$$, '%"D" cannot be a parent of the discrete "G"%'),
  ($$set_variable('from_json', 'C', '{"gaussian": [{"variance": 1}]}')$$, '%needs just 2 regressions%'),
  ($$set_variable('from_json', 'L', '{"gaussian": {"variance": -1}}')$$, '%variance that is negative%')) refusals (call, message);

-- Binned variables have moments too.
SELECT bn.fit('binned', 'burns', 'B -> C');
SELECT ok(abs(mean - avg("C")) < 1e-3 AND abs(std_dev - stddev("C")) < 0.01, 'of the training values') FROM bn.moments('binned'), burns GROUP BY mean, std_dev;
SELECT is((mean, std_dev)::text, '(-1.5,0)', 'of an observed one') FROM bn.moments('binned', 'C', '{"C": -1.5}');

SELECT * FROM finish();
ROLLBACK;
