BEGIN;
SELECT no_plan();

SELECT function_returns('bn', 'define', ARRAY['text', 'text', 'boolean'], 'regclass');
SELECT function_returns('bn', 'set_variable', ARRAY['regclass', 'text', 'jsonb'], 'regclass');

CREATE FUNCTION entry(model regclass, name text) RETURNS jsonb LANGUAGE sql AS $$
  SELECT entry - 'name' FROM jsonb_array_elements(bn.export(model)::jsonb -> 'variables') entry
  WHERE entry ->> 'name' = name
$$;

-- define
CREATE TABLE beliefs (variable text, state text, given jsonb, probability numeric);
INSERT INTO beliefs VALUES
  ('rain', 'yes', NULL, 0.2), ('rain', 'no', '{}', 0.8),
  ('lawn', 'green', '{"rain": "no"}', 0.4), ('lawn', 'brown', '{"rain": "no"}', 0.6),
  ('lawn', 'brown', '{"rain": true}', 0.1), ('lawn', 'green', '{"rain": "yes"}', 0.9);

SELECT is(bn.define('garden', 'beliefs')::text, 'garden', 'define returns the model');
SELECT is(entry('garden', 'lawn'),
          '{"states": ["green", "brown"], "parents": ["rain"], "table": [[0.9, 0.1], [0.4, 0.6]]}',
          'rows are placed by label');

SELECT is(entry(bn.define('die', $$
  SELECT 'die' AS "Variable", face AS state, NULL::json AS given, '0.25' AS probability,
         -face AS ordinal
  FROM generate_series(1, 4) face $$), 'die') -> 'states',
  '["4", "3", "2", "1"]', 'ordinal sorts the states, and columns have any fitting type');

SELECT test.clinic();
SELECT bn.define('copy', $$ SELECT * FROM bn.probabilities('clinic') ORDER BY probability $$);
SELECT set_eq($$ SELECT variable, state, given, probability, ordinal FROM bn.probabilities('copy') $$,
              $$ SELECT variable, state, given, probability, ordinal FROM bn.probabilities('clinic') $$,
              'define takes the rows of probabilities, in any order');

CREATE FUNCTION define_error(source text) RETURNS text LANGUAGE sql AS $$
  SELECT test.error_of(format('SELECT bn.define(''m'', %L)', source))
$$;
SELECT matches(define_error(source), pattern, pattern) FROM (VALUES
  ('SELECT * FROM beliefs WHERE probability <> 0.6',
   'variable "lawn": the row for "rain" = "no" has no probability for "brown"'),
  ('TABLE beliefs UNION ALL TABLE beliefs', 'variable "rain": the row has two probabilities for'),
  ('SELECT variable, state, given, -probability AS probability FROM beliefs', 'holds -0.2'),
  ('SELECT variable, state, given, 0.4 AS probability FROM beliefs', 'sums to 0.8, not 1'),
  ($$SELECT variable, state, given, 'half' AS probability FROM beliefs$$, 'row 1 .* not a number'),
  ('SELECT variable, NULL AS state, given, probability FROM beliefs', 'row 1 .* state is NULL'),
  ($$SELECT * FROM beliefs WHERE variable = 'lawn'$$, 'variable "rain" is not declared'),
  ($$SELECT 'a' AS variable, 'x' AS state, '{"a": "x"}' AS given, 1 AS probability$$,
   'cycle: "a" -> "a"'),
  ($$SELECT variable, state, 'rain=no' AS given, probability FROM beliefs$$, 'not valid JSON'),
  ('SELECT variable, state FROM beliefs', '^42704: the source has no column "given"'),
  ('SELECT * FROM beliefs WHERE false', 'the source has no rows'),
  ('absent', '^42P01')) cases (source, pattern);
SELECT throws_ok($$ SELECT bn.define(NULL, 'beliefs') $$, '22004');
SELECT throws_ok($$ SELECT bn.define('m', NULL) $$, '22004');
SELECT throws_ok($$ SELECT bn.define('garden', 'beliefs') $$, '42P07');
SELECT hasnt_table('m', 'a failed define leaves nothing');

-- set_variable
SELECT is(bn.set_variable('garden', 'mud', '{"states": ["no", "yes"],
            "noisy_or": {"effects": {"rain": 0.75}, "leak": 0.1}}'), 'garden'::regclass,
          'set_variable returns the model');
SELECT test.near(probability, 1 - 0.9 * (1 - 0.2 * 0.75), 'the next query sees a new variable')
FROM bn.posterior('garden', 'mud') WHERE state = 'yes';

SELECT bn.set_variable('garden', 'rain', '{"states": ["no", "yes"], "table": [0.5, 0.5]}');
SELECT is(entry('garden', 'lawn') -> 'table', '[[0.4, 0.6], [0.9, 0.1]]',
          'children follow a new order of states');

SELECT bn.set_variable('garden', 'lawn', '{"table": ["brown", "green"]}');
SELECT is(entry('garden', 'lawn'),
          '{"states": ["green", "brown"], "parents": ["rain"], "table": [[0, 1], [1, 0]]}',
          'without states, the states and the parents stay');

SELECT bn.set_variable('garden', 'LAWN', '{"parents": ["Rain"], "table": ["green", "brown"]}');
SELECT is(entry('garden', 'lawn') -> 'parents', '["rain"]', 'names match ignoring case');

SELECT throws_like(format('SELECT bn.set_variable(''garden'', %L, %L)', name, definition), pattern, pattern)
FROM (VALUES
  ('rain', '{"parents": ["lawn"], "table": ["yes", "no"]}', '%the arcs form a cycle%'),
  ('rain', '{"states": ["a", "b", "c"], "table": "a"}', '%while it is a parent of "lawn"%'),
  ('lawn', '{"table": [[1, 0], [0.5, 0.4]]}', '%the row for "rain" = "yes" sums to 0.9%'),
  ('lawn', '{"parents": ["rain", "RAIN"], "table": []}', '%twice%'),
  ('lawn', '{"tabel": []}', '%unknown key "tabel"%'),
  ('lawn', '{}', '%variable "lawn": it has no probabilities%'),
  ('lawn', '[]', '%expected an object%'),
  ('', '{"states": [1], "table": [1]}', '%name is empty%')) cases (name, definition, pattern);
SELECT throws_ok($$ SELECT bn.set_variable(NULL, 'a', '{}') $$, '22004');
SELECT throws_ok($$ SELECT bn.set_variable('garden', NULL, '{}') $$, '22004');
SELECT throws_ok($$ SELECT bn.set_variable('garden', 'a', NULL) $$, '22004');
SELECT throws_ok($$ SELECT bn.set_variable('beliefs', 'a', '{}') $$, '42809');

CREATE ROLE authoring_reader;
GRANT SELECT ON garden TO authoring_reader;
SET LOCAL ROLE authoring_reader;
SELECT throws_ok($$ SELECT bn.set_variable('garden', 'lawn', '{"table": ["green", "green"]}') $$,
                 '42501', NULL, 'editing needs UPDATE');
RESET ROLE;

SELECT * FROM finish();
ROLLBACK;
