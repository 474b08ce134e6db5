BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();
SELECT test.sprinkler(), test.parcel_model();

SELECT has_function('bn', 'sample', '{regclass, anyelement, bigint, jsonb, bigint}'::name[]);
SELECT has_function('bn', 'sample_into', '{text, regclass, bigint, jsonb, bigint}'::name[]);

CREATE TABLE lawn (id int, rain boolean, wet text);
SELECT test.near(avg((wet = 'yes')::int), 0.6471, 'draws follow the model', 0.015)
FROM bn.sample('sprinkler', NULL::lawn, 20000, seed => 1);
SELECT test.near(avg(rain::int), 0.4581 / 0.6471, 'and the evidence', 0.015)
FROM bn.sample('sprinkler', NULL::lawn, 20000, '{"wet": "yes"}', 1);
SELECT results_eq($$ SELECT count(*), count(id) FROM bn.sample('sprinkler', NULL::lawn, 257) $$,
                  $$ VALUES (257::bigint, 0::bigint) $$, 'other columns are NULL');
SELECT is(count(wet), 3::bigint, 'a column list as the row type')
FROM bn.sample('sprinkler', NULL::record, 3) AS drawn (wet boolean);
SELECT is_empty($$ SELECT * FROM bn.sample('sprinkler', NULL::lawn, 0) $$, 'no rows');

CREATE FUNCTION drawn(session_seed float8, seed bigint) RETURNS text LANGUAGE sql AS $$
  SELECT setseed(session_seed);
  SELECT string_agg(s::text, '') FROM bn.sample('sprinkler', NULL::lawn, 100, seed => seed) s
$$;
SELECT is(drawn(0.1, 7), drawn(0.2, 7), 'a seed decides the draws');
SELECT is(drawn(0.1, NULL), drawn(0.1, NULL), 'without one, setseed does');
SELECT isnt(drawn(0.1, NULL), drawn(0.2, NULL), 'and another state gives others');

SELECT is(array_agg(DISTINCT weight), '{17}', 'an observed number is kept')
FROM bn.sample('parcel_model', NULL::parcels, 50, '{"weight": 17}');
SELECT ok(min(weight) >= 8 AND max(weight) < 20, 'numbers stay in a range')
FROM bn.sample('parcel_model', NULL::parcels, 500, '{"weight": {"gte": 8, "lt": 20}}');

CREATE TYPE narrow AS (size varchar(3));
CREATE DOMAIN required AS int NOT NULL;
CREATE TYPE keyed AS (id required, size text);
SELECT throws_like($$ SELECT bn.sample('parcel_model', NULL::narrow, 1) $$, 'column "size" cannot hold%');
SELECT throws_ok($$ SELECT bn.sample('parcel_model', NULL::keyed, 1) $$, '23502');
SELECT throws_like($$ SELECT bn.sample('sprinkler', 1, 1) $$, '%must be a row, not integer');
SELECT throws_like($$ SELECT bn.sample('sprinkler', NULL::parcels, 1) $$, 'no column of the row matches%');
SELECT throws_like($$ SELECT bn.sample('sprinkler', NULL::lawn, NULL) $$, '%"n" must not be NULL');
SELECT throws_like($$ SELECT bn.sample('sprinkler', NULL::lawn, -1) $$, '%-1%');
SELECT throws_like($$ SELECT bn.sample('sprinkler', NULL::lawn, 1, '{"wet": "yes", "rain": "no", "sprinkler": "no"}') $$,
                   '%probability zero%');

-- sample_into
CREATE TABLE kinds AS
SELECT i % 2 = 0 AS "It's ""even""", i % 3 AS small, i * 10000000000 AS large, i / 7.0 AS fraction,
       date '2024-01-01' + i AS day, timestamptz '2024-01-01 00:00+00' + i * interval '1 minute' AS moment,
       i * interval '1 hour' AS span, nullif('k' || i % 3, 'k0') AS label
FROM generate_series(1, 200) i;
SELECT bn.fit('kinds_model', 'kinds',
              '"It''s ""even""", small, large, fraction, day, moment, span, label',
              variables => '{"label": {"null": "state"}}');
SELECT is(bn.sample_into('"New; kinds"', 'kinds_model', 500, seed => -1)::text, '"New; kinds"');
SELECT set_eq(
  $$ SELECT attname || ' ' || atttypid::regtype FROM pg_attribute
     WHERE attrelid = '"New; kinds"'::regclass AND attnum > 0 $$,
  ARRAY['It''s "even" boolean', 'small integer', 'large bigint', 'fraction double precision', 'day date',
        'moment timestamp with time zone', 'span interval', 'label text'], 'columns are typed');
SELECT ok(count(*) = 500 AND count(label) BETWEEN 280 AND 390 AND count(DISTINCT label) = 2 AND
          min(day) >= '2024-01-02' AND max(day) <= '2024-07-19' AND max(span) <= '200 hours',
          'values are like the training values, NULLs included') FROM "New; kinds";
SELECT results_eq('TABLE "New; kinds"',
                  $$ SELECT * FROM bn.sample('kinds_model', NULL::"New; kinds", 500, seed => -1) $$,
                  'the table holds what sample draws');
SELECT lives_ok($$ SELECT bn.sample_into('pg_temp.wet', 'sprinkler', 5, '{"wet": "yes"}') $$, 'a temporary table');
SELECT lives_ok($$ SELECT bn.sample_into('at_once', test.clinic(), 5) $$, 'from a model made in the same statement');
SELECT throws_like($$ SELECT bn.sample_into('lawn', 'sprinkler', 1) $$, '%already exists');
SELECT throws_like($$ SELECT bn.sample_into(NULL, 'sprinkler', 1) $$, '%"name" must not be NULL');

SELECT * FROM finish();
ROLLBACK;
