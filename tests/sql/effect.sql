BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();

-- Simpson's paradox, as counts. Within each severity the drug adds 0.1 and 0.2.
CREATE TABLE trial (severity, treatment, outcome, patients) AS VALUES
  ('mild', 'drug', 'cured', 900), ('mild', 'drug', 'ill', 100), ('mild', 'rest', 'cured', 3200), ('mild', 'rest', 'ill', 800),
  ('severe', 'drug', 'cured', 2000), ('severe', 'drug', 'ill', 2000), ('severe', 'rest', 'cured', 300), ('severe', 'rest', 'ill', 700);
SELECT unnest(ARRAY[
       is((cause_state, versus)::text, '(rest,drug)', 'the first of the commonest states is the baseline'),
       test.near(effect, -0.15, 'the adjusted effect', 0.002),
       test.near((upper - lower) / 3.92, sqrt((0.09 / 1000 + 0.16 / 4000 + 0.25 / 4000 + 0.21 / 1000) / 4), 'and its stratified error', 0.0005),
       is(overlap, 1::float8, 'all rows could have had either')])
FROM bn.effect('trial', 'treatment', 'outcome', '{severity}', state => 'cured', weight => 'patients');
SELECT test.near(effect, 0.12, 'without adjusting it is the plain difference')
FROM bn.effect('trial', 'treatment', 'outcome', '{}', state => 'cured', weight => 'patients');
SELECT results_eq($$ SELECT segment, round(effect::numeric, 9)
                     FROM bn.effect('trial', 'treatment', 'outcome', '{}', by => 'severity', state => 'ill', weight => 'patients') $$,
                  $$ VALUES ('mild', 0.1), ('severe', 0.2) $$, 'by segment');
SELECT bn.learn('therapy', 'trial', weight => 'patients', tiers => '[["severity"], ["treatment"], ["outcome"]]');
SELECT test.near(effect, -0.15, 'a model names the confounders', 0.002)
FROM bn.effect('trial', 'treatment', 'outcome', model => 'therapy', state => 'cured', weight => 'patients');
SELECT throws_like($$ SELECT bn.effect('trial', 'outcome', 'treatment', model => 'therapy', state => 'drug') $$, '%not its outcome');

CREATE TABLE offers AS
SELECT *, 3 * a * a + b + 0.5 * offer::int + noise AS spent, 3 * a * a + b + 2 * discount + noise AS spent_after_discount
FROM (SELECT *, test.hashed_uniform(n, 3) < 0.15 + 0.7 * a * a AS offer, a * a + test.hashed_uniform(n, 3) AS discount
      FROM (SELECT n, test.hashed_uniform(n, 1) AS a, test.hashed_uniform(n, 2) AS b, test.hashed_uniform(n, 4) AS noise
            FROM generate_series(1, 4000) n) s) s;
CREATE TABLE found AS SELECT * FROM bn.effect('offers', 'offer', 'spent', '{a, b}');
SELECT ok(lower < 0.5 AND upper > 0.5 AND upper - lower < 0.06 AND p_value < 1e-9 AND versus = 'false', 'a curved confounder') FROM found;
SELECT results_eq($$ SELECT * FROM bn.effect('SELECT spent, b, offer, a FROM offers ORDER BY noise', 'offer', 'spent', '{b, a}') $$,
                  'TABLE found', 'the order of rows and columns does not matter');
SELECT ok(lower < 2 AND upper > 2 AND upper - lower < 0.1 AND cause_state IS NULL AND versus IS NULL, 'a numeric cause, per unit')
FROM bn.effect('offers', 'discount', 'spent_after_discount', '{a, b}');
SELECT ok(count(*) = 4 AND bool_and(abs(effect - 0.5) < 0.07), 'a number makes four segments')
FROM bn.effect('offers', 'offer', 'spent', '{a}', by => 'b');
SELECT results_eq($$ SELECT cause_state, versus, round(effect::numeric, 1)
                     FROM bn.effect('SELECT n % 3 * 10 AS dose, a, a + n % 3 + noise / 10 AS y FROM offers', 'dose', 'y', '{a}') $$,
                  $$ VALUES ('10', '0', 1.0), ('20', '0', 2.0) $$, 'each of a few doses against the lowest');

SELECT test.within(joined.upper - joined.lower, found.upper - found.lower, 0.1, 'a join does not narrow the interval: ' || key)
FROM found, (VALUES ('n'), (NULL)) keys (key),
     bn.effect('SELECT o.* FROM offers o, generate_series(1, 5)', 'offer', 'spent', '{a, b}', group_by => key) joined;
SELECT test.near(upper - lower, 2 * 1.9606 * sqrt(sum(variance / count)), 'a trial has Welch''s interval', 1e-4)
FROM bn.effect('offers', 'offer', 'spent', '{}'), (SELECT variance(spent), count(*) FROM offers GROUP BY offer) arms GROUP BY upper, lower;
SELECT ok(effect = 0 AND upper > 0.01, 'no events are no proof of no effect')
FROM bn.effect('SELECT n % 2 = 0 AS offer, false AS bought FROM generate_series(1, 200) n', 'offer', 'bought', '{}');

SELECT matches(test.error_of($$ SELECT bn.effect('SELECT a, b, spent, offer AND a < 0.7 AS offer FROM offers', 'offer', 'spent', '{a, b}') $$),
               'hardly ever have "true".*"a" >= 0\.(69|7)', 'without overlap it names the rows');
SELECT throws_ok($$ SELECT bn.effect('SELECT a, spent, 2 * a AS twice FROM offers', 'twice', 'spent', '{a}') $$, '0A000');
SELECT results_eq($$ SELECT segment, effect IS NULL, upper = 'infinity'
                     FROM bn.effect('SELECT spent, b > 0.5 AS high, offer AND b > 0.5 AS offer FROM offers', 'offer', 'spent', '{}', by => 'high') $$,
                  $$ VALUES ('false', true, true), ('true', false, false) $$, 'one segment without overlap leaves the others');
SELECT ok(abs(effect - 0.5) < 0.1, 'NULLs in any column')
FROM bn.effect('SELECT nullif(n % 7, 0)::text || ''x'' AS kind, a, CASE WHEN n % 9 > 0 THEN b END AS b, CASE WHEN n % 11 > 0 THEN offer END AS offer,
                       CASE WHEN n % 13 > 0 THEN spent END AS spent FROM offers', 'offer', 'spent', '{a, b, kind}');

SELECT throws_like(format('SELECT bn.effect(%s)', arguments), message) FROM (VALUES
  ($$ 'offers', 'offer', 'spent' $$, '%either adjust or model'),
  ($$ 'offers', 'offer', 'spent', '{offer}' $$, '%occurs twice%'),
  ($$ 'trial', 'treatment', 'outcome', '{}' $$, '%needs a state'),
  ($$ 'offers', 'offer', 'spent', '{}', state => 'x' $$, '%"x"%'),
  ($$ 'SELECT * FROM offers LIMIT 9', 'offer', 'spent', '{a}' $$, 'too few rows%'),
  ($$ 'SELECT * FROM offers WHERE offer', 'offer', 'spent', '{a}' $$, 'a cause needs%'),
  ($$ 'SELECT offer, ''inf''::float8 AS y FROM offers', 'offer', 'y', '{}' $$, '%too large for a mean')) cases (arguments, message);

-- Designs that seem to hold more evidence than they do. No cause here has an effect.
SELECT setseed(0.1);
CREATE TABLE survey AS SELECT id, random() < 0.5 AS t, random() < 0.3 AS y, 0.05 + 2 * random() AS w FROM generate_series(1, 1000) id;
SELECT test.near(plain.upper - plain.lower, keyed.upper - keyed.lower, 'survey weights are no counts', 0.002)
FROM bn.effect('survey', 't', 'y', '{}', weight => 'w') plain, bn.effect('survey', 't', 'y', '{}', weight => 'w', group_by => 'id') keyed;
CREATE TABLE rates AS SELECT t, avg(y::int) AS y, count(*) AS n
FROM (SELECT floor(random() * 14) AS day, random() < 0.5 AS t, random() < 0.1 AS y FROM generate_series(1, 10000)) s GROUP BY day, t;
SELECT test.near(upper - lower, 3.92 * sqrt(0.09 * 4 / 10000), 'nor are the sizes of averages', 0.01) FROM bn.effect('rates', 't', 'y', '{}', weight => 'n');
CREATE TABLE by_store AS SELECT s AS store_id, s % 2 = 0 AS t, u + test.normal() AS y FROM (SELECT s, test.normal() AS u FROM generate_series(1, 40) s) a, generate_series(1, 100);
SELECT cmp_ok(upper - lower, '>', 0.9::float8, 'a cause that was assigned by store') FROM bn.effect('by_store', 't', 'y', '{}');
CREATE TABLE thin AS SELECT 's' || s AS store, random() < 1 / (1 + exp(-u)) AS t, u + test.normal() AS dose, 2 * u + test.normal() AS y
FROM (SELECT s, test.normal() AS u FROM generate_series(1, 2000) s) a, generate_series(1, 5);
SELECT ok(abs(effect) < 0.07 AND upper - lower < 0.12, format('thin levels, for %s and by %s', cause, key))
FROM unnest('{t, dose}'::text[]) cause, unnest('{NULL, store}'::text[]) key, bn.effect('thin', cause, 'y', '{store}', group_by => key);
CREATE TABLE numbered AS SELECT s AS store, random() < 1 / (1 + exp(-u)) AS t, 2 * u + test.normal() AS y FROM (SELECT s, test.normal() AS u FROM generate_series(1, 200) s) a, generate_series(1, 50);
SELECT cmp_ok(abs(effect), '<', 0.07::float8, 'levels that look like a number') FROM bn.effect('numbered', 't', 'y', '{store}');
CREATE TABLE carried AS SELECT t, m, 10 * m::int + test.normal() AS y FROM (SELECT n % 2 = 0 AS t, n / 2 % 100 < 50 + 2 * (1 - n % 2) AS m FROM generate_series(1, 4000) n) s;
SELECT bn.learn('carrier', 'carried', tiers => '[["t"], ["m"], ["y"]]');
SELECT test.near(effect, 0.2, 'a later tier is never adjusted for', 0.1) FROM bn.effect('carried', 't', 'y', model => 'carrier');

-- A product of two confounders, and arms too small to show their spread.
SELECT setseed(0.1);
CREATE TABLE crossed AS SELECT a, b, c, a * b + test.normal() AS dose, random() < 1 / (1 + exp(-0.7 * a * b)) AS t, 4 * a * b + test.normal() AS y
FROM (SELECT test.normal() AS a, test.normal() AS b, test.normal() AS c FROM generate_series(1, 1500)) s;
SELECT ok(lower < 0 AND upper > 0 AND upper - lower < width, 'a product confounds ' || cause)
FROM (VALUES ('dose', 0.12), ('t', 0.35)) causes (cause, width), bn.effect('crossed', cause, 'y', '{a, b, c}');
CREATE TABLE revenue AS SELECT run, n <= 50 AS t, CASE WHEN random() < 0.1 THEN exp(3 + 1.2 * test.normal()) ELSE 0 END AS y
FROM generate_series(1, 40) run, generate_series(1, 1000) n;
CREATE INDEX ON revenue (run);
SELECT cmp_ok(count(*) FILTER (WHERE upper < 0 OR p_value < 0.05), '<=', 2::bigint, 'a small arm may have missed the tail')
FROM generate_series(1, 40) n, bn.effect('SELECT t, y FROM revenue WHERE run = ' || n, 't', 'y', '{}');
SELECT test.near(number.p_value, rate.p_value, 'arms that never vary prove no more than those of a rate')
FROM bn.effect('SELECT n > 4 AS t, 5 + 2 * (n > 4)::int AS y FROM generate_series(1, 8) n', 't', 'y', '{}') number,
     bn.effect('SELECT n > 4 AS t, n > 4 AS y FROM generate_series(1, 8) n', 't', 'y', '{}') rate;

SELECT * FROM finish();
ROLLBACK;
