BEGIN;
SELECT no_plan();
SET client_min_messages = warning;

CREATE FUNCTION note_of(model regclass, wanted text) RETURNS text LANGUAGE sql AS $$
  SELECT CASE WHEN kind = 'ignored' THEN note ELSE kind END FROM bn.variables(model) WHERE variable = wanted
$$;
CREATE FUNCTION setting_of(model regclass, key text) RETURNS text LANGUAGE sql AS $$
  SELECT settings ->> key FROM bn.models WHERE name = model
$$;
CREATE FUNCTION interval_width(model regclass, wanted text) RETURNS float8 LANGUAGE sql AS $$
  SELECT avg(upper - lower) FROM bn.probabilities(model, wanted)
$$;

-- 400 patients with ten visits each. Nothing depends on anything, except fever on cough.
CREATE TABLE patients AS
SELECT i AS patient, md5(i::text)::uuid AS token, format('p%s@example.org', i) AS contact,
       test.hashed_uniform(i, 1) < 0.5 AS smoker, test.hashed_uniform(i, 2) < 0.4 AS insured,
       test.hashed_uniform(i, 3) AS height, test.hashed_uniform(i, 4) AS mass, test.hashed_uniform(i, 5) < 0.3 AS recovered
FROM generate_series(1, 400) i;
CREATE TABLE visits AS
SELECT patients.*, cough, test.hashed_uniform(10 * patient + n, 7) < 0.1 + 0.2 * cough::int AS fever
FROM patients, generate_series(0, 9) n, LATERAL (SELECT test.hashed_uniform(10 * patient + n, 6) < 0.5 AS cough) symptoms;
CREATE VIEW flags AS SELECT patient, smoker, insured, recovered, cough, fever FROM visits;

-- Naming the entity.
SELECT bn.fit('by_patient', 'flags', 'smoker, cough', group_by => 'patient');
SELECT bn.fit('by_row', 'flags', 'smoker, cough', options => '{"find_entities": false}');
SELECT bn.fit('one_each', 'patients', 'smoker');
SELECT is(setting_of('by_patient', 'entities'), '400', 'the model records its entities');
SELECT test.within(interval_width('by_patient', 'smoker'), interval_width('one_each', 'smoker'), 0.03, 'a fact of a patient is as certain as in one row each');
SELECT test.within(interval_width('by_patient', 'cough'), interval_width('by_row', 'cough'), 0.15, 'a fact of a visit keeps all its evidence');
SELECT test.within(interval_width('by_row', 'smoker'), interval_width('one_each', 'smoker') / sqrt(10), 0.03, 'without entities each row counts');
SELECT is(note_of(bn.learn('learned', 'visits', group_by => 'token'), 'token'), 'group_by', 'the key is no variable');
SELECT is((SELECT string_agg(least(parent, child) || ' ' || greatest(parent, child), ', ') FROM bn.arcs('learned')), 'cough fever', 'learn finds only the true arc');
SELECT is(note_of('learned', 'contact'), 'identifier', 'an address that the join repeats is an identifier');
SELECT is(test.discovered(format($$'SELECT patient, smoker, insured, recovered, height, mass, cough, fever FROM visits', group_by => 'patient', algorithm => %L$$, algorithm)),
          'cough - fever', algorithm || ' counts patients')
FROM unnest('{hill_climbing, pc, ges, mmhc}'::text[]) algorithm;
SELECT isnt(test.discovered($$'SELECT smoker, insured, recovered, height, mass FROM visits', algorithm => 'hill_climbing', options => '{"find_entities": false}'$$),
            '', 'where counting rows finds arcs in noise');
SELECT is(test.discovered($$'SELECT patient, height, mass, sin(1000 * height) AS pulse, cos(999 * mass) AS sugar FROM visits', group_by => 'patient', data => 'gaussian'$$),
          test.discovered($$'SELECT height, mass, sin(1000 * height) AS pulse, cos(999 * mass) AS sugar FROM patients', data => 'gaussian'$$), 'the Gaussian score counts patients');
SELECT is(string_agg(DISTINCT least(parent, child) || ' ' || greatest(parent, child), ', '), 'cough fever', 'resampling patients supports only the true arc')
FROM bn.arc_strength('flags', group_by => 'patient') WHERE strength > 0.5;
SELECT test.near(value, 0.5, 'folds keep a patient whole', 0.08)
FROM bn.cross_validate('SELECT token, height, mass, recovered FROM visits', 'recovered', group_by => 'token', options => '{"find_entities": false}') WHERE metric = 'auc';
SELECT is(setting_of(bn.fit('keyless', 'SELECT nullif(patient, 1) AS patient, smoker FROM flags', 'smoker', group_by => 'patient'), 'entities'),
          '409', 'a row without a key is an entity of its own');
SELECT is(setting_of(bn.fit('many_keys', 'SELECT md5((i / 2)::text)::uuid AS k, i % 6 < 2 AS a FROM generate_series(0, 139999) i', 'a', group_by => 'k'), 'entities'),
          '70000', 'keys may be more than a category can hold');
SELECT bn.add_rows('by_patient', 'SELECT patient + 400 AS patient, test.hashed_uniform(patient, 9) < 0.5 AS smoker, cough FROM flags');
SELECT test.within(interval_width('by_patient', 'smoker'), interval_width('one_each', 'smoker') / sqrt(2), 0.03, 'add_rows groups as the model did');

SELECT matches(test.error_of($$ SELECT bn.learn('bad', 'flags', group_by => 'patent') $$), 'patent.*patient', 'a misspelled key is named');
SELECT matches(test.error_of($$ SELECT bn.learn('bad', 'flags', target => 'smoker', group_by => 'smoker') $$), '^22023: .*smoker', 'the target is no key');
SELECT matches(test.error_of($$ SELECT bn.fit('bad', 'flags', 'patient -> smoker', group_by => 'patient') $$), '^22023: .*patient', 'nor is a variable');
SELECT matches(test.error_of($$ SELECT bn.cross_validate('flags', 'fever', group_by => 'smoker') $$), '5 folds', 'two entities cannot fill five folds');

-- Finding the entity.
SELECT is(setting_of(bn.learn('found', source, replace => true), 'entities'), '400', description)
FROM (VALUES ('visits', 'by its key'),
             ('SELECT contact, smoker, cough FROM visits', 'by an address'),
             ('SELECT height, mass, smoker, cough, fever FROM visits', 'by the columns that repeat'),
             ('SELECT height, mass, smoker FROM visits', 'by whole rows that repeat')) cases (source, description);
CREATE VIEW skewed_visits AS
SELECT 'p' || patient AS who, height, smoker, insured, patient % 5 AS ward, recovered, n % 2 = 0 AS cough
FROM patients, generate_series(1, 1 + 800 / patient) n;
SELECT is(setting_of(bn.learn('skewed', 'skewed_visits', target => 'recovered'), 'group_by'), 'who', 'by a key of any name that fixes the target');
SELECT isnt(setting_of('skewed', 'entity_cap'), NULL, 'a few entities with most of the rows are weighed down');
SELECT is(setting_of(bn.learn('found', source, replace => true), 'entities'), NULL, description)
FROM (VALUES ('patients', 'a clean table has none'),
             ('SELECT smoker, cough, fever FROM visits', 'categories repeat by chance'),
             ($$SELECT 'shop ' || patient % 60 AS shop, patient % 60 % 7 AS district, cough FROM visits$$, 'a dimension is a category')) cases (source, description);
SELECT set_eq($$ SELECT variable, state, given, round(probability::numeric, 9) FROM bn.probabilities(bn.learn('forward', 'SELECT height, mass, cough, fever FROM visits')) $$,
              $$ SELECT variable, state, given, round(probability::numeric, 9) FROM bn.probabilities(bn.learn('shuffled', 'SELECT height, mass, cough, fever FROM visits ORDER BY md5(visits::text)')) $$,
  'the order of the rows changes nothing');
-- Four orders in five are one of 60 standard configurations, and the others are made to measure.
CREATE VIEW configured AS
SELECT substr(parts, 1, 1) AS a, substr(parts, 2, 1) AS b, substr(parts, 3, 1) AS c, substr(parts, 4, 1) AS d, substr(parts, 5, 1) AS e,
       substr(parts, 6, 1) AS f, substr(parts, 7, 1) AS g, substr(parts, 8, 1) AS h, choice % 2 = 0 AS returned
FROM generate_series(1, 4000) i,
     LATERAL (SELECT CASE WHEN i % 5 > 0 THEN ceil(60 * test.hashed_uniform(i, 1) ^ 2.5)::int ELSE 100 + i END AS choice) chosen,
     translate(md5(choice::text), '0123456789abcdef', 'wxyzwxyzwxyzwxyz') parts;
SELECT is(setting_of(bn.learn('found', 'configured', 'returned', replace => true), 'entities'), NULL, 'the popular products of a catalogue are no entities');
SELECT is(setting_of(bn.learn('found', 'SELECT *, count(*) AS n FROM configured GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9', 'returned', weight => 'n', replace => true),
                     'weights_are_counts'), NULL, 'and their counts stay counts');

-- Keys that determine nothing exactly, few entities, large ones, and look-alikes.
CREATE VIEW check_ups AS
SELECT patient, height + n / 1000.0 AS height, recovered <> (test.hashed_uniform(patient, 100 + n) < 0.1) AS recovered, smoker, insured, n
FROM patients, generate_series(1, 30) n;
SELECT is(setting_of(bn.learn('found', source, target => 'recovered', replace => true), 'entities'), entities, description)
FROM (VALUES ('SELECT patient, height, recovered FROM check_ups', '400', 'a patient whose facts all drift'),
             ('SELECT patient AS sensor_id, smoker, insured, recovered FROM check_ups', '400', 'a key that the target mostly follows'),
             ('SELECT patient, smoker, recovered FROM check_ups WHERE patient <= 25', '25', 'a few patients'),
             ('SELECT patient AS id, smoker, recovered FROM check_ups WHERE patient <= 25', '25', 'a few values of an id that repeats'),
             ($$SELECT patient || '@example.org' AS contact, smoker, recovered FROM check_ups WHERE patient <= 25$$, '25', 'a few addresses'),
             ('SELECT height, mass, recovered FROM patients, generate_series(1, 120)', '400', 'large entities without a key'),
             ($$SELECT CASE WHEN n = 1 OR patient > 100 THEN 0 ELSE patient END AS customer_id, height, recovered FROM check_ups WHERE n <= 4$$, '1400', 'guests are not one customer'),
             ($$SELECT 's' || patient % 80 AS subject, patient % 4 AS faculty, recovered FROM check_ups$$, NULL, 'a school subject is no person'),
             ($$SELECT 'z' || patient AS zip, 'c' || patient / 4 AS city, patient / 4 % 5 AS recovered FROM check_ups WHERE n <= 8$$, NULL, 'nor is a zip code that fixes the target'))
     cases (source, entities, description);
SELECT is(note_of(bn.learn('found', $$SELECT patient, 'town ' || least(patient, 38) AS town, recovered FROM check_ups WHERE patient <= 40$$, 'recovered', replace => true), 'town'),
          'identifier', 'a label that nearly each of a few patients has alone is an identifier');

-- People's names under a heading that says nothing.
CREATE FUNCTION called(firsts text[], number int, form text = '%s %s') RETURNS text LANGUAGE sql AS $$
  SELECT format(form, firsts[1 + number % 4], initcap(translate(left(md5(number::text), 8), '0123456789', 'ghiklmnopr')))
$$;
CREATE VIEW named AS
SELECT called('{Mary, Omar, Thandiwe, John}', patient) AS who, called('{Mary, Omar, Thandiwe, John}', patient, '%2$s, Dr. %1$s') AS listed,
       called('{Mary, Omar, Thandiwe, John}', patient % 60) AS doctor, called('{Port, Lake, Saint, John}', patient) AS town, cough, recovered
FROM visits;
SELECT is(note_of(bn.learn('by_name', format('SELECT %I, cough FROM named', heading), algorithm => 'chow_liu', replace => true), heading), note, heading)
FROM (VALUES ('who', 'identifier'), ('listed', 'identifier'), ('doctor', 'category'), ('town', 'category')) expected (heading, note);
SELECT is(setting_of(bn.learn('by_name', 'SELECT who, cough, recovered FROM named', replace => true), 'group_by'), 'who', 'names tell entities apart');

-- The same patients, a batch at a time.
SELECT bn.fit('all_at_once', 'SELECT * FROM patients, generate_series(1, 12)', 'height -> recovered, mass -> recovered, smoker -> recovered', group_by => 'patient');
SELECT bn.fit(model, 'patients', 'height -> recovered, mass -> recovered, smoker -> recovered', group_by => 'patient') FROM unnest('{monthly, growing}'::text[]) model;
SELECT count(bn.add_rows('monthly', 'patients')) FROM generate_series(2, 12);
SELECT test.within(interval_width('monthly', 'recovered'), interval_width('all_at_once', 'recovered'), 0.15, 'entities that come again are no new evidence');
SELECT count(bn.add_rows('growing', format('SELECT i AS patient, test.hashed_uniform(i, 1) < 0.5 AS smoker, test.hashed_uniform(i, 3) AS height, test.hashed_uniform(i, 4) AS mass,
                                                   test.hashed_uniform(i, 5) < 0.3 AS recovered FROM generate_series(%s, %s) i', 400 * n + 1, 400 * n + 400))) FROM generate_series(1, 11) n;
SELECT test.near(interval_width('growing', 'smoker'), 1.96 / sqrt(4800), 'new ones are', 0.001);
SELECT bn.fit('trickled', 'patients', 'height -> recovered, mass -> recovered, smoker -> recovered', group_by => 'patient');
SELECT count(bn.add_rows('trickled', format('SELECT * FROM patients WHERE patient %% 50 = %s', n % 50))) FROM generate_series(1, 550) n;
SELECT test.within(interval_width('trickled', 'recovered'), interval_width('all_at_once', 'recovered'), 0.15, 'nor are those that come again a few at a time');
SELECT bn.fit('first_visits', 'SELECT * FROM flags WHERE patient % 10 = 0', 'smoker, cough', group_by => 'patient');
SELECT bn.import('first_visits', bn.export('first_visits'), replace => true);
SELECT count(bn.add_rows('first_visits', format('SELECT patient, smoker, test.hashed_uniform(patient, %s) < 0.5 AS cough FROM patients WHERE patient %% 10 > 0', 20 + n)))
FROM generate_series(1, 10) n;
SELECT test.within(interval_width('first_visits', 'smoker'), interval_width('one_each', 'smoker'), 0.15, 'an exported model still knows its patients again');
SELECT test.within(interval_width('first_visits', 'cough'), interval_width('by_row', 'cough'), 0.15, 'and each visit is still news');
CREATE VIEW drifting AS
SELECT patient, month, test.hashed_uniform(1000 * patient + 10 * month + n, 8) < 0.05 + 0.1 * month AS cough
FROM generate_series(1, 200) patient, generate_series(0, 9) month, generate_series(0, 9) n;
SELECT bn.fit('by_month', 'SELECT * FROM drifting WHERE month = 0', 'cough', group_by => 'patient');
SELECT count(bn.add_rows('by_month', 'SELECT * FROM drifting WHERE month = ' || month)) FROM generate_series(1, 9) month;
SELECT test.within(interval_width('by_month', 'cough'), interval_width(bn.fit('all_months', 'drifting', 'cough', group_by => 'patient'), 'cough'), 0.15,
                   'drift is no sign that a value belongs to its patient');

-- A key beside the columns that a call names.
SELECT bn.fit('beside', 'flags', 'smoker, cough');
SELECT test.within(interval_width('beside', 'smoker'), interval_width('one_each', 'smoker'), 0.03, 'fit sees the key');
SELECT is((SELECT string_agg(variable, ' ') FROM bn.variables('beside')), 'smoker cough', 'and does not list it');
SELECT test.within(interval_width(bn.fit('refitted', 'flags', template => 'by_row'), 'smoker'), interval_width('one_each', 'smoker'), 0.03, 'so does a template');
SELECT is(setting_of(bn.learn('found', 'flags', exclude => '{patient}', replace => true), 'entities'), '400', 'and learn, though the key is excluded');
SELECT test.within(joined.statistic, single.statistic, 0.01, 'and independence_test')
FROM bn.independence_test('flags', 'smoker', 'insured') joined, bn.independence_test('patients', 'smoker', 'insured') single;
CREATE VIEW with_a_bad_key AS SELECT smoker, insured, 1 / (patient - 7) AS legacy_id FROM patients;
SELECT lives_ok(statement, 'no key is computed unasked: ' || statement)
FROM (VALUES ($$ SELECT bn.fit('unasked', 'with_a_bad_key', 'smoker -> insured') $$),
             ($$ SELECT bn.add_rows('unasked', 'SELECT * FROM with_a_bad_key') $$),
             ($$ SELECT bn.learn('found', 'SELECT smoker, insured, 1 / (patient - 7) AS legacy_id FROM patients', exclude => '{legacy_id}', replace => true) $$)) cases (statement);
CREATE VIEW ring AS SELECT smoker, insured FROM patients;
CREATE VIEW other_half AS SELECT * FROM ring;
CREATE OR REPLACE VIEW ring AS SELECT * FROM other_half;
SELECT throws_like($$ SELECT bn.learn('circular', 'ring') $$, '%infinite recursion%', 'the search for stored columns ends in a ring of views');
CREATE ROLE sees_no_key;
GRANT SELECT (smoker, insured) ON visits TO sees_no_key;
SET ROLE sees_no_key;
SELECT lives_ok($$ SELECT * FROM bn.independence_test('visits', 'smoker', 'insured') $$, 'a key that the caller may not read stays unread');
RESET ROLE;

-- Weights.
SELECT bn.fit('grouped', 'SELECT cough, fever, count(*) AS n FROM visits GROUP BY 1, 2', 'cough -> fever', weight => 'n');
SELECT bn.fit('ungrouped', 'SELECT cough, fever FROM visits', 'cough -> fever');
SELECT set_eq($$ SELECT variable, state, given, probability, lower FROM bn.probabilities('grouped') $$,
              $$ SELECT variable, state, given, probability, lower FROM bn.probabilities('ungrouped') $$, 'counts from GROUP BY are rows');
SELECT bn.fit('surveyed', 'SELECT smoker, 1000 + height AS w FROM patients', 'smoker', weight => 'w');
SELECT test.within(interval_width('surveyed', 'smoker'), interval_width('one_each', 'smoker'), 0.03, 'a survey weight adds no evidence');
SELECT bn.fit('boosted', 'SELECT height, mass, recovered, CASE WHEN recovered THEN 10 ELSE 1 END AS w FROM patients', 'height, mass, recovered', weight => 'w');
SELECT test.near(bn.probability('boosted', '{"recovered": true}'), 10.0 * sum(recovered::int) / sum(1 + 9 * recovered::int), 'a class weight moves the probabilities', 0.01) FROM patients;
SELECT is(setting_of('boosted', 'weights_are_counts'), 'false', 'and is no count');
SELECT is(setting_of(bn.learn('found', source, weight => 'w', replace => true), 'weights_are_counts'), are_counts, description)
FROM (VALUES ('SELECT smoker, insured, recovered, 500 + floor(2000 * mass) AS w FROM patients', 'false', 'whole survey weights'),
             ('SELECT smoker, insured, recovered, 1 / 400.0 AS w FROM patients', 'false', 'equal shares'),
             ('SELECT height, mass, CASE WHEN patient % 200 = 0 THEN 30 ELSE 1 END AS w FROM patients', 'false', 'a few heavy rows'),
             ('SELECT cough, fever, count(*) AS w FROM visits GROUP BY cough, fever, smoker, insured', NULL, 'counts of finer groups')) cases (source, are_counts, description);
CREATE VIEW uneven AS SELECT i % 2 = 0 AS a, test.hashed_uniform(i, 1) < 0.1 + 0.8 * (i % 2) AS y, test.hashed_uniform(i, 2) AS x,
                             CASE WHEN i % 2 = 0 AND i < 200 THEN 1e5 ELSE 1 END AS w FROM generate_series(1, 80000) i;
SELECT bn.fit('roomy', 'uneven', 'a -> y, x', weight => 'w');
SET bn.memory_limit = '8MB';
SELECT bn.fit('cramped', 'uneven', 'a -> y, x', weight => 'w');
RESET bn.memory_limit;
SELECT test.near(bn.probability('cramped', '{"y": true}', '{"a": false}'), bn.probability('roomy', '{"y": true}', '{"a": false}'), 'light rows keep their evidence past memory', 0.005);

-- Time. The rule flips halfway, and a slow wave can be memorized but not foreseen.
CREATE TABLE days AS
SELECT date '2020-01-01' + i / 5 AS day, i AS tick, hot, hot = (i > 3000) AS busy
FROM generate_series(1, 6000) i, LATERAL (SELECT test.hashed_uniform(i, 8) < 0.5 AS hot) weather;
SELECT cmp_ok(value, '>', 0.9::float8, 'shuffled folds see the future') FROM bn.cross_validate('SELECT day, hot, busy FROM days', 'busy') WHERE metric = 'accuracy';
SELECT test.near(value, 0.4, 'ordered folds test on it', 0.001) FROM bn.cross_validate('SELECT tick, hot, busy FROM days', 'busy', order_by => 'tick') WHERE metric = 'accuracy';
SELECT cmp_ok(value, '>', 0.55::float8, 'a fold takes its intervals from its latest rows, as learn does')
FROM bn.cross_validate($$SELECT tick, x, 10 * x + (test.hashed_uniform(tick, 2) - 0.5) * tick / 500 AS y
                         FROM generate_series(1, 3000) tick, test.hashed_uniform(tick, 1) x$$, 'y', 3, order_by => 'tick') WHERE metric = 'coverage_90';
SELECT is(note_of(bn.learn('dated', 'SELECT day, hot, busy FROM days', order_by => 'day'), 'day'), 'binned', 'a date stays a variable');
SELECT is(note_of(bn.learn('ticked', 'SELECT tick, hot, busy FROM days', order_by => 'tick'), 'tick'), 'order_by', 'a counter does not');
SELECT lives_ok(format($$ SELECT bn.%s, order_by => 'tick') $$, call), call)
FROM unnest(ARRAY[$$fit('timed', 'days', 'hot -> busy'$$, $$discover('days'$$, $$arc_strength('days'$$]) call;
SELECT test.near(value, 0.5, 'time and entities together', 0.1)
FROM bn.cross_validate('SELECT patient, height, mass, recovered, row_number() OVER (ORDER BY md5(visits::text)) AS tick FROM visits', 'recovered', group_by => 'patient', order_by => 'tick') WHERE metric = 'auc';
SELECT matches(test.error_of($$ SELECT bn.learn('bad', 'SELECT nullif(tick, 5) AS tick, hot FROM days', order_by => 'tick') $$), 'tick.*NULL', 'a row needs its time');
SELECT matches(test.error_of($$ SELECT bn.learn('bad', 'SELECT md5(tick::text) AS tick, hot FROM days', order_by => 'tick') $$), 'tick', 'text is no time');

SELECT * FROM finish();
ROLLBACK;
