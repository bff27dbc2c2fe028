-- When the planner uses a bloomfilter index, and what a scan then reads.
\i test/setup.sql
SET max_parallel_workers_per_gather = 0;

CREATE TABLE events (day int, id bigint, tag text) PARTITION BY LIST (day);
SELECT format('CREATE TABLE events_%s PARTITION OF events FOR VALUES IN (%1$s)', day)
FROM generate_series(0, 4) AS day \gexec
INSERT INTO events SELECT n % 5, n, 'tag' || n FROM generate_series(1, 25000) AS n;
CREATE INDEX events_id ON events USING bloomfilter (id);
VACUUM ANALYZE events;

-- The rows that a query returns, the filters that it asks by bitmap scans and by gates, and the
-- tables whose rows it looks at.
CREATE FUNCTION run(query text, OUT rows int, OUT bitmaps bigint, OUT gates bigint,
	OUT tables_read text)
LANGUAGE sql AS $$
	SELECT (top -> 'Actual Rows')::numeric,
		(SELECT count(DISTINCT name) FROM jsonb_path_query(top, 'strict $.**."Index Name"') AS name
			JOIN pg_class AS c ON c.oid = (name #>> '{}')::regclass
			JOIN pg_am AS a ON a.oid = relam AND amname = 'bloomfilter'),
		(SELECT count(*) FROM jsonb_path_query(top,
			'strict $.**."One-Time Filter" ? (@ like_regex "bf_index_gate")')),
		(SELECT string_agg(name #>> '{}', ', ' ORDER BY name) FROM jsonb_path_query(top,
			'strict $.** ? (@."Lossy Heap Blocks" > 0 || @."Exact Heap Blocks" > 0 ||
				@."Node Type" like_regex "^(Seq|Index) Scan" && @."Actual Loops" > 0)."Relation Name"')
			AS name)
	FROM plan(query, 'ANALYZE') AS top
$$;

-- A partition that has a known key is scanned directly. For other keys its filter decides.
SELECT condition, result.* FROM (VALUES
	('id = -1'), ('id = 7'), ('7 = id'), ('id = (SELECT 7)'), ('id = (SELECT NULL::int)'),
	('id IN (-1, -2)'), ('id IN (-1, 7, 8, NULL)'), ('id = ANY (ARRAY(SELECT 7 UNION SELECT -1))'),
	('id = ANY (ARRAY(SELECT 1 WHERE false))'), ('id = ANY ((SELECT NULL::int[])::int[])'),
	('id = ANY (''{{-1, 7}, {NULL, 12}}'')'), ('id = (SELECT 7) OR id = (SELECT 8)'),
	('id IN (7, 8) AND id = (SELECT 8)'), ('id = -1 AND tag > '''''), ('id < 2'), ('id IS NULL'),
	('(SELECT 7) = id'), ('id = (SELECT 7) OR tag = ''tag8'''), ('id = ALL (ARRAY(SELECT 1 WHERE false))'),
	('id = (SELECT 7) OR id = 8 AND tag > '''''), ('id = 7 + (random() * 0)::int'), ('id = day'),
	('id = length(current_setting(''jit''))')
) AS cases (condition), run('SELECT * FROM events WHERE ' || condition) AS result;

-- Where rows are hidden, a key of theirs gets the plan of an absent one.
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM events WHERE day = 0 OR tag = '';
CREATE ROLE regress_bf_tenant;
GRANT USAGE ON SCHEMA scratch TO regress_bf_tenant;
GRANT SELECT ON events, barrier TO regress_bf_tenant;
CREATE POLICY first_day ON events USING (day = 0 OR tag = '');
ALTER TABLE events ENABLE ROW LEVEL SECURITY;
SET ROLE regress_bf_tenant;
SELECT source, key, bitmaps, gates
FROM unnest('{events, barrier}'::text[]) AS source, unnest('{7, -1}'::int[]) AS key,
	run(format('SELECT * FROM %s WHERE id = %s', source, key))
ORDER BY source, key;
CALL fails($$SELECT bf_index_gate('events_2_id_idx', 1, 0, 7)$$);
RESET ROLE;
DROP OWNED BY regress_bf_tenant;
DROP ROLE regress_bf_tenant;

-- A gate probes again for each outer row.
CREATE TABLE wide AS SELECT n AS id FROM generate_series(1, 25000) AS n;
CREATE INDEX ON wide USING bloomfilter (id);
ANALYZE wide;
SELECT k, (SELECT count(*) FROM wide WHERE id = k) FROM (VALUES (7), (-1), (8), (NULL)) AS v (k);
SELECT nodes('SELECT (SELECT count(*) FROM wide WHERE id = k) FROM (VALUES (7), (-1)) AS v (k)',
	'@."One-Time Filter" like_regex "bf_index_gate"') AS gates;

-- Cursors and aggregates work through a gate.
BEGIN;
DECLARE gated SCROLL CURSOR FOR SELECT * FROM wide WHERE id IN ((SELECT 7), (SELECT 8));
FETCH ALL gated;
FETCH BACKWARD gated;
DELETE FROM wide WHERE CURRENT OF gated RETURNING id;
ROLLBACK;
SELECT bf_agg(id) @> 7 AS has_its_key, bf_agg(id) @> 8 AS has_another FROM wide WHERE id = (SELECT 7);

-- With sequential scans disabled, a bitmap scan serves any key.
SET enable_seqscan = off;
SELECT * FROM run('SELECT * FROM events WHERE id = (SELECT 7)');
SELECT * FROM run('SELECT * FROM (VALUES (7), (-1), (8)) AS v (k), '
	'LATERAL (SELECT FROM events WHERE id = k OFFSET 0) AS e');
RESET enable_seqscan;

-- A role that may not execute the gate's function gets no error.
BEGIN;
REVOKE EXECUTE ON FUNCTION bf_index_gate FROM PUBLIC;
SELECT * FROM run('SELECT * FROM wide WHERE id = (SELECT -1)');
ROLLBACK;

-- A plan that was made while the key was absent finds it later.
PREPARE constant AS SELECT day FROM events WHERE id = -1;
EXECUTE constant;
INSERT INTO events VALUES (3, -1);
EXECUTE constant;
SELECT * FROM run('EXECUTE constant');
SET plan_cache_mode = force_generic_plan;
PREPARE generic (bigint) AS SELECT day FROM events WHERE id = $1;
SELECT * FROM run('EXECUTE generic (9)');
RESET plan_cache_mode;

-- Each use counts in the statistics, so that the index does not look idle.
BEGIN;
SELECT pg_stat_get_xact_numscans('events_0_id_idx'::regclass) AS before \gset
EXECUTE constant;
SELECT bf_index_contains('events_id', -2);
SELECT pg_stat_get_xact_numscans('events_0_id_idx'::regclass) - :before AS scans;
COMMIT;

-- One table, whose filter never displaces a btree or a hash index.
CREATE TABLE plain AS SELECT * FROM events;
CREATE INDEX plain_id ON plain USING bloomfilter (id);
ANALYZE plain;
SELECT * FROM run('SELECT * FROM plain WHERE id = -5');
SELECT * FROM run('SELECT * FROM plain WHERE id = (SELECT -5)');
CREATE VIEW uses AS
SELECT condition, gates, jsonb_path_query_array(plan(query), 'strict $.**."Index Name"') AS indexes
FROM (VALUES ('id = -5'), ('id = 5'), ('id IN (-5, -6)'), ('id = (SELECT 5)')) AS cases (condition),
	concat('SELECT * FROM plain WHERE ', condition) AS query, run(query);
CREATE INDEX rival ON plain (id, day);
TABLE uses;
DROP INDEX rival;
CREATE INDEX rival ON plain USING hash (id);
TABLE uses;
DROP INDEX rival;

-- A btree that cannot serve the lookup does not count.
CREATE INDEX rival ON plain (id) WHERE day = 1;
TABLE uses;
DROP INDEX rival, plain_id;

-- A key of several columns needs a condition on each.
CREATE INDEX plain_id_and_tag ON plain USING bloomfilter (id, tag);
SELECT condition, result.* FROM (VALUES
	('id = 7 AND tag = ''tag8'''), ('id = (SELECT 7) AND tag = ''tag7'''),
	('id IN (7, 8) AND tag IN (''tag9'', ''x'')'), ('id IN (7, 8) AND tag = (SELECT ''tag8'')'),
	('id = 7'), ('tag = ''tag7'''), ('id = (SELECT 7) AND (tag = ''tag8'' OR tag = ''x'')')
) AS cases (condition), run('SELECT * FROM plain WHERE ' || condition) AS result;
SET enable_seqscan = off;
SELECT tag FROM plain WHERE id = 7;
RESET enable_seqscan;
DROP INDEX plain_id_and_tag;

-- A partial index serves the queries that imply its predicate.
CREATE INDEX plain_id ON plain USING bloomfilter (id) WHERE day = 1;
SELECT * FROM run('SELECT * FROM plain WHERE id = 7 AND day = 1');
SELECT * FROM run('SELECT * FROM plain WHERE id = 7');
SELECT * FROM run('SELECT * FROM plain WHERE id = (SELECT 7)');

-- Updates and deletes.
SELECT * FROM run('UPDATE events SET id = -9, day = 0 WHERE id = (SELECT 7) RETURNING id');
SELECT * FROM run('DELETE FROM events WHERE id = (SELECT -9) RETURNING id');
