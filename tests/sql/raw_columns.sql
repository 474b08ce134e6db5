BEGIN;
SELECT no_plan();
SET client_min_messages = warning;

CREATE TYPE size AS ENUM ('small', 'medium', 'large');
CREATE DOMAIN percent AS smallint CHECK (VALUE BETWEEN 0 AND 100);
CREATE TABLE raw AS
SELECT n AS key, 0 AS dropped, n * 3 + 1000000 AS order_id, n + 7 AS line, n % 2 = 0 AS flag,
       (enum_range(NULL::size))[1 + n % 3] AS size, (n % 101)::percent AS share,
       (n % 4 * 0.1)::real AS tenths, (n % 5 * 10 ^ (n % 2 * 12) / -8)::numeric(20, 3) AS eighths,
       9007199254740992 + n % 2 AS long_code, (n % 30)::text || ' ' AS count_text,
       lpad((n % 15)::text, 3, '0') AS zip, n % 20 AS store_id,
       date '2020-01-01' + n * 7 % 400 AS day, timestamptz '2020-01-01 UTC' + n % 90 * interval '7 h' AS moment,
       n % 50 * interval '90 min' AS wait, time '08:00' + n % 3 * interval '1 h' AS shift,
       CASE n % 4 WHEN 0 THEN ' ' WHEN 1 THEN ' Aa' WHEN 2 THEN 'AA' ELSE 'Aa ' END::char(5) AS cased,
       CASE WHEN n % 3 = 0 THEN 'NaN' ELSE n::float8 - n / 2 * 2 END AS with_nan,
       CASE WHEN n % 10 = 0 THEN n ELSE 0 END AS payments,
       CASE WHEN n <= 120 THEN 'rare' || n ELSE 'common' || n % 4 END AS town,
       repeat(CASE WHEN n % 2 = 0 THEN 'long label ' ELSE 'lengthy tag ' END, 3) AS long_label,
       md5(n::text) AS token, repeat(md5(n::text), 200) AS essay, 'same' AS constant,
       NULL::int AS nothing, jsonb_build_array(n % 2) AS document
FROM generate_series(1, 1000) n;
ALTER TABLE raw ADD PRIMARY KEY (key);

SELECT bn.learn('whole', 'raw', algorithm => 'chow_liu', exclude => '{dropped}');
CREATE VIEW seen AS SELECT * FROM bn.variables('whole');

SELECT results_eq($$ SELECT variable, note FROM seen WHERE kind = 'ignored' ORDER BY variable COLLATE "C" $$, $$
  VALUES ('constant', 'constant'), ('document', 'unsupported type jsonb'), ('essay', 'free text'),
         ('key', 'primary key'), ('line', 'row number'), ('nothing', 'all NULL'),
         ('order_id', 'identifier'), ('token', 'identifier') $$,
  'keys, identifiers, free text, constants and unsupported types are left out');
SELECT set_eq($$ SELECT variable FROM seen WHERE kind = 'binned' $$,
  '{share, count_text, day, moment, wait, payments}'::text[], 'numbers and times with many values are binned');

SELECT is((SELECT states FROM seen WHERE variable = name), expected::text[], name || ' has its values as states')
FROM (VALUES ('flag', '{false,true}'), ('size', '{small,medium,large}'), ('tenths', '{0,0.1,0.2,0.3}'),
             ('long_code', '{9007199254740992,9007199254740993}'), ('shift', '{08:00,09:00,10:00}'),
             ('cased', '{AA,Aa}'), ('with_nan', '{0,1}'),
             ('town', '{common0,common1,common2,common3,(other)}')) cases(name, expected);
SELECT is((SELECT states::numeric[] FROM seen WHERE variable = 'eighths'),
  (SELECT array_agg(DISTINCT eighths) FROM raw), 'numerics are read exactly');
SELECT is((SELECT cardinality(states) FROM seen WHERE variable = 'zip'), 15, 'leading zeros mean codes');
SELECT is((SELECT cardinality(states) FROM seen WHERE variable = 'store_id'), 20, 'so does a name like a key');
SELECT is((SELECT null_fraction FROM seen WHERE variable = 'cased'), 0.25::float8, 'blank text is NULL');
SELECT is((SELECT null_fraction FROM seen WHERE variable = 'with_nan'), 0.333::float8, 'NaN is NULL');
SELECT ok((SELECT cuts[1] > 0 AND cuts[1] <= 10 FROM seen WHERE variable = 'payments'), 'a dominant value has its own bin');
SELECT is((SELECT training_rows FROM bn.models WHERE name = 'whole'::regclass), 1000::float8, 'no row is dropped');

-- Every way of reading the same rows gives the same model.
CREATE FUNCTION same_as_whole(source text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  PERFORM bn.learn('again', source, algorithm => 'chow_liu', replace => true);
  RETURN bn.export('again', 'bif') = bn.export('whole', 'bif');
END $$;
ALTER TABLE raw DROP COLUMN dropped;
SELECT ok(same_as_whole('raw'), 'with a dropped column');
SELECT ok(same_as_whole('SELECT * FROM raw ORDER BY token; -- sorted'), 'from a sort, in another order');
SET DateStyle = 'German';
SET TimeZone = 'Asia/Tokyo';
SET IntervalStyle = 'iso_8601';
SELECT ok(same_as_whole('TABLE raw'), 'under other date styles');

CREATE TABLE grown AS SELECT n % 2 AS old FROM generate_series(1, 300) n;
ALTER TABLE grown ADD COLUMN added text DEFAULT 'before';
INSERT INTO grown SELECT n % 2, 'after' FROM generate_series(1, 100) n;
UPDATE grown SET old = 2 WHERE old = 1 AND added = 'after';
SELECT test.near((SELECT probability FROM bn.posterior(bn.learn('grown_model', 'grown', prior => 'none'), 'added')
                  WHERE state = 'before'), 0.75, 'rows older than a column have its default');

SELECT bn.learn('ruled', 'raw', columns => '{constant, document, line, nothing}', algorithm => 'chow_liu', variables => '{
  "COUNT_TEXT": {"kind": "category"}, "share": {"cuts": [18, 65], "states": ["low", "mid", "high"]},
  "day": {"cuts": ["2020-06-01"]}, "payments": {"method": "width", "bins": 4},
  "cased": {"null": "state"}, "size": {"states": ["large", "medium", "small", "huge"]}}');
SELECT results_eq($$ SELECT variable, kind, cardinality(states) FROM bn.variables('ruled') WHERE variable <> 'line' $$, $$
  VALUES ('size', 'category', 4), ('share', 'binned', 3), ('count_text', 'category', 30), ('day', 'binned', 2),
         ('cased', 'category', 3), ('payments', 'binned', 4), ('constant', 'category', 1),
         ('document', 'category', 2), ('nothing', 'ignored', NULL) $$, 'rules and listed columns override the defaults');

SELECT matches(test.error_of(format($$ SELECT bn.learn('bad', 'raw', variables => %L) $$, rules)), expected, rules)
FROM (VALUES ('[]', '^22023: .*must be a JSON object'),
             ('{"sise": {}}', '^42704: unknown column "sise".*"size"'),
             ('{"size": {"knid": "category"}}', 'unknown key "knid"'),
             ('{"size": {"states": ["small"]}}', 'column "size" holds "large"'),
             ('{"size": {"bins": 3}}', 'column "size" cannot be binned'),
             ('{"share": {"cuts": [5, 5]}}', 'cuts of variable "share" must be ascending'),
             ('{"share": {"cuts": [5], "states": ["low"]}}', '"share".*one more state than cuts'),
             ('{"share": {"cuts": [5], "bins": 2}}', 'either cuts'),
             ('{"share": {"bins": 0}}', 'between 1 and'),
             ('{"day": {"cuts": ["01/02/2020"]}}', 'cut "01/02/2020" .* not a value of type date'),
             ('{"essay": {"kind": "category"}}', 'column "essay" cannot be used: free text'),
             ('{"flag": {"hidden": 2}}', 'has the name of a column')) cases(rules, expected);

-- A spreadsheet's export, loaded as text.
CREATE TABLE sheet AS
SELECT CASE WHEN n % 7 = 0 THEN 'NA' ELSE (1 + n % 5)::text END AS rating,
       (ARRAY['None', '1', '2'])[1 + n % 3] AS garages, (ARRAY['Y', 'N'])[1 + n % 2] AS member,
       (ARRAY['N', 'S'])[1 + n % 2] AS side, CASE WHEN n % 3 = 0 THEN 'x' END AS ticked,
       '$1,' || 100 + n || '.50' AS price, to_char(date '2020-01-01' + n, 'MM/DD/YYYY') AS us_day,
       to_char(date '2020-01-01' + n, 'DD.MM.YYYY HH24:MI') AS german_day,
       CASE WHEN n % 11 = 0 THEN 'unknown' ELSE (n % 80)::text END AS age,
       '555-01-' || n AS phone, '1.' || n % 9 || '.' || n AS version,
       n * 7919 AS "Account No", n * 7919 AS income, n % 40 AS visit_number
FROM generate_series(1, 280) n;
SELECT bn.learn('sheet_model', 'sheet', algorithm => 'chow_liu');
SELECT set_eq($$ SELECT variable, note FROM bn.variables('sheet_model') WHERE kind = 'ignored' $$, $$
  VALUES ('ticked', 'constant but for NULLs'),
         ('age', 'numbers mixed with text such as "unknown"'), ('phone', 'identifier'),
         ('version', 'identifier'), ('Account No', 'identifier') $$, 'a reason says what to repair');
SELECT results_eq($$ SELECT states FROM bn.variables('sheet_model') WHERE variable IN ('rating', 'garages') $$,
  $$ VALUES ('{1,2,3,4,5}'::text[]), ('{1,2,None}') $$, 'among a few numbers NA is a gap, and None a state');
SELECT is((SELECT count(*) FROM sheet s, bn.impute('sheet_model', s.*) filled WHERE filled.rating ~ '^[1-5]$'),
  280::bigint, 'impute fills that gap');
SELECT is(bn.predict('sheet_model', 'side', '{"member": true}'), 'N', 'true matches Y');
SELECT throws_like($$ SELECT bn.posterior('sheet_model', 'member', '{"side": false}') $$, '%no state "false"',
  'an N without a Y is not false');
SELECT results_eq($$ SELECT variable, states FROM bn.variables(bn.learn('kept', 'sheet', algorithm => 'chow_liu',
                       variables => '{"ticked": {}}')) WHERE variable IN ('side', 'ticked') $$,
  $$ VALUES ('side', '{N,S}'::text[]), ('ticked', '{x}') $$, 'an empty entry keeps a column beside the others');
SELECT throws_like($$ SELECT bn.learn('bad', 'sheet', variables => '{"age": {"cuts": [18]}}') $$,
  '%"age" cannot be binned%"unknown"', 'the value that prevents binning is named');

SELECT is((SELECT cardinality(states) FROM bn.variables(bn.fit('zips', 'SELECT n % 5000 AS zip FROM generate_series(1, 25000) n',
  'zip', variables => '{"zip": {"kind": "category"}}'))), 5000, 'thousands of numbers can be categories');
SELECT is((SELECT states FROM bn.variables(bn.fit('clash', $$ VALUES ('(null)'), (NULL) $$, 'column1',
  variables => '{"column1": {"null": "state"}}'))), '{(null), ((null))}', 'a made-up label avoids a real one');

CREATE TABLE kinds AS
SELECT n % 2 AS side, (1.25 + n % 2)::numeric::money AS price, (0.1 + n % 2)::real AS ratio,
       time '08:30' + n % 2 * interval '1 h' AS opens, (n % 2 + 1) * interval '36 h' AS wait
FROM generate_series(1, 100) n;
SELECT is(bn.impute(bn.learn('kinds_model', 'kinds'), ROW(1, NULL, NULL, NULL, NULL)::kinds),
  ROW(1, 2.25::numeric::money, 1.1, '09:30', '3 days')::kinds, 'money, real, time and interval come back as they were');

SELECT * FROM finish();
ROLLBACK;
