-- Row functions on the standard networks and on real tables.
BEGIN;
SET LOCAL client_min_messages = error;
SELECT no_plan();

SELECT data.network('alarm');
CREATE TABLE gaps AS
SELECT jsonb_populate_record(NULL::as_text.alarm_5000, kept) AS r, kept
FROM (SELECT row_number() OVER () AS n, to_jsonb(a) AS whole FROM as_text.alarm_5000 a LIMIT 200) numbered,
     LATERAL (SELECT jsonb_object_agg(key, value) AS kept FROM jsonb_each(whole)
              WHERE md5(n || key) > '5' AND key <> 'INTUBATION') hidden;

SELECT test.near(max(abs(bn.predict_probability('networks.alarm', 'INTUBATION', state, r) - probability)), 0,
                 'predictions equal posteriors')
FROM gaps, bn.posterior('networks.alarm', 'INTUBATION', kept);
SELECT test.near(max(abs(bn.log_likelihood('networks.alarm', r) - ln(bn.probability('networks.alarm', kept)))), 0,
                 'likelihoods equal probabilities')
FROM gaps;
SELECT test.near(max(abs(bn.log_likelihood('networks.alarm', bn.impute('networks.alarm', r))
                         - bn.log_likelihood('networks.alarm', r) - ln(probability))), 0,
                 'imputed rows are the most probable explanations')
FROM gaps, bn.most_probable('networks.alarm', kept, k => 1);

-- Mistakes planted in a fifth of the penguins, which the model has not seen.
CREATE TABLE birds AS
SELECT row_number() OVER () AS id, "Species" AS species, "Island" AS island, "Sex" AS sex,
       "Culmen Length (mm)" AS bill, "Culmen Depth (mm)" AS depth, "Flipper Length (mm)" AS flipper,
       "Body Mass (g)" AS mass
FROM typed.penguins;
SELECT bn.learn('bird_model', 'SELECT * FROM birds WHERE id % 5 <> 0', exclude => '{id}');
DELETE FROM birds WHERE id % 5 <> 0;
UPDATE birds SET mass = mass * 10 WHERE id = 10;
UPDATE birds SET island = 'Atlantis' WHERE id = 100;
UPDATE birds SET bill = -bill WHERE id = 200;
UPDATE birds SET species = (SELECT species FROM birds WHERE mass BETWEEN 5500 AND 6500 LIMIT 1) WHERE id = 25;

CREATE VIEW ranks AS
SELECT id, variable, rank() OVER (ORDER BY probability) AS by_surprise,
       rank() OVER (ORDER BY bn.log_likelihood('bird_model', b.*)) AS by_likelihood
FROM birds b, LATERAL (SELECT * FROM bn.surprises('bird_model', b.*) LIMIT 1) worst;
SELECT results_eq($$ SELECT id, variable FROM ranks WHERE by_surprise <= 4 AND by_likelihood <= 4 ORDER BY id $$,
                  $$ VALUES (10::bigint, 'mass'), (25, 'species'), (100, 'island'), (200, 'bill') $$,
                  'the planted values rank first by both measures');

SELECT * FROM finish();
ROLLBACK;
