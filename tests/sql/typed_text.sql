-- Text as people type it gives the model of the clean column, and fills are written back alike.
BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();

CREATE TABLE clean AS
SELECT amount, day, amount + 900 * test.hashed_uniform(n, 3) > 1500 AS large
FROM (SELECT n, round((3000 * test.hashed_uniform(n, 1) - 500)::numeric, 2) AS amount,
             date '2023-01-01' + (500 * test.hashed_uniform(n, 2))::int AS day FROM generate_series(1, 400) n) s;
SELECT bn.learn('clean_model', 'clean');

-- `spelling` is an expression of the clean column.
CREATE FUNCTION reads_alike(name text, spelling text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  others text := array_to_string(array_remove('{amount, day, large}', name), ', ');
  is_alike boolean;
BEGIN
  EXECUTE format('CREATE TABLE typed AS SELECT %s AS %I, %s, c AS original FROM clean c', spelling, name, others);
  PERFORM bn.learn('typed_model', 'typed', exclude => '{original}', replace => true);
  EXECUTE $q$ SELECT max(abs(bn.log_likelihood('typed_model', t.*) - bn.log_likelihood('clean_model', original))) < 1e-9 FROM typed t $q$
  INTO is_alike;
  RETURN NEXT ok(is_alike, spelling || ' scores as the clean column');
  EXECUTE format($q$ SELECT bool_and((bn.impute('typed_model', jsonb_populate_record(t, %1$L))).%2$I = (SELECT %3$s FROM
                       bn.impute('clean_model', jsonb_populate_record(original, %1$L)))) FROM typed t $q$,
                 jsonb_build_object(name, NULL), name, spelling) INTO is_alike;
  RETURN NEXT ok(is_alike, 'and is filled in the same way');
  DROP TABLE typed;
END $$;

SELECT reads_alike('amount', spelling) FROM unnest(ARRAY[
  $$to_char(amount, 'FM9,990.00')$$, $$amount || ' €'$$, $$amount || '%'$$, $$replace(amount::text, '.', ',')$$,
  $$translate(to_char(amount, 'FM9,990.00'), '.,', ',.')$$,
  $$CASE WHEN amount < 0 THEN '($' || -amount || ')' ELSE '$' || amount END$$]) spelling;
SELECT reads_alike('day', format('to_char(day, %L)', pattern))
FROM unnest('{DD/MM/YYYY, FMMM/FMDD/YYYY, DD.MM.YY, YY-MM-DD, DD Mon YYYY, "FMMonth FMDD, YYYY", YYYYMMDD}'::text[]) pattern;
SELECT reads_alike('day', $$to_char(day, 'YYYYMMDD')::int$$);

CREATE FUNCTION years_read(first int, last int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  PERFORM bn.fit('dated', format($q$ SELECT to_char(make_date(year, 1 + year %% 12, 13 + year %% 9), 'DD/MM/YY') AS day
                                     FROM generate_series(%s, %s) year $q$, first, last), 'day', replace => true);
  RETURN (SELECT string_agg(to_char(to_timestamp(bn.predict_quantile('dated', 'day', level, '{}')), 'YYYY'), ' ')
          FROM unnest('{0, 1}'::float8[]) level);
END $$;
SELECT is(years_read(first, last), first || ' ' || last, format('years of two digits from %s to %s', first, last))
FROM (VALUES (1925, 2005), (1940, 1965), (1950, 2024), (1975, 2030), (2020, 2050), (1930, 2029)) spans (first, last);

CREATE TABLE large_sums AS SELECT '$' || 123456789.01 + n * n AS total FROM generate_series(1, 40) n;
SELECT is_empty($$ SELECT value FROM bn.anomalies('SELECT total AS key, total FROM large_sums', 'key') WHERE value <> key $$,
                'a large sum is written with its cents');

CREATE TABLE sheet AS
SELECT (ARRAY['true', 'No', 'Y', 'false', '1', '0'])[1 + n % 6] AS flag, (1 + n % 4) || CASE WHEN n % 3 = 0 THEN '.0' ELSE '' END AS grade,
       CASE WHEN n = 1 THEN '#DIV/0!' ELSE (n * 1.37)::text END AS ratio, (ARRAY['nan', 'eng'])[1 + n % 2] AS language,
       CASE WHEN n % 9 = 0 THEN '1.' || 100 + n ELSE (3 * n)::text END AS count,
       to_char(make_date(2000 + n / 12, 1 + n % 12, 1 + n % 11), 'DD/MM/YYYY') AS day
FROM generate_series(1, 200) n;
SELECT bn.learn('sheet_model', 'sheet');
SELECT set_eq($$ SELECT variable, kind, CASE kind WHEN 'category' THEN cardinality(states)::text WHEN 'ignored' THEN note END
                 FROM bn.variables('sheet_model') $$, $$
  VALUES ('flag', 'category', '2'), ('grade', 'category', '4'), ('ratio', 'binned', NULL), ('language', 'category', '2'),
         ('count', 'binned', NULL), ('day', 'ignored', 'two readings fit') $$,
  'spellings are joined, and doubtful dates stay text');

SELECT * FROM finish();
ROLLBACK;
