CREATE TYPE bn.network;

-- Stable, not immutable: the text depends on the database's encoding.
CREATE FUNCTION bn.network_in("json" cstring) RETURNS bn.network
  AS 'MODULE_PATHNAME', 'bn_network_in' LANGUAGE c STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION bn.network_out(network bn.network) RETURNS cstring
  AS 'MODULE_PATHNAME', 'bn_network_out' LANGUAGE c STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION bn.network_receive(message internal) RETURNS bn.network
  AS 'MODULE_PATHNAME', 'bn_network_receive' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION bn.network_send(network bn.network) RETURNS bytea
  AS 'MODULE_PATHNAME', 'bn_network_send' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bn.network_in IS 'Text input of bn.network: reads the JSON format';
COMMENT ON FUNCTION bn.network_out IS 'Text output of bn.network: writes the JSON format';
COMMENT ON FUNCTION bn.network_receive IS 'Binary input of bn.network';
COMMENT ON FUNCTION bn.network_send IS 'Binary output of bn.network';

-- Uncompressed, so that reading the digest at its head fetches one chunk and inflates nothing.
CREATE TYPE bn.network (
  INPUT = bn.network_in,
  OUTPUT = bn.network_out,
  RECEIVE = bn.network_receive,
  SEND = bn.network_send,
  INTERNALLENGTH = VARIABLE,
  STORAGE = external
);
COMMENT ON TYPE bn.network IS 'A Bayesian network, with its bins, counts and origin';

CREATE FUNCTION bn.variables(model regclass)
  RETURNS TABLE (variable text, kind text, states text[], parents text[], cuts float8[],
                 null_fraction float8, note text)
  AS 'MODULE_PATHNAME', 'bn_variables' LANGUAGE c STABLE PARALLEL SAFE ROWS 30;
COMMENT ON FUNCTION bn.variables IS 'A model''s variables, and the columns that it left out';

CREATE FUNCTION bn.model_summary(model regclass)
  RETURNS TABLE (variables integer, arcs integer, parameters float8, training_rows float8,
                 source text, settings jsonb, learned_at timestamptz, target text)
  AS 'MODULE_PATHNAME', 'bn_model_summary' LANGUAGE c STABLE PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION bn.model_summary IS
  'One row of bn.models; none for a table that is not a model or may not be read';

CREATE VIEW bn.models AS
  SELECT class.oid::regclass AS name, pg_get_userbyid(class.relowner) AS owner, summary.*
  FROM pg_attribute AS attribute
  JOIN pg_class AS class ON class.oid = attribute.attrelid
  CROSS JOIN LATERAL bn.model_summary(class.oid) AS summary
  WHERE attribute.attname = 'network' AND attribute.atttypid = 'bn.network'::regtype
    AND class.relkind = 'r' AND class.relpersistence <> 't';
COMMENT ON VIEW bn.models IS 'The models that the current user may read';
GRANT SELECT ON bn.models TO PUBLIC;
