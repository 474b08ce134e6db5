-- Numbers with long tails, outliers and point masses.
BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();

CREATE VIEW points AS
SELECT n, test.hashed_uniform(n, 1) AS x, test.hashed_uniform(n, 2) AS z, test.hashed_uniform(n, 3) AS u,
       sqrt(-2 * ln(1 - test.hashed_uniform(n, 4))) * cos(2 * pi() * test.hashed_uniform(n, 5)) AS normal
FROM generate_series(1, 6000) n;
CREATE FUNCTION learned(y text, rows int = 6000) RETURNS regclass LANGUAGE sql AS $$
  SELECT bn.learn('model', format('SELECT x, z, %s AS y FROM points WHERE n <= %s', y, rows), target => 'y', replace => true)
$$;

SELECT learned('exp(4 * x + 2 * z + 1.5 * normal)');
SELECT cmp_ok(min(bn.predict_number('model', 'y', p.*)), '>', 0.3::float8, 'a heavy tail does not push small values to 0') FROM points p;

SELECT learned('CASE WHEN n = 7 THEN 1e7 ELSE 100 * x + 10 * z + u END', 400);
SELECT cmp_ok(avg(abs(bn.predict_number('model', 'y', p.*) - 100 * x - 10 * z)), '<', 5::float8, 'one outlier in a small table does little harm')
FROM points p;

SELECT learned('CASE WHEN u < x THEN 140 + 20 * z + 5 * normal ELSE 0 END');
SELECT test.near(bn.predict_quantile('model', 'y', 0.5, '{"x": 0.2, "z": 0.5}'), 0, 'a quantile may lie on a point mass', 1);
SELECT test.near(bn.predict_quantile('model', 'y', 0.5, '{"x": 0.9, "z": 0.5}'), 149, 'or away from it', 8);

SELECT bn.learn('model', $$ SELECT x, CASE WHEN n % 300 = 0 THEN 'large' ELSE 'plan ' || n % 2 END AS plan,
                                   CASE WHEN n % 300 = 0 THEN 15000 ELSE 100 END + 100 * x + u AS y FROM points $$, target => 'y', replace => true);
SELECT test.near(bn.predict_number('model', 'y', '{"plan": "large", "x": 0.5}'), 15050, 'a rare, dear segment is no outlier', 1500);

SELECT learned('100 * x + 10 * z + u', 3000);
SELECT count(bn.add_rows('model', 'SELECT x, z, 100 * x + 10 * z + u AS y FROM points WHERE n = ' || n)) FROM generate_series(3001, 3030) n;
SELECT bn.add_rows('model', 'SELECT z, 100 * x + 10 * z + u AS y FROM points WHERE n > 5700');
SELECT cmp_ok(avg(abs(bn.predict_number('model', 'y', p.*) - 100 * x - 10 * z - 0.5)), '<', 0.2::float8,
              'single rows, and rows that lack an input, leave a good fit alone') FROM points p;

SELECT * FROM finish();
ROLLBACK;
