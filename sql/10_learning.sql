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

CREATE FUNCTION bn.evaluate(
    model regclass, source text, target text DEFAULT NULL, weight text DEFAULT NULL)
  RETURNS TABLE (metric text, value float8, baseline float8)
  AS 'MODULE_PATHNAME', 'bn_evaluate' LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 7;
COMMENT ON FUNCTION bn.evaluate IS 'How well a model predicts a source''s rows, beside a baseline';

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

CREATE FUNCTION bn.thresholds(
    model regclass, source text, state text, target text DEFAULT NULL, group_by text DEFAULT NULL,
    order_by text DEFAULT NULL)
  RETURNS TABLE (threshold float8, flagged bigint, "precision" float8, recall float8, lift float8)
  AS 'MODULE_PATHNAME', 'bn_thresholds' LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 100;
COMMENT ON FUNCTION bn.thresholds IS
  'What flagging a source''s rows from each probability of a state on would find';
