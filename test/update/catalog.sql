-- Describes every member of the extension, and what they depend on, without OIDs.
WITH member AS (
	SELECT classid, objid, pg_describe_object(classid, objid, 0) AS name
	FROM pg_depend
	WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'bloomfilter')
)
SELECT concat_ws(' ', name,
	(SELECT description FROM pg_description WHERE (classoid, objoid) = (classid, objid)),
	(SELECT concat_ws(' ', pg_get_function_arguments(oid), pg_get_function_result(oid),
		pg_get_function_sqlbody(oid), to_jsonb(p) - '{oid, proargtypes, proallargtypes, prorettype,
			provariadic, proargdefaults, prosqlbody, prolang}'::text[])
		FROM pg_proc AS p WHERE (tableoid, oid) = (classid, objid)),
	(SELECT to_jsonb(a) - 'aggtranstype' || to_jsonb(aggtranstype::regtype)
		FROM pg_aggregate AS a WHERE classid = 'pg_proc'::regclass AND aggfnoid = objid),
	(SELECT (oprcode, oprcom::regoperator, oprnegate::regoperator, oprrest, oprjoin, oprcanhash, oprcanmerge)
		FROM pg_operator WHERE (tableoid, oid) = (classid, objid)),
	(SELECT to_jsonb(t) - '{oid, typelem, typarray, typrelid, typbasetype}'::text[]
		FROM pg_type AS t WHERE (tableoid, oid) = (classid, objid)),
	(SELECT (castfunc::regprocedure, castcontext, castmethod)
		FROM pg_cast WHERE (tableoid, oid) = (classid, objid)),
	(SELECT (opcintype::regtype, opckeytype::regtype, opcdefault)
		FROM pg_opclass WHERE (tableoid, oid) = (classid, objid)),
	(SELECT array_agg(pg_describe_object(tableoid, oid, 0) ORDER BY pg_describe_object(tableoid, oid, 0))
		FROM (SELECT tableoid, oid, amopfamily FROM pg_amop
			UNION ALL SELECT tableoid, oid, amprocfamily FROM pg_amproc) AS entry
		WHERE classid = 'pg_opfamily'::regclass AND amopfamily = objid),
	(SELECT array_agg(DISTINCT pg_describe_object(refclassid, refobjid, 0))
		FROM pg_depend AS d WHERE (d.classid, d.objid) = (member.classid, member.objid)))
FROM member
ORDER BY name;
