-- Filters on the rows that a merge join takes as they come.
\i test/join_setup.sql
CREATE TABLE fact AS
SELECT id, nullif(id % 1000, 999) AS a, lpad((id % 1000)::text, 3, '0') AS label FROM generate_series(0, 29999) AS id;
CREATE TABLE dim AS SELECT k::bigint, lpad(k::text, 3, '0') AS name, k % 10 AS tenth FROM generate_series(0, 998) AS k;
CREATE INDEX ON fact (a);
CREATE INDEX ON fact (label);
VACUUM ANALYZE fact, dim;
SET enable_hashjoin = off;
SET enable_nestloop = off;
SET bloomfilter.join_filters = force;

-- The division fails for the key 700. The join stops at 501, the first key past its last, 500. With
-- a filter it must stop there too, and each window must keep all of its 30 rows.
CREATE FUNCTION windowed(key text, other text, condition text) RETURNS text LANGUAGE sql AS $$
	SELECT format('SELECT count(*), sum(x) FROM dim JOIN (SELECT %1$s, 30 / (count(*) OVER (PARTITION BY %1$s) / 30) AS x
		FROM fact WHERE 1 / (id %% 1000 <> 700)::integer > 0) s ON %1$s = %2$s WHERE %3$s', key, other, condition)
$$;
SET enable_seqscan = off;
SELECT key, condition, answer, filtered
FROM (VALUES ('a', 'k'), ('label', 'name')) AS keys (key, other),
	unnest(ARRAY['tenth = 0 AND k <= 500', 'tenth = 0 AND k + 0 <= 500', 'k < 0']) AS condition,
	compare(windowed(key, other, condition));

-- The filter reads no further than one batch past that key.
SELECT tested BETWEEN 501 * 30 AND 520 * 30 AS stops_early, removed = 450 * 30 AS removes_the_rest
FROM filters(analyzed(windowed('a', 'k', 'tenth = 0 AND k <= 500')));

-- Rows that are sorted first are all read anyway, so any filter will do.
SET enable_seqscan = on;
SELECT answer, filtered FROM compare('SELECT count(*) FROM fact JOIN dim ON id = k WHERE tenth = 0 AND k + 0 < 500');

-- But not beneath an aggregate. It would skip the group 501, at which the join stops, and compute 510.
SET enable_hashagg = off;
SET enable_indexscan = off;
SELECT condition, answer, filtered
FROM unnest(ARRAY['k <= 500', 'k + 0 <= 500']) AS condition,
	compare('SELECT count(*), sum(x) FROM dim JOIN (SELECT a, 1 / (min(id) <> 510)::integer AS x FROM fact GROUP BY a) s
		ON a = k WHERE tenth = 0 AND ' || condition);

-- The planner drops a condition that a partial index implies. The key scan must have it, or its last key would be 990.
RESET enable_hashagg;
RESET enable_indexscan;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
CREATE TABLE partial AS SELECT k, k <= 500 AS is_live FROM generate_series(0, 998, 10) AS k WHERE k <= 500 OR k > 900;
CREATE UNIQUE INDEX ON partial (k) WHERE is_live;
ANALYZE partial;
SELECT * FROM verify('SELECT count(*) FROM fact WHERE a IN (SELECT k FROM partial WHERE is_live) AND 1 / (a <> 910)::integer > 0',
	'{key scan}');
