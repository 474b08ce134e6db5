-- A model of each mode, and a view over each function that only reads a model.
CREATE SCHEMA test;
\ir ../../sql/support/50_every_function.sql
CALL test.prepare_calls();

SELECT 'CREATE VIEW every_answer (function, mode, answer) AS VALUES ' ||
       string_agg(format('(%L, %L, (%s))', function, mode, test.query(function, arguments)), ', ')
FROM test.examples JOIN pg_proc ON proname = function AND pronamespace = 'bn'::regnamespace
WHERE provolatile <> 'v'
\gexec

DROP SCHEMA test CASCADE;
