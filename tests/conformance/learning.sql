BEGIN;
SELECT no_plan();
SET client_min_messages = error;

CREATE TABLE jobs AS
SELECT format('%s.%s', loading, name) AS source, format('model_%s_%s', loading, name) AS model, cases.*
FROM (VALUES ('adult', 'income', 0.35), ('penguins', 'Sex', NULL), ('telco', 'Churn', 0.46),
             ('titanic', 'survived', 0.50)) cases(name, target, most_log_loss),
     unnest('{typed, as_text}'::text[]) loading;
SELECT bn.learn(model, source, target) FROM jobs;

SELECT test.near((SELECT sum(probability) FROM bn.posterior(model::regclass, target)), 1, 'posterior: ' || source) FROM jobs;
SELECT is_empty(format('SELECT FROM %s t WHERE bn.predict(%L, %L, t.*) IS NULL', source, model, target), 'predict: ' || source) FROM jobs;
SELECT is_empty(format($$
  SELECT FROM (SELECT to_jsonb(bn.impute(%2$L, t.*)) AS filled FROM %1$s t WHERE NOT t IS NOT NULL) gaps,
              bn.variables(%2$L) WHERE kind <> 'ignored' AND filled ->> variable IS NULL $$, source, model),
  'impute: ' || source) FROM jobs;
SELECT set_eq(format('SELECT variable, kind, cuts, parents FROM bn.variables(%L)', 'model_typed_' || name),
              format('SELECT variable, kind, cuts, parents FROM bn.variables(%L)', model),
              'text columns give the model that typed ones do: ' || name)
FROM jobs WHERE source LIKE 'as_text.%';
SELECT cmp_ok(value, '<=', most_log_loss::float8, 'five-fold log loss: ' || source)
FROM (SELECT * FROM jobs WHERE most_log_loss IS NOT NULL) bounded, bn.cross_validate(source, target)
WHERE metric = 'log_loss';

SELECT * FROM finish();
ROLLBACK;
