-- Parquet's filters, out and in. test/python/parquet_test.py checks them with Arrow and DuckDB.
\i test/setup.sql

-- The header holds the size of the bitset, doubled, seven bits a byte.
SELECT bits, substr(p, 1, length(p) - bits / 8) AS header,
	bf_to_parquet(bf_from_parquet(p, 'bigint')) = p AS same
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
CALL fails($$ SELECT bf_from_parquet(substr(p, 1, 20), 'bigint') FROM sample $$);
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

-- Older files record no length, so anything may follow the bitset.
SELECT bf_from_parquet(p || 'PAR1', 'bigint') = bf_from_parquet(p, 'bigint') FROM sample;

-- With a regtype, bigint gives the bytes that release 1.0 gave.
SELECT bf_from_parquet(p, 'bigint'::regtype) = filter_of(1, 3, bf_create(bits => 256)) AS as_in_1_0,
	bf_from_parquet(p, 'date'::regtype) = bf_from_parquet(p, 'date') AS same_otherwise FROM sample;

-- A column's key type, and the six bytes that record it.
SELECT type, physical, outcome(format('(bf_info(%s)).key_type', call)) AS key_type,
	outcome(format('substr(%s::bytea, 33, get_byte(%1$s::bytea, 30))', call)) AS stored
FROM (VALUES
	('smallint', NULL), ('int', NULL), ('bigint', NULL), ('bigint', ' int32 '), ('float(24)', NULL),
	('float8', 'DOUBLE'), ('date', NULL), ('time(3)', NULL), ('time(9)', 'INT64'),
	('timestamp(6)', NULL), ('TIMESTAMP (9) WITH TIME ZONE', NULL), ('timestamp', 'INT96'),
	('numeric(9, 2)', 'INT32'), ('decimal(20)', 'INT64'),
	('numeric(38,10)', 'fixed_len_byte_array (16)'), ('varchar(9)', 'BYTE_ARRAY'),
	('uuid', 'FIXED_LEN_BYTE_ARRAY'), ('bytea', 'FIXED_LEN_BYTE_ARRAY(400)'),
	('bpchar', NULL), ('boolean', NULL), ('timetz(6)', NULL), ('bigint[]', NULL), ('99999999', NULL),
	('nothing', NULL), ('numeric', 'INT64'), ('numeric(18,2)', 'INT32'), ('numeric(9,2)', 'BYTE_ARRAY'),
	('numeric(9,2)', 'FIXED_LEN_BYTE_ARRAY'), ('numeric(80,2)', 'FIXED_LEN_BYTE_ARRAY(33)'),
	('bigint', 'FIXED_LEN_BYTE_ARRAY(8)'), ('text', 'INT64'), ('real', 'DOUBLE'), ('time(3)', 'INT64'),
	('timestamp(0)', NULL), ('date', 'INT32x')
) AS v (type, physical),
	format('bf_from_parquet(%L, %L%s)', :'p', type, ', ' || quote_literal(physical)) AS call;
CALL fails($$ SELECT bf_from_parquet(p, 'timestamp') FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'numeric') FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'numeric(18,2)') FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'date', 'INT64') FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'date', 'DATE') FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'uuid', 'BYTE_ARRAY') FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'uuid', 'FIXED_LEN_BYTE_ARRAY(36)') FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'text', 'FIXED_LEN_BYTE_ARRAY(16)') FROM sample $$);

-- A key sets the bits of its PLAIN encoding, which is written out here from Parquet's specification.
CREATE FUNCTION exported(key anyelement, type text, physical text) RETURNS bytea LANGUAGE sql AS $$
	SELECT bf_to_parquet(bf_add(bf_for_parquet(bf_create(bits => 256), type, physical), key))
$$;
SELECT key, type, exported(key, type, physical) = exported(plain::bytea, 'bytea', 'BYTE_ARRAY') AS same
FROM (VALUES
	('-2', 'integer', 'INT32', '\xfeffffff'),
	('4294967294', 'bigint', 'INT32', '\xfeffffff'),
	('18446744073709551614', 'numeric(20)', 'INT64', '\xfeffffffffffffff'),
	('2.5', 'numeric(9,2)', 'INT32', '\xfa000000'),
	('-3', 'numeric(18,2)', 'INT64', '\xd4feffffffffffff'),
	('-0.01', 'numeric(5,2)', 'FIXED_LEN_BYTE_ARRAY(3)', '\xffffff'),
	('184467440737095516.16', 'numeric(21,2)', 'FIXED_LEN_BYTE_ARRAY(9)', '\x010000000000000000'),
	('1.5', 'real', 'FLOAT', '\x0000c03f'),
	('1969-12-31', 'date', 'INT32', '\xffffffff'),
	('00:00:01', 'time(3)', 'INT32', '\xe8030000'),
	('1970-01-01 00:00:01', 'timestamp(3)', 'INT64', '\xe803000000000000'),
	('1970-01-01 01:00:01+01', 'timestamptz(6)', 'INT64', '\x40420f0000000000'),
	('1970-01-01 00:00:00.000001', 'timestamp(9)', 'INT64', '\xe803000000000000'),
	('1970-01-01 00:00:00.000001', 'timestamp', 'INT96', '\xe8030000000000008c3d2500')
) AS v (key, type, physical, plain);

-- Either zero finds the other.
SELECT bf_from_parquet(exported('\x00000080'::bytea, 'bytea', 'BYTE_ARRAY'), 'real') @> 0::real AS imported,
	bf_from_parquet(exported(0::float8, 'float8', 'DOUBLE'), 'bytea') @> '\x0000000000000080'::bytea
		AS exported;

-- A key that the column cannot hold is absent, until it is added.
SELECT key, type, f @> key AS before, bf_add(f, key) @> key AS after
FROM (VALUES
	('4294967297', 'integer', 'INT32'), ('-4294967295', 'integer', 'INT32'), ('NaN', 'bigint', 'INT64'),
	('1e30', 'bigint', 'INT64'), ('2.57', 'numeric(2,2)', 'FIXED_LEN_BYTE_ARRAY(1)'),
	('1e200', 'numeric(76,70)', 'FIXED_LEN_BYTE_ARRAY(32)'),
	('9223372036854775807', 'numeric(76,76)', 'FIXED_LEN_BYTE_ARRAY(32)'),
	('294276-12-31', 'timestamp(6)', 'INT64'), ('2300-01-01', 'timestamp(9)', 'INT64')
) AS v (key, type, physical),
	bf_from_parquet(exported('\x01000000'::bytea, 'bytea', 'BYTE_ARRAY'), type, physical) AS f;

-- Keys for which no answer would be certain.
CALL fails($$ SELECT bf_from_parquet(p, 'bigint') @> 1.00 FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'bigint') @> 9223372036854775808 FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'numeric(9,2)', 'INT32') @> 1.005 FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'time(3)') @> time '12:00:00.0005' FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'real') @> real 'NaN' FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'date') @> date '-infinity' FROM sample $$);
CALL fails($$ SELECT bf_from_parquet(p, 'date') @> 1 FROM sample $$);

-- An imported bigint filter unites with one of our own. Other columns hash differently.
SELECT holds(f, 1, 6), (bf_info(f)).key_type, f = own || imported AS commutes
FROM bf_from_parquet(:'p', 'bigint') AS imported, filter_of(4, 6, bf_create(bits => 256)) AS own,
	bf_union(imported, own) AS f;
CALL fails($$ SELECT bf_from_parquet(p, 'integer') || filter_of(4, 6) FROM sample $$);
CALL fails($$ SELECT bf_for_parquet(filter_of(4, 6), 'integer') $$);
CALL fails($$ SELECT bf_for_parquet(bf_create(key_type => 'uuid'), 'integer') $$);

-- Scans, arrays and single keys hash alike, and the value survives its text form.
CREATE TABLE events AS
SELECT i, date '2000-01-01' + i AS day FROM generate_series(-2000, 2000) AS i;
SELECT bf_agg(i, bf_for_parquet(bf_create(), 'integer')) AS numbers,
	bf_agg(day, bf_for_parquet(bf_create(), 'date')) AS days FROM events \gset
SELECT count(*) FROM events WHERE i <@ :'numbers'::bloomfilter AND day <@ :'days'::bloomfilter;
SELECT holds(:'numbers', -2000, 2000), :'numbers'::bloomfilter @> 7::numeric AS numeric_key;

-- A column's key type takes format 2, and a sparse filter is exported as its dense layer.
SELECT get_byte(bf_from_parquet(p, 'date')::bytea, 4) AS of_date,
	get_byte(bf_from_parquet(p, 'text')::bytea, 4) AS of_text FROM sample;
SELECT length(f::bytea) < 100 AS is_sparse, length(bf_to_parquet(f)),
	bf_from_parquet(bf_to_parquet(f), 'bytea') @> '\x00000080'::bytea AS has_negative_zero
FROM bf_add(bf_for_parquet(bf_create(bits => 65536), 'real'), 0::real) AS f;
