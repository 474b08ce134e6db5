BEGIN;
SELECT no_plan();

CREATE TABLE cases AS
SELECT name, data.network(name) AS model, number, item -> 'evidence' AS evidence,
       item -> 'posteriors' AS posteriors
FROM unnest('{cancer,earthquake,asia,child,alarm,insurance,hailfinder,andes,pigs}'::text[]) name,
     jsonb_array_elements(data.file('reference/posteriors/' || name || '.json')::jsonb)
       WITH ORDINALITY items (item, number);

CREATE FUNCTION pg_temp.misses(names text[], method text, options jsonb = '{}')
RETURNS TABLE (name text, miss float8, std_error float8) LANGUAGE sql AS $$
  SELECT name, abs(probability - (posteriors -> variable ->> state)::float8), std_error
  FROM cases, bn.posterior(model, NULL, evidence, method => method, options => options)
  WHERE name = ANY (names) AND posteriors ? variable
$$;

SELECT cmp_ok(max(miss), '<', 1e-9::float8, 'belief propagation is exact on ' || name)
FROM pg_temp.misses('{cancer,earthquake}', 'belief_propagation') GROUP BY name;

SELECT cmp_ok(avg(miss), '<', 0.01::float8, 'loopy propagation is near on ' || name)
FROM pg_temp.misses('{asia,child,alarm,hailfinder,andes,pigs}', 'loopy') GROUP BY name;

SELECT ok(avg((miss < 1.96 * std_error)::int) BETWEEN 0.9 AND 0.995 AND avg(miss) < 0.01,
          format('%s: %s%% of the estimates are within 1.96 standard errors', method,
                 round(100 * avg((miss < 1.96 * std_error)::int))))
FROM (VALUES ('logic_sampling', '{cancer,earthquake,asia,child}'::text[], '{"samples": 1000000}'),
             ('likelihood_weighting', '{asia,child,alarm,insurance,hailfinder}', '{}'),
             ('importance', '{asia,child,alarm,insurance,hailfinder,andes,pigs}', '{}'),
             ('gibbs', '{asia,child,alarm,insurance,hailfinder}', '{}')) runs (method, names, options),
     pg_temp.misses(names, method, options::jsonb)
WHERE std_error > 0
GROUP BY method;

SELECT * FROM finish();
ROLLBACK;
