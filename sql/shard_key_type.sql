-- bf_shard with keys as drivers send them.
\i test/setup.sql

CREATE TABLE shards AS
SELECT bf_shard(id, 8) AS shard, bf_agg(id) AS f FROM generate_series(1, 2000) AS id GROUP BY 1;
SELECT bool_and((SELECT f FROM shards WHERE shard = bf_shard(id::text, 8, 'bigint')) @> id::text) AS all_found
FROM generate_series(1, 2000) AS id;
PREPARE lookup AS SELECT f @> $1 AS found FROM shards WHERE shard = bf_shard($1, 8, $2);
EXECUTE lookup(42, 'integer');

-- With a key type, text and typed keys get the shard of a column of that type.
CREATE TYPE pair AS (id bigint, name text);
SELECT count(*), array_agg(type) FILTER (WHERE outcome(format(
	'SELECT bf_shard(k, 1000) = ALL (ARRAY[bf_shard(%1$L, 1000, %2$L), bf_shard(k, 1000, %2$L)])
	FROM (SELECT %1$L::%2$s OFFSET 0) AS s (k)', literal, type)) <> 'true') AS wrong
FROM (VALUES ('bigint', '42'), ('numeric', '4.20e1'), ('real', '0.5'), ('text', '42'), ('char(5)', 'a '),
	('uuid', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'), ('date', 'Jan 2, 2020'), ('int[]', '{1,2}'),
	('pair', '(1,a)')) AS v (type, literal);
SELECT bf_shard('42', 1000, 'bigint') AS as_in_format_md,
	bf_shard(('1', 'a'), 1000, 'pair') = bf_shard((1, 'a')::pair, 1000) AS fields,
	bf_shard('42', 1000, NULL) AS null_type;
SELECT type, bf_shard('42', 1000, type) = 377 AS as_a_number
FROM unnest('{int,text,numeric}'::regtype[]) AS type;
SELECT call, outcome(call) FROM unnest(ARRAY[$$bf_shard(42, 8, 'text')$$, $$bf_shard('x', 8, 'int')$$,
	$$bf_shard('1', 8, 'money')$$, $$bf_shard('(1)', 8, 'record')$$, $$bf_shard('1', 8, 0)$$]) AS call;

-- Without one, text that comes from no column is refused, in custom and in generic plans alike.
CALL fails($$SELECT bf_shard('42', 8)$$);
CALL fails($$SELECT bf_shard(('42', 1), 8)$$);
CREATE DOMAIN email AS text;
CREATE FUNCTION prepared(key text, mode text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text := 'ok';
BEGIN
	PERFORM set_config('plan_cache_mode', mode, true);
	EXECUTE format('PREPARE one (unknown) AS SELECT $1 = '''', (SELECT bf_shard(%s, 8))
		FROM (SELECT ''a'' OFFSET 0) AS s (name)', key);
	BEGIN
		EXECUTE 'EXECUTE one(''42'')';
	EXCEPTION WHEN OTHERS THEN
		result := SQLSTATE;
	END;
	DEALLOCATE one;
	RETURN result;
END $$;
SELECT key, prepared(key, 'force_custom_plan') AS custom, prepared(key, 'force_generic_plan') AS generic
FROM unnest(ARRAY['$1', '$1::varchar', 'lower($1)', 'ARRAY[$1]', '(1, $1)', 'ARRAY[(1, $1)]',
	'$1::bigint', '$1::email', '(1, $1)::pair', 'name', 'name || $1', 'max(name)', 'random()::text']) AS key;

-- Text columns need no key type, wherever they are evaluated.
CREATE DOMAIN checked AS text CHECK (bf_shard(VALUE, 8) >= 0);
CREATE TABLE users (
	name text CHECK (bf_shard(name, 8) >= 0),
	alias checked,
	shard integer GENERATED ALWAYS AS (bf_shard(name, 8)) STORED
) PARTITION BY LIST (bf_shard(name, 2));
CREATE TABLE users_0 PARTITION OF users FOR VALUES IN (0);
CREATE TABLE users_1 PARTITION OF users FOR VALUES IN (1);
CREATE INDEX ON users (bf_shard(name, 4));
INSERT INTO users VALUES ('ann', 'a');
SELECT shard = bf_shard('ann', 8, 'text') AS same FROM users WHERE name = 'ann';
