-- Which statements and joins get filters, and which are left alone.
\i test/join_setup.sql
\i test/join_tables.sql
\set join 'FROM fact JOIN dim ON a = k WHERE tenth = 0'

CREATE FUNCTION is_filtered(query text) RETURNS boolean LANGUAGE sql AS $$
	SELECT CASE WHEN has(p, '@."Node Type" == "Hash Join"') THEN EXISTS (SELECT FROM filters(p)) END
	FROM plan(query) AS p
$$;

-- Loading the library changes no plan.
SHOW bloomfilter.join_filters;
SELECT is_filtered('SELECT ' || :'join');
CALL fails('SET bloomfilter.join_filters = always');

-- Only force filters a small table.
SET bloomfilter.join_filters = on;
SELECT is_filtered('SELECT ' || :'join') AS large, is_filtered('SELECT FROM dim JOIN dim d USING (k)') AS small;
SET bloomfilter.join_filters = force;
SELECT is_filtered('SELECT FROM dim JOIN dim d USING (k)') AS small;

-- A join that returns unmatched outer rows has no filter.
CREATE VIEW few AS SELECT k FROM dim WHERE tenth = 0 UNION ALL VALUES (-1), (NULL);
SELECT clause, answer, filtered
FROM unnest(ARRAY['JOIN few ON a = k', 'RIGHT JOIN few ON a = k', 'WHERE a IN (SELECT k FROM few)',
	'LEFT JOIN few ON a = k', 'FULL JOIN few ON a = k', 'WHERE NOT EXISTS (SELECT FROM few WHERE a = k)',
	'WHERE a NOT IN (SELECT k FROM few)']) AS clause, compare('SELECT count(*) FROM fact ' || clause);

-- From 16 and 18 on these hash the smaller side, as right anti and right semi joins.
SELECT test, answer, (filtered IS NOT NULL) = (current_setting('server_version_num')::integer >= since) AS as_expected
FROM (VALUES ('NOT EXISTS', 160000), ('EXISTS', 180000)) AS joins (test, since),
	compare(format('SELECT count(*) FROM few WHERE %s (SELECT FROM fact WHERE id = k)', test));

-- A filter passes down through other joins, but not to where dropping a row would change another.
SET join_collapse_limit = 1;
SELECT name, answer, filtered
FROM (VALUES
	('inner join', 'SELECT a, id FROM fact JOIN dim ON b + 0 = k'),
	('left join', 'SELECT a, id FROM fact LEFT JOIN few ON b = k OFFSET 0'),
	('anti join', 'SELECT a, id FROM fact WHERE NOT EXISTS (SELECT FROM few WHERE b = k) OFFSET 0'),
	('union all', 'SELECT a, id FROM fact UNION ALL SELECT k, tenth FROM dim'),
	('limit', 'SELECT a, id FROM fact LIMIT 20000'),
	('offset', 'SELECT a, id FROM fact OFFSET 100'),
	('window', 'SELECT a, row_number() OVER () FROM fact'),
	('aggregate', 'SELECT max(a) - 9, count(*) FROM fact GROUP BY id / 10'),
	('expression', 'SELECT a + 1, id FROM fact'),
	('sample', 'SELECT a, id FROM fact TABLESAMPLE SYSTEM (100)')
) AS inputs (name, input),
	compare(format('SELECT count(*), sum(x) FROM (%s) s (a, x) JOIN few ON a = k', input));
RESET join_collapse_limit;

-- A filter on the grouping key removes whole groups only: part of one would divide by zero here.
SELECT grouping, answer, filtered
FROM unnest('{a, "a, b % 1", ROLLUP (a)}'::text[]) AS grouping,
	compare(format('SELECT count(*), sum(x) FROM (SELECT a, 30 / (count(*) / 30) FROM fact GROUP BY %s) s (a, x)
		JOIN dim ON a = k WHERE k < 10', grouping));

-- So it goes to all the inputs of a group, or to none.
SELECT other, answer, filtered
FROM unnest(ARRAY['SELECT k FROM dim', 'SELECT k + 0 FROM dim', 'SELECT generate_series(0, 999)']) AS other,
	compare(format('SELECT count(*), sum(x) FROM (SELECT a, 31 / (count(*) / 31) FROM (SELECT a FROM fact UNION ALL %s) u
		GROUP BY a) s (a, x) WHERE a IN (SELECT generate_series(0, 9))', other));

CREATE TABLE copied (id integer PRIMARY KEY);
SELECT is_filtered(format(statement, :'join')), statement
FROM unnest(ARRAY[
	'INSERT INTO copied SELECT id %s',
	'CREATE TABLE created AS SELECT id %s',
	'DECLARE c CURSOR FOR SELECT id %s',
	'SELECT (SELECT count(*) %s)',
	'SELECT FROM dim WHERE k < (SELECT count(*) %s)',
	'WITH w AS MATERIALIZED (SELECT id %s) SELECT (SELECT count(*) FROM w)',
	'SELECT id %s FOR UPDATE',
	'SELECT id %s FOR KEY SHARE OF dim',
	'SELECT * FROM (SELECT id %s FOR SHARE) s',
	'UPDATE copied SET id = 0 WHERE id IN (SELECT id %s)',
	'DELETE FROM copied WHERE id = (SELECT max(id) %s)',
	'WITH gone AS (DELETE FROM copied) SELECT id %s',
	'SELECT id %s AND id > random()']) AS statement;

INSERT INTO copied SELECT id :join;
SELECT count(*) FROM copied;

SET bloomfilter.enable_scan = off;
SELECT is_filtered('SELECT ' || :'join');
RESET bloomfilter.enable_scan;

-- A cached plan follows the setting, also when a rollback changes it.
SET plan_cache_mode = force_generic_plan;
PREPARE counted (integer) AS SELECT count(*) FROM fact JOIN dim ON a = k WHERE k < $1;
SET bloomfilter.join_filters = off;
SELECT is_filtered('EXECUTE counted (1)');
BEGIN;
SET LOCAL bloomfilter.join_filters = on;
SELECT is_filtered('EXECUTE counted (1)');
EXECUTE counted (1);
EXECUTE counted (500);
ROLLBACK;
SELECT is_filtered('EXECUTE counted (1)');
EXECUTE counted (500);

-- A plan that is too cheap for filters is kept. The planner calls this function whenever it plans the statement.
CREATE FUNCTION noted() RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RAISE NOTICE 'planned'; RETURN 1; END $$;
PREPARE cheap AS SELECT noted();
PREPARE costly AS SELECT count(*) FROM fact JOIN dim ON a = k WHERE k < (SELECT noted());
EXECUTE cheap;
EXECUTE costly;
SET bloomfilter.join_filters = on;
EXECUTE cheap;
EXECUTE costly;

-- An open cursor keeps its filter, and two runs of one plan keep theirs apart.
SET bloomfilter.join_filters = force;
CREATE FUNCTION open_on(wanted integer, name refcursor) RETURNS refcursor LANGUAGE plpgsql AS $$
BEGIN
	OPEN name FOR SELECT id FROM fact JOIN dim ON a = k WHERE k + 0 = wanted;
	RETURN name;
END $$;
BEGIN;
SELECT open_on(1, 'one'), open_on(2, 'two');
FETCH one;
FETCH two;
SET bloomfilter.join_filters = off;
SET LOCAL work_mem = '64kB';
MOVE 28 one;
FETCH ALL one;
MOVE 28 two;
FETCH ALL two;
COMMIT;
