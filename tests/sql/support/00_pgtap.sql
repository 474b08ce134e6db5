CREATE EXTENSION pgtap;

-- Helpers that several test files share. Files in this folder run in the order of their names.
CREATE SCHEMA test;
GRANT USAGE ON SCHEMA test TO PUBLIC;

CREATE FUNCTION test.near(have float8, want float8, description text, tolerance float8 = 1e-9)
RETURNS text LANGUAGE sql AS $$
  SELECT CASE WHEN have = want OR abs(have - want) <= tolerance THEN pass(description)
    ELSE fail(description) || E'\n' ||
      diag(format(E'    have: %s\n    want: %s +- %s', coalesce(have::text, 'NULL'), want, tolerance))
  END
$$;

-- The error of a statement as "SQLSTATE: message | detail | hint", or NULL when it succeeds.
CREATE FUNCTION test.error_of(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  detail text;
  hint text;
BEGIN
  EXECUTE statement;
  RETURN NULL;
EXCEPTION WHEN OTHERS OR query_canceled THEN
  GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
  RETURN concat_ws(' | ', SQLSTATE || ': ' || SQLERRM, nullif(detail, ''), nullif(hint, ''));
END $$;
