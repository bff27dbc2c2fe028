-- A Bloom Scan that reads an index scan's tuples in batches.
\i test/join_setup.sql
SET temp_buffers = 100;
SET bloomfilter.join_filters = force;
SET max_parallel_workers_per_gather = 0;
CALL use_only('nestloop', 'indexscan');
SET enable_sort = off;

-- Under a MergeAppend, all partitions hold their pins at once. Six for each would be too many here.
CREATE TEMPORARY TABLE scattered (id integer, position integer, padding char(900)) PARTITION BY HASH (id);
DO $$
BEGIN
	FOR i IN 0..39 LOOP
		EXECUTE format('CREATE TEMPORARY TABLE scattered_%1$s PARTITION OF scattered FOR VALUES WITH (MODULUS 40, REMAINDER %1$s)', i);
	END LOOP;
END $$;
INSERT INTO scattered SELECT id, hashint4(id), '' FROM generate_series(1, 4000) AS id;
CREATE INDEX ON scattered (position);
ANALYZE scattered;
\set merged 'SELECT count(*), sum(id) FROM (SELECT id FROM scattered ORDER BY position OFFSET 0) AS s'
SELECT nodes(:'merged', '@."Node Type" == "Merge Append"') AS merge_appends,
	nodes(:'merged', '@."Custom Plan Provider" == "Bloom Scan"') AS bloom_scans;
:merged;
DROP TABLE scattered;

-- A batched condition keeps its comparand over rescans, but only until a parameter of it changes.
CREATE TABLE numbers AS SELECT n, n % 10 AS digit, (n % 10)::text AS word FROM generate_series(0, 9999) AS n;
CREATE INDEX ON numbers (n);
ANALYZE numbers;
SELECT has(plan(query), 'exists (@."Batched Filter")') AS is_batched, answer_of(query) FROM (
	SELECT format($$
		SELECT string_agg((
			SELECT sum((SELECT count(*) FROM numbers WHERE n >= start AND n < start + 100 AND %s))
			FROM generate_series(0, 200, 100) AS start)::text, ' ')
		FROM generate_series(1, 4) AS most$$, condition)
	FROM unnest(ARRAY[
		'digit < most',
		'word < most::text',
		'digit = ANY (ARRAY(SELECT generate_series(1, most)))',
		'digit < most + start / 100 - 1']) AS condition
) AS s (query);
