BEGIN;
SELECT no_plan();

-- a -> c <- b and c -> d, in exact proportions.
CREATE TABLE cells AS
SELECT a, b, c, d, 4 * CASE WHEN c = (a OR b) THEN 9 ELSE 1 END * CASE WHEN d = c THEN 8 ELSE 2 END AS n
FROM unnest('{f, t}'::bool[]) a, unnest('{f, t}'::bool[]) b, unnest('{f, t}'::bool[]) c,
     unnest('{f, t}'::bool[]) d;
CREATE TABLE observations AS SELECT a, b, c, d FROM cells, generate_series(1, n);

CREATE FUNCTION learned(arguments text, source text = 'observations') RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('SELECT bn.learn(''model'', %L, replace => true, %s)', source, arguments);
  RETURN (SELECT coalesce(string_agg(parent || '>' || variable, ' ' ORDER BY parent, variable), '')
          FROM bn.variables('model'), unnest(parents) parent);
END $$;

CREATE FUNCTION refusal(arguments text) RETURNS text LANGUAGE sql AS $$
  SELECT test.error_of(format('SELECT learned(%L)', arguments))
$$;

SELECT is(learned(format('algorithm => %L, options => %L', algorithm, options)), 'a>c b>c c>d',
          algorithm || ' finds the graph with ' || options)
FROM (VALUES ('auto', '{}'), ('auto', '{"effort": 3}'), ('order_search', '{"effort": 0}'),
             ('hill_climbing', '{"restarts": 50, "perturbation": 4}'),
             ('tabu', '{"tabu_length": 3, "patience": 200}'),
             ('annealing', '{"steps": 20000, "temperature": 30}'),
             ('genetic', '{"population": 10, "generations": 10}')) searches (algorithm, options);

SELECT is(learned(format('algorithm => ''order_search'', score => %L', score)), 'a>c b>c c>d',
          score || ' finds the graph')
FROM unnest('{aic, bic, bdeu, bds, k2, qnml}'::text[]) score;
SELECT is(learned($$score => 'loglik', options => '{"arc_penalty": 5}'$$), 'a>c b>c c>d',
          'loglik takes a penalty per arc');
SELECT is(learned($$score => 'bic', options => '{"arc_penalty": 1e6}'$$), '', 'a high penalty leaves no arc');
SELECT is(learned($$score => 'bdeu', options => '{"sample_size": 4}'$$), 'a>c b>c c>d',
          'bdeu takes a sample size');
SELECT is(learned($$weight => 'n'$$, 'cells'), 'a>c b>c c>d', 'a weight stands for repeated rows');

SELECT is(learned('max_parents => 0'), '', 'max_parents 0 leaves no arc');
SELECT is(learned($$required => 'A -> "d"'$$), 'a>c a>d b>c c>d', 'a required arc is added');
SELECT is(learned($$required => '[d|a]', forbidden => ''$$), 'a>c a>d b>c c>d',
          'constraints take model strings, and may be empty');
SELECT unalike(learned($$forbidden => 'a -> c -> a'$$), '%a>c%', 'a forbidden arc is left out');
SELECT alike(learned($$tiers => '[["d"], [], ["c"]]'$$), '%d>c%', 'tiers turn an arc round');
SELECT is(learned($$tiers => '[]'$$), 'a>c b>c c>d', 'no tiers change nothing');

SELECT lives_ok($$SELECT learned('options => ''{"max_cells": 10}''')$$, 'auto takes a cell budget');
SELECT cmp_ok(sum(cells)::float8, '<=', 10::float8, 'and keeps it') FROM bn.junction_tree('model');

SELECT matches(refusal(arguments), pattern, arguments || ' is refused')
FROM (VALUES
  ($$algorithm => 'hc'$$, 'hill_climbing'),
  ($$score => 'mdl'$$, 'bdeu'),
  ($$score => 'bde'$$, 'prior_model'),
  ($$max_parents => -1$$, 'max_parents'),
  ($$required => 'a -> '$$, 'arcs in required: expected a name at the end'),
  ($$forbidden => 'a -> e'$$, '"e"'),
  ($$required => 'a -> b -> a'$$, 'form a cycle'),
  ($$required => 'a -> b', forbidden => 'a -> b'$$, '"a" -> "b" is also forbidden'),
  ($$required => 'a -> b', tiers => '[["b"], ["a"]]'$$, 'points to an earlier tier'),
  ($$required => 'a -> c <- b', max_parents => 1$$, '"c" has 2 required parents'),
  ($$tiers => '["a", "b"]'$$, 'array of arrays of names'),
  ($$tiers => '[["a", null]]'$$, 'array of arrays of names'),
  ($$tiers => '[["a"], ["A"]]'$$, '"a" is in two tiers'),
  ($$options => '{"effort": -1}'$$, 'effort'),
  ($$options => '{"restarts": 3}'$$, 'restarts'),
  ($$score => 'bic', options => '{"sample_size": 3}'$$, 'sample_size')) mistakes (arguments, pattern);

SELECT * FROM finish();
ROLLBACK;
