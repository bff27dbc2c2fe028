-- Building a bloomfilter index, keeping it up, and reading it through bf_index_*.
\i test/setup.sql

SELECT count(*) AS classes, bool_and(amvalidate(c.oid)) AS valid
FROM pg_opclass AS c JOIN pg_am AS a ON a.oid = opcmethod WHERE amname = 'bloomfilter';

CREATE TABLE t (k bigint, note text) WITH (autovacuum_enabled = off);
INSERT INTO t SELECT generate_series(1, 100000);
INSERT INTO t VALUES (NULL);
CREATE INDEX t_k ON t USING bloomfilter (k);
ANALYZE t;

CREATE VIEW state AS
SELECT layers, capacity, target_fpr, fpr <= target_fpr AS rate_holds,
	(SELECT count(*) FROM t WHERE NOT bf_index_contains('t_k', k)) AS lost,
	(SELECT count(*) FROM t WHERE NOT bf_index_export('t_k') @> k) AS lost_in_export
FROM bf_index_info('t_k');

-- The defaults. A build sets the very bits that the aggregate does.
TABLE state;
SELECT bf_index_export('t_k') = bf_agg(k, 125000, 0.001) AS same_as_aggregate FROM t;
SELECT key_type, filters, bytes = pg_relation_size('t_k') AS is_size,
	cardinality BETWEEN 99000 AND 101000 AS counts_keys, table_rows
FROM bf_index_info('t_k'::regclass);

-- So do inserts, and the whole capacity fits the first layer.
INSERT INTO t SELECT generate_series(100001, 125000);
SELECT bf_index_export('t_k'::regclass) = bf_agg(k, 125000, 0.001) AS same_as_aggregate FROM t;

-- Growth keeps the rate, and the index passes the keys that its export does.
INSERT INTO t SELECT generate_series(125001, 140000);
TABLE state;
SELECT count(*) FILTER (WHERE passes) BETWEEN 50 AND 130 AS near_rate,
	count(*) FILTER (WHERE passes <> (bf_index_export('t_k') @> k)) AS disagree
FROM generate_series(-100000, -1) AS k, bf_index_contains('t_k', k) AS passes;
SELECT bf_index_export('t_k')::bytea::bloomfilter @> 140000 AS export_is_valid;

-- Keys are given as to bf_contains. Unknown is not "no".
SELECT bf_index_contains('t_k', 7::smallint), bf_index_contains('t_k', 7.0),
	bf_index_contains('t_k', '7'), bf_index_contains('scratch.t_k', -7),
	bf_index_contains('t_k', NULL::int) IS NULL AS null_key,
	bf_index_contains(NULL, 7) IS NULL AS null_index;
CALL fails($$SELECT bf_index_contains('t_k', now())$$);

-- Deleted keys stay until a REINDEX, which also makes one layer of all.
DELETE FROM t WHERE k > 35000;
VACUUM t;
SELECT round(stale_share::numeric, 2) AS stale, bf_index_contains('t_k', 35001)
FROM bf_index_info('t_k');
CREATE TEMP TABLE kept AS TABLE t;
TRUNCATE t;
SELECT layers, capacity, cardinality, bf_index_contains('t_k', 1) FROM bf_index_info('t_k');
INSERT INTO t TABLE kept;
TABLE state;
SELECT table_rows IS NULL AND stale_share IS NULL AS not_counted_yet FROM bf_index_info('t_k');
REINDEX INDEX t_k;
ANALYZE t;
TABLE state;
SELECT round(stale_share::numeric, 1) AS stale FROM bf_index_info('t_k');

-- Options apply at the next build. A capacity that the keys have outgrown gives way.
ALTER INDEX t_k SET (fpr = 1e-6, capacity = 5e4);
TABLE state;
REINDEX INDEX CONCURRENTLY t_k;
TABLE state;
SELECT bf_index_export('t_k') = bf_agg(k, 5e4, 1e-6) AS same_as_aggregate FROM t;
ALTER INDEX t_k SET (capacity = 100);
VACUUM FULL t;
TABLE state;

-- Repeated keys take no room, in a build or later.
CREATE TABLE repeats AS SELECT n % 100 AS k FROM generate_series(1, 20000) AS n;
CREATE INDEX CONCURRENTLY repeats_k ON repeats USING bloomfilter (k) WITH (capacity = 100);
UPDATE repeats SET k = 99 - k;
SELECT layers, capacity, bytes / current_setting('block_size')::int AS pages
FROM bf_index_info('repeats_k');

-- From the smallest start, at rates across the range.
CREATE FUNCTION grow(rate float8, OUT layers int, OUT rate_holds boolean, OUT lost bigint)
LANGUAGE plpgsql AS $$
BEGIN
	CREATE TEMP TABLE growing (k int);
	EXECUTE format('CREATE INDEX growing_k ON growing USING bloomfilter (k) '
		'WITH (capacity = 1, fpr = %s)', rate);
	INSERT INTO growing SELECT generate_series(1, 30000);
	SELECT i.layers, fpr <= rate INTO layers, rate_holds FROM bf_index_info('growing_k') AS i;
	SELECT count(*) INTO lost FROM growing WHERE NOT bf_index_contains('growing_k', k);
	DROP TABLE growing;
END $$;
SELECT rate, layers >= 4 AS grew, rate_holds, lost
FROM unnest('{0.9, 0.1, 0.001, 1e-5, 1e-10}'::float8[]) AS rate, grow(rate);

-- Keys that are aimed at the same blocks cannot break the rate, in a build or later. These all fall
-- into the first of 128 blocks, which starts at byte 42 of a value.
CREATE TABLE aimed AS
SELECT k FROM generate_series(1, 40000) AS k, bf_dense(bf_add(bf_create(bits => 256 * 128), k)) AS f
WHERE substr(f::bytea, 42, 32) <> decode(repeat('00', 32), 'hex');
CREATE INDEX aimed_built ON aimed USING bloomfilter (k);
CREATE TABLE aimed_later (k int);
CREATE INDEX aimed_inserted ON aimed_later USING bloomfilter (k);
INSERT INTO aimed_later TABLE aimed;
SELECT index, layers > 1 AS grew, fpr <= target_fpr AS rate_holds,
	(SELECT count(*) FROM aimed WHERE NOT bf_index_contains(index, k)) AS lost
FROM unnest('{aimed_built, aimed_inserted}'::text[]) AS index, bf_index_info(index);

-- One call site sees growth, a rebuild and a rollback within its transaction.
CREATE TABLE live (k int);
CREATE INDEX live_k ON live USING bloomfilter (k) WITH (capacity = 10);
DO $$
BEGIN
	FOR n IN 1..2000 LOOP
		BEGIN
			INSERT INTO live VALUES (n);
			IF n % 500 = 0 THEN
				DROP INDEX live_k;
				CREATE INDEX live_k ON live USING bloomfilter (k) WITH (capacity = 10);
			END IF;
			ASSERT bf_index_contains('live_k', n) AND bf_index_contains('live_k', 1), n;
			PERFORM 1 / (n % 1000);
		EXCEPTION WHEN division_by_zero THEN
		END;
	END LOOP;
END $$;
SELECT count(*), bool_and(bf_index_contains('live_k', k)) FROM live;

-- The rates of partitions add up, so their default is lower, however a partition comes by its index.
CREATE TABLE parted (k int) PARTITION BY RANGE (k);
CREATE PROCEDURE add_partitions(first int, last int, attached boolean) LANGUAGE plpgsql AS $$
BEGIN
	FOR n IN first..last LOOP
		EXECUTE format(CASE WHEN attached
			THEN 'CREATE TABLE parted_%1$s (k int); ALTER TABLE parted ATTACH PARTITION parted_%1$s'
			ELSE 'CREATE TABLE parted_%1$s PARTITION OF parted'
		END || ' FOR VALUES FROM (%2$s) TO (%3$s)', n, n * 500, n * 500 + 500);
	END LOOP;
END $$;
CALL add_partitions(0, 99, false);
CREATE INDEX parted_k ON parted USING bloomfilter (k) WITH (capacity = 400);
CALL add_partitions(100, 149, false);
CALL add_partitions(150, 199, true);
INSERT INTO parted SELECT generate_series(0, 99999);
SELECT filters, layers, round(target_fpr::numeric, 6) AS target_fpr, fpr <= 0.001 AS rate_holds
FROM bf_index_info('parted_k');
SELECT measured_fpr(bf_index_export('parted_k')) <= 0.002 AS few_pass,
	holds(bf_index_export('parted_k'), 0, 99999);
DROP TABLE parted;

-- A rate that was given stands, and so does that of an index built before its table was attached.
CREATE TABLE parted (k int) PARTITION BY RANGE (k);
CREATE TABLE loaded AS SELECT generate_series(1000, 1099) AS k;
CREATE INDEX loaded_k ON loaded USING bloomfilter (k);
CREATE INDEX parted_k ON parted USING bloomfilter (k);
CALL add_partitions(0, 0, false);
INSERT INTO parted VALUES (1);
ALTER TABLE parted ATTACH PARTITION loaded DEFAULT;
SELECT target_fpr, bf_index_export('parted_k') @> 1 AND bf_index_export('parted_k') @> 1000 AS exports
FROM bf_index_info('loaded_k');
REINDEX INDEX loaded_k;
SELECT target_fpr FROM bf_index_info('loaded_k');
CREATE INDEX given ON parted USING bloomfilter (k) WITH (fpr = 0.001);
SELECT filters, target_fpr FROM bf_index_info('given');

-- Bad options.
CALL fails('CREATE INDEX ON t USING bloomfilter (k) WITH (fpr = 1)');
CALL fails('CREATE INDEX ON t USING bloomfilter (k) WITH (fpr = 0)');
CALL fails('CREATE INDEX ON t USING bloomfilter (k) WITH (capacity = 0)');
CALL fails('CREATE INDEX ON t USING bloomfilter (k) WITH (capacity = 1e9)');
CALL fails('ALTER INDEX t_k SET (capacity = -5)');
CALL fails($$ALTER INDEX t_k SET (fpr = 'nan')$$);
CALL fails($$ALTER INDEX t_k SET (capacity = 'inf')$$);
CALL fails('ALTER INDEX t_k SET (kind = fuse)');
