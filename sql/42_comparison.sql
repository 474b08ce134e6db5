
CREATE FUNCTION bn.arcs(model regclass)
RETURNS TABLE (parent text, child text, compelled boolean, strength float8)
AS 'MODULE_PATHNAME', 'bn_arcs' LANGUAGE c STABLE PARALLEL SAFE ROWS 50;
COMMENT ON FUNCTION bn.arcs IS
  'A model''s arcs: whether all equivalent graphs share the direction, and the strength in bits';

CREATE FUNCTION bn.compare(model regclass, reference regclass)
RETURNS TABLE (shd integer, missing integer, extra integer, misdirected integer,
               kl_divergence float8)
AS 'MODULE_PATHNAME', 'bn_compare' LANGUAGE c STABLE PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION bn.compare IS
  'How far a model is from a reference, in arcs of their equivalence classes and in nats';
