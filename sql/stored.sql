-- Probing filters that lie in tables and variables.
\i test/setup.sql

SET max_parallel_workers_per_gather = 0;

-- Filters of one size and header, with keys id * 1000 + 1 to id * 1000 + 1000.
CREATE FUNCTION numbered(id integer, capacity double precision) RETURNS bloomfilter LANGUAGE sql AS $$
	SELECT bf_dense(filter_of(id * 1000 + 1, id * 1000 + 1000, bf_create(capacity, 1e-9)))
$$;
CREATE TABLE big AS SELECT id, numbered(id, 600000) AS f FROM generate_series(0, 1) AS id;
CREATE TABLE probes AS SELECT generate_series(1, 2000) AS k;
ANALYZE big, probes;

-- The buffers that a query touches once the catalog caches are warm, in whole reads of one filter.
-- Under this work_mem, no large filter stays loaded from one query to the next.
CREATE FUNCTION buffers(query text) RETURNS numeric LANGUAGE sql SET work_mem = '64kB' AS $$
	SELECT plan(query, 'ANALYZE');
	SELECT (p ->> 'Shared Hit Blocks')::numeric + (p ->> 'Shared Read Blocks')::numeric
	FROM plan(query, 'ANALYZE, BUFFERS') AS p;
$$;
SELECT buffers('SELECT bf_hash(f) FROM big WHERE id = 0') AS whole \gset
SELECT :whole > 400 AS is_large;
SELECT name, buffers(query) / :whole BETWEEN low AND high AS as_expected FROM (VALUES
	('one probe', 0, 0.1, 'SELECT f @> 5 FROM big WHERE id = 0'),
	('a small batch', 0, 0.2, 'SELECT bf_contains_each(f, ARRAY[1, 2, 3]) FROM big WHERE id = 0'),
	('a large batch', 1, 1.1, 'SELECT bf_contains_each(f, keys(1, 2000)) FROM big WHERE id = 0'),
	('a subquery', 1, 5, 'SELECT count(*) FROM probes WHERE (SELECT f FROM big WHERE id = 0) @> k'),
	('a join', 1, 5, 'SELECT count(*) FROM probes, big WHERE id = 0 AND f @> k'),
	('a CTE', 1, 5, 'WITH c AS MATERIALIZED (SELECT f FROM big WHERE id = 0) SELECT count(*) FROM probes, c WHERE f @> k'),
	('two in turn', 2, 10, 'SELECT CASE k % 2 WHEN 0 THEN a.f ELSE b.f END @> k FROM probes, big AS a, big AS b WHERE a.id = 0 AND b.id = 1')
) AS v (name, low, high, query);

-- Partitions and calls share one reading, whatever their key types.
CREATE TABLE parted (k integer) PARTITION BY HASH (k);
SELECT format('CREATE TABLE parted_%s PARTITION OF parted FOR VALUES WITH (MODULUS 10, REMAINDER %1$s)', n)
FROM generate_series(0, 9) AS n \gexec
INSERT INTO parted SELECT generate_series(1, 10000);
ANALYZE parted;
SELECT name, buffers(query) / :whole BETWEEN 1 AND 5 AS read_once FROM (VALUES
	('by pages', 'SELECT count(*) FROM parted WHERE (SELECT f FROM big WHERE id = 0) @> k'),
	('by rows', 'SELECT count(*) FROM parted WHERE (SELECT f FROM big WHERE id = 0) @> k + 0'),
	('calls', 'SELECT f @> k, f @> k::int2, f @> k::int8, f @> -k, f @> k::text, bf_contains_each(f, ARRAY[k]) FROM probes, big WHERE id = 0')
) AS v (name, query);

-- A bytea column is read once more, for its checksum. Describing a filter reads it once.
CREATE TABLE bytes (id integer, b bytea);
ALTER TABLE bytes ALTER b SET STORAGE external;
INSERT INTO bytes SELECT id, f FROM big WHERE id = 0;
ANALYZE bytes;
CREATE FUNCTION listed(k integer) RETURNS boolean LANGUAGE sql AS 'SELECT bf_contains(b, k) FROM bytes';
SELECT name, buffers(query) / :whole < 5 AS read_once FROM (VALUES
	('WHERE', 'SELECT count(*) FROM probes, bytes WHERE bf_contains(b, k)'),
	('FILTER', 'SELECT count(*) FILTER (WHERE bf_contains(b, k)) FROM probes, bytes'),
	('NOT EXISTS', 'SELECT count(*) FROM probes WHERE NOT EXISTS (SELECT FROM bytes WHERE b::bloomfilter @> k)'),
	('subquery', 'SELECT count(*) FROM parted WHERE bf_contains((SELECT b FROM bytes), k + 0)'),
	('correlated', 'SELECT (SELECT bf_contains(b, k) FROM bytes) FROM probes WHERE k <= 300'),
	('a query for each row', 'SELECT listed(k) FROM probes WHERE k <= 100'),
	('described', 'SELECT bf_fpr(f), bf_cardinality(f), (bf_info(f)).* FROM probes, big WHERE id = 0'),
	('bytes described', 'SELECT bf_fpr(b) FROM probes, bytes')
) AS v (name, query);

-- Filters probed in turn never get each other's answers, however they are stored.
CREATE TABLE forms (form text, id integer, f bloomfilter);
INSERT INTO forms
SELECT form, id, numbered(id, capacity)
FROM (VALUES ('sliced', 100000), ('read whole', 1000)) AS v (form, capacity), generate_series(0, 1) AS id;
INSERT INTO forms
SELECT 'layers', id, bf_dense(filter_of(id * 1000 + 1, id * 1000 + 500, bf_create(50000, 1e-9)))
	|| bf_dense(filter_of(id * 1000 + 501, id * 1000 + 1000, bf_create(60000, 1e-9)))
FROM generate_series(0, 1) AS id;
INSERT INTO forms
SELECT 'long header', id, bf_union_agg(bf_dense(filter_of(id * 1000 + i * 4 - 3, id * 1000 + i * 4,
	bf_create(bits => 256 * (i + 20), hashes => 32))))
FROM generate_series(0, 1) AS id, generate_series(1, 250) AS i GROUP BY id;
ALTER TABLE forms ALTER f SET STORAGE extended;
INSERT INTO forms SELECT 'compressed, out of line', id, numbered(id, 100000) FROM generate_series(0, 1) AS id;
ALTER TABLE forms ALTER f SET STORAGE main;
INSERT INTO forms
SELECT 'compressed, in line', id, bf_dense(filter_of(id * 1000 + 1, id * 1000 + 10, bf_create(3000, 1e-9)))
FROM generate_series(0, 1) AS id;
INSERT INTO forms
SELECT 'short header', id, filter_of(id * 1000 + 1, id * 1000 + 1, bf_create(bits => 512, hashes => 16))
FROM generate_series(0, 1) AS id;
INSERT INTO forms
SELECT 'in line', id, filter_of(id * 1000 + 1, id * 1000 + 100, bf_create(100, 1e-9))
FROM generate_series(0, 1) AS id;

SELECT form, pg_column_compression(f) IS NOT NULL AS compressed,
	pg_column_size(f) = length(f::bytea) + 1 AS short_header
FROM forms WHERE id = 0 ORDER BY form COLLATE "C";
SELECT form, count(*) FILTER (WHERE passes AND owner = id) AS own_keys,
	count(*) FILTER (WHERE passes AND owner <> id) AS other_keys
FROM (
	SELECT form, id, (k - 1) / 1000 AS owner, f @> k AS passes
	FROM (SELECT * FROM probes, forms ORDER BY k, form, id OFFSET 0) AS in_turn
) AS s GROUP BY form ORDER BY form COLLATE "C";
SELECT bool_and(bf_contains_each(f, a) = bf_contains_each(f::text::bloomfilter, a)) AS small_batches
FROM forms, CAST('{1,2,600,1001,1002,1600}' AS integer[]) AS a;

-- So it is through a cast from bytea, and when few of them fit in the cache.
CREATE VIEW in_turn AS
SELECT count(*) FILTER (WHERE bf_contains(f::bytea, k) <> (copy @> k) OR f @> k <> (copy @> k)) AS wrong_answers,
	count(*) FILTER (WHERE bf_info(f) IS DISTINCT FROM info OR bf_fpr(f::bytea) <> (info).fpr) AS wrong_descriptions
FROM (SELECT * FROM probes, (
	SELECT f, f::text::bloomfilter AS copy, bf_info(f::text::bloomfilter) AS info FROM forms OFFSET 0) AS s
	WHERE k % 100 = 1 OFFSET 0) AS pairs;
TABLE in_turn;
SET bloomfilter.cache_size = '64kB';
TABLE in_turn;
RESET bloomfilter.cache_size;

-- Damaged bytes are refused after good ones with the same header and checksum, in any form.
CREATE TABLE damaged (n integer, b bytea);
CREATE FUNCTION probe_damaged(capacity integer, keys integer) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	good bytea := bf_dense(filter_of(1, keys, bf_create(capacity)));
BEGIN
	DELETE FROM damaged;
	INSERT INTO damaged VALUES (1, good), (2, good), (3, set_byte(good, 60, get_byte(good, 60) # 1));
	RETURN outcome('SELECT count(bf_contains(b, k)) FROM damaged, probes WHERE n < 3')
		|| ' ' || outcome('SELECT count(bf_contains(b, k)) FROM damaged, probes');
END $$;
SELECT probe_damaged(100, 100) AS in_line, probe_damaged(20000, 5) AS compressed, probe_damaged(20000, 20000) AS out_of_line;
SELECT outcome('SELECT count(*) FILTER (WHERE bf_contains(substr(b, 1), k)) FROM damaged, generate_series(1, 9) AS k WHERE n < 3') AS computed,
	outcome('SELECT count(bf_contains(substr(b, 1), k)) FROM generate_series(1, 9) AS k, LATERAL (SELECT b FROM damaged WHERE n = greatest(k - 6, 1)) AS d')
		AS computed_and_damaged;

-- A column converted from bytea is not left compressed.
DELETE FROM damaged;
INSERT INTO damaged VALUES (1, bf_dense(filter_of(1, 5, bf_create(20000))));
ALTER TABLE damaged ALTER b TYPE bloomfilter;
SELECT pg_column_compression(b) IS NULL AS uncompressed FROM damaged;

-- Of 40 filters, 25 fit in the cache. A join takes one filter at a time, and so reads each once.
CREATE TABLE many AS SELECT id, numbered(id, 6000) AS f FROM generate_series(1, 40) AS id;
ANALYZE many;
SELECT buffers('SELECT bf_hash(f) FROM many') AS all_filters, 25 * max(length(f::bytea) + 1024) / 1024 AS room FROM many \gset
SET bloomfilter.cache_size = :room;
SELECT buffers('SELECT count(*) FROM many, generate_series(1, 100) AS k WHERE f @> k') < 5 * :all_filters AS in_where,
	buffers('SELECT count(*) FILTER (WHERE f @> k) FROM many, generate_series(1, 100) AS k') < 5 * :all_filters AS in_list;

-- A loop that must take them in turn keeps those that fit, and reads a chunk of each of the others.
SELECT buffers('SELECT (SELECT count(*) FROM many WHERE f @> k) FROM generate_series(1, 100) AS k')
	< 5 * :all_filters + 100 * 16 * 4 AS keeps_most;
RESET bloomfilter.cache_size;

-- Each probe on its own reads slices, and some blocks straddle two chunks.
CREATE FUNCTION probe_alone(wanted integer, k integer) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
	answer boolean;
BEGIN
	EXECUTE 'SELECT f @> $2 FROM big WHERE id = $1' INTO answer USING wanted, k;
	RETURN answer;
END $$;
SELECT bool_and(probe_alone(0, k) = (k <= 1000)) AS sliced FROM probes;

-- A variable keeps its address while its value changes, in memory or stored.
DO $$
DECLARE
	v bloomfilter;
	wrong integer := 0;
BEGIN
	FOR i IN 1..100 LOOP
		v := bf_add(bf_create(10, 1e-9), i);
		wrong := wrong + (NOT v @> i OR v @> (i - 1))::int;
	END LOOP;
	FOR i IN 1..10 LOOP
		SELECT f INTO v FROM big WHERE id = i % 2;
		wrong := wrong + (SELECT count(*) FROM probes WHERE v @> k <> ((k - 1) / 1000 = i % 2));
	END LOOP;
	FOR i IN 1..10 LOOP
		v := CASE i % 2 WHEN 0 THEN bf_add(bf_create(), i) ELSE bf_add(bf_create(), i::text) END;
		wrong := wrong + (NOT v @> i::text)::int;
	END LOOP;
	RAISE NOTICE 'wrong answers: %', wrong;
END $$;

-- A row that changes within a transaction, is rolled back, and changes across commits.
CREATE TABLE changing AS SELECT numbered(0, 20000) AS f;
CREATE PROCEDURE change(commits boolean) LANGUAGE plpgsql AS $$
DECLARE
	v bloomfilter;
	wrong integer := 0;
BEGIN
	FOR i IN 1..6 LOOP
		IF i % 2 = 0 THEN
			TRUNCATE changing;
			INSERT INTO changing VALUES (numbered(i, 20000));
		ELSE
			UPDATE changing SET f = numbered(i, 20000);
		END IF;
		BEGIN
			UPDATE changing SET f = numbered(99, 20000);
			wrong := wrong + (SELECT NOT f @> 99001 FROM changing)::int;
			RAISE EXCEPTION 'undo';
		EXCEPTION WHEN raise_exception THEN
		END;
		SELECT f INTO v FROM changing;
		IF commits THEN
			COMMIT;
		END IF;
		wrong := wrong + (NOT v @> i * 1000 + 1 OR v @> i * 1000 OR v @> 99001)::int;
	END LOOP;
	RAISE NOTICE 'wrong answers: %', wrong;
END $$;
CALL change(false);
CALL change(true);

-- A failed probe leaves nothing behind that would answer for the next filter.
DO $$
DECLARE
	v bloomfilter;
BEGIN
	FOREACH v IN ARRAY ARRAY[filter_of(1, 1), bf_add(bf_create(), true), bf_add(bf_create(), true), filter_of(1, 1)] LOOP
		BEGIN
			RAISE NOTICE '%', v @> 1;
		EXCEPTION WHEN datatype_mismatch THEN
			RAISE NOTICE 'mismatch';
		END;
	END LOOP;
END $$;

-- Workers read a stored filter themselves.
CALL prefer_workers(2);
SELECT count(*) FROM probes WHERE (SELECT f FROM big WHERE id = 1) @> k;
