-- A working call of each function in each mode that it has, built from the catalog, so that a test
-- can cover all of them.

CREATE PROCEDURE test.prepare_specimen() LANGUAGE plpgsql AS $$
BEGIN
  CREATE TABLE specimens AS
  SELECT (ARRAY['red', 'blue'])[1 + n % 2] AS colour, n % 2 + n % 5 / 4 AS level, n % 3 = 0 AS heavy
  FROM generate_series(1, 40) n;
  PERFORM bn.fit('specimen', 'specimens', 'colour -> level, heavy -> level');
END $$;

-- Makes the tables and the models that the calls use. All their names begin with `specimen`.
CREATE PROCEDURE test.prepare_calls() LANGUAGE plpgsql SET client_min_messages = error AS $$
BEGIN
  CALL test.prepare_specimen();
  CREATE TABLE specimen_rows AS SELECT * FROM bn.probabilities('specimen');
  CREATE TABLE specimen_numbers AS
  SELECT sin(n) AS colour, sin(n) + cos(n * n) AS level, cos(7 * n) AS heavy FROM generate_series(1, 40) n;
  CREATE TABLE specimen_days AS
  SELECT (ARRAY['red', 'blue'])[1 + n / 7 % 2] AS colour, n / 7 % 2 + 2 * size + sin(n * n) / 9 AS level,
         n % 7 < 2 AS heavy, size, size + (1 + n * n % 11) / 50.0 AS bound, n / 8 AS plot, n % 8 AS day
  FROM generate_series(0, 159) n, sin(n / 2.0::float8) size;
  CREATE TABLE specimen_weeks AS SELECT plot, day, level, heavy FROM specimen_days WHERE plot < 3;
  CREATE TABLE specimen_plans AS SELECT plot, 8 AS day, true AS heavy FROM specimen_weeks WHERE day = 0;

  PERFORM bn.learn('specimen_regressed', 'specimen_days', 'level', group_by => 'plot', order_by => 'day');
  PERFORM bn.fit('specimen_mixed', 'specimen_days', 'colour -> level, size -> level, heavy', data => 'mixed');
  PERFORM bn.fit('specimen_gaussian', 'specimen_numbers', 'colour -> level, heavy', data => 'gaussian');
  PERFORM bn.learn('specimen_series', 'specimen_days', 'level', '{size, heavy}', group_by => 'plot', order_by => 'day', lags => 1);
  PERFORM bn.import('specimen_choice', bn.export('specimen'));
  PERFORM bn.set_variable('specimen_choice', 'keep', '{"kind": "decision", "states": [false, true], "parents": ["colour"]}');
  PERFORM bn.set_variable('specimen_choice', 'gain', '{"kind": "utility", "parents": ["keep"], "values": [0, 1], "times": "level"}');
END $$;

CREATE TABLE test.arguments AS
SELECT proname::text AS function, name, type::regtype,
       place <= pronargs - pronargdefaults OR name IN ('structure', 'future') OR
       (proname, name) IN (('importance', 'variable'), ('thresholds', 'target'), ('effect', 'adjust')) AS required,
       coalesce(pg_get_function_arg_default(oid, place::int) ~ '^NULL', false) AS is_null_by_default
FROM pg_proc, unnest(proargtypes::oid[], proargnames[:pronargs]) WITH ORDINALITY a (type, name, place)
WHERE pronamespace = 'bn'::regnamespace AND proname NOT LIKE 'network\_%';

-- A function has a mode if it needs a model, or takes one of the mode's `settings`.
CREATE TABLE test.modes (mode, model, source, settings) AS VALUES
  ('plain', 'specimen', 'specimens', '{}'::jsonb),
  ('regressions', 'specimen_regressed', 'specimen_days', '{"target": "level", "group_by": "plot", "order_by": "day"}'),
  ('mixed', 'specimen_mixed', 'specimen_days', '{"data": "mixed"}'),
  ('gaussian', 'specimen_gaussian', 'specimen_numbers', '{"data": "gaussian"}'),
  ('series', 'specimen_series', 'specimen_weeks', '{"lags": 1, "group_by": "plot", "order_by": "day"}'),
  ('decisions', 'specimen_choice', 'specimens', '{}');

CREATE FUNCTION test.example_value(argument test.arguments, mode test.modes) RETURNS text LANGUAGE sql AS $$
  SELECT CASE
    WHEN mode.settings ? name THEN quote_literal(mode.settings ->> name)
    WHEN type = 'regclass'::regtype THEN quote_literal(mode.model)
    WHEN name IN ('model', 'name') THEN $v$'made'$v$
    WHEN name = 'source' AND function = 'define' THEN $v$'specimen_rows'$v$
    WHEN name IN ('source', 'before', 'after') THEN quote_literal(mode.source)
    WHEN name = 'future' THEN $v$'specimen_plans'$v$
    WHEN name = 'structure' AND mode.mode = 'series' THEN $v$'level[-1] -> level, heavy'$v$
    WHEN name = 'structure' THEN $v$'colour -> level, heavy'$v$
    WHEN name = 'content' THEN $v$'{"variables": [{"name": "a", "states": [0], "table": [1]}]}'$v$
    WHEN name = 'variable' AND function = 'set_variable' THEN $v$'extra'$v$
    WHEN name = 'definition' THEN $v$'{"states": [0, 1, 2], "table": [0.5, 0.5, 0]}'$v$
    WHEN name = 'event' THEN $v$'{"level": {"gte": 1}}'$v$
    WHEN name = 'input' THEN format($v$jsonb_populate_record(NULL::%s, '{"heavy": 1, "size": 0.5}')$v$, mode.source)
    WHEN name = 'rowtype' THEN 'NULL::' || mode.source
    WHEN name = 'adjust' THEN $v$'{heavy}'$v$
    WHEN name = 'cuts' THEN $v$'{1, 2}'$v$
    WHEN name = 'quantile' THEN '0.5'
    WHEN name = 'state' THEN $v$'1'$v$
    WHEN name IN ('n', 'value', 'steps', 'replicates', 'folds') THEN '3'
    WHEN name IN ('x', 'cause') AND type = 'text'::regtype THEN $v$'colour'$v$
    WHEN name IN ('x', 'variables') THEN $v$'{colour}'$v$
    WHEN type = 'text'::regtype THEN $v$'level'$v$
    WHEN type = 'text[]'::regtype THEN $v$'{level}'$v$
  END
  FROM (SELECT (argument).*) named
$$;

CREATE FUNCTION test.is_refused(function text, mode text) RETURNS boolean LANGUAGE sql RETURN CASE
  WHEN function IN ('forecast', 'track', 'unroll') THEN mode <> 'series'
  WHEN function IN ('decide', 'policy', 'value_of_observing') THEN mode <> 'decisions'
  WHEN mode = 'series' THEN function NOT IN (
    'learn', 'fit', 'cross_validate', 'add_rows', 'evaluate', 'export', 'variables', 'model_summary', 'arcs',
    'probabilities', 'coefficients', 'draw', 'draw_around', 'describe')
  WHEN mode = 'regressions' THEN function IN ('adjustment_sets', 'causal_effect')
  WHEN mode IN ('mixed', 'gaussian') THEN (function, mode) = ('joint', 'gaussian') OR function IN (
    'causal_effect', 'drift', 'junction_tree', 'sensitivity', 'thresholds', 'value_of_information')
  ELSE false END;

-- `arguments` are SQL expressions by name.
CREATE TABLE test.calls AS
SELECT function, mode, jsonb_object_agg(name, test.example_value(argument, modes)) AS arguments,
       test.is_refused(function, mode)
FROM test.arguments argument, test.modes
WHERE required OR settings ? name OR name IN ('replicates', 'folds')
GROUP BY function, mode
HAVING mode = 'plain' OR bool_or(type = 'regclass'::regtype OR settings ? name AND (mode <> 'series' OR name = 'lags'));

CREATE VIEW test.examples AS SELECT function, mode, arguments FROM test.calls WHERE NOT is_refused;

CREATE FUNCTION test.call(function text, arguments jsonb) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT format('bn.%I(%s)', function, string_agg(format('%I => %s', key, value), ', '))
          FROM jsonb_each_text(arguments));
END $$;

-- A query for a digest of all that the call returns.
CREATE FUNCTION test.query(function text, arguments jsonb) RETURNS text LANGUAGE sql
RETURN format('SELECT md5(ARRAY(SELECT %s::text)::text)', test.call(function, arguments));

-- Like test.error_of, but undoes a statement that succeeds too.
CREATE FUNCTION test.attempt(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  outcome text;
BEGIN
  outcome := test.error_of(statement);
  RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
  RETURN outcome;
END $$;

GRANT SELECT ON test.arguments, test.examples TO PUBLIC;
