-- Every argument of every function, in each mode, gets NULL, empty, huge, deeply nested and wrongly
-- typed values. A call may succeed or fail, but never with an internal error, and the session must
-- live.
BEGIN;
SELECT no_plan();
SET LOCAL client_min_messages = error;
SET LOCAL jit = off;
CALL test.prepare_calls();

CREATE VIEW surprises AS
SELECT function, mode, error
FROM (SELECT *, test.attempt(test.query(function, arguments)) AS error FROM test.calls OFFSET 0) outcomes
WHERE CASE WHEN is_refused THEN coalesce(error, '') !~ '^(0A000|42809)' ELSE error IS NOT NULL END;

SELECT is_empty('SELECT function FROM test.arguments EXCEPT SELECT function FROM test.examples',
                'every function has a mode that it takes');
SELECT is_empty('TABLE surprises', 'when well called, each works in those modes and refuses the others');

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

CREATE FUNCTION attempt_with(example test.examples, name text, value text) RETURNS text LANGUAGE sql
RETURN test.attempt(test.query((example).function, (example).arguments || jsonb_build_object(name, value)));

-- A function's first mode gets everything. Learning is slow, so in its other modes only the
-- arguments that those modes read differently are varied; and huge values are refused in any mode.
CREATE TABLE examples AS
SELECT example, function, mode, rank() OVER (PARTITION BY function ORDER BY mode <> 'plain', mode) = 1 AS is_first,
       function IN (SELECT function FROM test.arguments WHERE type = 'regclass'::regtype AND required) AS reads_model
FROM test.examples example;

CREATE TABLE calls AS
SELECT example, name, value
FROM examples JOIN test.modes USING (mode) JOIN test.arguments USING (function) JOIN odd_values USING (type)
WHERE (is_first OR value !~ '[23]000' AND (reads_model OR settings ? name OR name = 'variables'))
  -- That is the example itself.
  AND NOT (is_null_by_default AND value LIKE '(NULL)%' AND NOT (example).arguments ? name)
  -- That many draws or replicates are a valid request, which only a cancel ends.
  AND NOT (name = 'n' AND value ~ '^\(\d{10}')
UNION ALL
SELECT example, 'options', quote_literal(jsonb_build_object(key[1], setting))
FROM (
  -- The hint for an unknown option lists the known ones.
  SELECT DISTINCT ON (function, key) example, key
  FROM examples JOIN test.arguments USING (function),
       regexp_matches(split_part(attempt_with(example, name, $$'{"?": 0}'$$), '|', 2), '"(\w+)"', 'g') key
  WHERE name = 'options' ORDER BY function, key, NOT is_first, mode
) options, jsonb_array_elements('[0, -1, 0.5, 1e300, "", true]') setting;

CREATE TABLE outcomes AS
SELECT (example).function, (example).mode, name, value, attempt_with(example, name, value) AS error FROM calls;

SELECT cmp_ok(count(*), '>', 8000::bigint, 'thousands of calls were made') FROM outcomes;
SELECT is_empty($$ SELECT function, mode, name, value, error FROM outcomes WHERE error ~ '^(XX|53|58|22012)' $$,
                'none ends in an internal error, runs out of memory, or runs its text as SQL');
SELECT is_empty($$ SELECT function, mode, name, value FROM outcomes
                   WHERE length(error) > 2000 AND error !~ '^(42601|42602|42622|22P02: invalid input syntax)' $$,
                'no message repeats a huge value, but for the server''s own syntax errors');
SELECT is_empty('TABLE surprises', 'each still works');

SELECT throws_like($$ SELECT bn.import('made', regexp_replace(bn.export('specimen_regressed'), '"cuts": [^]]*]\s*}', '"cuts": []}', 'g')) $$,
                   '%a feature without cuts', 'a tree that add_rows could not follow is refused');

SELECT * FROM finish();
ROLLBACK;
