-- The two halves of bf_agg and bf_union_agg that a Citus cluster runs. test/citus/ has the real thing.
\i test/setup.sql

CREATE TABLE t AS SELECT k, k % 8 AS shard FROM generate_series(1, 20000) AS k;
CREATE FUNCTION in_halves(arguments text, condition text = 'true', source text = 't') RETURNS bloomfilter LANGUAGE plpgsql AS $$
DECLARE
	result bloomfilter;
BEGIN
	EXECUTE format('SELECT bf_from_partial(bit_or(state)) FROM (SELECT bit_or(%s) FILTER (WHERE %s) AS state
		FROM %s GROUP BY shard) AS shards', arguments, condition, source) INTO result;
	RETURN result;
END $$;

SELECT settings, condition, in_halves('k, ' || settings, condition)::text
	= outcome(format('SELECT bf_agg(k, %s) FROM t WHERE %s', settings, condition)) AS same_bytes
FROM unnest(ARRAY['NULL::float8', '2e4', '1e6, 0.001', $$bf_create(kind => 'fuse', hash_key => 'k')$$]) AS settings,
	unnest('{true,shard = 3,false}'::text[]) AS condition
ORDER BY settings COLLATE "C", condition COLLATE "C";
SELECT bf_fpr(f) <= 0.01 AS rate_holds, true = ALL (bf_contains_each(f, keys(1, 20000))) AS holds_all
FROM in_halves('k, 1000') AS f;

-- A shard's half can be a Bloom Build.
SET max_parallel_workers_per_gather = 0;
ANALYZE t;
SELECT nodes('SELECT bit_or(k, 2e4) FROM t WHERE k > 9', '@."Custom Plan Provider" == "Bloom Build"') AS builds,
	bf_from_partial(bit_or(state)) = filter_of(1, 20000, bf_create(2e4)) AS same_bytes
FROM (SELECT bit_or(k, 2e4) FROM t WHERE k > 9 UNION ALL SELECT bit_or(k, 7) FROM t WHERE k < 0
	UNION ALL SELECT bit_or(k, 2e4) FROM t WHERE k <= 9) AS shards (state);

CREATE TABLE filters AS SELECT shard, k % 5 AS day, bf_agg(k, 1e5) AS f FROM t GROUP BY 1, 2;
SELECT in_halves('f, NULL::float8', 'true', 'filters') = filter_of(1, 20000, bf_create(1e5)) AS dense,
	in_halves('f, 0.5', 'day = 0', 'filters') = (SELECT bf_agg(k, 1e5) FROM t WHERE k % 5 = 0) AS sparse,
	in_halves('f, 0.5', 'false', 'filters') IS NULL AS no_filters;
SELECT outcome($$in_halves('k, 1000 + shard')$$) AS varying_settings,
	outcome($$in_halves('f, 1e-9', 'true', 'filters')$$) AS over_max_fpr;

-- A state that was cut short or changed gives an error or some valid filter.
CALL fails($$SELECT bf_from_partial('\x00')$$);
CALL fails($$SELECT '\xff000000000000000000000000'::bf_partial::text AS forged_reference$$);
SELECT DISTINCT left(outcome(format('bf_from_partial(%L)::text::bloomfilter IS NOT NULL', damaged)), 5) COLLATE "C" AS outcome
FROM (SELECT bit_or(k, 1000) FROM t WHERE k < 4 UNION ALL SELECT bit_or(filter_of(k, k), 0.5) FROM t WHERE k < 4
		UNION ALL SELECT bit_or(one) FROM (SELECT bit_or(k, 1000) FROM t WHERE k < 4) AS shard (one)) AS s (partial),
	bf_partial_send(partial) AS state,
	generate_series(0, length(state) - 1) AS at,
	LATERAL (VALUES (substr(state, 1, at)), (set_byte(state, at, get_byte(state, at) # 3))) AS d (damaged)
ORDER BY 1;

-- The built-in aggregate is undisturbed.
SELECT bit_or(k), bit_or(k::smallint), bit_or(k::bit(4)) FROM t WHERE k < 5;
