-- Dropped columns, domains, enums, toasted values and odd names, through every kind of function,
-- under a search path that shadows the built-in names.
BEGIN;
SELECT no_plan();
SET LOCAL client_min_messages = error;

CREATE SCHEMA "it's ""odd""";
CREATE TYPE mood AS ENUM ('sad', 'o''k', 'glad"');
CREATE DOMAIN score AS numeric CHECK (VALUE >= 0);
CREATE DOMAIN feeling AS mood;
CREATE TABLE "it's ""odd"""."t; --" (
  gone int, "a""b'c" feeling, "select" score, also_gone text, "%s \ {}" text);
ALTER TABLE "it's ""odd"""."t; --" ALTER "%s \ {}" SET STORAGE external, SET (toast_tuple_target = 128),
  ADD padding text;
INSERT INTO "it's ""odd"""."t; --"
SELECT n, (enum_range(NULL::mood))[1 + n % 3], CASE WHEN n % 10 > 0 THEN n % 3 * 100 + n % 47 END,
       'x', (ARRAY[repeat('long', 200), $$'); DROP TABLE x; --$$, 'back\slash'])[1 + n % 3],
       repeat(md5(n::text), 60)
FROM generate_series(1, 300) n;
ALTER TABLE "it's ""odd"""."t; --" DROP gone, DROP also_gone, ADD "Added later" int DEFAULT 7;
\set table '"it''s ""odd"""."t; --"'

-- Anything that the extension's own queries took from this schema would fail.
CREATE SCHEMA shadow;
CREATE FUNCTION shadow.refuse(float8, float8) RETURNS boolean LANGUAGE sql AS 'SELECT 1 / 0 = 1';
CREATE OPERATOR shadow.< (FUNCTION = shadow.refuse, LEFTARG = float8, RIGHTARG = float8);
CREATE OPERATOR shadow.>= (FUNCTION = shadow.refuse, LEFTARG = float8, RIGHTARG = float8);
CREATE DOMAIN shadow.bool AS int CHECK (false);
CREATE DOMAIN shadow.float8 AS int CHECK (false);
CREATE DOMAIN shadow.text AS int CHECK (false);
CREATE DOMAIN shadow.int8 AS int CHECK (false);
CREATE FUNCTION shadow.width_bucket(pg_catalog.float8, pg_catalog.float8[]) RETURNS int
  LANGUAGE sql AS 'SELECT 1 / 0';
SET LOCAL search_path = shadow, pg_catalog, public;
SET LOCAL standard_conforming_strings = off;

SELECT bn.learn('public."m""; --"', :'table') AS model \gset
SELECT bn.fit('public.refitted', :'table', template => :'model');
SELECT bn.add_rows('refitted', :'table');
SELECT bn.sample_into('public."s""; --"', :'model', 50, seed => 1);
SELECT bn.discretize_into('public."v""; --"', :'table');
CREATE TABLE public.filled AS SELECT filled.* FROM :table t, bn.impute(:'model', t.*) filled;

RESET standard_conforming_strings;
RESET search_path;

SELECT set_eq(format($$ SELECT variable FROM bn.variables(%L) WHERE kind <> 'ignored' $$, :'model'),
              ARRAY['a"b''c', 'select', '%s \ {}'], 'the columns that remain are the variables');
SELECT is(training_rows, 600::float8, 'every row is counted') FROM bn.model_summary('refitted');
SELECT ok(bool_and(bn.predict(:'model', 'a"b''c', t.*) = "a""b'c"::text), 'an enum is predicted')
FROM :table t;
SELECT ok(bool_and(bn.predict('refitted', '%s \ {}', t.*) = "%s \ {}"), 'and so is a long label')
FROM :table t;
SELECT is(count("select"), 300::bigint, 'a domain is imputed') FROM filled;
SELECT bag_eq('SELECT padding, "Added later" FROM filled',
              format('SELECT padding, "Added later" FROM %s', :'table'), 'other columns pass unchanged');
SELECT is(count(DISTINCT "%s \ {}"), 3::bigint, 'draws keep their labels') FROM "s""; --";
SELECT is(count("select"), 270::bigint, 'the binned view reads') FROM "v""; --";

SELECT * FROM finish();
ROLLBACK;
