BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();

-- 300 customers, joined to ten orders each. Customer 7 alone is a pilot, and earns far more.
CREATE TABLE sales AS
SELECT n AS order_id, 'Person ' || md5(c::text) AS name, 'p' || c || '@example.com' AS email,
       CASE WHEN c = 7 THEN 'pilot' ELSE 'trade ' || c % 4 END AS job,
       CASE WHEN c = 7 THEN 9876543 ELSE (20000 + 9000 * (c % 4) + 9000 * test.hashed_uniform(c, 1))::int END AS income,
       ordered, CASE WHEN n % 5 > 0 THEN ordered + 1 + n % 7 END AS shipped, CASE WHEN n % 5 > 0 THEN 'van ' || n % 3 END AS van,
       price, 1 + n % 9 AS quantity, price * (1 + n % 9) AS total
FROM (SELECT n, n % 300 AS c, date '2024-01-01' + (600 * test.hashed_uniform(n, 2))::int AS ordered,
             (5 + 95 * test.hashed_uniform(n, 3))::numeric(5, 2) AS price FROM generate_series(1, 3000) n) s;
SELECT is(bn.synthesize('made', 'sales', seed => 1), to_regclass('made'), 'it returns the table');

CREATE VIEW columns AS SELECT attrelid, attname, atttypid, atttypmod FROM pg_attribute WHERE attnum > 0 ORDER BY attnum;
SELECT results_eq($$ SELECT attname, atttypid, atttypmod FROM columns WHERE attrelid = 'made'::regclass $$,
                  $$ SELECT attname, atttypid, atttypmod FROM columns WHERE attrelid = 'sales'::regclass $$, 'the columns are the source''s');
SELECT unnest(ARRAY[
       is(count(DISTINCT order_id), 3000::bigint, 'as many rows, with keys that differ'),
       is(count(*) FILTER (WHERE name IN (SELECT name FROM sales) OR email IN (SELECT email FROM sales)), 0::bigint, 'no real name or address'),
       is(count(*) FILTER (WHERE job = 'pilot'), 0::bigint, 'no category of one customer, however many rows repeat it'),
       cmp_ok(max(income), '<', (SELECT max(income) FROM sales WHERE job <> 'pilot'), 'no real extreme'),
       ok(bool_and(shipped > ordered AND total = price * quantity), 'rules are kept'),
       test.near(avg((shipped IS NULL)::int), 0.2, 'the share of NULLs', 0.03),
       cmp_ok(avg(((shipped IS NULL) = (van IS NULL))::int), '>', 0.99, 'and their pattern'),
       test.near(avg(income) FILTER (WHERE job = 'trade 3') - avg(income) FILTER (WHERE job = 'trade 0'), 27000, 'a dependence', 3000),
       test.near(stddev(price), 95 / sqrt(12), 'a spread', 1.5)])
FROM made;

SELECT bn.synthesize('again', 'sales', seed => 1);
SELECT results_eq('TABLE again ORDER BY 1', 'TABLE made ORDER BY 1', 'a seed repeats the rows');
SELECT bn.synthesize('few', 'SELECT job, price, income FROM sales', 7, min_count => 100000, exclude => '{income}');
SELECT results_eq($$ SELECT count(*), count(income), count(*) FILTER (WHERE job IN (SELECT job FROM sales)) FROM few $$,
                  'VALUES (7::bigint, 0::bigint, 0::bigint)', 'n, exclude and min_count');
SELECT throws_ok($$ SELECT bn.synthesize('made', 'sales') $$, '42P07', NULL, 'the name must be free');

-- No key shows who is who, or the customers are too few for learning to take them for entities.
CREATE TABLE visits AS
SELECT c, 'Guest ' || md5(c::text) AS guest, 'g' || c || '@example.com' AS contact, 'region ' || c % 3 AS region,
       date '1950-01-01' + (18000 * test.hashed_uniform(c, 1))::int AS born, (90000 * test.hashed_uniform(c, 2))::int AS salary,
       test.hashed_uniform(n, 3) AS amount
FROM (SELECT n, n % 200 AS c FROM generate_series(1, 3000) n) s;
SELECT bn.synthesize('keyless', 'SELECT guest, region, born, salary, amount FROM visits', seed => 1);
SELECT cmp_ok(avg((guest IN (SELECT guest FROM visits) OR (born, salary) IN (SELECT born, salary FROM visits))::int), '<', 0.002,
              'a person is not shown for having many rows') FROM keyless;
SELECT bn.synthesize('handful', 'SELECT contact, amount FROM visits WHERE c < 15', seed => 1);
SELECT is_empty('SELECT FROM handful JOIN visits USING (contact)', 'nor is one of a few');

SELECT bn.synthesize('served', $$ SELECT c AS customer_id, salary, amount, 'agent' || c % 10 || '@example.com' AS agent,
                                         'corner ' || c % 10 AS office FROM visits $$, seed => 1);
SELECT is_empty($$ SELECT FROM served WHERE office IN (SELECT 'corner ' || generate_series(0, 9)) $$,
                'nor is an agent for having many customers');

CREATE DOMAIN address AS text NOT NULL CHECK (VALUE LIKE '%@%');
SELECT bn.synthesize('checked', 'SELECT contact::address, amount FROM visits', 10);
SELECT ok(bool_and(contact LIKE 'user%@example.com'), 'a placeholder suits its domain') FROM checked;
SELECT bn.synthesize('unread', 'SELECT contact::address, amount FROM visits', 10, exclude => '{contact}');
SELECT is(count(contact), 10::bigint, 'a domain that is NOT NULL gets no NULL') FROM unread;
SELECT bn.synthesize('short', $$ SELECT (CASE WHEN n < 3 THEN 'z' ELSE (n % 2)::text END)::varchar(2) AS code, n % 7 AS day
                                 FROM generate_series(1, 100) n $$, 500, seed => 1);
SELECT set_eq('SELECT code FROM short', '{0, 1}'::text[], 'where (other) does not fit, a common value stands in');

CREATE TABLE small AS
SELECT array[n] AS list, round((100 * test.hashed_uniform(n, 1))::numeric) AS a, round((100 * test.hashed_uniform(n, 1) + 30 * test.hashed_uniform(n, 2))::numeric) AS b,
       round((100 * test.hashed_uniform(n, 3))::numeric) AS c, CASE WHEN n % 8 = 0 THEN 1950 + n / 8 ELSE 0 END AS renovated
FROM generate_series(1, 400) n;
SELECT bn.synthesize('small_made', 'small', 2000, seed => 1);
SELECT unnest(ARRAY[
       cmp_ok(avg(((a, b, c) IN (SELECT a, b, c FROM small))::int), '<', 0.01, 'a small table is not copied row by row'),
       ok(bool_and(renovated = 0 OR renovated > 1950), 'nothing lies between 0 and the years'), is(count(list), 0::bigint, 'an array is NULL')])
FROM small_made;

SELECT setseed(0.3);
CREATE TABLE payouts AS SELECT random() AS x,
       round((1e6 * (n % 2) + 1e5 * random())::numeric, 6) AS apart, CASE WHEN n <= 14 THEN round((50000 * exp(test.normal() / 2))::numeric, 2) END AS few,
       CASE WHEN n <= 25 THEN round((50000 * exp(test.normal() / 2))::numeric, 2) END AS more FROM generate_series(1, 1000) n;
SELECT bn.synthesize('fake_payouts', 'payouts', 5000, seed => 1);
SELECT is_empty($$ SELECT FROM fake_payouts f JOIN payouts p ON f.few = p.few OR f.more = p.more OR f.apart = p.apart $$, 'numbers that few rows hold stay hidden');

SELECT ok(min(few) > (SELECT min(few) FROM payouts) AND max(few) < (SELECT max(few) FROM payouts) AND count(DISTINCT few) > 5,
          'and are still amounts, within the real ones') FROM fake_payouts;
SELECT bn.synthesize('refunds', 'SELECT x, CASE WHEN x < 0.012 THEN 100 + x ELSE 0 END AS refund FROM (SELECT n / 1000.0 AS x FROM generate_series(0, 999) n) s', seed => 1);
SELECT ok(avg((refund = 0)::int) > 0.97 AND max(refund) < 100.008, 'a number that is nearly always 0 stays so') FROM refunds;
SELECT bn.synthesize('withheld', 'SELECT n % 3 AS kind, (n / 10.0)::numeric(2, 1) AS rate FROM generate_series(1, 15) n', 30, min_count => 20);
SELECT set_eq('SELECT rate FROM withheld', '{0}'::numeric[], 'a number of too few entities is 0');

SELECT * FROM finish();
ROLLBACK;
