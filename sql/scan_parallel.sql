-- Bloom Scan in parallel plans.
\i test/setup.sql
\i test/scan_setup.sql

CREATE TABLE t WITH (parallel_workers = 2, autovacuum_enabled = off) AS
SELECT k, k % 1000 AS c, (k % 1000)::text AS word FROM generate_series(1, 100000) AS k;
DELETE FROM t WHERE k BETWEEN 40001 AND 50000;
CREATE TABLE filters (id integer PRIMARY KEY, f bloomfilter) WITH (parallel_workers = 0);
INSERT INTO filters VALUES (1, exact(1, 1)), (2, NULL), (3, exact(1, 2)), (4, bf_create()), (5, exact(7, 9));
CREATE TABLE parted (k integer, c integer) PARTITION BY HASH (k);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1) WITH (parallel_workers = 0);
INSERT INTO parted SELECT k, c FROM t WHERE k <= 20000;
CREATE TABLE side WITH (parallel_workers = 0) AS SELECT k FROM generate_series(1, 1000) AS k;
ANALYZE t, filters, parted, side;
CALL prefer_workers(2);

CREATE VIEW trials AS SELECT query, c.* FROM unnest(ARRAY[
	'SELECT * FROM t WHERE exact(1, 2) @> c',
	'SELECT * FROM t WHERE exact(1, 2) @> word AND exact(1, 5000) @> k AND k > 1',
	'SELECT * FROM t WHERE (SELECT f FROM filters WHERE id = 5) @> c',
	'SELECT * FROM t WHERE exact(1, 2) @> c ORDER BY k DESC LIMIT 5',
	'SELECT * FROM t WHERE bf_add(bf_create(), true) @> c',
	'SELECT * FROM parted WHERE exact(1, 2) @> c',
	'SELECT k FROM t, filters WHERE id = 3 AND f @> c',
	'SELECT id, k FROM t, filters WHERE f @> c',
	'SELECT id, k FROM t, filters WHERE f @> c AND k % 5 <> id',
	'SELECT id, t.k FROM t JOIN side ON side.k = c, filters WHERE f @> c',
	'SELECT id, k FROM t, filters WHERE id > 5 AND f @> c',
	'SELECT id, k FROM t, filters WHERE f @> c UNION ALL SELECT id, k FROM t, filters WHERE f @> k'
]) AS query, compare(query) AS c;
TABLE trials;

-- The same without the leader, and without any worker.
SET parallel_leader_participation = off;
SELECT query FROM trials WHERE NOT same;
RESET parallel_leader_participation;
SET max_parallel_workers = 0;
SELECT query FROM trials WHERE NOT same;
RESET max_parallel_workers;

-- A Gather that runs again shares the pages out anew, also if it was stopped early.
SET enable_material = off;
CREATE VIEW repeats AS
SELECT name, format('SELECT * FROM (%s) AS s RIGHT JOIN (VALUES (1), (2), (3)) AS v (n) ON true', query) AS query
FROM (VALUES
	('constant', 'SELECT count(*), sum(k) FROM t WHERE exact(1, 2) @> c'),
	('joined', 'SELECT count(*), sum(k * id) FROM t, filters WHERE f @> c'),
	('stopped', 'SELECT count(*) FROM (SELECT FROM t, filters WHERE f @> c LIMIT 300) AS l'),
	('build', 'SELECT bf_agg(k) FROM t WHERE exact(1, 2) @> c')
) AS q (name, query);
SELECT name, c.*, (SELECT g -> 'Actual Loops' FROM ran(query, '@."Node Type" == "Gather"') AS g) AS gathers
FROM repeats, compare(query) AS c;

-- EXPLAIN adds up the counts of all processes and loops.
SELECT name, c.* FROM repeats, counts(query) AS c WHERE name <> 'stopped';
RESET enable_material;
SELECT * FROM counts('SELECT * FROM t WHERE exact(1, 2) @> c');
SET parallel_leader_participation = off;
SELECT * FROM counts('SELECT * FROM t WHERE exact(1, 2) @> c');
SELECT * FROM counts('SELECT * FROM t WHERE exact(1, 2) @> word');

-- A subquery is counted once, though the scan compiles it again to test rows one by one.
SELECT (subquery -> 'Actual Loops')::integer <= 2 AS once_in_each_worker
FROM ran('SELECT * FROM t WHERE exact(1, 2) @> word AND k NOT IN (SELECT k FROM side)',
	'@."Parent Relationship" == "SubPlan"') AS subquery;

-- The sums include scans which one worker runs whole.
SELECT scan ->> 'Relation Name' AS partition, scan -> 'Parallel Aware' AS shared,
	scan #> '{Bloom Filters, 0, Rows Tested}' = to_jsonb(count) AS all_counted
FROM ran('SELECT * FROM parted WHERE exact(1, 2) @> c') AS scan
	JOIN (SELECT tableoid::regclass::text, count(*) FROM parted GROUP BY 1) AS p (name, count)
		ON name = scan ->> 'Relation Name'
ORDER BY 1;
SET enable_mergejoin = off;
SELECT scan -> 'Parallel Aware' AS shared, (scan #> '{Bloom Filters, 0, Rows Tested}')::bigint
	/ (scan -> 'Actual Loops')::bigint AS tested_in_each_loop
FROM ran('SELECT count(*) FROM t JOIN side ON side.k = c WHERE exact(1, 2) @> side.k') AS scan;
RESET parallel_leader_participation;

-- Reading its pages again for another filter adds to the rows read, but is no new scan.
SET max_parallel_workers = 0;
CREATE VIEW reads AS SELECT seq_scan, seq_tup_read FROM pg_stat_xact_user_tables WHERE relid = 't'::regclass;
BEGIN;
TABLE reads \gset
SELECT count(*) FROM t, filters WHERE f @> c;
SELECT seq_scan - :seq_scan AS scans, seq_tup_read - :seq_tup_read AS rows FROM reads;
COMMIT;
RESET max_parallel_workers;

-- With parallelism forced, one worker runs a plan whose top node is a scan that is not parallel.
ALTER TABLE t SET (parallel_workers = 0);
ALTER FUNCTION plan RESET ALL;
SELECT count(set_config(name, 'on', false)) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
SELECT gather -> 'Single Copy' AS single_copy, (gather -> 'Actual Rows')::numeric::integer AS rows,
	gather #> '{Plans, 0, Bloom Filters, 0, Rows Tested}' AS tested
FROM ran('SELECT k FROM t WHERE exact(1, 10) @> k', '@."Node Type" == "Gather"') AS gather;
