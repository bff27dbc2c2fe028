-- Generated joins give the same answers with filters off, on and forced. For other seeds:
--   scripts/with-server psql -v first=1000 -v last=2000 -f sql/join_generated.sql
\i test/join_setup.sql
\i test/join_generator.sql

\if :{?first}
\else
\set first 1
\set last 80
\endif

CALL prefer_workers(0);
\set ECHO none
SELECT format('CALL try(%s)', seed) FROM generate_series(:first, :last) AS seed \gexec
\set ECHO all

TABLE changed_answers;

-- Probes answer as the comparisons that they stand for. The plans differ, and so may the rows that a
-- division meets.
SELECT seed, t.answer, plain.answer AS expected, t.settings, t.query
FROM trials t JOIN trials plain USING (seed)
WHERE plain.mode = 'plain' AND t.mode = 'off' AND t.answer <> plain.answer
	AND 'ERROR: division by zero' NOT IN (t.answer, plain.answer);

-- Each of these occurs in a query that ran without an error.
SELECT feature, EXISTS (SELECT FROM trials WHERE plan IS NOT NULL AND query || settings::text ~ pattern) AS occurs
FROM (VALUES ('risky key', '/ \([lr]\.'), ('risky condition', '1 / \(i'), ('guarded probe', '<<unknown'),
	('outer aggregate', 'FILTER'), ('nullable probe', 'seen'), ('sixth execution', '\$1.*"auto"')) AS features (feature, pattern);

-- That means something only if the queries find rows, and filters remove some.
CREATE VIEW filtered AS SELECT * FROM trials WHERE has(plan, '@."Rows Removed" > 0');
SELECT avg((answer ~ '[1-9]')::integer) > 0.8 AS most_find_rows FROM trials;
SELECT mode, count(*) > (:last - :first) * CASE mode WHEN 'on' THEN 0.15 ELSE 0.5 END AS often_filtered
FROM filtered GROUP BY mode ORDER BY mode;

-- Each of these occurs in a join whose own filter removed rows.
CREATE TABLE filtering_joins AS
SELECT node
FROM filtered, jsonb_path_query(plan, 'strict $.** ? (@."Node Type" == "Hash Join")') AS node
WHERE EXISTS (SELECT FROM filters(node) WHERE removed > 0 AND to_jsonb(number) =
	jsonb_path_query_first(node, '$.Plans[*] ? (@."Node Type" == "Hash").Plans[*]."Bloom Join Filter"'));

SELECT feature, EXISTS (SELECT FROM filtering_joins WHERE node @@ condition::jsonpath) AS occurs
FROM (VALUES
	('inner join', '$."Join Type" == "Inner"'),
	('semi join', '$."Join Type" like_regex "Semi"'),
	('right join', '$."Join Type" == "Right"'),
	('several keys', '$."Hash Cond" like_regex " AND "'),
	('collation', '$."Hash Cond" like_regex "ci|nocase"'),
	('batches', '$.Plans[*]."Hash Batches" > 1'),
	('Parallel Hash', '$."Parallel Aware" == true'),
	('table rebuilt', '$."Parallel Aware" == false && $.Plans[*] ? (@."Node Type" == "Hash")."Actual Loops" > 3'),
	('table reused', '$."Actual Loops" > 3 && $.Plans[*] ? (@."Node Type" == "Hash")."Actual Loops" == 1'),
	('partitions', '$.Plans[*]."Node Type" == "Append"'),
	('join beneath', '$.Plans[*]."Node Type" == "Hash Join"'),
	('join beneath the Hash', '$.Plans[*].Plans[*] ? (exists (@."Bloom Join Filter")).Plans[*]."Node Type" == "Hash Join"')
) AS features (feature, condition);
