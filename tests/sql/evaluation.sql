BEGIN;
SELECT no_plan();
SET client_min_messages = warning;
SELECT test.sprinkler_rows('lawns', 1000), test.sprinkler();
UPDATE lawns SET wet = NULL WHERE test.hashed_uniform((ctid::text::point)[1]::int, 1) < 0.2;

-- Every metric again, in plain SQL over the row functions.
CREATE TABLE scored AS
SELECT rain::int AS y, bn.predict_probability('sprinkler', 'rain', 'yes', l.*) AS p,
       bn.log_likelihood('sprinkler', l.*) AS log_likelihood
FROM lawns l;
CREATE TABLE expected AS
SELECT 'accuracy' AS metric, avg(((p >= 0.5)::int = y)::int)::float8 AS value FROM scored
UNION ALL SELECT 'log_loss', -avg(ln(abs(1 - y - p))) FROM scored
UNION ALL SELECT 'brier', avg((y - p) ^ 2) FROM scored
UNION ALL SELECT 'log_likelihood', avg(log_likelihood) FROM scored
UNION ALL SELECT 'auc', avg((sign(round((a.p - b.p) * 1e12)) + 1) / 2) FROM scored a, scored b WHERE a.y > b.y
UNION ALL SELECT 'average_precision', avg((SELECT avg(1 - b.y) FROM scored b WHERE b.p < a.p + 1e-12)) FROM scored a WHERE y = 0
UNION ALL SELECT 'calibration_error', sum(abs(gap)) / 1000 FROM (
  SELECT sum(greatest(p, 1 - p) - ((p >= 0.5)::int = y)::int) AS gap
  FROM scored GROUP BY least(floor(greatest(p, 1 - p) * 10), 9)) tenths;
SELECT test.near(got.value, expected.value, metric)
FROM bn.evaluate('sprinkler', 'lawns', 'rain') got FULL JOIN expected USING (metric);

SELECT test.near(baseline, CASE metric WHEN 'log_loss' THEN ln(2) WHEN 'auc' THEN 0.5 ELSE 0.25 END, 'baseline ' || metric)
FROM bn.evaluate('sprinkler', 'lawns', 'rain') WHERE metric IN ('log_loss', 'auc', 'brier');
SELECT results_eq($$ SELECT metric FROM bn.evaluate('sprinkler', 'lawns') $$, '{log_likelihood}'::text[],
  'without a target there is only the likelihood');
SELECT test.near(got.value, expected.value, 'weighted ' || metric)
FROM bn.evaluate('sprinkler', 'SELECT *, count(*) AS n FROM lawns GROUP BY 1, 2, 3, 4', 'rain', weight => 'n') got
JOIN expected USING (metric);

CREATE TABLE line AS
SELECT x, 3 * x + test.hashed_uniform(n, 2) AS y FROM generate_series(1, 1500) n, test.hashed_uniform(n, 1) x;
SELECT bn.learn('line_model', 'line', target => 'y');
SELECT test.near((SELECT value FROM bn.evaluate('line_model', 'line') WHERE metric = 'rmse'),
  (SELECT sqrt(avg((bn.predict_number('line_model', 'y', l.*) - y) ^ 2)) FROM line l), 'rmse, of the model''s own target');
SELECT test.near((SELECT value FROM bn.cross_validate('line', 'y') WHERE metric = 'rmse'), sqrt(1 / 12.0),
  'cross-validated rmse is near the noise', 0.03);

-- Labels that are pure noise: anything learned from the held-out rows would beat the baseline.
CREATE TABLE noise AS
SELECT test.hashed_uniform(n, 1) AS a, test.hashed_uniform(n, 2) AS b, n % 37 AS c_id,
       test.hashed_uniform(n, 3) < 0.5 AS label
FROM generate_series(1, 400) n;
SELECT ok(value BETWEEN baseline - 0.005 AND baseline + 0.02, 'folds neither leak nor overfit')
FROM bn.cross_validate('noise', 'label') WHERE metric = 'log_loss';
SELECT test.near(forward.value, backward.value, 'folds go by content: ' || metric)
FROM bn.cross_validate('lawns', 'rain', 3) forward
JOIN bn.cross_validate('SELECT wet, rain, sprinkler, cloudy FROM lawns ORDER BY 1, 3', 'rain', 3) backward USING (metric);
SELECT test.near(value, (SELECT value FROM expected WHERE metric = 'log_loss'), 'weighted groups are dealt over the folds', 0.02)
FROM bn.cross_validate('SELECT *, count(*) AS n FROM lawns GROUP BY 1, 2, 3, 4', 'rain', weight => 'n')
WHERE metric = 'log_loss';

SELECT matches(test.error_of('SELECT ' || call), expected, call)
FROM (VALUES ($$ bn.evaluate(NULL, 'lawns') $$, '^22004'),
             ($$ bn.evaluate('sprinkler', 'line') $$, '^42704: no column of the source matches'),
             ($$ bn.evaluate('sprinkler', 'SELECT wet FROM lawns', 'rain') $$, 'no column for the target "rain"'),
             ($$ bn.evaluate('sprinkler', 'SELECT * FROM lawns LIMIT 0') $$, 'no rows'),
             ($$ bn.cross_validate(NULL) $$, '^22004'),
             ($$ bn.cross_validate('lawns', folds => 1) $$, 'folds must be between 2'),
             ($$ bn.cross_validate('SELECT * FROM lawns LIMIT 3') $$, '3 rows cannot fill 5 folds')) cases(call, expected);

SELECT * FROM finish();
ROLLBACK;
