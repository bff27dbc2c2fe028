-- bf_agg in parts: parallel workers and partitions.
\i test/setup.sql

CREATE TABLE t WITH (parallel_workers = 3) AS
SELECT k, k % 5000 AS repeated, k % 10 AS part, 'key ' || k AS word FROM generate_series(1, 200000) AS k;
CREATE TABLE parted (k integer, part integer) PARTITION BY LIST (part);
SELECT format('CREATE TABLE parted_%1$s PARTITION OF parted FOR VALUES IN (%1$s)', part)
FROM generate_series(0, 5) AS part \gexec
INSERT INTO parted SELECT k, k % 5 FROM generate_series(1, 100000) AS k;
ANALYZE t, parted;

-- Unlike a loop over its rows, CREATE TABLE AS can run a query in parallel.
CREATE FUNCTION build(query text, OUT filters bloomfilter[]) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE 'CREATE TABLE built (f) AS ' || query;
	filters := ARRAY(SELECT f FROM built ORDER BY f);
	DROP TABLE built;
END $$;
CREATE FUNCTION in_parts(query text) RETURNS boolean LANGUAGE sql AS $$
	SELECT nodes(query, '@."Partial Mode" == "Finalize"') > 0
$$;

SET max_parallel_workers_per_gather = 0;
CREATE TABLE serial AS
SELECT id, query, in_parts(query), build(query) AS filters FROM unnest(ARRAY[
	'SELECT bf_agg(k) FROM t',
	'SELECT bf_agg(k, 200000) FROM t',
	'SELECT bf_agg(k, 2e6, 1e-6) FROM t',
	'SELECT bf_agg(word, ''200000'') FROM t',
	'SELECT bf_agg((k, word)) FROM t',
	'SELECT bf_agg(repeated) FROM t',
	'SELECT bf_agg(repeated, 5000) FROM t',
	'SELECT bf_agg(k, bf_create(200000, on_full => ''error'')) FROM t',
	'SELECT bf_agg(repeated, bf_create(5000, on_full => ''error'')) FROM t',
	'SELECT bf_agg(k, bf_create(bits => 1048576)) FROM t',
	'SELECT bf_agg(k, bf_create(hash_key => ''k'')) FROM t WHERE k % 50 = 0',
	'SELECT bf_agg(CASE k WHEN 150000 THEN k END, 10) FROM t',
	'SELECT bf_agg(k, 100) FROM t WHERE k < 0',
	'SELECT bf_agg(k) FROM t GROUP BY part',
	'SELECT bf_agg(k, 20000) FROM t GROUP BY part',
	'SELECT bf_agg(k) FROM t WHERE k <= 3',
	'SELECT bf_agg(k, 1000) FROM t WHERE k <= 3'
]) WITH ORDINALITY AS u (query, id);
SELECT bool_or(in_parts) AS in_parts FROM serial;

-- Same keys, same bytes: also where every worker sees every key, or some see none.
CALL prefer_workers(3);
SET parallel_leader_participation = off;
SELECT query, in_parts(query), build(query) = filters AS same FROM serial ORDER BY id;
RESET parallel_leader_participation;
CALL prefer_workers(1);
SELECT bool_and(build(query) = filters) AS with_the_leader FROM serial WHERE id <= 3;

-- A parallel plan that gets no workers.
SET max_parallel_workers = 0;
SELECT bool_and(build(query) = filters) AS without_workers FROM serial WHERE id <= 3;
RESET max_parallel_workers;

-- Too small a capacity still holds the rate.
CALL prefer_workers(3);
SELECT capacity, in_parts(query), holds(f, 1, 200000), bf_fpr(f) <= 0.01 AS stated,
	measured_fpr(f) <= 0.01 AS measured
FROM unnest('{1,1000,50000,100000,190000}'::int[]) AS capacity,
	format('SELECT bf_agg(k, %s) FROM t', capacity) AS query, unnest(build(query)) AS f;
SELECT outcome($$build('SELECT bf_agg(k, bf_create(120000, on_full => ''error'')) FROM t')$$) AS overfull;

-- Each partition is a part, and one of them is empty.
SET enable_partitionwise_aggregate = on;
SET bloomfilter.enable_scan = off;
CREATE VIEW partitionwise AS
SELECT capacity, nodes(query, '@."Partial Mode" == "Partial"') > 1 AS in_parts,
	CASE WHEN capacity < 100000 THEN holds(f, 1, 100000) AND greatest(bf_fpr(f), measured_fpr(f)) <= 0.01
		ELSE f = filter_of(1, 100000, bf_create(capacity)) END AS right
FROM unnest('{NULL,100000,30000,100}'::int[]) AS capacity,
	format('SELECT bf_agg(k, %L::float8) FROM parted', capacity) AS query, unnest(build(query)) AS f;
TABLE partitionwise;
SET max_parallel_workers_per_gather = 0;
TABLE partitionwise;

-- Settings that are constant in each part, but differ between them.
SELECT in_parts(query), outcome(query)
FROM (VALUES ('SELECT bf_agg(k, 1e5 + part) FROM parted'),
	('SELECT bf_agg(k, bf_create(hash_key => int4send(part))) FROM parted WHERE k < 1000')) AS v (query);

-- A cached plan with more workers than the setting allows by now.
RESET enable_partitionwise_aggregate;
ALTER TABLE t SET (parallel_workers = 7);
SET max_parallel_workers_per_gather = 7;
PREPARE outgrown AS SELECT holds(f, 1, 200000), bf_fpr(f) <= 0.01 AS rate_holds
FROM (SELECT bf_agg(k, 40000) AS f FROM t) AS built;
EXECUTE outgrown;
SET max_parallel_workers_per_gather = 0;
EXECUTE outgrown;
