\echo Use "ALTER EXTENSION pg_bayes UPDATE" to load this file. \quit

-- These functions gain arguments, which only a new function can have.
DROP FUNCTION bn.learn, bn.cross_validate, bn.fit, bn.add_rows, bn.discover, bn.arc_strength;

CREATE FUNCTION bn.learn(
    model text, source text, target text DEFAULT NULL, columns text[] DEFAULT NULL,
    exclude text[] DEFAULT NULL, variables jsonb DEFAULT NULL, algorithm text DEFAULT NULL,
    score text DEFAULT NULL, max_parents integer DEFAULT NULL, required text DEFAULT NULL,
    forbidden text DEFAULT NULL, tiers jsonb DEFAULT NULL, prior text DEFAULT NULL,
    prior_strength float8 DEFAULT NULL, missing text DEFAULT NULL, weight text DEFAULT NULL,
    seed bigint DEFAULT 0, replace boolean DEFAULT false, options jsonb DEFAULT NULL,
    group_by text DEFAULT NULL, order_by text DEFAULT NULL, data text DEFAULT NULL,
    lags integer DEFAULT NULL)
  RETURNS regclass
  AS 'MODULE_PATHNAME', 'bn_learn' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.learn IS 'Learns a model''s variables, arcs and probabilities from a source';

CREATE FUNCTION bn.cross_validate(
    source text, target text DEFAULT NULL, folds integer DEFAULT 5, columns text[] DEFAULT NULL,
    exclude text[] DEFAULT NULL, variables jsonb DEFAULT NULL, algorithm text DEFAULT NULL,
    score text DEFAULT NULL, max_parents integer DEFAULT NULL, required text DEFAULT NULL,
    forbidden text DEFAULT NULL, tiers jsonb DEFAULT NULL, prior text DEFAULT NULL,
    prior_strength float8 DEFAULT NULL, missing text DEFAULT NULL, weight text DEFAULT NULL,
    seed bigint DEFAULT 0, options jsonb DEFAULT NULL, group_by text DEFAULT NULL,
    order_by text DEFAULT NULL, data text DEFAULT NULL, lags integer DEFAULT NULL)
  RETURNS TABLE (metric text, value float8, baseline float8)
  AS 'MODULE_PATHNAME', 'bn_cross_validate' LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 7;
COMMENT ON FUNCTION bn.cross_validate IS 'How well bn.learn predicts rows that it has not seen';

CREATE FUNCTION bn.fit(model text, source text, structure text = NULL, template regclass = NULL,
  variables jsonb = NULL, prior text = 'auto', prior_strength float8 = NULL, missing text = 'em',
  weight text = NULL, seed bigint = 0, replace boolean = false, options jsonb = NULL,
  group_by text = NULL, order_by text = NULL, data text = NULL, lags integer = NULL)
RETURNS regclass
AS 'MODULE_PATHNAME', 'bn_fit' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.fit IS
  'Makes a model by estimating the probabilities for given arcs, or for those of a template';

CREATE FUNCTION bn.discover(
  source text, target text = NULL, columns text[] = NULL, exclude text[] = NULL,
  variables jsonb = NULL, algorithm text = 'auto', score text = 'auto', max_parents integer = NULL,
  required text = NULL, forbidden text = NULL, tiers jsonb = NULL, missing text = 'em',
  weight text = NULL, seed bigint = 0, data text = 'discrete', alpha float8 = NULL,
  test text = NULL, options jsonb = NULL, group_by text = NULL, order_by text = NULL)
RETURNS TABLE (parent text, child text, directed boolean)
AS 'MODULE_PATHNAME', 'bn_discover' LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 50;
COMMENT ON FUNCTION bn.discover IS
  'Learns a graph without making a model, leaving undirected the edges that the data cannot orient';

CREATE FUNCTION bn.arc_strength(
  source text, replicates integer = 100, target text = NULL, columns text[] = NULL,
  exclude text[] = NULL, variables jsonb = NULL, algorithm text = 'auto', score text = 'auto',
  max_parents integer = NULL, required text = NULL, forbidden text = NULL, tiers jsonb = NULL,
  missing text = 'em', weight text = NULL, seed bigint = 0, data text = 'discrete',
  alpha float8 = NULL, test text = NULL, options jsonb = NULL, group_by text = NULL,
  order_by text = NULL)
RETURNS TABLE (parent text, child text, strength float8, direction float8)
AS 'MODULE_PATHNAME', 'bn_arc_strength' LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 100;
COMMENT ON FUNCTION bn.arc_strength IS
  'How often discover finds each edge, and each direction of it, in bootstrap resamples';

COMMENT ON FUNCTION bn.import IS
  'Makes a model from the text of a json, bif, xmlbif, net, xdsl, dne, dsc or uai file';
COMMENT ON FUNCTION bn.export IS
  'Writes a model as json, which holds all of it, or as bif, xmlbif, net, xdsl, dne, dsc or uai';

CREATE FUNCTION bn.predict_quantile(
  model regclass, variable text, quantile float8, input "any", method text = NULL,
  options jsonb = NULL)
RETURNS float8
AS 'MODULE_PATHNAME', 'bn_predict_quantile' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bn.predict_quantile IS
  'A quantile of a numeric variable, given the rest of a row';

CREATE FUNCTION bn.importance(model regclass, variable text = NULL)
RETURNS TABLE (variable text, share float8)
AS 'MODULE_PATHNAME', 'bn_importance' LANGUAGE c STABLE PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION bn.importance IS
  'The share of each input in the prediction of a variable, by default of the target';

CREATE FUNCTION bn.thresholds(
    model regclass, source text, state text, target text DEFAULT NULL, group_by text DEFAULT NULL,
    order_by text DEFAULT NULL)
  RETURNS TABLE (threshold float8, flagged bigint, "precision" float8, recall float8, lift float8)
  AS 'MODULE_PATHNAME', 'bn_thresholds' LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 100;
COMMENT ON FUNCTION bn.thresholds IS
  'What flagging a source''s rows from each probability of a state on would find';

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

COMMENT ON FUNCTION bn.explain IS
  'How much each value of a row moves the log-odds of a state, or a number';

CREATE FUNCTION bn.rules(model regclass)
RETURNS TABLE (rule text, kind text, variables text[], holds float8)
AS 'MODULE_PATHNAME', 'bn_rules' LANGUAGE c STABLE PARALLEL SAFE ROWS 10;
COMMENT ON FUNCTION bn.rules IS
  'The orders, formulas and look-ups that nearly all of a model''s training rows keep';

CREATE FUNCTION bn.anomalies(
  source text, key text, columns text[] = NULL, exclude text[] = NULL, seed bigint = 0,
  group_by text = NULL, order_by text = NULL)
RETURNS TABLE (key text, score float8, variable text, value text, expected text)
AS 'MODULE_PATHNAME', 'bn_anomalies' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.anomalies IS
  'Every row of a source, the oddest first, with its oddest value and what was expected there';

CREATE FUNCTION bn.synthesize(
  name text, source text, n bigint = NULL, min_count integer = 5, exclude text[] = NULL,
  seed bigint = NULL, group_by text = NULL, order_by text = NULL)
RETURNS regclass
AS 'MODULE_PATHNAME', 'bn_synthesize' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.synthesize IS 'Makes a table of invented rows that are like a source''s';

CREATE FUNCTION bn.effect(
  source text, cause text, outcome text, adjust text[] = NULL, model regclass = NULL, by text = NULL,
  state text = NULL, weight text = NULL, seed bigint = 0, group_by text = NULL, order_by text = NULL,
  options jsonb = NULL)
RETURNS TABLE (segment text, cause_state text, versus text, effect float8, lower float8, upper float8,
               p_value float8, overlap float8)
AS 'MODULE_PATHNAME', 'bn_effect' LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 5;
COMMENT ON FUNCTION bn.effect IS
  'The average effect of a cause on an outcome, adjusted for confounders, with a 95% interval';

CREATE FUNCTION bn.explain_change(
  before text, after text, outcome text, state text = NULL, columns text[] = NULL, exclude text[] = NULL,
  tiers jsonb = NULL, weight text = NULL, group_by text = NULL, order_by text = NULL, options jsonb = NULL)
RETURNS TABLE (variable text, contribution float8, share float8, segment jsonb, before float8,
               after float8, p_value float8)
AS 'MODULE_PATHNAME', 'bn_explain_change' LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 20;
COMMENT ON FUNCTION bn.explain_change IS
  'Splits the change in a mean or rate between two sources among the columns';

CREATE FUNCTION bn.drift(
  model regclass, source text, weight text = NULL, group_by text = NULL, order_by text = NULL,
  options jsonb = NULL)
RETURNS TABLE (variable text, distance float8, p_value float8, own_p_value float8)
AS 'MODULE_PATHNAME', 'bn_drift' LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 20;
COMMENT ON FUNCTION bn.drift IS
  'Tests each column of a source against a model, by itself and given its parents';

CREATE OR REPLACE FUNCTION bn.independence_test(
  source text, x text, y text, given text[] = NULL, test text = 'auto', weight text = NULL,
  variables jsonb = NULL)
RETURNS TABLE (statistic float8, df float8, p_value float8)
AS 'MODULE_PATHNAME', 'bn_independence_test' LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 1;
COMMENT ON FUNCTION bn.independence_test IS
  'Tests whether two columns are independent given others';

CREATE FUNCTION bn.coefficients(model regclass, variable text = NULL)
RETURNS TABLE (variable text, given jsonb, term text, value float8, std_error float8)
AS 'MODULE_PATHNAME', 'bn_coefficients' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION bn.coefficients IS
  'Lists the regressions of the continuous variables, with their standard errors';

CREATE FUNCTION bn.moments(model regclass, variable text = NULL, evidence jsonb = NULL,
  intervention jsonb = NULL, method text = NULL, options jsonb = NULL)
RETURNS TABLE (variable text, mean float8, std_dev float8)
AS 'MODULE_PATHNAME', 'bn_moments' LANGUAGE c STABLE PARALLEL SAFE COST 1000 ROWS 10;
COMMENT ON FUNCTION bn.moments IS
  'The mean and standard deviation of one numeric variable, or of each, given evidence';

CREATE FUNCTION bn.add_rows(model regclass, source text, decay float8 = 1, weight text = NULL,
  since text = NULL)
RETURNS regclass
AS 'MODULE_PATHNAME', 'bn_add_rows' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.add_rows IS
  'Multiplies a model''s counts by decay, adds those of new rows and updates its probabilities';

CREATE FUNCTION bn.forecast(model regclass, source text, steps integer = 1, variable text = NULL,
  future text = NULL, group_by text = NULL, order_by text = NULL, method text = NULL,
  options jsonb = NULL)
RETURNS TABLE (series text, step integer, variable text, state text, probability float8,
  mean float8, lower float8, upper float8, at text)
AS 'MODULE_PATHNAME', 'bn_forecast' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.forecast IS 'Forecasts the steps after the last row of each series';

CREATE FUNCTION bn.track(model regclass, source text, variable text = NULL, use text = 'all',
  group_by text = NULL, order_by text = NULL, method text = NULL, options jsonb = NULL)
RETURNS TABLE (series text, at text, step integer, variable text, state text, probability float8,
  on_best_path boolean, log_likelihood float8, mean float8, std_dev float8)
AS 'MODULE_PATHNAME', 'bn_track' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.track IS 'Infers the hidden variables at each row of each series';

CREATE FUNCTION bn.unroll(name text, model regclass, steps integer, replace boolean = false)
RETURNS regclass
AS 'MODULE_PATHNAME', 'bn_unroll' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.unroll IS 'Makes an ordinary model of the first steps of a dynamic one';

CREATE FUNCTION bn.decide(model regclass, evidence "any" = NULL::jsonb)
RETURNS TABLE (decision text, state text, expected_utility float8, best boolean)
AS 'MODULE_PATHNAME', 'bn_decide' LANGUAGE c STABLE PARALLEL SAFE COST 200 ROWS 3;
COMMENT ON FUNCTION bn.decide IS 'The expected utility of each choice at the next open decision';

CREATE FUNCTION bn.value_of_observing(model regclass, evidence "any" = NULL::jsonb)
RETURNS TABLE (variable text, gain float8)
AS 'MODULE_PATHNAME', 'bn_value_of_observing' LANGUAGE c STABLE PARALLEL SAFE COST 1000 ROWS 20;
COMMENT ON FUNCTION bn.value_of_observing IS
  'The rise in expected utility from learning each variable before the next decision';

CREATE FUNCTION bn.policy(model regclass)
RETURNS TABLE (decision text, given jsonb, state text)
AS 'MODULE_PATHNAME', 'bn_policy' LANGUAGE c STABLE PARALLEL SAFE COST 1000 ROWS 20;
COMMENT ON FUNCTION bn.policy IS 'The best choice at each decision, in each situation';
