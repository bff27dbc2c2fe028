-- Creating a bloomfilter index must slow no query. So wherever the key may be present, the plan is
-- the one without the index, gates aside. That plan is the right value here.
\i test/setup.sql

CREATE TABLE sales (day int, id int, customer int, product int, hot int) PARTITION BY LIST (day);
SELECT format('CREATE TABLE sales_%s PARTITION OF sales FOR VALUES IN (%1$s)', day)
FROM generate_series(0, 9) AS day \gexec
INSERT INTO sales
SELECT n / 3000, n, n % 100, n % 701, CASE WHEN n % 50 = 0 THEN 0 ELSE n END
FROM generate_series(0, 29999) AS n;
CREATE INDEX ON sales (customer);
CREATE TABLE single AS TABLE sales;
CREATE TABLE few AS SELECT n * 7 AS k FROM generate_series(1, 20) AS n;
CREATE TABLE one AS SELECT 7 AS k;
VACUUM ANALYZE sales, single, few, one;

SET parallel_setup_cost = 100;
SET min_parallel_table_scan_size = 0;
SET plan_cache_mode = force_generic_plan;

-- The nodes of a plan from the top down, without Result nodes.
CREATE FUNCTION shape(query text) RETURNS jsonb LANGUAGE sql AS $$
	SELECT jsonb_agg(concat_ws(' ', node ->> 'Node Type', node ->> 'Parallel Aware',
		node ->> 'Relation Name', node ->> 'Index Name'))
	FROM jsonb_path_query(plan(query), 'strict $.** ? (@."Node Type" != "Result")') AS node
$$;

PREPARE by_product (int) AS SELECT count(*) FROM sales WHERE product = $1;
PREPARE by_both (int, int) AS SELECT count(*) FROM sales WHERE customer = $1 AND product = $2;
PREPARE by_either (int, int) AS SELECT count(*) FROM sales WHERE customer = $1 OR product = $2;
PREPARE by_hot (int) AS SELECT count(*) FROM sales WHERE hot = $1;
PREPARE by_list (int[]) AS SELECT count(*) FROM sales WHERE id = ANY ($1);
PREPARE in_single (int) AS SELECT count(*) FROM single WHERE id = $1;
PREPARE by_id (int) AS SELECT count(*) FROM sales WHERE id = $1;

CREATE TABLE cases AS
SELECT name, query, shape(query) FROM (VALUES
	('parameter', 'EXECUTE by_product (5)'),
	('parameter beside a btree', 'EXECUTE by_both (5, 5)'),
	('parameter or a btree', 'EXECUTE by_either (5, 5)'),
	('parameter, one common value', 'EXECUTE by_hot (0)'),
	('array parameter', 'EXECUTE by_list (''{1, 4000}'')'),
	('parameter, one table', 'EXECUTE in_single (5)'),
	('present constant', 'SELECT count(*) FROM sales WHERE product = 5'),
	('absent constant beside a btree', 'SELECT count(*) FROM sales WHERE customer = 5 AND product = -5'),
	('absent or present constant', 'SELECT count(*) FROM single WHERE id = -5 OR product = 5'),
	('subquery', 'SELECT count(*) FROM sales WHERE product = (SELECT 5)'),
	('subquery beside a btree', 'SELECT count(*) FROM sales WHERE customer = 5 AND product = (SELECT 5)'),
	('two filters', 'SELECT count(*) FROM single WHERE id = (SELECT 5) AND product = (SELECT 5)'),
	('join', 'SELECT count(*) FROM few JOIN sales ON product = k'),
	('join on a distinct key', 'SELECT count(*) FROM few JOIN sales ON id = k'),
	('join to one row', 'SELECT count(*) FROM one JOIN single ON id = k'),
	('join by a btree', 'SELECT count(*) FROM one JOIN sales ON customer = k WHERE product = -5'),
	('anti join', 'SELECT count(*) FROM few WHERE NOT EXISTS (SELECT FROM sales WHERE id = k)'),
	('subplan', 'SELECT count(*) FROM few WHERE k = 0 OR EXISTS (SELECT FROM sales WHERE id = k)'),
	('limit', 'SELECT product FROM sales WHERE product = (SELECT 5) LIMIT 1'),
	('long list', format('SELECT count(*) FROM sales WHERE id = ANY (%L)', keys(-1000, -1)::int[])),
	('two lists', format('SELECT count(*) FROM single WHERE hot = ANY (%1$L) AND day = ANY (%1$L)',
		keys(-100, -1)::int[]))
) AS cases (name, query);

CREATE FUNCTION answer(query text, OUT answer bigint) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE query INTO answer;
END $$;
ALTER TABLE cases ADD answer bigint;
UPDATE cases SET answer = answer(query);
SELECT nodes('EXECUTE by_id (5)', '@."Node Type" == "Gather"') AS gathers;

CREATE INDEX ON sales USING bloomfilter (id);
CREATE INDEX ON sales USING bloomfilter (product);
CREATE INDEX ON sales USING bloomfilter (hot);
CREATE INDEX ON single USING bloomfilter (id);
CREATE INDEX ON single USING bloomfilter (product);
CREATE INDEX single_pair ON single USING bloomfilter (hot, day);

SELECT name, shape(query) = shape AS same_plan, answer(query) = answer AS same_answer,
	shape::text ~ 'Gather' AS parallel
FROM cases ORDER BY name COLLATE "C";

-- A btree lookup of a few rows is too quick to be worth a gate.
SELECT nodes('EXECUTE by_both (5, 5)', 'exists(@."One-Time Filter")') AS gates;

-- A key that is in few partitions needs no workers, and only its partition is read.
CREATE FUNCTION scans_run(query text) RETURNS bigint LANGUAGE sql AS $$
	SELECT count(*) FROM jsonb_path_query(plan(query, 'ANALYZE'),
		'strict $.** ? (@."Node Type" == "Seq Scan" && @."Actual Loops" > 0)')
$$;
SELECT nodes('EXECUTE by_id (5)', '@."Node Type" == "Gather"') AS gathers,
	scans_run('EXECUTE by_id (5)') AS present, scans_run('EXECUTE by_id (-5)') AS absent;

-- Gates work in parallel workers too.
SELECT scans_run('EXECUTE in_single (5)') AS present, scans_run('EXECUTE in_single (-5)') AS absent;

-- A gate makes no more probes than the scan is worth.
PREPARE list_in_single (int[]) AS SELECT count(*) FROM single WHERE id = ANY ($1);
SELECT length, scans_run(format('EXECUTE list_in_single (%L)', keys(-length, -1))) AS scans
FROM unnest('{10, 2000}'::int[]) AS length;
CREATE FUNCTION index_pages_read(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
	before bigint = pg_stat_get_xact_blocks_fetched('single_pair'::regclass);
BEGIN
	EXECUTE query;
	RETURN pg_stat_get_xact_blocks_fetched('single_pair'::regclass) - before;
END $$;
SELECT index_pages_read(query) AS pages FROM cases WHERE name = 'two lists';

-- A cached plan that counted on an absent key gets its workers once the key has arrived.
PREPARE awaited AS SELECT count(*) FROM single WHERE id = -1;
SELECT nodes('EXECUTE awaited', '@."Node Type" == "Gather"') AS gathers;
INSERT INTO single (id) VALUES (-1);
SELECT nodes('EXECUTE awaited', '@."Node Type" == "Gather"') AS gathers;
