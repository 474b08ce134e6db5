-- Every function that a parallel query may call answers there as it does in one process.
BEGIN;
SELECT no_plan();
SET LOCAL client_min_messages = error;
SET LOCAL max_parallel_workers_per_gather = 0;
CALL test.prepare_calls();

CREATE FUNCTION answer_to(query text, OUT answer text, OUT process int) LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
  EXECUTE query INTO answer;
  process := pg_backend_pid();
END $$;

CREATE TABLE serial AS
SELECT function, mode, proparallel, query, answer, process
FROM test.examples JOIN pg_proc ON proname = function AND pronamespace = 'bn'::regnamespace AND proparallel <> 'u',
     test.query(function, arguments || CASE provolatile WHEN 'v' THEN '{"seed": 1}' ELSE '{}' END::jsonb) query,
     answer_to(query);

SET LOCAL max_parallel_workers_per_gather = 1;
SELECT set_config(name, 'on', true) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query') \gset
CREATE TABLE parallel AS SELECT function, mode, again.* FROM serial, answer_to(query) again WHERE proparallel = 's';
-- pg_backend_pid keeps the query in the leader, which is in parallel mode all the same.
CREATE TABLE restricted AS
SELECT function, mode, again.*, pg_backend_pid() FROM serial, answer_to(query) again WHERE proparallel = 'r';

SELECT is_empty('SELECT FROM parallel JOIN serial USING (process)', 'a worker makes the safe calls');
SELECT bag_eq('SELECT function, mode, answer FROM parallel UNION ALL SELECT function, mode, answer FROM restricted',
              'SELECT function, mode, answer FROM serial', 'the answers are the same');

SELECT * FROM finish();
ROLLBACK;
