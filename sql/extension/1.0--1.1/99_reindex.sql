
-- From here on, adding keys and intersecting can give format 2, and so other bytes than in 1.0. An
-- index on such an expression would then miss its rows. This rebuilds those that call one of the
-- functions, and those that may do so through a function of the user's, since they index a filter.
--
-- This runs as a superuser, with a search_path that the installing role may write to. So the operands
-- of each operator must have exactly the types of a built-in one, or that role's own could be chosen.
DO $$
DECLARE
	stale regclass;
BEGIN
	FOR stale IN
		SELECT c.oid FROM pg_catalog.pg_index AS i JOIN pg_catalog.pg_class AS c ON c.oid = i.indexrelid
		WHERE c.relkind = 'i' AND i.indisvalid AND NOT pg_catalog.pg_is_other_temp_schema(c.relnamespace)
			AND (EXISTS (
				SELECT FROM pg_catalog.pg_depend
				WHERE classid = c.tableoid AND objid = c.oid
					AND refclassid = 'pg_catalog.pg_proc'::regclass::oid AND refobjid IN (
						'bf_add(bloomfilter, anycompatible)'::regprocedure::oid,
						'bf_add_all(bloomfilter, anycompatiblearray)'::regprocedure::oid,
						'bf_intersect(bloomfilter, bloomfilter)'::regprocedure::oid))
			OR EXISTS (
				SELECT FROM pg_catalog.pg_attribute
				WHERE attrelid = c.oid AND i.indkey[attnum - 1] = 0
					AND atttypid = 'bloomfilter'::regtype::oid))
	LOOP
		EXECUTE pg_catalog.format('REINDEX INDEX %s', stale);
	END LOOP;
END $$;
