-- What EXPLAIN shows of join filters.
\i test/join_setup.sql
\i test/join_tables.sql
SET bloomfilter.join_filters = force;
SET join_collapse_limit = 1;
SET max_parallel_workers_per_gather = 0;
\set star 'SELECT count(*) FROM fact JOIN dim x ON a = x.k JOIN dim y ON b = y.k WHERE x.tenth = 0 AND y.k < 50'

-- A number ties each of the scan's filters to its join.
SELECT * FROM filters(plan(:'star'));
SELECT j ->> 'Hash Cond' AS condition, collector -> 'Bloom Join Filter' AS number, collector ->> 'Bloom Keys' AS keys
FROM jsonb_path_query(plan(:'star'), 'strict $.** ? (@."Node Type" == "Hash Join")') AS j,
	jsonb_path_query(j, '$.Plans[1].Plans[0] ? (@."Custom Plan Provider" == "Bloom Collect")') AS collector
ORDER BY number;

-- The counters account for every row of the table.
SELECT analyzed(:'star') AS star_plan \gset
SELECT * FROM filters(:'star_plan');
SELECT (scan -> 'Actual Rows')::numeric + (SELECT sum(removed) FROM filters(scan)) = 30000 AS adds_up
FROM jsonb_path_query(:'star_plan', 'strict $.** ? (@."Relation Name" == "fact")') AS scan;

CREATE FUNCTION lines(options text, query text, pattern text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	line text;
BEGIN
	FOR line IN EXECUTE format('EXPLAIN (COSTS OFF, %s) %s', options, query) LOOP
		RETURN QUERY SELECT trim(m[1]) FROM regexp_matches(line, pattern, 'g') AS m;
	END LOOP;
END $$;
SELECT lines('ANALYZE, TIMING OFF', :'star', '(Bloom (?:Scan|Collect|Join.*)|Size: .*|Rows (?:Tested|Removed): .*|Switched.*)');
SELECT lines('FORMAT XML', :'star', '<Bloom-Keys>.*?</Bloom-Keys>');
SELECT lines('FORMAT YAML', :'star', 'Bloom Keys: "[^"]*"');

-- Several keys, and an expression on the inner side.
SELECT lines('VERBOSE', 'SELECT id FROM fact JOIN dim ON a = k + 1 AND c = tenth WHERE k < 5', 'Bloom Join.*');

-- A filter that never ran.
SELECT * FROM filters(analyzed('SELECT FROM fact JOIN dim ON a = k LIMIT 0'));

-- Counters are summed over loops.
SELECT tested, removed BETWEEN 89000 AND 3 * 29700 AS removed_most
FROM filters(analyzed('SELECT (SELECT count(*) FROM fact JOIN dim ON a = k WHERE k / 10 = p) FROM generate_series(1, 3) p'));

-- A query is not compiled for rows that its filters should remove, but still for those that match.
CREATE FUNCTION is_compiled(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
	explained json;
BEGIN
	EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO explained;
	RETURN explained -> 0 -> 'JIT' IS NOT NULL;
END $$;
CREATE TABLE every_a AS SELECT DISTINCT a AS k FROM fact;
ANALYZE every_a;
SELECT (plan('SELECT FROM fact') ->> 'Total Cost')::numeric AS scan_cost \gset
SET jit = on;
SET jit_above_cost = :scan_cost;
SELECT is_compiled('SELECT count(*) FROM fact JOIN dim ON a = k WHERE k < 5') AS selective,
	is_compiled('SELECT count(*) FROM fact JOIN every_a ON a = k') = pg_jit_available() AS all_matching;

-- The same holds for a probe in the query, and for a build.
SELECT (plan('SELECT FROM fact') ->> 'Total Cost')::numeric / 2 AS scan_cost \gset
SET jit_above_cost = :scan_cost;
SELECT is_compiled('SELECT count(*) FROM fact WHERE filter_of(1, 5) @> a') AS selective,
	is_compiled('SELECT count(*) FROM fact WHERE filter_of(0, 999) @> a') = pg_jit_available() AS all_passing,
	is_compiled('SELECT bf_agg(a) FROM fact') AS build,
	is_compiled('SELECT bf_agg(a) FROM fact WHERE b > 0') = pg_jit_available() AS build_with_condition;

-- From 18 on, EXPLAIN marks disabled nodes. Those are the two scans, and nothing above them.
SET enable_seqscan = off;
SELECT nodes('SELECT count(*) FROM fact JOIN dim ON a = k', '@.Disabled == true && !exists (@."Relation Name")') AS others_disabled,
	nodes('SELECT count(*) FROM fact JOIN dim ON a = k', '@."Custom Plan Provider" == "Bloom Collect"') AS collectors;
