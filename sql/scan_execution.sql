-- Bloom Scan under cursors, rescans, prepared statements and changes; and the errors it may raise.
\i test/setup.sql
\i test/scan_setup.sql

CREATE TABLE t WITH (autovacuum_enabled = off) AS
SELECT k, 0 AS v, k::text AS digits, CASE WHEN k % 2 = 0 THEN k::text ELSE 'odd' END AS word FROM generate_series(1, 5000) AS k;
CREATE TABLE filters (name text PRIMARY KEY, f bloomfilter);
INSERT INTO filters VALUES
	('few', bf_add_all(bf_create(fpr => 1e-9), ARRAY[1, 2, 2500, 4999, 5000])),
	('thirds', (SELECT bf_agg(k) FROM t WHERE k % 3 = 0 AND k NOT BETWEEN 1000 AND 2000));
ANALYZE t, filters;
\set few '(SELECT f FROM filters WHERE name = ''few'')'

-- A cursor moves both ways, off both ends, and names its row.
SELECT scans('DECLARE c SCROLL CURSOR FOR SELECT k FROM t WHERE ' || :'few' || ' @> k'),
	nodes('DECLARE c SCROLL CURSOR FOR SELECT k FROM t WHERE ' || :'few' || ' @> k',
		'@."Node Type" == "Materialize"') AS materialized;
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT k FROM t WHERE :few @> k;
FETCH ALL c;
FETCH BACKWARD ALL c;
FETCH ABSOLUTE 3 c;
UPDATE t SET v = 1 WHERE CURRENT OF c RETURNING k;
FETCH PRIOR c;
DELETE FROM t WHERE CURRENT OF c RETURNING k;
DECLARE locking CURSOR FOR SELECT k FROM t WHERE :few @> k FOR UPDATE;
MOVE 2 locking;
UPDATE t SET v = 2 WHERE CURRENT OF locking RETURNING k;
ROLLBACK;

DECLARE held SCROLL CURSOR WITH HOLD FOR SELECT k FROM t WHERE :few @> k;
FETCH LAST held;
CLOSE held;

CREATE FUNCTION wander(enabled boolean) RETURNS integer[] LANGUAGE plpgsql AS $$
DECLARE
	c refcursor;
	key integer;
	seen integer[];
BEGIN
	PERFORM set_config('bloomfilter.enable_scan', enabled::text, true);
	OPEN c SCROLL FOR EXECUTE
		'SELECT k FROM t WHERE (SELECT f FROM filters WHERE name = ''thirds'') @> k AND k % 5 > 0';
	FOR step IN 1..1000 LOOP
		FETCH RELATIVE hashint4(step) % (CASE step % 4 WHEN 0 THEN 600 ELSE 3 END) FROM c INTO key;
		seen = seen || key;
	END LOOP;
	CLOSE c;
	RETURN seen;
END $$;
SELECT wander(true) = wander(false) AS same, (SELECT count(DISTINCT k) > 300 FROM unnest(wander(true)) AS k) AS far;

-- A generic plan takes the filter of each execution.
SET plan_cache_mode = force_generic_plan;
PREPARE typed (bloomfilter) AS SELECT count(*) FROM t WHERE $1 @> k;
PREPARE bytes (bytea) AS SELECT count(*) FROM t WHERE NOT bf_contains($1, k);
SELECT scans('EXECUTE typed (NULL)') AS typed, scans('EXECUTE bytes (NULL)') AS bytes;
EXECUTE typed (exact(1, 10));
EXECUTE typed (NULL);
EXECUTE typed (exact(4996, 5005));
EXECUTE bytes (exact(1, 10));
EXECUTE bytes (bf_create());
DO $$
DECLARE
	f bloomfilter = bf_create(100, 1e-9);
BEGIN
	FOR i IN 1..5 LOOP
		f = bf_add(f, i);
		ASSERT (SELECT count(*) FROM t WHERE f @> k) = i;
	END LOOP;
END $$;
RESET plan_cache_mode;

-- Rescans, with filters of one shape and of others: inline, in TOAST, and large enough to be copied.
CREATE TABLE assorted AS
SELECT id, filter_of(id * 10, id * 11, bf_create(capacity, 1e-9)) AS f
FROM unnest(ARRAY[100, 100, 6000, 6000, 1e6, 100, 1e6]) WITH ORDINALITY AS u (capacity, id);
ANALYZE assorted;
SELECT query, c.* FROM unnest(ARRAY[
	'SELECT id, k FROM assorted, t WHERE f @> k',
	'SELECT id, k FROM (SELECT id, bf_add(f, 1) AS f FROM assorted WHERE id < 5 OFFSET 0) s, t WHERE f @> k',
	'SELECT id, (SELECT k FROM t WHERE f @> k AND k % 2 = 0 LIMIT 1) FROM assorted',
	'SELECT ARRAY(SELECT k FROM t WHERE (SELECT f FROM assorted WHERE id = g) @> k) FROM generate_series(0, 8) g',
	'WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT k + 1 FROM r, LATERAL (SELECT k FROM t WHERE '
		'bf_add(bf_create(1, 1e-9), n) @> k OFFSET 0) s WHERE n < 9) TABLE r'
]) AS query, compare(query) AS c;

-- A hashed subquery follows its parameter, also where some pages are tested row by row.
SELECT * FROM compare($$
	SELECT (SELECT count(*) FROM t WHERE k NOT IN (SELECT generate_series(1, g * 1000))
		AND (SELECT CASE WHEN g % 2 = 0 THEN exact(1, 5000) ELSE bf_add(bf_create(), '4000'::text) END) @> digits)
	FROM generate_series(1, 4) AS g$$);
SELECT * FROM compare($$
	SELECT (SELECT sum(k * (k IN (SELECT generate_series(g, 4000)))::integer) FROM t
		WHERE k NOT IN (SELECT generate_series(1, g * 500)) AND k <> (SELECT t.v + g * 1000)
			AND (SELECT exact(g, 5000)) @> k)
	FROM generate_series(1, 4) AS g$$);

-- Neither a key nor a filter raises an error unless a row gets as far as its probe.
SELECT condition, c.* FROM unnest(ARRAY[
	'exact(1, 10) @> word',
	'word <> ''odd'' AND exact(1, 10) @> word',
	'word <> ''odd'' AND exact(1, 10) @> word AND exact(5, 20) @> k',
	'bf_add(bf_create(), now()) @> k',
	'k < 0 AND bf_add(bf_create(), now()) @> k',
	'k < 0 AND exact(1, 10) @> (k, v)',
	'(SELECT f FROM filters) @> k',
	'k < 0 AND (SELECT f FROM filters) @> k',
	'k = 5000 AND (SELECT f FROM filters) @> k',
	'k < 0 AND (SELECT ''\x00''::bytea)::bloomfilter @> k',
	'NOT exact(1, 5000) @> k AND (SELECT f FROM filters) @> k'
]) AS condition, compare('SELECT * FROM t WHERE ' || condition) AS c;

-- A statement does not meet the rows it writes, and later ones see what is left.
SELECT scans('UPDATE t SET v = 1 WHERE exact(1, 1000) @> k') AS update,
	scans('DELETE FROM t WHERE exact(1, 1000) @> k') AS delete;
BEGIN;
UPDATE t SET (v, word) = (SELECT v + 1, 'new') WHERE exact(1, 1000) @> k;
INSERT INTO t SELECT * FROM t WHERE exact(901, 1100) @> k;
DELETE FROM t WHERE exact(1, 500) @> k;
SAVEPOINT undone;
DELETE FROM t WHERE exact(1, 5000) @> k;
ROLLBACK TO undone;
SELECT v, count(*) FROM t WHERE exact(1, 1100) @> k GROUP BY v ORDER BY v;
ROLLBACK;
SELECT * FROM compare('SELECT * FROM t WHERE exact(1, 1100) @> k');

-- The table's statistics count one scan and all of its rows.
CREATE VIEW reads AS SELECT seq_scan, seq_tup_read FROM pg_stat_xact_user_tables WHERE relid = 't'::regclass;
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 0;
TABLE reads \gset
SELECT count(*) FROM t WHERE exact(1, 10) @> k;
SELECT bf_agg(k) @> 1 AS built FROM t;
SELECT seq_scan - :seq_scan AS scans, seq_tup_read - :seq_tup_read AS rows FROM reads;
COMMIT;

-- Statistics may be far out of date.
DELETE FROM t;
SELECT * FROM compare('SELECT * FROM t WHERE exact(1, 10) @> k');

-- A cheap condition goes before a costly key: one that is out of line, long, or hashed with a secret.
CREATE TABLE bodies (id integer, pending boolean, outside text, long text, short text);
ALTER TABLE bodies ALTER outside SET STORAGE EXTERNAL;
INSERT INTO bodies SELECT n, n % 100 = 0, n || repeat('x', 3000), n || repeat('x', 1000), n FROM generate_series(1, 2000) AS n;
ANALYZE bodies;
SELECT key, settings, c.*, tested
FROM (VALUES ('outside', ''), ('long', ''), ('short', ', hash_key => ''secret'''), ('short', '')) AS cases (key, settings),
	format('SELECT id FROM bodies WHERE pending AND %1$s <@ (SELECT bf_agg(%1$s, bf_create(fpr => 1e-9%2$s)) FROM bodies WHERE id IN (100, 101))',
		key, settings) AS query, compare(query) AS c, counts(query);
