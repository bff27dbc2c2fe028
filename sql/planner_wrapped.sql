-- With SET or SECURITY DEFINER the server calls a function through a wrapper. Nothing else changes.
\i test/setup.sql

SET max_parallel_workers_per_gather = 0;
CREATE TABLE t AS SELECT generate_series(1, 1000) AS k;
CREATE TABLE stored AS SELECT f, f::bytea AS b FROM filter_of(1, 10, bf_create(2e4, 1e-9)) AS f;
ANALYZE t, stored;
CREATE FUNCTION made() RETURNS bloomfilter LANGUAGE plpgsql STABLE AS 'BEGIN RETURN f || f FROM stored; END';

-- Every query counts ten.
CREATE VIEW outcomes AS
SELECT name, outcome(query), jsonb_path_query_array(plan(query), 'strict $.**."Custom Plan Provider"') AS nodes,
	plan(query) AS plan
FROM (VALUES
	('@>', 'SELECT count(*) FROM t WHERE (SELECT f FROM stored) @> k'),
	('<@', 'SELECT count(*) FROM t WHERE k <@ made()'),
	('by rows', 'SELECT count(*) FROM t WHERE k + 0 <@ made()'),
	('bytea', 'SELECT count(*) FILTER (WHERE bf_contains(b, k)) FROM t, stored'),
	('batch', 'SELECT count(*) FROM t WHERE (bf_contains_each(made(), ARRAY[k]))[1]'),
	('aggregate', 'SELECT 10 * (bf_agg(k) @> 1000)::integer FROM t'),
	('estimate', 'SELECT count(*) FROM t WHERE (SELECT bf_agg(k, 1000) FROM t WHERE k <= 10) @> k'),
	('materialized', 'SELECT 1000 - count(*) FROM t WHERE NOT EXISTS (SELECT FROM made() AS f WHERE f @> k)')
) AS v (name, query);
CREATE TABLE plain AS TABLE outcomes;
SELECT name, outcome, nodes FROM plain;

CREATE PROCEDURE alter_all(action text) LANGUAGE plpgsql AS $$
DECLARE
	function regprocedure;
BEGIN
	FOR function IN SELECT oid FROM pg_proc WHERE probin LIKE '%bloomfilter' LOOP
		EXECUTE format('ALTER FUNCTION %s %s', function, action);
	END LOOP;
END $$;

BEGIN;
CALL alter_all('SET search_path = ''''');
SELECT count(*) > 50 AS altered FROM pg_proc WHERE probin LIKE '%bloomfilter' AND proconfig IS NOT NULL;
TABLE outcomes EXCEPT TABLE plain;
ROLLBACK;

BEGIN;
CALL alter_all('SECURITY DEFINER');
TABLE outcomes EXCEPT TABLE plain;
CALL prefer_workers(2);
SELECT bf_agg(k, 1000) = filter_of(1, 1000, bf_create(1000)) AS by_pages,
	(SELECT bf_agg(k + 0, 1000) FROM t) = filter_of(1, 1000, bf_create(1000)) AS by_rows
FROM t;
ROLLBACK;
