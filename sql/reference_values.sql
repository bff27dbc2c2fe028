-- Stored filters depend on these bytes. Every expected value here comes from a separate program that
-- follows docs/format.md, so a failure means that the format has changed: do not update the value.

-- The encoding is right if the key sets the bits that those bytes set as a bytea key. The checksum
-- of the key's filter pins the rest.
CREATE FUNCTION pg_temp.faults(key anyelement, key_type text, encoding text, checksum text, shard integer)
RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
	RETURN QUERY SELECT format('%s %s: wrong %s', pg_typeof(key), key, part)
	FROM CAST(bf_add(bf_create(), key) AS bytea) AS typed,
		CAST(bf_add(bf_create(), decode(encoding, 'hex')) AS bytea) AS raw,
		LATERAL (VALUES
			('key type', substr(typed, 33, get_byte(typed, 30)) = decode(key_type, 'hex')),
			('encoding', substr(typed, length(typed) - 39, 32) = substr(raw, length(raw) - 39, 32)),
			('checksum', substr(typed, length(typed) - 7) = decode(checksum, 'hex')),
			('shard', (SELECT bf_shard(k, 1000) FROM (SELECT key OFFSET 0) AS s (k)) = shard)) AS checks (part, ok)
	WHERE ok IS NOT TRUE;
END
$$;

SELECT * FROM pg_temp.faults(42, '01', '2a00000000000000', 'fc9a375b93e3dffb', 377)
UNION ALL SELECT pg_temp.faults((-1)::smallint, '01', 'ffffffffffffffff', '47fa4bfa40a627ab', 501)
UNION ALL SELECT pg_temp.faults(-1, '01', 'ffffffffffffffff', '47fa4bfa40a627ab', 501)
UNION ALL SELECT pg_temp.faults(9223372036854775807, '01',
	'ffffffffffffff7f', 'c1aa6b15defbd66e', 697)
UNION ALL SELECT pg_temp.faults('42.00'::numeric, '01',
	'2a00000000000000', 'fc9a375b93e3dffb', 377)
UNION ALL SELECT pg_temp.faults('-0.50'::numeric, '01',
	'6e756d657269633a2d302e35', 'c26e6fefebeaefef', 131)
UNION ALL SELECT pg_temp.faults('0.000'::numeric, '01',
	'0000000000000000', '1c77192df1006e3f', 112)
UNION ALL SELECT pg_temp.faults('1e8'::numeric, '01', '00e1f50500000000', '0baa3593f535dc19', 470)
UNION ALL SELECT pg_temp.faults('9999999999999999'::numeric, '01',
	'ffffc06ff2862300', 'd5b9c1f3db3ddf55', 13)
UNION ALL SELECT pg_temp.faults('-9223372036854775808.0'::numeric, '01',
	'0000000000000080', '9a497ba0eba0b9de', 564)
UNION ALL SELECT pg_temp.faults('9223372036854775808'::numeric, '01',
	'6e756d657269633a39323233333732303336383534373735383038', 'd4ad2f4022f1e12e', 558)
UNION ALL SELECT pg_temp.faults('1e30'::numeric, '01',
	'6e756d657269633a31303030303030303030303030303030303030303030303030303030303030', 'bf9c3159c3480691', 497)
UNION ALL SELECT pg_temp.faults('1.5e-10'::numeric, '01',
	'6e756d657269633a302e3030303030303030303135', 'd9b0184e17c534bf', 167)
UNION ALL SELECT pg_temp.faults('NaN'::numeric, '01',
	'6e756d657269633a4e614e', 'f83f2d211d594638', 664)
UNION ALL SELECT pg_temp.faults('Infinity'::numeric, '01',
	'6e756d657269633a496e66696e697479', '8ae695f265840dd4', 426)
UNION ALL SELECT pg_temp.faults('-Infinity'::numeric, '01',
	'6e756d657269633a2d496e66696e697479', '6eb99e7cb63bd0c2', 181)
UNION ALL SELECT pg_temp.faults(''::text, '02', '', 'a1d191e8452ccc1c', 609)
UNION ALL SELECT pg_temp.faults('café'::text, '02', '636166c3a9', '79d93e8e1d83a00f', 30)
UNION ALL SELECT pg_temp.faults('a '::varchar, '02', '6120', '6f1579466493148e', 687)
UNION ALL SELECT pg_temp.faults('abc'::name, '02', '616263', '3919bd58c09b5def', 329)
UNION ALL SELECT pg_temp.faults(' ab'::char(5), '03', '206162', '562993286d5f3330', 335)
UNION ALL SELECT pg_temp.faults('\x00ff'::bytea, '04', '00ff', '3fc5012ad7b4a61a', 362)
UNION ALL SELECT pg_temp.faults('00112233-4455-6677-8899-aabbccddeeff'::uuid, '05',
	'00112233445566778899aabbccddeeff', '4f9600fb13411439', 579)
UNION ALL SELECT pg_temp.faults(1.5::real, '06', '0000c03f', '15090c96358e19b1', 841)
UNION ALL SELECT pg_temp.faults('-0'::real, '06', '00000000', 'b02434e96df46756', 923)
UNION ALL SELECT pg_temp.faults('NaN'::real, '06', '0000c07f', '873a763251442acd', 948)
UNION ALL SELECT pg_temp.faults(0.1::float8, '07', '9a9999999999b93f', '6bd0bfa949e35a08', 281)
UNION ALL SELECT pg_temp.faults('-0'::float8, '07', '0000000000000000', 'd74e2805d221bf94', 112)
UNION ALL SELECT pg_temp.faults(-'NaN'::float8, '07', '000000000000f87f', '27c2fcf64cb445bc', 346)
UNION ALL SELECT pg_temp.faults('-Infinity'::float8, '07',
	'000000000000f0ff', '69fdbc331420aa86', 352)
UNION ALL SELECT pg_temp.faults(true, '08', '01', 'ce1e69abf80aa14e', 848)
UNION ALL SELECT pg_temp.faults(false, '08', '00', 'c5cfb332474a798b', 506)
UNION ALL SELECT pg_temp.faults(date '1999-12-31', '09',
	'ffffffffffffffff', '426299beb21fe626', 501)
UNION ALL SELECT pg_temp.faults(date '2024-02-29', '09',
	'7922000000000000', 'c8a9ca113c456f7e', 889)
UNION ALL SELECT pg_temp.faults(date 'infinity', '09', 'ffffff7f00000000', '5e037b8160b962be', 739)
UNION ALL SELECT pg_temp.faults(date '-infinity', '09',
	'00000080ffffffff', 'ccd029dc0a2231e6', 563)
UNION ALL SELECT pg_temp.faults(time '12:34:56.5', '0a',
	'20bde18b0a000000', '1af381460d4f59d0', 56)
UNION ALL SELECT pg_temp.faults(timetz '12:34:56+02', '0b',
	'001cda8b0a000000e0e3ffff', 'fabf30653a87b6e7', 773)
UNION ALL SELECT pg_temp.faults(timestamp '2024-02-29 12:00', '0c',
	'001078c482b50200', '6930cc5580e90321', 324)
UNION ALL SELECT pg_temp.faults(timestamp '-infinity', '0c',
	'0000000000000080', 'd02dcdd80f3d972e', 564)
UNION ALL SELECT pg_temp.faults(timestamptz '2024-02-29 14:00+02', '0d',
	'001078c482b50200', 'a41a3ef3f1a494b3', 324)
UNION ALL SELECT pg_temp.faults(timestamptz 'infinity', '0d',
	'ffffffffffffff7f', 'c99661cc9797b696', 697)
UNION ALL SELECT pg_temp.faults(interval '1 month -1 second', '0e',
	'1d00000000000000c01dc81d14000000', 'f32fc3b48fae7932', 68)
UNION ALL SELECT pg_temp.faults(interval '-49 hours', '0e',
	'fdffffffffffffff00bc434713000000', '491b4abb99b81391', 964)
UNION ALL SELECT pg_temp.faults(interval '1 year 2 days', '0e',
	'6a010000000000000000000000000000', '40b2c181cd0a9854', 260)
UNION ALL SELECT pg_temp.faults(inet '192.0.2.1/24', '0f', '18c0000201', 'c2ca59b297d6e2f1', 548)
UNION ALL SELECT pg_temp.faults(cidr '2001:db8::/32', '0f',
	'2020010db8000000000000000000000000', '12b919657f9cb699', 196)
UNION ALL SELECT pg_temp.faults(macaddr '08:00:2b:01:02:03', '10',
	'08002b010203', 'b1b2c5bf34e46381', 554)
UNION ALL SELECT pg_temp.faults(macaddr8 '08:00:2b:01:02:03:04:05', '11',
	'08002b0102030405', '4286b7aa5ca10b1c', 389)
UNION ALL SELECT pg_temp.faults('{"aa": null, "b": [true]}'::jsonb, '12',
	'6f0200000001000000626101000000740200000061617a', '4385b55f0cb9166f', 329)
UNION ALL SELECT pg_temp.faults('1.0'::jsonb, '12',
	'6e080000000100000000000000', 'ba17245f7153df94', 886)
UNION ALL SELECT pg_temp.faults('[1.0]'::jsonb, '12',
	'61010000006e080000000100000000000000', 'f789ed7f0e980072', 516)
UNION ALL SELECT pg_temp.faults('"é"'::jsonb, '12', '7302000000c3a9', 'c24d8b220297af80', 147)
UNION ALL SELECT pg_temp.faults('{"é": 0.50, "zz": {}, "z": [false, []]}'::jsonb, '12',
	'6f03000000010000007a6102000000666100000000020000007a7a6f0000000002000000c3a96e0b0000006e756d657269633a302e35', 'bd1b87aedf4cb36e', 244)
UNION ALL SELECT pg_temp.faults(ARRAY['a', NULL], '1302',
	'0100000002000000010000000100000061ffffffff', '0fe26561c82d437f', 249)
UNION ALL SELECT pg_temp.faults('{}'::integer[], '1301', '00000000', 'e10cb17a4b1d8a0e', 923)
UNION ALL SELECT pg_temp.faults('[-1:0][1:2]={{1,2},{3,4}}'::bigint[], '1301',
	'0200000002000000ffffffff0200000001000000080000000100000000000000080000000200000000000000080000000300000000000000080000000400000000000000', 'd3a1a8777b00b760', 477)
UNION ALL SELECT pg_temp.faults(ROW(7, 'a'::text), '14020102',
	'0800000007000000000000000100000061', '734d8492260662b4', 671)
UNION ALL SELECT pg_temp.faults(ROW(NULL::date, ARRAY[ROW(true)]), '14020913140108',
	'ffffffff15000000010000000100000001000000050000000100000001', '0919f431bc8ad0e6', 162);

-- Whole values
SELECT bf_create()::bytea = decode(
	'424c4d46010102007b14ae47e17a843f000000000000000000000000000000000c1b6047a1a52666', 'hex') AS an_empty_filter;
SELECT (SELECT bf_agg(i) FROM generate_series(1, 3) i)::bytea = decode(
	'424c4d46010102007b14ae47e17a843f030000000000000000000000010001000100010000080000'
	'0000001808040004020204000200002600400040040000028840000020200900000e63153a9f7444'
	'b0', 'hex') AS one_block;
SELECT bf_add(bf_create(hash_key => '\x000102030405060708090a0b0c0d0e0f'), 'café'::text)::bytea = decode(
	'424c4d46010102007b14ae47e17a843f010000000000000000000000010001100200010203040506'
	'0708090a0b0c0d0e0f00010000080000008000000000020000000010008000000000000400800000'
	'0000040000000004000cec6016578f8ac9', 'hex') AS a_hash_key;
SELECT bf_dense(bf_add_all(bf_create(bits => 768, hashes => 16), ARRAY[1, 2, 3]))::bytea = decode(
	'424c4d46010103107b14ae47e17a843f000000000000000000030000010001000100030000100000'
	'00000000000000000000000000000000000000000000000000000000000000000000000808040000'
	'02020000020000220040000004000002084000000000090000020211000408040000250010008006'
	'010050440005080080001002a0200002a097e402987ad3c6fd', 'hex') AS two_rounds_over_three_blocks;
SELECT (bf_dense(bf_add(bf_create(1), 1)) || bf_dense(bf_add(bf_create(bits => 256, hashes => 16), 2)))::bytea = decode(
	'424c4d46010102007b14ae47e17a843f010000000000000000000000020001000100010000080000'
	'00000100001000000000000008000000020000000200000200000000040000000840000000000100'
	'000002100004000400002400000080040000004400040000800000022020000080fe9b120b0d0725'
	'a6', 'hex') AS two_layers;
SELECT f::bytea = decode(
	'424c4d46020102007b14ae47e17a843f730000000000000000000000010001000100090000080000'
	'0000030000004148eca76d16b8879599a4a217cb299fb02de844403ec7ea3afd5d426bda3c80', 'hex') AS sparse,
	bf_patch(f, decode('424c4d500101560000003afd5d426bda3c80f90c4eacbc936a9ea801040e088bd29707fa09a62b'
		'5a13bcdd2892a8b6', 'hex')) = bf_add(f, 4) AS patch
FROM (SELECT bf_agg(i, 115) FROM generate_series(1, 3) i) AS built (f);

-- Larger values, and how many of 10,000 absent keys pass them
SELECT capacity, fpr, md5(filter::bytea) = digest AS same_bytes,
	passing = (SELECT count(*) FROM generate_series(1001, 11000) i WHERE filter @> i) AS same_answers
FROM (VALUES
	(NULL, 0.01, 'grow', 'e4a62f5df3b7d03e98c69f3c7cdabe86', 24),
	(2000, 0.1, 'error', 'bce613a62f7134d7f3f6f4a128f2f3de', 24),
	(NULL, 0.0001, 'grow', '40da1a5672e7706c8998f3abbe6b9f7d', 0),
	(NULL, 1e-10, 'saturate', 'ca107d9b22cdc12297d90ec9d95ab36d', 0)) AS expected (capacity, fpr, on_full, digest, passing),
	LATERAL (SELECT bf_agg(i, bf_create(capacity, fpr, on_full => on_full)) AS filter
		FROM generate_series(1, 1000) i) AS built;

-- Shapes. Besides its one layer, such a value has 49 bytes.
SELECT capacity, fpr, on_full, (bf_info(filter)).hashes = expected.hashes AS same_hashes,
	length(filter::bytea) - 49 = bits / 8 AS same_bits
FROM (VALUES
	(1, 0.01, 'grow', 256, 8),
	(115, 0.01, 'grow', 2304, 8),
	(328, 0.001, 'grow', 8960, 8),
	(1000, 0.01, 'grow', 13824, 8),
	(1000, 0.01, 'error', 13056, 8),
	(1000, 0.5, 'error', 4096, 8),
	(1000000, 0.01, 'grow', 11115520, 8),
	(1000000, 0.001, 'error', 17004032, 8),
	(1000000, 1e-6, 'grow', 32211712, 24)) AS expected (capacity, fpr, on_full, bits, hashes),
	LATERAL bf_dense(bf_add(bf_create(capacity, fpr, on_full => on_full), 1)) AS filter;

-- The other kinds
SELECT kind, bf_add_all(bf_create(kind => kind), ARRAY[1, 2, 2, 3])::bytea = decode(bytes, 'hex') AS same_bytes
FROM (VALUES
	('classic', '424c4d46010202007b14ae47e17a843f03000000000000000000000001000100'
		'012a000000070000000ac468044a01d04166ca4816626b'),
	('counting', '424c4d46010302007b14ae47e17a843f03000000000000000000000001000100'
		'01a800000007000000401000000002002100102001000200003050000202686f42fae9c7c30c'),
	('cuckoo', '424c4d46010402007b14ae47e17a843f04000000000000000000000001000100'
		'01400100000a000000000000000000000000007ccc070000acb20a000000000000000000000000000000000000000000001975560257cdeb6b'),
	('fuse', '424c4d46010502007b14ae47e17a843f03000000000000000000000001000100'
		'01c800000007000300030000000000000000005a00000000b002e400000000000000725d140468da0b9a')) AS expected (kind, bytes);
SELECT kind, n, fpr, md5(filter::bytea) = digest AS same_bytes,
	passing = (SELECT count(*) FROM generate_series(-10000, -1) i WHERE filter @> i) AS same_answers
FROM (VALUES
	('classic', 1000, 0.01, '50dcbee2b89af8c3657f83106c6904e0', 67),
	('classic', 1000, 1e-10, '9bc62a2dbfede94741c6fc3de9e540e9', 0),
	('counting', 1000, 0.01, '05756f5585c92bf22d053dfbc56ecd38', 67),
	('counting', 1000, 1e-10, 'ae2d7e8d4c4afa2d74f0675c91144dc3', 0),
	('cuckoo', 1000, 0.01, '7e312c577905d2e51e9d5430cd6710db', 66),
	('cuckoo', 1000, 1e-10, '43bd9dc93eb18ed8f87ed7252e47ee59', 0),
	('fuse', 1000, 0.01, 'a8d85a43bd434521307a9ff9d0888b0e', 89),
	('fuse', 1000, 1e-10, '4baea2f401a3bebf9945ab64ef8d5de4', 0),
	('cuckoo', 200000, 0.1, 'fc6f52acffce0c5df82fd3a2f6c2432f', 538),
	('fuse', 200000, 0.1, '0d1b6e15c26957afcfab4bac4ea0b73d', 631),
	('fuse', 8, 0.01, '77693e41add3a0ea1a7f55c5a9b499cb', 71)) AS expected (kind, n, fpr, digest, passing),
	LATERAL (SELECT bf_agg(i, bf_create(fpr => fpr, kind => kind)) AS filter
		FROM generate_series(1, n) i) AS built;
SELECT kind, capacity, (planned.bits, planned.hashes) = (expected.bits, expected.hashes) AS same_shape
FROM (VALUES
	('classic', 1, 0.01, 'grow', 14, 7),
	('classic', 1000, 0.01, 'error', 9986, 7),
	('classic', 10000000, 0.001, 'error', 143824326, 10),
	('counting', 1, 0.01, 'grow', 56, 7),
	('counting', 1000, 0.01, 'error', 39944, 7),
	('counting', 10000000, 0.001, 'error', 575297304, 10),
	('cuckoo', 1, 0.01, 'grow', 240, 10),
	('cuckoo', 1000, 0.01, 'error', 11760, 10),
	('cuckoo', 10000000, 0.001, 'error', 138421504, 13),
	('fuse', 1, 0.01, 'grow', 116, 7),
	('fuse', 1000, 0.01, 'error', 9888, 7),
	('fuse', 10000000, 0.001, 'error', 112721952, 10)) AS expected (kind, capacity, fpr, on_full, bits, hashes),
	LATERAL (SELECT bits, hashes FROM bf_info(bf_create(capacity, fpr, kind, on_full))) AS planned;
