-- A guard gives the last answer again while the key stays the same.
\i test/join_setup.sql
CREATE TABLE fact AS SELECT id, nullif(id / 10, 7) AS a, (id / 10)::text AS label FROM generate_series(0, 2999) AS id;
CREATE TABLE dim AS SELECT k, k::text AS name, k AS copy, k % 2 AS half FROM generate_series(0, 199) AS k;
CREATE UNIQUE INDEX ON dim (k);
CREATE UNIQUE INDEX ON dim (name);
CREATE INDEX ON dim (copy);
ANALYZE fact, dim;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_memoize = off;
SET enable_material = off;
SET bloomfilter.join_filters = force;

CREATE FUNCTION repeats(query text) RETURNS numeric LANGUAGE sql AS $$
	SELECT sum(n::numeric) FROM jsonb_path_query(analyzed(query), 'strict $.**."Answers Repeated"', silent => true) AS n
$$;

-- 199 keys have ten rows each. Only the keys of a unique index are repeated with their row, and only
-- integers. Any lookup that found nothing is repeated, unless it also depends on the row's id.
SELECT condition, answer, repeats(query)
FROM unnest(ARRAY['a = k', 'label = name', 'a = copy', 'a = copy AND half + 0 = 0', 'a = k AND (id + k) % 2 = 0']) AS condition,
	concat('SELECT count(k), sum(id * k) FROM fact LEFT JOIN dim ON ', condition) AS query, compare(query);

-- Nor is an answer repeated after another parameter has changed.
SELECT answer FROM compare($$SELECT array_agg((SELECT count(k) FROM fact LEFT JOIN dim ON a = k AND half = p WHERE id < 10))
	FROM unnest('{0, 1, 1, 0}'::integer[]) AS p$$);

-- This snapshot can show two rows with one unique key, so there only empty answers are repeated.
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT repeats('SELECT count(k) FROM fact LEFT JOIN dim ON a = k');
COMMIT;
