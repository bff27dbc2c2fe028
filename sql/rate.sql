-- No false negatives, and no more false positives than asked for.
\i test/setup.sql

CREATE TABLE sample AS
SELECT i, i::bigint AS sequential, ('x' || md5(i::text))::bit(64)::bigint AS random,
	'https://example.com/items/' || i / 100 || '?page=' || i % 100 AS url
FROM generate_series(1, 200000) AS i;

-- The rows past 100,000 are the absent keys. A sample may be three standard deviations over.
CREATE FUNCTION trial(present anyarray, absent anyarray, fpr double precision) RETURNS boolean
LANGUAGE sql AS $$
	SELECT true = ALL (bf_contains_each(f, present)) AND bf_fpr(f) <= fpr
		AND cardinality(array_positions(bf_contains_each(f, absent), true))
			<= fpr * cardinality(absent) + 3 * sqrt(fpr * cardinality(absent)) + 0.5
	FROM (SELECT bf_agg(k, NULL, fpr) FROM (SELECT unnest(present)) AS u (k)) AS s (f)
$$;

WITH absent AS MATERIALIZED (
	SELECT array_agg(sequential) AS sequential, array_agg(random) AS random, array_agg(url) AS url
	FROM sample WHERE i > 100000
), present AS MATERIALIZED (
	SELECT n, array_agg(sequential) AS sequential, array_agg(random) AS random, array_agg(url) AS url
	FROM sample JOIN unnest('{1,10,115,1000,100000}'::int[]) AS n ON i <= n GROUP BY n
)
SELECT fpr, count(*) AS sizes, bool_and(trial(p.sequential, a.sequential, fpr)) AS sequential,
	bool_and(trial(p.random, a.random, fpr)) AS random, bool_and(trial(p.url, a.url, fpr)) AS url
FROM present AS p, absent AS a, unnest(ARRAY[0.1, 0.01, 0.001, 0.0001, 0.000001]) AS fpr
GROUP BY fpr ORDER BY fpr DESC;

SELECT layers, capacity, fpr <= 0.01 AS stated, measured_fpr(f) <= 0.01 AS measured,
	holds(f, 1, 50000) AND holds(f, 9950000, 10000000) AS holds
FROM filter_of(1, 10000000) AS f, bf_info(f);
