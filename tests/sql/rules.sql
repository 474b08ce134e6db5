-- Rules are found, listed, stored and kept, and fills are values that their column could hold.
BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();

CREATE TABLE orders AS
SELECT ordered, ordered + 1 + n % 5 AS shipped, price, quantity, price * quantity AS total,
       'zip ' || zip AS zip, 'city ' || zip % 7 AS city, payment,
       CASE WHEN payment = 'cash' OR n % 11 = 0 THEN 0 ELSE round((500 * test.hashed_uniform(n, 5))::numeric, 2) END AS tip
FROM (SELECT n, date '2024-01-01' + (700 * test.hashed_uniform(n, 1))::int AS ordered,
             round((5 + 95 * test.hashed_uniform(n, 2))::numeric, 2) AS price,
             1 + (19 * test.hashed_uniform(n, 3))::int AS quantity, (60 * test.hashed_uniform(n, 4))::int AS zip,
             (ARRAY['cash', 'card', 'app'])[1 + n % 3] AS payment
      FROM generate_series(1, 3000) n) s;
SELECT bn.learn('model', 'orders');
SELECT set_has($$ SELECT rule, kind, variables, holds FROM bn.rules('model') $$, $$
  VALUES ('shipped > ordered', 'order', '{shipped,ordered}'::text[], 1::float8),
         ('total = price * quantity', 'formula', '{total,price,quantity}', 1),
         ('zip -> city', 'lookup', '{zip,city}', 1), ('payment = cash -> tip = 0', 'lookup', '{payment,tip}', 1) $$,
  'each kind of rule is found');

CREATE FUNCTION keeps_rules(o orders) RETURNS boolean LANGUAGE sql AS $$
  SELECT o.shipped > o.ordered AND o.total = o.price * o.quantity AND
         o.city = 'city ' || substr(o.zip, 5)::int % 7 AND (o.payment <> 'cash' OR o.tip = 0)
$$;
CREATE VIEW holed AS
SELECT jsonb_populate_record(o, (SELECT coalesce(jsonb_object_agg(key, NULL), '{}') FROM jsonb_object_keys(to_jsonb(o)) key
                                 WHERE hashtext(key || o::text) % 5 = 0)) AS r
FROM orders o WHERE ordered < '2024-05-01';
SELECT is(count(*) FILTER (WHERE keeps_rules(bn.impute('model', r, fill)) IS NOT TRUE), 0::bigint, fill || ' fills keep the rules')
FROM holed, unnest('{joint, marginal}'::text[]) fill GROUP BY fill;
SELECT ok(bool_and(keeps_rules(d)), 'so do draws') FROM holed, bn.impute_draws('model', r, 2, seed => 1) d;
SELECT ok(bool_and(keeps_rules(s)), 'and samples') FROM bn.sample('model', NULL::orders, 1000, seed => 1) s;
SELECT ok(bool_and(to_jsonb(bn.impute('model', r)) @> jsonb_strip_nulls(to_jsonb(r))), 'no value is overwritten') FROM holed;

SELECT bn.import('copy', bn.export('model'));
SELECT results_eq($$ SELECT bn.impute('copy', r)::text FROM holed $$, $$ SELECT bn.impute('model', r)::text FROM holed $$,
                  'JSON keeps all that fills depend on');

SELECT bn.add_rows('model', $$ SELECT ordered, ordered - 1 AS shipped, price, quantity, total, 'zip 70' AS zip, 'city 0' AS city,
                                      payment, tip FROM orders LIMIT 300 $$);
SELECT is_empty($$ SELECT FROM bn.rules('model') WHERE rule = 'shipped > ordered' $$, 'new rows can end a rule');
SELECT is(city, 'city 0', 'and bring new keys') FROM bn.impute('model', jsonb_populate_record(NULL::orders, '{"zip": "zip 70"}'));

SELECT bn.learn('noise', 'SELECT test.hashed_uniform(n, 1) AS a, 10 + test.hashed_uniform(n, 2) AS b, n % 7 AS c, n % 11 AS d
                          FROM generate_series(1, 1000) n');
SELECT is_empty($$ SELECT FROM bn.rules('noise') $$, 'columns that merely lie apart have no rule');

CREATE TABLE lines AS
SELECT 'item ' || item AS item, price, quantity, price * quantity AS total
FROM (SELECT n % 40 AS item, round((1 + 40 * test.hashed_uniform(n % 40, 1))::numeric, 2) AS price,
             1 + (19 * test.hashed_uniform(n, 2))::int AS quantity FROM generate_series(1, 1500) n) s;
SELECT bn.learn('price_list', 'lines');
SELECT is(count(*) FILTER (WHERE total <> price * quantity OR (item, price) NOT IN (SELECT item, price FROM lines)), 0::bigint,
          'a total alone gives a listed price and a quantity that fit it')
FROM (SELECT ROW(NULL, NULL, NULL, total)::lines AS r FROM lines LIMIT 60) s,
     LATERAL (SELECT * FROM bn.impute('price_list', r) UNION ALL SELECT * FROM bn.impute_draws('price_list', r, 1, seed => 1)) f;

CREATE TABLE twice AS SELECT day, day AS again FROM (SELECT date '2020-01-01' + (900 * test.hashed_uniform(n, 1))::int FROM generate_series(1, 600) n) s (day);
SELECT is(count(*) FILTER (WHERE day <> again), 0::bigint, 'orders hold where a look-up lacks the key')
FROM bn.sample(bn.learn('twice_model', 'twice'), NULL::twice, 500, seed => 1);

-- A remark says that something is amiss, so a guess at it must not say so too.
CREATE TABLE nests AS
SELECT n % 10 > 0 AS complete, test.hashed_uniform(n, 1) AS size,
       CASE WHEN n % 10 = 0 THEN 'never full' WHEN n % 47 = 0 THEN 'no blood' END AS remark
FROM generate_series(1, 1000) n;
SELECT ok(complete, 'a column that is mostly NULL follows the other fills')
FROM bn.impute(bn.learn('nest_model', 'nests'), ROW(NULL, 0.5, NULL)::nests);

CREATE TABLE homes AS
SELECT n % 3 AS style, CASE WHEN n % 10 = 0 THEN 1980 + n / 10 % 40 ELSE 0 END AS renovated, 98000 + (n % 40) * (n % 40) AS zip,
       round((100 * test.hashed_uniform(n, 1))::numeric, 1)::float8 AS area, 'north' AS site
FROM generate_series(1, 2000) n;
SELECT bn.learn('home_model', 'homes');
CREATE TABLE made AS
SELECT * FROM bn.impute_draws('home_model', ROW(1, NULL, NULL, NULL, NULL)::homes, 500, seed => 1)
UNION ALL SELECT * FROM bn.impute('home_model', ROW(1, NULL, NULL, NULL, NULL)::homes);
SELECT unnest(ARRAY[
       ok(bool_and(renovated = 0 OR renovated BETWEEN 1980 AND 2019), 'nothing lies between 0 and the years'),
       ok(bool_and(zip IN (SELECT zip FROM homes)), 'a code exists'),
       ok(bool_and(area = round(area::numeric, 1)::float8), 'the precision is the column''s'),
       ok(bool_and(site IS NOT DISTINCT FROM 'north'), 'a constant is filled')])
FROM made;

CREATE TABLE works AS
SELECT built, CASE WHEN n % 4 = 0 THEN built + ((2020 - built) * test.hashed_uniform(n, 2))::int ELSE 0 END AS renovated
FROM (SELECT n, 1900 + (120 * test.hashed_uniform(n, 1))::int AS built FROM generate_series(1, 2000) n) s;
SELECT set_eq($$ SELECT rule FROM bn.rules(bn.learn('works_model', 'works')) $$, '{renovated = 0 or renovated >= built}'::text[],
              'an order may have an exception');
SELECT bn.synthesize('works_made', 'works', seed => 1);
SELECT unnest(ARRAY[ok(bool_and(renovated = 0 OR renovated >= built), 'which is kept'),
                    test.near(avg((renovated = 0)::int), 0.75, 'and used', 0.04)])
FROM (SELECT 1, * FROM bn.sample('works_model', NULL::works, 2000, seed => 1) UNION ALL SELECT 2, * FROM works_made) s (way) GROUP BY way;

CREATE TABLE straight AS
SELECT test.hashed_uniform(n, 1) * 100 AS x, test.hashed_uniform(n, 1) * 300 + test.hashed_uniform(n, 2) AS y FROM generate_series(1, 200) n;
SELECT bn.learn('line_model', 'straight');
SELECT test.near(y, 120.5, 'a fill follows the value, not its bin', 0.5) FROM bn.impute('line_model', ROW(40, NULL)::straight);
SELECT test.near(stddev(y), sqrt(1 / 12.0), 'draws have the spread of the noise', 0.1)
FROM bn.impute_draws('line_model', ROW(40, NULL)::straight, 500, seed => 1);
SELECT cmp_ok(stddev(y - 3 * x), '<', 2::float8, 'and so have samples') FROM bn.sample('line_model', NULL::straight, 500, seed => 1);

SELECT * FROM finish();
ROLLBACK;
