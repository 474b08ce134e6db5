BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();

-- A chain of three coins, whose every table changes.
CREATE FUNCTION chance(a boolean, b boolean, y boolean, new_a int, new_b int, new_y int) RETURNS float8 LANGUAGE sql
RETURN abs((NOT a)::int - (0.3 + 0.2 * new_a)) * abs((NOT b)::int - (0.2 + 0.4 * a::int + 0.1 * new_b)) *
       abs((NOT y)::int - (0.1 + 0.2 * a::int + 0.5 * b::int - 0.1 * new_y * b::int));
CREATE VIEW coins AS SELECT * FROM unnest('{f, t}'::boolean[]) a, unnest('{f, t}'::boolean[]) b, unnest('{f, t}'::boolean[]) y;
CREATE TABLE old AS SELECT *, round(1e4 * chance(a, b, y, 0, 0, 0)) AS n FROM coins;
CREATE TABLE new AS SELECT *, round(2e4 * chance(a, b, y, 1, 1, 1)) AS n FROM coins;
CREATE FUNCTION rate(new_a int, new_b int, new_y int) RETURNS float8 LANGUAGE sql
RETURN (SELECT sum(chance(a, b, y, new_a, new_b, new_y)) FROM coins WHERE y);
SELECT test.near(contribution, (
         SELECT sum(CASE variable WHEN 'a' THEN rate(1, i, j) - rate(0, i, j) WHEN 'b' THEN rate(i, 1, j) - rate(i, 0, j)
                                  ELSE rate(i, j, 1) - rate(i, j, 0) END / CASE WHEN i = j THEN 3 ELSE 6 END)
         FROM generate_series(0, 1) i, generate_series(0, 1) j), 'the Shapley value of ' || variable)
FROM bn.explain_change('old', 'new', 'y', weight => 'n', tiers => '[["a"], ["b"]]');

CREATE FUNCTION visits(first int, ads float8, is_broken boolean)
RETURNS TABLE (day date, browser text, device text, channel text, minutes float8, bought boolean) LANGUAGE sql AS $$
  SELECT day, browser, device, channel, minutes,
         test.hashed_uniform(n, 5) < 0.3 - 0.15 * (channel = 'ads')::int + minutes / 100 AND
         NOT (is_broken AND browser = 'b2' AND device = 'd1')
  FROM (SELECT n, date '2024-01-01' + n / 300 AS day, 'b' || floor(4 * test.hashed_uniform(n, 1)) AS browser,
               'd' || floor(3 * test.hashed_uniform(n, 2)) AS device,
               CASE WHEN test.hashed_uniform(n, 3) < ads THEN 'ads' WHEN n % 2 = 0 THEN 'mail' ELSE 'search' END AS channel,
               20 * test.hashed_uniform(n, 4) AS minutes
        FROM generate_series(first, first + 9999) n) s
$$;
CREATE TABLE may AS SELECT * FROM visits(1, 0.2, false);
CREATE TABLE mixed AS SELECT * FROM visits(10001, 0.5, false);
CREATE TABLE broken AS SELECT * FROM visits(10001, 0.2, true);
CREATE TABLE found AS SELECT * FROM bn.explain_change('may', 'broken', 'bought');
SELECT test.near(sum(contribution), (SELECT avg(bought::int) FROM broken) - (SELECT avg(bought::int) FROM may), 'the parts add up') FROM found;
SELECT results_eq('SELECT variable, segment, before, after FROM found LIMIT 1',
                  $$ SELECT 'bought', '{"browser": "b2", "device": "d1"}'::jsonb, sum(bought::int) / count(*)::float8, 0::float8
                     FROM may WHERE browser = 'b2' AND device = 'd1' $$, 'a change in behaviour, and where');
SELECT is_empty($$ SELECT FROM found WHERE variable = 'day' $$, 'a column that tells the sides apart is left out');
SELECT results_eq($$ SELECT variable, segment, round(share::numeric, 6)
                     FROM bn.explain_change('SELECT * FROM may ORDER BY minutes', 'SELECT bought, minutes, channel, device, browser FROM broken', 'bought') $$,
                  'SELECT variable, segment, round(share::numeric, 6) FROM found', 'the order of rows and columns does not matter');
SELECT ok(variable = 'channel' AND segment = '{"channel": "ads"}' AND abs(contribution + 0.045) < 0.008 AND abs(after - 0.5) < 0.02 AND p_value < 1e-9,
          'a shift in the mix')
FROM (SELECT * FROM bn.explain_change('may', 'mixed', 'bought') LIMIT 1) top;

SELECT ok(variable = 'y' AND (segment -> 'minutes' ->> 'gte')::float8 BETWEEN 13 AND 17 AND NOT segment -> 'minutes' ? 'lt', 'a range of a number')
FROM (SELECT * FROM bn.explain_change('SELECT minutes, browser, bought::int AS y FROM may',
                                      'SELECT minutes::text, browser, bought::int + 1.5 * (minutes > 15)::int AS y FROM visits(10001, 0.2, false)', 'y') LIMIT 1) top;
SELECT is(segment, '{"channel": "(null)"}', 'NULL is a state')
FROM bn.explain_change('may', $$ SELECT CASE WHEN minutes < 15 THEN channel END AS channel, bought FROM visits(10001, 0.2, false) $$, 'bought')
WHERE variable = 'channel';
SELECT ok(bool_and(contribution = 0 AND share IS NULL), 'nothing changes between a table and itself')
FROM bn.explain_change('old', 'old', 'y', weight => 'n');
SELECT set_eq($$ SELECT variable FROM bn.explain_change('old', 'new', 'b', weight => 'n', tiers => '[["a"], ["b"], ["y"]]') $$, '{a, b}'::text[],
              'what comes after the outcome is left out');
SELECT throws_like($$ SELECT bn.explain_change('may', 'SELECT * FROM may WHERE false', 'bought') $$, 'after has no rows');
SELECT throws_like($$ SELECT bn.explain_change('may', 'old', 'bought') $$, 'after has no column "bought"');
SELECT throws_like($$ SELECT bn.explain_change('may', 'mixed', 'channel') $$, '%needs a state');

SELECT bn.fit('model', 'may', 'channel -> bought, minutes -> bought, browser');
SELECT cmp_ok(min(least(p_value, own_p_value)), '>', 0.01::float8, 'drift: like rows raise no alarm') FROM bn.drift('model', 'SELECT * FROM visits(20001, 0.2, false)');
SELECT results_eq($$ SELECT variable, p_value < 1e-4, own_p_value < 1e-4 FROM bn.drift('model', 'mixed') WHERE p_value < 0.01 ORDER BY 1 $$,
                  $$ VALUES ('bought', true, false), ('channel', true, true) $$, 'it tells the source from its echo');
SELECT test.near(distance, (SELECT avg((channel = 'ads')::int) FROM mixed) - (SELECT avg((channel = 'ads')::int) FROM may), 'total variation')
FROM bn.drift('model', 'mixed') WHERE variable = 'channel';
SELECT ok(variable = 'browser' AND p_value < 1e-9 AND abs(distance - 0.05) < 0.01, 'it sees ' || what)
FROM (VALUES ('NULLs', 'NULL'), ('a new value', $$ 'b9' $$)) cases (what, value),
     LATERAL (SELECT * FROM bn.drift('model', format('SELECT CASE WHEN minutes < 1 THEN %s ELSE browser END AS browser, channel FROM may', value)) LIMIT 1) top;
SELECT test.sprinkler();
SELECT bn.sample_into('lawns', 'sprinkler', 3000, seed => 1);
SELECT cmp_ok(min(own_p_value), '>', 0.01::float8, 'a written model is its own reference') FROM bn.drift('sprinkler', 'lawns');

-- A shift inside the last bin is the number's, and small sides prove little.
SELECT setseed(0.1);
CREATE TABLE skewed AS SELECT side, x, 0.1 * x + test.normal() AS y, 'USD' AS currency
FROM (SELECT side, x * (1 + (side = 1 AND x > 60)::int) AS x FROM (SELECT side, exp(3 + 0.6 * test.normal()) AS x FROM generate_series(0, 1) side, generate_series(1, 20000)) a) b;
SELECT ok(abs(share - 1) < 0.1 AND p_value < 1e-6, 'a longer tail')
FROM bn.explain_change('SELECT x, y FROM skewed WHERE side = 0', 'SELECT x, y FROM skewed WHERE side = 1', 'y') WHERE variable = 'x';
SELECT cmp_ok(p_value, '>', 0.4::float8, 'no event in 20 rows')
FROM bn.explain_change('SELECT n % 50 = 0 AS y FROM generate_series(1, 5000) n', 'SELECT false AS y FROM generate_series(1, 20)', 'y');
SELECT cmp_ok(p_value, '<', 1e-9::float8, 'from never to always')
FROM bn.explain_change('SELECT false AS y FROM generate_series(1, 500)', 'SELECT true AS y FROM generate_series(1, 500)', 'y');
CREATE TABLE users AS SELECT run, side, 1000 * side + u AS user_id, own + test.normal() AS y
FROM (SELECT run, side, u, test.normal() AS own FROM generate_series(1, 30) run, generate_series(0, 1) side, generate_series(1, 60) u) s, generate_series(1, 10);
SELECT cmp_ok(count(*) FILTER (WHERE p_value < 0.05), '<=', 4::bigint, 'a mean over entities holds its level')
FROM generate_series(1, 30) n, format('SELECT user_id, y FROM users WHERE run = %s AND side = ', n) side,
     bn.explain_change(side || 0, side || 1, 'y', group_by => 'user_id');

-- Columns whose sides share next to no values claim the change only if they matter within a side.
CREATE TABLE moved AS
SELECT side, 'r' || 3 * side + n % 3 AS region, side = 1 AND n % 100 > 0 AS is_updated, 20 * side + 10 * random() AS price,
       'b' || floor(3 * random()) AS browser, test.normal() AS noise
FROM generate_series(0, 1) side, generate_series(1, 3000) n;
SELECT ok(top.variable = first AND abs(top.share - cases.share) < 0.05, what)
FROM (VALUES ('new regions', 'region', 'noise + substr(region, 2)::int', 'region', 1),
             ('a release that nearly all got', 'is_updated', 'noise + 3 * is_updated::int', 'is_updated', 1),
             ('a higher price, by its slope', 'price', 'noise - price / 2 - 2.5 * side', 'price', 0.8),
             ('idle columns claim nothing', 'region, price', 'noise + side', 'y', 1),
             ('nor does a category what changed in one segment', 'region', $$ noise + substr(region, 2)::int % 3 + side * (browser = 'b1')::int $$, 'y', 1))
       cases (what, columns, outcome, first, share),
     format('SELECT %s, browser, %s AS y FROM moved WHERE side = ', columns, outcome) source,
     LATERAL (SELECT * FROM bn.explain_change(source || 0, source || 1, 'y') LIMIT 1) top;

SELECT bn.learn('unskewed', 'SELECT x, currency FROM skewed WHERE side = 0');
SELECT set_eq($$ SELECT variable FROM bn.drift('unskewed', 'SELECT CASE WHEN x > 120 THEN 1000 * x ELSE x END AS x, ''EUR'' AS currency FROM skewed WHERE side = 1')
                 WHERE p_value < 1e-6 $$, ARRAY['x', 'currency'], 'values beyond the range, and a constant that changed');
CREATE TABLE cities AS SELECT side, 'c' || floor(3000 * random()) AS city, random() AS x FROM generate_series(0, 1) side, generate_series(1, 10000);
SELECT bn.learn('sparse', 'SELECT city, x FROM cities WHERE side = 0');
SELECT cmp_ok(min(least(p_value, own_p_value)), '>', 0.01::float8, 'rare values raise no alarm') FROM bn.drift('sparse', 'SELECT * FROM cities WHERE side = 1');
SELECT cmp_ok(min(p_value), '<', 1e-6::float8, 'unless they move') FROM bn.drift('sparse', $$SELECT * FROM cities WHERE side = 1 AND city < 'c2'$$);

SELECT * FROM finish();
ROLLBACK;
