BEGIN;
SELECT no_plan();

SELECT has_function('bn', 'discretize', '{text, text[], text, integer, text, jsonb, text}'::name[]);
SELECT has_function('bn', 'discretize_into',
                    '{text, text, text[], text, integer, text, jsonb, text}'::name[]);
SELECT volatility_is('bn', 'bin', '{double precision, double precision[]}'::name[], 'immutable');

-- bin
SELECT results_eq(
  $$ SELECT bn.bin(x, '{18, 65}') FROM unnest('{-inf, 17.9, 18, 64.9, 65, inf, NaN, NULL}'::float8[]) x $$,
  ARRAY['(-inf,18)', '(-inf,18)', '[18,65)', '[18,65)', '[65,inf)', '[65,inf)', NULL, NULL],
  'bins are closed on the left and open at the ends');
SELECT is(bn.bin(1, '{}'), '(-inf,inf)', 'no cuts make one bin');
SELECT is(bn.bin(1, NULL), NULL, 'NULL cuts');
SELECT results_eq($$ SELECT bn.bin(2, ARRAY[cut]) FROM unnest('{1, 3}'::float8[]) cut $$,
                  ARRAY['[1,inf)', '(-inf,3)'], 'cuts may change from row to row');
SELECT throws_like($$ SELECT bn.bin(1, '{2, 2}') $$, '%ascending%cut 2 is 2%');
SELECT throws_like($$ SELECT bn.bin(1, '{2, NULL}') $$, '%must not contain NULL%');
SELECT is(bn.bin_value(date '2024-02-29', ARRAY[extract(epoch FROM date '2024-01-01')]),
          '[2024-01-01,inf)', 'a date has a date in its label');
SELECT is(bn.bin_value(' 7 '::text, '{5}'), '[5,inf)', 'text is read as a number');
SELECT is(bn.bin_value('?'::text, '{5}'), NULL, 'other text has no bin');
SELECT throws_like($$ SELECT bn.bin_value(true, '{5}') $$, 'only numbers%');

-- discretize
CREATE TABLE readings AS
SELECT i AS id, i AS whole, i / 10.0 AS decimal, (i / 10.0)::real AS "Single ""x""",
       CASE WHEN i % 50 <> 0 THEN i::text ELSE ' ' END AS spelled,
       date '2023-12-31' + i AS day, timestamptz '2024-01-01 00:00+00' + i * interval '1 hour' AS moment,
       i * interval '1 day' AS span, CASE WHEN i > 90 THEN i * 7.5 ELSE 0 END AS paid,
       CASE WHEN i > 30 THEN 'high' ELSE 'low' END AS class, i % 2 = 0 AS even, NULL::int AS nothing
FROM generate_series(1, 100) i;
ALTER TABLE readings ADD PRIMARY KEY (id);

SET LOCAL TimeZone = 'Asia/Kathmandu';
SET LOCAL DateStyle = 'German';
SELECT results_eq(
  $$ SELECT variable, labels[1], counts FROM bn.discretize('readings', method => 'quantile', bins => 2) $$,
  $$ VALUES ('whole', '(-inf,51)', '{50,50}'::bigint[]), ('decimal', '(-inf,5.1)', '{50,50}'),
            ('Single "x"', '(-inf,5.1)', '{50,50}'), ('spelled', '(-inf,50)', '{49,49}'),
            ('day', '(-inf,2024-02-20)', '{50,50}'), ('moment', '(-inf,2024-01-03 03:00)', '{50,50}'),
            ('span', '(-inf,51 days)', '{50,50}'), ('paid', '(-inf,500)', '{90,10}') $$,
  'every kind of quantity is binned, but not keys, categories or empty columns');
SELECT results_eq($$ SELECT method, cuts FROM bn.discretize('readings', '{WHOLE}', 'width', 3) $$,
                  $$ VALUES ('width', '{34,67}'::float8[]) $$, 'equal width');
SELECT is(counts, '{90,5,5}', 'auto gives a dominant value its own bin')
FROM bn.discretize('readings', '{paid}');
SELECT is(cardinality(labels), 10, 'PKID makes the square root of the rows')
FROM bn.discretize('readings', '{whole}', 'pkid');
SELECT is(counts, '{1,1,1}', method || ' with more bins than values')
FROM unnest('{auto, quantile, kmeans, hartemink}'::text[]) chosen,
     bn.discretize('VALUES (1), (2), (7)', method => chosen, bins => 10);
SELECT results_eq($$ SELECT method, cuts FROM bn.discretize('readings', '{whole}', target => 'class') $$,
                  $$ VALUES ('mdl', '{31}'::float8[]) $$, 'auto with a target is mdl');
SELECT is(cuts, '{31}', 'accuracy by ' || search)
FROM unnest('{hill_climbing, annealing, genetic}'::text[]) search,
     bn.discretize('readings', '{whole}', 'accuracy', 4, 'class', jsonb_build_object('search', search));
SELECT is(cuts, '{31}', 'hartemink keeps what a column says about the target')
FROM bn.discretize('readings', '{whole}', 'hartemink', 2, 'class');
SELECT is(cuts, '{51}', 'a numeric target is binned first')
FROM bn.discretize('readings', '{whole}', target => 'decimal');
SELECT is(counts, '{10,10}', 'weights count as rows')
FROM bn.discretize('SELECT * FROM (VALUES (1, 10), (2, 4), (3, 6)) v (x, w)', method => 'quantile',
                   bins => 2, weight => 'w');
SELECT is(counts, '{2,2}', 'infinities fall into the end bins, and NaN into none')
FROM bn.discretize($$ SELECT unnest('{-inf, 1, 2, inf, NaN}'::float8[]) x $$, method => 'width', bins => 2);
SELECT results_eq($$ SELECT cuts, counts FROM bn.discretize('SELECT 5 x') $$,
                  $$ VALUES ('{}'::float8[], '{1}'::bigint[]) $$, 'one row makes one bin');
SELECT results_eq($$ SELECT variable FROM bn.discretize('SELECT whole AS store_id, paid FROM readings') $$,
                  ARRAY['paid'], 'a foreign key is not binned, so that a binned view still joins');
SELECT is(counts, '{0}', 'a listed column of NULLs') FROM bn.discretize('readings', '{nothing}');

SELECT throws_like($$ SELECT bn.discretize(NULL) $$, '%"source" must not be NULL');
SELECT throws_like($$ SELECT bn.discretize('SELECT 1 x WHERE false') $$, '%no rows%');
SELECT throws_like($$ SELECT bn.discretize('SELECT class FROM readings') $$, '%no column of numbers%');
SELECT throws_like($$ SELECT bn.discretize('readings', '{class}') $$, '%"class" does not hold numbers%');
SELECT throws_like($$ SELECT bn.discretize('readings', '{hole}') $$, '%"hole"%');
SELECT throws_like($$ SELECT bn.discretize('readings', method => 'mdl') $$, '%needs a target');
SELECT throws_like($$ SELECT bn.discretize('readings', method => 'best') $$, '%"best"%');
SELECT throws_like($$ SELECT bn.discretize('readings', bins => 0) $$, '%bins%');
SELECT throws_like($$ SELECT bn.discretize('readings', options => '{"search": "genetic"}') $$, '%"search"%');
SELECT throws_like($$ SELECT bn.discretize('readings', '{whole}', target => 'whole') $$, '%cannot also be%');
SELECT throws_like($$ SELECT bn.discretize('readings', target => 'nothing') $$, '%NULL in every row');

-- discretize_into
SELECT is(bn.discretize_into('"Binned readings"', 'readings', bins => 4)::text, '"Binned readings"');
SELECT set_eq(
  $$ SELECT key, value, count(*) FROM "Binned readings" b, jsonb_each_text(to_jsonb(b))
     WHERE key NOT IN ('id', 'class', 'even') AND value IS NOT NULL GROUP BY 1, 2 $$,
  $$ SELECT variable, unnest(labels) label, unnest(counts) FROM bn.discretize('readings', bins => 4) $$,
  'the view puts each row into the bin that counted it');
SELECT results_eq('SELECT id, class FROM "Binned readings"', 'SELECT id, class FROM readings',
                  'other columns pass through');
SELECT bn.discretize_into('of_query', 'SELECT whole FROM readings WHERE even -- a comment', bins => 2);
SELECT is(count(DISTINCT whole), 2::bigint, 'a query as the source') FROM of_query;
CREATE TEMPORARY TABLE scratch AS TABLE readings;
SELECT lives_ok($$ SELECT bn.discretize_into('of_scratch', 'scratch') $$, 'a temporary source');
SELECT throws_like($$ SELECT bn.discretize_into('readings', 'readings') $$, '%already exists');

SELECT * FROM finish();
ROLLBACK;
