BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();
SELECT test.sprinkler(), test.clinic(), test.parcel_model();

SELECT has_function('bn', 'impute', '{regclass, anyelement, text, text, jsonb}'::name[]);
SELECT has_function('bn', 'impute_draws', '{regclass, anyelement, integer, text, jsonb, bigint}'::name[]);

CREATE TYPE answer AS ENUM ('no', 'yes');
CREATE TABLE lawn (id int, gone int, cloudy boolean, sprinkler answer, rain text, wet text, note text);
ALTER TABLE lawn DROP gone;
INSERT INTO lawn VALUES (1, NULL, NULL, ' ', 'YES ', NULL), (2, NULL, 'no', 'no', 'yes', 'impossible'),
                        (3, false, 'yes', NULL, 'damp', 'unseen'), (4, true, 'no', 'yes', 'yes', 'whole');
SELECT results_eq(
  $$ SELECT filled::text FROM lawn l, bn.impute('sprinkler', l.*) filled $$,
  ARRAY['(1,t,no,yes,"YES ",)', '(2,,no,no,yes,impossible)', '(3,f,yes,no,damp,unseen)', '(4,t,no,yes,yes,whole)'],
  'NULLs and blanks are filled, and all else is untouched');
SELECT results_eq($$ SELECT (bn.impute('sprinkler', l.*)).* FROM lawn l $$,
                  $$ SELECT filled.* FROM lawn l, bn.impute('sprinkler', l.*) filled $$, 'one call per column');
SELECT is(bn.impute('sprinkler', l.*, method => method)::text, '(1,t,no,yes,"YES ",)', method)
FROM lawn l, unnest('{junction_tree, conditioning, likelihood_weighting, gibbs}'::text[]) method WHERE id = 1;
SELECT ok(bn.impute('sprinkler', NULL::lawn) IS NULL, 'a NULL row');

-- Each variable's likeliest state is "a", but both are never "a" together.
SELECT bn.import('pair', '{"variables": [
  {"name": "x", "states": ["a", "b", "c"], "table": [0.4, 0.35, 0.25]},
  {"name": "y", "states": ["a", "b"], "parents": ["x"], "table": [[0, 1], [1, 0], [1, 0]]}]}');
CREATE TYPE xy AS (x text, y text);
SELECT results_eq($$ SELECT bn.impute('pair', (NULL, NULL)::xy, fill)::text
                     FROM unnest('{joint, marginal, joint}'::text[]) fill $$,
                  ARRAY['(a,b)', '(a,a)', '(a,b)'], 'joint fills are possible together');
SELECT is(filled.y, 'a', 'a variable without a column is summed out')
FROM (SELECT NULL::text AS y) r, bn.impute('pair', r.*) AS filled (y text);

-- The posterior mean, 42.25, lies in the gap from 30 to 70. The likelier side has its mean near 28.
CREATE DOMAIN tens AS int CHECK (VALUE % 10 = 0);
CREATE DOMAIN negative AS int CHECK (VALUE < 0);
CREATE FUNCTION filled_weight(type text, missing text = NULL) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  weight text;
BEGIN
  EXECUTE format('SELECT filled.weight::text FROM (SELECT ''large'' AS size, %2$L::%1$s AS weight) r,
                  bn.impute(''parcel_model'', r.*) AS filled (size text, weight %1$s)', type, missing) INTO weight;
  RETURN weight;
END $$;
SELECT is(filled_weight(type), want, 'a number for ' || type)
FROM (VALUES ('smallint', '28'), ('float8', '28'), ('numeric(4, 1)', '28.0'), ('text', '28'), ('tens', '30'),
             ('varchar(1)', '8'), ('negative', NULL), ('date', NULL), ('boolean', NULL), ('int[]', NULL)) v (type, want);
SELECT is(filled_weight('float8', 'NaN'), '28', 'NaN counts as NULL');

CREATE TABLE visits AS
SELECT i % 2 = 0 AS late, date '2024-01-01' + i % 2 * 100 + i % 15 AS day, (i % 2 * 10 + i / 1000.0) AS fee,
       (i % 2 * 10 + i % 15) * interval '1 hour' AS stay
FROM generate_series(1, 300) i;
SELECT bn.fit('visit_model', 'visits', 'late -> day, late -> fee, late -> stay', prior => 'none',
              variables => '{"day": {"bins": 2}, "fee": {"bins": 2}, "stay": {"cuts": [36000]}}');
SELECT ok(day = '2024-01-08' AND abs(fee - 0.151) < 1e-9 AND stay BETWEEN '6 hours' AND '10 hours',
          'dates, fractions and intervals')
FROM bn.impute('visit_model', (true, NULL, NULL, NULL)::visits);

SELECT throws_like($$ SELECT bn.impute('clinic', '{}'::jsonb) $$, '%must be a row, not jsonb');
SELECT throws_like($$ SELECT bn.impute('pair', (NULL, NULL)::xy, 'best') $$, '%"best"%');
CREATE DOMAIN no_b AS xy CHECK ((VALUE).y <> 'b');
SELECT throws_ok($$ SELECT bn.impute('pair', (NULL, NULL)::xy), bn.impute('pair', (NULL, NULL)::no_b) $$,
                 '23514', NULL, 'a domain over the row type is checked, also after an equal row');

-- impute_draws
CREATE TABLE draws AS
SELECT drawn.* FROM bn.impute_draws('parcel_model', ('large', NULL)::parcels, 4000, seed => 1) drawn;
SELECT test.near(avg((weight >= 30)::int), 0.75, 'draws follow the posterior', 0.03) FROM draws;
SELECT ok(min(weight) = 10 AND max(weight) = 70 AND avg((weight IN (10, 28, 30, 70))::int) > 0.9,
          'numbers lie where the training values do') FROM draws;
SELECT is(count(*) FILTER (WHERE (x = 'a') = (y = 'b')), 200::bigint, 'draws are joint')
FROM bn.impute_draws('pair', (NULL, NULL)::xy, 200);
SELECT results_eq('TABLE draws',
                  $$ SELECT * FROM bn.impute_draws('parcel_model', ('large', NULL)::parcels, 4000, seed => 1) $$,
                  'a seed repeats the draws');
SELECT is(count(DISTINCT drawn.x), 3::bigint, 'equal rows get draws of their own')
FROM generate_series(1, 100) i, bn.impute_draws('pair', (nullif(i, i), NULL)::xy, seed => 1) drawn;
SELECT results_eq($$ SELECT drawn.* FROM lawn l, bn.impute_draws('sprinkler', l.*, 2) drawn WHERE l.id = 2 $$,
                  $$ SELECT l.* FROM lawn l, generate_series(1, 2) WHERE id = 2 $$, 'an impossible row is repeated');
SELECT is_empty($$ SELECT * FROM bn.impute_draws('pair', (NULL, NULL)::xy, 0) $$, 'no draws');
SELECT is_empty($$ SELECT * FROM bn.impute_draws('pair', NULL::xy, 3) $$, 'a NULL row has no draws');
SELECT throws_like($$ SELECT bn.impute_draws('pair', (NULL, NULL)::xy, -1) $$, '%n%-1%');
SELECT throws_like($$ SELECT * FROM (SELECT 1 AS id, NULL::text AS y) r,
                      bn.impute_draws('pair', r.*) AS drawn (id text, y text) $$, 'the column list does not match%');

SELECT * FROM finish();
ROLLBACK;
