
CREATE FUNCTION bn.define(model text, source text, replace boolean = false)
RETURNS regclass
AS 'MODULE_PATHNAME', 'bn_define' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.define IS
  'Makes a model from rows of variable, state, given and probability';

CREATE FUNCTION bn.set_variable(model regclass, variable text, definition jsonb)
RETURNS regclass
AS 'MODULE_PATHNAME', 'bn_set_variable' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.set_variable IS
  'Adds or replaces one variable of a model: its states, parents and distribution';
