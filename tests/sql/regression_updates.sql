-- add_rows on a model with a regression, against the truth and against learning from all rows.
BEGIN;
SELECT no_plan();
SET LOCAL client_min_messages = error;

CREATE TABLE readings AS
SELECT n, a, b, kind, 10 * a + 8 * (b > 0.5 AND kind = 'kind 1')::int + 2 * (test.hashed_uniform(n, 3) - 0.5) AS y
FROM generate_series(1, 12000) n, test.hashed_uniform(n, 1) a, test.hashed_uniform(n, 2) b, concat('kind ', n % 3) kind;
CREATE FUNCTION part(first int, last int, y text = 'y', kind text = 'kind') RETURNS text LANGUAGE sql
RETURN format('SELECT a, b, %s AS kind, %s AS y FROM readings WHERE n BETWEEN %s AND %s', kind, y, first, last);
CREATE FUNCTION learned(source text) RETURNS regclass LANGUAGE sql
RETURN bn.learn('model', source, target => 'y', replace => true);
-- The noise alone gives 0.58, and the best network 1.1.
CREATE FUNCTION rmse(y text = 'y', kind text = 'kind') RETURNS float8 LANGUAGE sql
RETURN test.metric('model'::text::regclass, part(10001, 12000, y, kind), 'rmse');

SELECT learned(part(1, 3000));
SELECT count(bn.add_rows('model', part(n, n + 49))) FROM generate_series(3001, 6000, 50) n;
SELECT cmp_ok(rmse(), '<', 0.7::float8, 'many small batches keep a good model good');
SELECT test.near(test.metric('model', part(10001, 12000), 'coverage_90'), 0.9, 'and its intervals right', 0.03);
SELECT bn.add_rows('model', part(1, 1, '1e12'));
SELECT cmp_ok(rmse(), '<', 0.7::float8, 'one wild row does no harm');
SELECT bn.add_rows('model', part(1, 9000, 'NULL::float8')), bn.add_rows('model', 'SELECT a, kind FROM readings');
SELECT cmp_ok(rmse(), '<', 0.7::float8, 'nor do rows without a target');

SELECT learned(part(1, 3000));
SELECT bn.add_rows('model', part(3001, 3600, 'y + 5', $$CASE WHEN kind = 'kind 0' THEN 'new' END$$) || $$ AND kind = 'kind 0'$$);
SELECT test.near(bn.predict_number('model', 'y', '{"a": 0.5, "b": 0.2, "kind": "new"}'), 10, 'a new label gets its effect', 1) || E'\n' ||
       test.near(bn.predict_number('model', 'y', '{"a": 0.5, "b": 0.2, "kind": "kind 0"}'), 5, 'and leaves the others theirs', 0.5);

SELECT learned(part(1, 20));
SELECT bn.add_rows('model', part(21, 6000));
SELECT cmp_ok(rmse(), '<', 0.75::float8, 'a model of twenty rows gains a regression from a large batch');

SELECT learned(part(1, 2000));
SELECT bn.add_rows('model', part(2001, 8000, 'y + 4'));
SELECT cmp_ok(rmse('y + 3'), '<', 0.9::float8, 'old and new rows count by their numbers');
SELECT bn.add_rows('model', part(1, 3000, '100 - 5 * y'), decay => 0);
SELECT cmp_ok(rmse('100 - 5 * y'), '<', 3.6::float8, 'and without a past, the new ones alone');

SELECT learned(part(1, 2000, 'round(y / 4)'));
SELECT bn.add_rows('model', part(2001, 3500, 'y / 4'));
SELECT cmp_ok(rmse('y / 4'), '<', 0.2::float8, 'a target of a few numbers may become one of many');

SELECT learned(part(1, 3000, $$CASE WHEN y < 5 THEN 'low' ELSE 'high' END$$));
SELECT bn.add_rows('model', part(3001, 5000, $$CASE WHEN y < 5 THEN 'low' WHEN kind = 'kind 2' THEN 'odd' ELSE 'high' END$$));
SELECT test.near(bn.predict_probability('model', 'y', 'odd', '{"a": 0.9, "b": 0.5, "kind": "kind 2"}'), 0.4, 'a new class gets its share', 0.15);

-- Outcomes of one kind often arrive together.
SELECT learned(part(1, 6000, 'y + 8 * test.hashed_uniform(n, 4) > 14'));
CREATE TABLE late AS SELECT a, b, kind, true AS y FROM readings WHERE n BETWEEN 6001 AND 8000 AND y + 8 * test.hashed_uniform(n, 4) > 14;
SELECT bn.add_rows('model', 'late');
SELECT test.near(avg(bn.predict_probability('model', 'y', 'true', r.*)), avg(y::int), 'a batch of one class counts by its size', 0.01)
FROM (SELECT a, b, kind, y + 8 * test.hashed_uniform(n, 4) > 14 AS y FROM readings WHERE n <= 6000 UNION ALL TABLE late) r;

SELECT * FROM finish();
ROLLBACK;
