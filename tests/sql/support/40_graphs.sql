CREATE VIEW test.algorithms AS
SELECT algorithm, CASE WHEN algorithm IN ('naive_bayes', 'tan') THEN 'v3' END AS target
FROM unnest('{auto, order_search, hill_climbing, tabu, annealing, genetic, ges, pc, mmhc, chow_liu,
              polytree, naive_bayes, tan, exact}'::text[]) algorithm;

-- The result of bn.discover with these arguments, as "a - b, b -> c".
CREATE FUNCTION test.discovered(arguments text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  graph text;
BEGIN
  EXECUTE format($query$
    SELECT string_agg(parent || CASE WHEN directed THEN ' -> ' ELSE ' - ' END || child, ', ')
    FROM bn.discover(%s) $query$, arguments) INTO graph;
  RETURN coalesce(graph, '');
END $$;

-- Uniform on [0, 1), and the same on every server version.
CREATE FUNCTION test.hashed_uniform(row_number int, stream int) RETURNS float8
LANGUAGE sql IMMUTABLE AS $$
  SELECT ('x' || left(md5(row_number || ':' || stream), 7))::bit(28)::int / 2 ^ 28
$$;
