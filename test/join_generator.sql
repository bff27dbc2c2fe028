\set ECHO none
-- Tables, and a generator of join queries over them, for sql/join_generated*.sql. A seed and a form
-- give the same query on every server version.

CREATE SEQUENCE draws;

-- A number from 0 to `bound` - 1.
CREATE FUNCTION draw(bound integer) RETURNS integer LANGUAGE sql AS $$
	SELECT (hashint8(nextval('draws')) & 2147483647) % bound
$$;

CREATE FUNCTION chance(percent integer) RETURNS boolean LANGUAGE sql AS $$
	SELECT draw(100) < percent
$$;

CREATE FUNCTION one_of(VARIADIC choices text[]) RETURNS text LANGUAGE sql AS $$
	SELECT choices[1 + draw(cardinality(choices))]
$$;

-- A row's columns mostly spell the same number, so that joins on several of them have matches.
CREATE FUNCTION key_of(id bigint, place integer) RETURNS integer LANGUAGE sql AS $$
	SELECT CASE hashint8(id * 16 + place) & 15 WHEN 0 THEN NULL WHEN 1 THEN hashint8(-id) % 1200
		ELSE hashint8(id) % 1200 END
$$;

-- Equal values have unlike bytes where the type allows it: in scale, sign of zero, padding or case.
CREATE VIEW all_rows AS
SELECT id, key_of(id, 1)::smallint AS i2, key_of(id, 2) AS i4, key_of(id, 3)::bigint AS i8,
	round(key_of(id, 4), id::integer % 3) AS n, -key_of(id, 5)::real AS f4,
	(-key_of(id, 6))::double precision AS f8, 'k' || key_of(id, 7) AS t,
	('k' || key_of(id, 8))::varchar AS v, ('k' || key_of(id, 9) || repeat(' ', id::integer % 3))::bpchar AS c,
	(CASE id % 2 WHEN 0 THEN 'k' ELSE 'K' END || key_of(id, 10)) COLLATE nocase AS ci,
	date '2000-01-01' + key_of(id, 11) AS d, nullif(ARRAY[key_of(id, 12)], '{NULL}') AS a
FROM generate_series(1::bigint, 12000) AS id;

CREATE TABLE large AS SELECT * FROM all_rows WHERE id <= 3500;
CREATE TABLE medium AS SELECT * FROM all_rows WHERE id BETWEEN 4001 AND 4900;
CREATE TABLE small AS SELECT * FROM all_rows WHERE id BETWEEN 5001 AND 5200;
CREATE TABLE empty (LIKE large);
CREATE INDEX ON medium (i4);

-- The partitions' columns lie in other places than their parent's.
CREATE TABLE parted (LIKE large) PARTITION BY RANGE (i4);
CREATE TABLE parted_low AS SELECT a, d, ci, c, v, t, f8, f4, n, i8, i4, i2, id FROM empty;
CREATE TABLE parted_high (dropped text, LIKE large);
ALTER TABLE parted_high DROP dropped;
ALTER TABLE parted ATTACH PARTITION parted_low FOR VALUES FROM (MINVALUE) TO (-300);
ALTER TABLE parted ATTACH PARTITION parted_high FOR VALUES FROM (300) TO (MAXVALUE);
CREATE TABLE parted_rest PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT * FROM all_rows WHERE id BETWEEN 6001 AND 8500;

-- Its older rows lack the column i8, and some of them are dead.
CREATE TABLE altered AS SELECT * FROM all_rows WHERE id BETWEEN 9001 AND 9030;
ALTER TABLE altered DROP i8, ADD i8 bigint DEFAULT 7;
INSERT INTO altered SELECT id, i2, i4, n, f4, f8, t, v, c, ci, d, a, i8 FROM all_rows WHERE id > 9700;
DELETE FROM altered WHERE id % 9 = 0;

ANALYZE large, medium, small, empty, parted, altered;

-- After add_indexes, the same seeds give queries and settings that favour lookups.
SET generator.has_indexes = off;
CREATE FUNCTION indexed_chance(percent integer) RETURNS boolean LANGUAGE sql AS $$
	SELECT CASE WHEN current_setting('generator.has_indexes')::boolean THEN chance(percent) ELSE false END
$$;

CREATE FUNCTION key_columns() RETURNS text[] LANGUAGE sql AS $$
	SELECT '{i2, i4, i8, n, f4, f8, t, v, c, ci, d, a}'::text[]
$$;

CREATE PROCEDURE add_indexes() LANGUAGE plpgsql AS $$
DECLARE
	name text;
	key text;
BEGIN
	DROP INDEX medium_i4_idx;
	FOREACH name IN ARRAY '{large, medium, small, parted, altered}'::text[] LOOP
		FOREACH key IN ARRAY key_columns() || '{lower(t), (i8 + 1), "i4, i8"}' LOOP
			EXECUTE format('CREATE INDEX ON %s %s (%s)', name,
				CASE WHEN name = 'medium' AND key IN ('i8', 't') THEN 'USING hash' END, key);
		END LOOP;
	END LOOP;
	CREATE UNIQUE INDEX ON large (id);
	CREATE INDEX ON large USING gin (a);
	CREATE INDEX ON small (i4) WHERE i4 < 300 AND id % 2 = 0;

	-- Only a table of this size gets a costed path.
	CREATE TABLE huge AS SELECT large.* FROM large, generate_series(1, 8);
	CREATE INDEX ON huge (i4);
	CREATE INDEX ON huge (i8);
	ANALYZE huge;
	UPDATE altered SET id = id + 3000 WHERE id % 5 = 0;
	SET generator.has_indexes = on;
END $$;

-- Filters go furthest where a query's joins and groups share a key, so each query has a favourite.
CREATE FUNCTION any_key() RETURNS text LANGUAGE sql AS $$
	SELECT CASE WHEN chance(70) THEN current_setting('generator.favourite_key')
		ELSE one_of(VARIADIC key_columns()) END
$$;

CREATE FUNCTION equality() RETURNS text LANGUAGE sql AS $$
	SELECT CASE WHEN indexed_chance(15) THEN one_of('lower(l.t) = lower(r.t)', 'lower(l.ci COLLATE "default") = r.t',
		'substr(l.t, 2)::integer = r.i4', 'l.i4 = substr(r.v, 2)::bigint', 'l.n::integer = r.i4', 'l.i8 + 1 = r.i8 + 1',
		'l.i4::text = substr(r.t, 2)', 'l.i4 % 700 = r.i4', 'l.i4 = r.i4 AND l.i8 = r.i8', 'l.i2 + 1200 = r.id')
		WHEN chance(65) THEN format('l.%1$s = r.%1$s', any_key()) ELSE one_of(
		'l.i2 = r.i4', 'l.i4 = r.i2', 'l.i2 = r.i8', 'l.i8 = r.i2', 'l.i4 = r.i8', 'l.i8 = r.i4',
		'l.f4 = r.f8', 'l.f8 = r.f4', 'l.t = r.v', 'l.v = r.t::name', 'l.c = r.v', 'l.t = r.c',
		'l.n = r.i4', 'l.i4 = r.i8 + 1', 'l.i4::oid = r.i2::oid', 'l.t = upper(r.t) COLLATE nocase',
		'l.ci = r.t COLLATE "C"', 'l.i4 = (SELECT r.i4)', 'l.i8 = coalesce(r.i8, r.id)') END
$$;

-- These raise an error for some rows, which a plan may well never show them.
CREATE FUNCTION risky_equality() RETURNS text LANGUAGE sql AS $$
	SELECT one_of('l.i4 + l.i2 * 0 = r.i4 AND l.i8 = r.i8 / (r.i4 IS NOT NULL)::integer',
		'l.i4 = r.i4 AND l.i8 / (l.i4 IS NOT NULL)::integer = r.i8',
		'l.i4 / (l.id <> 3499)::integer = r.i4', 'l.i4 = r.i4 AND 1 / (l.i4 = r.i4)::integer = 1')
$$;

CREATE FUNCTION risky_condition() RETURNS text LANGUAGE sql AS $$
	SELECT one_of('i4 IS NOT NULL AND 1 / (i4 IS NOT NULL)::integer = 1',
		'CASE WHEN id < 0 THEN <<unknown i4>> ELSE true END', 'id % 2 = 0 AND 1 / (id % 2 - 1) < 0',
		'id > 0 OR <<unknown i8>>')
$$;

-- A probe is written <<filter key>>, for with_probes and without_probes to spell out.
CREATE FUNCTION probe(key text) RETURNS text LANGUAGE sql AS $$
	SELECT format('<<%s %s>>', one_of('small', 'large', 'stable', 'cast'), key)
$$;

-- Every filter holds 1 to 600, at a rate that leaves no false positive among the tables' keys.
CREATE TABLE named AS SELECT 'known' AS name, filter_of(1, 600, bf_create(fpr => 1e-9)) AS f;
CREATE FUNCTION named_filter(wanted text) RETURNS bloomfilter LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
	result bloomfilter;
BEGIN
	SELECT f INTO STRICT result FROM named WHERE name = wanted;
	RETURN result;
END $$;

CREATE FUNCTION with_probes(query text) RETURNS text LANGUAGE sql AS $$
	SELECT replace(replace(replace(replace(replace(replace(query, '>>', ')'),
		'<<small', '(filter_of(1, 600, bf_create(fpr => 1e-9)) @>'),
		'<<large', '(filter_of(1, 600, bf_create(5000, 1e-9)) @>'),
		'<<stable', '(named_filter(''known'') @>'), '<<unknown', '(named_filter(''unknown'') @>'),
		'<<cast', '($2::bloomfilter @>')
$$;

CREATE FUNCTION without_probes(query text) RETURNS text LANGUAGE sql AS $$
	SELECT regexp_replace(query, '<<\w+ (\S+?)>>', '(\1 BETWEEN 1 AND 600)', 'g')
$$;

CREATE FUNCTION join_condition() RETURNS text LANGUAGE sql AS $$
	SELECT concat_ws(' AND ', CASE WHEN chance(10) THEN risky_equality() ELSE equality() END,
		CASE WHEN chance(25) THEN equality() END,
		CASE WHEN chance(10) THEN '(l.id + r.id) % 3 > 0' END)
$$;

-- Each function below gives a SELECT with the columns of the tables. `parameter` is an integer
-- expression from outside it.
CREATE FUNCTION scan(parameter text) RETURNS text LANGUAGE sql AS $$
	SELECT format('SELECT id, %s FROM %s', array_to_string(key_columns(), ', '),
		CASE WHEN chance(2) THEN 'empty'
			ELSE one_of('large', 'large', 'parted', 'parted', 'altered', 'medium', 'medium', 'small') END)
		|| CASE WHEN indexed_chance(55) THEN ' WHERE ' || replace(one_of('i4 > 900', 'i8 BETWEEN -200 AND 300',
			't LIKE ''k1%''', 'd < date ''1998-06-01''', 'n > 700.5 OR i2 IS NULL', 'id % 10 = 1', 'id % 10 = ?',
			'a && ARRAY(SELECT generate_series(1, 200))', 'i2 < -500 AND f8 > 0', 'i4 > ? * 300 AND c <> ''k700'''),
			'?', parameter)
		WHEN chance(50) THEN '' ELSE ' WHERE ' || replace(one_of('id % 4 = ?', 'id % 4 <> ?',
			'i4 > ? * 300', 'id % 7 = (SELECT ?)', 'id % 3 = 0', 'i2 < 0', probe('i4'),
			'(' || risky_condition() || ')'), '?', parameter) END
$$;

CREATE FUNCTION joined(l text, r text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	kind text := one_of('INNER', 'INNER', 'INNER', 'INNER', 'LEFT', 'RIGHT', 'FULL', 'EXISTS',
		'NOT EXISTS', 'IN');
BEGIN
	IF kind = 'IN' THEN
		RETURN format('SELECT * FROM (%s) l WHERE %3$s IN (SELECT %3$s FROM (%2$s) r)', l, r, any_key());
	ELSIF kind LIKE '%EXISTS' THEN
		RETURN format('SELECT * FROM (%s) l WHERE %s (SELECT FROM (%s) r WHERE %s)', l, kind, r,
			replace(join_condition(), '(SELECT r.i4)', 'r.i4'));
	END IF;
	RETURN format('SELECT coalesce(l.id, 0) + 3 * coalesce(r.id, 0) AS id, %s FROM (%s) l %s JOIN (%s) r ON %s',
		(SELECT string_agg(one_of('l.', 'r.') || key, ', ') FROM unnest(key_columns()) AS key),
		l, kind, r, join_condition());
END $$;

-- Puts rows through a node that keeps, counts or combines them.
CREATE FUNCTION reshaped(input text, parameter text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	keys text := array_to_string(key_columns(), ', ');
	chosen text[] := ARRAY[any_key(), any_key()];
	listed text := array_to_string(chosen, ', ');
BEGIN
	CASE one_of('group', 'group', 'group', 'distinct', 'distinct on', 'window', 'limit', 'fence',
		'sort', 'cte', 'union all', 'set operation')
	WHEN 'group' THEN
		RETURN format('SELECT sum(id)::bigint AS id, %s FROM (%s) s GROUP BY %s (%s) %s',
			(SELECT string_agg(format(CASE WHEN key = ANY (chosen) THEN '%s' ELSE 'min(%1$s) AS %1$s' END,
				key), ', ') FROM unnest(key_columns()) AS key),
			input, one_of('', '', '', 'ROLLUP'), listed, one_of('', '', 'HAVING count(*) <> ' || parameter));
	WHEN 'distinct' THEN
		RETURN format('SELECT DISTINCT id %% 2 AS id, %s FROM (%s) s', keys, input);
	WHEN 'distinct on' THEN
		RETURN format('SELECT DISTINCT ON (%1$s) * FROM (%2$s) s ORDER BY %1$s, id, %3$s', chosen[1], input, keys);
	WHEN 'window' THEN
		RETURN format('SELECT id + count(*) OVER (%s BY %s) AS id, %s FROM (%s) s',
			one_of('PARTITION', 'ORDER'), chosen[1], keys, input);
	WHEN 'limit' THEN
		RETURN format('SELECT * FROM (%s) s ORDER BY id, %s %s', input, keys,
			one_of('LIMIT 700', 'OFFSET 100', 'LIMIT 100 + 200 * ' || parameter));
	WHEN 'fence' THEN
		RETURN format('SELECT * FROM (%s) s OFFSET 0', input);
	WHEN 'sort' THEN
		RETURN format('SELECT * FROM (%s) s ORDER BY %s', input, listed);
	WHEN 'cte' THEN
		RETURN format('WITH s AS MATERIALIZED (%s) SELECT * FROM s', input);
	WHEN 'union all' THEN
		RETURN format('(%s) UNION ALL (%s)', input, scan(parameter));
	WHEN 'set operation' THEN
		RETURN format('(%s) %s (%s)', input, one_of('UNION', 'EXCEPT', 'EXCEPT ALL'), scan(parameter));
	END CASE;
END $$;

CREATE FUNCTION relation(joins integer, parameter text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	on_left integer := draw(greatest(joins, 1));
	result text := CASE joins WHEN 0 THEN scan(parameter)
		ELSE joined(relation(on_left, parameter), relation(joins - 1 - on_left, parameter)) END;
BEGIN
	RETURN CASE WHEN chance(22) THEN reshaped(result, parameter) ELSE result END;
END $$;

CREATE TABLE numbered (number bigint GENERATED ALWAYS AS IDENTITY, id bigint, i4 integer, t text);

-- Joins of whole tables with conditions that cannot fail, as in a star or snowflake schema.
CREATE FUNCTION chain(joins integer) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text := format('SELECT t0.* FROM %s t0', one_of('huge', 'huge', 'huge', 'large', 'parted', 'altered'));
BEGIN
	FOR n IN 1 .. joins LOOP
		result := result || format(' %1$s JOIN %2$s t%3$s ON t%3$s.%4$s = t%5$s.%4$s AND t%3$s.%6$s',
			one_of('', '', '', '', 'LEFT'), CASE n WHEN 1 THEN one_of('large', 'large', 'medium', 'parted') ELSE one_of('medium', 'small') END, n,
			CASE n WHEN 1 THEN one_of('i4', 'i8', any_key()) ELSE one_of(VARIADIC key_columns()) END,
			CASE n WHEN 2 THEN 1 ELSE draw(n) END, one_of('id > 0', 'id % 4 = 1', 'id % 10 = 1', 'f8 > 600', 't LIKE ''%1'''));
	END LOOP;
	RETURN result;
END $$;

-- MERGE fails if it would change a row twice, so most sources have each key only once.
CREATE FUNCTION merge_source() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	key text := any_key();
BEGIN
	CASE one_of('table', 'table', 'table', 'table', 'table', 'distinct', 'distinct', 'any')
	WHEN 'table' THEN
		RETURN one_of('large r ON l.i4 + 1200 = r.id', 'medium r ON l.i4 + 4500 = r.id', 'small r ON l.i8 + 5000 = r.id',
			'large r ON l.i4 = r.id') || one_of('', ' AND r.id % 4 = $1', ' AND r.f8 > 600', ' AND l.id % 10 = 1');
	WHEN 'distinct' THEN
		RETURN format('(SELECT DISTINCT ON (%1$s) * FROM (%2$s) s ORDER BY %1$s, id, i4, t) r ON l.%1$s = r.%1$s',
			key, relation(draw(3), '$1'));
	WHEN 'any' THEN
		RETURN format('(%s) r ON %s', relation(draw(2), '$1'), join_condition());
	END CASE;
END $$;

-- The WHEN clauses decide which side's unmatched rows the join must keep.
CREATE FUNCTION merge_statement(form text) RETURNS text LANGUAGE sql AS $$
	SELECT concat_ws(' ', 'MERGE INTO', one_of('altered', 'altered', 'parted'), 'l USING', merge_source(),
		CASE WHEN chance(40) THEN 'WHEN MATCHED AND (l.id + r.id) % 3 = 0 THEN ' || one_of('DELETE', 'DO NOTHING') END,
		'WHEN MATCHED THEN', one_of('UPDATE SET id = l.id + r.id', 'UPDATE SET i4 = -l.i4, t = r.t', 'DELETE'),
		CASE WHEN form IN ('merge not matched', 'merge both') THEN format(
			'WHEN NOT MATCHED %s THEN INSERT (id, i4, t) VALUES (r.id, r.i4, r.t)', one_of('', 'AND r.id % 2 = 0')) END,
		CASE WHEN form IN ('merge by source', 'merge both') THEN format(
			'WHEN NOT MATCHED BY SOURCE AND l.id %% 7 = 0 THEN %s', one_of('DELETE', 'UPDATE SET id = -l.id')) END)
$$;

CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM small WHERE id % 3 > 0;

-- These forms come up only when they are asked for. They need add_indexes, and a server of this version.
CREATE TABLE special_forms (form text, version integer, settings jsonb);
INSERT INTO special_forms VALUES
	('merge', 15, '{}'), ('merge not matched', 15, '{}'), ('merge by source', 17, '{}'), ('merge both', 17, '{}'),
	-- The server's own hash join loses rows here, since it hashes a name without its collation.
	('name key', 14, '{"enable_hashjoin": false, "enable_mergejoin": true, "enable_memoize": false}'),
	('partial index', 14, '{"enable_hashjoin": false, "enable_mergejoin": true, "enable_nestloop": false,
		"enable_seqscan": false, "enable_indexscan": true, "enable_bitmapscan": false}'),
	('pruned at startup', 14, '{"plan_cache_mode": "force_generic_plan"}'),
	('barrier', 14, '{"enable_hashjoin": true, "enable_mergejoin": false, "enable_nestloop": false}'),
	('first row', 14, '{}');

CREATE FUNCTION special_query(form text) RETURNS text LANGUAGE sql AS $$
	SELECT CASE WHEN form LIKE 'merge%' THEN merge_statement(form)
	ELSE format('SELECT (count(*), sum(id), sum(i4), sum(hashtext(t)))::text FROM (%s) s', CASE form
		WHEN 'name key' THEN format('SELECT l.* FROM (%s) l JOIN small r ON l.ci = r.t::name COLLATE nocase', scan('$1'))
		-- The join ends with the index, just before the division fails.
		WHEN 'partial index' THEN format('SELECT * FROM %s WHERE 1 / (i4 < %s)::integer > 0
			AND i4 IN (SELECT i4 FROM small WHERE i4 < 300 AND id %% 2 = 0)', one_of('large', 'altered', 'huge'),
			(SELECT max(i4) FROM small WHERE i4 < 300 AND id % 2 = 0) + 3 + draw(6))
		WHEN 'pruned at startup' THEN joined(scan('$1'), 'SELECT * FROM parted WHERE i4 ' ||
			one_of('> $1 * 1000 - 1500', 'BETWEEN $1 * 1300 - 2400 AND $1 * 1300 - 1500'))
		WHEN 'barrier' THEN CASE WHEN chance(50) THEN joined(scan('$1'), 'TABLE barrier')
			ELSE chain(2) || ' WHERE t0.i4 < (SELECT max(i4) FROM barrier)' END
		WHEN 'first row' THEN format('SELECT * FROM small o WHERE id %% 20 = 0 AND (i2 IS NULL OR
			EXISTS (SELECT FROM (%s) s WHERE i4 > o.i4 + 600 AND t LIKE ''%%1''))', relation(draw(2), '$1'))
		END) END
$$;

-- A query of one value, which may use $1.
CREATE FUNCTION new_query() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	joins integer := 1 + draw(4);
	digest text := '(count(*), sum(id), sum(i4), sum(hashtext(t)))::text';
	changing text := 'SELECT * FROM small WHERE id % 4 <> o.p';
	repeat text := 'SELECT array_agg(x ORDER BY p)::text FROM (VALUES (1), (9), (2), (2), (0)) o (p)';
BEGIN
	CASE (CASE WHEN indexed_chance(45) THEN one_of('chain', 'chain', 'chain', 'chain', 'update', 'delete', 'lock', 'insert')
		ELSE one_of('plain', 'plain', 'plain', 'plain', 'limit', 'correlated', 'correlated', 'stops early',
		'repeated', 'stale group', 'stale table', 'outer aggregate', 'nullable probe') END)
	WHEN 'chain' THEN
		RETURN format('SELECT %s FROM (%s) s', digest, chain(greatest(joins, 2)));
	WHEN 'update' THEN
		RETURN format('WITH s AS (UPDATE %s l SET f4 = 0 FROM (%s) r WHERE %s RETURNING l.*) SELECT %s FROM s',
			one_of('altered', 'parted'), relation(draw(2), '$1'), join_condition(), digest);
	WHEN 'delete' THEN
		RETURN format('WITH s AS (DELETE FROM %s l USING (%s) r WHERE %s RETURNING l.*) SELECT %s FROM s',
			one_of('altered', 'parted'), relation(draw(2), '$1'), join_condition(), digest);
	WHEN 'lock' THEN
		RETURN format('SELECT %s FROM (SELECT l.* FROM %s l JOIN (%s) r ON %s FOR UPDATE OF l) s',
			digest, one_of('altered', 'parted'), relation(draw(2), '$1'), join_condition());
	WHEN 'insert' THEN
		RETURN format('WITH s AS (INSERT INTO numbered (id, i4, t) SELECT id, i4, t FROM (%s) s RETURNING *)
			SELECT (%s, max(number) - min(number))::text FROM s', relation(joins, '$1'), digest);
	WHEN 'plain' THEN
		RETURN format('SELECT %s FROM (%s) s', digest, relation(joins, '$1'));
	WHEN 'limit' THEN
		RETURN format('SELECT count(*)::text FROM (SELECT FROM (%s) s LIMIT 300) s', relation(joins, '$1'));
	WHEN 'correlated' THEN
		RETURN format('%s, LATERAL (SELECT %s FROM (%s) s) s (x)', repeat, digest, relation(joins, 'o.p'));
	-- The first limit must be the largest: the server's Gather keeps its workers' first bound in a rescan.
	WHEN 'stops early' THEN
		RETURN format('%s, LATERAL (SELECT (SELECT count(*) FROM (SELECT FROM (%s) s LIMIT 1 + 400 * (p <> 2)::integer) s)) s (x)',
			repeat, relation(joins, 'o.p'));
	-- In these two only a small inner side changes, while other nodes keep their rows.
	WHEN 'stale group' THEN
		RETURN format('%s, LATERAL (SELECT %s FROM (%s) s) s (x)', repeat, digest,
			joined(reshaped(relation(draw(2), '$1'), '$1'), changing));
	WHEN 'stale table' THEN
		RETURN format('%s, LATERAL (SELECT %s FROM (%s) s) s (x)', repeat, digest,
			joined(joined('TABLE large', changing), 'SELECT * FROM small WHERE id + 0 > 0'));
	-- The aggregate is written in a subquery, but belongs to the outer query.
	WHEN 'outer aggregate' THEN
		RETURN format('SELECT (SELECT count(*) FILTER (WHERE %s))::text FROM (%s) s', probe('s.i4'), relation(joins, '$1'));
	WHEN 'nullable probe' THEN
		RETURN format('SELECT %s FROM small LEFT JOIN (SELECT i4, %s IS TRUE FROM (%s) s) s (k, seen) ON k = i4
			WHERE id = (SELECT max(o.id) FROM small o WHERE o.id = small.id AND s.seen)',
			digest, probe('i4'), relation(joins - 1, '$1'));
	WHEN 'repeated' THEN
		RETURN format('%s LEFT JOIN (SELECT %s FROM (%s) s) s (x) ON true', repeat, digest, relation(joins, '$1'));
	END CASE;
END $$;

CREATE FUNCTION new_settings() RETURNS jsonb LANGUAGE sql AS $$
	SELECT jsonb_build_object(
		'work_mem', one_of('64kB', '4MB'),
		'join_collapse_limit', one_of('1', '8'),
		'plan_cache_mode', CASE WHEN chance(15) THEN 'auto' ELSE one_of('force_generic_plan', 'force_custom_plan') END,
		'enable_nestloop', chance(15),
		'enable_mergejoin', chance(15),
		'enable_material', chance(30),
		'enable_hashagg', chance(70),
		'enable_partitionwise_join', chance(50),
		'max_parallel_workers_per_gather', one_of('0', '0', '2'),
		'max_parallel_workers', one_of('0', '1', '8', '8'),
		'parallel_leader_participation', chance(65),
		'enable_parallel_hash', chance(80))
	|| CASE WHEN NOT indexed_chance(100) THEN '{}' ELSE jsonb_build_object(
		'enable_nestloop', true,
		'random_page_cost', one_of('0.2', '1.1', '1.1'),
		'enable_seqscan', chance(70),
		'enable_indexscan', chance(75),
		'enable_memoize', chance(70))
		|| one_of('{"enable_mergejoin": true, "enable_hashjoin": false}',
			'{"enable_mergejoin": false, "enable_hashjoin": true}', '{"enable_hashjoin": true}')::jsonb END
$$;

CREATE TABLE trials (seed integer, mode text, query text, settings jsonb, answer text, plan jsonb,
	has_costed_path boolean, form text);

CREATE FUNCTION execution(parameter integer) RETURNS text LANGUAGE sql AS $$
	SELECT format('EXECUTE generated (%s, named_filter(''known'')::bytea)', parameter)
$$;

-- MERGE has no RETURNING before 17, so its answer is what it leaves in the tables.
CREATE FUNCTION tables_after(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE statement;
	RETURN (SELECT (count(*), sum(hashtext(concat(id, ' ', i4, t))))::text
		FROM (SELECT id, i4, t FROM altered UNION ALL SELECT id, i4, t FROM parted) s);
END $$;

-- The answers for these parameters in turn. The first error stands for them all.
CREATE FUNCTION answers(parameters integer[], is_merge boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	parameter integer;
	answer text;
	result text := '';
BEGIN
	FOREACH parameter IN ARRAY parameters LOOP
		answer := answer_of(CASE WHEN is_merge THEN format('SELECT tables_after(%L)', execution(parameter))
			ELSE execution(parameter) END);
		IF answer LIKE 'ERROR%' THEN
			RETURN answer;
		END IF;
		result := concat(result, answer);
	END LOOP;
	RETURN result;
END $$;

-- Runs the seed's query in each mode, and as 'plain' with comparisons in place of its probes. A generic
-- plan runs again with another parameter, and where the server chooses, the query runs past its sixth time.
CREATE PROCEDURE try(seed integer, form text = NULL) LANGUAGE plpgsql AS $$
DECLARE
	query text;
	settings jsonb;
	parameters integer[];
	mode text;
	answer text;
BEGIN
	PERFORM setval('draws', seed * 10000::bigint);
	PERFORM set_config('generator.favourite_key',
		one_of(VARIADIC key_columns() || array_fill('i4'::text, '{10}') || '{i8, i8, ci, ci, ci}'), true);
	query := CASE WHEN form IS NULL THEN new_query() ELSE special_query(form) END;
	settings := new_settings() || coalesce((SELECT f.settings FROM special_forms f WHERE f.form = try.form), '{}');
	parameters := CASE WHEN query NOT LIKE '%$1%' AND query NOT LIKE '%<<cast%' THEN '{1}'
		WHEN settings ->> 'plan_cache_mode' = 'auto' THEN '{1, 1, 1, 1, 1, 1, 2}'
		WHEN settings ->> 'plan_cache_mode' = 'force_generic_plan' THEN '{1, 2}' ELSE '{1}' END;
	PERFORM set_config(key, value, true) FROM jsonb_each_text(settings);
	FOREACH mode IN ARRAY '{plain, off, on, force}'::text[] LOOP
		CONTINUE WHEN mode = 'plain' AND query NOT LIKE '%<<%';
		PERFORM set_config('bloomfilter.join_filters', replace(mode, 'plain', 'off'), true);
		EXECUTE 'PREPARE generated (integer, bytea) AS ' ||
			CASE mode WHEN 'plain' THEN without_probes(query) ELSE with_probes(query) END;
		answer := answers(parameters, query LIKE 'MERGE%');

		-- For a MERGE into several partitions, the server's EXPLAIN ANALYZE writes invalid JSON.
		INSERT INTO trials VALUES (seed, mode, query, settings, answer,
			CASE WHEN mode IN ('on', 'force') AND answer NOT LIKE 'ERROR%' AND query NOT LIKE 'MERGE INTO parted%'
				THEN analyzed_and_undone(execution(1)) END,
			CASE WHEN mode = 'on' AND query LIKE '%FROM (SELECT t0.*%' AND form IS NULL THEN has_costed_path(query) END, form);
		DEALLOCATE generated;
	END LOOP;
END $$;

-- A filter may spare a query an error, but adds none.
CREATE VIEW changed_answers AS
SELECT seed, t.mode, t.answer, unfiltered.answer AS expected, t.settings, t.query
FROM trials t JOIN trials unfiltered USING (seed)
WHERE unfiltered.mode = 'off' AND t.mode <> 'plain' AND t.answer <> unfiltered.answer
	AND unfiltered.answer NOT LIKE 'ERROR: division by zero';
\set ECHO all
