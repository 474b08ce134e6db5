BEGIN;
SELECT no_plan();

CREATE TEMP TABLE cases AS
SELECT name, data.network(name) AS model, number, example -> 'evidence' AS evidence,
  (example ->> 'log_evidence')::float8 AS log_evidence, example -> 'posteriors' AS posteriors
FROM data.names('networks') name,
  jsonb_array_elements(data.file('reference/posteriors/' || name || '.json')::jsonb)
    WITH ORDINALITY AS entry (example, number);

CREATE TEMP VIEW expected AS
SELECT name, model, number, evidence, variable, state, probability::float8
FROM cases, jsonb_each(posteriors) AS v (variable, states),
  jsonb_each_text(states) AS s (state, probability);

SELECT is(count(DISTINCT name), 17::bigint, 'all networks have reference answers') FROM cases;

SELECT test.near(max(abs(coalesce(found.probability, 2) - expected.probability)), 0,
  name || ': all marginals at once')
FROM expected LEFT JOIN (
  SELECT name, number, p.* FROM cases, bn.posterior(model, evidence => evidence) p
) found USING (name, number, variable, state)
GROUP BY name ORDER BY name;

SELECT test.near(max(abs(ln(bn.probability(model, evidence)) - log_evidence)), 0,
  name || ': the probability of the evidence')
FROM cases GROUP BY name ORDER BY name;

-- The largest error of a method over a network's cases, one target at a time.
CREATE FUNCTION pg_temp.worst_error(network text, method text, options jsonb) RETURNS float8
LANGUAGE sql AS $$
  SELECT max(abs(p.probability - (v.states ->> p.state)::float8))
  FROM cases, jsonb_each(posteriors) AS v (variable, states),
    bn.posterior(model, v.variable, evidence, method => $2, options => $3) p
  WHERE name = network
$$;

-- Conditioning takes too many cases on the networks that it skips.
SELECT test.near(pg_temp.worst_error(name, method, options::jsonb), 0,
  concat_ws(' ', name || ':', method, options))
FROM data.names('networks') name, (VALUES
  ('auto', NULL, '{}'::text[]),
  ('junction_tree', '{"form": "shafer_shenoy"}', '{}'),
  ('junction_tree', '{"form": "hugin"}', '{}'),
  ('variable_elimination', '{"order": "min_degree"}', '{}'),
  ('variable_elimination', '{"order": "min_fill"}', '{}'),
  ('variable_elimination', '{"order": "weighted_min_fill"}', '{}'),
  ('conditioning', '{"form": "loop_cutset"}', '{andes,barley,diabetes,link,munin1,munin2,pigs,water}'),
  ('conditioning', '{"form": "recursive"}', '{barley,diabetes,link,munin1}')
) methods (method, options, skipped)
WHERE name <> ALL (skipped) ORDER BY name, method, options;

SELECT test.near(pg_temp.worst_error(name, 'belief_propagation', NULL), 0,
  name || ': belief_propagation')
FROM unnest('{cancer,earthquake}'::text[]) name;

SELECT test.near(max(abs(ln(bn.probability(model, best.states || evidence)) - log_evidence
    - best.log_probability)), 0, name || ': the likeliest explanation has its stated probability')
FROM cases, bn.most_probable(model, evidence) best
WHERE name NOT IN ('link', 'munin1', 'barley', 'diabetes') GROUP BY name ORDER BY name;

SELECT * FROM finish();
ROLLBACK;
