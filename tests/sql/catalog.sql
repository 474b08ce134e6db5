-- Rules that hold for every object of the extension.
BEGIN;
SELECT no_plan();

CREATE TEMPORARY VIEW members AS
SELECT classid, objid, identified.*
FROM pg_depend, pg_identify_object(classid, objid, 0) identified
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_bayes')
  -- Up to version 16 an array or row type is not a member of its own.
  AND NOT EXISTS (SELECT FROM pg_depend owner
                  WHERE (owner.classid, owner.objid, owner.deptype) =
                        (pg_depend.classid, pg_depend.objid, 'i')
                    AND owner.refobjid <> owner.objid);

CREATE TEMPORARY VIEW functions AS
SELECT identity, pg_proc.* FROM members JOIN pg_proc ON oid = objid
WHERE classid = 'pg_proc'::regclass;

SELECT isnt_empty('SELECT FROM functions', 'the extension has functions');

SELECT is_empty($$
  SELECT type, identity FROM members
  WHERE NOT EXISTS (SELECT FROM pg_description WHERE (classoid, objoid, objsubid) = (classid, objid, 0))
$$, 'every object has a comment');

SELECT is_empty($$ SELECT type, identity FROM members WHERE schema <> 'bn' $$,
                'every object is in the schema bn');

SELECT is_empty($$ SELECT identity FROM functions WHERE prosecdef $$,
                'no function runs with its owner''s rights');

SELECT is_empty($$ SELECT identity FROM functions WHERE proisstrict AND
                   pg_get_expr(proargdefaults, 0) LIKE '%NULL%' $$,
                'no strict function has an argument that defaults to NULL');

SELECT is_empty($$ SELECT identity FROM functions
                   WHERE provolatile = 'i' AND 'regclass'::regtype = ANY (proargtypes) $$,
                'no function that reads a model is immutable');

SELECT is_empty($$ SELECT identity FROM functions
                   WHERE (prorettype = 'regclass'::regtype OR proargnames[:pronargs] && '{source, before}')
                     AND (provolatile, proparallel) <> ('v', 'u') $$,
                'functions that make a table or run a source are volatile and parallel unsafe');

SELECT is_empty($$ SELECT identity FROM functions WHERE provolatile <> 'v' AND proparallel <> 's' $$,
                'functions that are not volatile are parallel safe');

SELECT is_empty($$ SELECT proname FROM functions WHERE 'model' = ANY (proargnames)
                   GROUP BY proname HAVING count(DISTINCT proargtypes[0]) > 1 $$,
                'no function is overloaded on its model');

SELECT * FROM finish();
ROLLBACK;
