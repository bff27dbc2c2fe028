-- Batched conditions and computed keys give what the server's own operators give, at the edges of their types.
\i test/join_setup.sql
SET bloomfilter.join_filters = force;
SET max_parallel_workers_per_gather = 0;
SET timezone = 'America/New_York';

CREATE DOMAIN amount AS numeric;
CREATE TYPE mood AS ENUM ('low', 'high');
CREATE TABLE samples (name text, type text, family text, literals text[]);
INSERT INTO samples VALUES
	('i2', 'smallint', 'integer', '{-32768, -1, 0, 1, 7, 32767}'),
	('t', 'text', 'string', ARRAY['', ' ', 'a', 'a ', 'A', 'ab', 'aab', 'abab', 'aba', 'é', 'aéb', '%', 'a_b', 'a\b', repeat('ab', 100)]),
	('i4', 'integer', 'integer', '{-2147483648, -1, 0, 1, 7, 32768, 2147483647}'),
	('n', 'numeric', 'numeric', '{0, 0.00, 1, 1.0000, -1, 0.0001, -0.0001, 0.00001, 1.00005, 9999.9999, 10000, 100000000,
		999999999999.9999, -999999999999.9999, 1e12, 1e30, 1e-30, 1e300, NaN, Infinity, -Infinity}'),
	('i8', 'bigint', 'integer', '{-9223372036854775808, -4294967295, -1, 0, 1, 7, 4294967297, 9223372036854775807}'),
	('c', 'char(4)', 'string', '{"", a, " a", "a b", ab, abab, é}'),
	('d', 'date', 'time', '{-infinity, 4713-01-01 BC, 1999-12-31, 2000-01-01, 2000-01-02, 294276-12-31, infinity}'),
	('v', 'varchar', 'string', '{"", a, "a ", "a  ", ab, é}'),
	('ts', 'timestamp', 'time', '{-infinity, 1999-12-31, 1999-12-31 00:00:00.000001, 1999-12-31 23:59:59.999999, 2000-01-01,
		2000-01-01 00:00:00.000001, 294276-12-31 23:59:59, infinity}'),
	('tz', 'timestamptz', 'time', '{-infinity, 1999-12-31, 2000-01-01 00:00+00, 2000-01-01, infinity}'),
	('m', 'amount', 'numeric', '{0, 1, 1.5, -0.0001, 1e12}'),
	('f', 'double precision', 'float', '{-Infinity, -0, 0, 1.5, Infinity, NaN}'),
	('ci', 'text COLLATE nocase', 'nocase', '{a, A, ab}'),
	('u', 'uuid', 'uuid', '{00000000-0000-0000-0000-000000000000, ffffffff-ffff-ffff-ffff-ffffffffffff}'),
	('e', 'mood', 'enum', '{low, high}'),
	('b', 'boolean', 'boolean', '{true, false}');

-- The first rows have no NULL, the last have toasted strings, and all but the last lack the column `added`.
DO $$
BEGIN
	EXECUTE format('CREATE TABLE edges AS SELECT id, %s FROM generate_series(1, 600) AS id', (
		SELECT string_agg(format('(%L::text[])[(hashtext(id || %L) & 65535) %% (%s + (id > 200)::integer) + 1]::%s AS %s',
			literals, name, cardinality(literals), type, name) || CASE name WHEN 'n' THEN ', ''x''::text AS dropped' ELSE '' END, ', ')
		FROM samples));
END $$;
ALTER TABLE edges DROP dropped, ADD added text DEFAULT 'ab';
INSERT INTO samples VALUES ('added', 'text', 'string', '{a, ab}');
INSERT INTO edges (id, t, v, added) VALUES (601, repeat('ab', 9000), 'a', 'a'),
	(602, 'a', (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 400) AS g), NULL);
INSERT INTO edges (id, d) VALUES (603, '5874897-12-31');
ANALYZE edges;

CREATE SEQUENCE draws;
CREATE FUNCTION draw(bound integer) RETURNS integer LANGUAGE sql AS $$
	SELECT (hashint8(nextval('draws')) & 2147483647) % bound
$$;
CREATE FUNCTION one_of(VARIADIC choices text[]) RETURNS text LANGUAGE sql AS $$
	SELECT choices[1 + draw(cardinality(choices))]
$$;

CREATE FUNCTION condition(depth integer) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	chosen text := one_of(VARIADIC ARRAY(SELECT name FROM samples ORDER BY name));
	own samples := (SELECT s FROM samples s WHERE name = chosen);
	partner text := one_of(VARIADIC ARRAY(SELECT name FROM samples WHERE family = own.family ORDER BY name));
	other samples := (SELECT s FROM samples s WHERE name = partner);
	type text := regexp_replace(other.type, ' COLLATE.*', '');
	operator text := one_of('=', '<>', '<', '<=', '>', '>=');
	value text := format('%L::%s', one_of(VARIADIC other.literals || NULL::text), type);
	size integer := one_of('0', '1', '2', '3', '5', '30');
	list text := format('%L::%s[]', ARRAY(SELECT one_of(VARIADIC other.literals || other.literals || NULL::text)
		FROM generate_series(1, size)), type);
BEGIN
	IF depth > 0 AND draw(3) = 0 THEN
		RETURN format('(%s %s %s)', condition(depth - 1), one_of('AND', 'OR', 'OR'), condition(depth - 1));
	ELSIF own.family = 'string' AND draw(2) = 0 THEN
		RETURN format('%s %s %L', chosen, one_of('LIKE', 'LIKE', 'NOT LIKE', 'ILIKE'), (
			SELECT string_agg(one_of('%', '%', '%', '%', 'a', 'a', 'b', 'ab', 'é', ' ', '', '_', '\%'), '')
			FROM generate_series(0, size % 7)));
	ELSIF own.family = 'boolean' THEN
		RETURN one_of('b', 'NOT b', 'b IS NOT TRUE', 'b > false');
	END IF;
	RETURN format(one_of('%1$s %2$s %3$s', '%1$s %2$s %3$s', '%3$s %2$s %1$s', '%1$s %2$s (SELECT %3$s)', '%1$s %2$s %5$s',
		'%1$s = ANY (%4$s)', '%1$s <> ALL (%4$s)', '%1$s %2$s ANY (%4$s)', '%1$s %2$s ALL (%4$s)', '%1$s IS NULL', '%1$s IS NOT NULL'),
		chosen, operator, value, list, partner);
END $$;

-- In a FILTER clause, the executor evaluates the condition.
CREATE TABLE trials AS
SELECT condition, answer_of('SELECT count(*), sum(id) FROM edges WHERE ' || condition) AS answer,
	answer_of(format('SELECT count(*) FILTER (WHERE %1$s), sum(id) FILTER (WHERE %1$s) FROM edges', condition)) AS expected,
	has(plan('SELECT FROM edges WHERE ' || condition), 'exists (@."Batched Filter")') AS is_batched
FROM (SELECT condition(2) FROM generate_series(1, 1200)) AS s;
SELECT * FROM trials WHERE answer <> expected OR answer LIKE 'ERROR%';
SELECT avg(is_batched::integer) > 0.7 AS most_are_batched, avg((answer ~ '^\([1-9]')::integer) > 0.6 AS most_find_rows FROM trials;

-- Keys. Each spelling is joined to the values that the server computes from all but the rows that fail.
CREATE TABLE spellings AS
SELECT row_number() OVER () AS id, t, t::varchar AS v, CASE WHEN outcome(format('%L::numeric', t)) = '22P02' THEN NULL ELSE t::numeric END AS n,
	CASE WHEN outcome(format('%L::bigint', t)) !~ '^22(P02|003)' THEN t::bigint END AS i8,
	CASE WHEN outcome(format('%L::integer', t)) !~ '^22(P02|003)' THEN t::integer END AS i4,
	CASE WHEN outcome(format('%L::jsonb', t)) = '22P02' THEN jsonb_build_object('k', t) ELSE t::jsonb END AS bare,
	CASE WHEN outcome(format('%L::jsonb', t)) = '22P02' THEN jsonb_build_object('k', t)
		ELSE jsonb_build_object('a', repeat('x', length(t) % 2 * 200), 'k', t::jsonb) END AS j
FROM unnest(ARRAY['0', '-0', '1', '01', '+1', ' 1', '1 ', '-1', '-', '', '1.0', '1.5', '2.5', '1e3', '10000', '32768', '2147483647',
	'-2147483648', '2147483648', '999999999999', '1000000000000', '999999999999999999', '9223372036854775807',
	'-9223372036854775808', 'NaN', 'null', 'true', '"7"', '[1]', '{"k": 1}', 'Ab', 'aB', 'Éa', 'I', repeat('Ab', 128), repeat('Ab', 129),
	repeat('Ab', 9000), 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A12',
	'a0eebc999c0b4ef8bb6d6bb9bd380a13', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1g', NULL]) AS t, generate_series(1, 6);
INSERT INTO spellings (id) VALUES (0);
ANALYZE spellings;

CREATE FUNCTION try_key(key text, OUT is_same boolean, OUT missing text) LANGUAGE plpgsql AS $$
DECLARE
	sound bigint[] := ARRAY(SELECT id FROM spellings
		WHERE answer_of(format('SELECT %s FROM spellings WHERE id = %s', key, id)) NOT LIKE 'ERROR%');
BEGIN
	EXECUTE format('CREATE TABLE wanted AS SELECT DISTINCT %s AS k FROM spellings WHERE id = ANY (%L)', key, sound);
	ANALYZE wanted;
	SELECT answer ~ '^\([1-9][0-9,]*\)$', v.missing INTO is_same, missing
	FROM verify(format('SELECT count(*), sum(id) FROM spellings JOIN wanted ON k = %s WHERE id + 0 = ANY (%L)', key, sound),
		'{page scan}') AS v;
	DROP TABLE wanted;
END $$;
CALL use_only('hashjoin', 'seqscan');
SELECT key, t.* FROM unnest(ARRAY['lower(t)', 'upper(v)', 'lower(btrim(t))', 'left(t, 2)', 'substr(t, 2, 1)', 't::smallint', 't::integer',
	'v::bigint', 't::uuid', 'n::integer', 'n::bigint', 'i8::integer', 'i4::smallint', 'i4::numeric', 'i8::text', 'i4::varchar', 'i4 + 1',
	'i8 - 1', '1 - i8', 'i4 - -2147483648', 'i8 * -1', '3 * i4', 'i4 % 7', 'i8 / 2', 'j ->> ''k''', 'bare ->> ''k''', 'j -> ''k'' ->> ''k''',
	'j #>> ''{k}''', '(j ->> ''k'')::bigint', '(j -> ''k'')::integer', 'bare::bigint', 'lower(j ->> ''k'')']) AS key, try_key(key) AS t
WHERE NOT is_same OR missing IS NOT NULL;

-- Far to the right in a wide table, a batched condition leaves most pages to the executor. Its rows stay the same.
SET bloomfilter.join_filters = on;
DO $$
BEGIN
	EXECUTE format('CREATE TABLE wide AS SELECT id, %s FROM generate_series(1, 6000) AS id', (
		SELECT string_agg(format('nullif(id %% %1$s, 0)::text AS c%1$s', n), ', ') FROM generate_series(2, 90) AS n));
END $$;
ANALYZE wide;
SELECT has(plan('SELECT FROM wide WHERE ' || condition), 'exists (@."Batched Filter")') AS is_batched,
	answer_of('SELECT count(*), sum(id) FROM wide WHERE ' || condition)
		= answer_of(format('SELECT count(*) FILTER (WHERE %1$s), sum(id) FILTER (WHERE %1$s) FROM wide', condition)) AS is_right
FROM unnest(ARRAY[$$c90 <> '1' AND c89 IS NOT NULL AND id > 7$$, $$c90 = '1' OR c85 LIKE '2%' OR c80 = '3' OR c75 IS NULL$$,
	$$c88 <> (SELECT '5') AND id % 2 = 0$$]) AS condition;
