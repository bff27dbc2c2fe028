-- bf_create, bf_add and bf_add_all.
\i test/setup.sql

-- An empty filter is a header, whatever its capacity, and holds nothing.
SELECT length(bf_create(1e8)::bytea) < 100 AS header_only, bf_create(1e8) @> 1 AS passes;
SELECT kind, key_type, capacity, target_fpr, on_full, keyed, layers, bits, hashes, fill, cardinality, fpr
FROM bf_info(bf_create());
SELECT kind, key_type, capacity, target_fpr, on_full, keyed, layers
FROM bf_info(bf_create(99.5, 0.001, 'Blocked', 'ERROR', 'uuid', 'secret'));
SELECT bf_create(NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL) = bf_create() AS null_is_default;

-- An exact shape.
SELECT capacity, on_full, bits, hashes
FROM bf_info(bf_add(bf_create(bits => 2048, hashes => 16), 1));
SELECT on_full, bits, hashes FROM bf_info(bf_create(bits => 512, on_full => 'error'));

-- The first key sets the key type, unless key_type has.
SELECT (bf_info(bf_add(bf_create(), 1))).key_type AS number,
	(bf_info(bf_add(bf_create(), '1'))).key_type AS literal,
	bf_add(bf_create(key_type => 'bigint'), '1') = bf_add(bf_create(), 1) AS declared;
CALL fails($$SELECT bf_add(bf_add(bf_create(), 'a'), 1)$$);

-- NULLs.
SELECT bf_add(f, NULL::int) = f AS null_key, bf_add_all(f, NULL::int[]) = f AS null_array,
	bf_add_all(f, '{}'::int[]) = f AS empty_array, bf_add_all(f, '{NULL}'::int[]) = f AS only_nulls,
	bf_add(NULL, 1) IS NULL AND bf_add_all(NULL, ARRAY[1]) IS NULL AS null_filter
FROM (VALUES (bf_create(50, 0.001)), (filter_of(1, 10))) AS v (f);

-- Every way to add the same keys gives the same bytes.
SELECT bf_add(bf_add(bf_add(bf_create(10), 3), 1), 2) = f AS one_by_one,
	bf_add_all(bf_create(10), '{{1,NULL},{3,2},{2,2}}'::int[]) = f AS nested_array,
	bf_add_all(bf_create(10, key_type => 'int'), '{1,2,3}') = f AS untyped_array,
	bf_add(f, 2) = f AS again
FROM filter_of(1, 3, bf_create(10)) AS f;
SELECT bf_add_all(bf_create(), keys(1, 5000)) = filter_of(1, 5000) AS sized_from_the_array;

-- The argument stays as it was, in a variable and in a table.
CREATE TABLE kept AS SELECT filter_of(1, 10, bf_create(100)) AS f;
DO $$
DECLARE
	f bloomfilter := filter_of(1, 10, bf_create(100));
	g bloomfilter := filter_of(5, 20, bf_create(100));
	before text := f::text || g::text;
BEGIN
	PERFORM bf_add(f, 11), bf_add_all(f, keys(11, 500)), f || g, bf_intersect(f, g);
	RAISE NOTICE 'unchanged: %', f::text || g::text = before;
END $$;
SELECT bf_add(f, 11) <> f AS added, bf_intersect(f, filter_of(5, 20, bf_create(100))) <> f AS cut
FROM kept;
SELECT f = filter_of(1, 10, bf_create(100)) AS unchanged FROM kept;
