-- bf_remove, bf_remove_all and bf_count.
\i test/setup.sql

CREATE TABLE t AS
SELECT kind, bf_add_all(bf_create(100, 1e-6, kind), '{1,2,2,3,3,3}'::int[]) AS f
FROM unnest('{counting,cuckoo}'::text[]) AS kind;
CREATE FUNCTION counts(f bloomfilter) RETURNS integer[] LANGUAGE sql AS $$
	SELECT ARRAY(SELECT bf_count(f, k) FROM generate_series(1, 4) AS k)
$$;

-- Each add counts, in bf_agg and in a union too, and each removal takes one back.
SELECT kind, counts(f), counts(bf_add(f, 4)) AS added, counts(f || f) AS doubled,
	counts(bf_remove(f, 3)) AS removed, counts(bf_remove(f, '2')) AS as_text,
	counts(bf_remove_all(f, '{{1,NULL},{3,3}}'::bigint[])) AS removed_all,
	f = (SELECT bf_agg(k, bf_create(100, 1e-6, kind)) FROM unnest('{3,2,1,3,2,3}'::int[]) AS k) AS agg
FROM t ORDER BY kind;
SELECT counts(bf_intersect(f, bf_add_all(bf_create(100, 1e-6, kind), '{2,2,2,3,4}'::int[])))
FROM t WHERE kind = 'counting';

-- An absent key, a NULL and an empty filter change nothing. An emptied filter keeps its size.
SELECT kind, bf_remove(f, 4) = f AS absent, bf_remove(f, NULL::int) = f AS null_key,
	bf_remove_all(f, NULL::int[]) = f AND bf_remove_all(f, '{}'::int[]) = f AS no_keys,
	bf_remove(empty, 1) = empty AND bf_count(empty, 1) = 0 AS empty,
	bf_fpr(emptied), bf_cardinality(emptied), (bf_info(emptied)).bits = (bf_info(f)).bits AS same_size
FROM t, bf_create(kind => kind) AS empty, bf_remove_all(f, '{1,1,2,2,3,3,3}'::int[]) AS emptied
ORDER BY kind;
SELECT bf_remove(NULL, 1), bf_remove_all(NULL, ARRAY[1]), bf_count(NULL, 1), bf_count(f, NULL::int)
FROM t LIMIT 1;

-- An aggregate over no keys has lost its kind, and still has nothing to remove or count.
SELECT bf_remove(f, 1) = f AS unchanged, bf_count(f, 1)
FROM filter_of(1, 0, bf_create(kind => 'counting')) AS f;

-- A key in two layers stays.
SELECT kind, counts(two), counts(bf_remove_all(two, '{1,4}'::int[])) AS removed
FROM t, bf_union(bf_dense(f), bf_dense(bf_add_all(bf_create(5000, 1e-6, kind), '{1,4}'::int[]))) AS two ORDER BY kind;

-- After growth, with a hash key, and stored out of line.
CREATE TABLE grown AS
SELECT kind, bf_add_all(bf_add_all(filter_of(1, 100, bf_create(100, kind => kind, hash_key => 'k')),
	keys(101, 2000)), keys(2001, 40000)) AS f
FROM t;
UPDATE grown SET f = bf_remove_all(f, keys(1, 20000));
SELECT kind, (bf_info(f)).layers, holds(f, 20001, 40000), bf_count(f, 30000), bf_count(f, 10000),
	cardinality(array_positions(bf_contains_each(f, keys(1, 20000)), true)) < 400 AS most_are_gone
FROM grown ORDER BY kind;

-- A counter sticks at 15. Two buckets hold 8.
SELECT counts(hot), counts(bf_remove_all(hot, array_fill(4, '{300}'))) AS removed
FROM t, bf_add_all(f, array_fill(4, '{300}')) AS hot WHERE kind = 'counting';
SELECT bf_count(bf_agg(4, bf_create(kind => 'counting')), 4) FROM generate_series(1, 300000);
SELECT bf_count(bf_agg(4, bf_create(kind => 'cuckoo')), 4) FROM generate_series(1, 8);
CALL fails($$SELECT bf_agg(4, bf_create(kind => 'cuckoo')) FROM generate_series(1, 9)$$);
SELECT outcome($$(SELECT bf_add_all(f, array_fill(3, '{6}')) FROM t WHERE kind = 'cuckoo')$$);

CALL fails($$SELECT bf_remove(filter_of(1, 3), 1)$$);
SELECT kind, outcome(format('bf_remove_all(bf_create(5, kind => %L), ARRAY[1])', kind)) AS remove_all,
	outcome(format('bf_count(bf_add(bf_create(kind => %L), 1), 1)', kind)) AS count
FROM unnest('{blocked,classic,fuse}'::text[]) AS kind;
SELECT outcome('(SELECT bf_remove(f, now()) FROM t LIMIT 1)') AS another_key_type;
