-- Stored rows are taken apart on several threads, and computed rows one by one. Both give one model.
BEGIN;
SELECT no_plan();
SET client_min_messages = warning;

-- Columns that outgrow their dictionary at different rows, values that keep coming new, and values
-- that are long, compressed or added after their rows.
CREATE TABLE awkward (early float8, late integer, short_numeric numeric(9, 2), long_numeric numeric, spelt text,
  span interval, drifting text, around_a_key text, flag boolean, wide text, weight integer, padding text);
ALTER TABLE awkward ALTER COLUMN padding SET STORAGE PLAIN;
INSERT INTO awkward
SELECT n, CASE WHEN n % 3 <> 0 THEN n / 2 END, n / 7.0, n * 1e30, (n / 2.0)::text, n * interval '1 min',
       'kind ' || n / 400, repeat('x', 13 + n % 5), n % 2 = 0, repeat(chr(97 + n % 3), 900), 1 + n % 4,
       CASE WHEN n % 50 = 0 THEN repeat('p', 1500) END
FROM generate_series(1, 13000) n;
ALTER TABLE awkward ADD COLUMN added text DEFAULT 'before';
UPDATE awkward SET added = 'after' WHERE early > 1000;
SELECT cmp_ok(min(pg_column_size(wide)), '<', 100, 'some values are compressed') FROM awkward;

CREATE FUNCTION pg_temp.counted(source text, threads integer) RETURNS text LANGUAGE sql AS $$
  SELECT set_config('bn.threads', threads::text, true);
  SELECT bn.fit('counted', source, 'early, late, short_numeric, long_numeric, spelt, span, drifting -> flag,
                                    around_a_key, wide, added',
                weight => 'weight', options => '{"find_entities": false}', replace => true);
  SELECT string_agg(concat_ws(' ', variable, state, given, count), E'\n' ORDER BY variable, state, given)
  FROM bn.probabilities(to_regclass('counted'));
$$;
SET bn.max_threads = 4;
SELECT pg_temp.counted($$ SELECT *, 1 AS computed FROM awkward $$, 1) AS expected \gset
SELECT ok(pg_temp.counted('awkward', threads) = :'expected', format('stored rows count alike on %s threads', threads))
FROM unnest('{1, 2, 4}'::int[]) threads;
SELECT set_eq($$ SELECT state, count FROM bn.probabilities('counted', 'around_a_key') $$,
              $$ SELECT around_a_key, sum(weight)::float8 FROM awkward GROUP BY 1 $$, 'as the server counts them');

SELECT * FROM finish();
ROLLBACK;
