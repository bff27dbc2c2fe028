-- EXPLAIN (VERBOSE) says why a join has no filter. Also the switch for ordinary roles, and the memory limit.
\i test/join_setup.sql
\i test/join_tables.sql

CREATE FUNCTION reasons(query text, options text = 'VERBOSE') RETURNS text LANGUAGE sql AS $$
	SELECT string_agg(name #>> '{}', '; ')
	FROM jsonb_path_query(plan(query, options), 'strict $.** ? (@."Subplan Name" starts with "No Bloom")."Subplan Name"') AS name
$$;

CREATE VIEW barrier WITH (security_barrier) AS SELECT k, k::numeric AS n FROM dim WHERE tenth = 0;
SET bloomfilter.join_filters = on;
SET enable_nestloop = on;
\pset format unaligned
SELECT reasons(query) FROM unnest(ARRAY[
	'SELECT FROM fact JOIN dim ON a = k WHERE tenth = 0',
	'SELECT FROM dim JOIN dim d USING (k)',
	'SELECT FROM fact JOIN dim ON a = k WHERE tenth < random()',
	'SELECT FROM fact JOIN dim ON a < k',
	'SELECT FROM fact JOIN barrier ON a = n',
	'SELECT dim.k FROM fact LEFT JOIN dim ON a = k',
	'SELECT FROM (SELECT a FROM fact LIMIT 20000) f JOIN dim ON a = k',
	'SELECT FROM fact JOIN fact f USING (id)'
]) AS query;
\pset format aligned

-- Only VERBOSE does, and only for the statement that it explains.
SELECT reasons('SELECT FROM dim JOIN dim d USING (k)', 'COSTS') IS NULL AS plain,
	reasons('SELECT FROM dim JOIN dim d USING (k)', 'VERBOSE off') IS NULL AS verbose_off,
	reasons('SELECT FROM dim JOIN dim d USING (k)', 'VERBOSE, ANALYZE') IS NOT NULL AS analyzed;
SET bloomfilter.join_filters = off;
SELECT reasons('SELECT FROM dim JOIN dim d USING (k)') IS NULL AS setting_off;

-- A query's filters together fit in work_mem * hash_mem_multiplier, and then still remove no match.
SET bloomfilter.join_filters = force;
SET enable_nestloop = off;
SET work_mem = '64kB';
CREATE TABLE spread AS SELECT hashint8(id) * 1000::bigint AS x FROM generate_series(1, 150000) AS id;
CREATE TABLE half AS TABLE spread LIMIT 60000;
ANALYZE spread, half;
\set joins 'SELECT count(*) FROM spread s JOIN half a ON a.x = s.x JOIN half b ON b.x = s.x + 0 JOIN half c ON c.x = s.x * 1'
SELECT answer NOT LIKE '%BUT%' AS same, missing FROM verify(:'joins', '{page scan}');
SELECT count(*) >= 3 AS has_filters, sum(size) BETWEEN 1 AND 64 * 1024 AS fits
FROM (SELECT max(size) AS size FROM filters(analyzed(:'joins')) GROUP BY number) AS sizes;

-- A role that may not LOAD the library turns filters on with a function.
CREATE ROLE regress_join_reader;
GRANT USAGE ON SCHEMA scratch TO regress_join_reader;
GRANT SELECT ON fact, dim TO regress_join_reader;
\connect
SET search_path = scratch, public;
CALL avoid_workers();
SET ROLE regress_join_reader;
\set is_filtered 'SELECT EXISTS (SELECT FROM filters(plan(''SELECT FROM fact JOIN dim ON a = k WHERE tenth = 0''))) AS is_filtered'
CALL fails('LOAD ''bloomfilter''');
:is_filtered;
SELECT bf_join_filters(true);
:is_filtered;
SHOW bloomfilter.join_filters;
BEGIN;
SELECT bf_join_filters(false);
:is_filtered;
ROLLBACK;
SELECT bf_join_filters(NULL);
:is_filtered;
RESET ROLE;
DROP OWNED BY regress_join_reader;
DROP ROLE regress_join_reader;
