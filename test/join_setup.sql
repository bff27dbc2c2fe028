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
-- if they differ, and the scans from which a filter removed rows, or that hide their counters.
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
	FROM filters(analyzed(query)) WHERE removed IS DISTINCT FROM 0;
END $$;

-- The pieces that removed rows in a plan that has run.
CREATE FUNCTION pieces(plan jsonb) RETURNS text[] LANGUAGE sql AS $$
	WITH nodes AS (
		SELECT node, node ->> 'Custom Plan Provider' AS provider
		FROM jsonb_path_query(plan, 'strict $.** ? (exists (@."Node Type"))') AS node),
	consumers AS (
		SELECT f -> 'Bloom Join Filter' AS number, f ->> 'Bloom Keys' AS keys, provider,
			node -> 'Plans' @? '$[*] ? (@."Node Type" == "Index Scan" && !exists (@."Subplan Name"))' AS by_index,
			node -> 'Plans' @? '$[*] ? (@."Node Type" == "Bitmap Heap Scan" && !exists (@."Subplan Name"))' AS by_bitmap
		FROM nodes, jsonb_array_elements(coalesce(node -> 'Bloom Filters', jsonb_build_array(node))) AS f
		WHERE (f -> 'Rows Removed')::numeric > 0 AND f ? 'Bloom Join Filter')
	SELECT ARRAY(SELECT piece FROM (
		SELECT CASE WHEN provider = 'Bloom Guard' THEN 'guard' WHEN provider = 'Bloom Filter' THEN 'row filter'
			WHEN by_index THEN 'index scan' WHEN by_bitmap THEN 'bitmap scan' ELSE 'page scan' END
		FROM consumers
		UNION SELECT 'expression key' FROM consumers WHERE keys ~ '\w\(|->|::(integer|bigint|numeric|uuid)| [-+*] '
		UNION SELECT CASE nodes.provider WHEN 'Bloom Keys' THEN 'key scan' ELSE 'collector' END
		FROM nodes JOIN consumers ON node -> 'Bloom Join Filter' = number
		WHERE nodes.provider IN ('Bloom Keys', 'Bloom Collect')
		UNION SELECT 'chained key scan' FROM nodes, filters(node) WHERE provider = 'Bloom Keys' AND removed > 0
		UNION SELECT 'batched condition' WHERE has(plan, 'exists (@."Batched Filter") && @."Rows Removed" > 0')
	) AS found (piece) ORDER BY piece COLLATE "C")
$$;

-- The one value that a statement returns, or its error. Its changes are undone.
CREATE FUNCTION answer_of(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result record;
BEGIN
	EXECUTE statement INTO STRICT result;
	RAISE SQLSTATE 'UNDO0';
EXCEPTION
	WHEN SQLSTATE 'UNDO0' THEN RETURN result;
	WHEN OTHERS THEN RETURN 'ERROR: ' || SQLERRM;
END $$;

CREATE FUNCTION analyzed_and_undone(statement text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
	result jsonb;
BEGIN
	result := analyzed(statement);
	RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
	RETURN result;
END $$;

-- Like compare, for any statement. `missing` lists the wanted pieces that removed no row.
CREATE FUNCTION verify(statement text, wanted text[] = '{}', OUT answer text, OUT missing text)
LANGUAGE plpgsql AS $$
DECLARE
	setting text := current_setting('bloomfilter.join_filters');
	unfiltered text;
	found text[];
BEGIN
	SET LOCAL bloomfilter.join_filters = off;
	unfiltered := answer_of(statement);
	PERFORM set_config('bloomfilter.join_filters', setting, true);
	answer := answer_of(statement);
	found := CASE WHEN answer NOT LIKE 'ERROR%' AND wanted <> '{}' THEN pieces(analyzed_and_undone(statement)) END;
	answer := concat(answer, ' BUT WITHOUT FILTERS ' || nullif(unfiltered, answer));
	SELECT string_agg(piece, ', ') INTO missing FROM unnest(wanted) AS piece WHERE array_position(found, piece) IS NULL;
END $$;

-- Does the query's plan have a costed path? Nothing else that we do changes its cost.
CREATE FUNCTION has_costed_path(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
	setting text := current_setting('bloomfilter.join_filters');
	unfiltered jsonb;
BEGIN
	SET LOCAL bloomfilter.join_filters = off;
	unfiltered := plan(query) -> 'Total Cost';
	PERFORM set_config('bloomfilter.join_filters', setting, true);
	RETURN plan(query) -> 'Total Cost' <> unfiltered;
END $$;

-- Leaves the planner only these methods of joining and scanning, as far as it has a choice.
CREATE PROCEDURE use_only(VARIADIC methods text[]) LANGUAGE sql AS $$
	SELECT set_config('enable_' || method, (method = ANY (methods))::text, false)
	FROM unnest('{nestloop, hashjoin, mergejoin, memoize, material, seqscan, indexscan, indexonlyscan, bitmapscan}'::text[]) AS method
$$;

-- Ignores case where the server has ICU.
DO $$
BEGIN
	SET LOCAL client_min_messages = warning;
	CREATE COLLATION nocase (provider = icu, locale = '@colStrength=secondary', deterministic = false);
EXCEPTION WHEN feature_not_supported THEN
	CREATE COLLATION nocase FROM "C";
END $$;
\set ECHO all
