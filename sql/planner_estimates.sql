-- Row estimates for probes.
\i test/setup.sql

SET max_parallel_workers_per_gather = 0;

-- Small enough that ANALYZE reads every row. Half of `skewed` is 0, and half of `sparse` is NULL.
CREATE TABLE t AS
SELECT k, k % 2 * k AS skewed, nullif(k % 2, 0) * k AS sparse, 'key ' || k AS word
FROM generate_series(1, 20000) AS k;
CREATE TABLE wanted AS SELECT generate_series(1, 6000) AS k;
CREATE TABLE kept AS SELECT filter_of(1, 10) AS f;
ANALYZE t, wanted, kept;

CREATE FUNCTION estimate(condition text) RETURNS numeric LANGUAGE sql AS $$
	SELECT (plan('SELECT FROM t WHERE ' || condition) ->> 'Plan Rows')::numeric
$$;

-- Within 30% of the true count, or half a percent of the table.
SELECT condition, abs(estimate(condition) - actual) <= greatest(0.3 * actual, 100) AS close
FROM unnest(ARRAY[
	'filter_of(1, 1000) @> k',
	'k <@ filter_of(1, 15000)',
	'bf_contains(filter_of(1, 1000), k)',
	'NOT filter_of(1, 15000) @> k',
	'filter_of(1, 1000, bf_create(fpr => 0.4)) @> k',
	'filter_of(1, 100000, bf_create(bits => 256)) @> k',
	'filter_of(100001, 115000) @> k',
	'bf_create() @> k',
	'filter_of(0, 0) @> skewed',
	'filter_of(1, 1) @> skewed',
	'filter_of(1, 20000) @> sparse',
	'bf_add_all(bf_create(), ARRAY[''key 1'']) @> word',
	'(SELECT bf_agg(k) FROM wanted) @> k',
	'(SELECT bf_agg(k) FROM wanted WHERE k <= 1000) @> k',
	'(SELECT bf_agg(w.k) FROM wanted AS w JOIN t USING (k)) @> k',
	'(SELECT bf_agg(k, NULL, 0.4) FROM wanted) @> k',
	'(SELECT bf_agg(k, bf_create(fpr => 0.4)) FROM wanted) @> k'
]) AS condition, CAST(outcome('SELECT count(*) FROM t WHERE ' || condition) AS numeric) AS actual;

-- A filter that the planner cannot see passes a tenth of the keys.
SELECT estimate('(SELECT f FROM kept) @> k') AS subquery, estimate('(SELECT f FROM kept) @> sparse') AS half_null,
	estimate('(SELECT bf_agg(1)) @> k') AS no_table, plan('SELECT FROM t, kept WHERE f @> k') -> 'Plan Rows' AS joined;

-- Planning raises no error about a key: most words are no numbers, and a point is no key.
SELECT estimate('filter_of(1, 10) @> word') > 0 AS text, estimate('filter_of(1, 10) @> point(k, k)') > 0 AS point;

-- The statistics of rows that a policy hides are not probed.
CREATE ROLE regress_bf_reader;
GRANT USAGE ON SCHEMA scratch TO regress_bf_reader;
GRANT SELECT ON t TO regress_bf_reader;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY odd ON t USING (k % 2 < 2);
SET ROLE regress_bf_reader;
SELECT estimate('filter_of(0, 0) @> skewed') = estimate('filter_of(1, 1) @> skewed') AS alike;
RESET ROLE;
DROP OWNED BY regress_bf_reader;
DROP ROLE regress_bf_reader;

-- A probe with a row costs more than one with an integer.
SELECT (plan('SELECT f @> t FROM t, kept') ->> 'Total Cost')::numeric
	> (plan('SELECT f @> k FROM t, kept') ->> 'Total Cost')::numeric AS dearer;
