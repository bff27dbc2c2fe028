\i test/setup.sql
\set ECHO none
-- The tests of automatic join filters start with this file.
LOAD 'bloomfilter';
CALL avoid_workers();
SET hash_mem_multiplier = 1;

CREATE FUNCTION analyzed(query text) RETURNS jsonb LANGUAGE sql AS $$
	SELECT plan(query, 'ANALYZE, TIMING OFF')
$$;

CREATE FUNCTION has(plan jsonb, condition text) RETURNS boolean LANGUAGE sql AS $$
	SELECT jsonb_path_exists(plan, format('strict $.** ? (%s)', condition)::jsonpath)
$$;

-- A row for each join filter of each scan. The counters are NULL without ANALYZE.
CREATE FUNCTION filters(plan jsonb)
RETURNS TABLE (number integer, scan text, keys text, size bigint, tested bigint, removed bigint,
	switched_off boolean, bypassed bigint) LANGUAGE sql AS $$
	SELECT (f ->> 'Bloom Join Filter')::integer, scan ->> 'Relation Name', f ->> 'Bloom Keys',
		(f ->> 'Size')::bigint, (f ->> 'Rows Tested')::bigint,
		coalesce(f ->> 'Rows Removed', scan ->> 'Rows Removed by Bloom Filters')::bigint,
		(f ->> 'Switched Off')::boolean, (f ->> 'Rows Bypassed')::bigint
	FROM jsonb_path_query(plan, 'strict $.** ? (exists (@."Bloom Filters"))') AS scan,
		jsonb_array_elements(scan -> 'Bloom Filters') AS f
	WHERE f ? 'Bloom Join Filter'
$$;

-- Runs a query of one row with the present setting and without filters. Gives its answer, or both
-- if they differ, and the scans from which a filter removed rows.
CREATE FUNCTION compare(query text, OUT answer text, OUT filtered text) LANGUAGE plpgsql AS $$
DECLARE
	setting text := current_setting('bloomfilter.join_filters');
	unfiltered record;
	actual record;
BEGIN
	SET LOCAL bloomfilter.join_filters = off;
	EXECUTE query INTO STRICT unfiltered;
	PERFORM set_config('bloomfilter.join_filters', setting, true);
	EXECUTE query INTO STRICT actual;
	answer := concat(actual, ' BUT WITHOUT FILTERS ' || nullif(unfiltered::text, actual::text));
	SELECT string_agg(DISTINCT format('%s (%s)', scan, keys), ', ') INTO filtered
	FROM filters(analyzed(query)) WHERE removed > 0;
END $$;

-- Ignores case where the server has ICU.
DO $$
BEGIN
	SET LOCAL client_min_messages = warning;
	CREATE COLLATION nocase (provider = icu, locale = '@colStrength=secondary', deterministic = false);
EXCEPTION WHEN feature_not_supported THEN
	CREATE COLLATION nocase FROM "C";
END $$;
\set ECHO all
