-- Over no keys, bf_agg gives the empty filter that bf_create gives for its settings, in every plan.
\i test/setup.sql

CREATE TABLE t AS SELECT k, k % 3 AS part, NULL::integer AS nothing FROM generate_series(1, 5000) AS k;
CREATE TABLE parted (LIKE t) PARTITION BY LIST (part);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES IN (0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);
CREATE TABLE parted_2 PARTITION OF parted FOR VALUES IN (2);
INSERT INTO parted TABLE t;
CREATE TABLE secrets AS SELECT 'secret'::bytea AS secret;
ANALYZE t, parted, secrets;

CREATE TABLE forms (arguments text, expected bloomfilter);
INSERT INTO forms VALUES
	('', bf_create()), (', NULL', bf_create()), (', 100', bf_create(100)), (', ''100''', bf_create(100)),
	(', 100, 0.1', bf_create(100, 0.1)), (', NULL, 1e-6', bf_create(NULL, 1e-6)),
	(', bf_create(1e5, 1e-6, ''cuckoo'', ''error'', ''bigint'', ''k'')',
		bf_create(1e5, 1e-6, 'cuckoo', 'error', 'bigint', 'k')),
	(format(', %L', bf_create(bits => 512)), bf_create(bits => 512)),
	(', bf_create(hash_key => (TABLE secrets))', bf_create(hash_key => 'secret')),
	(', length(current_schema)', bf_create(7));

-- Puts each form into a query, and lists those for which its one distinct result is wrong.
CREATE FUNCTION wrong_forms(query text) RETURNS text[] LANGUAGE sql AS $$
	SELECT array_agg(arguments) FROM forms
	WHERE outcome(format('SELECT DISTINCT f FROM (%s) AS s (f)', replace(query, '...', arguments)))
		IS DISTINCT FROM expected::text
$$;

-- No row has k <> abs(k), but the planner expects nearly all to, and so picks its plans for many rows.
CREATE TABLE queries (name text, query text);
INSERT INTO queries VALUES
	('no rows', 'SELECT bf_agg(k...) FROM t WHERE k <> abs(k)'),
	('an expression', 'SELECT bf_agg(k + 1...) FROM t WHERE k <> abs(k)'),
	('proven empty', 'SELECT bf_agg(k...) FROM t WHERE false'),
	('NULL keys', 'SELECT bf_agg(nothing...) FROM t'),
	('DISTINCT', 'SELECT bf_agg(DISTINCT k...) FROM t WHERE k <> abs(k)'),
	('FILTER', 'SELECT bf_agg(k...) FILTER (WHERE k <> abs(k)) FROM t GROUP BY part'),
	('ROLLUP', 'SELECT bf_agg(k...) FROM t WHERE k <> abs(k) GROUP BY ROLLUP (part)'),
	('partitions', 'SELECT bf_agg(k...) FROM parted WHERE k <> abs(k)'),
	('partitions, grouped', 'SELECT bf_agg(k...) FILTER (WHERE k <> abs(k)) FROM parted GROUP BY nothing'),
	('all pruned at run time', 'SELECT bf_agg(k...) FROM parted WHERE part = length(current_schema)'),
	('empty frame', 'SELECT bf_agg(k...) OVER (ROWS BETWEEN 9 FOLLOWING AND 9 FOLLOWING) FROM t WHERE k < 5'),
	('window FILTER', 'SELECT bf_agg(k...) FILTER (WHERE k <> abs(k)) OVER () FROM t WHERE k < 5');
CREATE VIEW faults AS SELECT name, wrong FROM queries, wrong_forms(query) AS wrong WHERE wrong IS NOT NULL;
CREATE VIEW plans AS
SELECT name, nodes(q, '@."Custom Plan Provider" == "Bloom Build"') > 0 AS bloom_build,
	nodes(q, '@."Partial Mode" == "Finalize"') > 0 AS finalize, nodes(q, 'exists (@."Workers Planned")') > 0 AS workers
FROM queries, replace(query, '...', ', 100') AS q
WHERE name IN ('no rows', 'an expression', 'FILTER', 'partitions, grouped');

TABLE plans;
TABLE faults;
SET enable_partitionwise_aggregate = on;
TABLE plans;
TABLE faults;
CALL prefer_workers(1);
TABLE plans;
TABLE faults;
SET enable_hashagg = off;
SELECT * FROM faults WHERE name IN ('FILTER', 'partitions, grouped');
RESET enable_hashagg;

-- Parameters, in custom and in generic plans.
PREPARE by_parameter (bytea) AS
SELECT bf_agg(k, bf_create(hash_key => $1)) = bf_create(hash_key => $1) AS kept FROM t WHERE k <> abs(k);
EXECUTE by_parameter('a');
SET plan_cache_mode = force_generic_plan;
EXECUTE by_parameter('a');
EXECUTE by_parameter('b');
SET max_parallel_workers_per_gather = 0;
DISCARD PLANS;
EXECUTE by_parameter('c');

-- A column of an outer query is constant within each rescan.
SELECT n, (SELECT (bf_info(bf_agg(k, n))).capacity FROM t WHERE k <> abs(k)) AS bloom_build,
	(SELECT (bf_info(bf_agg(k + 1, n))).capacity FROM t WHERE k <> abs(k)) AS aggregate
FROM generate_series(10, 30, 10) AS n;

-- Each call of a window has its own settings, beside repeated calls, other functions and other windows.
SELECT k, count(*) OVER w, (bf_info(bf_agg(k, 10) OVER (w ROWS CURRENT ROW))).capacity AS other_frame,
	(bf_info(bf_agg(k, 20) OVER w)).capacity AS has_keys, rank() OVER w,
	(bf_info(bf_agg(k, 30) FILTER (WHERE k > 1) OVER w)).capacity AS empty_at_first,
	(bf_info(bf_agg(k, 20) OVER w)).capacity AS repeated,
	(bf_info(bf_agg(k) FILTER (WHERE k <> abs(k)) OVER w)).capacity AS no_settings,
	(bf_info(bf_agg(k, bf_create(40)) FILTER (WHERE k <> abs(k)) OVER w)).capacity AS always_empty,
	(bf_info(bf_agg(k, 50) OVER (w ROWS BETWEEN 1 FOLLOWING AND 1 FOLLOWING))).capacity AS empty_at_last
FROM t WHERE k <= 2 WINDOW w AS (ORDER BY k);

-- The capacity of an empty table is no error. Other bad settings are, with or without rows.
SELECT arguments, outcome(format('SELECT bf_agg(k, %s) FROM t WHERE k <> abs(k)', arguments))
	= bf_create(NULL, fpr)::text AS no_capacity
FROM (VALUES ('(SELECT count(*) FROM t WHERE k <> abs(k)), 0.1', 0.1), ('-1', NULL), ('''0''', NULL)) AS v (arguments, fpr);
CALL fails($$SELECT bf_agg(k, 0.01, 1000) FROM t WHERE k <> abs(k)$$);

-- Settings that come from the rows are unknown without one.
SELECT bf_agg(k, k) = bf_create() AS "column", bf_agg(k, 1 + random()) = bf_create() AS volatile
FROM t WHERE k <> abs(k);
