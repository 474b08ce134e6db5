BEGIN;
SELECT no_plan();
SET client_min_messages = warning;
SELECT test.sprinkler_rows('lawns', 120000), test.sprinkler();
ALTER TABLE lawns ADD COLUMN rare text DEFAULT 'usual', ADD COLUMN level float8;
UPDATE lawns SET level = random() + wet::int;
INSERT INTO lawns VALUES (true, true, true, true, 'once', 1.5);

SET bn.memory_limit = '8MB';
SELECT bn.learn('sampled', 'lawns', algorithm => 'hill_climbing');
SELECT bn.learn('reordered', 'SELECT level, rare, wet, rain, sprinkler, cloudy FROM lawns ORDER BY level', algorithm => 'hill_climbing');
SELECT bn.learn('with_gaps', 'SELECT cloudy, sprinkler, CASE WHEN level::numeric % 0.01 > 0.003 THEN rain END AS rain, wet FROM lawns');
RESET bn.memory_limit;

SELECT ok((settings ->> 'sample_rows')::float8 BETWEEN 10000 AND 100000, name || ' comes from a sample') FROM bn.models WHERE name <> 'sprinkler'::regclass;
SELECT is(training_rows, 120001::float8, name || ' counts all rows') FROM bn.models WHERE name <> 'sprinkler'::regclass;
SELECT is((SELECT states FROM bn.variables('sampled') WHERE variable = 'rare'), '{once, usual}', 'a value outside the sample is a state');
SELECT bn.fit('in_memory', 'lawns', template => 'sampled');
SELECT set_eq($$ SELECT variable, state, given, count, probability FROM bn.probabilities('sampled') $$,
              $$ SELECT variable, state, given, count, probability FROM bn.probabilities('in_memory') $$,
  'the parameters equal a fit in memory');
SELECT set_eq($$ SELECT variable, cuts, parents FROM bn.variables('sampled') $$,
              $$ SELECT variable, cuts, parents FROM bn.variables('reordered') $$, 'the sample does not depend on any order');
SELECT cmp_ok((SELECT kl_divergence FROM bn.compare('with_gaps', 'sprinkler')), '<', 0.002::float8, 'rows with NULLs count too');

SELECT * FROM finish();
ROLLBACK;
