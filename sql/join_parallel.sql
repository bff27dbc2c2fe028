-- Join filters in parallel plans, where a process may see some of the inner rows or none.
\i test/join_setup.sql
\i test/join_tables.sql
SET bloomfilter.join_filters = force;
CALL prefer_workers(2);

CREATE TABLE parted (LIKE fact) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 AS SELECT c, b, a, id FROM fact LIMIT 0;
ALTER TABLE parted ATTACH PARTITION parted_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted TABLE fact;
CREATE TABLE thirds AS SELECT k FROM generate_series(0, 29999, 3) AS k;
ANALYZE parted, thirds;

CREATE TABLE queries (name text, query text);
INSERT INTO queries VALUES
	('many keys', 'SELECT count(*), sum(id) FROM fact JOIN thirds ON id = k'),
	('keys on one page', 'SELECT count(*), sum(id) FROM fact JOIN thirds ON id = k WHERE k < 30'),
	('partitions', 'SELECT count(*), sum(id) FROM parted JOIN thirds ON id = k'),
	('two joins', 'SELECT count(*), sum(id) FROM fact JOIN thirds t ON id = t.k JOIN dim d ON a = d.k WHERE tenth = 0'),
	('Gather rescanned', 'SELECT count(*), sum(n) FROM (VALUES (1), (2), (3)) v
		LEFT JOIN (SELECT count(*) FROM fact JOIN thirds ON id = k) s (n) ON true');
SET enable_material = off;
SET enable_nestloop = on;

CREATE VIEW outcomes AS
SELECT name, answer, filtered, has(p, '@."Node Type" == "Hash" && @."Parallel Aware" == true') AS parallel_hash,
	has(p, '@."Hash Batches" > 1') AS batches
FROM queries, compare(query), analyzed(query) AS p;

CREATE TABLE usual AS TABLE outcomes;
TABLE usual;
SELECT has(analyzed(query), '@."Node Type" == "Gather" && @."Actual Loops" == 3') AS rescans
FROM queries WHERE name = 'Gather rescanned';

-- The counters are those of all processes, and the filter is as good as a serial one.
SELECT size < 20000 AS is_small, tested, removed > 19800 AS removes_most FROM queries, filters(analyzed(query)) WHERE name = 'many keys';
SET max_parallel_workers_per_gather = 0;
SET bloomfilter.join_filters = force;
SELECT size < 20000 AS is_small, tested, removed > 19800 AS removes_most FROM queries, filters(analyzed(query)) WHERE name = 'many keys';
SET bloomfilter.join_filters = on;
SET max_parallel_workers_per_gather = 2;

CREATE VIEW changes AS
SELECT count(*) FILTER (WHERE o.answer <> u.answer) AS differing, count(o.filtered) AS filtered,
	bool_or(o.parallel_hash) AS parallel_hash, bool_or(o.batches) AS batches
FROM outcomes o JOIN usual u USING (name);

-- Without the leader, and without workers.
SET parallel_leader_participation = off;
TABLE changes;
SET max_parallel_workers = 0;
TABLE changes;
RESET parallel_leader_participation;
RESET max_parallel_workers;

-- With so little memory, some processes share their keys and others their blocks.
SET work_mem = '64kB';
TABLE changes;
SET parallel_leader_participation = off;
TABLE changes;
RESET parallel_leader_participation;
RESET work_mem;

-- Each process builds the whole table.
SET enable_parallel_hash = off;
SET bloomfilter.join_filters = force;
TABLE changes;
RESET enable_parallel_hash;

-- A process that arrives after the build has seen no inner row, but must find all keys. The leader
-- builds while the workers wait, or the reverse. A few slow rows leave the latecomers work to do.
CREATE FUNCTION pause(seconds double precision) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1
	AS 'BEGIN PERFORM pg_sleep(seconds); RETURN true; END';
CREATE FUNCTION pause_if(is_leader boolean, leader integer) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE
	AS 'BEGIN RETURN (pg_backend_pid() = leader) <> is_leader OR pause(0.06); END';
SELECT leader_is_late, answer, filtered, has(plan(query), '@."Node Type" == "Gather" &&
	exists (@.** ? (exists (@."One-Time Filter")).Plans[*] ? (@."Node Type" == "Hash Join" && @."Parallel Aware" == true))') AS pauses_first
FROM unnest('{false, true}'::boolean[]) AS leader_is_late,
	format('SELECT count(*), sum(id) FROM fact JOIN thirds ON id = k
		WHERE pause_if(%L, %s) AND (id %% 1500 > 0 OR pause(0.006))', leader_is_late, pg_backend_pid()) AS query,
	compare(query);

-- A join above a Gather sends its filter to the workers: one of its own, or one from a join beneath
-- another Gather. They drop whole groups only, or these would divide by zero.
CREATE VIEW groups AS SELECT a, 30 / (count(*) / 30) AS x FROM fact GROUP BY a;
CREATE TABLE spread AS SELECT a, a * 1e9::bigint AS wide FROM fact;
CREATE TABLE few AS SELECT k, k * 1e9::bigint AS wide FROM dim WHERE k % 100 = 0;
ANALYZE spread, few;
CREATE VIEW crossings AS
SELECT name, answer, filtered,
	has(plan(query), '@."Node Type" == "Hash Join" && exists (@.** ? (@."Node Type" like_regex "Gather")
		.** ? (@."Relation Name" like_regex "fact|spread")."Bloom Filters")') AS crosses
FROM (VALUES
	('exact', 'SELECT count(*), sum(x) FROM groups JOIN few ON a = k'),
	('blocks', 'SELECT count(*), sum(x) FROM (SELECT wide, 30 / (count(*) / 30) FROM spread GROUP BY 1) s (wide, x)
		JOIN few USING (wide)'),
	('no keys', 'SELECT count(*), sum(x) FROM groups RIGHT JOIN (SELECT nullif(k, k) FROM few) s (k) ON a = k'),
	('from beneath another', 'SELECT count(*), sum(x) FROM spread JOIN few ON spread.a = k LEFT JOIN groups ON groups.a = k')
) AS queries (name, query), compare(query);
SET join_collapse_limit = 1;
SET enable_nestloop = off;
TABLE crossings;
SET max_parallel_workers = 0;
TABLE crossings;
RESET max_parallel_workers;

-- A LIMIT ends the workers early, and INTO STRICT runs a parallel plan without any.
SELECT answer FROM compare('SELECT count(*) FROM (SELECT FROM fact JOIN thirds ON id = k LIMIT 10) s');
DO $$
DECLARE
	matches bigint;
BEGIN
	SELECT count(*) INTO STRICT matches FROM fact JOIN thirds ON id = k;
	RAISE NOTICE '% rows', matches;
END $$;
