-- bf_contains, its operators, bf_contains_each and bf_shard.
\i test/setup.sql

CREATE TABLE t AS SELECT filter_of(1, 3, bf_create(fpr => 1e-9)) AS f;

\pset null NULL
SELECT k, bf_contains(f, k), f @> k AS "@>", k <@ f AS "<@" FROM t, unnest('{1,4,NULL}'::int[]) AS k;
SELECT bf_contains(NULL, 1) AS null_filter, bf_create() @> NULL::int AS null_key_in_empty,
	bf_contains_each(NULL, ARRAY[1]) AS each_null_filter, bf_contains_each(f, NULL::int[]) AS each_null
FROM t;

-- The answers have the array's shape, bounds and NULLs.
SELECT a, bf_contains_each(f, a), bf_contains_each(bf_create(), a) AS in_empty
FROM t, (VALUES ('{1,4,NULL,2}'::int[]), ('{}'), ('{NULL}'), ('{{1,9},{NULL,3}}'), ('[5:6]={9,2}')) AS v (a);
SELECT bf_contains_each(f, '{1,4,2.0}') AS untyped FROM t;

-- A batch answers as single probes do, false positives included.
SELECT bf_contains_each(f, array_agg(k ORDER BY i)) = array_agg(f @> k ORDER BY i) AS integers,
	bf_contains_each(f, array_agg(k::text ORDER BY i)) = array_agg(f @> k ORDER BY i) AS as_text
FROM filter_of(1, 1000, bf_create(100, 0.2)) AS f, generate_series(1, 5000) AS i, nullif(i, i / 7 * 7) AS k
GROUP BY f;

-- Drivers send keys untyped, and filters as bytes.
PREPARE untyped AS SELECT bf_contains($1, $2), $3::bytea::bloomfilter @> $2 AS from_bytes;
SELECT f FROM t \gset
EXECUTE untyped(:'f', '2', :'f');
EXECUTE untyped(:'f', '5', :'f');

-- Shards are in range and even, and equal keys share one.
SELECT bf_shard(k, 4) AS shard, count(*) BETWEEN 9700 AND 10300 AS even
FROM generate_series(1, 40000) AS k GROUP BY 1 ORDER BY 1;
SELECT bool_and(bf_shard(k, 1000) = ALL (ARRAY[bf_shard(k::int2, 1000), bf_shard(k::int8, 1000),
		bf_shard(k * 1.00, 1000)])) AS numbers,
	bool_and(bf_shard((k, 'a'), 1000) = bf_shard((k::int8, 'a'::varchar), 1000)) AS rows,
	max(bf_shard(k, 1)) AS one_shard, bf_shard(NULL::int, 4) AS null_key
FROM generate_series(-50, 50) AS k;
SELECT count(DISTINCT bf_shard(r, 1000000)) AS unlike_rows
FROM (VALUES (ROW(1)), (ROW('a'::text, 2))) AS v (r);

-- The keys of one shard spread over all of its filter.
SELECT count(*) AS shards, bool_and(layers = 1 AND fpr <= 0.01) AS rate_holds
FROM (SELECT bf_agg(k) FROM generate_series(1, 40000) AS k GROUP BY bf_shard(k, 16)) AS s (f), bf_info(f);
