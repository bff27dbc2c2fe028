-- Generated statements on tables with indexes give the same answers with filters off, on and forced.
-- For other seeds:
--   scripts/with-server psql -v first=1000 -v last=2000 -f sql/join_generated_indexes.sql
\i test/join_setup.sql
\i test/join_generator.sql

\if :{?first}
\else
\set first 1
\set last 90
\endif

CALL add_indexes();
VACUUM ANALYZE large, medium, small, parted;
CALL prefer_workers(0);
SET min_parallel_index_scan_size = 0;
\set ECHO none
SELECT format('CALL try(%s)', seed) FROM generate_series(:first, :last) AS seed \gexec
\set ECHO all
RESET ALL;
SET search_path = scratch, public;

TABLE changed_answers;

-- That means something only if the statements run and find rows, and each piece removes some.
SELECT avg((answer ~ '[1-9]' AND answer NOT LIKE 'ERROR%')::integer) > 0.7 AS most_find_rows FROM trials;
CREATE TABLE ran AS SELECT *, pieces(plan) FROM trials WHERE plan IS NOT NULL;
SELECT piece, EXISTS (SELECT FROM ran WHERE piece = ANY (pieces)) AS removes_rows
FROM unnest('{guard, key scan, chained key scan, collector, row filter, page scan, index scan, bitmap scan,
	expression key, batched condition}'::text[]) AS piece;
SELECT bool_or(has_costed_path) AS costed_path FROM ran;

-- Each of these occurs in a statement from which a join filter removed rows.
DELETE FROM ran WHERE NOT pieces && '{key scan, collector}';
SELECT node, EXISTS (SELECT FROM ran WHERE has(plan, format('@."Node Type" == "%s"', node))) AS occurs
FROM unnest('{Nested Loop, Merge Join, Memoize, Index Only Scan, Append, Gather, LockRows, CTE Scan}'::text[]) AS node;
SELECT operation, EXISTS (SELECT FROM ran WHERE has(plan, format('@.Operation == "%s"', operation))) AS occurs
FROM unnest('{Insert, Update, Delete}'::text[]) AS operation;
SELECT kind, EXISTS (SELECT FROM ran WHERE has(plan, format('@."Join Type" == "%s" && exists (@.Plans[*] ?
	(@."Custom Plan Provider" == "Bloom Guard" && @."Rows Removed" > 0))', kind))) AS is_guarded
FROM unnest('{Inner, Left, Semi, Anti}'::text[]) AS kind;
