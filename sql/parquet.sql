-- Parquet's filters, out and in. test/python/pyarrow_test.py compares them with Arrow's.
\i test/setup.sql

-- The header holds the size of the bitset, doubled, seven bits a byte.
SELECT bits, substr(p, 1, length(p) - bits / 8) AS header, bf_from_parquet(p, 'bigint') = f AS same
FROM unnest(ARRAY[256, 512, 768, 65536, 8388608]) AS bits,
	filter_of(1, 3, bf_create(bits => bits)) AS f, bf_to_parquet(f) AS p;

-- The bitset of docs/format.md's example, whatever the settings.
SELECT bf_to_parquet(filter_of(1, 3)) AS p \gset
\echo :p
SELECT kind, key_type, capacity, on_full, layers, bits, hashes
FROM bf_info(bf_from_parquet(:'p', 'bigint'));
SELECT holds(bf_from_parquet(bf_to_parquet(filter_of(1, 50000)), 'bigint'), 1, 50000),
	holds(bf_add(bf_from_parquet(:'p', 'bigint'), 4), 1, 4) AS takes_more,
	bf_from_parquet(bf_to_parquet(bf_agg('é'::text)), 'varchar') @> 'é'::text AS text,
	bf_to_parquet(NULL) IS NULL AND bf_from_parquet(:'p', NULL) IS NULL AS strict;

CALL fails($$ SELECT bf_to_parquet(bf_create()) $$);
CALL fails($$ SELECT bf_to_parquet(filter_of(1, 3, bf_create(kind => 'classic'))) $$);
CALL fails($$ SELECT bf_to_parquet(filter_of(1, 3) || filter_of(4, 1000)) $$);
CALL fails($$ SELECT bf_to_parquet(filter_of(1, 3, bf_create(fpr => 1e-4))) $$);
CALL fails($$ SELECT bf_to_parquet(filter_of(1, 3, bf_create(hash_key => 'secret'))) $$);
CALL fails($$ SELECT bf_to_parquet(bf_agg(current_date)) $$);

CREATE TABLE sample AS SELECT :'p'::bytea AS p;
CALL fails($$ SELECT bf_from_parquet(p, 'integer') FROM sample $$);
SELECT type, outcome(format('bf_from_parquet(%L, %L)', :'p', type))
FROM unnest(ARRAY['numeric', 'bpchar', 'date', 'bigint[]', '99999999']) AS type;
CALL fails($$ SELECT bf_from_parquet(p || 'x', 'bigint') FROM sample $$);
CALL fails($$ SELECT bf_from_parquet('PAR1', 'bigint') $$);

-- Every truncation, every changed bit of the header, and sizes that no filter has.
SELECT outcome(format('bf_from_parquet(%L, %L)', damaged, 'bigint')), count(*)
FROM sample, LATERAL (
	SELECT substr(p, 1, n) FROM generate_series(0, length(p) - 1) AS n
	UNION ALL
	SELECT set_bit(p, n, 1 - get_bit(p, n)) FROM generate_series(0, 15 * 8 - 1) AS n
	UNION ALL
	SELECT '\x15' || size || substr(p, 3)
	FROM unnest(ARRAY['\x00', '\xc080808008', '\xc0808080808080808000']::bytea[]) AS size
) AS s (damaged)
GROUP BY 1;
