CREATE VIEW posteriors AS SELECT * FROM bn.posterior('churn', evidence => '{"contract": "monthly", "tenure": 3}');
CREATE VIEW odd_posteriors AS SELECT * FROM bn.posterior('"Odd schema"."Every ""kind"""', evidence => '{"either": "yes"}');
CREATE VIEW predictions AS SELECT id, bn.predict('churn', 'churned', c.*) AS predicted FROM customers c WHERE id <= 100;
-- 0.1.0 wrote fills into text with more digits than the column has.
CREATE VIEW repaired AS
SELECT filled.id, to_jsonb(filled) - 'total_paid' AS others, round(filled.total_paid::numeric, 2) AS total_paid
FROM customers c, bn.impute('churn', c.*) filled WHERE c.id <= 300;
CREATE VIEW reasons AS SELECT id, reason.* FROM customers c, bn.explain('churn', 'churned', 'true', c.*) reason WHERE id <= 20;
CREATE VIEW pictures AS SELECT bn.draw('churn') AS text, bn.draw('churn', 'dot') AS dot;
