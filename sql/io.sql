-- Text, the casts, comparison by bytes, and damaged values.
\i test/setup.sql

CREATE TABLE t AS
SELECT * FROM (VALUES (1, bf_create()), (2, bf_create(10, 0.5, key_type => 'text[]', hash_key => 'k')),
	(3, filter_of(1, 3)), (4, filter_of(1, 20000, bf_create(10)))) AS v (id, f);

SELECT id, f::text = f::bytea::text AS like_bytea, f::text::bloomfilter = f AS text,
	f::bytea::bloomfilter = f AS cast, bf_send(f) = f::bytea AS send,
	upper(encode(f::bytea, 'hex'))::bloomfilter = f AS bare_hex,
	regexp_replace(f::text, '(.{64})', E' \\1\n', 'g')::bloomfilter = f AS wrapped
FROM t ORDER BY id;
SELECT bool_and(regexp_replace(f::text, format('(.{%s})', width), E'\\1\r\n\t\f ', 'g')::bloomfilter = f)
	AS folded_at_any_width
FROM t, generate_series(1, 81) AS width WHERE id < 4;
SET bytea_output = escape;
SELECT left(bf_create()::text, 10) AS always_hex;
RESET bytea_output;

-- bytea goes in implicitly, and comes out by assignment.
CREATE TABLE raw (b bytea);
INSERT INTO raw SELECT f FROM t WHERE id = 3;
SELECT bf_contains(b, 1) FROM raw;
SELECT outcome('length(bf_create())');

SELECT count(*), bool_and((a.f = b.f, a.f <> b.f, a.f < b.f, a.f <= b.f, a.f > b.f, a.f >= b.f)
	= (x = y, x <> y, x < y, x <= y, x > y, x >= y)) AS compare_as_bytes
FROM t AS a, t AS b, CAST(a.f AS bytea) AS x, CAST(b.f AS bytea) AS y;
SET enable_sort = off;
SELECT count(*) AS hashed FROM (SELECT DISTINCT f FROM t, generate_series(1, 3)) AS s;
RESET enable_sort;
SELECT count(DISTINCT f) AS sorted FROM t, generate_series(1, 3);
CREATE TABLE spread (f bloomfilter PRIMARY KEY) PARTITION BY HASH (f);
CREATE TABLE spread_0 PARTITION OF spread FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE spread_1 PARTITION OF spread FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO spread SELECT filter_of(1, n) FROM generate_series(1, 20) AS n;
SELECT count(*) AS found FROM spread WHERE f = filter_of(1, 7);

CALL fails($$SELECT ''::bloomfilter$$);
CALL fails($$SELECT 'hello world!'::bytea::bloomfilter$$);
CALL fails($$SELECT set_byte(f::bytea, 4, 99)::bloomfilter FROM t$$);
CALL fails($$SELECT (f::text || '00')::bloomfilter FROM t WHERE id = 1$$);
CALL fails($$SELECT set_byte(f::bytea, 50, get_byte(f::bytea, 50) # 1)::bloomfilter FROM t WHERE id = 3$$);
CALL fails($$SELECT (f::text || '0')::bloomfilter FROM t WHERE id = 1$$);
CALL fails($$SELECT overlay(f::text PLACING E'.\n.' FROM 20 FOR 0)::bloomfilter FROM t WHERE id = 1$$);
CALL fails($$SELECT (chr(65279) || f::text)::bloomfilter FROM t WHERE id = 1$$);
SELECT input, outcome(format('%L::bloomfilter', input)) FROM unnest(ARRAY['\x4', '\x4 2', '\xzz', '{1,2}']) AS input;

-- test/t/damaged_input.pl tries every truncation and changed byte, by all three routes.
