-- What a regression adds to a model's predictions, against the functions that made the rows.
BEGIN;
SELECT no_plan();
SET LOCAL client_min_messages = error;

CREATE FUNCTION u(n int, stream int) RETURNS float8 LANGUAGE sql IMMUTABLE RETURN test.hashed_uniform(n, stream);
CREATE FUNCTION has_regression(model regclass) RETURNS boolean LANGUAGE sql
RETURN bn.export(model, 'json')::jsonb ? 'regressions';

-- A price is a product, with noise of a tenth.
CREATE TABLE flats AS
SELECT n AS id, area, district, floor, lift, u(n, 6) AS noise, area * (2000 + 500 * (n % 4)) * (1 + 0.2 * lift::int) AS fair,
       area * (2000 + 500 * (n % 4)) * (1 + 0.2 * lift::int) * (1 + 0.35 * (u(n, 7) - 0.5)) AS price
FROM generate_series(1, 8000) n, round(20 * exp(2.5 * u(n, 1))) area, concat('district ', n % 4) district,
     floor(12 * u(n, 2)) floor, LATERAL (SELECT u(n, 3) < 0.5 AS lift) l;
CREATE VIEW sold AS SELECT area, district, floor, lift, noise, price FROM flats WHERE id <= 4000;
CREATE VIEW unsold AS SELECT * FROM flats WHERE id > 4000;
SELECT bn.learn('prices', 'sold', target => 'price');

SELECT cmp_ok(max(abs(bn.predict_number('prices', 'price', f.*) / fair - 1)), '<', 0.1::float8,
              'every price is near the fair one, the dearest too') FROM unsold f;
SELECT test.near(avg((price BETWEEN low AND high)::int), 0.9, 'intervals cover ' || size || ' flats', 0.03) || E'\n' ||
       test.near(avg((high - low) / fair), 0.315, 'with a width that follows their price', 0.03)
FROM unsold f, bn.predict_quantile('prices', 'price', 0.05, f.*) low, bn.predict_quantile('prices', 'price', 0.95, f.*) high,
     LATERAL (SELECT CASE WHEN area < 70 THEN 'small' ELSE 'large' END AS size) s
GROUP BY size;
SELECT is(array_agg(answer ORDER BY level), array_agg(answer ORDER BY answer), 'quantiles ascend for ' || row::text)
FROM (VALUES ('{}'::jsonb), ('{"area": 50}'), ('{"lift": true}'), ('{"area": {"lt": 30}, "district": "district 1"}')) r (row),
     generate_series(0, 1, 0.05) level, bn.predict_quantile('prices', 'price', level, row) answer
GROUP BY row;
SELECT throws_like($$ SELECT bn.predict_quantile('prices', 'price', 95, '{}') $$, '%quantile%0%1%');
SELECT throws_like($$ SELECT bn.predict_quantile('prices', 'district', 0.5, '{}') $$, '%not numeric%');
SELECT ok(bn.predict_number('prices', 'price', jsonb_build_object('area', area, 'district', 'district 3', 'lift', true, 'floor', 1, 'noise', 0))
          BETWEEN 0 AND 1.3 * (SELECT max(price) FROM sold), 'a wild area gives no wild price: ' || area)
FROM unnest('{-1e300, -5, 0, 1e6, 1e300}'::float8[]) area;

SELECT test.near(max(abs(probability - (bn.predict_distribution('prices', 'price', evidence) ->> state)::float8)), 0,
                 'with little evidence, the prediction is the posterior: ' || evidence::text)
FROM (VALUES ('{}'::jsonb), ('{"floor": 3}')) e (evidence), bn.posterior('prices', 'price', evidence) GROUP BY evidence;
SELECT test.near(max(abs(probability - bn.predict_probability('prices', 'price', state, evidence, 'auto'))), 0,
                 'a named method uses the network alone')
FROM (VALUES ('{"area": 50, "district": "district 1", "lift": true}'::jsonb)) e (evidence), bn.posterior('prices', 'price', evidence);
SELECT is_empty($$ SELECT FROM unsold f WHERE id < 4100 AND
  bn.predict_number('prices', 'price', f.*) <> bn.predict_number('prices', 'price', to_jsonb(f.*) - 'id' - 'fair') $$,
  'JSON scores as the row does');

-- Inputs that are missing when a row is scored.
SELECT cmp_ok(sum((bn.predict_number('prices', 'price', known) - price) ^ 2), '<=',
              1.001 * sum((bn.predict_number('prices', 'price', known, 'auto') - price) ^ 2),
              'the blend is no worse than the network with this share hidden: ' || share)
FROM unsold f, unnest('{0.1, 0.3, 0.5, 0.7, 0.9}'::float8[]) share,
     LATERAL (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(to_jsonb(f.*) - '{id, fair, price}'::text[])
              WHERE u(id, hashtext(key) % 1000) > share) k (known)
GROUP BY share;

-- Reasons.
SELECT cmp_ok(max(base) - min(base), '<', 0.01::float8, 'effects add up to the number less one base, with NULLs too')
FROM (SELECT id, nullif(area, area * (id % 3)) AS area, nullif(district, 'district 1') AS district, floor, lift, noise
      FROM unsold WHERE id < 4200) f,
     LATERAL (SELECT bn.predict_number('prices', 'price', f.*) - sum(effect) FROM bn.explain('prices', 'price', NULL, f.*)) e (base);
SELECT is(array_agg(variable ORDER BY share DESC) FILTER (WHERE share > 0.03), '{area, district, lift}', 'importance finds the causes') || E'\n' ||
       test.near(sum(share), 1, 'and its shares sum to 1') FROM bn.importance('prices');
SELECT matches(bn.describe('prices'), '4000 rows.*predicts price.*area +\d+%  higher as it rises.*higher for district 3, lower for district 0.*rmse');
SELECT throws_like($$ SELECT bn.explain('prices', 'district', NULL, '{}') $$, '%not numeric%');

-- Who has one.
SELECT ok(NOT has_regression(bn.learn('plain', 'sold', target => 'price', options => '{"regressions": false}')), 'none on request');
SELECT ok(NOT has_regression(bn.learn('named', 'sold', target => 'price', algorithm => 'tan')), 'none with a named algorithm');
SELECT ok(NOT has_regression(bn.fit('fitted', 'sold', template => 'prices')), 'none from fit');
SELECT ok(NOT has_regression(bn.add_rows('plain', 'SELECT sold.* FROM sold, generate_series(1, 2)')), 'and none later');
SELECT is(bn.export(bn.import('copy', bn.export('prices', 'json')), 'json')::jsonb -> 'regressions',
          bn.export('prices', 'json')::jsonb -> 'regressions', 'JSON holds all of it');
SELECT ok(has_regression(bn.set_variable('copy', 'rain', '{"states": ["yes", "no"], "table": [0.5, 0.5]}')), 'it outlasts an unrelated edit');
SELECT ok(NOT has_regression(bn.set_variable('copy', 'lift', '{"parents": [], "table": [0.5, 0.5]}')), 'but gives way to one of its inputs');

SET LOCAL bn.max_threads = 1;
SELECT bn.learn('shuffled', 'SELECT price, lift, noise, district, floor, area FROM sold ORDER BY noise', target => 'price');
RESET bn.max_threads;
SELECT test.near(max(abs(bn.predict_number('prices', 'price', f.*) / bn.predict_number('shuffled', 'price', f.*) - 1)), 0,
                 'the order of rows and columns, and the threads, do not matter', 1e-6) FROM unsold f;

-- Inputs as they come.
CREATE TYPE grade AS ENUM ('poor', 'fair', 'good', 'fine', 'best');
CREATE TABLE orders AS
SELECT n AS id, ordered, ordered + delay * interval '1 day' AS shipped, 'shop ' || shop AS shop, (enum_range(NULL::grade))[grade] AS grade,
       CASE WHEN u(n, 5) > 0.2 THEN u(n, 6) END AS coupon,
       5 * delay + 20 * (extract(isodow FROM ordered) > 5)::int + 15 * (extract(hour FROM ordered) < 6)::int +
       10 * cos(extract(doy FROM ordered) / 58.1) + 20 * u(shop, 7) + 4 * grade + 10 * (u(n, 5) <= 0.2)::int AS cost
FROM generate_series(1, 9000) n,
     LATERAL (SELECT timestamp '2021-01-01' + u(n, 1) * interval '1000 days' AS ordered, 6 * u(n, 2) AS delay,
                     n % 1500 AS shop, 1 + floor(5 * u(n, 4))::int AS grade) draws;
SELECT bn.learn('costs', 'SELECT * FROM orders WHERE id <= 6000', target => 'cost', exclude => '{id}');
-- Each of the seven terms has a standard deviation of 4 or more.
SELECT cmp_ok(test.metric('costs', 'SELECT * FROM orders WHERE id > 6000', 'rmse'), '<', 2::float8,
              'the calendar, a delay, four rows to a shop, an order of labels and a NULL all count');

-- Classes.
CREATE TABLE known AS SELECT * FROM test.people(4, 1, 3000);
CREATE TABLE fresh AS SELECT * FROM test.people(4, 3001, 8000);
SELECT bn.learn('lapses', 'known', target => 'lapsed'), bn.learn('plans', 'known', target => 'plan');
SELECT cmp_ok(max(base) - min(base), '<', 1e-6::float8, 'effects add up to the log-odds less one base: ' || model)
FROM (VALUES ('lapses'::regclass, 'lapsed', 'true'), ('plans', 'plan', 'basic'), ('lapses', 'plan', 'basic')) q (model, variable, state),
     fresh f, bn.predict_probability(model, variable, state, f.*) p,
     LATERAL (SELECT ln(p / (1 - p)) - sum(effect) FROM bn.explain(model, q.variable, state, f.*)) e (base)
WHERE id < 3100 GROUP BY model, variable;

CREATE TABLE scored AS SELECT lapsed, bn.predict_probability('lapses', 'lapsed', 'true', f.*) AS risk FROM fresh f;
CREATE TABLE listed AS SELECT * FROM bn.thresholds('lapses', 'fresh', 'true');
SELECT test.near(count(*), 100, 'about a hundred thresholds', 3) || E'\n' ||
       is(max(recall), 1::float8, 'down to the last row') FROM listed;
SELECT is_empty($$
  SELECT listed.* FROM listed,
    LATERAL (SELECT count(*), avg(lapsed::int), sum(lapsed::int) FROM scored WHERE risk >= threshold) c (rows, rate, found),
    (SELECT avg(lapsed::int), sum(lapsed::int) FROM scored) a (usual, positives)
  WHERE flagged <> rows OR abs(precision - rate) + abs(recall - found::float8 / positives) + abs(lift - rate / usual) > 1e-9
$$, 'each is what a query finds');
SELECT results_eq($$ SELECT * FROM bn.thresholds('lapses', 'fresh', 'true', group_by => 'id', order_by => 'id') $$, 'TABLE listed',
                  'rows are flagged one by one, whatever their entity');
SELECT throws_like($$ SELECT bn.thresholds('lapses', 'fresh', 'true', group_by => 'nobody') $$, '%"nobody"%');
SELECT throws_like($$ SELECT bn.thresholds('lapses', 'SELECT * FROM fresh WHERE NOT lapsed', 'true') $$, 'no row of the source has "true"%');
SELECT throws_like($$ SELECT bn.importance(bn.learn('aimless', 'known')) $$, 'the model has no target');
SELECT test.near(test.metric('lapses', 'fresh', 'average_precision'), avg(found::float8 / flagged), 'average precision', 1e-6)
FROM (SELECT lapsed, sum(lapsed::int) OVER down AS found, count(*) OVER down AS flagged FROM scored WINDOW down AS (ORDER BY risk DESC)) s
WHERE lapsed;
SELECT test.within(test.metric('prices', 'unsold', 'mae'), avg(abs(guess - price)), 1e-9, 'mae') || E'\n' ||
       test.near(test.metric('prices', 'unsold', 'r2'), 1 - avg((guess - price) ^ 2) / var_pop(price), 'r2') || E'\n' ||
       test.near(test.metric('prices', 'unsold', 'coverage_90'), avg((price BETWEEN low AND high)::int), 'coverage_90')
FROM unsold f, bn.predict_number('prices', 'price', f.*) guess, bn.predict_quantile('prices', 'price', 0.05, f.*) low,
     bn.predict_quantile('prices', 'price', 0.95, f.*) high;

-- Past memory.
SET LOCAL bn.memory_limit = '12MB';
SELECT bn.learn('sampled', 'SELECT area + k / 100.0 AS area, district, lift, price * (0.9 + u(id, k) / 5) AS price FROM flats, generate_series(1, 40) k',
                target => 'price', options => '{"find_entities": false}');
RESET bn.memory_limit;
SELECT ok(settings ? 'sample_rows', 'a table past memory is sampled') FROM bn.models WHERE name = 'sampled'::regclass;
SELECT cmp_ok(avg(abs(bn.predict_number('sampled', 'price', f.*) / fair - 1)), '<', 0.03::float8, 'and its regression learns from the sample')
FROM unsold f;

-- Each column copies one other or is noise, which a network says in full.
SELECT format('CREATE TABLE copies AS SELECT %s FROM generate_series(1, 6500) n',
              string_agg(format('floor(3 * u(n, CASE WHEN u(n, %s) < 0.6 THEN %s ELSE %s END)) AS c%3$s', 20 + i, i - i % 2, i), ', ')) AS statement
FROM generate_series(2, 17) i \gset
:statement;
SELECT ok(NOT has_regression(bn.learn('copied', 'copies')), 'categories that a network explains get no regressions');

SELECT * FROM finish();
ROLLBACK;
