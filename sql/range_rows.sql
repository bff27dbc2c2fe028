-- A range index finds the rows that a sequential scan finds, whatever happened to the table.
\i test/setup.sql
\i test/range_setup.sql

CREATE TYPE level AS ENUM ('debug', 'info', 'error');
CREATE TABLE t (
	id bigint, trace uuid, word text, level level, tags text[], doc jsonb, body tsvector,
	counter int, padding text
) WITH (autovacuum_enabled = off, fillfactor = 80);
ALTER TABLE t ALTER padding SET STORAGE PLAIN;

-- Most rows are narrow, a few fill half a page, and one in a thousand has a toasted array.
CREATE FUNCTION new_rows(low int, high int) RETURNS SETOF t LANGUAGE sql AS $$
	SELECT n, CASE WHEN n % 50 > 0 THEN md5((n / 3)::text)::uuid END, 'Word' || n % 700,
		(CASE WHEN n % 400 = 0 THEN 'error' ELSE 'info' END)::level,
		CASE WHEN n % 1000 = 1 THEN ARRAY(SELECT md5(n || '/' || i) FROM generate_series(1, 600) AS i)
			WHEN n % 41 = 0 THEN '{}' WHEN n % 43 > 0 THEN ARRAY['a' || n, 'b' || n % 90, NULL] END,
		CASE WHEN n % 37 = 0 THEN '{}' WHEN n % 39 = 0 THEN to_jsonb(n) WHEN n % 47 > 0 THEN
			jsonb_build_object('n', n, 'user', jsonb_build_object('ids', ARRAY[n % 300, n])) END,
		CASE WHEN n % 31 = 0 THEN '' WHEN n % 53 > 0 THEN
			format('w%s:1A v%s:2 common:3', n, n % 200)::tsvector END,
		0, repeat('x', CASE WHEN random() < 0.01 THEN 3500 ELSE (random() * 20)::int END)
	FROM generate_series(low, high) AS n
$$;

CREATE TABLE conditions (condition text);
INSERT INTO conditions VALUES
	('id = 7'), ('id = 7::int2'), ('id = -1'), ('id IN (5, 900, 2500, 4100, NULL)'),
	('id = ANY (keys(1, 3000))'), ('id = ANY (''{}''::int[])'), ('id = (SELECT NULL::int)'),
	('id = 8 OR id = 1700'), ('trace = md5(''5'')::uuid'), ('word = ''Word3''::name COLLATE "default"'),
	('word = ''Word3'' AND level = ''info'''), ('level = ''error'''), ('level IN (''debug'', ''error'')'),
	('lower(word) = ''word12'''), ('id % 1000 = 6 AND id > 1000'),
	('tags @> ''{a12}'''), ('tags @> ''{a12, b12}'''), ('tags @> ''{a12, b13}'''), ('tags @> ''{}'''),
	('tags @> ''{NULL}'''), ('''{b7}'' <@ tags'), ('tags && ''{a5, a1500, NULL}'''), ('tags && ''{}'''),
	('tags @> ARRAY[md5(''1001/1''), md5(''1001/600'')]'),
	('doc @> ''{"n": 5.0}'''), ('doc @> ''{"user": {"ids": [17]}}'''), ('doc @> ''{}'''),
	('doc @> ''78'''), ('doc @> ''{"user": {}}'''), ('doc @> ''{"n": 5, "user": {"ids": [5]}}'''),
	('doc @> ANY (ARRAY[''{"n": 5}'', ''{"n": 1200}'']::jsonb[])'),
	('doc @> ANY (ARRAY[''{"n": 5}'', ''{}'']::jsonb[])'),
	('body @@ ''w9'''), ('body @@ ''w9:A & v9'''), ('body @@ ''w9 | w1400 & v0'''), ('body @@ ''!common'''),
	('body @@ ''v9 & !w9'''), ('body @@ ''w9 | !v9'''), ('body @@ ''w12:*'''), ('body @@ ''w12:* & v120'''),
	('body @@ ''w9 <-> v9'''), ('body @@ ''!w9 <-> v9'''), ('body @@ ''(w9 | !w8) <2> common'''),
	('body @@ ''!(!w9)'''), ('''w9''::tsquery @@ body'), ('body @@ (SELECT ts_rewrite(''a''::tsquery, ''a'', ''''))'),
	('id = 12 AND tags @> ''{a12}'' AND body @@ ''w12''');

CREATE VIEW faults AS
SELECT condition AS fault FROM conditions WHERE NOT same_rows('t', condition)
UNION ALL
SELECT 'lost: ' || lookup FROM (VALUES
	('t.id = r.id', 'true'), ('t.trace = r.trace', 'r.trace IS NOT NULL AND r.id % 4 = 0'),
	('t.tags @> array_remove(r.tags, NULL)', 'r.tags <> ''{}'' AND r.id % 4 = 1'),
	('t.doc @> r.doc', 'r.doc <> ''{}'' AND r.id % 4 = 2'),
	('t.body @@ (tsvector_to_array(r.body))[3]::tsquery', 'r.body <> '''' AND r.id % 4 = 3')
) AS v (lookup, present)
WHERE lost_rows('t', lookup, present) > 0;

-- Some indexes are built, and the others grow from nothing.
SET client_min_messages = warning;
CREATE INDEX ON t USING bloomfilter (trace, word, level) WITH (pages_per_range = 1);
CREATE INDEX ON t USING bloomfilter (tags array_element_ops) WITH (pages_per_range = 2);
CREATE INDEX ON t USING bloomfilter ((id % 1000)) WITH (pages_per_range = 3) WHERE id > 1000;
INSERT INTO t SELECT * FROM new_rows(1, 3000);
CREATE INDEX ON t USING bloomfilter (id) WITH (pages_per_range = 1);
CREATE INDEX ON t USING bloomfilter (lower(word)) WITH (pages_per_range = 5, fpr = 0.2);
CREATE INDEX CONCURRENTLY ON t USING bloomfilter (doc jsonb_path_ops, body) WITH (pages_per_range = 2);
TABLE faults;

-- The comparison is worth something: most conditions have rows, and the index skips pages.
SELECT count(*) FILTER (WHERE without_index('SELECT count(*) FROM t WHERE ' || condition)::int > 0)
		AS with_rows,
	count(*) FILTER (WHERE pages_read('t', condition) < pages('t') / 4) > 25 AS many_are_selective
FROM conditions;

-- HOT chains, and updates of every key that stay on their page or leave it.
UPDATE t SET counter = counter + 1 WHERE id % 5 = 0;
UPDATE t SET counter = counter + 1 WHERE id % 10 = 0;
UPDATE t SET (id, trace, word, tags, doc, body) =
	(SELECT n.id, n.trace, n.word, n.tags, n.doc, n.body FROM new_rows(t.id::int + 3000, t.id::int + 3000) AS n)
WHERE id % 3 = 0;
TABLE faults;

-- A build over chains whose root has been pruned.
UPDATE t SET counter = counter + 1 WHERE id % 7 = 0;
VACUUM t;
UPDATE t SET counter = counter + 1 WHERE id % 14 = 0;
REINDEX TABLE t;
TABLE faults;

-- VACUUM truncates the table, and new rows take the old pages, by COPY and by INSERT.
SELECT pages('t') AS pages_before \gset
DELETE FROM t WHERE ctid > '(30,0)' OR id % 2 = 0;
VACUUM t;
SELECT pages('t') < :pages_before / 2 AS truncated;
TABLE faults;
SELECT current_setting('data_directory') || '/range_rows.copy' AS file \gset
COPY (SELECT * FROM new_rows(7001, 9500)) TO :'file';
COPY t FROM :'file';
INSERT INTO t SELECT * FROM new_rows(10001, 10500);
TABLE faults;

-- COPY adds keys early. Try that with a generated column, a rolled-back attempt and a trigger.
CREATE TABLE copied (k int UNIQUE DEFERRABLE, twice int GENERATED ALWAYS AS (k * 2) STORED);
CREATE INDEX ON copied USING bloomfilter (twice) WITH (pages_per_range = 2);
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO copied VALUES (-NEW.k);
	UPDATE copied SET k = k + 100000 WHERE k = NEW.k + 1;
	DELETE FROM copied WHERE k = NEW.k + 2;
	RETURN NULL;
END $$;
CREATE TRIGGER meddle AFTER INSERT ON copied FOR EACH ROW WHEN (NEW.k % 100 = 1) EXECUTE FUNCTION meddle();
COPY (SELECT generate_series(1, 3000)) TO :'file';
BEGIN;
SAVEPOINT attempt;
COPY copied (k) FROM :'file';
ROLLBACK TO attempt;
COPY copied (k) FROM :'file';
SELECT count(*), lost_rows('copied', 't.twice = r.twice') AS lost FROM copied;
COMMIT;

-- Every class for equality, with values that are equal but spelled differently.
CREATE TABLE spellings (type text, stored text, sought text);
INSERT INTO spellings VALUES
	('int2', '-7', '-7'), ('int4', '7', '7'), ('int8', '7', '7'), ('numeric', '1.50', '1.5'),
	('float4', '-0', '0'), ('float8', 'NaN', '-NaN'), ('bool', 't', 't'), ('text', 'é', 'é'),
	('varchar', 'a', 'a'), ('name', 'a', 'a'), ('bpchar', 'a  ', 'a'), ('bytea', '\x00', '\x00'),
	('uuid', md5('a'), md5('a')), ('date', '2026-01-01', '2026-01-01'), ('time', '1:00', '01:00'),
	('timetz', '1:00+1', '1:00+1'), ('timestamp', 'infinity', 'infinity'),
	('timestamptz', '2026-01-01 1:00+1', '2026-01-01 0:00+0'), ('interval', '1 mon', '30 days'),
	('inet', '10.0.0.1', '10.0.0.1/32'), ('macaddr', '08:00:2b:01:02:03', '0800.2b01.0203'),
	('macaddr8', '08:00:2b:01:02:03', '0800.2b01.0203'), ('jsonb', '{"a": 1.0}', '{"a": 1}'),
	('level', 'error', 'error');
CREATE FUNCTION finds(type text, stored text, sought text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	DROP TABLE IF EXISTS typed;
	EXECUTE format($sql$
		CREATE TABLE typed AS SELECT %2$L::%1$s AS k, ARRAY[%2$L::%1$s] AS ks;
		CREATE INDEX ON typed USING bloomfilter (k, ks array_element_ops) WITH (pages_per_range = 1);
		INSERT INTO typed TABLE typed$sql$, type, stored);
	RETURN by_index(format('SELECT count(*) FROM typed WHERE k = %2$L::%1$s AND ks @> ARRAY[%2$L::%1$s]',
		type, sought));
END $$;
SELECT finds(type, stored, sought) AS found, count(*) AS types FROM spellings GROUP BY 1;
CREATE INDEX ON t USING bloomfilter (tags) WITH (pages_per_range = 2);
SELECT same_rows('t', $$tags = '{a7002, b72, NULL}'$$), count(*) FROM t WHERE tags = '{a7002, b72, NULL}';
