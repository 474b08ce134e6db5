BEGIN;
SELECT no_plan();

SELECT test.near(
  bn.score(data.network('alarm'), 'as_text.alarm_5000', score, sample_size::float8), value::float8,
  concat_ws(' ', score, sample_size, 'matches bnlearn'), 1e-9 * abs(value::float8))
FROM as_text.scores;

SELECT bn.learn(algorithm, 'as_text.alarm_5000', algorithm => algorithm, score => 'bic')
FROM unnest('{auto, hill_climbing}'::text[]) algorithm;

SELECT cmp_ok(bn.score('auto', 'as_text.alarm_5000', 'bic'), '>=', value::float8,
              'auto scores at least as high as the true graph')
FROM as_text.scores WHERE score = 'bic';
SELECT cmp_ok(2 * searched.shd, '<=', climbed.shd, 'auto has at most half the error of one climb')
FROM bn.compare('auto', data.network('alarm')) searched,
     bn.compare('hill_climbing', data.network('alarm')) climbed;

SELECT * FROM finish();
ROLLBACK;
