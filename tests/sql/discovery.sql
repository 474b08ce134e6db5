BEGIN;
SELECT no_plan();
SET client_min_messages = warning;

-- a -> c <- b, c -> d, as exact counts.
CREATE TABLE counts AS
SELECT a, b, c, d, CASE WHEN c = (a OR b) THEN 90 ELSE 10 END * CASE WHEN d = c THEN 4 ELSE 1 END AS n
FROM unnest('{t,f}'::bool[]) a, unnest('{t,f}'::bool[]) b, unnest('{t,f}'::bool[]) c,
     unnest('{t,f}'::bool[]) d;
CREATE TABLE flags AS SELECT a, b, c, d FROM counts, generate_series(1, n);
-- The same graph, linear.
CREATE TABLE numbers AS
SELECT a, b, c, c + test.hashed_uniform(i, 4) AS d, 'group ' || i % 3 AS label
FROM generate_series(1, 1000) i, test.hashed_uniform(i, 1) a, test.hashed_uniform(i, 2) b,
     LATERAL (SELECT a - b + test.hashed_uniform(i, 3) AS c) middle;

-- discover
SELECT is(pg_get_function_result('bn.discover'::regproc),
          'TABLE(parent text, child text, directed boolean)', 'discover: result');
SELECT is(test.discovered(format($$ 'flags', algorithm => %L $$, algorithm)),
          'a -> c, b -> c, c -> d', algorithm || ' finds the collider and what follows from it')
FROM unnest('{auto, order_search, ges, pc, polytree, exact}'::text[]) algorithm;
SELECT is(test.discovered($$ 'flags', algorithm => 'chow_liu' $$), 'a - c, b - c, c - d',
          'a tree has no direction');
SELECT is(test.discovered($$ 'flags', exclude => '{b}' $$), 'a - c, c - d',
          'a chain has no direction');
SELECT is(test.discovered(format($$ 'flags', exclude => '{b}', algorithm => %L, %s $$,
                                 algorithm, knowledge)),
          'a -> c, c -> d', format('%s follows up %s', algorithm, knowledge))
FROM unnest('{auto, ges, pc}'::text[]) algorithm,
     unnest(ARRAY[$$required => 'a -> c'$$, $$forbidden => 'c -> a'$$,
                  $$tiers => '[["a"], ["c"]]'$$]) knowledge;
DO $$ BEGIN PERFORM bn.learn('belief', 'flags', algorithm => 'chow_liu'); END $$;
SELECT is(test.discovered($$ 'flags', score => 'bde', options => '{"prior_model": "belief"}' $$),
          'a -> c, b -> c, c -> d', 'bde takes a prior model');
SELECT is(test.discovered($$ 'flags', algorithm => 'pc', alpha => 0 $$), '', 'alpha is used');
SELECT matches(test.discovered($$ 'flags', algorithm => 'pc', options => '{"max_conditioning": 0}' $$),
               'a -> d', 'max_conditioning is used');
SELECT is(test.discovered(format($$ 'SELECT a FROM flags', algorithm => %L, target => 'a' $$,
                                 algorithm)), '', algorithm || ' takes one column')
FROM test.algorithms;
SELECT is(test.discovered(format($$ 'SELECT * FROM flags LIMIT 1', columns => '{a,b,c}',
                                    algorithm => %L $$, algorithm)), '', algorithm || ' takes one row')
FROM unnest('{auto, ges, pc, mmhc, exact}'::text[]) algorithm;

CREATE VIEW gappy AS
SELECT CASE WHEN i % 7 <> 0 THEN a END AS a, b, CASE WHEN i % 7 <> 1 THEN c END AS c, d
FROM counts, generate_series(1, 7 * n) i;
SELECT is(test.discovered(format($$ 'gappy', algorithm => %L $$, algorithm)),
          'a -> c, b -> c, c -> d', algorithm || ' works through NULLs')
FROM unnest('{auto, ges, pc}'::text[]) algorithm;

SELECT is(test.discovered(format($$ 'numbers', data => 'gaussian', algorithm => %L $$, algorithm)),
          'a -> c, b -> c, c -> d', algorithm || ' on Gaussian data leaves out the text')
FROM unnest('{auto, order_search, ges, pc, exact}'::text[]) algorithm;
SELECT is(test.discovered($$ 'SELECT a * 1e300 AS a, b * 1e-300 AS b, c + 1e6 AS c, d FROM numbers',
                             data => 'gaussian' $$),
          'a -> c, b -> c, c -> d', 'scale and offset do not matter');
SELECT cmp_ok(count(*), '<=', 2::bigint, 'a few rows are not fitted exactly')
FROM bn.discover('SELECT a, b, c, d FROM numbers LIMIT 4', data => 'gaussian',
                 required => 'a -> d, b -> d') WHERE child = 'd';
SELECT is(test.discovered($$ 'numbers', columns => '{c,d}', data => 'gaussian',
                             algorithm => 'hill_climbing' $$), 'c - d', 'Gaussian hill climbing');

SELECT matches(test.error_of(format('SELECT bn.discover(%s)', arguments)), message,
               'discover refuses ' || arguments)
FROM (VALUES
  ($$NULL$$, '^22004.*source'),
  ($$'SELECT * FROM flags WHERE false'$$, 'no rows'),
  ($$'flags', algorithm => 'gse'$$, '^22023.*ges'),
  ($$'flags', data => 'normal'$$, '^22023.*gaussian'),
  ($$'flags', algorithm => 'pc', alpha => 2$$, '^22023.*alpha'),
  ($$'flags', algorithm => 'pc', test => 'fisher_z'$$, 'fisher_z needs unbinned numbers'),
  ($$'flags', options => '{"depth": 1}'$$, '^22023.*depth'),
  ($$'flags', algorithm => 'tan'$$, 'tan needs a target'),
  ($$'flags', algorithm => 'ges', score => 'k2'$$, '^0A000.*equivalent graphs'),
  ($$'flags', algorithm => 'chow_liu', required => 'a -> c, b -> c'$$, 'required arc ". *" -> "c"'),
  ($$'numbers', data => 'gaussian', score => 'bdeu'$$, '^0A000.*bdeu'),
  ($$'numbers', data => 'gaussian', algorithm => 'pc', test => 'g2'$$, 'g2 needs discrete data'),
  ($$'numbers', data => 'gaussian', columns => '{a,label}'$$, '"label" does not hold numbers'),
  ($$'flags', data => 'gaussian'$$, 'no column holds numbers'),
  ($$'SELECT a, ''Infinity''::float8 * b AS b FROM numbers', columns => '{a,b}', data => 'gaussian'$$,
   '"b" holds a value that is infinite')) cases (arguments, message);

-- arc_strength
SELECT is(pg_get_function_result('bn.arc_strength'::regproc),
          'TABLE(parent text, child text, strength double precision, direction double precision)',
          'arc_strength: result');
SELECT results_eq(
  format($$ SELECT parent, child FROM bn.arc_strength(%L, 20, data => %L)
            WHERE strength = 1 AND direction > 0.8 ORDER BY 1 $$, source, data),
  $$ VALUES ('a', 'c'), ('b', 'c'), ('c', 'd') $$, 'strong arcs are in every replicate: ' || data)
FROM (VALUES ('flags', 'discrete'), ('numbers', 'gaussian')) cases (source, data);
SELECT results_eq($$ SELECT * FROM bn.arc_strength('flags', 5, columns => '{c,d}') $$,
                  $$ VALUES ('c', 'd', 1::float8, 0.5::float8), ('d', 'c', 1, 0.5) $$,
                  'an undirected edge counts half each way');
SELECT results_eq($$ SELECT * FROM bn.arc_strength('counts', 20, weight => 'n', score => 'aic') $$,
                  $$ SELECT * FROM bn.arc_strength('flags', 20, score => 'aic') $$,
                  'a weight resamples like that many rows');
SELECT results_eq(
  $$ SELECT * FROM bn.arc_strength('numbers', 20, score => 'aic', data => 'gaussian') $$,
  $$ SELECT * FROM bn.arc_strength('SELECT d, c, b, a FROM numbers ORDER BY b', 20, score => 'aic',
                                   data => 'gaussian') $$,
  'resamples do not depend on the order of rows or columns');
SELECT matches(test.error_of($$ SELECT bn.arc_strength('flags', 0) $$), '^22023.*replicates',
               'replicates must be positive');
SELECT matches(test.error_of($$ SELECT bn.arc_strength(NULL) $$), '^22004', 'a source is needed');
SELECT matches(test.error_of($$ SELECT bn.arc_strength('flags', 8, algorithm => 'tan') $$),
               'needs a target', 'an error in a replicate reaches the caller');

-- independence_test
SELECT is(pg_get_function_result('bn.independence_test'::regproc),
          'TABLE(statistic double precision, df double precision, p_value double precision)',
          'independence_test: result');
SELECT results_eq($$ SELECT * FROM bn.independence_test('flags', 'a', 'd', '{c}') $$,
                  $$ VALUES (0::float8, 2::float8, 1::float8) $$, 'exact independence');
-- c and d agree in 4 of 5 rows, and c is true in 7 of 10.
SELECT test.near(statistic, 2000 * 0.6 ^ 2 * (0.7 * 0.3) / (0.62 * 0.38), 'x2 by hand, weighted')
FROM bn.independence_test('counts', 'c', 'd', test => 'x2', weight => 'n');
SELECT results_eq($$ SELECT * FROM bn.independence_test('gappy', 'a', 'b', '{c}') $$,
                  $$ SELECT * FROM bn.independence_test(
                       'SELECT * FROM gappy WHERE a IS NOT NULL AND c IS NOT NULL', 'a', 'b', '{c}') $$,
                  'a test uses the rows that are complete for it');
SELECT test.near(statistic, (SELECT sqrt(997) * atanh(corr(b, c)) FROM numbers),
                 'fisher_z agrees with corr')
FROM bn.independence_test('numbers', 'b', 'c', '{}', 'fisher_z');
SELECT results_eq(
  format($$ SELECT df, p_value FROM bn.independence_test(%L, 'a', 'b', test => %L) $$, source, test),
  'VALUES (0::float8, 1::float8)', 'no degree of freedom gives p = 1: ' || test)
FROM (VALUES ('SELECT a, true AS b FROM flags', 'g2'), ('SELECT a, true AS b FROM flags', 'x2'),
             ('SELECT * FROM flags WHERE a', 'g2_adjusted'),
             ('SELECT * FROM numbers LIMIT 3', 'fisher_z')) cases (source, test);
SELECT matches(test.error_of(format('SELECT bn.independence_test(%s)', arguments)), message,
               'independence_test refuses ' || arguments)
FROM (VALUES
  ($$'flags', NULL, 'b'$$, '^22004'),
  ($$'flags', 'a', 'b', '{NULL}'$$, '^22004'),
  ($$'flags', 'a', 'e'$$, '"e"'),
  ($$'flags', 'a', 'b', '{A}'$$, 'occurs twice'),
  ($$'flags', 'a', 'b', test => 't'$$, '^22023.*g2'),
  ($$'numbers', 'a', 'label', test => 'fisher_z'$$, 'does not hold numbers'),
  ($$'SELECT * FROM flags WHERE false', 'a', 'b'$$, 'no rows')) cases (arguments, message);

-- Each column is the decile of a sum of two draws, and shares one with the next, so every further parent says a little more.
SELECT format('CREATE TABLE overlapping AS SELECT %s FROM generate_series(1, 3000) n', string_agg(format(
  '''level '' || ntile(10) OVER (ORDER BY test.hashed_uniform(n, %s) + test.hashed_uniform(n, %s)) AS x%1$s', i, i + 1), ', '))
FROM generate_series(1, 10) i \gexec
SELECT cmp_ok(max(cardinality(parents)), '<=', 2, 'qNML builds no table with more cells than rows')
FROM bn.variables(bn.learn('overlapping_model', 'overlapping', algorithm => 'order_search', score => 'qnml'));

SELECT * FROM finish();
ROLLBACK;
