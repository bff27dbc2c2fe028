-- The range index: its options, how it sizes itself, and bf_index_info.
\i test/setup.sql
\i test/range_setup.sql

CREATE TABLE t (k bigint, note text DEFAULT repeat('x', 100)) WITH (autovacuum_enabled = off);
INSERT INTO t SELECT generate_series(1, 40000);
ANALYZE t;

CALL fails('CREATE INDEX ON t USING bloomfilter (k) WITH (pages_per_range = 0)');
CALL fails('CREATE INDEX ON t USING bloomfilter (k) WITH (pages_per_range = 1025)');
CALL fails('CREATE INDEX ON t USING bloomfilter (k) WITH (pages_per_range = 4, capacity = 100)');
CALL fails('CREATE INDEX ON t USING bloomfilter ((note::tsvector)) WITH (capacity = 100)');
CALL fails('CREATE INDEX ON t USING bloomfilter ((ARRAY[point(k, k)]) array_element_ops)');

-- What a lookup of an absent key reads in vain, measured over 2,000 of them.
CREATE FUNCTION measured_rate(relation text) RETURNS double precision LANGUAGE sql AS $$
	SELECT sum(coalesce(pages_read(relation, format('k = ANY (%L::bigint[])', keys(-n - 39, -n))), 0))
		/ 2000.0 / pages(relation)
	FROM generate_series(1, 2000, 40) AS n
$$;

CREATE INDEX t_k ON t USING bloomfilter (k) WITH (pages_per_range = 2);
SELECT key_type, filters = ceil(pages('t') / 2.0) AS one_filter_a_range, layers,
	bytes BETWEEN 2.8 * 40000 AND 3.6 * 40000 AS about_three_bytes_a_key,
	abs(cardinality - 40000) < 800 AS counts_keys, capacity >= 40000 AS has_room, target_fpr,
	fpr BETWEEN target_fpr / 2 AND 1.2 * target_fpr AS rate_holds,
	measured_rate('t') BETWEEN fpr / 1.5 AND fpr * 1.5 AS rate_is_true,
	table_rows, stale_share, pages_per_range, should_rebuild
FROM bf_index_info('t_k');
SELECT pages_read('t', 'k = 20000') AS pages_for_one_key;
CALL fails($$SELECT bf_index_contains('t_k', 1)$$);
CALL fails($$SELECT bf_index_export('t_k')$$);

-- The form of an index changes only with a rebuild.
ALTER INDEX t_k RESET (pages_per_range);
INSERT INTO t VALUES (-1);
SELECT pages_per_range, same_rows('t', 'k = -1') FROM bf_index_info('t_k');
REINDEX INDEX t_k;
ALTER INDEX t_k SET (pages_per_range = 2);
INSERT INTO t VALUES (-2);
SELECT pages_per_range, bf_index_contains('t_k', -2) FROM bf_index_info('t_k');
BEGIN;
REINDEX INDEX t_k;
INSERT INTO t VALUES (-3);
SELECT pages_per_range, same_rows('t', 'k = -3') FROM bf_index_info('t_k');
ROLLBACK;
INSERT INTO t VALUES (-4);
SELECT pages_per_range, bf_index_contains('t_k', -4) FROM bf_index_info('t_k');

-- An index that grows from nothing is nearly as good as a built one.
TRUNCATE t;
INSERT INTO t SELECT generate_series(1, 40000);
SELECT pages_per_range, layers < 10 AS few_segments, bytes < 6 * 40000 AS small,
	fpr < 1.5 * target_fpr AS rate_holds, should_rebuild
FROM bf_index_info('t_k');

-- Keys in bursts take little room. When they turn distinct, the filters overflow instead of filling.
TRUNCATE t;
INSERT INTO t SELECT n / 20 FROM generate_series(1, 20000) AS n;
REINDEX INDEX t_k;
SELECT bytes < 1.5 * 20000 AS small FROM bf_index_info('t_k');
INSERT INTO t SELECT generate_series(20001, 40000);
SELECT fpr < 0.02 AS rate_is_bounded, lost_rows('t', 't.k = r.k', 'r.k % 20 = 0') AS lost
FROM bf_index_info('t_k');

-- Old keys stay behind when pages are reused, until a rebuild.
CREATE TABLE queue (k bigint, note text DEFAULT repeat('x', 500)) WITH (autovacuum_enabled = off);
CREATE INDEX queue_k ON queue USING bloomfilter (k) WITH (pages_per_range = 1);
\set ECHO none
SELECT command
FROM generate_series(1, 12) AS round, LATERAL (VALUES (1, 'DELETE FROM queue'), (2, 'VACUUM (TRUNCATE off) queue'),
	(3, format('INSERT INTO queue SELECT %s + generate_series(1, 4000)', round * 4000))) AS v (step, command)
ORDER BY round, step \gexec
\set ECHO all
SELECT fpr > 10 * target_fpr AS has_risen, fpr < 0.01 AS is_bounded, lost_rows('queue', 't.k = r.k') AS lost
FROM bf_index_info('queue_k');
REINDEX INDEX queue_k;
SELECT fpr < target_fpr AS is_restored FROM bf_index_info('queue_k');

-- One row with very many keys enlarges few filters, and needs no more memory for the build.
CREATE TABLE tagged (tags int[], note text DEFAULT repeat('x', 100));
CREATE INDEX tagged_tags ON tagged USING bloomfilter (tags array_element_ops) WITH (pages_per_range = 1);
INSERT INTO tagged
SELECT CASE n WHEN 5000 THEN keys(100001, 200000)::int[] WHEN 5001 THEN keys(200001, 210000)::int[]
	ELSE ARRAY[n] END
FROM generate_series(1, 15000) AS n;
CREATE VIEW tagged_index AS
SELECT key_type, bytes < 1e6 AS small, fpr < 0.005 AS rate_is_bounded,
	same_rows('tagged', 'tags @> ''{100001, 200000}'''), same_rows('tagged', 'tags && ''{5002, 210000}''') AS too
FROM bf_index_info('tagged_tags');
TABLE tagged_index;
SET maintenance_work_mem = '1MB';
REINDEX INDEX tagged_tags;
TABLE tagged_index;
RESET maintenance_work_mem;

-- Keys that are aimed at one block fill that block, but do not make the index grow. These all fall
-- into the first of 128 blocks, which starts at byte 42 of a value.
CREATE TABLE aimed (k int);
CREATE INDEX aimed_k ON aimed USING bloomfilter (k) WITH (pages_per_range = 2);
INSERT INTO aimed
SELECT k FROM generate_series(1, 20000) AS k, bf_dense(bf_add(bf_create(bits => 256 * 128), k)) AS f
WHERE substr(f::bytea, 42, 32) <> decode(repeat('00', 32), 'hex');
SELECT (SELECT count(*) > 100 FROM aimed) AS are_many, layers, lost_rows('aimed', 't.k = r.k') AS lost
FROM bf_index_info('aimed_k');

-- A directory of several pages: each range outgrows its filter, and gets a segment of its own.
CREATE TABLE wide (id int, tags int[], note text DEFAULT repeat('x', 800)) WITH (fillfactor = 10);
ALTER TABLE wide ALTER tags SET STORAGE EXTERNAL;
INSERT INTO wide SELECT n, ARRAY[n] FROM generate_series(1, 560) AS n;
CREATE INDEX wide_tags ON wide USING bloomfilter (tags array_element_ops) WITH (pages_per_range = 1);
UPDATE wide SET tags = keys(id * 3000, id * 3000 + 2999);
SELECT layers > 510 AS outgrows_metapage, lost_rows('wide', 't.tags @> ARRAY[r.id * 3000]', 'r.id % 20 = 0') AS lost,
	should_rebuild
FROM bf_index_info('wide_tags');
REINDEX INDEX wide_tags;
SELECT layers < 10 AS few_segments, should_rebuild FROM bf_index_info('wide_tags');

-- A table that is emptied in place keeps its index's relcache entry.
CREATE TEMPORARY TABLE fleeting (k int) ON COMMIT DELETE ROWS;
CREATE INDEX ON fleeting USING bloomfilter (k) WITH (pages_per_range = 1);
INSERT INTO fleeting VALUES (1);
BEGIN;
INSERT INTO fleeting VALUES (2);
SELECT by_index('SELECT count(*) FROM fleeting WHERE k = 2');
COMMIT;

-- Partitions, a partial index, and the classes that need no option.
CREATE TABLE parted (k int, doc jsonb, body tsvector) PARTITION BY HASH (k);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE INDEX parted_all ON parted USING bloomfilter (k, doc jsonb_path_ops, body) WHERE k > 0;
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted SELECT n, to_jsonb(n), n::text::tsvector FROM generate_series(1, 500) AS n;
SELECT key_type, filters, target_fpr, pages_per_range, same_rows('parted', $$k > 0 AND body @@ '7'$$)
FROM bf_index_info('parted_all');

-- Monitoring roles may describe any index, but learn nothing of its keys.
CREATE INDEX queue_whole ON queue USING bloomfilter (k);
ALTER TABLE queue ENABLE ROW LEVEL SECURITY;
GRANT USAGE ON SCHEMA scratch TO PUBLIC;
CREATE VIEW permitted AS
SELECT outcome($$(bf_index_info('queue_k')).pages_per_range$$) AS range_info,
	outcome($$(bf_index_info('queue_whole')).filters$$) AS whole_info,
	outcome($$bf_index_contains('queue_whole', 1)$$) AS contains;
GRANT SELECT ON permitted TO PUBLIC;
SET ROLE pg_monitor;
TABLE permitted;
SET ROLE pg_stat_scan_tables;
TABLE permitted;
SET ROLE pg_read_all_settings;
TABLE permitted;
RESET ROLE;

-- The filter of a whole table says when to rebuild it too.
ANALYZE queue;
SELECT should_rebuild FROM bf_index_info('queue_whole');
DELETE FROM queue WHERE k % 2 = 0;
ANALYZE queue;
SELECT should_rebuild FROM bf_index_info('queue_whole');
