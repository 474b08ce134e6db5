-- Rules that hold for every algorithm.
BEGIN;
SELECT no_plan();
SET client_min_messages = warning;

-- Few, noisy rows and a copied column: many ties and close calls for an order to tip.
CREATE TABLE noisy AS
SELECT i, v1, v2, v3, v4, v5, v4 AS v6, (v2 + v5 + (test.hashed_uniform(i, 7) < 0.3)::int) / 2 AS v7
FROM generate_series(1, 300) i,
  LATERAL (SELECT floor(3 * test.hashed_uniform(i, 1))::int AS v1,
                  floor(2 * test.hashed_uniform(i, 2))::int AS v2) roots,
  LATERAL (SELECT floor((v1 + v2) / 2.0 + 1.5 * test.hashed_uniform(i, 3))::int AS v3,
                  floor(v1 / 2.0 + 1.5 * test.hashed_uniform(i, 4))::int AS v4) middle,
  LATERAL (SELECT floor((v3 + v4) / 3.0 + test.hashed_uniform(i, 5))::int AS v5) low;
CREATE VIEW gappy AS
SELECT i, v1, CASE WHEN i % 9 > 0 THEN v2 END AS v2, v3, CASE WHEN i % 7 > 0 THEN v4 END AS v4,
       v5, v6, v7
FROM noisy;

CREATE FUNCTION graph_of(source text, algorithm text, target text, data text, more text = '')
RETURNS text LANGUAGE sql AS $$
  SELECT test.discovered(format('%L, %L, algorithm => %L, data => %L %s',
                                source, target, algorithm, data, more))
$$;

SET bn.threads = 1;
CREATE TABLE first_runs AS
SELECT *, graph_of('SELECT v1, v2, v3, v4, v5, v6, v7 FROM ' || source, algorithm, target, data)
            AS graph
FROM test.algorithms, unnest('{noisy, gappy}'::text[]) source,
     unnest('{discrete, gaussian}'::text[]) data;
SELECT is_empty($$ SELECT * FROM first_runs WHERE graph = '' $$, 'every run finds edges');

RESET bn.threads;
SELECT is(graph_of(format('SELECT v6, v7, v3, v5, v1, v4, v2 FROM %s ORDER BY md5(i::text)', source),
                   algorithm, target, data), graph,
          format('%s on %s, %s: the same for any order and thread count', algorithm, source, data))
FROM first_runs;

SELECT is(graph_of(format('SELECT v1, v2, v3, v4, v5, v6, v7, count(*) AS n FROM %s
                           GROUP BY 1, 2, 3, 4, 5, 6, 7', source),
                   algorithm, target, data, $$, weight => 'n'$$), graph,
          format('%s on %s, %s: a weight equals repeated rows', algorithm, source, data))
FROM first_runs;

-- Constraints against the grain of the data. Making a model also proves the graph acyclic.
CREATE TABLE constrained AS
SELECT algorithm, bn.learn('model_' || algorithm, 'noisy', target, exclude => '{i}',
  algorithm => algorithm, max_parents => 2, forbidden => 'v4 -> v6, v6 -> v4, v1 -> v4',
  required => CASE algorithm WHEN 'naive_bayes' THEN 'v3 -> v1' ELSE 'v7 -> v1' END,
  tiers => '[["v3"], ["v5"], ["v2"]]') AS model
FROM test.algorithms;
SELECT ok(bool_or(child = 'v1' AND parent = CASE algorithm WHEN 'naive_bayes' THEN 'v3' ELSE 'v7' END)
          AND NOT bool_or(parent || child IN ('v4v6', 'v6v4', 'v1v4', 'v5v3', 'v2v3', 'v2v5'))
          AND max(cardinality(parents)) <= 2, algorithm || ' keeps all four kinds of constraint')
FROM constrained, bn.arcs(model), bn.variables(model)
GROUP BY algorithm;

SELECT matches(test.error_of(format($$ SELECT graph_of('noisy', %L, %L, 'discrete', %L) $$,
                                    algorithm, target, ', ' || conflict)),
               '^22023', format('%s refuses %s', algorithm, conflict))
FROM test.algorithms, unnest(ARRAY[
  $$required => 'v1 -> v2', forbidden => 'v1 -> v2'$$,
  $$required => 'v1 -> v2, v2 -> v4, v4 -> v1'$$,
  $$required => 'v1 -> v2', tiers => '[["v2"], ["v1"]]'$$,
  $$required => 'v1 -> v2, v4 -> v2', max_parents => 1$$]) conflict;

-- Hidden causes of each neighbouring pair make b and c both look like colliders.
CREATE TABLE confounded AS
SELECT ab AS a, ab + bc AS b, bc + cd AS c, cd AS d
FROM generate_series(0, 1) ab, generate_series(0, 1) bc, generate_series(0, 1) cd,
     generate_series(1, 100);
DO $$ BEGIN PERFORM bn.learn('conflicted', 'confounded', algorithm => 'pc'); END $$;
SELECT is((SELECT count(*) FROM bn.arcs('conflicted')), 3::bigint,
          'pc with conflicting colliders keeps every edge');
SELECT test.near((SELECT sum(probability) FROM bn.posterior('conflicted', 'b', '{"d": 1}')), 1,
                 'and its model answers queries');

SELECT * FROM finish();
ROLLBACK;
