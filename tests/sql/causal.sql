BEGIN;
SELECT no_plan();
SELECT test.sprinkler();

-- Simpson's paradox: the drug does better among mild and among severe cases, but worse overall.
CREATE TABLE trial (severity, treatment, outcome, patients) AS VALUES
  ('mild', 'drug', 'cured', 900), ('mild', 'drug', 'ill', 100),
  ('mild', 'rest', 'cured', 3200), ('mild', 'rest', 'ill', 800),
  ('severe', 'drug', 'cured', 2000), ('severe', 'drug', 'ill', 2000),
  ('severe', 'rest', 'cured', 300), ('severe', 'rest', 'ill', 700);
SELECT bn.fit('given', 'trial', 'severity -> treatment, severity -> outcome, treatment -> outcome',
              prior => 'none', weight => 'patients');
SELECT bn.learn('open', 'trial', prior => 'none', weight => 'patients');
SELECT bn.learn('tiered', 'trial', prior => 'none', weight => 'patients',
                tiers => '[["severity"], ["treatment"], ["outcome"]]');
SELECT bn.learn('predictive', 'trial', target => 'outcome', weight => 'patients');

SELECT test.near(bn.probability('given', '{"outcome": "cured"}', '{"treatment": "drug"}'), 0.58,
                 'those on the drug do worse');
SELECT test.near(bn.probability(model, '{"outcome": "cured"}',
                                intervention => jsonb_build_object('treatment', treatment)),
                 cured, format('%s: but giving %s cures %s', model, treatment, cured))
FROM unnest('{given,tiered}'::regclass[]) model,
     (VALUES ('drug', 0.7), ('rest', 0.55)) effects (treatment, cured);
SELECT test.near(probability, 0.45 / 0.7, 'evidence below the intervention is kept')
FROM bn.posterior('given', 'severity', '{"outcome": "cured"}', '{"treatment": "drug"}')
WHERE state = 'mild';
SELECT test.near(probability, 0.7, 'a sampler takes an intervention', 4 * std_error)
FROM bn.posterior('given', 'outcome', intervention => '{"treatment": "drug"}', method => 'gibbs')
WHERE state = 'cured';

SELECT alike(test.error_of($$
  SELECT bn.posterior('open', 'outcome', intervention => '{"treatment": "drug"}') $$),
  '0A000:%did not determine%causal_effect%tiers%', 'an open direction is refused');
SELECT throws_like($$ SELECT bn.adjustment_sets('open', 'treatment', 'outcome') $$,
                   '%did not determine');
SELECT throws_like($$
  SELECT bn.posterior('sprinkler', 'wet', intervention => '{"rain": {"likelihood": {"yes": 2, "no": 1}}}') $$,
  '%must set "rain" to one state');
SELECT throws_like('SELECT ' || call, '%chosen to predict "outcome"%')
FROM (VALUES ($$ bn.posterior('predictive', intervention => '{"treatment": "drug"}') $$),
             ($$ bn.causal_effect('predictive', 'treatment', 'outcome') $$),
             ($$ bn.adjustment_sets('predictive', 'treatment', 'outcome') $$)) calls (call);

SELECT is(pg_get_function_result('bn.causal_effect(regclass, text, text, jsonb)'::regprocedure),
          'TABLE(cause_state text, effect_state text, lower double precision, upper double precision)');
SELECT results_eq($$
  SELECT round(lower::numeric, 9), round(upper::numeric, 9)
  FROM unnest('{given,tiered,open}'::regclass[]) model,
       bn.causal_effect(model, cause => 'treatment', effect => 'outcome')
  WHERE cause_state = 'drug' AND effect_state = 'cured'
$$, 'VALUES (0.7, 0.7), (0.7, 0.7), (0.58, 0.7)', 'the bounds meet once the directions are known');
SELECT test.near(lower, 0.9, 'the effect in a subgroup')
FROM bn.causal_effect('given', 'treatment', 'outcome', '{"severity": "mild"}')
WHERE cause_state = 'drug' AND effect_state = 'cured';
SELECT results_eq($$
  SELECT DISTINCT cause_state
  FROM bn.causal_effect('sprinkler', 'rain', 'cloudy', '{"wet": "yes", "sprinkler": "no"}')
  WHERE lower IS NULL AND upper IS NULL
$$, ARRAY['no'], 'NULL where the setting rules the evidence out');
SELECT throws_like($$ SELECT bn.causal_effect('sprinkler', 'rain', 'wet', '{"rain": "no"}') $$,
                   'the evidence names the cause "rain"');
SELECT throws_like($$ SELECT bn.causal_effect('sprinkler', 'rain', 'rain') $$, '%both the cause%');
SELECT throws_ok($$ SELECT bn.causal_effect('sprinkler', NULL, 'wet') $$, '22004');

SELECT function_returns('bn', 'adjustment_sets', '{regclass,text,text}'::name[], 'setof text[]');
SELECT results_eq($$ SELECT variables FROM bn.adjustment_sets('sprinkler', 'sprinkler', 'wet') $$,
                  $$ VALUES ('{cloudy}'::text[]), ('{rain}') $$, 'either end of the back door');
SELECT results_eq($$ SELECT * FROM bn.adjustment_sets('sprinkler', 'cloudy', 'wet') $$,
                  $$ VALUES ('{}'::text[]) $$, 'the empty set when nothing confounds');
SELECT is_empty($$ SELECT * FROM bn.adjustment_sets('sprinkler', cause => 'wet', effect => 'rain') $$,
                'no set when the effect is a parent of the cause');
SELECT throws_ok($$ SELECT bn.adjustment_sets('sprinkler', 'rain', NULL) $$, '22004');

SELECT * FROM finish();
ROLLBACK;
