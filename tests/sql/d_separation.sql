BEGIN;
SELECT no_plan();
SELECT test.sprinkler(), test.clinic();

SELECT function_returns('bn', 'd_separated', '{regclass,text[],text[],text[]}'::name[], 'boolean');
SELECT function_returns('bn', 'markov_blanket', '{regclass,text}'::name[], 'text[]');

SELECT ok(NOT bn.d_separated('sprinkler', '{sprinkler}', '{rain}'), 'a common cause connects');
SELECT ok(bn.d_separated('sprinkler', x => '{sprinkler}', y => '{rain}', given => '{cloudy}'),
          'until it is given');
SELECT ok(NOT bn.d_separated('sprinkler', '{sprinkler}', '{rain}', '{cloudy,WET}'),
          'a given common effect connects');
SELECT ok(NOT bn.d_separated('clinic', '{coin,season}', '{smoker,fever}'),
          'one connected pair is enough');
SELECT ok(bn.d_separated('clinic', '{}', '{flu}', '{}'), 'an empty set is separated from all');
SELECT throws_like($$ SELECT bn.d_separated('clinic', '{flue}', '{coin}') $$, '%"flue"%');
SELECT throws_ok($$ SELECT bn.d_separated('clinic', NULL, '{coin}') $$, '22004');
SELECT throws_ok($$ SELECT bn.d_separated('clinic', '{flu,NULL}', '{coin}') $$, '22004');

SELECT is(bn.markov_blanket('clinic', 'flu'), '{cough,fever,season,smoker}', 'sorted by name');
SELECT is(bn.markov_blanket('clinic', variable => 'coin'), '{}', 'empty for a lone variable');
SELECT throws_ok($$ SELECT bn.markov_blanket('clinic', NULL) $$, '22004');

SELECT * FROM finish();
ROLLBACK;
