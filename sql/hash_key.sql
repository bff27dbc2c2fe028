-- Filters that hash with a secret.
\i test/setup.sql

CREATE TABLE t AS
SELECT filter_of(1, 1000, bf_create(2000, hash_key => 'first secret')) AS keyed,
	filter_of(1, 1000, bf_create(2000, hash_key => 'other secret')) AS other,
	filter_of(1, 1000, bf_create(2000)) AS plain;

SELECT holds(keyed, 1, 1000), keyed @> 7::int2 AND keyed @> 7.0 AND keyed @> '7'::text AS any_type,
	holds(keyed::text::bloomfilter, 1, 1000) AS key_travels, measured_fpr(keyed) <= 0.01 AS rate_holds,
	bf_add(keyed, 1001) = filter_of(1, 1001, bf_create(2000, hash_key => 'first secret')) AS adds
FROM t;
SELECT bf_agg(k::text, bf_create(hash_key => repeat('k', 255)::bytea)) @> '7'::text AS longest_key
FROM generate_series(1, 10) AS k;

-- The false positives of one filter are mostly not those of a filter with another key, or none.
SELECT count(*) > 500 AS found, count(*) FILTER (WHERE g @> k) < 0.2 * count(*) AS other_key,
	count(*) FILTER (WHERE h @> k) < 0.2 * count(*) AS no_key
FROM filter_of(1, 1000, bf_create(1000, 0.1, hash_key => 'a')) AS f,
	filter_of(1, 1000, bf_create(1000, 0.1, hash_key => 'b')) AS g,
	filter_of(1, 1000, bf_create(1000, 0.1)) AS h, generate_series(1001, 21000) AS k
WHERE f @> k;

-- Neither bf_info nor an error shows the key.
SELECT (bf_info(keyed)).keyed, bf_info(keyed)::text ~ 'secret|736563726574' AS shown FROM t;
CALL fails($$SELECT keyed || other FROM t$$);
CALL fails($$SELECT keyed || plain FROM t$$);
CALL fails($$SELECT bf_intersect(plain, keyed) FROM t$$);

SELECT bf_union_agg(filter_of(i * 500 + 1, i * 500 + 500, bf_create(2000, hash_key => 'first secret')))
	= (SELECT keyed FROM t) AS unites
FROM generate_series(0, 1) AS i;

-- A driver that sends every parameter as text can give the empty filter that way.
SELECT bf_agg(1, bf_create(hash_key => 'secret')::text) = bf_add(bf_create(hash_key => 'secret'), 1) AS as_text;
CALL fails($$SELECT bf_agg(1, left(bf_create(hash_key => 'secret')::text, -2))$$);
