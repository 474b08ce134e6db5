BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();
SELECT setseed(0.19);
CREATE FUNCTION noise() RETURNS float8 LANGUAGE sql AS $$ SELECT sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()) $$;
CREATE FUNCTION arcs_of(model regclass) RETURNS text[] LANGUAGE sql AS $$
  SELECT array_agg(parent || '>' || child ORDER BY parent || '>' || child COLLATE "C") FROM bn.arcs(model)
$$;

-- 300 customers. A mood lasts, and shows in what they do and spend. Their plan is constant, and sets how often they call.
CREATE TABLE visits AS
WITH RECURSIVE walk (customer, week, mood) AS (
  SELECT customer, 1, random() < 0.5 FROM generate_series(1, 300) customer
  UNION ALL SELECT customer, week + 1, mood <> (random() < CASE WHEN mood THEN 0.1 ELSE 0.2 END) FROM walk WHERE week < 20 + customer % 21)
SELECT customer, week, mood, CASE WHEN random() < CASE WHEN mood THEN 0.8 ELSE 0.1 END THEN 'buy' ELSE 'look' END AS action,
       CASE WHEN mood THEN 5 ELSE 2 END + noise() AS spend, CASE customer % 2 WHEN 0 THEN 'basic' ELSE 'plus' END AS plan,
       random() < 0.2 + 0.5 * (customer % 2) AS calls
FROM walk;

SELECT bn.learn('seen', 'visits', group_by => 'customer', order_by => 'week', lags => 2, data => 'mixed');
SELECT is(arcs_of('seen'), '{mood>action,mood>spend,mood[-1]>mood,plan>calls}', 'the arcs within a step and from the past');
SELECT is(bn.export('seen')::jsonb #> '{time,constants}', '["plan"]', 'a constant is found');
SELECT is(sum(count), 300::float8, 'and counts once in each series') FROM bn.probabilities('seen', 'plan');
SELECT bn.import('copy', bn.export('seen'));
SELECT is(bn.export('copy')::jsonb - 'provenance', bn.export('seen')::jsonb - 'provenance', 'through JSON');

-- Counting, against window functions.
\set arcs 'mood[-1] -> mood, mood -> action, spend[-1] -> spend'
SELECT bn.fit('counted', 'visits', :'arcs', group_by => 'customer', order_by => 'week', data => 'mixed', prior => 'none');
CREATE VIEW pairs AS SELECT *, lag(mood) OVER w AS mood_before, lag(spend) OVER w AS spend_before FROM visits WINDOW w AS (PARTITION BY customer ORDER BY week);
SELECT test.near(probability, (SELECT avg(mood::int) FROM pairs WHERE mood_before), 'a transition')
FROM bn.probabilities('counted', 'mood') WHERE state = 'true' AND given ->> 'mood[-1]' = 'true';
SELECT test.near(probability, (SELECT avg(mood::int) FROM pairs WHERE week = 1), 'a start') FROM bn.probabilities('counted', 'mood[1]') WHERE state = 'true';
SELECT test.near(value, (SELECT regr_slope(spend, spend_before) FROM pairs), 'a slope') FROM bn.coefficients('counted', 'spend') WHERE term = 'spend[-1]';
SELECT test.near(sum(log_likelihood), (SELECT (settings ->> 'log_likelihood')::float8 FROM bn.models WHERE name = 'counted'::regclass), 'the likelihood of the fit is that of track', 1e-6)
FROM bn.track('counted', 'visits');

-- More rows give what one fit gives.
CREATE FUNCTION gap(first regclass, second regclass) RETURNS float8 LANGUAGE sql AS $$
  SELECT greatest((SELECT max(coalesce(abs(a.probability - b.probability), 1)) FROM bn.probabilities(first) a FULL JOIN bn.probabilities(second) b USING (variable, given, state)),
                  (SELECT max(coalesce(abs(a.value - b.value), 1)) FROM bn.coefficients(first) a FULL JOIN bn.coefficients(second) b USING (variable, given, term)))
$$;
SELECT bn.fit(name, 'SELECT * FROM visits WHERE ' || rows, :'arcs', group_by => 'customer', order_by => 'week', data => 'mixed', prior => 'none')
FROM (VALUES ('wider', 'customer <= 100'), ('longer', 'week <= 10'), ('seamed', 'week <= 10')) parts (name, rows);
SELECT bn.add_rows('wider', 'SELECT * FROM visits WHERE customer > 100');
SELECT bn.add_rows('longer', 'SELECT * FROM visits WHERE week >= 9', since => '11');
SELECT bn.add_rows('seamed', 'SELECT * FROM visits WHERE week > 10');
SELECT cmp_ok(gap('wider', 'counted'), '<', 1e-9::float8, 'more series');
SELECT cmp_ok(gap('longer', 'counted'), '<', 1e-9::float8, 'later steps');
SELECT cmp_ok(gap('seamed', 'counted'), '<', 0.03::float8, 'later steps without their past');
SELECT bn.add_rows('longer', $$SELECT 1000 AS customer, week, true AS mood, 'return' AS action, 1 AS spend FROM generate_series(1, 5) week$$);
SELECT is(states, '{buy,look,return}', 'a new category') FROM bn.variables('longer') WHERE variable = 'action';
SELECT bn.fit('refitted', 'visits', template => 'longer', prior => 'none');
SELECT is((SELECT probability FROM bn.probabilities('refitted', 'mood') LIMIT 1), (SELECT probability FROM bn.probabilities('counted', 'mood') LIMIT 1), 'a template');

-- A hidden Markov model, with a fifth of the values NULL and a tenth of the rows absent.
CREATE TABLE shown AS SELECT customer, week, CASE WHEN random() < 0.8 THEN action END AS action, CASE WHEN random() < 0.8 THEN spend END AS spend FROM visits WHERE random() < 0.9;
SELECT bn.learn('moods', 'shown', group_by => 'customer', order_by => 'week', lags => 1, data => 'mixed', variables => '{"state": {"hidden": 2}}');
SELECT is(arcs_of('moods'), '{state>action,state>spend,state[-1]>state}', 'its arcs');
SELECT is(array_agg(round(value::numeric * 5) / 5 ORDER BY value), '{2,5}', 'its means') FROM bn.coefficients('moods', 'spend') WHERE term = '(intercept)';
SELECT is(array_agg(round(probability::numeric * 20) / 20 ORDER BY probability), '{0.1,0.2,0.8,0.9}', 'its transitions') FROM bn.probabilities('moods', 'state');
CREATE TABLE decoded AS SELECT series::int AS customer, at::int AS week, state FROM bn.track('moods', 'shown') WHERE on_best_path;
SELECT is(count(*), (SELECT count(*) FROM shown), 'one state for each row') FROM decoded;
SELECT cmp_ok(abs(corr(mood::int, (state = (SELECT min(state) FROM decoded))::int)), '>', 0.88::float8, 'which is the mood') FROM decoded JOIN visits USING (customer, week);
SELECT bn.learn('shuffled', 'SELECT spend, action, week, customer FROM shown ORDER BY week DESC', group_by => 'customer', order_by => 'week', lags => 1, data => 'mixed',
                variables => '{"state": {"hidden": 2}}');
SELECT is(gap('shuffled', 'moods'), 0::float8, 'the order of rows and columns changes nothing');
SELECT bn.add_rows('shuffled', 'shown');
SELECT cmp_ok(gap('shuffled', 'moods'), '<', 0.02::float8, 'the same rows again keep the states');

-- EM for NULLs: from every other value alone, counting would see no pair.
CREATE TABLE sparse AS SELECT customer, week, CASE WHEN random() < 0.5 THEN mood END AS mood FROM visits;
SELECT bn.fit('filled', 'sparse', 'mood[-1] -> mood', group_by => 'customer', order_by => 'week');
SELECT is(array_agg(round(probability::numeric * 20) / 20 ORDER BY probability), '{0.1,0.2,0.8,0.9}', 'NULLs are inferred') FROM bn.probabilities('filled', 'mood');

-- Three shops of very different sizes, with a trend, a weekly cycle and offers.
CREATE TABLE sales AS
SELECT shop, day, offer, 10 ^ shop * (1 + n / 500.0) * (1 + 0.5 * (extract(isodow FROM day) > 5)::int + 0.4 * offer::int + 0.05 * noise()) AS units
FROM (SELECT shop, n, date '2024-01-01' + n AS day, random() < 0.2 AS offer FROM generate_series(1, 3) shop, generate_series(0, 499) n) days;
CREATE VIEW so_far AS SELECT * FROM sales WHERE day < '2025-02-01';
SELECT bn.learn('demand', 'so_far', 'units', group_by => 'shop', order_by => 'day', lags => 1, options => '{"horizon": 7}');
CREATE FUNCTION error(future text) RETURNS float8 LANGUAGE sql AS $$
  SELECT avg(abs(mean / units - 1)) FROM bn.forecast('demand', 'so_far', 28, future => future) JOIN sales ON (shop, day) = (series::int, at::date)
$$;
SELECT cmp_ok(error(NULL), '<', 0.16::float8, 'a forecast follows the size, the trend and the week');
SELECT cmp_ok(error('SELECT shop, day, offer FROM sales'), '<', 0.07::float8, 'and known offers');
SELECT is(error('sales'), 0::float8, 'a known value is its own forecast');
SELECT is(array_agg(metric), '{rmse,mae,r2,coverage_90,log_likelihood}', 'the metrics of a number') FROM bn.evaluate('demand', 'sales');
SELECT ok(value BETWEEN 0.8 AND 0.97, 'intervals cover later rows: ' || value) FROM bn.evaluate('demand', 'sales') WHERE metric = 'coverage_90';
SELECT test.near(value, (SELECT sqrt(avg((mean - units) ^ 2)) FROM bn.forecast('demand', 'so_far', 7) JOIN sales ON (shop, day) = (series::int, at::date)), 'evaluate judges forecasts', 1e-6)
FROM bn.evaluate('demand', $$SELECT * FROM sales WHERE day < '2025-02-08'$$) WHERE metric = 'rmse';
SELECT ok(bool_and(lower <= mean AND mean <= upper AND lower >= 0) AND count(*) = 3000, 'far ahead') FROM bn.forecast('demand', 'so_far', 1000);
SELECT is(count(*), 1::bigint, 'a source without the key is one series') FROM bn.forecast('demand', 'SELECT day, offer, units FROM sales WHERE shop = 1');
SELECT bn.import('demand_again', bn.export('demand'));
SELECT results_eq($$SELECT * FROM bn.forecast('demand_again', 'sales', 9)$$, $$SELECT * FROM bn.forecast('demand', 'sales', 9)$$, 'regressions go through JSON');
SELECT test.near(baseline, (SELECT sqrt(avg((later.units - last.units) ^ 2)) FROM sales later JOIN sales last USING (shop)
                            WHERE last.day = '2025-01-31' AND later.day BETWEEN '2025-02-01' AND '2025-02-07'), 'against the last value', 1e-6)
FROM bn.evaluate('demand', $$SELECT * FROM sales WHERE day < '2025-02-08'$$) WHERE metric = 'rmse';
CREATE TABLE folds AS SELECT * FROM bn.cross_validate('visits', 'mood', 3, group_by => 'customer', order_by => 'week', lags => 1);
SELECT cmp_ok(value, '>', (SELECT avg(mood::int) + 0.1 FROM visits)::float8, 'cross-validation') FROM folds WHERE metric = 'accuracy';
SELECT cmp_ok(value, '<', 0.88::float8, 'which sees nothing of the step itself') FROM folds WHERE metric = 'accuracy';
SELECT test.near(baseline, value, 'the last state is as good as a Markov chain: ' || metric, 0.01) FROM folds WHERE metric IN ('accuracy', 'log_loss');

-- Series on which simple methods are the best.
CREATE FUNCTION ahead(source text, steps int = 1, future text = NULL) RETURNS TABLE (step int, mean float8, lower float8, upper float8, at text) LANGUAGE sql AS $$
  SELECT bn.learn('simple', source, 'y', order_by => 't', lags => 1, replace => true);
  SELECT step, mean, lower, upper, at FROM bn.forecast('simple'::text::regclass, source, steps, future => future)
$$;
SELECT test.near(mean, 562, 'a straight line goes on', 1e-6) FROM ahead('SELECT t, 2.0 * t AS y FROM generate_series(1, 280) t');
SELECT ok(lower < 370 AND upper > 370 AND upper - lower < 20, 'so does the trend of 25 years')
FROM ahead('SELECT t, 100 + 10 * (t - 2000) + 3 * sin(t * t) AS y FROM generate_series(2000, 2024) t', 3) WHERE step = 3;
SELECT cmp_ok(max(abs(mean - 100 - 2 * (23 + step) - 30 * (step = 12)::int)), '<', 3::float8, 'and the season of two years')
FROM ahead($$SELECT date '2020-01-01' + make_interval(months => n) AS t, 100 + 2 * n + 30 * (n % 12 = 11)::int + sin(n * n) AS y FROM generate_series(0, 23) n$$, 12);
SELECT ok(lower BETWEEN 99 AND 102 AND upper BETWEEN 108 AND 111, 'an old spike leaves the interval alone')
FROM ahead($$SELECT date '2020-01-01' + n AS t, CASE n WHEN 300 THEN 5000 ELSE 100 + 10 * test.hashed_uniform(n, 1) END AS y FROM generate_series(1, 390) n$$);
CREATE TABLE walks AS SELECT walk, t, sum(noise()) OVER (PARTITION BY walk ORDER BY t) AS y FROM generate_series(1, 60) walk, generate_series(1, 120) t;
SELECT unnest(ARRAY[cmp_ok(avg((mean - later.y) ^ 2) / avg((last.y - later.y) ^ 2), '<', 1.3::float8, 'a random walk stays near its last value'),
                    cmp_ok(avg((later.y BETWEEN lower AND upper)::int), '>', 0.8, 'and within its intervals')])
FROM walks last CROSS JOIN ahead('SELECT t, y FROM walks WHERE t <= 100 AND walk = ' || last.walk, 20) JOIN walks later ON (later.walk, later.t) = (last.walk, 100 + step)
WHERE last.t = 100 AND step > 10;
CREATE FUNCTION linear_ahead(source text) RETURNS TABLE (step int, lower float8, upper float8) LANGUAGE sql AS $$
  SELECT bn.fit('linear', source, 'y[-1] -> y', order_by => 't', data => 'mixed', replace => true);
  SELECT step, lower, upper FROM bn.forecast('linear'::text::regclass, source, 20)
$$;
SELECT test.near(avg((later.y BETWEEN lower AND upper)::int), 0.9, 'also as a continuous variable, whose slope is in doubt', 0.07)
FROM walks last CROSS JOIN linear_ahead('SELECT t, y FROM walks WHERE t <= 100 AND walk = ' || last.walk) JOIN walks later ON (later.walk, later.t) = (last.walk, 100 + step)
WHERE last.t = 100 AND step > 10;
CREATE TABLE rare AS SELECT g, date '2020-01-01' + n AS t, CASE WHEN random() < 0.05 THEN ceil(random() * 200) ELSE 0 END::int AS y
FROM generate_series(1, 60) g, generate_series(1, 140) n;
SELECT bn.learn('seldom', 'rare', group_by => 'g', order_by => 't', lags => 1);
SELECT test.near(avg(mean), 5, 'rare sales', 1.5) FROM bn.forecast('seldom', 'rare');

CREATE TABLE driven AS SELECT t, x, 100 + 50 * lag(x) OVER (ORDER BY t) + random() AS y FROM (SELECT t, random() AS x FROM generate_series(1, 400) t) s;
SELECT cmp_ok(max(abs(mean - (ARRAY[105.5, 145.5, 105.5])[step - 1])), '<', 6::float8, 'a known cause acts with its lag')
FROM ahead('driven', 4, 'SELECT * FROM (VALUES (401, 0.1), (402, 0.9), (403, 0.1)) v (t, x)') WHERE step > 1;
SELECT test.near(mean, 145.5, 'also from a last row without the number', 6) FROM ahead('TABLE driven UNION ALL SELECT 401, 0.9, NULL');

SET LOCAL TimeZone = 'Europe/London';
SELECT is(array_agg(at::timestamptz), '{2024-11-01,2024-12-01}', 'months keep their local midnight')
FROM ahead($$SELECT t, random() AS y FROM generate_series(timestamptz '2020-01-01', '2024-10-01', '1 month') t$$, 2);
SELECT is(array_agg(at::timestamptz), '{2024-10-27 09:00,2024-10-28 09:00}', 'and days their hour')
FROM ahead($$SELECT t, random() AS y FROM generate_series(timestamptz '2024-01-01 09:00', '2024-10-26 09:00', '1 day') t$$, 2);
SELECT matches(bn.describe('simple'), 'A step is 1 day', 'describe names the clock');
SELECT is(array_agg(metric), '{rmse,mae,r2,coverage_90,log_likelihood}', 'a number stays one in the folds of a short series')
FROM bn.cross_validate('SELECT t, t + sin(t) AS y FROM generate_series(1, 25) t', 'y', order_by => 't', lags => 1);

-- From day 200 on, the price takes any value, and works the other way.
CREATE TABLE priced AS SELECT t, price, 100 + 5 * price * sign(t - 199.5) + noise() AS y
FROM (SELECT t, CASE WHEN t < 200 THEN floor(4 * random()) ELSE 4 * random() END AS price FROM generate_series(1, 420) t) days;
SELECT bn.learn('updated', 'SELECT * FROM priced WHERE t < 200', 'y', order_by => 't', lags => 1);
CREATE FUNCTION error_given(future text) RETURNS float8 LANGUAGE sql AS $$
  SELECT avg(abs(mean - y)) FROM bn.forecast('updated', 'SELECT * FROM priced WHERE t <= 400', 4, future => future) JOIN priced ON t = 400 + step
$$;
SELECT bn.add_rows('updated', 'SELECT * FROM priced WHERE t BETWEEN 200 AND 240');
SELECT is(error_given('SELECT t, price FROM priced'), error_given(NULL), 'a few new rows retire the regressions that took the price for a category');
SELECT bn.add_rows('updated', 'SELECT * FROM priced WHERE t BETWEEN 200 AND 400', since => '241');
SELECT cmp_ok(error_given('SELECT t, price FROM priced'), '<', 2.5::float8, 'and many renew them');

-- Overlapping hidden states leave more doubt than observed ones. Over many such samples, these estimates have deviations of 0.013, 0.18 and 0.1.
CREATE TABLE blurred AS
WITH RECURSIVE walk (t, state) AS (SELECT 1, true UNION ALL SELECT t + 1, state <> (random() < 0.1) FROM walk WHERE t < 2000)
SELECT t, state, 2 * state::int + noise() AS y FROM walk;
SELECT bn.fit('chain', 'SELECT t, y FROM blurred', order_by => 't', lags => 1, data => 'mixed', variables => '{"h": {"hidden": 2}}', options => '{"em_restarts": 2}');
SELECT test.near(avg(upper - lower) / 3.92, 0.0125, 'the doubt about a hidden transition', 0.002) FROM bn.probabilities('chain', 'h');
SELECT bn.fit('mixture', 'SELECT y FROM blurred', data => 'mixed', variables => '{"h": {"hidden": 2}}', options => '{"em_restarts": 1}');
SELECT cmp_ok(min(std_error), '>', 0.09::float8, 'and about the means of a mixture') FROM bn.coefficients('mixture') WHERE term = '(intercept)';
SELECT cmp_ok(min(upper - lower) / 3.92, '>', 0.04::float8, 'and its shares') FROM bn.probabilities('mixture');
CREATE TABLE before AS SELECT * FROM bn.coefficients('chain', 'y');
SELECT bn.add_rows('chain', 'SELECT t, y FROM blurred');
SELECT test.near(avg(after.std_error / before.std_error), sqrt(0.5), 'twice the rows', 0.03) FROM bn.coefficients('chain', 'y') after JOIN before USING (given, term);

-- Nearly every step has its own pattern of NULLs.
SELECT 'CREATE TABLE gappy AS SELECT t, ' || string_agg(format('CASE WHEN random() < 0.6 THEN %s END AS c%s', (ARRAY['y + noise()', 'random() < 0.2 + 0.6 * state::int'])[1 + n % 2], n), ', ') || ' FROM blurred'
FROM generate_series(1, 16) n \gexec
SET LOCAL bn.memory_limit = '4MB';
SELECT bn.fit('patterns', 'gappy', order_by => 't', lags => 1, data => 'mixed', variables => '{"h": {"hidden": 2}}', options => '{"em_restarts": 1}');
SELECT cmp_ok(abs(corr(blurred.state::int, (tracked.state = (SELECT min(state) FROM bn.probabilities('patterns', 'h')))::int)), '>', 0.7::float8, 'many patterns of NULLs take little memory')
FROM bn.track('patterns', 'gappy') tracked JOIN blurred ON t = step WHERE on_best_path;
SELECT is(count(DISTINCT variable), 17::bigint, 'also in a forecast') FROM bn.forecast('patterns', 'gappy');
RESET bn.memory_limit;

SELECT matches(test.error_of(format('SELECT bn.learn(%L, %s)', 'bad', arguments)), expected, expected)
FROM (VALUES ($$'visits', lags => 1$$, 'lags needs order_by'),
             ($$'SELECT 202000 + n / 12 * 100 + n % 12 + 1 AS t, sin(n) FROM generate_series(0, 40) n', order_by => 't', lags => 1$$, 'looks like years'),
             ($$'visits', order_by => 'week', lags => 1$$, 'two rows are at.*group_by'),
             ($$'visits', order_by => 'week', group_by => 'customer', lags => 0$$, 'lags must be'),
             ($$'visits', order_by => 'week', group_by => 'customer', lags => 50$$, 'no series has more than 50 steps'),
             ($$'visits', order_by => 'week', group_by => 'spend', lags => 1$$, 'no series has two rows'),
             ($$'visits', 'week', order_by => 'week', group_by => 'customer', lags => 1$$, 'orders the steps'),
             ($$'visits', order_by => 'action', group_by => 'customer', lags => 1$$, 'neither numbers nor times'),
             ($$'visits', order_by => 'week', group_by => 'customer', lags => 1, weight => 'spend'$$, 'weight does not apply'),
             ($$'visits', order_by => 'week', group_by => 'customer', lags => 1, required => 'mood -> mood[-1]'$$, 'cannot have parents'),
             ($$'SELECT *, 1 + week % 2 AS "mood[-1]" FROM visits', order_by => 'week', group_by => 'customer', lags => 1$$, 'names a step')) cases (arguments, expected);

SELECT * FROM finish();
ROLLBACK;
