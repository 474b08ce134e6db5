-- Every argument of every function gets NULL, empty, huge, deeply nested and wrongly typed values.
-- A call may succeed or fail, but never with an internal error, and the session must live.
BEGIN;
SELECT no_plan();
SET LOCAL client_min_messages = error;
CALL test.prepare_calls();

CREATE VIEW functions AS SELECT DISTINCT function, function_name FROM test.arguments;
SELECT is(test.attempt(test.example_call(function)), NULL, function_name || ' works when well called')
FROM functions ORDER BY function_name;

CREATE TABLE odd_values (type regtype, value text);
INSERT INTO odd_values
SELECT type::regtype, format('(%s)::%s', value, type)
FROM (VALUES
  ('text', ARRAY[$$''$$, $$' '$$, $$repeat('x', 200000)$$, $$repeat('(', 20000)$$,
                 $$repeat('[{"a":', 20000)$$, $$'%s%n {} {0} \'$$, $$'"; SELECT 1/0; --'''$$,
                 $$'a.b.c.d'$$, $$'SELECT'$$, $$'SELECT 1, 1'$$, $$'level -> level'$$]),
  ('text[]', ARRAY[$$'{}'$$, $$'{NULL}'$$, $$'{""}'$$, $$'{{level}, {colour}}'$$,
                   $$'[-3:-3]={level}'$$, $$array_fill('level'::text, '{20000}')$$]),
  ('float8[]', ARRAY[$$'{}'$$, $$'{NULL}'$$, $$'{NaN}'$$, $$'{2, 1, 1}'$$, $$'{{1}, {2}}'$$,
                     $$'{-Infinity, Infinity}'$$]),
  ('float8', ARRAY['0', '-1', '1e308', '5e-324', $$'NaN'$$, $$'Infinity'$$]),
  ('integer', ARRAY['0', '-1', '-2147483648', '2147483647']),
  ('bigint', ARRAY['0', '-1', '-9223372036854775808', '9223372036854775807']),
  ('regclass', ARRAY['0', '4000000000::oid', $$'specimens'$$, $$'specimen_pkey'$$, $$'bn.models'$$]),
  ('jsonb', ARRAY[$$'null'$$, $$'{}'$$, $$'[]'$$, $$'[[], [null, 1]]'$$, $$'1e1000'$$, $$'"level"'$$,
                  $$'{"": null}'$$, $$repeat('[', 2000) || repeat(']', 2000)$$,
                  $$repeat('{"level":', 2000) || 1 || repeat('}', 2000)$$,
                  $$SELECT jsonb_object_agg(n, n) FROM generate_series(1, 3000) n$$])
) odd (type, list), unnest(list || 'NULL'::text) value
UNION ALL VALUES ('boolean'::regtype, 'NULL::boolean');

-- Evidence and column rules are objects by variable.
INSERT INTO odd_values
SELECT 'jsonb', format('%L::jsonb', jsonb_build_object('level', form))
FROM jsonb_array_elements('[1e1000, true, "", [], [[1]], [null], {}, {"gte": 2, "lt": 1}, {"lt": "x"},
  {"likelihood": {}}, {"likelihood": [1]}, {"likelihood": {"0": -1}},
  {"likelihood": {"0": 1e308, "1": 1e308, "2": 1e308}}, {"likelihood": {"0": 1e-320, "1": 0, "2": 0}},
  {"cuts": [1, 1e1000]}, {"bins": 1e18}, {"hidden": 0}, {"states": []}, {"prior": {"1": 1e308}}]') form;

INSERT INTO odd_values
SELECT type::regtype, value
FROM unnest('{anyelement,\"any\"}'::text[]) type,
     (SELECT value FROM odd_values WHERE type = 'jsonb'::regtype
      UNION ALL SELECT unnest(ARRAY['1', $$'level'::text$$, 'ARRAY[1]', 'ROW()', 'ROW(1, 2)',
        'NULL::specimens', 'NULL::pg_class', 'ARRAY[]::specimens[]',
        $$ROW(repeat('x', 200000), -2147483648, NULL)::specimens$$,
        $$(SELECT r FROM (SELECT 'NaN'::float8 AS level, point(1, 2) AS colour, '{}'::int[] AS heavy) r)$$,
        $$(SELECT r FROM (SELECT 1 AS level, 2 AS level, 3 AS "LEVEL") r)$$])) inputs;

SELECT is_empty('SELECT type FROM test.arguments EXCEPT SELECT type FROM odd_values',
                'every type of argument has odd values');

-- The hint for an unknown option lists the known ones.
CREATE TABLE calls AS
SELECT function_name, name, value, test.example_call(function, name, value) AS statement
FROM test.arguments JOIN odd_values USING (type)
-- That many draws or replicates are a valid request, which only a cancel ends.
WHERE NOT (name = 'n' AND value ~ '^\(\d{10}')
UNION ALL
SELECT function_name, name, options, test.example_call(function, name, options)
FROM test.arguments,
     regexp_matches(split_part(test.attempt(test.example_call(function, name, $$'{"?": 0}'$$)), '|', 2),
                    '"(\w+)"', 'g') key,
     jsonb_array_elements('[0, -1, 0.5, 1e300, "", true]') setting,
     quote_literal(jsonb_build_object(key[1], setting)) options
WHERE name = 'options';

CREATE TABLE outcomes AS SELECT *, test.attempt(statement) AS error FROM calls;

SELECT cmp_ok(count(*), '>', 2000::bigint, 'thousands of calls were made') FROM outcomes;
SELECT is_empty($$ SELECT function_name, name, value, error FROM outcomes WHERE error ~ '^(XX|53|58|22012)' $$,
                'none ends in an internal error, runs out of memory, or runs its text as SQL');
SELECT is_empty($$ SELECT function_name, name, value FROM outcomes
                   WHERE length(error) > 2000 AND error !~ '^(42601|42602|42622)' $$,
                'no message repeats a huge value, but for the server''s own syntax errors');
SELECT is(test.attempt(test.example_call(function)), NULL, function_name || ' still works')
FROM functions ORDER BY function_name;

SELECT * FROM finish();
ROLLBACK;
