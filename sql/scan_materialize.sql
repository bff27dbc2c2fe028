-- A computed filter that a loop reads for each row is made once, and stays in memory.
\i test/setup.sql
\i test/scan_setup.sql

CREATE TABLE t AS SELECT k, k % 4 AS g FROM generate_series(1, 120) AS k;
CREATE TABLE members AS SELECT * FROM t WHERE k <= 30;
CREATE TABLE stored AS SELECT bf_dense(bf_agg(k, 2e4, 1e-9)) AS f FROM members;
ANALYZE t, members, stored;
CREATE FUNCTION made() RETURNS bloomfilter LANGUAGE plpgsql STABLE AS 'BEGIN RETURN f || f FROM stored; END';

-- Each filter takes 120 kB.
SET work_mem = '64kB';
\set one '(SELECT bf_dense(bf_agg(k, 2e4, 1e-9)) AS f FROM members)'
\set four '(SELECT g, bf_dense(bf_agg(k, 2e4, 1e-9)) AS f FROM members GROUP BY g)'

CREATE FUNCTION inputs(query text, OUT loops integer, OUT temp_blocks integer) LANGUAGE sql AS $$
	SELECT (node #> '{Plans, 0, Actual Loops}')::integer,
		(node -> 'Temp Read Blocks')::integer - (node #> '{Plans, 0, Temp Read Blocks}')::integer
	FROM jsonb_path_query(plan(query, 'ANALYZE, BUFFERS'),
		'strict $.** ? (@."Custom Plan Provider" == "Bloom Materialize")') AS node
$$;

SELECT name, c.*, i.* FROM (VALUES
	('NOT EXISTS', format('SELECT k FROM t WHERE NOT EXISTS (SELECT FROM %s c WHERE f @> k)', :'one')),
	('LEFT JOIN', format('SELECT k, f @> k FROM t LEFT JOIN %s c ON k > 10', :'one')),
	('several, read in part', format('SELECT k FROM t WHERE NOT EXISTS (SELECT FROM %s c WHERE f @> k)', :'four')),
	('none', format('SELECT k FROM t WHERE NOT EXISTS (SELECT FROM %s c WHERE f @> k AND bf_fpr(f) > 1)', :'four')),
	('CTE', format('WITH c AS MATERIALIZED %s SELECT k FROM t WHERE NOT EXISTS (SELECT FROM c WHERE f @> k)', :'one')),
	('function', 'SELECT k FROM t WHERE NOT EXISTS (SELECT FROM made() f WHERE f @> k)'),
	('subquery', format('SELECT k FROM t WHERE (SELECT f @> k FROM %s c)', :'one')),
	('subquery on a CTE', format('WITH c AS MATERIALIZED %s SELECT k FROM t WHERE (SELECT f @> k FROM c)', :'one')),
	('changing', 'SELECT k FROM t o WHERE (SELECT f @> o.k FROM (SELECT bf_agg(k, 2e4, 1e-9) FROM members WHERE g = o.g) c (f))'),
	('changing in a loop', 'SELECT n, (SELECT count(*) FROM t WHERE NOT EXISTS (
		SELECT FROM (SELECT bf_agg(k, 2e4, 1e-9) FROM members WHERE k <= n) c (f) WHERE f @> k)) FROM generate_series(0, 2) n'),
	('stored', 'SELECT k FROM t WHERE NOT EXISTS (SELECT FROM stored WHERE f @> k)')
) AS queries (name, query), compare(query) AS c, inputs(query) AS i;

-- A volatile function runs as often as without the node: 30 times for each of 120 rows.
CREATE SEQUENCE calls;
SELECT count((SELECT f @> t.k FROM (SELECT bf_agg(nextval('calls')) FROM members) c (f))), currval('calls') FROM t;

-- So does one in a condition on the inner side of a loop: once for each row.
SET enable_material = off;
ALTER SEQUENCE calls RESTART;
WITH c AS MATERIALIZED :one
SELECT count(f @> k), currval('calls') FROM t LEFT JOIN c ON k > 0 AND bf_fpr(f) < nextval('calls');
ALTER SEQUENCE calls RESTART;
SELECT count(f @> k), currval('calls') FROM t LEFT JOIN made() f ON k > 0 AND bf_fpr(f) < nextval('calls');
RESET enable_material;

-- And one in a condition that the planner moves into the subquery: for each of 4 groups and 120 rows.
ALTER SEQUENCE calls RESTART;
SELECT count((SELECT bool_or(f @> t.k) FROM :four c WHERE g < nextval('calls'))), currval('calls') FROM t;

-- And one within a condition's own subquery, whether or not that uses the filter's row.
ALTER SEQUENCE calls RESTART;
SELECT count((SELECT f @> t.k FROM (SELECT f FROM stored OFFSET 0) c WHERE (SELECT bf_fpr(f) < nextval('calls')))),
	currval('calls') FROM t;
ALTER SEQUENCE calls RESTART;
SELECT count((SELECT f @> t.k FROM (SELECT f FROM stored OFFSET 0) c WHERE t.k <= ANY (SELECT nextval('calls') + t.k))),
	currval('calls') FROM t;

-- A subquery that locks rows skips those already updated, so each row finds its own filter.
CREATE TABLE queue AS SELECT n, exact(n, n) AS f, false AS found FROM generate_series(1, 3) AS n;
UPDATE queue q SET found = (SELECT f @> q.n FROM (SELECT f FROM queue ORDER BY n LIMIT 1 FOR UPDATE) head)
RETURNING n, found;

UPDATE t SET g = -1 WHERE NOT EXISTS (SELECT FROM :one c WHERE f @> k);
SELECT min(k), count(*) FROM t WHERE g = -1;

-- Rows past the budget spill, and come back in order.
SET bloomfilter.cache_size = '300kB';
SELECT c.*, i.loops, i.temp_blocks > 0 AS spilled
FROM format('SELECT k FROM t WHERE NOT EXISTS (SELECT FROM %s c WHERE f @> k)', :'four') AS query,
	compare(query) AS c, inputs(query) AS i;
