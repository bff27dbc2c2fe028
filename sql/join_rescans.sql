-- A filter never outlives its hash table, and no node keeps rows that an older filter chose.
\i test/join_setup.sql
\i test/join_tables.sql
SET join_collapse_limit = 1;

-- Each query runs for p = 1, 2, 2, -1 and 3. Those that stop early leave a page half read.
CREATE TABLE queries (name text, query text);
INSERT INTO queries VALUES
	('inner changes', 'SELECT count(*) FROM fact JOIN dim ON a = k WHERE k / 10 = p'),
	('outer changes', 'SELECT count(*) FROM fact JOIN dim ON a = k WHERE tenth = 0 AND c <= p'),
	('key changes', 'SELECT count(*) FROM fact JOIN dim ON id = k * p WHERE k < 5'),
	('through an InitPlan', 'SELECT count(*) FROM fact JOIN dim ON a = k WHERE k / 10 = (SELECT p)'),
	('stops early', 'SELECT sum(id) FROM (SELECT id FROM fact JOIN dim ON a = k WHERE k / 10 = p LIMIT 15) s'),
	('right join', 'SELECT count(*) FROM fact RIGHT JOIN dim ON a = k WHERE k / 10 = p'),
	('one of two changes', 'SELECT count(*) FROM fact JOIN dim x ON b = x.k JOIN dim y ON a = y.k
		WHERE x.k < 50 AND y.k / 10 = p'),
	('over a Hash', 'SELECT count(*) FROM fact JOIN dim x ON a = x.k JOIN dim y ON x.tenth = y.k WHERE y.k + 0 = p'),
	('over a Sort', 'SELECT count(*) FROM (SELECT a FROM fact WHERE id < 5000 ORDER BY b) s JOIN dim ON a = k WHERE k / 10 = p'),
	('over an aggregate', 'SELECT sum(n) FROM (SELECT a, count(*) FROM fact GROUP BY a) s (a, n) JOIN dim ON a = k
		WHERE k / 10 = p'),
	('same rows over a Sort', 'SELECT count(*) FROM (SELECT a, b FROM fact WHERE id < 5000 ORDER BY b) s
		JOIN dim ON a = k AND b > k * p WHERE k < 10'),
	('same rows over an aggregate', 'SELECT sum(n) FROM (SELECT a, count(*) FROM fact WHERE c < p GROUP BY a) s (a, n)
		JOIN dim ON a = k WHERE k < 10'),
	('same rows into a Hash', 'SELECT count(y.k) FROM fact JOIN dim x ON a = x.k LEFT JOIN dim y ON a = y.k AND y.k < 40
		WHERE x.k < 10 AND c < p'),
	('not into a kept Hash', 'SELECT count(y.k) FROM fact JOIN dim x ON a = x.k LEFT JOIN dim y ON a = y.k AND y.k < 40
		WHERE x.k / 10 = p'),
	('recursion', 'WITH RECURSIVE r (n) AS (SELECT p UNION ALL SELECT id + 5000 FROM fact JOIN r ON id = n)
		SELECT count(*) FROM r');
CREATE VIEW outcomes AS
SELECT name, answer, filtered FROM queries,
	compare(format($$SELECT array_agg((%s)) FROM unnest('{1, 2, 2, -1, 3}'::integer[]) p$$, query));

SET bloomfilter.join_filters = force;
CREATE TABLE forced AS TABLE outcomes;
TABLE forced;

-- Unless forced, a join fetches an outer row before it builds.
SET bloomfilter.join_filters = on;
SELECT name, answer FROM outcomes EXCEPT SELECT name, answer FROM forced;

-- Under a Materialize, a join on a loop's inner side runs only once, and its filter goes further.
CREATE VIEW looped AS SELECT answer, filtered FROM compare('SELECT count(*), sum(n) FROM generate_series(1, 3) p
	LEFT JOIN ((SELECT a, count(*) FROM fact GROUP BY a) s (a, n) JOIN dim ON a = k AND k + 0 < 10) ON k < p');
TABLE looped;
SET enable_material = off;
TABLE looped;
RESET enable_material;

-- A table in batches is built anew at each rescan, though its rows have not changed.
SET work_mem = '64kB';
\set batched 'SELECT array_agg((SELECT count(*) FROM fact l JOIN fact r ON l.id = r.id WHERE r.id < 4000 AND l.c <> p)) FROM generate_series(1, 3) p'
SELECT *, has(analyzed(:'batched'), '@."Hash Batches" > 1 && @."Actual Loops" == 3') AS rebuilt FROM compare(:'batched');

-- They need not be the same rows, as under a LIMIT without an order. Each time, this inner side has
-- 4,000 rows with the next 50 keys, and all find their group in the aggregate that is kept.
CREATE SEQUENCE builds;
CREATE FUNCTION next_keys() RETURNS SETOF integer LANGUAGE plpgsql STABLE ROWS 2 AS
	'BEGIN RETURN QUERY SELECT nextval(''builds'')::integer / 80 FROM generate_series(1, 4000); END';
SET bloomfilter.join_filters = force;
SELECT array_agg((
	SELECT count(*) FROM (SELECT a, count(*) FROM fact WHERE a < 160 GROUP BY a) l (a, n)
	JOIN (SELECT next_keys()) r (k) ON a = k AND n + k > p))
FROM generate_series(1, 3) p;
SELECT currval('builds');
SET bloomfilter.join_filters = on;
RESET work_mem;

-- A scrollable cursor, and one that starts again.
BEGIN;
DECLARE scrolling SCROLL CURSOR FOR SELECT id FROM fact JOIN dim ON a = k WHERE k + 0 = 500;
FETCH LAST scrolling;
FETCH BACKWARD 2 scrolling;
DECLARE held CURSOR WITH HOLD FOR SELECT id FROM fact JOIN dim ON a = k WHERE k + 0 = 500;
FETCH 2 held;
COMMIT;
FETCH 2 held;
CLOSE held;

-- PostgreSQL 14 rewinds a NO SCROLL cursor too. This join is in batches, so it then builds again,
-- from other keys, and must find their groups in the aggregate that was kept.
CREATE FUNCTION keys_from(setting text) RETURNS SETOF integer LANGUAGE plpgsql STABLE ROWS 2 AS
	'BEGIN RETURN QUERY SELECT current_setting(setting)::integer + n / 80 FROM generate_series(0, 3999) n; END';
CREATE FUNCTION rewound() RETURNS boolean LANGUAGE plpgsql SET work_mem = '64kB' AS $$
DECLARE
	c NO SCROLL CURSOR FOR SELECT count(*) FROM (SELECT a, count(*) FROM fact WHERE a < 160 GROUP BY a) l (a, n)
		JOIN (SELECT keys_from('test.first_key')) r (k) ON a = k AND n + k > 0;
	matches bigint;
BEGIN
	SET LOCAL test.first_key = 0;
	OPEN c;
	FETCH c INTO matches;
	SET LOCAL test.first_key = 100;
	IF current_setting('server_version_num')::integer < 150000 THEN
		MOVE ABSOLUTE 0 IN c;
		FETCH c INTO matches;
	END IF;
	RETURN matches = 4000;
END $$;
SET bloomfilter.join_filters = force;
SELECT rewound();
