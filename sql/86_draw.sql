
CREATE FUNCTION bn.draw(model regclass, format text = 'text', evidence jsonb = NULL)
RETURNS text
AS 'MODULE_PATHNAME', 'bn_draw' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION bn.draw IS
  'The graph with its posteriors as bars: text or ascii for psql, dot for Graphviz, or mermaid';

CREATE FUNCTION bn.draw_around(
  model regclass, variable text, format text = 'text', evidence jsonb = NULL, most integer = 8)
RETURNS text
AS 'MODULE_PATHNAME', 'bn_draw_around' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION bn.draw_around IS 'bn.draw for one variable and its strongest neighbours';

CREATE FUNCTION bn.describe(model regclass)
RETURNS text
AS 'MODULE_PATHNAME', 'bn_describe' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION bn.describe IS
  'A page on a model: its rows, the columns left out, the main drivers and held-out metrics';
