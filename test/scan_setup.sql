\set ECHO none
-- Helpers for sql/scan_*.sql, which include this file after setup.sql.

CREATE FUNCTION scans(query text) RETURNS bigint LANGUAGE sql AS $$
	SELECT nodes(query, '@."Custom Plan Provider" == "Bloom Scan"')
$$;

-- The nodes of a query's plan that meet a jsonpath condition, after it has run.
CREATE FUNCTION ran(query text, condition text = '@."Custom Plan Provider" == "Bloom Scan"')
RETURNS SETOF jsonb LANGUAGE sql AS $$
	SELECT jsonb_path_query(plan(query, 'ANALYZE, TIMING off'),
		format('strict $.** ? (%s)', condition)::jsonpath)
$$;

CREATE FUNCTION counts(query text) RETURNS TABLE (filter text, tested bigint, removed bigint)
LANGUAGE sql AS $$
	SELECT regexp_replace(f ->> 'Bloom Filter', '\$\d+|\(InitPlan \w+\)\.col1|''\\x\w+''::bloomfilter', 'F', 'g'),
		(f -> 'Rows Tested')::bigint, (f -> 'Rows Removed')::bigint
	FROM ran(query) AS scan, jsonb_array_elements(scan -> 'Bloom Filters') AS f
$$;

-- Runs a query with the custom nodes and without. `used` names those that were in its plan, and
-- `outcome` is its row count or its error. `same` compares the rows themselves, in any order.
CREATE FUNCTION compare(query text, OUT used text, OUT outcome text, OUT same boolean)
LANGUAGE plpgsql SET bloomfilter.enable_scan = off AS $$
DECLARE
	digest text = format(
		'SELECT count(*) || '' rows'', sum(hashtextextended(q::text, 0)) FROM (%s) AS q', query);
	checksum numeric;
	results text[];
	enabled boolean;
BEGIN
	FOREACH enabled IN ARRAY ARRAY[false, true] LOOP
		PERFORM set_config('bloomfilter.enable_scan', enabled::text, true);
		SELECT string_agg(DISTINCT concat(CASE WHEN (node -> 'Parallel Aware')::boolean THEN 'parallel ' END,
			lower(substr(node ->> 'Custom Plan Provider', 7))) COLLATE "C", ', ')
		INTO used
		FROM jsonb_path_query(plan(digest), 'strict $.** ? (exists(@."Custom Plan Provider"))') AS node;
		ASSERT enabled OR used IS NULL, 'bloomfilter.enable_scan = off was ignored';
		BEGIN
			EXECUTE digest INTO outcome, checksum;
			results = results || concat(outcome, ' ', checksum);
		EXCEPTION WHEN OTHERS THEN
			outcome = SQLSTATE;
			results = results || SQLERRM;
		END;
	END LOOP;
	used = coalesce(used, 'none');
	same = results[1] = results[2];
END $$;

-- So rare a false positive that row counts can be checked by eye.
CREATE FUNCTION exact(low bigint, high bigint) RETURNS bloomfilter
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
	SELECT filter_of(low, high, bf_create(fpr => 1e-9))
$$;

CALL avoid_workers();
\set ECHO all
