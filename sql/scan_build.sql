-- Bloom Build gives the bytes and the errors of the aggregate that is called for each row.
\i test/setup.sql
\i test/scan_setup.sql

CREATE TYPE mood AS ENUM ('calm');
CREATE TABLE t WITH (parallel_workers = 2, autovacuum_enabled = off) AS
SELECT k, k % 100 AS c, CASE WHEN k > 15000 THEN k END AS late, NULL::integer AS never,
	k::text AS word, 'calm'::mood AS mood
FROM generate_series(1, 20000) AS k;
CREATE TABLE emptied WITH (autovacuum_enabled = off) AS SELECT k FROM t;
ANALYZE t, emptied;
DELETE FROM emptied;

CREATE VIEW trials AS SELECT query, c.* FROM unnest(ARRAY[
	'SELECT bf_agg(k) FROM t',
	'SELECT bf_agg(k, 20000) FROM t',
	'SELECT bf_agg(word, 1e6, 1e-6) FROM t',
	'SELECT bf_agg(c, NULL) FROM t',
	'SELECT bf_agg(c, ''100'') FROM t',
	'SELECT bf_agg(c, (SELECT 500)) FROM t',
	'SELECT bf_agg((c, late), bf_create(hash_key => ''k'')) FROM t',
	'SELECT bf_agg(word, bf_create(key_type => ''bigint'')) FROM t',
	'SELECT bf_agg(late) FROM t',
	'SELECT bf_agg(never, 100) FROM t',
	'SELECT bf_agg(k, 100) FROM emptied',
	'SELECT bf_agg(k) FROM t WHERE c + 1 < 0',
	'SELECT bf_agg(k) FROM t WHERE c < 50 AND exact(40, 60) @> c',
	'SELECT bf_agg(k) FROM t WHERE c NOT IN (SELECT generate_series(1, 9))',
	'SELECT bf_agg(k) a, bf_agg(word) b, bf_agg(k) c, bf_agg(k, 3e4) d FROM t',
	'SELECT bf_cardinality(bf_agg(c) || bf_agg(late)), 1 FROM t',
	'SELECT bf_agg(k) FROM t HAVING bf_agg(c) @> 5',
	'SELECT bf_agg(k) FROM t HAVING NOT bf_agg(c) @> 5',
	'SELECT (SELECT count(*) FROM generate_series(1, 9) g WHERE bf_agg(c) @> g) FROM t',
	'SELECT DISTINCT bf_agg(c), rank() OVER (), generate_series(1, 2) FROM t ORDER BY 3',
	'SELECT bf_agg(mood) FROM t',
	'SELECT bf_agg((k, mood)) FROM t',
	'SELECT bf_agg(mood) FROM t WHERE c + 1 < 0',
	'SELECT bf_agg(k, -1) FROM t',
	'SELECT bf_agg(k, -1) FROM emptied',
	'SELECT bf_agg(k, exact(1, 1)) FROM t',
	'SELECT bf_agg(k, bf_create(key_type => ''uuid'')) FROM t',
	'SELECT bf_agg(k, bf_create(100, on_full => ''error'')) FROM t'
]) AS query, compare(query) AS c;
TABLE trials;

CALL prefer_workers(2);
SELECT bool_and(same) AS same, count(*) FILTER (WHERE used = 'build, parallel scan') >= 26 AS parallel
FROM trials;
SELECT bf_agg(k) AS in_parts FROM t \gset

-- Workers send large parts in pieces, of which the calls here have unlike numbers.
SET parallel_leader_participation = off;
\set pieces 'SELECT bf_agg(k) AS hashes, bf_agg(k, 1e6) AS layer, bf_agg(c, 100) AS small FROM t'
SELECT (node -> 'Actual Rows')::numeric > 4 AS in_pieces FROM ran(:'pieces', '@."Node Type" == "Gather"') AS node;
SELECT * FROM compare(:'pieces');
RESET parallel_leader_participation;
SET max_parallel_workers_per_gather = 0;
SELECT bf_agg(k) = :'in_parts' AS same FROM generate_series(1, 20000) AS k;

-- Partitions at two levels, empty or with their columns in other places; inheritance; UNION ALL.
CREATE TABLE parted (k integer, c integer, word text) PARTITION BY RANGE (c);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (30);
CREATE TABLE parted_high (word text, dropped integer, c integer, k integer) PARTITION BY HASH (k);
ALTER TABLE parted_high DROP dropped;
CREATE TABLE parted_even PARTITION OF parted_high FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_odd (c integer, k integer, word text);
ALTER TABLE parted_high ATTACH PARTITION parted_odd FOR VALUES WITH (MODULUS 2, REMAINDER 1);
ALTER TABLE parted ATTACH PARTITION parted_high FOR VALUES FROM (30) TO (100);
CREATE TABLE parted_empty PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT k, c, word FROM t;
CREATE TABLE parent AS SELECT k, word FROM t WHERE c < 50;
CREATE TABLE child AS SELECT c, word, k FROM t WHERE c >= 50;
ALTER TABLE child INHERIT parent;
ANALYZE parted, parent, child;
CREATE VIEW in_parts AS SELECT query, c.* FROM unnest(ARRAY[
	'SELECT bf_agg(k), bf_agg((word, c, k, c), 1e5) FROM parted',
	'SELECT bf_agg(word) FROM parted WHERE c BETWEEN 3 AND 28',
	'SELECT bf_agg(word) FROM parted WHERE c > (SELECT 40)',
	'SELECT bf_agg(word) FROM parted WHERE c > (SELECT NULL::integer)',
	'SELECT (SELECT bf_agg(k) FROM parted WHERE c >= g) FROM generate_series(0, 120, 20) AS g',
	'SELECT bf_agg((k, word)) FROM parent',
	'SELECT bf_agg(k) FROM (SELECT k FROM parted UNION ALL SELECT c FROM t) AS u',
	'SELECT bf_agg(k) FROM (SELECT k FROM parted UNION ALL SELECT -c FROM t) AS u',
	'SELECT bf_agg(k) FROM (SELECT k FROM parted UNION ALL VALUES (-1)) AS u'
]) AS query, compare(query) AS c;

-- Under a condition the node saves little, so at the usual costs the planner's choice is a near tie.
SET cpu_operator_cost = 0.1;
TABLE in_parts;
SET max_parallel_workers_per_gather = 2;
TABLE in_parts;
SET max_parallel_workers_per_gather = 0;

-- Partitions are pruned as the query runs, and rows are counted, not pages.
SELECT coalesce(node ->> 'Relation Name', 'all') AS node, (node -> 'Actual Rows')::numeric::integer AS rows, node -> 'Actual Loops' AS loops
FROM ran('SELECT bf_agg(k) FROM parted WHERE c = (SELECT 3)', '@."Node Type" == "Append" || exists (@."Relation Name")') AS node;

-- A generic plan is pruned as it starts: to several partitions, to one, or to none.
SET plan_cache_mode = force_generic_plan;
SET max_parallel_workers_per_gather = 2;
PREPARE pruned(integer, integer) AS
SELECT bf_agg(k) = (SELECT bf_agg(k + 0) FROM t WHERE c IN ($1, $2)) AS same FROM parted WHERE c IN ($1, $2);
SELECT nodes('EXECUTE pruned(NULL, NULL)', '@."Custom Plan Provider" == "Bloom Build"') AS builds;
EXECUTE pruned(3, 50);
EXECUTE pruned(3, 4);
EXECUTE pruned(NULL, NULL);
SET max_parallel_workers_per_gather = 0;
RESET plan_cache_mode;
RESET cpu_operator_cost;

-- These are left to the aggregate.
SELECT query, c.* FROM unnest(ARRAY[
	'SELECT bf_agg(k + 1) FROM t',
	'SELECT bf_agg(k), count(*) FROM t',
	'SELECT bf_agg(k) FROM t GROUP BY c',
	'SELECT bf_agg(k) FROM t GROUP BY GROUPING SETS ((), ())',
	'SELECT bf_agg(DISTINCT c) FROM t',
	'SELECT bf_agg(k) FILTER (WHERE c = 1) FROM t',
	'SELECT bf_agg(k, c + 1) FROM t',
	'SELECT bf_agg(k) FROM t WHERE now() IS NULL',
	'SELECT bf_agg(k) FROM t TABLESAMPLE SYSTEM (50) REPEATABLE (1)'
]) AS query, compare(query) AS c;

-- Rescans, with another condition, setting or HAVING clause each time.
SELECT query, c.* FROM unnest(ARRAY[
	'SELECT (SELECT bf_agg(k) FROM t WHERE c < g)',
	'SELECT (SELECT bf_agg(c, 100 + g * 1000) FROM t)',
	'SELECT (SELECT bf_agg(k) FROM t WHERE (SELECT exact(1, g)) @> c)',
	'SELECT (SELECT bf_agg(k) FROM t HAVING bf_agg(c, 100, 1e-9) @> g * 40)'
]) AS query, compare(query || ' FROM generate_series(0, 3) AS g') AS c;

-- A capacity that is too small grows the filter.
SELECT holds(f, 1, 20000), measured_fpr(f) <= 0.01 AS rate_holds FROM (SELECT bf_agg(k, 100) FROM t) AS s (f);

BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT bf_agg(k) @> 1 AS found FROM t;
FETCH ALL c;
FETCH BACKWARD ALL c;
COMMIT;

SELECT node ->> 'Custom Plan Provider' AS node, (node -> 'Actual Rows')::numeric::integer AS rows,
	node -> 'Rows Removed by Filter' AS removed
FROM ran('SELECT bf_agg(k) FROM t WHERE c < 10 HAVING NOT bf_agg(k) @> 1', 'exists(@."Custom Plan Provider")') AS node;
