
CREATE FUNCTION bn.discretize(
  source text, columns text[] = NULL, method text = 'auto', bins integer = NULL,
  target text = NULL, options jsonb = NULL, weight text = NULL)
RETURNS TABLE (variable text, method text, cuts float8[], labels text[], counts bigint[])
AS 'MODULE_PATHNAME', 'bn_discretize' LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 20;
COMMENT ON FUNCTION bn.discretize IS
  'Chooses bins for the numbers, dates and intervals of a table, view or query';

CREATE FUNCTION bn.discretize_into(
  name text, source text, columns text[] = NULL, method text = 'auto', bins integer = NULL,
  target text = NULL, options jsonb = NULL, weight text = NULL)
RETURNS regclass
AS 'MODULE_PATHNAME', 'bn_discretize_into' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.discretize_into IS
  'Makes a view of the source in which the binned columns show their bins'' labels';

CREATE FUNCTION bn.bin(value float8, cuts float8[])
RETURNS text
AS 'MODULE_PATHNAME', 'bn_bin' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bn.bin IS 'The label of a number''s bin, such as [18,65)';

CREATE FUNCTION bn.bin_value(value anyelement, cuts float8[], value_type text = NULL)
RETURNS text
AS 'MODULE_PATHNAME', 'bn_bin' LANGUAGE c STABLE PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bn.bin_value IS
  'The label of the bin of a date, timestamp, interval or number, also one held as text';
