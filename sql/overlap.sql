-- bf_overlap and bf_jaccard, and the cardinality of an intersection.
\i test/setup.sql

CREATE TABLE sets AS
SELECT name, low, high, filter_of(low, high, bf_create(2e5)) AS f
FROM (VALUES ('a', 1, 100000), ('b', 98001, 198000), ('apart', 400001, 500000), ('few', 99001, 104000), ('fewer', 103901, 104100))
	AS v (name, low, high);

-- The truth comes from the ranges.
SELECT x.name, y.name, truth, CASE WHEN x.name LIKE 'few%' AND y.name LIKE 'few%' THEN 0 ELSE 400 END AS tolerance,
	abs(bf_overlap(x.f, y.f) - truth) <= CASE WHEN x.name LIKE 'few%' AND y.name LIKE 'few%' THEN 0 ELSE 400 END AS overlap,
	abs(bf_jaccard(x.f, y.f) - truth / (x.high - x.low + y.high - y.low + 2.0 - truth)) < 0.002 AS jaccard,
	bf_overlap(x.f, y.f) = bf_overlap(y.f, x.f) AS symmetric
FROM sets AS x JOIN sets AS y ON x.name COLLATE "C" <= y.name,
	greatest(least(x.high, y.high) - greatest(x.low, y.low) + 1, 0) AS truth
ORDER BY x.name COLLATE "C", y.name COLLATE "C";
SELECT bf_jaccard(f, f), bf_overlap(f, bf_create()) AS with_empty, bf_jaccard(bf_create(), f) AS of_empty,
	bf_jaccard(bf_create(), bf_create()) AS both_empty, bf_overlap(f, NULL) AS with_null
FROM sets WHERE name = 'a';

-- A filter that a query meets again comes from the cache, whatever room that has, with the same results.
CREATE TABLE pairs AS
SELECT x.name AS x, y.name AS y, outcome(format('bf_overlap(%L, %L)', x.f, y.f)) AS overlap,
	outcome(format('md5(bf_intersect(%L, %L)::text)', x.f, y.f)) AS common
FROM sets AS x, sets AS y;
CREATE VIEW agreement AS
SELECT count(*) AS pairs, count(*) FILTER (WHERE bf_overlap(x.f, y.f)::text = overlap AND md5(bf_intersect(x.f, y.f)::text) = common
	AND bf_overlap(x.f || bf_create(), y.f)::text = overlap) AS agreeing
FROM sets AS x, sets AS y, pairs WHERE (pairs.x, pairs.y) = (x.name, y.name);
TABLE agreement;
SET bloomfilter.cache_size = '300kB';
TABLE agreement;
SET bloomfilter.cache_size = '64kB';
TABLE agreement;
RESET bloomfilter.cache_size;

-- An intersection has its true cardinality, or none.
SELECT x.name, y.name, outcome(format('bf_cardinality(%L)', common)) AS cardinality, (bf_info(common)).cardinality AS in_info,
	true = ALL (bf_contains_each(common, keys(greatest(x.low, y.low), least(x.high, y.high)))) AS holds_common_keys
FROM sets AS x JOIN sets AS y ON (x.name, y.name) IN (('a', 'b'), ('a', 'apart'), ('a', 'few'), ('b', 'few'), ('few', 'fewer')),
	bf_intersect(x.f, y.f) AS common
ORDER BY x.name COLLATE "C", y.name COLLATE "C";
CREATE TABLE common AS SELECT bf_intersect(x.f, y.f) AS f FROM sets AS x, sets AS y WHERE (x.name, y.name) = ('a', 'b');
CALL fails('SELECT bf_cardinality(f) FROM common');
SELECT outcome('SELECT bf_cardinality(bf_add(f, 1)) FROM common') AS after_add,
	outcome('SELECT bf_cardinality(filter_of(1, 5, bf_create(2e5)) || f) FROM common') AS after_union,
	outcome('SELECT bf_overlap(f, f) FROM common') AS overlap,
	outcome('SELECT bf_cardinality(bf_dense(f)) FROM common') AS after_dense,
	get_byte(f::bytea, 4) AS version, get_byte(bf_dense(f, keep_mark => false)::bytea, 4) AS without_mark
FROM common;

-- No sound estimate.
CALL fails($$SELECT bf_overlap(filter_of(1, 1000), filter_of(1, 2000))$$);
CALL fails($$SELECT bf_jaccard(f, f) FROM filter_of(1, 3000, bf_create(1000)) AS f$$);
CALL fails($$SELECT bf_overlap(f, f) FROM filter_of(1, 10000, bf_create(bits => 256)) AS f$$);
CALL fails($$SELECT bf_overlap(f, f) FROM filter_of(1, 100, bf_create(kind => 'fuse')) AS f$$);
CALL fails($$SELECT bf_overlap(bf_agg(1), bf_agg(true))$$);
CALL fails($$SELECT bf_overlap(bf_agg(1), bf_agg(1, bf_create(hash_key => 'k')))$$);

-- A sparse intersection has the stricter rate and the larger capacity, and keeps that rate as it fills.
SELECT other, (bf_info(f)).target_fpr, bf_fpr(bf_dense(f)) <= 1e-6 AS dense_keeps_rate,
	bf_fpr(bf_add_all(f, keys(1, 20000))) <= 1e-6 AS filled_keeps_rate
FROM (VALUES ('sparse', filter_of(1, 90, bf_create(2000, 1e-6))), ('dense', filter_of(1, 900, bf_create(1000, 1e-6))))
		AS v (other, strict_filter),
	bf_intersect(filter_of(1, 400, bf_create(20000, 0.2)), strict_filter) AS f;
