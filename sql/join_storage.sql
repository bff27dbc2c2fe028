-- Filters on scans of each kind of index and table, in cursors, and under EXPLAIN and JIT.
\i test/join_setup.sql
SET bloomfilter.join_filters = force;

CREATE TABLE large (id integer, k integer, place point, tags integer[], word text, note text, visits integer)
WITH (fillfactor = 70, autovacuum_enabled = off);
INSERT INTO large SELECT id, id % 500, point(id % 100, id / 100), ARRAY[id % 7, id % 11], 'w' || id % 5, NULL, 0
FROM generate_series(1, 12000) AS id;
CREATE TABLE small AS SELECT k, k % 10 AS tenth FROM generate_series(0, 399) AS k;
CREATE UNIQUE INDEX ON small (k);
CREATE UNIQUE INDEX ON large (id);
CREATE INDEX ON large (k);
CREATE INDEX ON large USING gist (circle(place, 1));
CREATE INDEX ON large USING gin (tags);
CREATE INDEX ON large USING hash (word);
CREATE INDEX ON large USING spgist (place);
CREATE INDEX ON large USING brin ((-id)) WITH (pages_per_range = 4);

-- HOT chains, index entries of dead rows, and toasted values.
UPDATE large SET visits = 1 WHERE id % 4 = 0;
UPDATE large SET visits = 2 WHERE id % 8 = 0;
UPDATE large SET k = k + 1 WHERE id % 13 = 0;
UPDATE large SET note = repeat(md5(id::text), 500) WHERE id % 1000 = 10;
DELETE FROM large WHERE id % 17 = 0 OR id BETWEEN 3000 AND 3500;
ANALYZE large, small;

CREATE VIEW attempts AS
SELECT condition, format('SELECT count(*), sum(id), sum(visits), sum(length(note)) FROM large JOIN small
	ON large.k + 0 = small.k AND tenth = 0 WHERE %s AND visits < 2', condition) AS query, is_plain
FROM (VALUES ('id BETWEEN 1000 AND 9000', true), ('large.k = ANY (keys(1, 300)::integer[])', true), ('word = ''w0''', true),
	('circle(place, 1) && circle(point(50, 50), 40)', true), ('place <@ box ''(0, 0), (70, 70)''', true),
	('tags && ''{1, 2, 3}''', false), ('-id < -5000', false), ('(id < 2000 OR tags @> ''{3}'')', false)) AS c (condition, is_plain);

-- The second run meets the entries that the first has marked dead.
CALL use_only('hashjoin', 'indexscan');
SELECT condition, v.* FROM attempts, generate_series(1, 2), verify(query, '{index scan}') AS v WHERE is_plain
GROUP BY 1, 2, 3 ORDER BY 1;
CALL use_only('hashjoin', 'bitmapscan');
SELECT condition, v.* FROM attempts, verify(query, '{bitmap scan}') AS v;

-- A lossy bitmap needs a table of many pages.
CREATE UNLOGGED TABLE sparse WITH (fillfactor = 10) AS SELECT id, id % 500 AS k, id % 3 AS third, repeat('x', 150) AS filler
FROM generate_series(1, 12000) AS id;
CREATE INDEX ON sparse (third);
ANALYZE sparse;
SET work_mem = '64kB';
\set lossy 'SELECT count(*), sum(id) FROM sparse JOIN small USING (k) WHERE third < 1 AND tenth = 0'
SELECT *, has(analyzed(:'lossy'), '@."Lossy Heap Blocks" > 0') AS is_lossy FROM verify(:'lossy', '{bitmap scan}');

-- The planner expects few rows in an unknown range. So we list the bitmap's TIDs ourselves, and meet lossy pages with HOT chains.
UPDATE sparse SET filler = 'y' WHERE id % 2 = 0;
\set lossy 'SELECT count(*), sum(id), count(*) FILTER (WHERE filler = ''y'') FROM sparse WHERE third BETWEEN (SELECT 0) AND (SELECT 0) AND k < 200'
SELECT *, has(analyzed(:'lossy'), '@."Lossy Heap Blocks" > 0 && @."Exact Heap Blocks" > 0') AS is_partly_lossy
FROM verify(:'lossy', '{batched condition}');
RESET work_mem;

-- Rows keep the order of the index, in either direction.
CALL use_only('nestloop', 'indexscan');
SET enable_sort = off;
SELECT direction, v.* FROM unnest('{ASC, DESC}'::text[]) AS direction,
	verify(format('SELECT md5(string_agg(id::text, '','')) FROM (SELECT id FROM large JOIN small USING (k) WHERE tenth = 0
		ORDER BY id %s LIMIT 500) s', direction), '{index scan}') AS v;
RESET enable_sort;

-- Temporary tables, and rows that this transaction has changed.
BEGIN;
CREATE TEMP TABLE own_large ON COMMIT DROP AS TABLE large;
CREATE TEMP TABLE own_small ON COMMIT DROP AS TABLE small;
CREATE INDEX ON own_large (id);
CREATE INDEX ON own_small (k);
ANALYZE own_large, own_small;
UPDATE own_small SET tenth = 0 WHERE k = 1;
DELETE FROM own_small WHERE k = 10;
SELECT * FROM verify('SELECT count(*), count(tenth) FROM own_large l LEFT JOIN own_small s ON s.k = l.k AND tenth = 0 WHERE id < 9000',
	'{guard}');
COMMIT;

-- A key scan that starts late still uses the cursor's snapshot.
BEGIN;
DECLARE c NO SCROLL CURSOR FOR SELECT id, tenth FROM large l LEFT JOIN small s ON s.k = l.k AND tenth = 1 WHERE id < 12 ORDER BY id;
DELETE FROM small;
MOVE 9 c;
FETCH 2 c;
ROLLBACK;

-- A cursor can move backward if it can without filters, whether or not it says SCROLL.
BEGIN;
DECLARE by_index CURSOR FOR SELECT id FROM large WHERE id > 100 AND visits = 2 ORDER BY id;
DECLARE by_pages CURSOR FOR SELECT id FROM small, LATERAL (SELECT k) s (id) WHERE tenth = 3;
DECLARE joined SCROLL CURSOR WITH HOLD FOR SELECT id FROM large JOIN small USING (k) WHERE tenth = 0 ORDER BY id;
DECLARE held NO SCROLL CURSOR WITH HOLD FOR SELECT id FROM large JOIN small USING (k) WHERE tenth = 0 ORDER BY id;
MOVE 3 by_index;
FETCH BACKWARD 2 by_index;
MOVE LAST by_pages;
FETCH BACKWARD 2 by_pages;
MOVE 3 joined;
MOVE 3 held;
COMMIT;
FETCH BACKWARD 2 joined;
FETCH 2 held;
CLOSE ALL;

-- WHERE CURRENT OF finds the row of a batched index scan.
BEGIN;
DECLARE c NO SCROLL CURSOR FOR SELECT -id AS negated FROM large WHERE id > 100 AND visits = 2 ORDER BY id;
FETCH 2 c;
UPDATE large SET visits = 9 WHERE CURRENT OF c RETURNING id;
ROLLBACK;

-- A generic plan prunes partitions when it starts, and as it runs.
CREATE TABLE parted (k integer, tenth integer) PARTITION BY RANGE (k);
CREATE TABLE parted_low (tenth integer, k integer);
ALTER TABLE parted ATTACH PARTITION parted_low FOR VALUES FROM (0) TO (200);
CREATE TABLE parted_high PARTITION OF parted FOR VALUES FROM (200) TO (400);
INSERT INTO parted TABLE small;
CREATE INDEX ON parted (k);
ANALYZE parted;
SET plan_cache_mode = force_generic_plan;
PREPARE pruned (integer) AS
SELECT count(*), count(tenth) FROM large l LEFT JOIN parted p ON p.k = l.k AND p.k >= $1 AND tenth = 0 WHERE id < 2000;
SELECT low, answer FROM unnest('{0, 300, 400}'::integer[]) AS low, verify(format('EXECUTE pruned (%s)', low));

-- A key scan reads only the partitions that are left. EXPLAIN would not show the scans of a worker.
SET max_parallel_workers_per_gather = 0;
CALL use_only('nestloop', 'indexscan');
SELECT low, missing, jsonb_path_query_array(analyzed(query),
	'strict $.** ? (@."Custom Plan Provider" == "Bloom Keys").** ? (exists (@."Relation Name"))."Relation Name"') AS scanned
FROM unnest('{0, 300}'::integer[]) AS low, format('EXECUTE pruned (%s)', low) AS query, verify(query, '{guard}');
RESET max_parallel_workers_per_gather;
CALL avoid_workers();
RESET plan_cache_mode;

-- Each format of EXPLAIN shows each node, with any options.
CREATE FUNCTION explained(options text, query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	line text;
	result text;
BEGIN
	FOR line IN EXECUTE format('EXPLAIN (%s) %s', options, query) LOOP
		result := concat(result, line);
	END LOOP;
	RETURN result;
END $$;
CALL use_only('nestloop', 'hashjoin', 'indexscan');
\set all_nodes 'SELECT count(*), count(p.k) FROM (SELECT k, id FROM large WHERE id > 5 AND visits = 0 LIMIT 5000) l LEFT JOIN LATERAL (SELECT k FROM parted p WHERE p.k = l.k AND tenth = 0 OFFSET 0) p ON true WHERE id < (SELECT count(*) FROM large a JOIN small b ON a.k + 0 = b.k + 0)'
SELECT node, bool_and(explained(concat_ws(', ', 'FORMAT ' || format, options), :'all_nodes') LIKE '%' || node || '%') AS is_shown
FROM unnest('{Bloom Keys, Bloom Guard, Bloom Collect, Bloom Scan}'::text[]) AS node, unnest('{text, json, yaml}'::text[]) AS format,
	unnest('{COSTS, VERBOSE, ANALYZE, "ANALYZE, VERBOSE, BUFFERS, WAL, SETTINGS"}'::text[]) AS options
GROUP BY node ORDER BY node;
SELECT explained('FORMAT XML, ANALYZE, VERBOSE', :'all_nodes') LIKE '%<Bloom-Keys>%' AS as_xml;

-- A key scan is set up after the rest of the plan has been compiled.
SET jit = on;
SET jit_above_cost = 0;
PREPARE compiled AS SELECT count(*), count(tenth) FROM (SELECT k FROM large ORDER BY id LIMIT 900) l
LEFT JOIN small s ON s.k = l.k + 1 AND tenth % 3 = 0;
CALL use_only('nestloop', 'indexscan');
EXECUTE compiled;
SET jit = off;
SELECT * FROM verify('EXECUTE compiled', '{guard}');
