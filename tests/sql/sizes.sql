-- Shapes whose tables would be huge if they were built in full, and evidence at the extremes.
BEGIN;
SELECT no_plan();
SET LOCAL client_min_messages = error;

SELECT format('CREATE TABLE wide AS SELECT n %% 2 AS y, %s, %s FROM generate_series(1, 400) n',
  string_agg(format('(test.hashed_uniform(n, %s) < 0.2 + n %% 2 * 0.6)::int AS b%1$s', i), ', '),
  string_agg(format('''s'' || floor(test.hashed_uniform(n, %s) * 20) AS c%s', 50 + i, i), ', ') FILTER (WHERE i <= 6))
FROM generate_series(1, 40) i \gexec

SELECT matches(test.error_of(format($$ SELECT bn.fit('m', 'wide', %L) $$, string_agg('b' || i || ' -> y', ', '))),
               '^54000: .*"y"', '40 parents are refused by name')
FROM generate_series(1, 40) i;
SELECT matches(test.error_of(format($$ SELECT bn.fit('m', 'wide', %L) $$, string_agg('c' || i || ' -> c6', ', '))),
               '^(54000|53200): .*"c6"', 'and so are five parents of 20 states')
FROM generate_series(1, 5) i;

SELECT bn.fit('star', 'wide', string_agg('y -> b' || i, ', ')) FROM generate_series(1, 40) i;
SELECT is(count(*), 41::bigint, '40 NULLs in a row are filled without their joint table')
FROM jsonb_each_text(to_jsonb(bn.impute('star', jsonb_populate_record(NULL::wide, '{"y": 1}')))) WHERE value = '1';

-- 13 children with 7 of 14 roots each: small tables, but all roots in one clique.
SELECT format('CREATE TABLE dense AS SELECT %s FROM generate_series(1, 50) n',
              string_agg(format('(n + %s) %% 4 AS v%1$s', i), ', '))
FROM generate_series(0, 26) i \gexec
SELECT bn.fit('knot', 'dense', string_agg(format('v%s -> v%s', (child + step) % 14, 14 + child), ', '), prior => 'laplace')
FROM generate_series(0, 12) child, unnest('{0, 1, 2, 3, 5, 7, 10}'::int[]) step;
SET LOCAL bn.memory_limit = '64MB';
SELECT cmp_ok(max(cells), '>=', 4::float8 ^ 14, 'the cost of 27 nodes and 91 arcs is known without their tables')
FROM bn.junction_tree('knot');
RESET bn.memory_limit;

-- A cause with 2,000 equal children, and apart from it a pair that can be impossible.
SELECT bn.import('sensors', jsonb_build_object('variables', '[
  {"name": "cause", "states": ["a", "b"], "table": [0.5, 0.5]},
  {"name": "switch", "states": ["a", "b"], "table": [0.5, 0.5]},
  {"name": "lamp", "states": ["a", "b"], "parents": ["switch"], "table": [[1, 0], [0, 1]]}]'::jsonb
  || jsonb_agg(jsonb_build_object('name', 's' || n, 'states', '["a", "b"]'::jsonb, 'parents', '["cause"]'::jsonb,
                                  'table', '[[0.9, 0.1], [0.1, 0.9]]'::jsonb)))::text)
FROM generate_series(1, 2000) n;
CREATE VIEW readings AS
SELECT jsonb_object_agg('s' || n, CASE WHEN n <= 1001 THEN 'a' ELSE 'b' END) AS seen FROM generate_series(1, 2000) n;

SELECT test.near(probability, 81 / 82.0, 'equal children with equal evidence both count, by ' || method)
FROM unnest('{auto, junction_tree, variable_elimination, belief_propagation, conditioning}'::text[]) method,
     bn.posterior('sensors', 'cause', '{"s1": "a", "s2": "a"}', method => method)
WHERE state = 'a';
SELECT test.near(bn.probability('sensors', '{"cause": "a"}', seen), 81 / 82.0, '2,000 observations do not underflow')
FROM readings;
SELECT test.near(bn.log_likelihood('sensors', seen), 999 * ln(0.09) + ln(0.41), 'nor does their likelihood', 1e-6)
FROM readings;
SELECT throws_like($$ SELECT bn.posterior('sensors', 'cause', seen || '{"switch": "a", "lamp": "b"}') FROM readings $$,
                   '%probability zero', 'impossible evidence is found where the query does not look');

SELECT * FROM finish();
ROLLBACK;
