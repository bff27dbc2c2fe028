-- When the planner chooses a range index, under default settings.
\i test/setup.sql
\i test/range_setup.sql

CREATE TABLE logs AS
SELECT n AS id, md5(n::text)::uuid AS request, md5((n / 30)::text) AS trace, n % 5000 AS customer,
	CASE WHEN n % 20000 = 0 THEN 'fatal' ELSE 'info' END AS level, n / 2000 AS day, n % 997 AS host,
	ARRAY['t' || n, 'c' || n % 7, 'd' || n % 2] AS tags,
	jsonb_build_object('n', n, 'app', n % 150) AS doc, format('w%s common', n)::tsvector AS body
FROM generate_series(1, 30000) AS n;
CREATE INDEX logs_request ON logs USING bloomfilter (request) WITH (pages_per_range = 4);
CREATE INDEX logs_several ON logs USING bloomfilter (trace, level, day) WITH (pages_per_range = 4);
CREATE INDEX logs_customer ON logs USING bloomfilter (customer) WITH (pages_per_range = 4);
CREATE INDEX logs_elements ON logs USING bloomfilter (tags array_element_ops, doc jsonb_path_ops, body)
	WITH (pages_per_range = 4);

-- The sample has every row, so the statistics are always the same.
VACUUM ANALYZE logs;

CREATE FUNCTION uses(query text) RETURNS text LANGUAGE sql AS $$
	SELECT coalesce(string_agg(DISTINCT name #>> '{}', ', '), 'no index')
	FROM jsonb_path_query(plan(query), 'strict $.**."Index Name"', silent => true) AS name
$$;
CREATE FUNCTION choices(VARIADIC conditions text[]) RETURNS TABLE (condition text, uses text)
LANGUAGE sql AS $$
	SELECT condition, uses('SELECT * FROM logs WHERE ' || condition) FROM unnest(conditions) AS condition
$$;

-- Rare values, and those whose rows lie together.
SELECT * FROM choices('request = md5(''7'')::uuid', 'request = (SELECT md5(''7'')::uuid)',
	'trace = md5(''7'')', 'trace IN (md5(''7''), md5(''70''), md5(''700''))', 'level = ''fatal''',
	'day = 3', 'day = (SELECT 3)', 'customer = 7', 'customer = 7 OR trace = md5(''7'')',
	'tags @> ''{t7}''', 'tags @> ''{t7, c0}''', 'tags && ''{t7, t8000}''', 'doc @> ''{"n": 7}''',
	'body @@ ''w7 & common''', 'body @@ to_tsquery(''w7'')');

-- Values that are in most ranges, though some match few rows or none, and what no filter can test.
SELECT * FROM choices('level = ''info''', 'level = (SELECT ''info'')', 'customer = ANY (keys(1, 2000)::int[]) OR day = 3',
	'customer IN (SELECT 100 * n FROM generate_series(1, 50) AS n)',
	'tags @> ''{c1}''', 'tags @> ''{c1, c2}''', 'tags @> ''{}''', 'doc @> ''{"app": 7}''',
	'body @@ ''w777:*''', 'body @@ ''!common''', 'request IS NULL', 'true');

-- A nested loop for a few keys, and a hash join for many.
CREATE TABLE wanted AS SELECT n, md5((n * 7)::text)::uuid AS request FROM generate_series(1, 2000) AS n;
ANALYZE wanted;
SELECT keys, uses(query), by_index(query) AS found
FROM unnest('{10, 2000}'::int[]) AS keys,
	format('SELECT count(*) FROM wanted JOIN logs USING (request) WHERE n <= %s', keys) AS query;

-- No nested loop where the number of keys is a default: 10 for an unknown array, or 200 distinct ones.
SELECT source, uses(format('SELECT * FROM logs WHERE request IN (%s)', source))
FROM unnest(ARRAY[
	'SELECT md5(n::text)::uuid FROM generate_series(1, 5) AS n',
	'SELECT unnest(ARRAY[(SELECT md5(''7'')::uuid), md5(''8'')::uuid])',
	'SELECT unnest(ARRAY(SELECT request FROM wanted)) LIMIT 5',
	'SELECT unnest(ARRAY(SELECT request FROM wanted))',
	'SELECT * FROM unnest(ARRAY(SELECT request FROM wanted))']) AS source;
BEGIN;
CREATE TABLE sparse WITH (fillfactor = 10) AS SELECT n AS id FROM generate_series(1, 50000) AS n;
CREATE INDEX sparse_id ON sparse USING bloomfilter (id) WITH (pages_per_range = 1);
ANALYZE sparse;
SELECT keys, uses(format('SELECT * FROM sparse WHERE id IN (SELECT 2 * n FROM generate_series(1, %s) AS n)', keys))
FROM unnest('{201, 20000}'::int[]) AS keys;
ROLLBACK;

-- So a prepared join keeps its custom plans, which can count the keys.
PREPARE find_each (uuid[]) AS SELECT count(*) FROM unnest($1) AS request JOIN logs USING (request);
SELECT uses(format('EXECUTE find_each(ARRAY[md5(''%s'')::uuid])', n)), count(*)
FROM generate_series(1, 8) AS n GROUP BY 1;
SELECT generic_plans FROM pg_prepared_statements WHERE name = 'find_each';

-- The size of the index shows that the rows of a trace lie together.
CREATE INDEX logs_trace ON logs USING bloomfilter (trace) WITH (pages_per_range = 4);
SELECT uses('SELECT count(*) FROM wanted JOIN logs ON trace = md5(n::text) WHERE n <= 20');
DROP INDEX logs_trace;

-- A generic plan.
SET plan_cache_mode = force_generic_plan;
PREPARE find (uuid) AS SELECT id FROM logs WHERE request = $1;
EXPLAIN (COSTS OFF) EXECUTE find(NULL);
EXECUTE find(md5('7')::uuid);
EXECUTE find(NULL);
RESET plan_cache_mode;

-- A btree that finds fewer rows wins, one that finds many loses, and in between they combine.
CREATE INDEX logs_id ON logs (id);
CREATE INDEX logs_host ON logs (host);
SELECT * FROM choices('id = 7 AND trace = md5(''0'')', 'id < 20000 AND trace = md5(''7'')',
	'id < 20000 AND tags @> ''{t7}''', 'host < 10 AND day = 3', 'id = 7 OR tags @> ''{t700}''',
	'host < 20 AND tags && ''{t7, t1700, t2700, t3700, t4700, t5700}''', 'host < 300 AND doc @> ''{"app": 7}''');
SELECT uses('SELECT * FROM wanted JOIN logs ON id = n WHERE doc @> ''{"n": 7}''') AS beside_a_join;
EXPLAIN (COSTS OFF) SELECT count(*) FROM logs WHERE host < 10 AND day = 3;
SELECT by_index(query), without_index(query)
FROM concat('SELECT count(*) FROM logs WHERE host < 10 AND day = 3') AS query;

-- A parallel bitmap heap scan.
CALL prefer_workers(2);
SET enable_seqscan = off;
SELECT nodes(query, '@."Node Type" == "Bitmap Heap Scan" && @."Parallel Aware" == true') AS parallel
FROM concat('SELECT count(*) FROM logs WHERE day IN (3, 4, 5)') AS query;
SELECT count(*) FROM logs WHERE day IN (3, 4, 5);
RESET enable_seqscan;
CALL avoid_workers();

-- Under a security barrier, the plan is the same whether or not hidden rows have the value.
CREATE VIEW shown WITH (security_barrier) AS SELECT * FROM logs WHERE host = host + 1;
SELECT plan('SELECT * FROM shown WHERE trace = md5(''7'')') -> 'Total Cost' =
	plan('SELECT * FROM shown WHERE trace = md5(''none'')') -> 'Total Cost' AS same_cost;
