-- What a user can call, read or set. Functions that take or return cstring or internal, or that
-- support a type, a cast or another function, are for the server alone.
LOAD 'pg_bayes';
SELECT proname::text FROM pg_proc
WHERE pronamespace = 'bn'::regnamespace AND proname NOT LIKE '\_%'
  AND NOT (proargtypes::oid[] || prorettype) && ARRAY['cstring', 'internal']::regtype[]::oid[]
  AND NOT EXISTS (SELECT FROM pg_depend
                  WHERE refobjid = pg_proc.oid AND classid IN ('pg_type'::regclass, 'pg_cast'::regclass))
UNION SELECT relname FROM pg_class WHERE relnamespace = 'bn'::regnamespace AND relkind = 'v'
UNION SELECT substr(name, 4) FROM pg_settings WHERE name LIKE 'bn.%';
