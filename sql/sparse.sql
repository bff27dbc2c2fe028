-- Sparse values: what they cost, and that every function treats them as the keys that they hold.
\i test/setup.sql

CREATE FUNCTION version_of(f bloomfilter) RETURNS integer LANGUAGE sql AS 'SELECT get_byte(f::bytea, 4)';

-- A layer for 1,000 keys has 1,728 bytes, so 108 hashes are the most that halve it.
SELECT n, version_of(f), length(f::bytea), bf_cardinality(f) = n AS exact, bf_fpr(f) < 1e-15 AS no_false_positives,
	(bf_info(f)).bits, version_of(bf_dense(f)) AS dense_version, length(bf_dense(f)::bytea) AS dense_length,
	f::text::bloomfilter = f AND f::bytea::bloomfilter = f AS round_trip
FROM unnest('{1,20,108,109}'::int[]) AS n, filter_of(1, n, bf_create(1000)) AS f;
SELECT kind, version_of(filter_of(1, 5, bf_create(1000, kind => kind)))
FROM unnest('{blocked,classic,counting,cuckoo,fuse}'::text[]) AS kind;
SELECT bf_dense(bf_create()) = bf_create() AS empty, bf_dense(NULL) IS NULL AS "null",
	bf_to_parquet(f) = bf_to_parquet(bf_dense(f)) AS parquet,
	abs((bf_info(f)).fill / (bf_info(bf_dense(f))).fill - 1) < 0.05 AS fill
FROM filter_of(1, 50, bf_create(1000)) AS f;

-- Parts unite to the bytes of one bf_agg, on both sides of that boundary, and with parts that 1.0 wrote.
CREATE TABLE events AS SELECT i AS k, i % 7 AS day FROM generate_series(1, 900) AS i;
SELECT kind, count(DISTINCT version_of(whole)) AS versions, bool_and(united = whole) AS union_agg,
	bool_and(with_dense = bf_dense(whole)) AS with_dense_parts, bool_and(added = whole) AS add
FROM unnest('{blocked,classic,counting}'::text[]) AS kind, bf_create(1000, kind => kind) AS settings,
	unnest('{7,81,82,108,109,326,327,900}'::int[]) AS n,
	LATERAL (SELECT bf_agg(k, settings) AS whole FROM events WHERE k <= n) AS one,
	LATERAL (SELECT bf_union_agg(f) AS united, bf_union_agg(CASE WHEN day = 3 THEN bf_dense(f) ELSE f END) AS with_dense
		FROM (SELECT day, bf_agg(k, settings) AS f FROM events WHERE k <= n GROUP BY day) AS days) AS parts,
	bf_add(filter_of(1, n - 1, settings), n) AS added
GROUP BY kind ORDER BY kind;

-- A sparse value unites with any shape, again and again.
CREATE TABLE seen (id integer PRIMARY KEY, f bloomfilter);
INSERT INTO seen VALUES (1, filter_of(1, 100)), (2, filter_of(1, 100, bf_create(1e6))),
	(3, filter_of(1, 100, bf_create(100, hash_key => 'k')));
DO $$
BEGIN
	FOR i IN 1..100 LOOP
		INSERT INTO seen
		SELECT id, filter_of(100 * i + 1, 100 * i + 100, bf_create(1e6, hash_key => CASE id WHEN 3 THEN 'k'::bytea END))
		FROM generate_series(1, 3) AS id
		ON CONFLICT (id) DO UPDATE SET f = seen.f || excluded.f;
	END LOOP;
END $$;
SELECT id, (bf_info(f)).layers <= 5 AS few_layers, bf_fpr(f) <= 0.01 AS rate_holds,
	true = ALL (bf_contains_each(f, keys(1, 10100))) AS holds_all
FROM seen ORDER BY id;

-- A window's frames cross the boundary.
SELECT bool_and(f = filter_of(1, k, bf_create(1000)) AND u = f) AS frames
FROM (SELECT k, bf_agg(k, 1000) OVER w AS f, bf_union_agg(filter_of(k, k, bf_create(1000))) OVER w AS u
	FROM events WHERE k <= 120 WINDOW w AS (ORDER BY k)) AS frames;

-- Counts are exact, and a filter that loses its last key is empty again.
SELECT bf_count(f, 1), bf_count(f, 2), bf_count(f, 3), bf_cardinality(f), bf_count(bf_remove(f, 2), 2) AS after_removal,
	bf_remove_all(f, '{2,1,2,2,9}'::int[]) = settings AS emptied
FROM bf_create(1000, kind => 'counting', key_type => 'integer') AS settings, bf_add_all(settings, '{1,2,2,2}'::int[]) AS f;

-- Every path gives one answer: the keys 1 to n pass, and no others do.
SET max_parallel_workers_per_gather = 0;
CREATE TABLE stored AS
SELECT n, filter_of(1, n, bf_create(1e6)) AS f FROM unnest('{1,7,8,9,30,200,1500,60000}'::int[]) AS n;
INSERT INTO stored SELECT 3000, bf_dense(filter_of(1, 1000, bf_create(1000, 1e-10))) || filter_of(1001, 3000, bf_create(1e6, 1e-10));
CREATE TABLE probes AS SELECT generate_series(-20000, 70000, 3) + 1 AS k;
ANALYZE stored, probes;
CREATE FUNCTION wrong_in_scan(f bloomfilter, n integer) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
	passing bigint;
	absent bigint;
BEGIN
	EXECUTE 'SELECT count(*), count(*) FILTER (WHERE k NOT BETWEEN 1 AND $2) FROM probes WHERE $1 @> k'
		INTO passing, absent USING f, n;
	RETURN absent + abs(passing - (SELECT count(*) FROM probes WHERE k BETWEEN 1 AND n));
END $$;
SELECT nodes('SELECT count(*) FROM probes WHERE (SELECT f FROM stored WHERE n = 30) @> k',
	'@."Custom Plan Provider" == "Bloom Scan"') AS bloom_scans;
SELECT n, f @> 1 AND f @> n AND NOT f @> n + 1 AS single,
	(SELECT count(*) FROM probes WHERE (f @> k + 0) <> (k BETWEEN 1 AND n)) AS wrong_by_rows,
	(SELECT count(*) FROM probes WHERE f @> k) - (SELECT count(*) FROM probes WHERE k BETWEEN 1 AND n) AS wrong_by_pages,
	wrong_in_scan(copy, n) AS wrong_in_memory,
	bf_contains_each(f, ks) = answers AND bf_contains_each(copy, ks) = answers AS batch
FROM stored, LATERAL (SELECT f::text::bloomfilter AS copy OFFSET 0) AS c,
	LATERAL (SELECT array_agg(k) AS ks, array_agg(k BETWEEN 1 AND n) AS answers FROM probes) AS expected
ORDER BY n;

-- One call site meets values whose headers differ only in their number of hashes.
SELECT count(*) FILTER (WHERE (f @> k) <> (k <= n)) AS wrong
FROM (SELECT * FROM generate_series(1, 250) AS k, stored WHERE n <= 200 ORDER BY k, n OFFSET 0) AS in_turn;

-- One probe of a large value reads a few of its 60 pages.
SELECT (plan('SELECT f @> 5 FROM stored WHERE n = 60000', 'ANALYZE, BUFFERS') ->> 'Shared Hit Blocks')::int < 30 AS in_slices;

-- Parallel and partitionwise plans give the serial bytes.
CREATE TABLE daily (day integer, campaign integer, f bloomfilter) PARTITION BY HASH (day);
CREATE TABLE daily_0 PARTITION OF daily FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE daily_1 PARTITION OF daily FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE visits AS
SELECT i % 400 AS day, campaign, i % size AS k
FROM (VALUES (1, 5), (2, 8000), (3, 9000), (4, 60000)) AS v (campaign, size), generate_series(1, greatest(size, 8000)) AS i;
INSERT INTO daily SELECT day, campaign, bf_agg(k, 1e5) FROM visits GROUP BY day, campaign;
UPDATE daily SET f = bf_dense(f) WHERE campaign = 4 AND day < 3;
INSERT INTO daily VALUES (1, 1, NULL), (2, 2, bf_create()), (3, 5, NULL);
CREATE TABLE serial AS SELECT campaign, bf_agg(k, 1e5) AS f FROM visits GROUP BY campaign;
ANALYZE daily, visits;
\set rollup 'SELECT campaign, bf_union_agg(f) AS f, bf_union_agg(f, 0.5) AS g FROM daily GROUP BY campaign'
\set same 'SELECT campaign, version_of(r.f), r.f = s.f AND r.g = s.f AS same FROM (' :rollup ') AS r LEFT JOIN serial AS s USING (campaign) ORDER BY 1'
SET enable_partitionwise_aggregate = on;
SELECT nodes(:'rollup', '@."Partial Mode" == "Partial"') AS partial_aggregates;
:same;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT bool_and(p.f = s.f) AS parallel_build
FROM (SELECT campaign, bf_agg(k, 1e5) AS f FROM visits GROUP BY campaign) AS p JOIN serial AS s USING (campaign);
SELECT bf_agg(k, 1e5) = (SELECT f FROM serial WHERE campaign = 2) AS bloom_build FROM visits WHERE campaign = 2;
RESET enable_partitionwise_aggregate;
SELECT nodes(:'rollup', '@."Partial Mode" == "Partial"') AS partial_aggregates,
	nodes(:'rollup', 'exists(@."Workers Planned")') AS gathers;
:same;

-- Their errors are the serial ones too.
CALL fails($$SELECT bf_union_agg(f, 0.5 + day % 2 / 10.0) FROM daily$$);
SELECT outcome('SELECT bf_union_agg(f, 1e-9) FROM daily') AS over_max_fpr,
	outcome('SELECT bf_union_agg(CASE day WHEN 7 THEN bf_add(bf_create(), true) ELSE f END) FROM daily') AS key_types;
