\set ECHO none
-- Helpers for the tests of the range index, which include this after test/setup.sql.
CALL avoid_workers();
SELECT setseed(0.25) AS seeded \gset

-- A query's single value, computed by bitmap scans alone. Fails if the plan has none.
CREATE FUNCTION by_index(query text) RETURNS text LANGUAGE plpgsql
SET enable_seqscan = off SET enable_indexscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_material = off AS $$
DECLARE
	result text;
BEGIN
	ASSERT nodes(query, '@."Node Type" == "Bitmap Index Scan"') > 0, 'no index scan in: ' || query;
	EXECUTE query INTO result;
	RETURN result;
END $$;

CREATE FUNCTION without_index(query text) RETURNS text LANGUAGE plpgsql
SET enable_bitmapscan = off SET enable_indexscan = off AS $$
DECLARE
	result text;
BEGIN
	EXECUTE query INTO result;
	RETURN result;
END $$;

-- Do the index and a sequential scan find the same rows?
CREATE FUNCTION same_rows(relation text, condition text) RETURNS boolean LANGUAGE sql AS $$
	SELECT by_index(query) IS NOT DISTINCT FROM without_index(query)
	FROM format('SELECT array_agg((tableoid, ctid) ORDER BY tableoid, ctid) FROM %s WHERE %s',
		relation, condition) AS query
$$;

-- The heap pages that the index returns for a condition.
CREATE FUNCTION pages_read(relation text, condition text) RETURNS bigint LANGUAGE sql
SET enable_seqscan = off AS $$
	SELECT sum(pages::bigint)::bigint
	FROM jsonb_path_query(plan(format('SELECT FROM %s WHERE %s', relation, condition), 'ANALYZE'),
		'strict $.**."Lossy Heap Blocks"', silent => true) AS pages
$$;

-- The rows that a lookup does not find. In `condition`, r is the row and t the table.
CREATE FUNCTION lost_rows(relation text, condition text, present text = 'true') RETURNS bigint
LANGUAGE sql AS $$
	SELECT by_index(format(
		'SELECT count(*) FROM %1$s AS r WHERE %3$s AND NOT EXISTS '
		'(SELECT FROM %1$s AS t WHERE %2$s AND t.ctid::text = r.ctid::text OFFSET 0)',
		relation, condition, present))::bigint
$$;

CREATE FUNCTION pages(relation regclass) RETURNS bigint LANGUAGE sql AS $$
	SELECT pg_relation_size(relation) / current_setting('block_size')::int
$$;
\set ECHO all
