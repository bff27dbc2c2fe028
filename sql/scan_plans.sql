-- Which queries get a Bloom Scan, and what EXPLAIN says of it.
\i test/setup.sql
\i test/scan_setup.sql

CREATE TABLE t AS
SELECT k, k % 100 AS c, nullif(k % 10, 0) AS n, k::text AS word FROM generate_series(1, 20000) AS k;
CREATE TABLE small AS SELECT k FROM generate_series(1, 150) AS k;
CREATE TABLE filters (name text PRIMARY KEY, f bloomfilter);
INSERT INTO filters VALUES ('a', exact(1, 100)), ('b', exact(51, 350)), ('null', NULL), ('empty', bf_create());
CREATE MATERIALIZED VIEW stored AS TABLE t;
CREATE TEMPORARY TABLE temporary AS TABLE t;
CREATE FUNCTION changing() RETURNS bloomfilter LANGUAGE plpgsql AS 'BEGIN RETURN exact(1, 5); END';
ANALYZE t, small, filters, stored, temporary;

SELECT condition, c.* FROM unnest(ARRAY[
	'bf_contains(exact(1, 5), n)',
	'exact(1, 5) @> n',
	'n <@ exact(1, 5)',
	'NOT exact(1, 5) @> n',
	'exact(1, 5) @> n IS NOT FALSE',
	'exact(1, 5) @> n = false',
	'(SELECT f FROM filters WHERE name = ''a'') @> k',
	'(SELECT f FROM filters WHERE name = ''null'') @> k',
	'NOT (SELECT f FROM filters WHERE name = ''null'') @> k',
	'(SELECT f FROM filters WHERE name = ''null'') @> k IS NOT FALSE',
	'NOT (SELECT f FROM filters WHERE name = ''empty'') @> n',
	'(SELECT bf_agg((k, k), 150, 1e-9) FROM small) @> (k, c)',
	'exact(1, 5) @> word',
	'exact(1, 5) @> k + 1',
	'exact(1, 5) @> k OR c = 0',
	'k < 9 AND changing() @> k',
	'k < 9 AND bf_add(bf_create(), c) @> k'
]) AS condition, compare('SELECT * FROM t WHERE ' || condition) AS c;

SELECT source, c.* FROM unnest(ARRAY[
	'small', 'stored', 'temporary', 't TABLESAMPLE SYSTEM (100)', 'generate_series(1, 1000) AS k'
]) AS source, compare(format('SELECT * FROM %s WHERE exact(1, 5) @> k', source)) AS c;

-- The choice is by cost.
CREATE INDEX ON t (k);
SELECT scans('SELECT * FROM t WHERE exact(1, 5) @> c AND k = 3') AS few_rows,
	scans('SELECT * FROM t WHERE exact(1, 5) @> c AND k > 3') AS most_rows;
DROP INDEX t_k_idx;

-- A filter that is joined in, once or for each of several rows.
SELECT query, c.* FROM unnest(ARRAY[
	'SELECT k FROM t, filters WHERE name = ''a'' AND f @> k',
	'SELECT name, k FROM t, filters WHERE f @> k',
	'SELECT name, k FROM filters LEFT JOIN t ON f @> k',
	'SELECT name FROM filters WHERE EXISTS (SELECT FROM t WHERE f @> k AND k > 200)',
	'SELECT name FROM filters WHERE NOT EXISTS (SELECT FROM t WHERE f @> k AND k > 200)',
	'SELECT k FROM t, filters a, filters b WHERE a.name = ''a'' AND b.name = ''b'' AND a.f @> k AND b.f @> k',
	'SELECT k FROM small LEFT JOIN filters ON name = ''a'' AND k = 1, LATERAL (SELECT FROM t WHERE f @> t.k) s',
	'WITH w AS MATERIALIZED (SELECT bf_agg(k, 150, 1e-9) f FROM small) SELECT k FROM t, w WHERE f @> k',
	'SELECT name, s.* FROM filters, LATERAL (SELECT k FROM t WHERE f @> k AND k % 2 = 0 LIMIT 3) s'
]) AS query, compare(query) AS c;

-- The most selective filter goes first, however the query is written.
SELECT * FROM counts('SELECT * FROM t WHERE exact(0, 49) @> c AND exact(1, 200) @> k');
SELECT * FROM counts('SELECT * FROM t WHERE exact(1, 200) @> k AND exact(0, 49) @> c');

-- Where the estimates cannot tell, the scan finds the order out.
SELECT filter, tested < 10000 AS spared
FROM counts('SELECT * FROM t WHERE (SELECT exact(0, 98) OFFSET 0) @> c AND (SELECT exact(1, 1) OFFSET 0) @> k');

-- Other conditions see only the rows that are left. Counts add up over loops.
SELECT (scan -> 'Actual Rows')::numeric::integer AS rows, scan -> 'Rows Removed by Filter' AS removed
FROM ran('SELECT * FROM t WHERE exact(1, 200) @> k AND c < 10') AS scan;
SELECT * FROM counts('SELECT k FROM t, filters WHERE f @> k');
EXPLAIN (COSTS OFF) SELECT k FROM t, filters WHERE name = 'a' AND f @> k AND c < 10;
SELECT jsonb_path_query(plan('SELECT k FROM t, filters WHERE f @> k'), 'strict $.**."Bloom Filters"');

-- Partitions, whose columns lie in other places, and one of which is too small.
CREATE TABLE parted (k integer, word text) PARTITION BY RANGE (k);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM (1) TO (100);
CREATE TABLE parted_2 PARTITION OF parted FOR VALUES FROM (100) TO (10000);
CREATE TABLE parted_3 (gone bigint, word text, k integer);
ALTER TABLE parted_3 DROP gone;
ALTER TABLE parted ATTACH PARTITION parted_3 DEFAULT;
INSERT INTO parted SELECT k, word FROM t;
ANALYZE parted;
SET enable_partitionwise_join = on;
SELECT query, scans(query), c.* FROM unnest(ARRAY[
	'SELECT * FROM parted WHERE exact(9901, 10100) @> k',
	'SELECT * FROM parted WHERE exact(9901, 10100) @> k AND k >= 10000',
	'SELECT * FROM parted WHERE exact(9901, 10100) @> k AND k >= (SELECT 10000)',
	'SELECT k, word FROM parted, filters WHERE name = ''b'' AND f @> k',
	'SELECT * FROM parted a JOIN parted b USING (k) WHERE exact(9901, 10100) @> a.k'
]) AS query, compare(query) AS c;

-- The first query of a session gets the nodes, without preloading.
\c
SET search_path = scratch, public;
SELECT scans('SELECT * FROM t WHERE (SELECT f FROM filters LIMIT 1) @> k');
\c
SET search_path = scratch, public;
SELECT plan('SELECT bf_agg(k) FROM t') ->> 'Custom Plan Provider' AS node;
