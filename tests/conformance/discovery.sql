-- Tests, the PC skeleton and the Chow-Liu tree against bnlearn's, on the same rows.
BEGIN;
SELECT no_plan();

SELECT ok(abs(found.statistic - want.statistic::float8) <= 1e-9 * want.statistic::float8
          AND found.df = want.df::float8
          AND abs(found.p_value - want.p_value::float8) <= 1e-8 * want.p_value::float8,
          format('%s of %s and %s given {%s}', test, x, y, given))
FROM as_text.independence want,
     bn.independence_test('as_text.alarm_5000', x, y, string_to_array(given, ' '), test) found;

CREATE FUNCTION both_ways(algorithm text) RETURNS TABLE (one text, other text) LANGUAGE sql AS $$
  SELECT ends.* FROM bn.discover('as_text.alarm_5000', algorithm => algorithm),
                     LATERAL (VALUES (parent, child), (child, parent)) ends
$$;
SELECT bag_eq($$ SELECT * FROM both_ways('pc') $$, 'SELECT * FROM as_text.pc_skeleton',
              'the PC-stable skeleton');
SELECT bag_eq($$ SELECT * FROM both_ways('chow_liu') $$, 'SELECT * FROM as_text.chow_liu',
              'the Chow-Liu tree');

-- Published counts of the arcs that the equivalence class leaves undirected.
SELECT is((SELECT count(*)::int FROM bn.arcs(data.network(name)) WHERE NOT compelled), reversible,
          name || ': reversible arcs')
FROM (VALUES ('asia', 3), ('alarm', 4), ('child', 12), ('sachs', 17), ('insurance', 18),
             ('pigs', 0)) cases (name, reversible);

SELECT * FROM finish();
ROLLBACK;
