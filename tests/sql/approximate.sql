BEGIN;
SELECT no_plan();
SELECT test.sprinkler(), test.clinic();

SELECT ok(abs(probability - 0.5) < 1e-9 AND std_error IS NULL, method || ' is exact on a polytree')
FROM unnest('{belief_propagation,loopy}'::text[]) method,
     bn.posterior('clinic', 'flu', '{"fever": "yes"}', method => method)
WHERE state = 'yes';
SELECT throws_like($$ SELECT bn.posterior('sprinkler', method => 'belief_propagation') $$,
                   '%needs a polytree%is on a loop');

CREATE VIEW samplers (method) AS
VALUES ('logic_sampling'), ('likelihood_weighting'), ('importance'), ('gibbs');

SELECT ok(bool_and(abs(sampled.probability - exact.probability) <= 4 * sampled.std_error + 1e-12)
          AND max(sampled.std_error) BETWEEN 1e-4 AND 0.01, method || ' is near on ' || evidence)
FROM samplers,
     unnest(ARRAY['{}', '{"cough": "yes", "season": ["winter", "between"]}',
                  '{"fever": {"likelihood": {"yes": 8, "no": 1}}, "coin": null}']) evidence,
     bn.posterior('clinic', NULL, evidence::jsonb, method => method) sampled
     JOIN bn.posterior('clinic', NULL, evidence::jsonb) exact USING (variable, state)
GROUP BY method, evidence;

SELECT results_eq($$
  SELECT probability, std_error FROM bn.posterior('clinic', 'flu', '{"flu": "no"}', method => 'gibbs')
$$, 'VALUES (0::float8, 0::float8), (1, 0)', 'an observed variable has no error');

CREATE FUNCTION pg_temp.flu(options jsonb) RETURNS float8 LANGUAGE sql AS $$
  SELECT probability
  FROM bn.posterior('clinic', 'flu', method => 'likelihood_weighting', options => options) LIMIT 1
$$;
SELECT is(pg_temp.flu('{}'), pg_temp.flu('{"seed": 0}'), 'the default seed is 0');
SELECT isnt(pg_temp.flu('{}'), pg_temp.flu('{"seed": 1}'), 'another seed draws other samples');
SELECT ok(pg_temp.flu('{"samples": 1}') IN (0, 1), 'the number of samples is kept exactly');
SELECT throws_like($$ SELECT pg_temp.flu('{"samples": 0}') $$, '%samples%');
SELECT throws_like($$ SELECT pg_temp.flu('{"damping": 0.5}') $$, '%damping%');

SELECT matches(test.error_of(format($$
  SELECT bn.posterior('sprinkler', 'cloudy', '{"wet": "yes", "rain": "no", "sprinkler": "no"}',
                      method => %L) $$, method)),
  'probability zero|none of 100000 samples fits', method || ' refuses impossible evidence')
FROM (TABLE samplers UNION VALUES ('loopy')) methods;

SET LOCAL statement_timeout = '100ms';
SELECT alike(test.error_of($$
  SELECT bn.posterior('clinic', method => 'likelihood_weighting', options => '{"samples": 1e10}') $$),
  '57014:%', 'sampling can be cancelled');
RESET statement_timeout;

SELECT * FROM finish();
ROLLBACK;
