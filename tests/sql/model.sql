BEGIN;
SELECT no_plan();
SET client_min_messages = warning;
SELECT test.sprinkler(), test.clinic();
CREATE FUNCTION first_variable(model regclass) RETURNS text LANGUAGE sql STABLE
  AS $$ SELECT variable FROM bn.variables(model) LIMIT 1 $$;

SELECT col_type_is('sprinkler', 'network', 'bn.network');
SELECT matches(test.error_of('INSERT INTO sprinkler SELECT network FROM clinic'), '^23505', 'a model has one row');
SELECT is((SELECT bn.network_send(network::text::bn.network) FROM clinic), (SELECT bn.network_send(network) FROM clinic),
  'the text form is lossless');
SELECT matches(test.error_of($$ SELECT '{"variables": [{"name": "a", "states": ["x", "y"], "table": [0.9, 0.9]}]}'::bn.network $$),
  '^22P02', 'text input is validated');
SELECT results_eq($$ SELECT name::text, variables, arcs, parameters FROM bn.models ORDER BY 1 $$,
  $$ VALUES ('clinic', 6, 4, 13::float8), ('sprinkler', 4, 4, 9) $$, 'bn.models lists the models');

CREATE SCHEMA "Odd ""schema""";
SELECT is(first_variable(test.sprinkler('"Odd ""schema"""."a.b; --"')), 'cloudy',
  'a model with an odd name is usable in the statement that makes it');

CREATE VIEW dependent AS SELECT * FROM bn.variables('sprinkler');
CREATE TABLE original AS SELECT network FROM sprinkler;
SELECT is(bn.import('sprinkler', bn.export('clinic', 'json'), replace => true), 'sprinkler'::regclass, 'replacing keeps the table');
SELECT is((SELECT count(*) FROM dependent), 6::bigint, 'and views see the new model');
SELECT is(first_variable('original'), 'cloudy', 'a copy of a model can be queried');
SELECT matches(test.error_of($$ SELECT bn.import('original', bn.export('clinic', 'json'), replace => true) $$),
  '^42809', 'but only a model''s own table is replaced');

-- One expression of a PL/pgSQL loop keeps its state from statement to statement.
CREATE FUNCTION watch_changes() RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  seen text[];
BEGIN
  FOR step IN 1..4 LOOP
    BEGIN
      IF step = 2 THEN UPDATE sprinkler SET network = (SELECT network FROM original); END IF;
      IF step = 4 THEN TRUNCATE sprinkler; INSERT INTO sprinkler SELECT network FROM original; END IF;
      seen := seen || (bn.export('sprinkler', 'bif') LIKE '%cloudy%')::text;
      IF step = 2 THEN RAISE division_by_zero; END IF;
    EXCEPTION WHEN division_by_zero THEN
    END;
  END LOOP;
  RETURN seen;
END $$;
SELECT is(watch_changes(), '{false, true, false, true}', 'updates, rollbacks and TRUNCATE are seen at once');

DECLARE earlier CURSOR FOR SELECT first_variable('sprinkler');
SELECT bn.import('sprinkler', bn.export('clinic', 'json'), replace => true);
SELECT results_eq('earlier'::refcursor, '{cloudy}'::text[], 'a cursor keeps the model of its snapshot');

INSERT INTO original SELECT network FROM clinic;
DELETE FROM clinic;
SELECT matches(test.error_of(format('SELECT bn.variables(%s)', model)), expected, 'variables of ' || model)
FROM (VALUES ('NULL', '^22004'), ('''pg_class''', '^42809: .*is not a model'), ('1', '^42704: there is no table'),
             ('''original''', 'more than one model'), ('''clinic''', 'has no row')) cases(model, expected);
SELECT is((SELECT count(*) FROM bn.models), 2::bigint, 'bn.models passes over such tables');

SELECT * FROM finish();
ROLLBACK;
