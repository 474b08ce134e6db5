BEGIN;
SELECT no_plan();

SELECT test.near(bn.score(data.network('alarm'), 'as_text.alarm_5000', score, sample_size::float8),
  value::float8, concat_ws(' ', score, sample_size, 'equals bnlearn''s'), 1e-9 * abs(value::float8))
FROM as_text.scores;

SELECT bn.sample_into('complete', data.network('alarm'), 50000, seed => 1), setseed(0.5);

-- `chance` is an expression on the complete row; CVP is always observed.
CREATE FUNCTION hide(name text, chance text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE TABLE %I AS SELECT "CVP", %s FROM complete', name,
    (SELECT string_agg(format('CASE WHEN random() >= %s THEN %2$I END AS %2$I', chance, variable), ', ')
     FROM bn.variables(data.network('alarm')) WHERE variable <> 'CVP'));
END $$;
SELECT hide('at_random', '0.31'),
       hide('by_pressure', $$ CASE WHEN "CVP" = 'NORMAL' THEN 0.37 ELSE 0.13 END $$);

-- With NULLs at random there may be no complete row, and drop_rows then learns nothing at all.
CREATE FUNCTION divergence(source text, method text) RETURNS float8 LANGUAGE plpgsql AS $$
BEGIN
  PERFORM bn.fit('fitted', source, template => data.network('alarm'), missing => method, replace => true);
  RETURN kl_divergence FROM bn.compare('fitted', data.network('alarm'));
EXCEPTION WHEN OTHERS THEN
  IF SQLERRM NOT LIKE '%drop_rows leaves none' THEN RAISE; END IF;
  RETURN 'Infinity';
END $$;

CREATE TABLE divergences AS
SELECT source, method, divergence(source, method) AS kl_divergence
FROM unnest(ARRAY['at_random', 'by_pressure']) source,
     unnest(ARRAY['em', 'hard_em', 'mode', 'drop_rows']) method;

SELECT cmp_ok(em.kl_divergence, '<', other.kl_divergence, format('EM beats %s on %s', other.method, source))
FROM divergences em JOIN divergences other USING (source) WHERE em.method = 'em' AND other.method <> 'em';
SELECT cmp_ok(kl_divergence, '<', 0.02::float8, 'EM is near the truth on ' || source)
FROM divergences WHERE method = 'em';

SELECT * FROM finish();
ROLLBACK;
