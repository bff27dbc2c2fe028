-- A union or an intersection drops and loosens no setting, whether or not an input is empty.
\i test/setup.sql

-- The distinct outcomes of all spellings of a union, in both orders: its settings, or a SQLSTATE.
CREATE FUNCTION settings(f bloomfilter) RETURNS text LANGUAGE sql AS $$
	SELECT concat_ws(' ', kind, key_type, capacity, target_fpr, on_full, CASE WHEN keyed THEN 'keyed' END)
	FROM bf_info(f)
$$;
CREATE FUNCTION outcomes(f bloomfilter, g bloomfilter, VARIADIC spellings text[]) RETURNS text
LANGUAGE sql AS $$
	SELECT string_agg(DISTINCT outcome(format('settings(' || spelling || ')', a, b)), ', ')
	FROM (VALUES (f, g), (g, f)) AS v (a, b), unnest(spellings) AS spelling
$$;
CREATE FUNCTION united(f bloomfilter, g bloomfilter) RETURNS text LANGUAGE sql AS $$
	SELECT outcomes(f, g, '%L::bloomfilter || %L::bloomfilter', 'bf_union(%L, %L, NULL)',
		'(SELECT bf_union_agg(u) FROM unnest(ARRAY[bf_create(), %L, bf_create(), %L]) AS u)')
$$;

-- An empty filter with each setting, against a default filter of one key, of many, and another empty one.
SELECT name, united(e, filter_of(1, 1)) AS one_key, united(e, filter_of(1, 1000)) AS many_keys,
	united(e, bf_create(5)) AS no_keys, outcomes(e, filter_of(1, 1000), 'bf_intersect(%L, %L)') AS intersected
FROM (VALUES ('default', bf_create()), ('capacity', bf_create(1e5)), ('stricter fpr', bf_create(NULL, 1e-6)),
	('looser fpr', bf_create(NULL, 0.5)), ('kind', bf_create(kind => 'cuckoo')),
	('error', bf_create(on_full => 'error')), ('saturate', bf_create(on_full => 'saturate')),
	('key_type', bf_create(key_type => 'uuid')), ('hash_key', bf_create(hash_key => 'k'))) AS v (name, e) \gx

-- Hash keys.
SELECT united(bf_create(hash_key => 'a'), bf_create(hash_key => 'b')) AS unlike,
	united(bf_create(100), filter_of(1, 9, bf_create(hash_key => 'k'))) AS none_yet,
	outcome($$bf_union(bf_create(hash_key => 'k'), filter_of(1, 9), 1)$$) AS despite_max_fpr,
	outcomes(bf_create(), filter_of(1, 9, bf_create(hash_key => 'k')), 'bf_intersect(%L, %L)') AS emptied;
CALL fails($$SELECT bf_create(hash_key => 'secret') || filter_of(1, 9)$$);

-- The default empty filter, and an empty part with the same settings, change no byte.
SELECT kind, bool_and(f || e = f AND e || f = f) AS unchanged
FROM unnest('{blocked,classic,counting,cuckoo,fuse}'::text[]) AS kind,
	bf_create(1000, 1e-4, kind, hash_key => 'k') AS s, filter_of(1, 100, s) AS f,
	unnest(ARRAY[bf_create(), filter_of(1, 0, s)]) AS e
GROUP BY kind ORDER BY kind;
SELECT bf_create(bits => 512) || bf_create(on_full => 'saturate') = bf_create(bits => 512) AS shape_kept;
CALL fails($$SELECT bf_create(3e8) || bf_create(1, 1e-9)$$);

-- The limit is twice the stricter rate, also beside a filter that may saturate.
CREATE TABLE inputs AS
SELECT filter_of(1, 1000, bf_create(1e5, 1e-6)) AS strict, filter_of(1001, 2000) AS loose,
	filter_of(1001, 3000, bf_create(100, on_full => 'saturate')) AS saturated;
SELECT united(strict, loose) AS loose, united(loose, saturated) AS saturated,
	united(strict || filter_of(0, 0), loose) AS step_by_step
FROM inputs;
DO $$
DECLARE
	hint text;
BEGIN
	PERFORM strict || loose FROM inputs;
EXCEPTION WHEN data_exception THEN
	GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
	RAISE NOTICE '%. %', regexp_replace(SQLERRM, '0\.\d+ of', 'N of'), hint;
END $$;

-- max_fpr allows more. The result stays usable, and later keys add little to its rate.
SELECT settings(u), holds(u, 1, 2000), u || filter_of(1, 0, bf_create(1e5, 1e-6)) = u AS with_empty_part,
	holds(more, 1, 50000) AS takes_keys, bf_fpr(more) - bf_fpr(u) <= 1e-6 AS rate_holds
FROM inputs, bf_union(strict, loose, 0.02) AS u, bf_add_all(u, keys(2001, 50000)) AS more;
