-- Union and intersection.
\i test/setup.sql

-- Parts built with one capacity that covers them all unite to the bytes of one build.
CREATE TABLE days AS
SELECT d, filter_of(d * 1000 + 1, d * 1000 + 1000, bf_create(30000)) AS shared,
	filter_of(d * 1000 + 1, d * 1000 + 1000) AS own
FROM generate_series(0, 29) AS d;
SELECT bf_union_agg(shared) = filter_of(1, 30000, bf_create(30000)) AS in_order,
	bf_union_agg(shared ORDER BY d DESC) = filter_of(1, 30000, bf_create(30000)) AS reversed
FROM days;
SELECT f || g = filter_of(1, 90, bf_create(90)) AS overlapping, bf_union(g, f) = f || g AS commutes,
	f || f = f AS with_itself
FROM filter_of(1, 60, bf_create(90)) AS f, filter_of(30, 90, bf_create(90)) AS g;

-- Unlike sizes, and like ones that are too full to merge, lie side by side.
SELECT n, layers, holds(f, 1, n), fpr <= 0.02 AND measured_fpr(f) <= 0.02 AS within_twice_fpr
FROM unnest('{2000,9000}'::int[]) AS n, bf_union(filter_of(1, 1000), filter_of(1001, n)) AS f, bf_info(f);
SELECT holds(f, 1, 50000), measured_fpr(f) <= 0.02 AS within_twice_fpr
FROM bf_add_all(filter_of(1, 1000) || filter_of(1001, 9000), keys(9001, 50000)) AS f;

-- Thirty separately sized parts would pass too much. The capacity in the hint cures that.
DO $$
DECLARE
	hint text;
	capacity integer;
BEGIN
	PERFORM bf_union_agg(own) FROM days;
EXCEPTION WHEN data_exception THEN
	GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
	capacity := substring(hint FROM '\d+');
	RAISE NOTICE '%', regexp_replace(SQLERRM, '0\.\d+ of', 'N of');
	RAISE NOTICE '%', regexp_replace(hint, '\d+', 'N');
	RAISE NOTICE 'the capacity covers the keys: %', capacity BETWEEN 30000 AND 35000;
END $$;
SELECT holds(f, 1, 30000), bf_fpr(f) BETWEEN 0.02 AND 0.25 AS above_twice_fpr,
	measured_fpr(f) <= 0.25 AS within_max_fpr, f || bf_create() = f AS stays_usable
FROM (SELECT bf_union_agg(own, 0.25) FROM days) AS s (f);
SELECT max_fpr, outcome(format('bf_union(filter_of(1, 1000), filter_of(1001, 9000), %s) @> 1', max_fpr))
FROM unnest('{0.001,0.02,1,NULL::float8}'::text[]) AS max_fpr;
CALL fails($$SELECT bf_union_agg(shared, 0.5 + d / 100.0) FROM days$$);
CALL fails($$SELECT bf_union_agg(bf_dense(filter_of(i, i, bf_create(bits => 256 * i)))) FROM generate_series(1, 1025) AS i$$);

-- Under saturate, one shape always merges.
SELECT filter_of(1, 500, s) || filter_of(501, 1000, s) = filter_of(1, 1000, s) AS merged
FROM bf_create(100, on_full => 'saturate') AS s;

-- The result has the stricter settings and the larger capacity. See also union_settings.sql.
SELECT capacity, target_fpr, on_full
FROM bf_info(filter_of(1, 10, bf_create(500, 0.001, on_full => 'error')) || filter_of(11, 20, bf_create(20, 0.05)));

-- Empty filters and NULLs.
SELECT f || e = f AND e || f = f AS empty_unites, f || NULL::bloomfilter IS NULL AS null_operand,
	bf_union(NULL, f, 0.5) IS NULL AS null_argument
FROM filter_of(1, 10) AS f, bf_create() AS e;
SELECT bf_union_agg(own) FILTER (WHERE false) IS NULL AS no_rows,
	bf_union_agg(NULL::bloomfilter) IS NULL AS only_nulls,
	bf_union_agg(CASE d WHEN 3 THEN own WHEN 1 THEN bf_create(5) END) = filter_of(3001, 4000) AS some_nulls
FROM days;

-- Windows and groups.
SELECT bool_and(running = filter_of(1, d * 1000 + 1000, bf_create(30000))) AS running,
	bool_and(holds(moving, greatest(d - 1, 0) * 1000 + 1, d * 1000 + 1000)) AS moving
FROM (
	SELECT d, bf_union_agg(shared) OVER w AS running, bf_union_agg(own) OVER (w ROWS 1 PRECEDING) AS moving
	FROM days WINDOW w AS (ORDER BY d)
) AS s;
SELECT bf_union_agg(shared) = filter_of(min(d) * 1000 + 1, max(d) * 1000 + 1000, bf_create(30000)) AS grouped
FROM days GROUP BY d / 15;

CALL fails($$SELECT bf_agg(1) || bf_agg('a'::text)$$);
CALL fails($$SELECT bf_agg((1, 2)) || bf_agg((1, 2, 3))$$);

-- An intersection is the AND of the bits: it keeps common keys, and passes only what both pass.
SELECT holds(i, 501, 1000), bool_and(i @> k = (f @> k AND g @> k)) AS passes_what_both_pass
FROM filter_of(1, 1000, bf_create(1000)) AS f, filter_of(501, 1500, bf_create(1000)) AS g,
	bf_intersect(f, g) AS i, generate_series(1, 5000) AS k
GROUP BY i;
SELECT bf_intersect(f, f) = f AS with_itself, bf_intersect(f, bf_create()) @> 1 AS empty_right,
	bf_intersect(bf_create(), f) @> 1 AS empty_left
FROM filter_of(1, 10) AS f;
CALL fails($$SELECT bf_intersect(filter_of(1, 9, bf_create(bits => 256)), filter_of(1, 9, bf_create(bits => 512)))$$);
CALL fails($$SELECT bf_intersect(f || g, f) FROM filter_of(1, 9, bf_create(bits => 256)) AS f,
	filter_of(1, 9, bf_create(bits => 512)) AS g$$);
CALL fails($$SELECT bf_intersect(bf_agg(1), bf_agg(true))$$);
