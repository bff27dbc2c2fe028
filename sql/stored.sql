-- Probing filters that lie in tables and variables.
\i test/setup.sql

SET max_parallel_workers_per_gather = 0;

-- Filters of one size and header, with keys id * 1000 + 1 to id * 1000 + 1000.
CREATE FUNCTION numbered(id integer, capacity double precision) RETURNS bloomfilter LANGUAGE sql AS $$
	SELECT filter_of(id * 1000 + 1, id * 1000 + 1000, bf_create(capacity, 1e-9))
$$;
CREATE TABLE big AS SELECT id, numbered(id, 600000) AS f FROM generate_series(0, 1) AS id;
CREATE TABLE probes AS SELECT generate_series(1, 2000) AS k;
ANALYZE big, probes;

-- The buffers that a query touches once the catalog caches are warm, in whole reads of one filter.
CREATE FUNCTION buffers(query text) RETURNS numeric LANGUAGE sql AS $$
	SELECT plan(query, 'ANALYZE');
	SELECT (p ->> 'Shared Hit Blocks')::numeric + (p ->> 'Shared Read Blocks')::numeric
	FROM plan(query, 'ANALYZE, BUFFERS') AS p;
$$;
SELECT buffers('SELECT bf_fpr(f) FROM big WHERE id = 0') AS whole \gset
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

-- Filters probed in turn never get each other's answers, however they are stored.
CREATE TABLE forms (form text, id integer, f bloomfilter);
INSERT INTO forms
SELECT form, id, numbered(id, capacity)
FROM (VALUES ('sliced', 100000), ('read whole', 1000)) AS v (form, capacity), generate_series(0, 1) AS id;
INSERT INTO forms
SELECT 'layers', id, filter_of(id * 1000 + 1, id * 1000 + 500, bf_create(50000, 1e-9))
	|| filter_of(id * 1000 + 501, id * 1000 + 1000, bf_create(60000, 1e-9))
FROM generate_series(0, 1) AS id;
INSERT INTO forms
SELECT 'long header', id, bf_union_agg(filter_of(id * 1000 + i * 4 - 3, id * 1000 + i * 4,
	bf_create(bits => 256 * (i + 20), hashes => 32)))
FROM generate_series(0, 1) AS id, generate_series(1, 250) AS i GROUP BY id;
ALTER TABLE forms ALTER f SET STORAGE extended;
INSERT INTO forms SELECT 'compressed, out of line', id, numbered(id, 100000) FROM generate_series(0, 1) AS id;
ALTER TABLE forms ALTER f SET STORAGE main;
INSERT INTO forms
SELECT 'compressed, in line', id, filter_of(id * 1000 + 1, id * 1000 + 10, bf_create(3000, 1e-9))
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
