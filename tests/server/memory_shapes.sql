-- Calls whose memory grows in different ways, and what they need. Nothing here is sorted or hashed
-- by PostgreSQL, whose memory the limit does not cover.
SET client_min_messages = error;

CREATE FUNCTION spread(n int, stream int, most int) RETURNS int LANGUAGE sql IMMUTABLE
  AS 'SELECT (hashint8(n * 1000::int8 + stream) & 2147483647) % most';
CREATE FUNCTION listed(pattern text, count int) RETURNS text LANGUAGE sql
  AS $$ SELECT string_agg(format(pattern, n), ', ') FROM generate_series(1, count) n $$;

CREATE UNLOGGED TABLE large AS
SELECT 'a' || spread(n, 1, 8000) AS a, 'b' || spread(n, 2, 8000) AS b, 'c' || spread(n, 1, 8000) % 3000 AS c, n % 3 = 0 AS y
FROM generate_series(1, 60000) n;
CREATE UNLOGGED TABLE medium AS
SELECT 'a' || nullif(spread(n, 1, 150), spread(n, 4, 150)) AS a, 'b' || spread(n, 2, 150) AS b,
       'c' || nullif(spread(n, 3, 90), spread(n, 5, 90)) AS c, n % 3 = 0 AS y
FROM generate_series(1, 20000) n;
CREATE UNLOGGED TABLE tall AS
SELECT n / 4 AS customer_id, spread(n / 4, 1, 1000000) / 7.0::float8 AS x, spread(n, 2, 1000000) / 7.0::float8 AS z,
       nullif(spread(n, 3, 6), 0) AS k, spread(n / 4, 4, 2) = 0 AS y, 1 + spread(n, 5, 9) / 4.0::float8 AS w, n
FROM generate_series(1, 600000) n;
-- Few enough rows for the functions that hold them all.
CREATE VIEW shorter AS SELECT * FROM tall LIMIT 150000;
CREATE UNLOGGED TABLE wordy AS
SELECT repeat(md5((n / 2)::text), 30) AS a, repeat(md5((n / 3)::text), 30) AS b, n % 3 = 0 AS y FROM generate_series(1, 40000) n;
DO $$ BEGIN
  EXECUTE format('CREATE UNLOGGED TABLE wide AS SELECT %s FROM generate_series(1, 1000) n', listed('spread(n, %1$s, 3) AS v%1$s', 1200));
  EXECUTE format('CREATE UNLOGGED TABLE gappy AS SELECT %s FROM generate_series(1, 60000) n', listed('nullif(spread(n, %1$s, 5), 0) AS v%1$s', 31));
END $$;

SELECT bn.fit('linked', 'large', 'a -> c, a -> y, b'), bn.fit('dense', 'medium', 'a -> y, b -> y, c'),
       bn.fit('numbers', 'SELECT * FROM tall LIMIT 5000', 'x -> y, z -> y, k -> y'),
       bn.learn('regressed', 'SELECT x, z, k, y FROM tall LIMIT 5000', target => 'x'),
       bn.fit('series', 'SELECT * FROM tall LIMIT 5000', 'k[-1] -> k, k -> x', order_by => 'n'),
       bn.fit('chain', 'gappy', 'v1 -> v2, v2 -> v3, v3 -> v4, v1 -> v4'),
       bn.fit('choosy', 'large', 'a -> c, b');
SELECT bn.set_variable('choosy', 'pick', '{"kind": "decision", "states": [0, 1], "parents": ["a"]}');
SELECT bn.set_variable('choosy', 'gain', '{"kind": "utility", "parents": ["pick", "c"],
                                           "values": [{"given": {"pick": 1, "c": "c7"}, "value": 1}, {"value": 0}]}');

-- Fourteen switches of one block of numbers make a mixture of 16,384 Gaussians.
SELECT bn.fit('mixture', format('SELECT %s, random() AS total FROM wide', listed('v%1$s = 0 AS s%1$s, v%1$s + random() AS x%1$s', 14)),
              listed('s%1$s -> x%1$s, x%1$s -> total', 14), data => 'mixed');

CREATE TABLE memory_shapes (call) AS
SELECT format($$bn.fit('made', %s, options => '{"max_iterations": 2, "distribution": "%s"}')$$, family, form)
FROM unnest(ARRAY[$$'large', 'a -> b'$$, $$'large', 'a -> y, b -> y'$$, $$'medium', 'a -> c, b -> c'$$,
                  $$'gappy', listed('v%s -> v31', 30)$$]) family,
     unnest('{table, sparse, noisy_max, tree, diagram}'::text[]) form
UNION ALL
SELECT format($$bn.fit('made', 'medium', 'a -> y, b -> y, c -> a', options => '{"max_iterations": 4}', missing => %L)$$, missing)
FROM unnest('{hard_em, gibbs, gradient, mode}'::text[]) missing
UNION ALL
SELECT format(call, source, target)
FROM (VALUES ('large', 'y'), ('medium', 'y'), ('tall', 'y'), ('wordy', 'y'), ('gappy', 'v1'), ('wide', 'v1')) sources (source, target),
     unnest(ARRAY[$$bn.learn('made', %L)$$, $$bn.learn('made', %L, target => %L)$$, $$bn.cross_validate(%L, %L, folds => 2)$$,
                  $$bn.anomalies(%L, %L)$$, $$bn.synthesize('made', %L, 5000)$$, $$bn.explain_change(%1$L, %1$L, %L, '1')$$,
                  $$bn.discover(%L, algorithm => 'pc')$$, $$bn.discover(%L, algorithm => 'chow_liu')$$]) call
UNION ALL VALUES
  ($$bn.learn('made', 'tall', target => 'y', weight => 'w', order_by => 'n')$$),
  ($$bn.learn('made', 'SELECT x, z, k, y FROM tall', target => 'y')$$),
  ($$bn.learn('made', 'SELECT x, z, k, n % 60 AS y FROM tall', target => 'y', variables => '{"y": {"kind": "category"}}')$$),
  ($$bn.learn('made', 'SELECT x, z, k, x * z AS y FROM tall', target => 'y')$$),
  ($$bn.learn('made', 'large', target => 'c')$$),
  ($$bn.learn('made', 'large', algorithm => 'hill_climbing', prior => 'bdeu')$$),
  ($$bn.learn('made', 'large', algorithm => 'tan', target => 'y')$$),
  ($$bn.learn('made', 'shorter', data => 'mixed', group_by => 'customer_id')$$),
  ($$bn.learn('made', 'wide', data => 'gaussian')$$),
  ($$bn.fit('made', 'SELECT *, 1e6 AS w FROM large', 'a -> c', weight => 'w', options => '{"distribution": "tree", "find_entities": false}')$$),
  ($$bn.fit('made', 'tall', 'x -> y, k -> y', group_by => 'n')$$),
  ($$bn.fit('made', 'gappy', 'h -> v1, h -> v2', variables => '{"h": {"hidden": 1000}}', options => '{"max_iterations": 2}')$$),
  ($$bn.fit('made', 'gappy', listed('v%s -> v31', 30), data => 'gaussian', options => '{"max_iterations": 2}')$$),
  ($$bn.fit('made', 'SELECT *, random() AS x FROM medium', 'a -> x, b -> x', data => 'mixed')$$),
  ($$bn.fit('made', 'medium', template => 'dense', prior => 'template')$$),
  ($$bn.fit('made', 'large', template => 'linked', prior => 'laplace')$$),
  ($$bn.discover('wide', data => 'gaussian', algorithm => 'hill_climbing')$$),
  ($$bn.discover('SELECT *, random() AS x FROM large', data => 'mixed')$$),
  ($$bn.discover('SELECT ' || listed('v%s', 22) || ' FROM wide', algorithm => 'exact')$$),
  ($$bn.arc_strength('SELECT x, z, k, y FROM tall', replicates => 2)$$),
  ($$bn.independence_test('large', 'a', 'b', '{c}')$$),
  ($$bn.independence_test('shorter', 'x', 'z', '{w, k}')$$),
  ($$bn.effect('shorter', 'y', 'z', '{x, k}', group_by => 'customer_id')$$),
  ($$bn.effect('SELECT *, random() AS x FROM large', 'y', 'x', '{a, b}')$$),
  ($$bn.drift('linked', 'large')$$),
  ($$bn.drift('numbers', 'shorter')$$),
  ($$bn.add_rows('dense', 'large')$$),
  ($$bn.add_rows('linked', 'SELECT b AS a, a AS b, c, y FROM large')$$),
  ($$bn.add_rows('numbers', 'tall')$$),
  ($$bn.add_rows('regressed', 'tall')$$),
  ($$bn.thresholds('numbers', 'tall', 'true', 'y')$$),
  ($$bn.score('linked', 'large')$$),
  ($$bn.score('dense', 'medium')$$),
  ($$bn.evaluate('linked', 'large', 'c')$$),
  ($$bn.evaluate('numbers', 'tall', 'y')$$),
  ($$bn.joint('linked', '{a, b}')$$),
  ($$bn.joint('dense', '{a, b, c}')$$),
  ($$bn.most_probable('linked', variables => '{b, c}')$$),
  ($$bn.sensitivity('dense', 'y', 'true')$$),
  ($$bn.value_of_information('linked', 'c')$$),
  ($$bn.moments('mixture', evidence => '{"total": 0}')$$),
  ($$bn.predict_quantile('mixture', 'total', 0.5, '{}')$$),
  ($$bn.importance('dense', 'y')$$),
  ($$bn.describe('linked')$$),
  ($$bn.draw_around('linked', 'a')$$),
  ($$bn.compare('linked', 'dense')$$),
  ($$bn.export('linked', 'bif')$$),
  ($$bn.import('made', '{"variables": [{"name": "a", "states": [0], "table": [1]}], "regressions": [{}' || repeat(',{}', 400000) || ']}')$$),
  ($$bn.probabilities('linked')$$),
  ($$bn.sample('chain', NULL::gappy, 1000000)$$),
  ($$bn.discretize('tall')$$),
  ($$bn.learn('made', 'SELECT n, x, z, k, y FROM tall', order_by => 'n', lags => 3)$$),
  ($$bn.learn('made', 'SELECT n, x, k FROM tall', order_by => 'n', lags => 1, data => 'mixed', variables => '{"h": {"hidden": 20}}')$$),
  ($$bn.learn('made', 'SELECT row_number() OVER () AS n, * FROM gappy', order_by => 'n', lags => 2, variables => '{"h": {"hidden": 3}}')$$),
  ($$bn.cross_validate('SELECT n, x, k FROM tall', 'x', folds => 2, order_by => 'n', lags => 1)$$),
  ($$bn.add_rows('series', 'SELECT n + 5000 AS n, x, k FROM tall')$$),
  ($$bn.evaluate('series', 'tall')$$),
  ($$bn.track('series', 'tall', 'k')$$),
  ($$bn.forecast('series', 'tall', 50, group_by => 'customer_id')$$),
  ($$bn.unroll('made', 'series', 50000)$$),
  ($$bn.decide('choosy')$$),
  ($$bn.policy('choosy')$$),
  ($$bn.value_of_observing('choosy')$$);
