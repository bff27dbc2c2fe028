-- What the extension declares.
\i test/setup.sql

CREATE VIEW members AS
SELECT classid, objid, pg_describe_object(classid, objid, 0) AS object
FROM pg_depend JOIN pg_extension AS e ON refclassid = e.tableoid AND refobjid = e.oid
WHERE extname = 'bloomfilter' AND deptype = 'e';

SELECT count(*) > 50 AS has_members, array_agg(object) FILTER (WHERE description IS NULL) AS no_comment
FROM members LEFT JOIN pg_description ON classoid = classid AND objoid = objid;

-- Functions that take or give a filter are immutable and parallel safe, unless they use a relation.
SELECT count(*) > 20 AS has_functions,
	array_agg(object) FILTER (WHERE provolatile <> 'i' OR proparallel <> 's') AS others
FROM members JOIN pg_proc AS p ON classid = p.tableoid AND objid = p.oid
WHERE 'bloomfilter'::regtype = ANY (proargtypes::oid[] || prorettype)
	AND proname NOT LIKE 'bf_index%' AND proname NOT LIKE 'bf_once%' AND proname NOT LIKE 'bf_shared%';

SELECT amname, amvalidate(c.oid)
FROM pg_opclass AS c JOIN pg_am AS a ON a.oid = opcmethod
WHERE opcintype = 'bloomfilter'::regtype ORDER BY amname;
SELECT typstorage FROM pg_type WHERE oid = 'bloomfilter'::regtype;
SELECT castsource::regtype, casttarget::regtype, castcontext
FROM pg_cast WHERE 'bloomfilter'::regtype IN (castsource, casttarget) ORDER BY castcontext;
SELECT bf_kernel() IN ('scalar', 'avx2', 'avx512', 'neon') AS known_kernel;

-- The operators and the implicit cast make no built-in expression ambiguous.
SELECT '{1,2}' @> ARRAY[1] AND ARRAY[1] <@ '{1,2}' AS arrays,
	'[1,5)' @> int4range(1, 2) AND int4range(1, 2) <@ '[1,5)' AS ranges,
	'[1,2]' @> '1'::jsonb AS jsonb,
	'a'::bytea || 'b' = 'ab' AND 'a' || 'b' = 'ab' AS strings;
