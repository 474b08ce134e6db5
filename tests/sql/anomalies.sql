BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();

CREATE TABLE parts AS
SELECT n AS id, size, round((3 * size + test.hashed_uniform(n, 2))::numeric, 1) AS weight, 'maker ' || n % 20 AS maker,
       'country ' || n % 20 / 5 AS country
FROM (SELECT n, round((10 + 90 * test.hashed_uniform(n, 1))::numeric, 1) AS size FROM generate_series(1, 2000) n) s;
UPDATE parts SET size = 50, weight = 1505 WHERE id = 100;
UPDATE parts SET size = 20, weight = 240.5 WHERE id = 200;
UPDATE parts SET country = 'country 3' WHERE id = 300;
CREATE TABLE found AS SELECT * FROM bn.anomalies('parts', 'id') WITH ORDINALITY;

SELECT set_eq('SELECT key::int FROM found', 'SELECT id FROM parts', 'every row is returned');
SELECT is_empty('SELECT FROM (SELECT score > lag(score) OVER (ORDER BY ordinality) AS rises FROM found) s WHERE rises', 'the oddest first');
SELECT set_eq('SELECT key::int FROM found WHERE ordinality <= 3', '{100, 200, 300}'::int[], 'a wild value, a misplaced one and a broken look-up lead');
SELECT ok(variable = 'weight' AND value = '1505' AND expected::float8 BETWEEN 148 AND 153, 'it names the value and what was expected')
FROM found WHERE key = '100';
SELECT results_eq($$ SELECT * FROM bn.anomalies('SELECT country, weight, maker, id, size FROM parts ORDER BY size', 'id') ORDER BY 1 $$,
                  'SELECT key, score, variable, value, expected FROM found ORDER BY 1', 'the order of rows and columns does not matter');
SELECT is_empty($$ SELECT FROM bn.anomalies('parts', 'id', exclude => '{weight}') WHERE variable IN ('weight', 'id') $$,
                'the key and excluded columns are not judged');

SELECT is(key, '7', 'a lone infinity is odd')
FROM bn.anomalies($$ SELECT id, size, CASE WHEN id = 7 THEN 'infinity' ELSE size::float8 + id % 3 END AS ratio FROM parts WHERE id < 99 $$, 'id') LIMIT 1;

SELECT ok(key = '9' AND variable = 'weight' AND value = '1O5' AND abs(expected::float8 - 3 * size) < 3, 'a typo among numbers leads')
FROM (SELECT * FROM bn.anomalies($$ SELECT id, size, CASE WHEN id = 9 THEN '1O5' ELSE weight::text END AS weight
                                    FROM parts WHERE id % 100 > 0 $$, 'id') LIMIT 1) top, parts WHERE id = 9;

CREATE TABLE rentals AS
SELECT id, CASE WHEN id = 200 THEN 'nroth' ELSE (ARRAY['north', 'south', 'east', 'west'])[1 + (hashint4(id) & 3)] END AS region,
       days, rate, days * rate + (hashint4(-id) & 7) / 100.0 AS total, CASE WHEN id % 16 = 0 THEN id % 61 ELSE 0 END AS refund
FROM (SELECT id, 1 + id % 37 AS days, 20 + id % 101 AS rate FROM generate_series(1, 1000) id) s;
CREATE TABLE audited AS SELECT * FROM bn.anomalies('rentals', 'id');
SELECT results_eq($$ SELECT variable, value, expected FROM audited WHERE key = '200' $$, $$ VALUES ('region', 'nroth', 'north') $$,
                  'a misspelt category is named, with its right spelling');
SELECT is_empty($$ SELECT FROM audited WHERE variable <> 'region' AND expected LIKE '-%' $$, 'what is expected lies within its column''s range');

UPDATE parts SET weight = 10 * weight WHERE id % 50 = 1;
SELECT is(count(*) FILTER (WHERE key::int % 50 = 1), 40::bigint, 'many like errors do not teach the model')
FROM (SELECT key FROM bn.anomalies('parts', 'id') LIMIT 43) top;

SELECT is(count(*), size::bigint, size || ' rows')
FROM unnest('{2, 3, 25}'::int[]) size, bn.anomalies('SELECT * FROM parts WHERE id <= ' || size, 'id') GROUP BY size;
SELECT throws_like($$ SELECT bn.anomalies('parts', 'number') $$, '%"number"%');
SELECT throws_like($$ SELECT bn.anomalies('SELECT id, 1 AS one FROM parts', 'id') $$, 'no column can be audited%');

SELECT * FROM finish();
ROLLBACK;
