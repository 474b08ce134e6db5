
CREATE FUNCTION bn.draw(model regclass, format text = 'text', evidence jsonb = NULL)
RETURNS text
AS 'MODULE_PATHNAME', 'bn_draw' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION bn.draw IS
  'The graph with its posteriors as bars: text or ascii for psql, dot for Graphviz, or mermaid';
