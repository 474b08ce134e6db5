-- One line for each member of the extension, with all that defines it and no OID.
SET search_path = pg_catalog;
SELECT concat_ws(' | ', pg_describe_object(classid, objid, 0),
  (SELECT string_agg(description, ', ' ORDER BY objsubid) FROM pg_description
   WHERE (classoid, objoid) = (classid, objid)),
  CASE classid
    WHEN 'pg_proc'::regclass THEN (
      SELECT concat(CASE WHEN prokind <> 'a' THEN pg_get_functiondef(oid) END, proacl)
      FROM pg_proc WHERE oid = objid)
    WHEN 'pg_class'::regclass THEN (
      SELECT concat(pg_get_viewdef(oid), reloptions, relacl, ARRAY(
        SELECT (attname, format_type(atttypid, atttypmod), attnotnull) FROM pg_attribute
        WHERE attrelid = objid AND attnum > 0 AND NOT attisdropped ORDER BY attnum))
      FROM pg_class WHERE oid = objid)
    WHEN 'pg_type'::regclass THEN (
      SELECT (typinput, typoutput, typreceive, typsend, typanalyze, typlen, typalign, typstorage,
              typcategory, typacl)::text
      FROM pg_type WHERE oid = objid)
    WHEN 'pg_cast'::regclass THEN (
      SELECT (castfunc::regprocedure, castcontext, castmethod)::text FROM pg_cast WHERE oid = objid)
    WHEN 'pg_namespace'::regclass THEN (SELECT nspacl::text FROM pg_namespace WHERE oid = objid)
  END)
FROM pg_depend
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_bayes')
ORDER BY 1;
