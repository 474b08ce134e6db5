
CREATE FUNCTION bn.sample(
  model regclass, rowtype anyelement, n bigint, evidence jsonb = NULL, seed bigint = NULL)
RETURNS SETOF anyelement
AS 'MODULE_PATHNAME', 'bn_sample' LANGUAGE c VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION bn.sample IS 'Rows of the given type, drawn from the model';

CREATE FUNCTION bn.sample_into(
  name text, model regclass, n bigint, evidence jsonb = NULL, seed bigint = NULL)
RETURNS regclass
AS 'MODULE_PATHNAME', 'bn_sample_into' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.sample_into IS 'Makes a table of rows drawn from the model';
