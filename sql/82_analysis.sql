
CREATE FUNCTION bn.value_of_information(model regclass, target text, evidence jsonb = NULL)
RETURNS TABLE (variable text, bits float8)
AS 'MODULE_PATHNAME', 'bn_value_of_information' LANGUAGE c STABLE PARALLEL SAFE ROWS 30;
COMMENT ON FUNCTION bn.value_of_information IS
  'How much observing each variable would tell about the target, most first';

CREATE FUNCTION bn.sensitivity(model regclass, target text, state text, evidence jsonb = NULL)
RETURNS TABLE (variable text, state text, given jsonb, probability float8, derivative float8,
               kind text)
AS 'MODULE_PATHNAME', 'bn_sensitivity' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION bn.sensitivity IS
  'The derivative of one posterior probability by each parameter of the model';
