-- Small networks whose answers can be worked out by hand. Each function makes a model.

-- cloudy -> sprinkler, cloudy -> rain, sprinkler -> wet, rain -> wet; all states are yes, no.
-- P(wet) = 0.6471, P(rain | wet) = 0.4581 / 0.6471, P(sprinkler | wet) = 0.2781 / 0.6471.
CREATE FUNCTION test.sprinkler(model text = 'sprinkler') RETURNS regclass LANGUAGE plpgsql AS $$
BEGIN
  RETURN bn.import(model, '
    network sprinkler {}
    variable cloudy { type discrete [2] { yes, no }; }
    variable sprinkler { type discrete [2] { yes, no }; }
    variable rain { type discrete [2] { yes, no }; }
    variable wet { type discrete [2] { yes, no }; }
    probability (cloudy) { table 0.5, 0.5; }
    probability (sprinkler | cloudy) { (yes) 0.1, 0.9; (no) 0.5, 0.5; }
    probability (rain | cloudy) { (yes) 0.8, 0.2; (no) 0.2, 0.8; }
    probability (wet | sprinkler, rain) {
      (yes, yes) 0.99, 0.01; (yes, no) 0.9, 0.1; (no, yes) 0.9, 0.1; (no, no) 0.0, 1.0;
    }');
END $$;

-- A polytree with a three-state variable and an unconnected one:
-- season -> flu -> fever, flu -> cough <- smoker; coin.
-- P(flu) = 0.1, P(fever) = 0.18, P(flu | fever) = 0.5, P(cough) = 0.2275.
CREATE FUNCTION test.clinic(model text = 'clinic') RETURNS regclass LANGUAGE plpgsql AS $$
BEGIN
  RETURN bn.import(model, '
    network clinic {}
    variable season { type discrete [3] { winter, summer, between }; }
    variable flu { type discrete [2] { yes, no }; }
    variable smoker { type discrete [2] { yes, no }; }
    variable fever { type discrete [2] { yes, no }; }
    variable cough { type discrete [2] { yes, no }; }
    variable coin { type discrete [2] { heads, tails }; }
    probability (season) { table 0.25, 0.25, 0.5; }
    probability (flu | season) { (winter) 0.28, 0.72; (summer) 0.02, 0.98; (between) 0.05, 0.95; }
    probability (smoker) { table 0.25, 0.75; }
    probability (fever | flu) { (yes) 0.9, 0.1; (no) 0.1, 0.9; }
    probability (cough | flu, smoker) {
      (yes, yes) 0.85, 0.15; (yes, no) 0.65, 0.35; (no, yes) 0.4, 0.6; (no, no) 0.1, 0.9;
    }
    probability (coin) { table 0.5, 0.5; }');
END $$;

-- Makes a table of draws from the sprinkler network in plain SQL, with boolean columns cloudy,
-- sprinkler, rain and wet. It sets the session's random seed.
CREATE FUNCTION test.sprinkler_rows(name text = 'lawns', n int = 2000)
RETURNS regclass LANGUAGE plpgsql AS $$
BEGIN
  PERFORM setseed(0.25);
  EXECUTE format('
    CREATE TABLE %I AS
    WITH sky AS MATERIALIZED (SELECT random() < 0.5 AS cloudy FROM generate_series(1, %s)),
    water AS MATERIALIZED (
      SELECT cloudy, random() < CASE WHEN cloudy THEN 0.1 ELSE 0.5 END AS sprinkler,
             random() < CASE WHEN cloudy THEN 0.8 ELSE 0.2 END AS rain
      FROM sky)
    SELECT *, random() < 1 - 0.1 ^ (sprinkler::int + rain::int) AS wet FROM water', name, n);
  RETURN quote_ident(name)::regclass;
END $$;
