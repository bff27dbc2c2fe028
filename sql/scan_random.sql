-- Random tables and queries give the same rows with Bloom Scan and Bloom Build as without.
\i test/setup.sql
\i test/scan_setup.sql

-- The seed. random() would give other numbers on other server versions.
CREATE SEQUENCE draws START 1;
CREATE FUNCTION draw(n integer) RETURNS integer LANGUAGE sql AS $$
	SELECT (hashint8(nextval('draws')) & 2147483647) % n
$$;
CREATE FUNCTION pick(VARIADIC choices text[]) RETURNS text LANGUAGE sql AS $$
	SELECT choices[1 + draw(cardinality(choices))]
$$;

CREATE DOMAIN whole AS integer;
CREATE DOMAIN label AS varchar(40);
CREATE TYPE pair AS (a smallint, b text);
CREATE FUNCTION noise(n integer, pieces integer) RETURNS text LANGUAGE sql IMMUTABLE AS $$
	SELECT string_agg(md5(n || ' ' || i), '') FROM generate_series(1, pieces) AS i
$$;

-- Each makes a value from n. Long ones get a four-byte header, compression or a place in TOAST.
CREATE TABLE types (id serial, type text, value text, is_key boolean DEFAULT true);
INSERT INTO types (type, value) VALUES
	('smallint', 'n - 100'), ('integer', '(n - 100) * 70001'), ('bigint', '(n - 100) * 5000000029'),
	('numeric', 'n / 4.0'), ('real', 'n / 8.0'), ('double precision', 'n / 3.0'),
	('boolean', 'n % 5 = 0'), ('uuid', 'md5(n::text)'), ('name', '''n'' || n'),
	('text', 'repeat(''é'', n % 7) || n'), ('text', 'repeat(''x'', 115 + n % 20) || n'),
	('text', 'CASE n % 40 WHEN 0 THEN noise(n, 100) WHEN 1 THEN repeat(n::text, 3000) ELSE n::text END'),
	('varchar(20)', 'substr(md5(n::text), 1, n % 12)'), ('char(9)', 'n'),
	('bytea', 'decode(noise(n, CASE n % 50 WHEN 0 THEN 200 ELSE 1 END), ''hex'')'),
	('date', 'date ''2000-01-01'' + (n - 100)'), ('time', 'n * interval ''1 s'''),
	('timetz', 'timetz ''01:00+02'' + n * interval ''1 s'''),
	('timestamp', 'date ''2000-01-01'' + (n - 100)'), ('timestamptz', 'to_timestamp(n)'),
	('interval', 'n * interval ''7 hours'''), ('inet', 'inet ''10.0.0.0'' + n'),
	('cidr', 'inet ''::1'' + n'), ('macaddr', 'substr(md5(n::text), 1, 12)'),
	('macaddr8', 'substr(md5(n::text), 1, 16)'), ('jsonb', 'jsonb_build_object(''a'', n)'),
	('whole', 'n'), ('label', 'n'), ('bigint[]', 'ARRAY[n, NULL, 1]'), ('text[]', 'ARRAY[n::text]'),
	('pair', 'ROW(n, n % 3)');
INSERT INTO types (type, value, is_key) VALUES
	('"char"', 'chr(65 + n % 20)', false), ('point', 'point(n, n)', false),
	('tid', 'format(''(%s,1)'', n)', false);

CREATE TABLE columns (tab text, col text, type_id integer, value text, is_key boolean);
CREATE TABLE filters (name text PRIMARY KEY, f bloomfilter);
CREATE TABLE trials (query text, key_types integer[], used text, outcome text, same boolean);

CREATE PROCEDURE add_column(tab text, type_id integer) LANGUAGE plpgsql AS $$
DECLARE
	t types = (SELECT types FROM types WHERE id = type_id);
	col text = 'c' || nextval('draws');
	value text = format('(%s)::%s', t.value, t.type);
	preset text;
BEGIN
	EXECUTE format('SELECT %s::text FROM (SELECT 7) AS s (n)', value) INTO preset;
	EXECUTE format('ALTER TABLE %I ADD %I %s %s', tab, col, t.type, pick('', format('DEFAULT %L', preset)));
	INSERT INTO columns VALUES (tab, col, type_id, format(
		pick('%s', '%s', 'CASE WHEN n %% 97 <> %2$s THEN %1$s END', 'CASE WHEN n %% 3 <> %2$s THEN %1$s END'),
		value, draw(3)), t.is_key);
END $$;

CREATE PROCEDURE add_rows(target text, low integer, high integer) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE (SELECT format('INSERT INTO %I (%s, id) SELECT %s, n FROM generate_series(%s, %s) AS n',
		target, string_agg(col, ', '), string_agg(value, ', '), low, high) FROM columns WHERE tab = target);
END $$;

-- Has a column of the given type among others, and rows from before and after changes of layout.
CREATE PROCEDURE make_table(target text, type_id integer) LANGUAGE plpgsql AS $$
DECLARE
	all_types integer = (SELECT count(*) FROM types);
	dropped text;
BEGIN
	EXECUTE format('CREATE TABLE %I () WITH (autovacuum_enabled = off)', target);
	FOR i IN 1..draw(4) LOOP
		CALL add_column(target, 1 + draw(all_types));
	END LOOP;
	dropped = (SELECT min(col) FROM columns WHERE tab = target);
	CALL add_column(target, type_id);
	EXECUTE format('ALTER TABLE %I ADD id integer', target);
	CALL add_rows(target, 1, 300);
	FOR i IN 1..draw(3) * draw(5) LOOP
		CALL add_column(target, 1 + draw(all_types));
	END LOOP;
	CALL add_rows(target, 301, 500);
	IF dropped IS NOT NULL AND draw(2) = 0 THEN
		EXECUTE format('ALTER TABLE %I DROP %I', target, dropped);
		DELETE FROM columns WHERE col = dropped;
	END IF;
	CALL add_rows(target, 501, 800);
	EXECUTE format('DELETE FROM %I WHERE id %% 11 = 0 OR id BETWEEN 350 AND 350 + %s', target, draw(300));
	EXECUTE format('UPDATE %I SET id = id WHERE id %% 13 = 0', target);
	EXECUTE format('ANALYZE %I (id)', target);
END $$;

-- A column, or a row of two. The first choice is the column that the table was made for.
CREATE FUNCTION some_key(target text, wanted integer, OUT key text, OUT types integer[])
LANGUAGE sql AS $$
	SELECT '(' || string_agg('t.' || col, ', ') || ')', array_agg(type_id)
	FROM (SELECT * FROM columns WHERE tab = target AND is_key
		ORDER BY type_id = wanted DESC, draw(1000), col LIMIT 1 + draw(4) / 3) AS chosen
$$;

CREATE FUNCTION some_settings() RETURNS text LANGUAGE sql AS $$
	SELECT pick('', '', ', 1000', ', 1000, 1e-6', ', ''5000''', ', bf_create(fpr => 0.3)',
		', bf_create(hash_key => ''k'')', ', bf_create(100000)', ', bf_create(kind => ''classic'')',
		', bf_create(kind => ''counting'')', ', bf_create(kind => ''fuse'')')
$$;

CREATE FUNCTION some_filter(target text, key text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	name text = 'f' || nextval('draws');
BEGIN
	EXECUTE format('INSERT INTO filters SELECT %L, %s FROM %I AS t WHERE id %% %s = 0', name,
		CASE draw(12)
			WHEN 0 THEN 'CASE WHEN count(*) < 0 THEN bf_create() END'
			WHEN 1 THEN format('bf_agg(%s) FILTER (WHERE false)', key)
			WHEN 2 THEN format('bf_agg(%s, 10)', key)
			ELSE format('bf_agg(%s%s)', key, some_settings())
		END, target, pick('1', '2', '7', '20', '40'));
	RETURN name;
END $$;

CREATE FUNCTION some_probe(filter text, key text) RETURNS text LANGUAGE sql AS $$
	-- The server would read (a, b) <@ (SELECT ...) as a comparison of two rows.
	SELECT format(
		pick('%s', '%s', '%s', '%s', 'NOT %s', '%s IS NOT FALSE', '%s IS TRUE', '%s IS NOT TRUE',
			'%s IS FALSE', '%s IS UNKNOWN', '%s IS NOT UNKNOWN', '(NOT %s) IS NOT FALSE'),
		format(pick('bf_contains(%s, %s)', '(%s @> %s)', '(%2$s <@ %1$s::bloomfilter)'), filter, key))
$$;

CREATE PROCEDURE try_query(target text, wanted integer) LANGUAGE plpgsql AS $$
DECLARE
	k record = some_key(target, wanted);
	other record = some_key(target, 0);
	chosen text = some_filter(target, k.key);
	stored text = format('(SELECT f FROM filters WHERE name = %L)', chosen);
	literal text = (SELECT quote_literal(f) || '::bloomfilter' FROM filters
		WHERE name = chosen AND pg_column_size(f) < 20000);
	probe text = some_probe(pick(stored, coalesce(literal, stored)), k.key);
	more text = pick('true', 'true', 't.id % 3 = 1', 't.id > 700', 't.id IN (SELECT generate_series(1, 600, 2)) IS TRUE',
		some_probe(format('(SELECT f FROM filters WHERE name = %L)', some_filter(target, other.key)), other.key));
	query text = format(pick(
		'SELECT * FROM %1$I AS t WHERE %2$s AND %3$s',
		'SELECT t.id, t.ctid, t.tableoid, %4$s AS key FROM %1$I AS t WHERE %3$s AND %2$s',
		'SELECT FROM %1$I AS t WHERE %2$s AND %3$s',
		'SELECT t FROM %1$I AS t JOIN generate_series(1, 800, 3) AS g ON g = t.id WHERE %2$s AND %3$s',
		'SELECT t.id FROM %1$I AS t, filters WHERE name = %5$L AND %6$s AND %3$s',
		'SELECT (SELECT sum(t.id) FROM %1$I AS t WHERE %6$s AND %3$s AND t.id <> g) '
			'FROM filters, generate_series(1, 2) AS g WHERE name = %5$L',
		'SELECT bf_agg(%4$s%7$s) FROM %1$I AS t WHERE %3$s',
		'SELECT bf_agg(%4$s%7$s) AS a, bf_agg(%8$s) AS b FROM %1$I AS t WHERE %2$s AND %3$s'),
		target, probe, more, k.key, chosen, some_probe('f', k.key), some_settings(), other.key);
BEGIN
	PERFORM set_config('max_parallel_workers_per_gather', (draw(8) / 7 * 2)::text, true);
	INSERT INTO trials SELECT query, k.types, * FROM compare(query);
	SET LOCAL max_parallel_workers_per_gather = 0;
END $$;

CALL prefer_workers(0);
DO $$
#variable_conflict use_variable
BEGIN
	FOR type_id IN 1..(SELECT count(*) FROM types WHERE is_key) LOOP
		FOR variant IN 1..2 LOOP
			CALL make_table(format('t%s_%s', type_id, variant), type_id);
			FOR i IN 1..10 LOOP
				CALL try_query(format('t%s_%s', type_id, variant), CASE WHEN i <= 6 THEN type_id ELSE 0 END);
			END LOOP;
			INSERT INTO trials
			SELECT query, ARRAY[type_id], compared.* FROM columns AS c,
				format('SELECT bf_agg(%I) FROM %I', col, tab) AS query, compare(query) AS compared
			WHERE tab = format('t%s_%s', type_id, variant) AND c.type_id = type_id;
			COMMIT;
		END LOOP;
	END LOOP;
END $$;

-- No query differs or fails.
SELECT query, used, outcome FROM trials WHERE same IS NOT TRUE OR outcome NOT LIKE '% rows';

-- Most use a custom node and have rows, and each kind of plan occurs.
SELECT count(*) AS queries, avg((used <> 'none')::integer) > 0.8 AS custom,
	avg((outcome <> '0 rows')::integer) > 0.7 AS with_rows
FROM trials;
SELECT used FROM trials WHERE used <> 'none' GROUP BY used HAVING count(*) >= 5 ORDER BY used;

-- Each key type was probed and built on its own.
SELECT type FROM types WHERE is_key AND NOT ARRAY['scan', 'build, scan'] <@
	ARRAY(SELECT replace(used, 'parallel ', '') FROM trials WHERE key_types = ARRAY[id]);
