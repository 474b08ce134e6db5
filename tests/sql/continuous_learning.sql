BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();
CALL test.incinerator();
SELECT setseed(0.3);
SELECT bn.sample_into('burns', 'incinerator', 6000, seed => 2);
\set arcs 'F -> E, W -> E, B -> D, W -> D, E -> D, B -> C, D -> L, W -> Min, D -> Mout, Min -> Mout'

CREATE FUNCTION gap(first regclass, second regclass) RETURNS float8 LANGUAGE sql AS $$
  SELECT max(coalesce(abs(a.value - b.value) + coalesce(abs(a.std_error - b.std_error), 0), 'Infinity'))
  FROM bn.coefficients(first) a FULL JOIN bn.coefficients(second) b USING (variable, given, term)
$$;

-- PostgreSQL's own aggregates are the reference.
SELECT bn.fit('fitted', 'burns', :'arcs', data => 'mixed');
CREATE VIEW by_hand AS
SELECT jsonb_build_object('B', "B", 'W', "W") AS given, regr_intercept("D", "E") AS intercept, regr_slope("D", "E") AS slope,
       sqrt((regr_syy("D", "E") - regr_sxy("D", "E") ^ 2 / regr_sxx("D", "E")) / (count(*) - 2)) AS deviation, regr_sxx("D", "E") AS sxx,
       avg("E" ^ 2) AS square
FROM burns GROUP BY "B", "W";
SELECT is(count(*) FILTER (WHERE abs(c.value - t.value) < 1e-9 AND abs(std_error - coalesce(error, std_error)) < 1e-9), 12::bigint, 'least squares in each configuration')
FROM by_hand CROSS JOIN LATERAL (VALUES ('(intercept)', intercept, deviation * sqrt(square / sxx)), ('E', slope, deviation / sqrt(sxx)), ('(std_dev)', deviation, NULL)) t (term, value, error)
     JOIN bn.coefficients('fitted', 'D') c USING (given, term);
SELECT bn.fit('plain', 'burns', :'arcs', data => 'mixed', prior => 'none');
SELECT test.near(bn.score('fitted', 'burns', 'loglik'), sum(bn.log_likelihood('plain', b)), 'the score is the likelihood', 1e-6) FROM burns b;
SELECT test.near(bn.score('fitted', 'burns', 'loglik') - bn.score('fitted', 'burns', 'aic'), 38, 'and counts the parameters', 1e-6);

-- Every route gives the same regressions.
SELECT bn.fit('grown', $$SELECT * FROM burns WHERE "F" = 'intact'$$, :'arcs', data => 'mixed');
SELECT bn.add_rows('grown', $$SELECT * FROM burns WHERE "F" <> 'intact'$$);
SELECT cmp_ok(gap('grown', 'fitted'), '<', 1e-9::float8, 'add_rows, with a new state of a parent');
SELECT bn.fit('refitted', 'SELECT * FROM burns ORDER BY "L"', template => 'incinerator');
SELECT cmp_ok(gap('refitted', 'fitted'), '<', 1e-9::float8, 'a template, and another order');
SELECT bn.add_rows('refitted', 'SELECT * FROM burns', decay => 0);
SELECT cmp_ok(gap('refitted', 'fitted'), '<', 1e-9::float8, 'forgetting');
CREATE TABLE many AS SELECT x, g, 1e9 + 2 * x + g::int + test.normal() AS y FROM (SELECT test.normal() AS x, random() < 0.5 AS g FROM generate_series(1, 100000)) s;
SELECT bn.fit('in_memory', 'many', 'x -> y, g -> y', data => 'mixed');
SET LOCAL bn.memory_limit = '8MB';
SELECT bn.fit('spilled', 'many', 'x -> y, g -> y', data => 'mixed');
RESET bn.memory_limit;
SELECT ok(gap('spilled', 'in_memory') < 1e-6 AND settings ? 'sample_rows', 'rows past memory') FROM bn.models WHERE name = 'spilled'::regclass;
SELECT bn.fit('blend', 'SELECT * FROM burns LIMIT 10', template => 'incinerator', prior => 'template', prior_strength => 1e9);
SELECT cmp_ok(gap('blend', 'incinerator'), '<', 1e-4::float8, 'a strong prior keeps the template');

-- Learning.
SELECT bn.learn('learned', 'burns', data => 'mixed');
SELECT ok(shd <= 1 AND kl_divergence < 0.01, 'the search finds the network') FROM bn.compare('learned', 'incinerator');
SELECT alike(test.error_of($$ SELECT bn.moments('learned', 'L', intervention => '{"D": 1}') $$), '0A000: %need not stand for a cause%tiers%');
SELECT bn.learn('tiered', 'burns', data => 'mixed', tiers => '[["B", "F", "W"], ["E", "C", "Min"], ["D"], ["L", "Mout"]]');
SELECT test.near(mean, 2.5, 'with tiers it answers', 0.05) FROM bn.moments('tiered', 'L', intervention => '{"D": 1}');
CREATE TABLE fevers AS
SELECT heat, heat + test.hashed_uniform(i, 2) > 1 AS sick, heat + test.hashed_uniform(i, 3) AS pulse
FROM generate_series(1, 500) i, test.hashed_uniform(i, 1) heat;
SELECT bn.learn('caused', 'fevers', data => 'mixed', tiers => '[["heat"], ["sick", "pulse"]]');
SELECT set_eq($$ SELECT parent, child FROM bn.arcs('caused') WHERE parent = 'heat' $$, $$ VALUES ('heat', 'sick'), ('heat', 'pulse') $$,
              'a number in an earlier tier can be the parent of a category');
SELECT set_eq($$ SELECT variable FROM bn.variables('caused') WHERE kind = 'continuous' $$, '{pulse}'::text[], 'and only it is binned');
SELECT throws_like(format($$ SELECT bn.%s, data => 'mixed', tiers => '[["heat"], ["sick"]]') $$, call), 'tiers put the continuous variable "heat" before%', call)
FROM unnest(ARRAY[$$learn('bad', 'fevers', variables => '{"heat": {"kind": "continuous"}}'$$, $$discover('fevers', score => 'bic'$$]) call;
SELECT lives_ok(format($$ SELECT bn.learn('any', 'SELECT * FROM burns LIMIT 500', 'B', algorithm => %L, data => 'mixed', replace => true),
                                 (SELECT count(*) FROM bn.discover('SELECT * FROM burns LIMIT 500', 'B', algorithm => %1$L, data => 'mixed')) $$, algorithm), algorithm)
FROM unnest('{order_search, hill_climbing, tabu, annealing, genetic, ges, pc, mmhc, chow_liu, polytree, naive_bayes, tan, exact}'::text[]) algorithm;
SELECT bn.learn('thin', 'burns', data => 'mixed', options => '{"max_cells": 60}');
SELECT cmp_ok((SELECT count(*) FROM bn.arcs('thin')), '<', 9::bigint, 'the cell budget counts the parents of blocks');
SELECT bn.learn('one', 'burns', variables => '{"L": {"kind": "continuous"}}');
SELECT results_eq($$ SELECT variable FROM bn.variables('one') WHERE kind = 'continuous' $$, ARRAY['L'], 'one column');
SELECT cmp_ok(value, '<', 0.05::float8, 'cross-validation') FROM bn.cross_validate('SELECT * FROM burns LIMIT 1000', 'Mout', data => 'mixed') WHERE metric = 'rmse';

CREATE TABLE curved AS SELECT a, b, a * a + 0.3 * test.normal() AS bowl, random() < 1 / (1 + exp(3 - 4 * b * b)) AS far
FROM (SELECT test.normal() AS a, test.normal() AS b FROM generate_series(1, 2000)) s;
SELECT set_eq(format($$ SELECT least(parent, child) || ' ' || greatest(parent, child) FROM bn.discover(%L, algorithm => %L, data => 'mixed') $$, source, algorithm),
              ARRAY['a bowl', 'b far'], algorithm || ' sees curves')
FROM unnest('{auto, hill_climbing, ges, pc, mmhc}'::text[]) algorithm,
     unnest(ARRAY['curved', 'SELECT CASE WHEN b < 1 THEN a END AS a, b, bowl, far FROM curved']) source;
SELECT bn.fit('straight', 'curved', 'a -> bowl', data => 'gaussian');
SELECT alike(test.error_of($$ SELECT bn.moments('straight', 'bowl', intervention => '{"a": 2}') $$), '0A000: %not linear in "a"%bn.effect%');

-- NULLs. Here y is missing where x is high, which biases its plain mean.
CREATE TABLE holes AS SELECT x, CASE WHEN x < 0.5 THEN 1 + 2 * x + test.normal() END AS y FROM (SELECT test.normal() AS x FROM generate_series(1, 2000)) s;
SELECT bn.fit('backwards', 'holes', 'y -> x', data => 'gaussian', options => '{"tolerance": 1e-12}');
SELECT test.near(mean, (SELECT regr_intercept(y, x) + regr_slope(y, x) * avg(x) FROM holes), 'EM gives Anderson''s estimate', 0.005) FROM bn.moments('backwards', 'y');
CREATE TABLE worn AS SELECT CASE WHEN random() < 0.7 THEN "B" END AS "B", "F", CASE WHEN "Min" < 0.5 THEN "W" END AS "W", "E",
       CASE WHEN random() < 0.7 THEN "D" END AS "D", "C", CASE WHEN random() < 0.7 THEN "L" END AS "L", "Min", "Mout" FROM burns LIMIT 3000;
SELECT bn.learn('mended', 'worn', data => 'mixed');
SELECT ok(shd <= 2 AND kl_divergence < 0.03, 'structural EM') FROM bn.compare('mended', 'incinerator');
SELECT test.near(probability, 2 / 7.0, 'numbers tell of a missing category', 0.02) FROM bn.posterior('mended', 'W') WHERE state = 'industrial';

CREATE TABLE blobs AS SELECT 5 * k + test.normal() AS x, 10 * (k % 2) + 2 * test.normal() AS y FROM generate_series(1, 3000) n, LATERAL (SELECT least(n % 6, 3) AS k) s;
SELECT bn.fit('mixture', 'blobs', variables => '{"blob": {"hidden": 4}}', data => 'gaussian');
SELECT results_eq($$ SELECT round(value), round(6 * probability) FROM bn.coefficients('mixture', 'x') JOIN bn.posterior('mixture', 'blob') ON state = given->>'blob'
                     WHERE term = '(intercept)' ORDER BY 1 $$, $$ VALUES (0::float8, 1::float8), (5, 1), (10, 1), (15, 3) $$, 'a Gaussian mixture');

-- Awkward columns.
CREATE TABLE awkward AS SELECT x * 1e-9 AS tiny, 1e12 * (3 * x + e) AS huge, 7 AS seven, x, 2 * x AS twice, e, x + e AS total, x::text AS written
FROM (SELECT test.normal() AS x, test.normal() AS e FROM generate_series(1, 500)) s;
SELECT bn.fit('sizes', 'awkward', 'tiny -> huge, seven -> huge, x -> total, twice -> total, e -> total', data => 'gaussian');
SELECT test.near(value / (SELECT regr_slope(huge, tiny) FROM awkward), 1, 'sizes of 1e-9 and 1e12') FROM bn.coefficients('sizes', 'huge') WHERE term = 'tiny';
SELECT results_eq($$ SELECT term, round(value::numeric, 9), std_error IS NULL FROM bn.coefficients('sizes') WHERE term IN ('seven', 'x', 'twice') $$,
                  $$ VALUES ('seven', 0.0, true), ('x', 1, false), ('twice', 0, true) $$, 'constant and collinear parents have no slope');
SELECT test.near(mean / 1e-9, (SELECT regr_intercept(x, huge) + 6e12 * regr_slope(x, huge) FROM awkward), 'inference across those sizes', 0.01) FROM bn.moments('sizes', 'tiny', '{"huge": 6e12}');
SELECT bn.learn('all_awkward', 'awkward', data => 'gaussian');
SELECT cmp_ok(max(abs(bn.predict_number('all_awkward', 'total', to_jsonb(a) - 'x' - 'e') - total)), '<', 1e-6::float8, 'formulas are learned') FROM awkward a;
SELECT alike(test.error_of('SELECT bn.' || call), message, call) FROM (VALUES
  ($$fit('no', 'burns', 'D -> B', data => 'mixed')$$, '%"D" cannot be a parent of the discrete "B"%'),
  ($$learn('no', 'burns', required => 'D -> B', data => 'mixed')$$, '%"D" cannot be a parent of the discrete "B"%'),
  ($$fit('no', 'burns', 'B -> D', data => 'gaussian')$$, '%"B" does not hold numbers%'),
  ($$fit('no', 'SELECT * FROM awkward LIMIT 2', 'x -> e', data => 'gaussian')$$, '%"e" needs at least 3 rows%'),
  ($$fit('no', 'SELECT x, e * 1e70 AS e FROM awkward', 'x -> e', data => 'gaussian')$$, '%"e" holds a value that is infinite, or%'),
  ($$add_rows('sizes', 'SELECT ''Infinity''::float8 AS x')$$, '%"x" holds a value that is infinite%'),
  ($$learn('no', 'worn', data => 'mixed', missing => 'mode')$$, '0A000: %em or drop_rows%'),
  ($$score('fitted', 'burns', 'bdeu')$$, '0A000: the score bdeu is not defined%')) refusals (call, message);

-- Columns that are far from the textbook.
SELECT setseed(0.7);
CREATE TABLE seldom AS SELECT CASE WHEN n <= 40 THEN x END AS x, 2 * x + test.normal() AS y FROM (SELECT n, test.normal() AS x FROM generate_series(1, 2000) n) s;
SELECT bn.fit('seldom_model', 'seldom', 'x -> y', data => 'mixed');
-- The closed form (Anderson, 1957) regresses x on y in the complete rows, and takes the variance of y from all.
SELECT test.near(value, (SELECT b * v / (r + b * b * v) FROM (SELECT regr_slope(x, y) b, var_pop(y) v, var_pop(x) * (1 - regr_r2(x, y)) r FROM seldom) s),
                 'EM finds the slope of a parent that is mostly NULL', 0.1) FROM bn.coefficients('seldom_model', 'y') WHERE term = 'x';

CREATE TABLE tolls AS SELECT 'z' || n % 20 AS zone, CASE WHEN random() < 0.02 THEN 5 + random() ELSE 0 END AS toll, exp(2 * test.normal()) AS tip FROM generate_series(1, 2000) n;
SELECT bn.learn('unrelated', 'tolls', data => 'mixed');
SELECT is_empty($$SELECT FROM bn.arcs('unrelated') WHERE parent = 'zone'$$, 'long tails buy no arcs from a category');
SELECT bn.fit('zones', $$SELECT zone, CASE zone WHEN 'z0' THEN 0 ELSE toll END AS toll FROM tolls$$, 'zone -> toll', data => 'mixed');
SELECT cmp_ok(min(value), '>', 0.03::float8, 'equal values so far leave a variance') FROM bn.coefficients('zones', 'toll') WHERE term = '(std_dev)';

SELECT is(count(*), 1::bigint, 'a curve between numbers alone, by ' || algorithm)
FROM unnest('{auto,pc}'::text[]) algorithm,
     bn.discover('SELECT sin(n) AS x, sin(n) ^ 2 + sin(n * n) / 10 AS y FROM generate_series(1, 2000) n', data => 'mixed', algorithm => algorithm) GROUP BY algorithm;
CREATE TABLE zips AS SELECT 'z' || n % 100 AS zip, 2 * sin(n % 100) + test.normal() AS a, 2 * sin(n % 100) + test.normal() AS b FROM generate_series(1, 10000) n;
SELECT is(array_agg('zip' IN (parent, child)), '{t,t}', 'a large category separates its effects') FROM bn.discover('zips', data => 'mixed');

SELECT bn.fit('whole', 'SELECT round(3 + test.normal())::int AS n FROM generate_series(1, 20000)', 'n', data => 'mixed');
SELECT test.near(bn.probability('whole', event::jsonb), truth, 'an integer stands for what rounds to it: ' || event, 0.02)
FROM (VALUES ('{"n": {"gt": 3}}', 0.3085), ('{"n": {"gte": 4}}', 0.3085), ('{"n": {"lt": 3}}', 0.3085), ('{"n": {"lte": 2.5}}', 0.3085),
             ('{"n": 3}', 0.3829), ('{"n": {"gt": 3, "lt": 4}}', 0)) cases (event, truth);
SELECT test.near(probability, 0.3829, 'also in a bin', 0.02) FROM bn.posterior('whole') WHERE state = '[3,4)';

SELECT * FROM finish();
ROLLBACK;
