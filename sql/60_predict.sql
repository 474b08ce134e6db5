
-- `input` is a whole row or jsonb evidence. As "any", it also takes evidence as a bare literal.

CREATE FUNCTION bn.predict(
  model regclass, variable text, input "any", method text = NULL, options jsonb = NULL)
RETURNS text
AS 'MODULE_PATHNAME', 'bn_predict' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bn.predict IS 'The likeliest state of a variable, given the rest of a row';

CREATE FUNCTION bn.predict_probability(
  model regclass, variable text, state text, input "any", method text = NULL, options jsonb = NULL)
RETURNS float8
AS 'MODULE_PATHNAME', 'bn_predict_probability' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bn.predict_probability IS
  'The probability of one state of a variable, given the rest of a row';

CREATE FUNCTION bn.predict_distribution(
  model regclass, variable text, input "any", method text = NULL, options jsonb = NULL)
RETURNS jsonb
AS 'MODULE_PATHNAME', 'bn_predict_distribution' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bn.predict_distribution IS
  'The probability of each state of a variable, given the rest of a row';

CREATE FUNCTION bn.predict_number(
  model regclass, variable text, input "any", method text = NULL, options jsonb = NULL)
RETURNS float8
AS 'MODULE_PATHNAME', 'bn_predict_number' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bn.predict_number IS
  'The mean of a numeric variable, given the rest of a row';

CREATE FUNCTION bn.predict_quantile(
  model regclass, variable text, quantile float8, input "any", method text = NULL,
  options jsonb = NULL)
RETURNS float8
AS 'MODULE_PATHNAME', 'bn_predict_quantile' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bn.predict_quantile IS
  'A quantile of a numeric variable, given the rest of a row';

CREATE FUNCTION bn.impute(
  model regclass, input anyelement, fill text = 'joint', method text = NULL, options jsonb = NULL)
RETURNS anyelement
AS 'MODULE_PATHNAME', 'bn_impute' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bn.impute IS 'The row with its NULLs filled';

CREATE FUNCTION bn.impute_draws(
  model regclass, input anyelement, n integer = 1, method text = NULL, options jsonb = NULL,
  seed bigint = NULL)
RETURNS SETOF anyelement
AS 'MODULE_PATHNAME', 'bn_impute_draws' LANGUAGE c VOLATILE PARALLEL RESTRICTED COST 100 ROWS 5;
COMMENT ON FUNCTION bn.impute_draws IS 'Copies of the row, each with its NULLs drawn at random';

CREATE FUNCTION bn.log_likelihood(model regclass, input "any")
RETURNS float8
AS 'MODULE_PATHNAME', 'bn_log_likelihood' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bn.log_likelihood IS 'The natural logarithm of a row''s probability or density';

CREATE FUNCTION bn.explain(model regclass, variable text, state text, input "any")
RETURNS TABLE (variable text, value text, effect float8)
AS 'MODULE_PATHNAME', 'bn_explain' LANGUAGE c STABLE PARALLEL SAFE COST 500 ROWS 20;
COMMENT ON FUNCTION bn.explain IS
  'How much each value of a row moves the log-odds of a state, or a number';

CREATE FUNCTION bn.surprises(model regclass, input "any")
RETURNS TABLE (variable text, value text, probability float8, expected text)
AS 'MODULE_PATHNAME', 'bn_surprises' LANGUAGE c STABLE PARALLEL SAFE COST 500 ROWS 20;
COMMENT ON FUNCTION bn.surprises IS
  'The probability of each value of a row given its other values, the lowest first';

CREATE FUNCTION bn.importance(model regclass, variable text = NULL)
RETURNS TABLE (variable text, share float8)
AS 'MODULE_PATHNAME', 'bn_importance' LANGUAGE c STABLE PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION bn.importance IS
  'The share of each input in the prediction of a variable, by default of the target';
