-- Rows that come in pieces, or do not fit in memory, give about the model of one fit in memory.
BEGIN;
SELECT no_plan();
SET client_min_messages = warning;

CREATE FUNCTION mean_gap(one regclass, other regclass, method text = NULL) RETURNS float8 LANGUAGE plpgsql AS $$
BEGIN
  RETURN avg(abs(bn.predict_probability(one, 'lapsed', 'true', newcomers.*, method) -
                 bn.predict_probability(other, 'lapsed', 'true', newcomers.*, method))) FROM newcomers;
END $$;

CREATE FUNCTION check_pieces(seed int) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  arcs constant text := 'income -> lapsed, score -> lapsed, lapsed -> region, income -> plan, age -> visits';
  done int := 100 + floor(900 * test.hashed_uniform(seed, 0));
  piece int;
BEGIN
  CREATE TABLE known AS SELECT * FROM test.people(seed, 1, 6000);
  UPDATE known SET lapsed = NULL WHERE id % 7 = 0 OR (seed % 2 = 0 AND id < 1000 AND id % 5 > 0);
  CREATE TABLE newcomers AS SELECT * FROM test.people(seed, 10001, 13000);
  PERFORM bn.fit('in_pieces', 'SELECT * FROM known WHERE id <= ' || done, arcs);
  PERFORM bn.fit('cut_by_hand', 'SELECT * FROM known WHERE id <= ' || done, arcs, variables =>
                 '{"income": {"cuts": [2e4, 4e4, 8e4]}, "score": {"cuts": [0.3, 0.6]}, "age": {"cuts": [40, 60]}}');
  WHILE done < 6000 LOOP
    piece := ceil(3000 ^ test.hashed_uniform(done, seed));
    PERFORM bn.add_rows(model, format('SELECT * FROM known WHERE id > %s AND id <= %s', done, done + piece))
    FROM unnest('{in_pieces, cut_by_hand}'::text[]::regclass[]) model;
    done := done + piece;
  END LOOP;
  PERFORM bn.fit('at_once', 'known', template => 'cut_by_hand');
  PERFORM bn.fit('afresh', 'known', arcs);
  RETURN NEXT is(training_rows, 6000::float8, format('seed %s: the pieces add up', seed)) FROM bn.models WHERE name = 'in_pieces'::regclass;
  RETURN NEXT test.near(mean_gap('cut_by_hand', 'at_once'), 0, format('seed %s: pieces predict as one fit with the same bins', seed), 0.01);
  RETURN NEXT test.within(pieces.value, whole.value, 0.03, format('seed %s: and as well where both choose their bins', seed))
  FROM bn.evaluate('in_pieces', 'newcomers', 'lapsed') pieces JOIN bn.evaluate('afresh', 'newcomers', 'lapsed') whole USING (metric)
  WHERE metric = 'log_loss';
  -- The rows of a bin that was divided later are gone, so its halves start out alike.
  RETURN NEXT test.near(mean_gap('in_pieces', bn.fit('at_once', 'known', template => 'in_pieces', replace => true)), 0,
                        format('seed %s: and nearly as one fit with the bins that they ended with', seed), 0.015);
  DROP TABLE known, newcomers, in_pieces, cut_by_hand, at_once, afresh;
END $$;

SELECT check_pieces(seed) FROM generate_series(1, 6) seed;

CREATE FUNCTION check_small_memory(seed int) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  source text := CASE WHEN seed % 2 = 0 THEN 'known' ELSE
    'SELECT known.*, n AS order_number FROM known, generate_series(1, 1 + id % 6) n' END;
BEGIN
  CREATE TABLE known AS SELECT * FROM test.people(seed, 1, CASE WHEN seed % 2 = 0 THEN 60000 ELSE 20000 END);
  CREATE TABLE newcomers AS SELECT * FROM test.people(seed, 100001, 103000);
  PERFORM bn.learn('roomy', source, target => 'lapsed');
  SET LOCAL bn.memory_limit = '12MB';
  PERFORM bn.learn('cramped', source, target => 'lapsed');
  PERFORM bn.fit('cramped_fit', source, template => 'roomy');
  RESET bn.memory_limit;
  RETURN NEXT ok(settings ? 'sample_rows', format('seed %s: the rows did not fit', seed)) FROM bn.models WHERE name = 'cramped'::regclass;
  RETURN NEXT test.within(test.metric('cramped', 'newcomers'), test.metric('roomy', 'newcomers'), 0.02, format('seed %s: learning', seed));
  RETURN NEXT test.near(mean_gap('cramped_fit', 'roomy', 'auto'), 0, format('seed %s: fitting', seed), 0.003);
  RETURN NEXT test.within(bn.predict_number('cramped', 'income', '{}'), bn.predict_number('roomy', 'income', '{}'), 0.002,
                          format('seed %s: bin means', seed));
  DROP TABLE known, newcomers, roomy, cramped, cramped_fit;
END $$;

SELECT check_small_memory(seed) FROM generate_series(1, 2) seed;

SELECT * FROM finish();
ROLLBACK;
