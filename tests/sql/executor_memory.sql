-- A function that one query calls again and again leaves nothing in that query's memory.
BEGIN;
SELECT no_plan();
SET client_min_messages = warning;
SET jit = off;
CALL test.prepare_calls();

CREATE FUNCTION backend_bytes() RETURNS numeric LANGUAGE sql VOLATILE
  AS 'SELECT sum(used_bytes) FROM pg_backend_memory_contexts';

-- `model` depends on the outer row, so that the call is repeated for each.
CREATE FUNCTION bytes_per_call(function text, arguments jsonb, shape text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
  model text := format('(%s::regclass::oid::int8 + 0 * step)::oid', arguments ->> 'model');
  used numeric[];
BEGIN
  EXECUTE format('
    SELECT array_agg(backend_bytes()) FROM generate_series(1, 30) step
    WHERE CASE WHEN (SELECT count(*) FROM %s) >= 0 THEN step %% 10 = 0 END',
    format(shape, test.call(function, arguments || jsonb_build_object('model', model)))) INTO used;
  RETURN (used[3] - used[2]) / 10;
END $$;

SELECT cmp_ok(bytes_per_call(function, arguments, shape), '<', 8::numeric, mode || ': ' || format(shape, function))
FROM test.examples JOIN pg_proc ON proname = function AND pronamespace = 'bn'::regnamespace,
     unnest(ARRAY['%s', '(SELECT %s OFFSET 0) AS results WHERE results IS DISTINCT FROM NULL']) shape
WHERE proargnames[1] = 'model' AND proparallel <> 'u';

SELECT * FROM finish();
ROLLBACK;
