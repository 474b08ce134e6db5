-- How a model's table is found, locked and read.
BEGIN;
SELECT no_plan();
SET client_min_messages = error;
SELECT test.sprinkler(), test.clinic(), test.sprinkler_rows('lawns (2024) *', 50);
CREATE ROLE model_keeper;
CREATE ROLE model_reader;
GRANT CREATE ON SCHEMA public TO model_keeper;
GRANT SELECT ON sprinkler, clinic TO PUBLIC;

SELECT lives_ok($$ SELECT bn.learn('lawn', 'public."lawns (2024) *"') $$,
  'a quoted part of a source''s name may hold any character');
SELECT lives_ok($$ SELECT bn.learn('same_lawn', 'SELECT*FROM"lawns (2024) *"') $$,
  'and a query needs no blanks');
DROP TABLE lawn, same_lawn;
SELECT matches(test.error_of($$ SELECT bn.learn('My Model', 'lawns') $$), '^22023: "My Model" .*double quotes',
  'a model''s name with a blank is told to use quotes');
SELECT matches(test.error_of($$ SELECT bn.learn('lawn', 'My Lawns') $$), '^42601: .*double quotes',
  'and so is a source''s');

SET ROLE model_keeper;
CREATE FUNCTION only_for_keeper() RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF current_user <> 'model_keeper' THEN RAISE 'the keeper''s function ran as %', current_user; END IF;
  RETURN true;
END $$;
CREATE TABLE emptied (network bn.network);
CREATE INDEX ON emptied ((1)) WHERE only_for_keeper();
SELECT test.sprinkler('under_policy');
ALTER TABLE under_policy ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY keeper ON under_policy USING (only_for_keeper());
CREATE UNLOGGED TABLE not_logged AS SELECT network FROM clinic;
GRANT SELECT ON emptied, under_policy, not_logged TO PUBLIC;
CREATE VIEW listed AS SELECT string_agg(name::text, ' ' ORDER BY name::text) FROM bn.models;
GRANT SELECT ON listed TO PUBLIC;
SELECT is((TABLE listed), 'clinic not_logged sprinkler under_policy', 'an owner lists a model under its policy');
SET ROLE model_reader;
SELECT is((TABLE listed), 'clinic not_logged sprinkler', 'listing runs no policy of another role');
RESET ROLE;
SELECT is((TABLE listed), 'clinic not_logged sprinkler under_policy', 'nor an index expression, as a superuser');

CREATE POLICY everyone ON sprinkler USING (true);
ALTER TABLE sprinkler ENABLE ROW LEVEL SECURITY;
GRANT UPDATE ON sprinkler TO model_reader;
SET ROLE model_reader;
DECLARE earlier CURSOR FOR SELECT count(*) FROM bn.variables('sprinkler');
SELECT bn.import('sprinkler', bn.export('clinic'), replace => true);
SELECT results_eq('earlier'::refcursor, '{4}'::bigint[], 'under a policy too, a cursor keeps the model of its snapshot');
RESET ROLE;

SAVEPOINT demo;
\ir ../../examples/customers.sql
SELECT bn.learn('churn', 'customers', target => 'churned');
SELECT pg_column_size(network) AS demo_bytes FROM churn \gset
ROLLBACK TO demo;
SELECT cmp_ok(:demo_bytes, '<=', 75 * 1024, 'each update of the demo''s model rewrites at most 75 kB');

SELECT bn.import('large', jsonb_build_object('variables', jsonb_build_array(jsonb_build_object(
  'name', 'a', 'states', jsonb_agg(repeat('x', 100) || n), 'table', jsonb_agg(1.0 / 20000))))::text)
FROM generate_series(1, 20000) n;
SET bn.memory_limit = '1MB';
SELECT is((TABLE listed), 'clinic not_logged sprinkler under_policy', 'a model past the memory limit does not stop the list');

SELECT * FROM finish();
ROLLBACK;
