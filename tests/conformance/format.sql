-- Files as other programs saved them, and every standard network through every format.
BEGIN;
SELECT no_plan();

CREATE FUNCTION saved(file text) RETURNS regclass LANGUAGE sql AS $$
  SELECT bn.import(split_part(file, '.', 1), data.file('formats/' || file), replace => true)
$$;
CREATE FUNCTION chance(model regclass, variable text, state text, evidence jsonb = NULL)
RETURNS float8 LANGUAGE sql AS $$
  SELECT probability FROM bn.posterior(model, variable, evidence) WHERE state = chance.state
$$;
CREATE FUNCTION entry(model regclass, name text) RETURNS jsonb LANGUAGE sql AS $$
  SELECT entry FROM jsonb_array_elements(bn.export(model)::jsonb -> 'variables') entry
  WHERE entry ->> 'name' = name
$$;

SELECT test.near(chance(saved('javabayes_dog.bif'), 'dog_out', 'true'), 0.39583,
                 'in a BIF table the child varies slowest');
SELECT test.near(chance(saved('agrum_default.bif'), 'w', '1'), 0.6471, 'default rows');

SELECT test.near(chance(saved('hugin_plain.net'), 'C2', 'State 1'),
                 0.1 * (6 * 2 / 10.0 + 8 * 2 / 11.0) / 14 + 0.9 * (6 * 7 / 12.0 + 8 * 29 / 36.0) / 14,
                 'NET rows are weights');
SELECT test.near(chance(saved, 'Cause_3',
                        entry(saved, 'Cause_3') #>> '{states,9}', '{"Environnement_3": "A"}'),
                 9.0465e-5, 'experience tables, and three-digit exponents', 1e-10)
FROM saved('hugin_experience.net');
SELECT test.near(chance(saved('samiam_cancer.net'), 'B', 'Not increased'), 0.68,
                 'a bar without parents, and a state with a space');

SELECT saved('genie_noisyor.xdsl'), saved('genie_noisyor_as_cpt.xdsl');
SELECT ok(entry('genie_noisyor', 'LungCancer') ? 'noisy_or', 'a noisy node stays compact');
SELECT test.near(max(abs(compact.probability - expanded.probability)), 0,
                 'a noisy OR equals its table, given ' || evidence::text, 1e-12)
FROM unnest('{"{}", "{\"LungCancer\": true}", "{\"Smoker\": false, \"LungCancer\": false}"}'::jsonb[]) evidence,
     bn.posterior('genie_noisyor', NULL, evidence) compact
     JOIN bn.posterior('genie_noisyor_as_cpt', NULL, evidence) expanded USING (variable, state)
GROUP BY evidence;

SELECT test.near(chance(saved('genie_noisymax.xdsl'), 'LungCancer', 'No', jsonb_build_object(
                   'Smoker', 'False', 'Genetic', 'False', 'CoalWorker', 'False', 'BadDiet', diet)),
                 0.98 * inhibited, 'strengths permute the states of a parent: ' || diet, 1e-12)
FROM (VALUES ('Good', 0.33), ('Bad', 0.65), ('Medium', 1)) diets (diet, inhibited);

SELECT test.near(chance(saved('weka_iris.xml'), 'sepallength', $$'\'(-inf-5.55]\''$$,
                        '{"class": "Iris-setosa"}'),
                 0.9223300970873787, 'an inline DOCTYPE, and quotes within quotes');
SELECT test.near(chance(saved('netica_irt5.dne'), 'Item_1', 'Right'),
                 0.1 * 0.9707 + 0.2 * 0.9241 + 0.4 * 0.8176 + 0.2 * 0.6255 + 0.1 * 0.3775,
                 'comments within probs, in single precision', 1e-7);
SELECT test.near(chance(saved('merlin_chestclinic.uai'), '7', '0'), 0.43597,
                 'factors in any order', 5e-6);
SELECT throws_like($$ SELECT saved('merlin_pedigree1.uai') $$,
                   '%variable "0": the row for "189" = "0", "190" = "0", "1" = "0" sums to 0, not 1',
                   'rows that do not sum to 1 are refused, naming the first');
SELECT is((SELECT count(*) FROM data.files WHERE path ~ '^formats/.*(?<!\.md)$'), 12::bigint,
          'every saved file has a check');

-- The same labels, parents and numbers, to the last bit, mean the same answer to every query.
-- XDSL and DNE put parents first, so a network's blocks are compared in any order, and the
-- posteriors are then checked for those two.
CREATE FUNCTION blocks(model regclass) RETURNS text[] LANGUAGE sql AS $$
  SELECT array_agg(md5(block) ORDER BY md5(block) COLLATE "C")
  FROM string_to_table(bn.export(model, 'bif'), E'\n}\n') block
$$;
CREATE TABLE originals AS
SELECT name, model, blocks(model) FROM data.names('networks') name, data.network(name) model;

SELECT is(blocks(bn.import('copy', bn.export(model, format), replace => true)), blocks,
          name || ' is unchanged by ' || format)
FROM originals, unnest('{json,bif,xmlbif,net,xdsl,dne,dsc,uai}'::text[]) format;

SELECT test.near((
  SELECT max(abs(copy.probability - original.probability))
  FROM bn.posterior(bn.import('copy', bn.export(model, format), replace => true)) copy
  FULL JOIN bn.posterior(model) original USING (variable, state)),
  0, name || ' has the same posteriors after ' || format, 1e-12)
FROM originals, unnest('{xdsl,dne}'::text[]) format
WHERE name NOT IN ('barley', 'diabetes', 'link', 'munin1');

SELECT * FROM finish();
ROLLBACK;
