\ir customers.sql
\pset footer off
\pset null '(null)'
-- One typing error, for the audit to find.
UPDATE customers SET monthly_fee = monthly_fee * 10 WHERE id = 1234;
SET client_min_messages = warning;
\set ECHO all
-- Learn from 5,000 customers as they come, with a key, e-mail addresses, numbers as text and NULLs.
SELECT bn.learn('churn', 'customers', target => 'churned') AS model \gset
-- Ask any probability, exactly: which contracts did the new customers who left have?
SELECT state, probability::numeric(3, 2)
FROM bn.posterior('churn', 'contract', '{"churned": true, "tenure": {"lt": 12}}');
-- Score every row: who is most likely to leave next, and what is the main reason?
SELECT id, bn.predict_probability('churn', 'churned', 'true', c.*)::numeric(3, 2) AS risk,
       (SELECT variable || ' = ' || value FROM bn.explain('churn', 'churned', 'true', c.*) LIMIT 1) AS why
FROM customers c WHERE NOT churned ORDER BY risk DESC, id LIMIT 3;
-- Fill NULLs, and say how sure a number is.
SELECT c.id, c.plan, filled.plan, c.age, filled.age,
       ARRAY[bn.predict_quantile('churn', 'age', 0.05, c.*),
             bn.predict_quantile('churn', 'age', 0.95, c.*)]::int[] AS "90% interval"
FROM customers c, bn.impute('churn', c.*) filled WHERE c.plan IS NULL AND c.age IS NULL ORDER BY id LIMIT 2;
-- Audit the table. We have multiplied the fee of customer 1234 by ten.
SELECT key, variable, value, expected FROM bn.anomalies('customers', 'id') LIMIT 1;
-- Does automatic payment keep customers? Those who have it also have longer contracts, so adjust for that.
SELECT (avg(churned::int) FILTER (WHERE autopay) - avg(churned::int) FILTER (WHERE NOT autopay))::numeric(3, 2)
       AS plain_difference FROM customers;
SELECT effect::numeric(3, 2), lower::numeric(3, 2), upper::numeric(3, 2)
FROM bn.effect('customers', 'autopay', 'churned', adjust => '{contract, tenure}');
-- Choose an action. A call costs 25, and is worth 2.4 fees if the customer was about to leave.
SELECT bn.set_variable('churn', 'call', '{"kind": "decision", "states": [false, true]}') AS model \gset
SELECT bn.set_variable('churn', 'cost', '{"kind": "utility", "parents": ["call"], "values": [0, -25]}') AS model \gset
SELECT bn.set_variable('churn', 'won', '{"kind": "utility", "parents": ["call", "churned"],
  "times": "monthly_fee", "values": [0, 0, 0, 2.4]}') AS model \gset
SELECT state AS call, count(*), sum(expected_utility)::int AS expected_gain
FROM customers c, bn.decide('churn', c.*) WHERE best GROUP BY state;
-- Make a synthetic copy for your tests.
SELECT bn.synthesize('made_up', 'customers', seed => 1) AS copy \gset
SELECT id, age, signed_up, contract, plan, tenure, monthly_fee, total_paid, churned FROM made_up LIMIT 2;
-- `make psql` opens a prompt with this table, and docs/guides shows forecasts, joins and more.
