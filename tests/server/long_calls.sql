-- One slow call for each kind of long work, and what they need. The tests stop them early; the
-- benchmark measures how soon they stop, and how much memory they take.
SET client_min_messages = error;

-- A square of variables, each a child of its neighbours to the left and above.
CREATE FUNCTION lattice(side int, states int) RETURNS text LANGUAGE sql AS $$
  SELECT jsonb_build_object('variables', jsonb_agg(jsonb_build_object(
    'name', 'v' || n, 'states', (SELECT jsonb_agg(state) FROM generate_series(1, states) state),
    'parents', parents,
    'table', (SELECT jsonb_agg(CASE WHEN (cell / states + n) % states = cell % states THEN 0.6
                                    ELSE 0.4 / (states - 1) END::float8 ORDER BY cell)
              FROM generate_series(0, (states ^ (cardinality(parents) + 1))::int - 1) cell))))::text
  FROM generate_series(0, side * side - 1) n,
       array_remove(ARRAY[CASE WHEN n % side > 0 THEN 'v' || n - 1 END,
                          CASE WHEN n >= side THEN 'v' || n - side END], NULL) parents
$$;

SELECT bn.import('square', lattice(7, 3)), bn.import('tangled', lattice(11, 3)),
       bn.import('knotted', lattice(12, 3)), bn.import('vast', lattice(40, 2));
SELECT bn.sample_into('draws', 'square', 30000, seed => 1);
SELECT bn.sample_into('tangled_draws', 'tangled', 10, seed => 1);
CREATE TABLE holes (LIKE draws);
DO $$ BEGIN
  EXECUTE (SELECT format('INSERT INTO holes SELECT %s FROM draws', string_agg(
             format('CASE WHEN random() > 0.3 THEN %I END', attname), ', ' ORDER BY attnum))
           FROM pg_attribute WHERE attrelid = 'draws'::regclass AND attnum > 0);
END $$;

CREATE VIEW endless AS SELECT draws.* FROM draws, (SELECT generate_series(1, 1e12::bigint)) copies;
CREATE VIEW numbers AS
SELECT sin(n) AS a, sin(n) + cos(3 * n) AS b, sin(7 * n) AS c, cos(n) > 0 AS d
FROM (SELECT generate_series(1, 2000000) n) series;

-- The effect expands to 8 million probabilities.
SELECT bn.import('gate', jsonb_build_object('variables',
  jsonb_agg(jsonb_build_object('name', 'c' || n, 'states', '[0, 1]'::jsonb, 'table', '[0.5, 0.5]'::jsonb)) ||
  jsonb_build_object('name', 'effect', 'states', '[0, 1]'::jsonb,
                     'noisy_or', jsonb_build_object('effects', jsonb_object_agg('c' || n, 0.1))))::text)
FROM generate_series(1, 22) n;

SELECT bn.learn('regimes', 'SELECT n, n / 9 % 3 AS a FROM generate_series(1, 200) n', order_by => 'n', lags => 1, variables => '{"h": {"hidden": 3}}');

SELECT bn.set_variable(bn.import('edited', bn.export('tangled')), 'v120', '{"parents": [], "table": [0.2, 0.3, 0.5]}');

SELECT bn.import('stakes', lattice(11, 3));
SELECT bn.set_variable('stakes', 'bet', '{"kind": "decision", "states": [1, 2], "parents": ["v0"]}');
SELECT bn.set_variable('stakes', 'win', '{"kind": "utility", "parents": ["bet", "v120"], "values": [1, 0, 0, 0, 1, 0]}');

-- A chain of 400 numbers, of which 14 have a switch.
SELECT bn.import('mixture', jsonb_build_object('variables',
  jsonb_agg(jsonb_build_object('name', 's' || n, 'states', '[0, 1]'::jsonb, 'table', '[0.5, 0.5]'::jsonb)) FILTER (WHERE n <= 14) ||
  jsonb_agg(jsonb_build_object(
    'name', 'v' || n, 'parents', array_remove(ARRAY[CASE WHEN n <= 14 THEN 's' || n END, 'v' || nullif(n - 1, 0)], NULL),
    'gaussian', (SELECT jsonb_agg(jsonb_build_object('intercept', state, 'variance', 1, 'slopes',
                                                     CASE WHEN n > 1 THEN jsonb_build_object('v' || n - 1, 0.9) END))
                 FROM generate_series(0, (n <= 14)::int) state))))::text)
FROM generate_series(1, 400) n;

-- These only read off what a model or their arguments hold. Every other function needs a long call.
CREATE TABLE quick_functions AS
SELECT unnest('{variables, model_summary, rules, coefficients, d_separated, markov_blanket, bin, bin_value}'::text[]);

CREATE TABLE long_calls (name, statement) AS
SELECT name, 'SELECT count(*) FROM ' || call FROM (VALUES
  ('learn: reading', $$bn.learn('made', 'endless')$$),
  ('learn: binning', $$bn.learn('made', 'numbers', target => 'd')$$),
  ('learn: with NULLs', $$bn.learn('made', 'holes')$$),
  ('learn: for a target', $$bn.learn('made', 'holes', target => 'v24')$$),
  ('learn: a regression', $$bn.learn('made', 'SELECT * FROM numbers LIMIT 300000', target => 'b')$$),
  ('learn: exact search', $$bn.learn('made', 'draws', algorithm => 'exact',
      columns => ARRAY(SELECT 'v' || generate_series(0, 21)))$$),
  ('learn: genetic search', $$bn.learn('made', 'holes', algorithm => 'genetic')$$),
  ('learn: mixed', $$bn.learn('made', 'numbers', data => 'mixed')$$),
  ('learn: entities', $$bn.learn('made', 'SELECT (a * 9999)::int AS g, b, c, d FROM numbers', 'd', group_by => 'g')$$),
  ('fit: a Gaussian mixture', $$bn.fit('made', 'SELECT a, b, c FROM numbers LIMIT 200000', variables => '{"kind": {"hidden": 9}}', data => 'gaussian')$$),
  ('fit: EM', $$bn.fit('made', 'holes', template => 'square', options => '{"tolerance": 0}')$$),
  ('add_rows', $$bn.add_rows('square', 'endless')$$),
  ('score', $$bn.score('square', 'endless')$$),
  ('evaluate', $$bn.evaluate('square', 'endless')$$),
  ('thresholds', $$bn.thresholds('square', 'endless', '1', 'v24')$$),
  ('importance', $$bn.importance('tangled', 'v120')$$),
  ('cross_validate', $$bn.cross_validate('draws', 'v24', 20)$$),
  ('discretize', $$bn.discretize('numbers', method => 'kmeans', bins => 50)$$),
  ('discretize_into', $$bn.discretize_into('made', 'numbers')$$),
  ('discover', $$bn.discover('holes', algorithm => 'pc', alpha => 0.9)$$),
  ('discover: mixed', $$bn.discover('numbers', data => 'mixed')$$),
  ('arc_strength', $$bn.arc_strength('draws', 1000)$$),
  ('independence_test', $$bn.independence_test('endless', 'v0', 'v1')$$),
  ('export', $$length(bn.export('gate', 'net'))$$),
  ('import', $$bn.import('made', bn.export('gate', 'uai'))$$),
  ('define', $$bn.define('made', 'SELECT ''a'' AS variable, generate_series(1, 100000000) % 9 AS state, NULL::jsonb AS given, 0.1 AS probability')$$),
  ('set_variable', $$bn.set_variable('gate', 'both', jsonb_build_object('states', '[0, 1]'::jsonb,
      'parents', ARRAY(SELECT 'c' || generate_series(1, 22)), 'deterministic', '[{"state": 0}]'::jsonb))$$),
  ('probabilities', $$bn.probabilities('gate')$$),
  ('posterior: exact', $$bn.posterior('tangled', NULL, '{"v120": 1}')$$),
  ('posterior: conditioning', $$bn.posterior('square', 'v48', method => 'conditioning',
      options => '{"max_operations": 1e15}')$$),
  ('posterior: loopy', $$bn.posterior('tangled', NULL, '{"v120": 1}', method => 'loopy',
      options => '{"tolerance": 0, "damping": 0.99, "max_iterations": 1000000}')$$),
  ('posterior: importance', $$bn.posterior('tangled', NULL, '{"v120": 1}', method => 'importance',
      options => '{"samples": 1e10}')$$),
  ('posterior: gibbs', $$bn.posterior('tangled', method => 'gibbs', options => '{"samples": 1e7}')$$),
  ('probability', $$bn.probability('knotted', '{"v60": 1}', '{"v143": 1}')$$),
  ('moments', $$bn.moments('mixture', evidence => '{"v20": 0}')$$),
  ('junction_tree', $$bn.junction_tree('vast')$$),
  ('arcs', $$bn.arcs('tangled')$$),
  ('compare', $$bn.compare('edited', 'tangled')$$),
  ('adjustment_sets', $$bn.adjustment_sets('vast', 'v1500', 'v1599')$$),
  ('causal_effect', $$bn.causal_effect('tangled', 'v0', 'v120')$$),
  ('joint', $$bn.joint('square', ARRAY(SELECT 'v' || generate_series(0, 12)))$$),
  ('most_probable', $$bn.most_probable('tangled', k => 1000)$$),
  ('value_of_information', $$bn.value_of_information('tangled', 'v120')$$),
  ('sensitivity', $$bn.sensitivity('tangled', 'v120', '1')$$),
  ('draw', $$bn.draw('tangled', 'dot', '{"v120": 1}')$$),
  ('draw_around', $$bn.draw_around('tangled', 'v60', 'dot', '{"v120": 1}')$$),
  ('describe', $$bn.describe('tangled')$$),
  ('predict', $$bn.predict('tangled', 'v60', '{"v120": 1}')$$),
  ('predict_probability', $$bn.predict_probability('tangled', 'v60', '1', '{"v120": 1}')$$),
  ('predict_distribution', $$bn.predict_distribution('tangled', 'v60', '{"v120": 1}')$$),
  ('predict_number', $$bn.predict_number('tangled', 'v60', '{"v120": 1}')$$),
  ('predict_quantile', $$bn.predict_quantile('mixture', 'v15', 0.9, '{"v400": 0}')$$),
  ('log_likelihood', $$bn.log_likelihood('knotted', '{"v143": 1}')$$),
  ('explain', $$bn.explain('tangled', 'v60', '1', '{"v0": 1, "v119": 1, "v120": 1}')$$),
  ('surprises', $$bn.surprises('tangled', '{"v0": 1, "v119": 1, "v120": 1}')$$),
  ('impute', $$bn.impute('tangled', jsonb_populate_record(NULL::tangled_draws, '{"v120": 1}'))$$),
  ('impute_draws', $$bn.impute_draws('square', jsonb_populate_record(NULL::draws, '{}'), 1000000)$$),
  ('effect', $$bn.effect('numbers', 'a', 'b', '{c, d}')$$),
  ('explain_change', $$bn.explain_change('holes', 'draws', 'v24', '1')$$),
  ('drift', $$bn.drift('square', 'endless')$$),
  ('learn: a hidden Markov model', $$bn.learn('made', 'SELECT n, sin(n) AS a FROM generate_series(1, 1000000) n', order_by => 'n', lags => 1, variables => '{"h": {"hidden": 40}}')$$),
  ('learn: forecasters', $$bn.learn('made', 'SELECT row_number() OVER () AS n, * FROM numbers LIMIT 200000', order_by => 'n', lags => 3)$$),
  ('cross_validate: series', $$bn.cross_validate('SELECT row_number() OVER () AS n, * FROM numbers LIMIT 200000', order_by => 'n', lags => 1)$$),
  ('add_rows: series', $$bn.add_rows('regimes', 'SELECT generate_series(201, 2000000) AS n, 1 AS a')$$),
  ('evaluate: series', $$bn.evaluate('regimes', 'SELECT generate_series(1, 2000000) AS n, 1 AS a')$$),
  ('track', $$bn.track('regimes', 'SELECT generate_series(1, 1000000) AS n, 1 AS a', method => 'particle_filter')$$),
  ('forecast', $$bn.forecast('regimes', 'SELECT generate_series(1, 10000) AS g, 1 AS n, 1 AS a', 100000, group_by => 'g')$$),
  ('unroll', $$bn.unroll('made', 'regimes', 50000)$$),
  ('decide', $$bn.decide('stakes', '{"v0": 1}')$$),
  ('policy', $$bn.policy('stakes')$$),
  ('value_of_observing', $$bn.value_of_observing('stakes')$$),
  ('anomalies', $$bn.anomalies('numbers', 'a')$$),
  ('synthesize', $$bn.synthesize('made', 'holes', 1000000000)$$),
  ('sample', $$bn.sample('square', NULL::draws, 1000000000)$$),
  ('sample_into: mixed', $$bn.sample_into('made', 'mixture', 1000000000, '{"v400": 0}')$$),
  ('sample_into', $$bn.sample_into('made', 'square', 1000000000, '{"v48": 1}')$$)
) calls (name, call);
