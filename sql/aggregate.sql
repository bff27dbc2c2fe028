-- bf_agg in one process: its forms, groups and windows.
\i test/setup.sql

CREATE TABLE t AS SELECT k, k % 7 AS part FROM generate_series(1, 5000) AS k;

SELECT form, capacity, target_fpr, layers, holds(f, 1, 5000)
FROM (
	SELECT ARRAY[bf_agg(k), bf_agg(k, NULL), bf_agg(k, 1e4), bf_agg(k, '10000'),
		bf_agg(k, 10000, 0.001), bf_agg(k, NULL, 0.001), bf_agg(k, 1e4, NULL),
		bf_agg(k, bf_create(6000, 0.1)), bf_agg(k, NULL::bloomfilter)]
	FROM t
) AS s (forms), unnest(forms) WITH ORDINALITY AS u (f, form), bf_info(f);

-- Untyped parameters, and a capacity from the catalog.
PREPARE untyped AS
SELECT bf_agg(k, $1) = bf_agg(k, 8000) AS capacity, bf_agg(k, $2, $3) = bf_agg(k, 8000, 0.1) AS fpr FROM t;
EXECUTE untyped('8000', '8000', '0.1');
ANALYZE t;
SELECT bf_agg(k, (SELECT reltuples FROM pg_class WHERE oid = 't'::regclass)) = bf_agg(k) AS same FROM t;

-- NULL keys are skipped. aggregate_no_keys.sql has the cases in which none is left.
SELECT bf_agg(nullif(k, 5000)) = filter_of(1, 4999) AS some_nulls FROM t;

-- Neither order nor duplicates change the bytes.
SELECT capacity, bf_agg(k, capacity ORDER BY k DESC) = filter_of(1, 5000, bf_create(capacity)) AS descending,
	bf_agg(k, capacity ORDER BY md5(k || '/' || copy)) = filter_of(1, 5000, bf_create(capacity)) AS shuffled,
	bf_agg(DISTINCT k, capacity) = filter_of(1, 5000, bf_create(capacity)) AS "distinct"
FROM t, generate_series(1, 3) AS copy, unnest('{NULL,5000,1e6}'::float8[]) AS capacity
GROUP BY capacity ORDER BY capacity;

-- Groups: sorted, hashed, hashed with spilling, and as grouping sets.
CREATE VIEW groups AS
SELECT count(*) AS groups, bool_and(f = bf_add_all(bf_create(), members)) AS right
FROM (SELECT bf_agg(k), array_agg(k) FROM t GROUP BY k % 1000) AS s (f, members);
SET enable_hashagg = off;
TABLE groups;
RESET enable_hashagg;
SET enable_sort = off;
TABLE groups;
SET work_mem = '64kB';
TABLE groups;
RESET work_mem;
RESET enable_sort;
SELECT count(*) AS groups, bool_and(same) AS right
FROM (SELECT bf_agg(k) = bf_add_all(bf_create(), array_agg(k)) FROM t GROUP BY ROLLUP (part)) AS s (same);
SELECT bf_agg(k) FILTER (WHERE k <= 10) = filter_of(1, 10) AS filtered FROM t;

-- Settings may differ between groups.
SELECT part, (bf_info(bf_agg(k, 1000 + part))).capacity FROM t WHERE part < 2 GROUP BY part ORDER BY part;

-- In a window, the final function runs again and again on one state.
SELECT bool_and(running = filter_of(1, k)) AS running,
	bool_and(sized = filter_of(1, k, bf_create(700))) AS sized,
	bool_and(moving = filter_of(greatest(k - 3, 1), k)) AS moving,
	bool_and(earlier = filter_of(1, k - 1)) AS earlier,
	bool_and(holds(grown, 1, k) AND bf_fpr(grown) <= 0.01) AS grown
FROM (
	SELECT k, bf_agg(k) OVER w AS running, bf_agg(k, 700) OVER w AS sized,
		bf_agg(k) OVER (w ROWS 3 PRECEDING) AS moving,
		bf_agg(k) OVER (w ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS earlier,
		bf_agg(k, 10) OVER w AS grown
	FROM t WHERE k <= 700 WINDOW w AS (ORDER BY k)
) AS s;

-- Settings must not vary within a group, nor hold keys.
CALL fails($$SELECT bf_agg(k, k) FROM t$$);
SELECT settings, outcome(format('SELECT bf_agg(k, %s) FROM t', settings))
FROM unnest(ARRAY['100, 0.1 / k', 'nullif(part, 1)', 'k::text', 'bf_create(k)',
	'CASE WHEN k > 1 THEN bf_create() END', 'bf_create(hash_key => int4send(k))']) AS settings;
CALL fails($$SELECT bf_agg(k, filter_of(1, 1)) FROM t$$);
