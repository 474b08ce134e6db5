
CREATE FUNCTION bn.adjustment_sets(model regclass, cause text, effect text)
RETURNS TABLE (variables text[])
AS 'MODULE_PATHNAME', 'bn_adjustment_sets' LANGUAGE c STABLE PARALLEL SAFE ROWS 5;
COMMENT ON FUNCTION bn.adjustment_sets IS
  'The minimal sets of variables that block every back-door path from the cause to the effect';

CREATE FUNCTION bn.causal_effect(model regclass, cause text, effect text, evidence jsonb = NULL)
RETURNS TABLE (cause_state text, effect_state text, lower float8, upper float8)
AS 'MODULE_PATHNAME', 'bn_causal_effect' LANGUAGE c STABLE PARALLEL SAFE ROWS 10;
COMMENT ON FUNCTION bn.causal_effect IS
  'Bounds on the effect''s probabilities when the cause is set, over the graphs that fit equally well';
