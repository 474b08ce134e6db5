BEGIN;
SELECT no_plan();
SELECT test.sprinkler(), test.clinic();

SELECT is(pg_get_function_result('bn.value_of_information(regclass, text, jsonb)'::regprocedure),
          'TABLE(variable text, bits double precision)');
SELECT results_eq($$ SELECT variable FROM bn.value_of_information('clinic', target => 'flu') $$,
                  ARRAY['fever', 'cough', 'season', 'coin', 'smoker'], 'most informative first');
SELECT test.near(bits, (0.09 * ln(5) + 0.01 * ln(0.1 / 0.82) + 0.09 * ln(0.1 / 0.18)
                        + 0.81 * ln(0.9 / 0.82)) / ln(2), 'mutual information, in bits')
FROM bn.value_of_information('clinic', 'flu') WHERE variable = 'fever';
SELECT results_eq($$
  SELECT variable FROM bn.value_of_information('clinic', 'flu', '{"cough": "yes"}') WHERE bits > 0
$$, ARRAY['fever', 'season', 'smoker'], 'a rival cause matters once the effect is seen');
SELECT is(max(bits), 0::float8, 'nothing adds to an observed target')
FROM bn.value_of_information('clinic', 'flu', '{"flu": "yes"}');
SELECT throws_ok($$ SELECT bn.value_of_information('clinic', NULL) $$, '22004');

SELECT alike(pg_get_function_result('bn.sensitivity(regclass, text, text, jsonb)'::regprocedure),
             'TABLE(variable text, state text, given jsonb, probability double precision, '
             'derivative double precision%');
CREATE VIEW slopes AS
SELECT * FROM bn.sensitivity('clinic', target => 'flu', state => 'yes', evidence => '{"fever": "yes"}');
SELECT set_eq('SELECT variable, state, given, probability FROM slopes',
              $$ SELECT variable, state, given, probability FROM bn.probabilities('clinic') $$,
              'one row for each parameter');
SELECT test.near(derivative, -0.09 * 0.9 / 0.18 ^ 2, 'by the false alarm rate')
FROM slopes WHERE variable = 'fever' AND state = 'yes' AND given = '{"flu": "no"}';
SELECT is(max(abs(derivative)), 0::float8, 'none by parameters that cannot matter')
FROM slopes WHERE variable IN ('coin', 'cough', 'smoker');
SELECT test.near(derivative, 0.5 * 0.9 * 0.2 + 0.5 * 0.5 * 0.8, 'by a parameter that is 0')
FROM bn.sensitivity('sprinkler', 'wet', 'yes')
WHERE variable = 'wet' AND state = 'yes' AND probability = 0;

SELECT bn.import('gate', '{"variables": [
  {"name": "a", "states": ["yes", "no"], "table": [0.2, 0.8]},
  {"name": "b", "states": ["yes", "no"], "noisy_or": {"effects": {"a": 0.9}, "leak": 0.1}}]}');
SELECT set_eq($$
  SELECT kind, given::text, round(derivative::numeric, 9) FROM bn.sensitivity('gate', 'b', 'yes')
  WHERE variable = 'b' AND state = 'yes'
$$, $$ VALUES ('effect', '{"a": "yes"}', 0.18), ('effect', '{"a": "no"}', 0.72), ('leak', '{}', 0.82) $$,
'a noisy node reports its own parameters');

SELECT throws_like($$ SELECT bn.sensitivity('clinic', 'flu', 'maybe') $$, '%"maybe"%');
SELECT throws_ok($$ SELECT bn.sensitivity('clinic', 'flu', NULL) $$, '22004');
SELECT throws_like(format($$ SELECT %s '{"wet": "yes", "rain": "no", "sprinkler": "no"}') $$, call),
                   '%probability zero%')
FROM (VALUES ($$ bn.sensitivity('sprinkler', 'cloudy', 'yes', $$),
             ($$ bn.value_of_information('sprinkler', 'cloudy', $$)) calls (call);

SELECT * FROM finish();
ROLLBACK;
