-- Join filters call equal whatever the join does.
\i test/join_setup.sql
SET bloomfilter.join_filters = force;
SET enable_nestloop = off;
SET enable_mergejoin = off;

CREATE TYPE mood AS ENUM ('low', 'level', 'high');
CREATE TYPE pair AS (n numeric, t text);
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);

-- Joins a value to an equal one, among NULLs and 100 rows of a value that differs.
CREATE FUNCTION join_of(outer_type text, inner_type text, outer_value text, inner_value text, other text,
	OUT answer text, OUT filtered text) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('CREATE TABLE l (before text, k %s); CREATE TABLE r (k %s);
		INSERT INTO l (k) VALUES (%L), (NULL); INSERT INTO r VALUES (%L), (NULL);
		INSERT INTO l SELECT g, %L FROM generate_series(1, 100) g; ANALYZE l, r',
		outer_type, inner_type, outer_value, inner_value, other);
	SELECT * INTO answer, filtered FROM compare('SELECT count(*) FROM r LEFT JOIN l ON l.k = r.k WHERE (l.k IS NULL) = (r.k IS NULL)');
	DROP TABLE l, r;
END $$;

SELECT l, r, answer, filtered
FROM (VALUES
	('smallint', 'bigint', '-32768', '-32768', '0'),
	('bigint', 'smallint', '-1', '-1', '65535'),
	('integer', 'bigint', '-2147483648', '-2147483648', '0'),
	('bigint', 'integer', '-1', '-1', '4294967295'),
	('positive', 'smallint', '7', '7', '8'),
	('oid', 'oid', '4294967295', '4294967295', '1'),
	('boolean', 'boolean', 'true', 'true', 'false'),
	('"char"', '"char"', 'a', 'a', 'b'),
	('real', 'double precision', '-0', '0', '1'),
	('double precision', 'real', 'NaN', '-NaN', '1'),
	('numeric', 'numeric', '1.50', '1.5', '15'),
	('numeric', 'integer', '2.0', '2', '2.1'),
	('char(5)', 'char(9)', 'a', 'a  ', 'b'),
	('varchar', 'text', '', '', ' '),
	('name', 'text', 'a', 'a', 'A'),
	('text', 'name', 'a', 'a', 'A'),
	('text', 'text', repeat('compressed', 9000), repeat('compressed', 9000), 'c'),
	('bytea', 'bytea', '\x00', '\x00', '\x'),
	('date', 'date', '-infinity', '-infinity', 'infinity'),
	('timestamp', 'timestamp', '1999-01-01', '1999-01-01', '2001-01-01'),
	('timestamptz', 'timestamptz', '2020-01-01 12:00+02', '2020-01-01 10:00+00', '2020-01-01 12:00+00'),
	('interval', 'interval', '1 month', '30 days', '31 days'),
	('uuid', 'uuid', md5('a'), md5('a'), md5('b')),
	('inet', 'cidr', '192.0.2.1', '192.0.2.1/32', '192.0.2.2'),
	('jsonb', 'jsonb', '{"a": 1.0, "b": 2}', '{"b": 2, "a": 1}', '{}'),
	('mood', 'mood', 'low', 'low', 'high'),
	('numeric[]', 'numeric[]', '{1.0, NULL}', '{1, NULL}', '{1}'),
	('numrange', 'numrange', '[1.0, 2)', '[1, 2.0)', '[1, 2]'),
	('pair', 'pair', '(1.0, a)', '(1, a)', '(1, b)')
) AS cases (l, r, outer_value, inner_value, other), join_of(l, r, outer_value, inner_value, other);

-- The join's collation decides, not the column's.
CREATE TABLE words AS SELECT 'Word' || g AS word, ('Word' || g) COLLATE nocase AS any_case FROM generate_series(1, 500) g;
CREATE TABLE wanted AS VALUES ('word1'), ('Word2');
ANALYZE words, wanted;
SELECT condition, answer = format('(%s)', 1 + (ignores_case AND 'a' = 'A' COLLATE nocase)::integer) AS correct, filtered
FROM (VALUES ('any_case = column1', true), ('word = column1 COLLATE nocase', true),
	('any_case = column1 COLLATE "C"', false)) AS joins (condition, ignores_case),
	compare('SELECT count(*) FROM words JOIN wanted ON ' || condition);

-- Keys of several columns: all that can be computed safely are used, in their order.
CREATE TABLE grid AS SELECT x, y, x::text AS label FROM generate_series(1, 40) x, generate_series(1, 40) y;
CREATE TABLE points (p, q) AS VALUES (1, 2), (3, 4), (5, NULL), (NULL, 6);
ANALYZE grid, points;
SELECT condition, answer, f.keys, removed
FROM unnest(ARRAY['x = p AND y = q', 'label = p::text AND y = q', 'x + 0 = p AND y = q',
	'x = p AND y = (SELECT q)']) AS condition,
	concat('SELECT count(*) FROM grid JOIN points ON ', condition) AS query, compare(query), filters(analyzed(query)) f;

-- The ends of an exact filter's range and of its words, and ranges too wide for one.
CREATE TABLE numbers AS
SELECT (base + step)::bigint AS n
FROM unnest('{-9223372036854775708, 0, 9223372036854775707}'::numeric[]) AS base, generate_series(-100, 100) AS step;
ANALYZE numbers;
SELECT list, answer, removed
FROM unnest(ARRAY['0', '0, 62', '0, 63', '0, 64', '-1, 1', '-9223372036854775808, -9223372036854775807',
	'9223372036854775807, 9223372036854775806', '-9223372036854775808, 9223372036854775807']) AS list,
	format('SELECT count(*) FROM numbers JOIN unnest(%L::bigint[]) k ON n = k', '{' || list || '}') AS query,
	compare(query), filters(analyzed(query));

-- An inner side that has rows but no keys.
SELECT * FROM compare('SELECT count(*) FROM grid RIGHT JOIN (SELECT * FROM points WHERE p IS NULL) s ON x = p');

-- A user's operator on integers is hashed with its own function.
CREATE FUNCTION last_digit(integer) RETURNS integer LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
	IF $1 < 0 THEN
		RAISE 'saw the hidden value %', $1;
	END IF;
	RETURN $1 % 10;
END $$;
CREATE FUNCTION same_digit(integer, integer) RETURNS boolean LANGUAGE plpgsql IMMUTABLE STRICT COST 1 AS
	'BEGIN RETURN last_digit($1) = last_digit($2); END';
CREATE OPERATOR === (FUNCTION = same_digit, LEFTARG = integer, RIGHTARG = integer, COMMUTATOR = ===,
	JOIN = eqjoinsel, HASHES);
CREATE OPERATOR CLASS digit_ops FOR TYPE integer USING hash AS OPERATOR 1 ===, FUNCTION 1 last_digit(integer);
CREATE TABLE point AS SELECT 1 AS p;
ANALYZE point;
SELECT * FROM compare('SELECT count(*) FROM grid JOIN point ON x === p');

-- Only a leakproof operator's filter may see rows that a security barrier or a policy hides.
INSERT INTO grid VALUES (-1, -1);
CREATE VIEW barred WITH (security_barrier) AS SELECT * FROM grid WHERE x > 0;
SELECT * FROM compare('SELECT count(*) FROM barred JOIN point ON x === p');
SELECT * FROM compare('SELECT count(*) FROM barred JOIN point ON x = p');

CREATE ROLE regress_join_reader;
GRANT USAGE ON SCHEMA scratch TO regress_join_reader;
GRANT SELECT ON grid, point TO regress_join_reader;
ALTER TABLE grid ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON grid USING (x > 0);
CREATE FUNCTION inlined() RETURNS SETOF grid LANGUAGE sql STABLE AS 'TABLE grid';
SET ROLE regress_join_reader;
SELECT * FROM compare('SELECT count(*) FROM inlined() JOIN point ON x === p');
SELECT * FROM compare('SELECT count(*) FROM grid JOIN point ON x === p');
SELECT * FROM compare('SELECT count(*) FROM grid JOIN point ON x = p');
RESET ROLE;
DROP OWNED BY regress_join_reader;
DROP ROLE regress_join_reader;

-- Hash stops at a row's first NULL key, so the cast is never tried on 'n/a'.
CREATE TABLE refs (code text, ref text);
INSERT INTO refs VALUES ('1', '1'), ('2', '2'), (NULL, 'n/a');
CREATE TABLE coded AS SELECT n AS id, n::text AS code FROM generate_series(1, 5000) AS n;
ANALYZE refs, coded;
SELECT * FROM compare('SELECT count(*) FROM coded c JOIN refs r ON c.code || repeat(c.code, 0) = r.code AND id = ref::integer');

-- Long keys are left to the join: few rows get there, and none has its key fetched in vain.
CREATE TABLE texts (id integer, body text);
ALTER TABLE texts ALTER body SET STORAGE EXTERNAL;
INSERT INTO texts SELECT n, n || repeat('x', CASE WHEN n <= 1500 THEN 3000 ELSE 1000 END) FROM generate_series(1, 3000) AS n;
CREATE TABLE known AS SELECT body FROM texts WHERE id % 200 = 0;
ANALYZE texts, known;
SET bloomfilter.join_filters = on;
\set long_keys 'SELECT count(*) FROM texts JOIN known USING (body) WHERE id % 100 < 2'
SELECT answer, tested, bypassed > 2900 AS bypasses FROM compare(:'long_keys'), filters(analyzed(:'long_keys'));
