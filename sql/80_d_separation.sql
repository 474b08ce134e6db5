
CREATE FUNCTION bn.d_separated(model regclass, x text[], y text[], given text[] = NULL)
RETURNS boolean
AS 'MODULE_PATHNAME', 'bn_d_separated' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION bn.d_separated IS
  'Whether the graph makes the variables x independent of y once those in given are known';

CREATE FUNCTION bn.markov_blanket(model regclass, variable text)
RETURNS text[]
AS 'MODULE_PATHNAME', 'bn_markov_blanket' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION bn.markov_blanket IS
  'The parents, children and children''s other parents: all that bears on a variable';
