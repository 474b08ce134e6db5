\echo Use "CREATE EXTENSION pg_bayes" to load this file. \quit

-- The script makes the schema itself: a trusted extension must not adopt one that a user has
-- prepared, and only a schema that belongs to the extension gets its grants back from a dump.
CREATE SCHEMA bn;
COMMENT ON SCHEMA bn IS 'Bayesian networks (pg_bayes)';
GRANT USAGE ON SCHEMA bn TO PUBLIC;
