-- What must be the same in every release. Numbers are rounded, since sums may go in another order.
SET client_min_messages = error;
SELECT m::text FROM bn.models m ORDER BY 1;
SELECT name, md5((bn.export(name)::jsonb - 'version')::text) FROM bn.models ORDER BY name::text;
SELECT variable, state, round(probability::numeric, 12) FROM posteriors;
SELECT variable, state, round(probability::numeric, 12) FROM odd_posteriors;
SELECT * FROM predictions ORDER BY id;
SELECT id, round(risk::numeric, 12) FROM risks ORDER BY id;
SELECT * FROM repaired ORDER BY id;
SELECT id, variable, round(effect::numeric, 9) FROM reasons ORDER BY id, variable;
SELECT * FROM pictures;
