BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();

-- Russell and Norvig's umbrella.
SELECT bn.import('weather', '{"time": {"order_by": "day"}, "variables": [
  {"name": "rain", "kind": "hidden", "states": ["yes", "no"], "parents": ["rain[-1]"], "table": [0.7, 0.3, 0.3, 0.7]},
  {"name": "umbrella", "states": ["yes", "no"], "parents": ["rain"], "table": [0.9, 0.1, 0.2, 0.8]},
  {"name": "rain[1]", "table": [0.5, 0.5]}]}');
CREATE TABLE days (day int, umbrella text);
INSERT INTO days VALUES (2, 'yes'), (1, 'yes');
CREATE FUNCTION rain(source text, use text, method text = NULL) RETURNS numeric[] LANGUAGE sql AS $$
  SELECT array_agg(round(probability::numeric, CASE WHEN method IS NULL THEN 6 ELSE 1 END) ORDER BY step)
  FROM bn.track('weather', source, use => use, method => method) WHERE state = 'yes'
$$;
SELECT is(rain('days', 'past'), '{0.818182,0.883357}', 'the umbrella, filtered');
SELECT is(rain('days', 'all'), '{0.883357,0.883357}', 'and smoothed');
SELECT is(rain('days', 'all', 'particle_filter'), '{0.9,0.9}', 'and sampled');
SELECT test.near(probability, 0.883357 * 0.7 + 0.116643 * 0.3, 'tomorrow', 1e-6) FROM bn.forecast('weather', 'days', variable => 'rain') WHERE state = 'yes';
SELECT test.near(probability, 0.653343 * 0.1 / (0.653343 * 0.1 + 0.346657 * 0.8), 'with a value known in advance', 1e-6)
FROM bn.forecast('weather', 'days', 1, 'rain', $$SELECT 3 AS day, 'no' AS umbrella$$) WHERE state = 'yes';
SELECT is(array_agg(state ORDER BY step), '{yes,yes,no,yes,yes}', 'the likeliest path')
FROM bn.track('weather', $$SELECT day, CASE day WHEN 3 THEN 'no' ELSE 'yes' END AS umbrella FROM generate_series(1, 5) day$$) WHERE on_best_path;

-- The rows as they come.
SELECT is(rain($$SELECT day, 'yes' AS umbrella FROM unnest('{5,1,2,3}'::int[]) day$$, 'all'),
          (SELECT r[:3] || r[5] FROM rain($$SELECT day, CASE WHEN day <> 4 THEN 'yes' END AS umbrella FROM generate_series(1, 5) day$$, 'all') r),
          'an absent step is one with nothing observed');
SELECT is(rain('SELECT * FROM days WHERE day = 1', 'all'), '{0.818182}', 'a series of one row');
SELECT is_empty($$SELECT * FROM bn.track('weather', 'SELECT * FROM days WHERE false')$$, 'no rows give no rows');
SELECT is_empty($$SELECT * FROM bn.forecast('weather', 'SELECT * FROM days WHERE false')$$, 'and no forecasts');
SELECT matches(test.error_of($$SELECT rain('TABLE days UNION ALL TABLE days', 'all')$$), 'two rows are at "day" = 1.*group_by', 'a tie');
SELECT matches(test.error_of($$SELECT rain('TABLE days UNION ALL SELECT NULL, NULL', 'all')$$), '"day" cannot order the rows: it has NULLs', 'a NULL time');
SELECT matches(test.error_of($$SELECT bn.track('weather', 'SELECT *, NULL::int AS who FROM days', group_by => 'who')$$), 'cannot name the series', 'a NULL key');
SELECT is(array_agg(at ORDER BY step), '{2024-03-31,2024-04-30}', 'months go from end to end')
FROM bn.forecast('weather', $$SELECT day, 'yes' AS umbrella FROM unnest('{2023-11-30,2023-12-31,2024-01-31,2024-02-29}'::date[]) day$$, 2, 'rain') WHERE state = 'yes';
SELECT test.near(sum(log_likelihood) / 200000, ln((0.77 + sqrt(0.77 ^ 2 - 4 * 0.18 * 0.4)) / 2), 'a long series does not underflow', 1e-5)
FROM bn.track('weather', $$SELECT day, 'yes' AS umbrella FROM generate_series(1, 200000) day$$) WHERE on_best_path;

-- What does not apply says so.
SELECT matches(test.error_of(statement), '^0A000: .*does not apply to a dynamic model.*bn.unroll', statement)
FROM unnest(ARRAY[$$SELECT bn.posterior('weather')$$, $$SELECT bn.predict('weather', 'rain', days) FROM days$$, $$SELECT bn.sample_into('s', 'weather', 1)$$,
                  $$SELECT bn.set_variable('weather', 'rain', 'null')$$, $$SELECT bn.export('weather', 'bif')$$, $$SELECT bn.causal_effect('weather', 'rain', 'umbrella')$$]) statement;
SELECT is(array_agg(parent || '>' || child ORDER BY parent COLLATE "C"), '{rain>umbrella,rain[-1]>rain}', 'arcs') FROM bn.arcs('weather');
SELECT is(array_agg(variable), '{rain,umbrella}', 'variables') FROM bn.variables('weather');
SELECT matches(bn.draw('weather'), 'rain\[-1\]', 'a picture');
SELECT matches(bn.describe('weather'), 'dynamic, and looks 1 step back', 'a description');
SELECT bn.import('again', bn.export('weather', 'xdsl'));
SELECT results_eq($$SELECT * FROM bn.track('again', 'days', order_by => 'day')$$, $$SELECT * FROM bn.track('weather', 'days')$$, 'through XDSL');

-- Seeded random networks against their unrolled form. The variables a, b and c are categories, c a constant; x, y and z are numbers.
CREATE FUNCTION random_entry(name text, is_number bool, parents text[]) RETURNS jsonb LANGUAGE sql AS $$
  WITH shape AS (SELECT (2 ^ count(*))::int AS configurations FROM unnest(parents) parent WHERE parent < 'x')
  SELECT jsonb_build_object('name', name, 'parents', parents) || CASE WHEN is_number
    THEN jsonb_build_object('gaussian', (SELECT jsonb_agg(jsonb_build_object('intercept', random(), 'variance', 0.2 + random(),
      'slopes', (SELECT coalesce(jsonb_object_agg(parent, random() - 0.5 + 0 * n), '{}') FROM unnest(parents) parent WHERE parent >= 'x'))) FROM generate_series(1, configurations) n))
    ELSE jsonb_build_object('table', (SELECT jsonb_agg(cell ORDER BY n, place) FROM (SELECT n, 0.05 + 0.9 * random() AS p FROM generate_series(1, configurations) n) rows,
                                      unnest(ARRAY[p, 1 - p]) WITH ORDINALITY cells (cell, place))) END FROM shape
$$;
CREATE FUNCTION random_dynamic(lags int, switching float8) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  child text;
  parents text[];
  entries jsonb := jsonb_build_array(random_entry('c', false, '{}') || '{"states": [0, 1]}');
  starts jsonb := '[]';
BEGIN
  FOREACH child IN ARRAY '{a,b,x,y,z}'::text[] LOOP
    SELECT coalesce(array_agg(CASE lag WHEN 0 THEN name ELSE format('%s[-%s]', name, lag) END), '{}') INTO parents
    FROM unnest('{c,a,b,x,y,z}'::text[]) name, generate_series(0, lags) lag
    WHERE CASE WHEN name = 'c' THEN lag = 0 ELSE (lag > 0 OR name < child) AND (name < 'x' OR child >= 'x') END
      AND random() + 0 * lag * length(name) < CASE WHEN name < 'x' AND child >= 'x' THEN switching ELSE 0.45 END;
    entries := entries || (random_entry(child, child >= 'x', parents) || CASE WHEN child < 'x' THEN '{"states": [0, 1]}' ELSE '{}' END::jsonb);
    FOR step IN 1 .. lags LOOP
      starts := starts || random_entry(format('%s[%s]', child, step), child >= 'x',
        ARRAY(SELECT parent FROM unnest(parents) parent WHERE coalesce(substring(parent, '\d')::int, 0) < step));
    END LOOP;
  END LOOP;
  RETURN jsonb_build_object('time', jsonb_build_object('lags', lags, 'order_by', 't', 'constants', '["c"]'::jsonb), 'variables', entries || starts);
END $$;

CREATE TABLE steps (t int, c int, a int, b int, x float8, y float8, z float8);
CREATE FUNCTION evidence(until int) RETURNS jsonb LANGUAGE sql AS $$
  SELECT coalesce(jsonb_object_agg(CASE key WHEN 'c' THEN key ELSE format('%s[%s]', key, t) END, value), '{}')
  FROM steps, jsonb_each(jsonb_strip_nulls(to_jsonb(steps) - 't')) WHERE t <= until OR key = 'c'
$$;
CREATE FUNCTION gap(variable text, step int, until int, probability float8, mean float8, deviation float8) RETURNS float8 LANGUAGE sql AS $$
  SELECT coalesce(CASE WHEN $1 < 'x' THEN abs($4 - bn.probability(to_regclass('unrolled'), jsonb_build_object(name, 1), evidence(until)))
    ELSE (SELECT abs($5 - m.mean) + abs(deviation - std_dev) FROM bn.moments(to_regclass('unrolled'), name, evidence(until)) m) END, 'Infinity')
  FROM (SELECT CASE $1 WHEN 'c' THEN 'c' ELSE format('%s[%s]', $1, step) END) names (name)
$$;
CREATE TABLE gaps (trial int, kind text, gap float8);
SELECT setseed(0.19);
DO $$
DECLARE
  name text;
  hidden float8;
  best jsonb;
BEGIN
  FOR trial IN 1 .. 60 LOOP
    PERFORM bn.import('dynamic', random_dynamic(1 + trial % 2, CASE WHEN trial % 3 = 0 THEN 0 ELSE 0.15 END), replace => true);
    PERFORM bn.unroll('unrolled', 'dynamic', 6, replace => true);
    hidden := CASE trial % 3 WHEN 1 THEN 0 ELSE 0.4 END;
    TRUNCATE steps;
    INSERT INTO steps SELECT t, nullif(trial % 4, 2) % 2, CASE WHEN random() > 0.6 THEN (random() < 0.5)::int END, CASE WHEN random() > 0.3 THEN (random() < 0.5)::int END,
      CASE WHEN random() > hidden THEN random() END, CASE WHEN random() > hidden THEN random() END, CASE WHEN random() > hidden THEN random() END FROM generate_series(1, 4) t;
    BEGIN
      FOREACH name IN ARRAY '{c,a,b,x,z}'::text[] LOOP
        INSERT INTO gaps SELECT trial, use, gap(name, step, CASE use WHEN 'all' THEN 4 ELSE step END, probability, mean, std_dev)
        FROM unnest('{all,past}'::text[]) use, bn.track('dynamic', 'steps', name, use) WHERE state IS DISTINCT FROM '0';
      END LOOP;
      INSERT INTO gaps SELECT trial, 'forecast', gap(variable, 4 + step, 4, probability, mean, (upper - lower) / 2 / 1.6448536269514722)
      FROM unnest('{a,b,y}'::text[]) asked, bn.forecast('dynamic', 'steps', 2, asked, method => 'exact') WHERE state IS DISTINCT FROM '0' AND (asked < 'x' OR trial % 3 = 0);
      INSERT INTO gaps SELECT trial, 'likelihood', abs(sum(log_likelihood) - bn.log_likelihood('unrolled', evidence(4))) FROM bn.track('dynamic', 'steps');
    EXCEPTION WHEN feature_not_supported THEN
      INSERT INTO gaps VALUES (trial, 'refused', (SQLERRM NOT LIKE '%regimes%')::int);
    END;
  END LOOP;
END $$;
SELECT cmp_ok(max(gap), '<', 1e-9::float8, 'equals the unrolled network: ' || kind) FROM gaps GROUP BY kind ORDER BY kind;
SELECT cmp_ok(count(DISTINCT trial), '>=', 40::bigint, 'most have an exact answer') FROM gaps WHERE kind = 'likelihood';

-- NULLs among the children of hidden variables, which share one plan.
SELECT bn.import('sensors', jsonb_build_object('time', '{"order_by": "t"}'::jsonb, 'variables', jsonb_build_array(
  random_entry('a', false, '{a[-1]}') || '{"kind": "hidden", "states": [0, 1]}', random_entry('b', false, '{a}') || '{"states": [0, 1]}',
  random_entry('x', true, '{x[-1]}') || '{"kind": "hidden"}', random_entry('y', true, '{x}'), random_entry('z', true, '{a}'),
  random_entry('a[1]', false, '{}'), random_entry('x[1]', true, '{}')))::text);
SELECT bn.unroll('unrolled', 'sensors', 8, replace => true);
TRUNCATE steps;
INSERT INTO steps (t, b, y, z) SELECT t, CASE WHEN t & 1 > 0 THEN t / 4 END, CASE WHEN t & 2 > 0 THEN random() END, CASE WHEN t & 4 > 0 THEN random() END FROM generate_series(1, 8) t;
SELECT cmp_ok(max(gap(variable, step, 8, probability, mean, std_dev)), '<', 1e-9::float8, 'so do children with NULLs')
FROM bn.track('sensors', 'steps') WHERE state IS DISTINCT FROM '0';

-- A number that switches between regimes has no exact answer, and sampling comes close to the unrolled one.
SELECT bn.import('switching', '{"time": {"order_by": "t"}, "variables": [
  {"name": "s", "kind": "hidden", "states": [0, 1], "parents": ["s[-1]"], "table": [0.9, 0.1, 0.2, 0.8]},
  {"name": "x", "parents": ["s", "x[-1]"], "gaussian": [{"intercept": 0, "slopes": {"x[-1]": 0.9}, "variance": 0.1}, {"intercept": 1, "slopes": {"x[-1]": 0.5}, "variance": 1}]},
  {"name": "y", "gaussian": {"intercept": 0, "slopes": {"x": 1}, "variance": 0.5}},
  {"name": "s[1]", "table": [0.5, 0.5]}, {"name": "x[1]", "gaussian": {"intercept": 0, "variance": 1}}]}');
\set seen 'SELECT t, t % 3 AS y FROM generate_series(1, 4) t'
SELECT matches(test.error_of(format($$SELECT bn.track('switching', %L)$$, :'seen')), '^0A000: .*regimes.*particle_filter', 'regimes are refused');
SELECT bn.unroll('switched', 'switching', 4);
SELECT cmp_ok(max(abs(tracked.mean - exact.mean)), '<', 0.03::float8, 'and the method that is named works')
FROM bn.track('switching', :'seen', 'x', method => 'particle_filter', options => '{"samples": 50000}') tracked,
     bn.moments('switched', format('x[%s]', step), '{"y[1]": 1, "y[2]": 2, "y[3]": 0, "y[4]": 1}') exact;

SELECT * FROM finish();
ROLLBACK;
