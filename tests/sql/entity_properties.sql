-- However a table repeats or weighs its people, the model is about as good as the clean table's.
BEGIN;
SELECT no_plan();
SET client_min_messages = warning;

CREATE FUNCTION check_seed(seed int) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  people int := 600 + floor(2400 * test.hashed_uniform(seed, 0));
  facts constant text := 'income, score, age, region, plan, visits, lapsed';
  clean float8;
  loss float8;
  kind text;
  source text;
  later text;
BEGIN
  CREATE TABLE known AS SELECT * FROM test.people(seed, 1, people);
  CREATE TABLE newcomers AS SELECT * FROM test.people(seed, people + 1, people + 4000);
  CREATE TABLE orders AS
  SELECT id, round(100 * test.hashed_uniform(10 * id + n, seed)::numeric, 2) AS amount,
         test.hashed_uniform(10 * id + n, -seed) < 0.3 AS online
  FROM generate_series(1, people + 4000) id, generate_series(1, 1 + floor(6 * test.hashed_uniform(id, seed))::int) n;
  PERFORM bn.learn('clean', format('SELECT %s FROM known', facts), target => 'lapsed');

  FOR kind, source IN VALUES
    ('repeated rows', format('SELECT %s FROM %%s, generate_series(1, %s)', facts, 2 + seed % 4)),
    ('a join with its key', 'SELECT * FROM %s JOIN orders USING (id)'),
    ('a join without its key', format('SELECT %s, amount, online FROM %%s JOIN orders USING (id)', facts))
  LOOP
    later := format(source, 'newcomers');
    source := format(source, 'known');
    loss := test.metric(bn.learn('repeated', source, target => 'lapsed', replace => true), later);
    RETURN NEXT test.within(loss, test.metric('clean', later), 0.1, format('seed %s, %s: the loss', seed, kind));
    RETURN NEXT test.within(value, loss, 0.1, format('seed %s, %s: cross-validation', seed, kind))
    FROM bn.cross_validate(source, 'lapsed') WHERE metric = 'log_loss';
  END LOOP;

  -- The weights move the base rate on purpose, so the clean model's odds are moved alike.
  FOR kind IN VALUES ('3'), ('2.5') LOOP
    source := format('SELECT %s, CASE WHEN lapsed THEN %s ELSE 1 END AS w FROM %%s', facts, kind);
    PERFORM bn.learn('repeated', format(source, 'known'), target => 'lapsed', weight => 'w', replace => true);
    SELECT -sum(w * ln(CASE WHEN lapsed THEN w * p ELSE 1 - p END / (kind::float8 * p + 1 - p))) / sum(w),
           -sum(w * ln(CASE WHEN lapsed THEN q ELSE 1 - q END)) / sum(w)
    INTO clean, loss
    FROM (SELECT lapsed, CASE WHEN lapsed THEN kind::float8 ELSE 1 END AS w,
                 bn.predict_probability('clean', 'lapsed', 'true', newcomers.*) AS p,
                 bn.predict_probability('repeated', 'lapsed', 'true', newcomers.*) AS q
          FROM newcomers) scored;
    RETURN NEXT test.within(loss, clean, 0.1, format('seed %s, a class of weight %s: the loss', seed, kind));
    RETURN NEXT test.within(value, loss, 0.1, format('seed %s, a class of weight %s: cross-validation', seed, kind))
    FROM bn.cross_validate(format(source, 'known'), 'lapsed', weight => 'w') WHERE metric = 'log_loss';
  END LOOP;
  DROP TABLE known, newcomers, orders, clean, repeated;
END $$;

SELECT check_seed(seed) FROM generate_series(1, 6) seed;

-- Plain categories, no key, and a few people with most of the rows.
CREATE FUNCTION check_uneven(seed int) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  answers constant text := (SELECT string_agg(format('floor(3 * test.hashed_uniform(id, %s))::int AS q%s', 100 * seed + n, n), ', ')
                            FROM generate_series(1, 8) n);
  people constant text := format('SELECT region, plan, lapsed, %s FROM test.people(%s, %%s, %%s)', answers, seed);
  source constant text := format(people, 1, 3000) || format(', generate_series(1, least(3000, 1 / test.hashed_uniform(id, -%s))::int)', seed);
  later constant text := format(people, 3001, 7000);
  loss constant float8 := test.metric(bn.learn('repeated', source, target => 'lapsed'), later);
BEGIN
  RETURN NEXT test.within(loss, test.metric(bn.learn('clean', format(people, 1, 3000), target => 'lapsed'), later), 0.1,
                          format('seed %s, uneven repeats: the loss', seed));
  RETURN NEXT test.within(value, loss, 0.1, format('seed %s, uneven repeats: cross-validation', seed))
  FROM bn.cross_validate(source, 'lapsed') WHERE metric = 'log_loss';
  DROP TABLE clean, repeated;
END $$;

SELECT check_uneven(seed) FROM generate_series(1, 3) seed;

-- A number that varies within a person spreads that person over many cells of a table.
SELECT cmp_ok(avg(value), '<', 0.72::float8, 'a few large entities with unrelated facts score as guessing does')
FROM generate_series(1, 8) seed, bn.cross_validate(format($$
  SELECT id, 'c' || id / 2 AS country, test.hashed_uniform(id, %1$s) < 0.5 AS lapsed, test.hashed_uniform(id, -%1$s) < 0.2 AS business,
         test.hashed_uniform(100 * id + n, %1$s) AS amount
  FROM generate_series(1, 60) id, generate_series(1, 40) n$$, seed), 'lapsed', group_by => 'id')
WHERE metric = 'log_loss';

SELECT * FROM finish();
ROLLBACK;
