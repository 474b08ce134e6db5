BEGIN;
SELECT no_plan();
SELECT test.sprinkler(), test.clinic();

CREATE FUNCTION pg_temp.chance(model regclass, variable text, state text, evidence jsonb,
  method text = NULL, options jsonb = NULL) RETURNS float8 LANGUAGE sql AS $$
  SELECT probability FROM bn.posterior($1, $2, $4, NULL, $5, $6) p WHERE p.state = $3
$$;

SELECT has_function('bn', 'posterior', '{regclass,text,jsonb,jsonb,text,jsonb}'::name[]);
SELECT has_function('bn', 'joint', '{regclass,text[],jsonb,text,jsonb}'::name[]);
SELECT has_function('bn', 'probability', '{regclass,jsonb,jsonb,jsonb,text,jsonb}'::name[]);
SELECT has_function('bn', 'most_probable', '{regclass,jsonb,text[],integer,text,jsonb}'::name[]);
SELECT has_function('bn', 'junction_tree', '{regclass}'::name[]);

SELECT matches(test.error_of('SELECT ' || call), '^22004: .*' || argument, call)
FROM (VALUES ('bn.posterior(NULL)', 'model'), ('bn.joint(''clinic'', NULL)', 'variables'),
  ('bn.probability(''clinic'', NULL)', 'event'), ('bn.most_probable(NULL)', 'model'),
  ('bn.junction_tree(NULL)', 'model')) calls (call, argument);

-- posterior
SELECT results_eq(
  $$SELECT variable, state, probability, ordinal, std_error FROM bn.posterior('clinic', 'SEASON')$$,
  $$VALUES ('season', 'winter', 0.25::float8, 1, NULL::float8), ('season', 'summer', 0.25, 2, NULL),
    ('season', 'between', 0.5, 3, NULL)$$, 'one row per state, in order');
SELECT is(count(*), 13::bigint, 'all variables, observed ones too')
FROM bn.posterior('clinic', evidence => '{"flu": "yes"}');
SELECT matches(test.error_of($$SELECT bn.posterior('clinic', '{"flu": "yes"}')$$),
  '^42704: .*evidence =>', 'evidence in the place of the variable');
SELECT is(count(*), 2::bigint, 'in the select list') FROM (SELECT bn.posterior('clinic', 'flu')) p;

SELECT test.near(pg_temp.chance('sprinkler', 'rain', 'yes', '{"wet": "yes"}', method, options::jsonb),
  0.4581 / 0.6471, concat_ws(' ', method, options))
FROM (VALUES ('auto', NULL), ('junction_tree', NULL), ('junction_tree', '{"form": "hugin"}'),
  ('variable_elimination', '{"order": "min_degree"}'), ('conditioning', NULL),
  ('conditioning', '{"form": "recursive", "cache_cells": 0}')) methods (method, options);

SELECT bn.import('worked', '{"variables": [
  {"name": "C", "states": ["c1", "c2"], "table": [0.8, 0.2]},
  {"name": "D", "states": ["d1", "d2"], "parents": ["C"], "table": [[0.9, 0.1], [0.7, 0.3]]},
  {"name": "E", "states": ["e1", "e2"], "parents": ["D"], "table": [[0.9, 0.1], [0.5, 0.5]]},
  {"name": "F", "states": ["f1", "f2"], "parents": ["D"], "table": [[0.7, 0.3], [0.4, 0.6]]}]}');
SELECT test.near(pg_temp.chance('worked', variable, lower(variable) || '1', '{"E": "e1"}', method),
  expected, variable || ' by ' || method, 1e-6)
FROM (VALUES ('C', 0.815166), ('D', 0.917062), ('F', 0.675118)) answers (variable, expected),
  unnest('{auto,junction_tree,variable_elimination,belief_propagation,conditioning}'::text[]) method;
SELECT test.near(bn.probability('worked', '{"E": "e1"}'), 0.844, 'the probability of evidence');
SELECT test.near(pg_temp.chance('worked', 'D', 'd1', '{"E": "e1", "F": "f1"}'),
  0.86 * 0.63 / (0.86 * 0.63 + 0.14 * 0.2), 'both children count');

SELECT is(pg_temp.chance('clinic', 'flu', 'no', '{"flu": "no"}'), 1::float8, 'evidence on the target');
SELECT test.near(pg_temp.chance('clinic', 'flu', 'yes', '{"coin": "heads"}'), 0.1,
  'evidence in an unconnected part');
SELECT is(sum(probability), 4::float8, 'evidence on every variable') FROM bn.posterior('sprinkler',
  evidence => '{"cloudy": "no", "sprinkler": "yes", "rain": "no", "wet": "yes"}');
SELECT matches(test.error_of(format('SELECT bn.%s, evidence => %L)', call,
  '{"sprinkler": "no", "rain": "no", "wet": "yes"}')), 'probability zero', 'impossible: ' || call)
FROM unnest(ARRAY[$$posterior('sprinkler', 'cloudy'$$, $$joint('sprinkler', '{cloudy}'$$,
  $$probability('sprinkler', '{}'$$, $$most_probable('sprinkler'$$]) call;

SELECT test.near(probability, 0.5 * (0.8 * 0.99) / 0.945 + 0.5 * (0.2 * 0.99) / 0.945,
  'an intervention keeps evidence on descendants')
FROM bn.posterior('sprinkler', 'rain', '{"wet": "yes"}', '{"sprinkler": "yes"}') WHERE state = 'yes';
SELECT test.near(bn.probability('sprinkler', '{"wet": "yes"}', intervention => '{"sprinkler": "yes"}'),
  0.945, 'probability under an intervention');

SELECT ok(bool_and(std_error > 0), 'sampling reports its error')
FROM bn.posterior('clinic', 'flu', method => 'logic_sampling', options => '{"samples": 1000}');
SELECT matches(test.error_of(format('SELECT bn.posterior(''sprinkler'', method => %L, options => %L)',
  method, options)), message, message)
FROM (VALUES ('fast', NULL, 'junction_tree'), (NULL, '{"samples": 10}', 'samples'),
  ('junction_tree', '{"form": "lazy"}', 'hugin'),
  (NULL, '{"max_operations": 2}', '^54000: .*operations.*likelihood_weighting')
) refusals (method, options, message);

-- joint
SELECT results_eq(
  $$SELECT states, round(probability::numeric, 9) FROM bn.joint('clinic', '{fever,coin}')$$,
  $$VALUES ('{"fever": "yes", "coin": "heads"}'::jsonb, 0.09), ('{"fever": "yes", "coin": "tails"}', 0.09),
    ('{"fever": "no", "coin": "heads"}', 0.41), ('{"fever": "no", "coin": "tails"}', 0.41)$$,
  'a joint across cliques');
SELECT results_eq($$SELECT * FROM bn.joint('clinic', '{}')$$, $$VALUES ('{}'::jsonb, 1::float8)$$,
  'the joint of nothing');
SELECT matches(test.error_of($$SELECT bn.joint('clinic', '{flu,FLU}')$$), 'listed twice', 'a repeat');
SELECT matches(test.error_of($$SELECT bn.joint('clinic', '{flu}', method => 'gibbs')$$),
  '^0A000: ', 'joint is exact');
SELECT bn.import('coins', jsonb_build_object('variables', jsonb_agg(jsonb_build_object(
  'name', 'coin' || n, 'states', '["a", "b"]'::jsonb, 'table', '[0.6, 0.4]'::jsonb)))::text)
FROM generate_series(1, 2000) n;
SELECT matches(test.error_of($$SELECT bn.joint('coins', array_agg(variable)) FROM bn.variables('coins')$$),
  '^54000: .*10 million', 'too many rows');

-- probability
SELECT is(bn.probability('clinic', '{}'), 1::float8, 'the empty event');
SELECT test.near(bn.probability('clinic', '{"flu": "yes"}', '{"fever": "yes"}'), 0.5, 'conditional');
SELECT is(bn.probability('clinic', '{"flu": "yes"}', '{"flu": "no"}'), 0::float8, 'a contradiction');
SELECT test.near(bn.probability('clinic', '{"season": ["winter", "between"]}',
  '{"season": ["winter", "summer"]}'), 0.5, 'sets on both sides');

-- most_probable
SELECT results_eq(
  $$SELECT rank, states, round(probability::numeric * 0.6471, 9)
    FROM bn.most_probable('sprinkler', '{"wet": "yes"}', k => 2)$$,
  $$VALUES (1, '{"cloudy": "yes", "sprinkler": "no", "rain": "yes"}'::jsonb, 0.324),
    (2, '{"cloudy": "no", "sprinkler": "yes", "rain": "no"}', 0.18)$$, 'the top two explanations');
SELECT results_eq(
  $$SELECT states, round(probability::numeric * 0.6471, 9)
    FROM bn.most_probable('sprinkler', '{"wet": "yes"}', '{sprinkler,rain}', 10)$$,
  $$VALUES ('{"sprinkler": "no", "rain": "yes"}'::jsonb, 0.369),
    ('{"sprinkler": "yes", "rain": "no"}', 0.189), ('{"sprinkler": "yes", "rain": "yes"}', 0.0891)$$,
  'marginal MAP lists only possible combinations');
SELECT results_eq($$SELECT states, probability FROM bn.most_probable('clinic', NULL, '{}')$$,
  $$VALUES ('{}'::jsonb, 1::float8)$$, 'nothing to explain');
SELECT test.near(log_probability, 2000 * ln(0.6), 'a probability too small for float8 has a logarithm')
FROM bn.most_probable('coins');
SELECT matches(test.error_of($$SELECT bn.most_probable('clinic', k => 0)$$), '^22023: k', 'k is positive');

-- junction_tree
SELECT bn.import('diamond', '{"variables": [
  {"name": "A", "states": ["0", "1"], "table": [0.5, 0.5]},
  {"name": "B", "states": ["0", "1"], "parents": ["A"], "deterministic": ["0", "1"]},
  {"name": "C", "states": ["0", "1"], "parents": ["A"], "deterministic": ["0", "1"]},
  {"name": "D", "states": ["0", "1"], "parents": ["B", "C"], "deterministic": ["0", "1", "1", "1"]},
  {"name": "E", "states": ["0", "1"], "parents": ["C"], "deterministic": ["0", "1"]}]}');
SELECT set_eq($$SELECT variables, cells FROM bn.junction_tree('diamond')$$,
  $$VALUES ('{A,B,C}'::text[], 8::float8), ('{B,C,D}', 8), ('{C,E}', 4)$$, 'the cliques');
SELECT is(count(*), 2::bigint, 'a separator lies in an earlier parent')
FROM bn.junction_tree('diamond') child JOIN bn.junction_tree('diamond') up ON up.clique = child.parent
WHERE up.clique < child.clique AND up.variables @> child.separator AND child.separator <> '{}';
SELECT is(count(*), 2::bigint, 'one root per connected part')
FROM bn.junction_tree('clinic') WHERE parent IS NULL;

SELECT * FROM finish();
ROLLBACK;
