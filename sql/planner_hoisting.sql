-- A filter expression that is the same for every row is computed once, and only if a row needs it.
\i test/setup.sql

SET max_parallel_workers_per_gather = 0;
CREATE TABLE t AS SELECT generate_series(1, 1000) AS k;
CREATE TABLE parted (k integer) PARTITION BY RANGE (k);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (1) TO (6);
CREATE TABLE parted_rest PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE t;
CREATE INDEX ON t (k);
ANALYZE t, parted;

-- Both hold the keys 1 to n, and count their calls.
CREATE SEQUENCE calls;
CREATE FUNCTION volatile_filter(n integer) RETURNS bloomfilter LANGUAGE plpgsql AS $$
BEGIN
	PERFORM nextval('calls');
	RETURN filter_of(1, n, bf_create(fpr => 1e-9));
END $$;
CREATE FUNCTION first(n integer) RETURNS bloomfilter STABLE LANGUAGE plpgsql AS $$
BEGIN
	RETURN volatile_filter(n);
END $$;
CREATE FUNCTION run(query text, OUT result text, OUT calls bigint) LANGUAGE plpgsql AS $$
BEGIN
	calls := nextval('calls');
	EXECUTE query INTO result;
	calls := nextval('calls') - calls - 1;
END $$;
CREATE FUNCTION init_plans(query text) RETURNS bigint LANGUAGE sql AS $$
	SELECT nodes(query, '@."Parent Relationship" == "InitPlan"')
$$;
CREATE FUNCTION inlined(key integer) RETURNS boolean STABLE LANGUAGE sql AS 'SELECT first(10) @> key';
CREATE FUNCTION inlined_rows() RETURNS SETOF integer STABLE LANGUAGE sql AS 'SELECT k FROM t WHERE first(10) @> k';
CREATE VIEW in_from AS SELECT passes FROM t, bf_contains(first(10), k) AS passes;

-- Every query counts ten rows.
SELECT name, result, calls <= 3 AS few_calls FROM (VALUES
	('function', 'SELECT count(*) FROM t WHERE bf_contains(first(10), k)'),
	('operator', 'SELECT count(*) FROM t WHERE k <@ first(10)'),
	('two filters', 'SELECT count(*) FROM t WHERE first(30) @> k AND NOT first(20) @> k'),
	('nested calls', 'SELECT count(*) FROM t WHERE coalesce(first(4) || first(10), NULL) @> k'),
	('SQL value', 'SELECT count(*) FROM t WHERE first(CASE WHEN current_user > '''' THEN 10 END) @> k'),
	('call on a subquery', 'SELECT count(*) FROM t WHERE first((SELECT max(k) / 100 FROM t)) @> k'),
	('key without a column', 'SELECT count(*) FROM t WHERE first(10) @> ceil(random())::int AND k <= 10'),
	('aggregate filter', 'SELECT count(*) FILTER (WHERE first(10) @> k) FROM t'),
	('GROUP BY', 'SELECT count(*), first(10) @> k FROM t GROUP BY first(10) @> k ORDER BY first(10) @> k DESC'),
	('grouping sets', 'SELECT count(*) FROM t GROUP BY ROLLUP (first(10) @> k) HAVING first(10) @> k'),
	('HAVING', 'SELECT count(*) FROM (SELECT FROM t GROUP BY k HAVING first(10) @> k) AS s'),
	('window', 'SELECT count(*) OVER (PARTITION BY first(10) @> k) FROM t ORDER BY k'),
	('max', 'SELECT max(k) FROM t WHERE first(10) @> k'),
	('merged subquery', 'SELECT count(*) FROM (SELECT first(10) @> k AS p FROM t) AS s WHERE p'),
	('fenced subquery', 'SELECT count(*) FROM (SELECT k FROM t WHERE first(20) @> k OFFSET 0) AS s WHERE first(10) @> k'),
	('pushed down', 'SELECT count(*) FROM (SELECT DISTINCT k FROM t) AS s WHERE first(10) @> k'),
	('UNION ALL', 'SELECT count(*) FROM (SELECT first(4), k FROM t UNION ALL SELECT first(6), k FROM t) AS s (f, k) WHERE f @> k'),
	('CTE', 'WITH c AS MATERIALIZED (SELECT FROM t WHERE first(10) @> k) SELECT count(*) FROM c'),
	('recursion', 'WITH RECURSIVE r (k) AS (SELECT 1 UNION SELECT k + 1 FROM r WHERE first(9) @> k) SELECT count(*) FROM r'),
	('EXISTS', 'SELECT count(*) FROM t WHERE EXISTS (SELECT FROM t AS u WHERE u.k = t.k AND first(10) @> u.k)'),
	('EXISTS under OR', 'SELECT count(*) FROM t WHERE k < 0 OR EXISTS (SELECT FROM t AS u WHERE u.k = t.k AND first(10) @> u.k)'),
	('correlated', 'SELECT sum((SELECT count(*) FROM t AS u WHERE u.k = t.k AND first(10) @> u.k)) FROM t'),
	('outer key', 'SELECT count(*) FROM t WHERE (SELECT first(10) @> t.k)'),
	('outer join', 'SELECT count(u.k) FROM t LEFT JOIN t AS u ON u.k = t.k AND first(10) @> t.k'),
	('partitions', 'SELECT count(*) FROM parted WHERE first(10) @> k'),
	('batch', 'SELECT count(*) FROM t WHERE true = ANY (bf_contains_each(first(10), ARRAY[k]))'),
	('inlined function', 'SELECT count(*) FROM t WHERE inlined(k)'),
	('inlined rows', 'SELECT count(*) FROM inlined_rows()'),
	('in FROM', 'SELECT count(*) FROM t, bf_contains(first(10), k) AS p WHERE p'),
	('in FROM of a view', 'SELECT count(*) FROM in_from WHERE passes'),
	('in FROM under UNION', 'SELECT count(*) / 2 FROM (TABLE in_from UNION ALL TABLE in_from) AS s WHERE passes'),
	('in FROM, lateral', 'SELECT count(*) FROM t, LATERAL (SELECT * FROM bf_contains(first(10), k) AS p) AS s WHERE p'),
	('UPDATE', 'WITH u AS (UPDATE t SET k = k WHERE first(20) @> k RETURNING first(10) @> k AS p) SELECT count(*) FROM u WHERE p')
) AS v (name, query), run(query);

-- What can differ between rows is left alone, and what is never reached is never computed.
SELECT * FROM run('SELECT count(*) FROM t WHERE volatile_filter(10) @> k');
SELECT * FROM run('SELECT count(*) FROM t WHERE first(k % 2 * 10) @> k');
SELECT result FROM run('SELECT sum((SELECT count(*) FROM t WHERE first(n) @> k)) FROM generate_series(1, 4) AS n');
SELECT * FROM run('SELECT count(*) FROM t WHERE CASE WHEN k < 0 THEN first(10) @> k END');

SELECT * FROM run('SELECT count(*) FROM t WHERE nullif(first(0), bf_create(fpr => 1e-9)) @> k OR k = 1');
SELECT sum((SELECT count(*) FROM t WHERE first((SELECT n)) @> k)) FROM generate_series(1, 4) AS n;
SELECT sum((WITH c AS MATERIALIZED (SELECT n) SELECT count(*) FROM t WHERE first((TABLE c)) @> k))
FROM generate_series(1, 4) AS n;
SELECT sum((SELECT count(*) FROM t WHERE k < 0 OR EXISTS (
	SELECT FROM t AS u WHERE u.k = t.k AND first((SELECT n)) @> u.k))) FROM generate_series(1, 4) AS n;

-- The planner charges for the filter once, however dear it is.
CREATE FUNCTION dear() RETURNS bloomfilter STABLE COST 1e5 LANGUAGE plpgsql AS 'BEGIN RETURN first(10); END';
SELECT (plan('SELECT dear() @> k FROM t') ->> 'Total Cost')::numeric BETWEEN 250 AND 300 AS charged_once;

-- Probes in an aggregate or a placeholder that belongs to an outer query. Each counts ten rows.
SELECT name, run(format('SELECT (SELECT count(*) FILTER (WHERE %s @> t.k)) FROM t', filter)) AS aggregate,
	(run(format('SELECT count(*) FROM t AS a LEFT JOIN (SELECT k, (%s @> k) IS TRUE AS seen FROM t) AS s USING (k)
		WHERE a.k = (SELECT max(b.k) FROM t AS b WHERE b.k = a.k AND s.seen)', filter))).result AS placeholder
FROM (VALUES ('call', 'first(10)'), ('large constant', 'bf_dense(filter_of(1, 10, bf_create(1e5)))')) AS v (name, filter);

-- A query cannot read or replace the filters that the planner keeps.
SELECT count(*), count(bf_once_get(0)) AS seen FROM t
WHERE bf_once_claim(0) AND bf_once_set(0, filter_of(1, k)) IS NOT NULL AND k <= 20 AND first(10) @> k;

-- Two executions at once each have their own.
BEGIN;
DECLARE three CURSOR FOR SELECT first(3) @> k AS passes FROM t WHERE k = 5 OR k = 2;
DECLARE seven CURSOR FOR SELECT first(7) @> k AS passes FROM t WHERE k = 5 OR k = 2;
FETCH three;
FETCH ALL seven;
FETCH three;
COMMIT;

-- The filter becomes a Param only for a server that it could be sent to, and only in a plain condition.
CREATE EXTENSION postgres_fdw SCHEMA scratch;
CREATE SERVER with_us FOREIGN DATA WRAPPER postgres_fdw OPTIONS (extensions 'plpgsql, BloomFilter');
CREATE SERVER without_us FOREIGN DATA WRAPPER postgres_fdw OPTIONS (extensions 'plpgsql');
CREATE TABLE remote (k integer) PARTITION BY LIST (k);
CREATE FOREIGN TABLE remote_all PARTITION OF remote DEFAULT SERVER with_us;
CREATE FOREIGN TABLE remote_other (k integer) SERVER without_us;
SELECT init_plans('SELECT * FROM remote_all WHERE first(10) @> k') AS foreign_table,
	init_plans('SELECT * FROM remote WHERE first(10) @> k') AS foreign_partition,
	init_plans('SELECT * FROM remote WHERE CASE WHEN k < 0 THEN first(10) @> k END') AS guarded,
	init_plans('SELECT * FROM remote_other WHERE first(10) @> k') AS other_server;
PREPARE unless (boolean) AS SELECT * FROM remote WHERE $1 OR first(10) @> k;
SET plan_cache_mode = force_generic_plan;
SELECT init_plans('SELECT * FROM remote WHERE k < 0 OR (first(10) @> k) IS FALSE') AS under_or,
	init_plans('SELECT count(*) FILTER (WHERE first(10) @> k) FROM remote_all') AS aggregated,
	init_plans('SELECT count(*) FROM remote_all GROUP BY first(10) @> k') AS grouped,
	init_plans('SELECT * FROM remote_all WHERE (first(10) @> k)::integer = 1') AS argument,
	init_plans('EXECUTE unless(true)') AS after_parameter;
RESET plan_cache_mode;

-- A function in FROM whose key is an outer query's, and an expression that PL/pgSQL evaluates itself.
SELECT count(*) FROM t WHERE (SELECT p FROM (SELECT * FROM bf_contains(first(10), t.k) AS p) AS s);
DO $$
BEGIN
	FOR k IN 10..11 LOOP
		RAISE NOTICE '%', first(10) @> CASE WHEN k > 0 THEN k END;
		RAISE NOTICE '%', first(k) @> 11;
	END LOOP;
END $$;

-- Outside a query there is nowhere to hoist to.
CREATE TABLE checked (k integer CHECK (first(10) @> k));
INSERT INTO checked VALUES (10);
CALL fails('INSERT INTO checked VALUES (11)');
SET constraint_exclusion = on;
SELECT k FROM checked WHERE k > 0;
RESET constraint_exclusion;

-- A generic plan casts its parameter once, and anew for each execution.
SET plan_cache_mode = force_generic_plan;
PREPARE from_bytes (bytea) AS SELECT count(*) FROM t WHERE bf_contains($1, k);
SELECT plan('EXECUTE from_bytes(NULL)')::text LIKE '%bf_once_set(0, ($1)::bloomfilter)%' AS once;
EXECUTE from_bytes(first(10)::bytea);
EXECUTE from_bytes(first(20)::bytea);
EXECUTE from_bytes(NULL);

-- Workers get a large constant from the leader, in place of its being printed.
CALL prefer_workers(2);
SET enable_indexscan = off;
SET enable_bitmapscan = off;
PREPARE in_parallel (bytea) AS SELECT count(*) FROM t WHERE bf_contains($1, k);
\set large 'bf_dense(filter_of(1, 10, bf_create(1e5)))'
SELECT name, init_plans(query), nodes(query, 'exists (@."Workers Planned")') > 0 AS parallel,
	(run(query)).result
FROM (VALUES
	('parameter', 'EXECUTE in_parallel(filter_of(1, 10, bf_create(1e5))::bytea)'),
	('small constant', 'SELECT count(*) FROM t WHERE filter_of(1, 10, bf_create(1000)) @> k'),
	('large constant', format('SELECT count(*) FROM t WHERE %s @> k', :'large')),
	('grouped', format('SELECT count(*) FROM t GROUP BY %s @> k ORDER BY 1', :'large')),
	('partitions', format('SELECT count(*) FROM parted WHERE %s @> k', :'large')),
	('subquery', format('SELECT count(*) FROM (SELECT k FROM t WHERE %s @> k OFFSET 0) AS s', :'large'))
) AS v (name, query);
SELECT count(*) FROM t JOIN (SELECT k FROM t WHERE :large @> k GROUP BY k) AS s USING (k);
SELECT count(*) FROM (SELECT k FROM t WHERE :large @> k UNION ALL SELECT k FROM parted WHERE :large @> k) AS s;
SELECT count(*) FROM t WHERE k IN (SELECT k FROM parted WHERE :large @> k) OR k < 0;
SELECT count(*) FROM t, bf_contains(:large, k) AS p WHERE p;

-- Gather evaluates no filter that no row needs.
CREATE FUNCTION missing() RETURNS bloomfilter STABLE PARALLEL SAFE LANGUAGE plpgsql AS $$
BEGIN
	RAISE EXCEPTION 'no such filter';
END $$;
PREPARE guarded (bytea) AS SELECT count(*) FROM t WHERE k > 0 OR bf_contains($1, k);
SELECT name, nodes(query, 'exists (@."Workers Planned")') > 0 AS parallel, (run(query)).result FROM (VALUES
	('CASE', 'SELECT count(*) FROM t WHERE CASE WHEN k < 0 THEN missing() @> k ELSE true END'),
	('OR', 'SELECT count(*) FROM parted WHERE k > 0 OR missing() @> k'),
	('AND', 'SELECT count(*) FROM t WHERE k < 0 AND missing() @> k'),
	('no rows', 'SELECT count(missing() @> k) FROM t WHERE k < 0'),
	('bad bytes', 'EXECUTE guarded(''\x00'')')
) AS v (name, query);

-- The same without the functions of the lazy form, as in a database of version 1.0. A filter is still computed once.
BEGIN;
REVOKE EXECUTE ON FUNCTION bf_once_get FROM PUBLIC;
PREPARE skipped (boolean, bytea) AS SELECT count(*) FROM t WHERE $1 OR bf_contains($2, k);
PREPARE unless_empty (bytea) AS SELECT count(*) FROM t WHERE $1 <> '' AND bf_contains($1, k);
CREATE FUNCTION is_blocked(k bigint) RETURNS boolean STABLE PARALLEL SAFE RETURN CASE WHEN k < 0 THEN missing() @> k ELSE false END;
SELECT name, init_plans(query), result, calls <= 3 AS few_calls FROM (VALUES
	('CASE', 'SELECT count(*) FROM t WHERE CASE WHEN k < 0 THEN missing() @> k ELSE true END'),
	('no rows', 'SELECT count(missing() @> k) FROM t WHERE k < 0'),
	('select list', 'SELECT missing() @> k FROM t WHERE k < 0'),
	('argument', 'SELECT count(*) FROM t WHERE k < 0 AND (missing() @> k)::integer = 1'),
	('bad bytes', 'EXECUTE skipped(true, ''\x00'')'),
	('no bytes', 'EXECUTE unless_empty('''')'),
	('inlined', 'SELECT count(*) FROM t WHERE is_blocked(k)'),
	('once under CASE', 'SELECT count(*) FROM t WHERE CASE WHEN k > 5 THEN first(10) @> k END'),
	('once in a group', 'SELECT count(*) FROM t GROUP BY first(10) @> k ORDER BY 1')
) AS v (name, query), run(query);
SELECT nodes('SELECT count(*) FROM t WHERE filter_of(1, length(now()::text)) @> k', 'exists (@."Workers Planned")') > 0 AS condition_is_parallel;
ROLLBACK;

-- Nor is a parallel restricted filter computed before a row needs it.
SELECT count(*) FROM t WHERE k < 0 AND k <@ bf_index_export('missing');
