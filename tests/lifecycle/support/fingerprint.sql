SET client_min_messages = error;
SELECT m::text FROM bn.models m ORDER BY 1;
SELECT format('SELECT md5(network::text), md5(bn.network_send(network)) FROM %s', name)
FROM bn.models ORDER BY name::text
\gexec
TABLE every_answer;
SELECT * FROM bn.posterior('"Odd schema"."Every ""kind"""', evidence => '{"either": "yes"}');
SELECT * FROM bn.posterior('churn', 'churned', '{"contract": "monthly", "tenure": 3}');
SELECT md5(string_agg(filled::text, ',' ORDER BY c.id))
FROM customers c, bn.impute('churn', c.*) filled WHERE c.id <= 100;
SELECT md5(string_agg(risk::text, ',' ORDER BY id)) FROM risks;
SELECT md5(string_agg(predict, ',' ORDER BY id)) FROM a_stored_prediction;
SELECT * FROM a_stored_posterior ORDER BY ordinal;
