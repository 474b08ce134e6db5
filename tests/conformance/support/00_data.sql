-- The data directory, as tests/conformance/run loads it:
--   data.file('formats/hugin_plain.net')   the text of a file
--   data.names('networks')                 the names of a folder's files, without their suffix
--   data.network('alarm')                  networks/alarm.bif as a model, imported on first use
--   as_text.titanic, typed.titanic         each CSV file, with text and with natural column types
CREATE SCHEMA data;
CREATE SCHEMA as_text;
CREATE SCHEMA typed;
CREATE SCHEMA networks;

CREATE TABLE data.files (path text PRIMARY KEY, content text NOT NULL);

CREATE FUNCTION data.file(wanted text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
  found_content text;
BEGIN
  SELECT content INTO STRICT found_content FROM data.files WHERE path = wanted;
  RETURN found_content;
END $$;

CREATE FUNCTION data.names(folder text) RETURNS SETOF text LANGUAGE sql STABLE AS $$
  SELECT name FROM data.files, substring(path FROM '^' || folder || '/([^/]+)\.\w+$') name
  WHERE name IS NOT NULL ORDER BY name
$$;

CREATE FUNCTION data.network(name text) RETURNS regclass LANGUAGE plpgsql AS $$
DECLARE
  model text := format('networks.%I', name);
BEGIN
  RETURN coalesce(to_regclass(model), bn.import(model, data.file('networks/' || name || '.bif')));
END $$;

CREATE PROCEDURE data.create_text_table(name text, header text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE TABLE as_text.%I (%s)', name, (
    SELECT string_agg(format('%I text', btrim(heading, E'"\r')), ', ')
    FROM unnest(string_to_array(header, ',')) heading));
END $$;

-- A column gets the first of these types that all its values fit, and stays text otherwise.
CREATE PROCEDURE data.create_typed_table(name text) LANGUAGE plpgsql AS $$
DECLARE
  heading text;
  natural_type text;
  casts text[];
BEGIN
  FOR heading IN SELECT attname FROM pg_attribute
      WHERE attrelid = format('as_text.%I', name)::regclass AND attnum > 0 ORDER BY attnum LOOP
    EXECUTE format($query$
      SELECT CASE WHEN bool_and(value ~ '^-?\d{1,9}$') THEN 'integer'
                  WHEN bool_and(value ~ '^-?\d+(\.\d+)?(e[-+]?\d+)?$') THEN 'float8'
                  WHEN bool_and(value ~ '^\d{4}-\d\d-\d\d$') THEN 'date' END
      FROM (SELECT DISTINCT nullif(btrim(%I), '') AS value FROM as_text.%I) distinct_values
    $query$, heading, name) INTO natural_type;
    casts := casts || CASE WHEN natural_type IS NULL THEN quote_ident(heading)
      ELSE format('nullif(btrim(%1$I), '''')::%2$s AS %1$I', heading, natural_type) END;
  END LOOP;
  EXECUTE format('CREATE TABLE typed.%1$I AS SELECT %2$s FROM as_text.%1$I',
                 name, array_to_string(casts, ', '));
END $$;
