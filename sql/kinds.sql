-- What every kind of filter does, or refuses to do.
\i test/setup.sql

CREATE TABLE kinds AS
SELECT * FROM unnest('{blocked,classic,counting,cuckoo,fuse}'::text[]) WITH ORDINALITY AS k (kind, id);
CREATE TABLE t WITH (parallel_workers = 2) AS
SELECT k, 'key ' || k AS word FROM generate_series(1, 150000) AS k;
ANALYZE t;
SET max_parallel_workers_per_gather = 0;

-- Built from the data.
SELECT i.kind, layers, capacity, hashes, bytes = bf_size(20000, 0.01, i.kind) AS as_sized,
	abs(cardinality - 20000) < 200 AS counted, fill BETWEEN 0.45 AND 0.94 AS filled,
	holds(f, 1, 20000), fpr <= 0.01 AS stated, abs(measured_fpr(f) / fpr - 1) < 0.15 AS measured,
	f::text::bloomfilter = f AS round_trip
FROM kinds, filter_of(1, 20000, bf_create(kind => upper(kind))) AS f, bf_info(f) AS i ORDER BY id;

-- From one key, from duplicates, and with a hash key.
SELECT kind, one @> 7 AND NOT one @> 8 AS one, bf_cardinality(thrice), holds(thrice, 0, 9) AS thrice,
	keyed @> 'a' AND NOT keyed @> 'b' AS keyed
FROM kinds, bf_create(fpr => 1e-6, kind => kind) AS empty, bf_add(empty, 7) AS one,
	LATERAL (SELECT bf_agg(k % 10, empty) FROM generate_series(1, 30) AS k) AS s (thrice),
	bf_add(bf_create(fpr => 1e-6, kind => kind, hash_key => 'secret'), 'a') AS keyed
ORDER BY id;

-- Too small a capacity.
SELECT kind, holds(f, 1, 5000), bf_fpr(f) <= 0.01 AS rate_holds,
	outcome(format('filter_of(1, 5000, bf_create(100, 0.01, %L, ''error'')) @> 1', kind)) AS error,
	outcome(format('bf_fpr(filter_of(1, 5000, bf_create(100, 0.01, %L, ''saturate''))) > 0.9', kind))
		AS saturate
FROM kinds, filter_of(1, 5000, bf_create(100, kind => kind)) AS f ORDER BY id;

-- Adding and combining.
CREATE TABLE parts AS
SELECT kind, id, filter_of(1, 600, empty) AS a, filter_of(601, 1000, empty) AS b,
	filter_of(1, 1000, empty) AS whole, empty
FROM kinds, bf_create(1000, kind => kind) AS empty;
SELECT kind, holds(a || b, 1, 1000), a || b = whole AS as_one_build, a || a = a AS idempotent,
	a || empty = a AND bf_create() || a = a AND bf_create() || empty = empty AS with_empty,
	(SELECT bf_union_agg(f) FROM unnest(ARRAY[empty, a, NULL, bf_create(), b]) AS f) = a || b AS agg,
	outcome(format('holds(bf_add_all(%L, keys(601, 9000)), 1, 9000)', a)) AS add_all,
	outcome(format('bf_intersect(%L, %L) = %1$L', a, whole)) AS "intersect"
FROM parts ORDER BY id;

-- A window has each frame's filter.
SELECT kind, bool_and(f = filter_of(greatest(k - 4, 1), k, bf_create(kind => kind))) AS same
FROM (SELECT kind, id, k, bf_agg(k, bf_create(kind => kind))
		OVER (PARTITION BY kind ORDER BY k ROWS 4 PRECEDING) AS f
	FROM kinds, generate_series(1, 20) AS k) AS frames
GROUP BY kind, id ORDER BY id;
SELECT kind, bool_and(f = filter_of(1, k, bf_create(30, kind => kind))) AS same
FROM (SELECT kind, id, k, bf_agg(k, bf_create(30, kind => kind))
		OVER (PARTITION BY kind ORDER BY k) AS f
	FROM kinds, generate_series(1, 20) AS k) AS frames
GROUP BY kind, id ORDER BY id;

-- A stored filter is read in slices, which give the answers of the whole.
CREATE TABLE stored AS
SELECT kind, id, fpr, (SELECT bf_agg(k, bf_create(fpr => fpr, kind => kind)) FROM t WHERE k % 10 > 0) AS f
FROM kinds, unnest(ARRAY[0.3, 1e-9]) AS fpr;
CREATE FUNCTION probe_afresh(wanted text, rate numeric, key bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
	passes boolean;
BEGIN
	EXECUTE 'SELECT f @> $3 FROM stored WHERE kind = $1 AND fpr = $2' INTO passes USING wanted, rate, key;
	RETURN passes;
END $$;
SELECT kind, bool_and(bf_contains_each(f, keys(1, 50)) =
	ARRAY(SELECT probe_afresh(kind, fpr, k) FROM generate_series(1, 50) AS k)) AS same
FROM stored GROUP BY kind, id ORDER BY id;
-- A transaction remembers the filters that it has read, so each measurement gets its own. The first
-- turn also reads catalogs.
CREATE TABLE buffers (kind text, probe boolean, blocks numeric);
DO $$
DECLARE
	c record;
BEGIN
	FOR c IN SELECT kind, probe, CASE WHEN probe THEN 'f @> 10' ELSE 'bf_fpr(f)' END AS expression
		FROM kinds, unnest('{t,f}'::boolean[]) AS probe, generate_series(1, 2) AS turn
	LOOP
		INSERT INTO buffers
		SELECT c.kind, c.probe, (p ->> 'Shared Hit Blocks')::numeric + (p ->> 'Shared Read Blocks')::numeric
		FROM plan(format('SELECT %s FROM stored WHERE kind = %L AND fpr < 0.1', c.expression, c.kind),
			'ANALYZE, BUFFERS') AS p;
		COMMIT;
	END LOOP;
END $$;
SELECT kind, min(blocks) FILTER (WHERE probe) < min(blocks) FILTER (WHERE NOT probe) / 3 AS reads_little
FROM kinds JOIN buffers USING (kind) GROUP BY kind, id ORDER BY id;

-- Bloom Scan, Bloom Build and workers change no answer and no byte.
CREATE FUNCTION result(query text, OUT result text) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE 'CREATE TABLE answer (a) AS ' || query;
	SELECT md5(a::text) INTO result FROM answer;
	DROP TABLE answer;
END $$;
SET bloomfilter.enable_scan = off;
CREATE TABLE row_by_row AS
SELECT kind, id, query, result(query) FROM kinds, unnest(ARRAY[
	'SELECT bf_agg(k, bf_create(kind => %L)) FROM t',
	'SELECT bf_agg(k % 100000, bf_create(2e5, 1e-4, %L)) FROM t',
	'SELECT sum(k) FROM t WHERE k <@ (SELECT f FROM stored WHERE kind = %L AND fpr > 0.1)',
	'SELECT sum(k) FROM t WHERE NOT word <@ '
		'(SELECT bf_agg(''key '' || 7 * i, bf_create(kind => %L)) FROM generate_series(1, 900) AS i)'
]) AS form, replace(form, '%L', quote_literal(kind)) AS query;
RESET bloomfilter.enable_scan;
CREATE VIEW by_pages AS
SELECT kind, bool_and(result(query) = result) AS same,
	count(*) FILTER (WHERE nodes(query, '@."Node Type" == "Custom Scan"') > 0) AS custom_scans,
	count(*) FILTER (WHERE nodes(query, '@."Node Type" == "Gather"') > 0) AS parallel
FROM row_by_row GROUP BY kind, id ORDER BY id;
TABLE by_pages;
CALL prefer_workers(2);
TABLE by_pages;
SET max_parallel_workers_per_gather = 0;

-- The textbook filter passes 1.003% at 1,000 keys, and 15.74% at 2,000.
SELECT bits, hashes, on_full, bytes, abs(measured_fpr(f) / bf_expected_fpr(9586, n, 7) - 1) < 0.15 AS as_expected
FROM unnest(ARRAY[1000, 2000]) AS n,
	filter_of(1, n, bf_create(kind => 'classic', bits => 9586, hashes => 7)) AS f, bf_info(f);
SELECT round(bf_size(1e7, 0.01, 'classic', 'error') / 1e6, 1) AS megabytes;

-- Other exact shapes.
SELECT kind, bits, hashes, on_full FROM bf_info(bf_add(bf_create(kind => 'counting', bits => 400), 1));
SELECT kind, bits, hashes, on_full FROM bf_info(bf_add(bf_create(kind => 'cuckoo', bits => 1280), 1));
CALL fails($$SELECT bf_create(kind => 'classic', bits => 100, hashes => 129)$$);
CALL fails($$SELECT bf_create(kind => 'counting', bits => 9586)$$);
CALL fails($$SELECT bf_create(kind => 'cuckoo', bits => 1000, hashes => 10)$$);
CALL fails($$SELECT bf_create(kind => 'fuse', bits => 128)$$);

-- Refusals name the kinds that can.
CALL fails($$SELECT bf_add(a, 1) FROM parts WHERE kind = 'fuse'$$);
CALL fails($$SELECT bf_intersect(a, b) FROM parts WHERE kind = 'cuckoo'$$);
CALL fails($$SELECT bf_create(kind => 'cuckoo', on_full => 'saturate')$$);
CALL fails($$SELECT bf_size(10, 0.01, 'fuse', 'saturate')$$);
CALL fails($$SELECT bf_union_agg(a ORDER BY id) FROM parts$$);
CALL fails($$SELECT a || b || whole FROM parts WHERE kind = 'fuse'$$);
CALL fails($$SELECT filter_of(1, 200, bf_create(100, 0.01, 'cuckoo', 'error'))$$);
CALL fails($$SELECT bf_size(2e8, 0.01, 'counting')$$);
