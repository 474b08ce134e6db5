-- What must be the same in every release. Numbers are rounded, since sums may go in another order.
SET client_min_messages = error;
SELECT m::text FROM bn.models m ORDER BY 1;
SELECT name, md5((bn.export(name)::jsonb - 'version')::text) FROM bn.models ORDER BY name::text;
SELECT variable, state, round(probability::numeric, 12) FROM posteriors;
SELECT variable, state, round(probability::numeric, 12) FROM odd_posteriors;
SELECT * FROM predictions ORDER BY id;
SELECT id, round(risk::numeric, 12) FROM risks ORDER BY id;
SELECT * FROM repaired ORDER BY id;
-- How effects are shared out and how a target is marked may change, but not the values or the bars.
SELECT id, variable, value, effect IS NOT NULL FROM reasons ORDER BY id, variable;
SELECT bar, length(dot) > 0 FROM pictures, regexp_matches(text, '^  (?:true|false) .*', 'gn') bar;
