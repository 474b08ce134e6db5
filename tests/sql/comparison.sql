BEGIN;
SELECT no_plan();
SET client_min_messages = warning;

CREATE FUNCTION model_of(name text, variables text) RETURNS regclass LANGUAGE sql AS $$
  SELECT bn.import(name, '{"variables": [' || variables || ']}')
$$;
CREATE FUNCTION coin_bits(p float8) RETURNS float8 LANGUAGE sql AS $$
  SELECT -(p * ln(p) + (1 - p) * ln(1 - p)) / ln(2::float8)
$$;
DO $do$ BEGIN
  PERFORM test.sprinkler();
  PERFORM model_of('forward', $$
    {"name": "a", "states": ["x", "y"], "table": [0.5, 0.5]},
    {"name": "b", "states": ["x", "y"], "parents": ["a"], "table": [[0.9, 0.1], [0.3, 0.7]]} $$);
  -- The same distribution, with the arc, the variables and the states the other way round.
  PERFORM model_of('backward', $$
    {"name": "B", "states": ["y", "x"], "table": [0.4, 0.6]},
    {"name": "A", "states": ["y", "x"], "parents": ["B"], "table": [[0.875, 0.125], [0.25, 0.75]]} $$);
  PERFORM model_of('apart', $$
    {"name": "a", "states": ["x", "y"], "table": [0.5, 0.5]},
    {"name": "b", "states": ["x", "y"], "table": [0.6, 0.4]} $$);
  PERFORM model_of('renamed', $$
    {"name": "a", "states": ["x", "y"], "table": [0.5, 0.5]},
    {"name": "b", "states": ["x", "z"], "table": [0.6, 0.4]} $$);
  PERFORM model_of('collider', $$
    {"name": "a", "states": ["x", "y"], "table": [0.5, 0.5]},
    {"name": "c", "states": ["x", "y"], "table": [0.5, 0.5]},
    {"name": "b", "states": ["x", "y"], "parents": ["a", "c"], "deterministic": ["x", "y", "y", "x"]} $$);
  PERFORM model_of('cut_' || cut, format($$
    {"name": "a", "states": ["low", "high"], "cuts": [%s], "table": [0.5, 0.5]} $$, cut))
  FROM generate_series(1, 2) cut;
END $do$;

-- arcs
SELECT is(pg_get_function_result('bn.arcs'::regproc),
          'TABLE(parent text, child text, compelled boolean, strength double precision)',
          'arcs: result');
SELECT set_eq($$ SELECT parent, child, compelled FROM bn.arcs('sprinkler') $$,
              $$ VALUES ('cloudy', 'sprinkler', false), ('cloudy', 'rain', false),
                        ('sprinkler', 'wet', true), ('rain', 'wet', true) $$,
              'only the collider is compelled');
SELECT test.near(strength, 1 - coin_bits(0.8), 'strength is mutual information in bits')
FROM bn.arcs('sprinkler') WHERE child = 'rain';
SELECT results_eq($$ SELECT round(strength::numeric, 9) FROM bn.arcs('collider') $$,
                  'VALUES (1.0), (1.0)', 'given the other parents: each input of an exclusive or');
SELECT is_empty($$ SELECT * FROM bn.arcs('apart') $$, 'no arcs, no rows');
SELECT throws_ok('SELECT bn.arcs(NULL)', '22004', NULL, 'arcs needs a model');

-- compare
SELECT is(pg_get_function_result('bn.compare'::regproc),
          'TABLE(shd integer, missing integer, extra integer, misdirected integer, '
          'kl_divergence double precision)', 'compare: result');
SELECT is((shd, missing, extra, misdirected, round(kl_divergence::numeric, 9))::text, want, what)
FROM (VALUES
  ('sprinkler', 'sprinkler', '(0,0,0,0,0.000000000)', 'a model equals itself'),
  ('backward', 'forward', '(0,0,0,0,0.000000000)', 'equivalent models are matched by name'),
  ('collider', 'forward', '(2,0,1,1,)', 'a variable of one model only counts in the graph alone'),
  ('forward', 'collider', '(2,1,0,1,)', 'also the other way round'),
  ('cut_1', 'cut_2', '(0,0,0,0,)', 'different bins have no divergence'))
  cases (model, reference, want, what), bn.compare(model::regclass, reference::regclass);
SELECT test.near(kl_divergence, strength * ln(2::float8), 'a missing arc costs its information')
FROM bn.compare('apart', 'forward'), bn.arcs('forward');
SELECT is(kl_divergence, 'Infinity', 'a state that the model lacks costs infinitely much')
FROM bn.compare('renamed', 'forward');
SELECT throws_like($$ SELECT bn.compare('sprinkler', 'forward') $$, '%no variable in common%',
                   'unrelated models are refused');
SELECT throws_ok($$ SELECT bn.compare('forward', NULL) $$, '22004', NULL, 'compare needs a reference');

SELECT * FROM finish();
ROLLBACK;
