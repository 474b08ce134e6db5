\ir customers.sql
\pset footer off
\pset null '(null)'
\set ECHO all
-- 1. A table as it comes: a key, free text, dates, numbers kept as text, NULLs.
SELECT id, email, age, signed_up, contract, plan, total_paid, churned
FROM customers WHERE id BETWEEN 40 AND 44;
-- 2. Learn a model of it. Nothing needs preparing.
SELECT bn.learn('churn', 'customers', target => 'churned');
-- 3. What became of each column?
SELECT variable, kind, cardinality(states) AS states, parents, note FROM bn.variables('churn');
-- 4. How likely is a new monthly customer to leave?
SELECT state, round(probability::numeric, 3) AS probability
FROM bn.posterior('churn', 'churned', '{"contract": "monthly", "tenure": 3}');
-- 5. The same model answers in any direction: which contracts did the leavers have?
SELECT state, round(probability::numeric, 3) AS probability
FROM bn.posterior('churn', 'contract', '{"churned": true}');
-- 6. Score every row: of those who are still here, who is most at risk?
SELECT id, contract, tenure, support_calls, bn.predict('churn', 'churned', c.*) AS leaves,
       round(bn.predict_probability('churn', 'churned', 'true', c.*)::numeric, 3) AS risk
FROM customers c WHERE NOT churned ORDER BY risk DESC, id LIMIT 5;
-- 7. Why the first of them? Each value's effect on the log-odds:
SELECT variable, value, round(effect::numeric, 2) AS effect
FROM (SELECT * FROM customers c WHERE NOT churned
      ORDER BY bn.predict_probability('churn', 'churned', 'true', c.*) DESC, id LIMIT 1) riskiest,
     bn.explain('churn', 'churned', 'true', riskiest.*)
ORDER BY abs(effect) DESC LIMIT 4;
-- 8. Fill in the NULLs.
SELECT c.id, c.monthly_fee, c.plan, filled.plan AS filled_plan, c.age, filled.age AS filled_age
FROM customers c, bn.impute('churn', c.*) filled
WHERE c.plan IS NULL OR c.age IS NULL ORDER BY c.id LIMIT 6;
-- `make psql` opens a prompt with this table, for your own questions.
