-- Learned from raw columns: bins, counts, left-out columns and a training record.
SELECT bn.learn('churn', 'SELECT * FROM customers WHERE id <= 1000', target => 'churned');

-- Each kind of distribution, under names that need quoting.
CREATE SCHEMA "Odd schema";
SELECT bn.import('"Odd schema"."Every ""kind"""', $${"variables": [
  {"name": "café", "states": ["yes", "no"], "table": [0.1, 0.9]},
  {"name": "tab\there", "states": ["back\\slash", "it's"], "parents": ["café"],
   "table": [[0.3333333333333333, 0.6666666666666667], [1e-300, 1]]},
  {"name": "age", "states": ["young", "mid", "old"], "cuts": [18, 65], "table": [0.2, 0.6, 0.2]},
  {"name": "either", "states": ["yes", "no"], "noisy_or": {"effects": {"café": 0.9}, "leak": 0.01}},
  {"name": "worst", "states": ["none", "mild", "bad"],
   "noisy_max": {"effects": {"café": {"yes": [0.1, 0.6, 0.3]}}, "leak": [0.9, 0.1, 0]}},
  {"name": "both", "states": ["yes", "no"], "parents": ["café", "either"],
   "deterministic": ["yes", "no", "no", "no"]},
  {"name": "branch", "states": ["x", "y"], "parents": ["café", "either"],
   "tree": {"split": "café", "branches": {"yes": [0.5, 0.5]}, "otherwise": [0.7, 0.3]}}
]}$$);

-- Large enough to be stored out of line.
SELECT bn.import('chain', jsonb_build_object('variables', jsonb_agg(jsonb_build_object(
  'name', 'v' || i, 'states', '["a", "b"]'::jsonb,
  'parents', CASE WHEN i > 1 THEN jsonb_build_array('v' || i - 1) ELSE '[]' END,
  'table', CASE WHEN i > 1 THEN to_jsonb(ARRAY[[p, 1 - p], [1 - p ^ 2, p ^ 2]])
                ELSE to_jsonb(ARRAY[p, 1 - p]) END) ORDER BY i))::text)
FROM generate_series(1, 1000) i, abs(sin(i)) p;

CREATE VIEW risks AS
SELECT id, bn.predict_probability('churn', 'churned', 'true', c.*) AS risk
FROM customers c WHERE id <= 100;

-- A restore fills these by running their queries, so the models must be back by then.
CREATE MATERIALIZED VIEW a_stored_prediction AS
SELECT id, bn.predict('churn', 'churned', c.*) FROM customers c WHERE id <= 100;
CREATE MATERIALIZED VIEW a_stored_posterior AS SELECT * FROM bn.posterior('chain', 'v1000');
