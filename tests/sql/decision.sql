-- Influence diagrams that were written or imported.
BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();
SELECT bn.import('oil', test.wildcatter());

CREATE FUNCTION weighed(model regclass, evidence jsonb = NULL) RETURNS text LANGUAGE sql AS $$
  SELECT min(decision) || ': ' || string_agg(state || ' ' || round(expected_utility::numeric, 6)::float8 || CASE WHEN best THEN '*' ELSE '' END, ', ')
  FROM bn.decide(model, evidence) $$;

SELECT is(weighed('oil'), 'test: yes 22.5*, no 20', 'the published values');
SELECT is(weighed('oil', '{"test": "yes", "pattern": "diffuse"}'), 'drill: yes -40.487805, no -10*', 'the next open decision');
SELECT is(weighed('oil', '{"test": "yes"}'), 'drill: yes 10*, no -10', 'is made at once, on what is known');
SELECT is(weighed('oil', '{"drill": "yes"}'), 'test: yes 10, no 20*', 'a later decision may be fixed');
SELECT is(weighed('oil', '{"ground": ["wet", "soaking"]}'), 'test: yes 100, no 110*', 'evidence may be a list');
SELECT is(weighed('oil', '{"test": "no", "drill": "no"}'), 'drill: yes 20*, no 0', 'with none open, the last is weighed again');
SELECT is((SELECT count(*) FROM bn.decide('oil')), 2::bigint, 'the evidence is optional');
SELECT is((SELECT state FROM bn.decide('oil', '{"test": "no"}') WHERE best), 'yes', 'and may be a bare literal');
SELECT results_eq($$ SELECT state FROM (VALUES ('yes', 'closed'), ('yes', 'diffuse'), (NULL, NULL), ('no', 'closed')) site (test, pattern),
                     bn.decide('oil', site) WHERE best $$, '{yes, no, yes}'::text[], 'or a row, of which an impossible one has no answer');
SELECT throws_like($$ SELECT bn.decide('oil', '{"pattern": "open"}') $$, '"pattern" depends on the decision "test"%');
SELECT is_empty($$ SELECT FROM (VALUES ('no', 'open', 'dry')) site (test, pattern, ground), bn.decide('oil', site) $$, 'even if nothing is left to predict');
SELECT throws_like($$ SELECT bn.decide('oil', '{"test": "no", "pattern": "open"}') $$, '%probability zero%');
SELECT throws_like($$ SELECT bn.decide('oil', '{"test": "yes", "pattern": "opne"}') $$, '%"opne"%');
SELECT throws_like($$ SELECT bn.decide('oil', '{"ground": "dry", "tset": "yes"}') $$, '%"tset"%');
SELECT throws_like($$ SELECT bn.decide('oil', '{"test": ["yes", "no"]}') $$, '%must have one state, or none');

SELECT results_eq($$ SELECT variable, round(gain::numeric, 9) FROM bn.value_of_observing('oil', '{"test": "no"}') $$,
                  $$ VALUES ('ground', 35.0), ('pattern', 0) $$, 'knowing the ground is worth 35 without the test');
SELECT results_eq($$ SELECT variable, round(gain::numeric, 9) FROM bn.value_of_observing('oil') $$, $$ VALUES ('ground', 32.5) $$,
                  'what follows an open decision cannot be observed');
SELECT test.near(gain, 12.5, 'the pattern is worth the test and 2.5 more') FROM bn.value_of_observing('oil', '{"test": "yes"}') WHERE variable = 'pattern';

SELECT results_eq($$ SELECT decision, given, state FROM bn.policy('oil') $$, $$ VALUES
  ('test', '{}'::jsonb, 'yes'), ('drill', '{"test": "yes", "pattern": "closed"}', 'yes'), ('drill', '{"test": "yes", "pattern": "open"}', 'yes'),
  ('drill', '{"test": "yes", "pattern": "diffuse"}', 'no'), ('drill', '{"test": "no", "pattern": "none"}', 'yes') $$, 'the policy, where it can apply');

-- Other queries take an open decision to follow its policy, and one in the evidence to be set.
SELECT test.near(bn.probability('oil', '{"drill": "yes"}'), 0.59, 'an open decision');
SELECT test.near(bn.probability('oil', '{"drill": "yes"}', '{"ground": "dry"}'), 0.4, 'which does not know the evidence');
SELECT test.near(bn.probability('oil', '{"drill": "yes"}', '{"test": "no"}'), 1, 'a decision against the policy');
SELECT test.near(bn.probability('oil', '{"drill": "yes"}', intervention => '{"test": "no"}'), 1, 'also as an intervention');
SELECT test.near(bn.probability('oil', '{"ground": "dry"}', '{"drill": "no"}'), 0.5, 'a decision is no evidence of its past');
SELECT test.near(probability, 0.59, 'by sampling', 0.02) FROM bn.posterior('oil', 'drill', method => 'likelihood_weighting') WHERE state = 'yes';
SELECT test.near(probability, 0.3, 'joint') FROM bn.joint('oil', '{ground, drill}') AS cell (states, probability) WHERE states = '{"ground": "dry", "drill": "no"}';
SELECT is(states, '{"test": "yes", "drill": "no", "ground": "dry", "pattern": "diffuse"}', 'most_probable') FROM bn.most_probable('oil') AS best (rank, states);
SELECT test.near(sum(mean), 22.5, 'moments of the utilities') FROM unnest('{fee, payoff}'::text[]) utility, bn.moments('oil', utility);
SELECT test.near(lower, 0.59, 'causal_effect') FROM bn.causal_effect('oil', 'test', 'drill') WHERE cause_state = 'yes' AND effect_state = 'yes';
SELECT bn.sample_into('wells', 'oil', 500, seed => 1);
SELECT is_empty($$ SELECT FROM wells WHERE test <> 'yes' OR (drill = 'no') <> (pattern = 'diffuse') $$, 'samples');
SELECT is(bn.predict('oil', 'drill', '{"pattern": "diffuse"}'), 'no', 'predict');
SELECT test.near(bn.predict_probability('oil', 'pattern', 'none', '{"test": "no"}'), 1, 'a row that has made its decision');
SELECT is((bn.impute('oil', ROW('wet', NULL, 'open', NULL)::wells))::text, '(wet,yes,open,yes)', 'impute');
SELECT is((array_agg(variable))[1], 'pattern', 'importance') FROM bn.importance('oil', 'drill');
SELECT ok(NOT bn.d_separated('oil', '{ground}', '{drill}'), 'the graph has the arcs of information');
SELECT ok(bn.d_separated('oil', '{fee}', '{ground}') AND NOT bn.d_separated('oil', '{fee}', '{ground}', '{payoff}'), 'and the utilities');
SELECT is(bn.markov_blanket('oil', 'payoff'), '{drill, ground}', 'a utility has a blanket');
SELECT is(bn.markov_blanket('oil', 'ground'), '{pattern, test}', 'and is in none');
SELECT matches(bn.draw_around('oil', 'fee', 'ascii'), '^test \[decision\]\n[^<]*fee <utility> <- test\n  expected -10$', 'around a utility');
SELECT throws_ok($$ SELECT bn.moments('oil', 'payoff', options => '{"max_operations": 1}') $$, '54000');
SELECT throws_like($$ SELECT bn.posterior('oil', 'fee') $$, '"fee" is a utility%');
SELECT throws_like($$ SELECT bn.probabilities('oil', 'test') $$, '%is a decision');

SELECT results_eq($$ SELECT variable, kind, parents FROM bn.variables('oil') WHERE kind <> 'category' $$, $$ VALUES
  ('test', 'decision', '{}'::text[]), ('drill', 'decision', '{pattern}'), ('payoff', 'utility', '{drill, ground}'), ('fee', 'utility', '{test}') $$, 'variables');
SELECT is(count(*), 6::bigint, 'arcs') FROM bn.arcs('oil');
SELECT matches(bn.draw('oil', 'dot'), 'shape=ellipse.*shape=box.*shape=diamond, label=<<b>payoff</b><br/>32.5>', 'the shapes in DOT');
SELECT matches(bn.draw('oil', 'mermaid'), '\(\["<b>ground.*\d\["<b>test.*\d\{"<b>payoff', 'in Mermaid');
SELECT matches(bn.draw('oil', 'ascii'), 'drill \[decision\] <- pattern\n +yes +59.0%.*payoff <utility> <- drill, ground\n  expected 32.5', 'and in text');
SELECT matches(bn.describe('oil'), '6 variables and 6 arcs.*Decisions.*drill +knowing "pattern".*Utilities', 'describe');

CREATE VIEW graph AS SELECT variable, kind, states, parents FROM bn.variables('oil');
SELECT is(weighed(bn.import(format, bn.export('oil', format))), weighed('oil'), format)
FROM unnest('{json, xdsl, net, xmlbif, dne}'::text[]) format;
SELECT set_eq(format('SELECT variable, kind, states, parents FROM bn.variables(%L)', format), 'TABLE graph', format || ' keeps the graph')
FROM unnest('{json, xdsl, net, xmlbif, dne}'::text[]) format;
SELECT matches(bn.export('oil', 'net'), 'potential \( drill \| pattern test \)', 'Hugin is told what is remembered');
SELECT throws_ok(format($$ SELECT bn.export('oil', %L) $$, format), '0A000') FROM unnest('{bif, dsc, uai}'::text[]) format;
SELECT is(weighed(bn.import('weighted', replace(bn.export('oil', 'xdsl'), '</nodes>',
  '<mau id="net"><parents>payoff fee</parents><weights>1 3</weights></mau><mau id="all"><parents>net</parents><weights>2</weights></mau></nodes>'))),
  'test: yes 5, no 40*', 'weighted sums of GeNIe');
SELECT throws_like($$ SELECT bn.import('m', replace(bn.export('oil', 'xdsl'), '</nodes>',
  '<mau id="all"><parents>payoff fee</parents><expression>payoff*fee</expression></mau></nodes>')) $$, '%"all" is not a weighted sum%');

-- Editing.
SELECT bn.set_variable('json', 'fee', '{"values": [-13, 0]}');
SELECT is(weighed('json'), 'test: yes 19.5, no 20*', 'a utility keeps its parents');
SELECT bn.set_variable('json', 'ground', '{"states": ["soaking", "dry", "wet"], "table": [0.2, 0.5, 0.3]}');
SELECT is(weighed('json'), 'test: yes 19.5, no 20*', 'and follows their states');
SELECT bn.set_variable('json', 'drill', '{"parents": ["pattern", "ground"]}');
SELECT is(weighed('json'), 'test: yes 42, no 55*', 'a decision keeps its states');
SELECT bn.set_variable('json', 'drill', '{"parents": [], "table": [1, 0]}');
SELECT is(weighed('json'), 'test: yes 7, no 20*', 'and can be left to chance');
SELECT bn.set_variable('json', 'barrels', '{"states": [0, 10, 100], "parents": ["ground"], "deterministic": [100, 0, 10]}');
SELECT bn.set_variable('json', 'bonus', '{"kind": "utility", "parents": ["test"], "values": [1, 0], "times": "barrels"}');
SELECT is(weighed('json'), 'test: yes 30*, no 20', 'a utility times a number');
SELECT is(weighed(bn.import('multiplied', bn.export('json', 'dne'))), weighed('json'), 'which a file holds as a table');
SELECT bn.set_variable('net', 'gauge', '{"parents": ["ground"], "gaussian": [{"intercept": 0, "variance": 1}, {"intercept": 1, "variance": 1}, {"intercept": 2, "variance": 1}]}');
SELECT test.near(expected_utility, (-35 * exp(-0.5) + 15 + 40 * exp(-0.5)) / (0.7 * exp(-0.5) + 0.3), 'continuous evidence')
FROM bn.decide('net', '{"gauge": 1}') WHERE state = 'no';

SELECT throws_like(format($$ SELECT bn.set_variable('net', %L, %L) $$, variable, definition), message) FROM (VALUES
  ('test', '{"parents": ["drill"]}', '%the arcs form a cycle%'),
  ('joy', '{"states": [0, 1], "parents": ["payoff"], "table": [1, 0]}', '%a utility can have no child'),
  ('total', '{"kind": "utility", "parents": ["payoff"], "values": [1]}', '%a utility can have no child'),
  ('total', '{"kind": "utility", "values": 1, "times": "payoff"}', '%multiplied by "payoff", which is no variable'),
  ('total', '{"kind": "utility", "values": 1, "times": "ground"}', '%whose state "dry" is not a number%'),
  ('total', '{"kind": "utility", "parents": ["gauge"], "values": 1}', '%does not apply to the continuous variable "gauge"'),
  ('fee', '{"values": [1, 2, 3]}', '%3 values for 2 combinations%'),
  ('fee', '{"values": [1e99, 0]}', '%up to 1e60'),
  ('fee', '{"values": [{"given": {"test": "no"}, "value": 1}]}', '%the row for "test" = "yes" is missing'),
  ('fee', '{"states": [0], "table": [1]}', '%cannot change between a variable and a utility'),
  ('drill', '{"states": ["deep", "shallow", "no"]}', '%cannot change while it is a parent of "payoff"'),
  ('gauge', '{"kind": "decision"}', '%does not apply to the continuous variable "gauge"'),
  ('sell', '{"kind": "decision", "states": [0, 1], "table": [1, 0]}', '%a decision has no "table"')) cases (variable, definition, message);

-- Memory. Two players win when they agree, and more on the second state.
SELECT bn.import('team', '{"variables": [{"name": "a", "kind": "decision", "states": [1, 2]}, {"name": "b", "kind": "decision", "states": [1, 2]},
  {"name": "win", "kind": "utility", "parents": ["a", "b"], "values": [1, 0, -5, 2]}]}');
SELECT throws_like(statement, 'the decisions "_" and "_" have no order%')
FROM unnest(ARRAY[$$ SELECT bn.decide('team') $$, $$ SELECT bn.policy('team') $$, $$ SELECT bn.posterior('team') $$]) statement;
SELECT alike(bn.draw('team'), '%win <utility>%', 'such a diagram can still be drawn');
SELECT bn.set_variable('team', variable, '{"remembers": false}') FROM unnest('{a, b}'::text[]) variable;
SELECT is(count(DISTINCT state), 1::bigint, 'limited memory needs no order') FROM bn.policy('team');
SELECT is(max(expected_utility), 2::float8, 'the others know a decision that is made now') FROM bn.decide('team');
SELECT throws_like($$ SELECT bn.decide(bn.import('plain', '{"variables": [{"name": "a", "states": [0], "table": [1]}]}')) $$, 'the model has no decision');

SELECT bn.import('crowded', jsonb_build_object('variables',
  jsonb_agg(jsonb_build_object('name', 'c' || n, 'states', '[0, 1]'::jsonb, 'table', '[0.5, 0.5]'::jsonb)) ||
  jsonb_build_object('name', 'effect', 'states', '[0, 1]'::jsonb, 'noisy_or', jsonb_build_object('effects', jsonb_object_agg('c' || n, 0.1))) ||
  jsonb_build_object('name', 'guess', 'kind', 'decision', 'states', '[0, 1]'::jsonb, 'parents', jsonb_agg('c' || n)) ||
  '{"name": "hit", "kind": "utility", "parents": ["guess", "effect"], "values": [1, 0, 0, 1]}')::text) FROM generate_series(1, 80) n;
SELECT throws_ok($$ SELECT bn.policy('crowded') $$, '54000');
SELECT test.near(max(expected_utility), 1 - 0.95 ^ 80, 'one case needs no policy') FROM bn.decide('crowded');
SELECT test.near(bn.probability('crowded', '{"effect": 0}'), 0.95 ^ 80, 'nor does a query that it cannot change');
SELECT is(bn.predict('crowded', 'effect', '{"c1": 1}'), '1', 'or a prediction');

SELECT bn.import('dosing', '{"variables": [{"name": "dose", "kind": "decision", "states": ["low", "high"]},
  {"name": "level", "parents": ["dose"], "gaussian": [{"variance": 1}, {"intercept": 105, "variance": 1}]},
  {"name": "cost", "kind": "utility", "parents": ["dose"], "values": [0, -1]}]}');
SELECT results_eq($$ SELECT state FROM bn.posterior('dosing', 'level') WHERE probability > 0.4
                     UNION ALL SELECT state FROM bn.posterior('dosing', 'level', '{"dose": "high"}') WHERE probability > 0.4 $$,
                  ARRAY['(-inf,0)', '[0,10)', '[100,inf)'], 'a continuous variable has the same bins under every choice');

SELECT bn.import('aimless', '{"variables": [{"name": "d", "kind": "decision", "states": [0, 1]}, {"name": "e", "states": [0, 1], "parents": ["d"], "deterministic": [0, 1]}]}');
SELECT throws_like($$ SELECT bn.decide('aimless') $$, 'the model has no utility%');
SELECT test.near(bn.probability('aimless', '{"e": 1}'), 0.5, 'without utilities all states are alike');
SELECT bn.set_variable('aimless', 'u', '{"kind": "utility", "parents": ["e"], "values": [0, 1]}');
SELECT throws_like($$ SELECT bn.decide('aimless', '{"d": 0, "e": 0}') $$, '"e" depends on the decision "d"%', 'written evidence is never dropped');

SELECT * FROM finish();
ROLLBACK;
