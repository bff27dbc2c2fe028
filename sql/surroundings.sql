-- The extension among other people's drivers, functions and dumps.
\i test/setup.sql

-- Every argument that takes a name can be a text, a varchar or an untyped parameter.
CREATE TABLE indexed (id bigint);
CREATE INDEX indexed_ids ON indexed USING bloomfilter (id);
CREATE FUNCTION with_parameter(type text, test text, value text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
	result boolean;
BEGIN
	EXECUTE format('PREPARE one (%s) AS SELECT %s', type, test);
	EXECUTE format('EXECUTE one(%L)', value) INTO result;
	DEALLOCATE one;
	RETURN result;
END $$;
SELECT test, bool_and(with_parameter(type, test, value)) AS works
FROM unnest('{text,varchar,unknown}'::text[]) AS type, (VALUES
	($$(bf_info(bf_create(key_type => $1))).key_type = 'uuid'$$, 'uuid'),
	($$(bf_info(bf_create(10, key_type => $1))).key_type = 'text[]'$$, 'varchar(9)[]'),
	($$(bf_info(bf_create(10, NULL, NULL, NULL, $1))).key_type = 'date'$$, 'date'),
	($$(bf_info(bf_create(kind => $1))).kind = 'fuse'$$, 'fuse'),
	($$bf_size(10, on_full => $1) > 0$$, 'error'),
	($$bf_from_parquet(bf_to_parquet(bf_agg('a'::text)), $1) @> 'a'$$, 'text'),
	($$bf_shard('42', 1000, $1) = 377$$, 'bigint'),
	($$bf_agg(1, $1) = bf_agg(1, 100)$$, '100'),
	($$bf_agg(1) @> $1$$, '1'),
	($$NOT bf_index_contains($1, 1)$$, 'indexed_ids'),
	($$NOT bf_index_export($1) @> 1$$, 'indexed_ids'),
	($$(bf_index_info($1)).key_type = 'numeric'$$, 'indexed_ids')) AS v (test, value)
GROUP BY test ORDER BY test;
SELECT outcome($$bf_create(key_type => 'nonsense'::varchar)$$) AS no_such_type;

-- Views with these spellings of a row probe can be made again from their definitions, as a restore does.
CREATE TABLE pairs AS SELECT 1 AS a, 2 AS b;
CREATE TABLE filters AS SELECT bf_agg((a, b)) AS f FROM pairs;
CREATE FUNCTION restored(condition text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE 'CREATE OR REPLACE VIEW original AS SELECT count(*) FROM pairs WHERE ' || condition;
	RETURN outcome(rtrim(pg_get_viewdef('original'), ';'));
END $$;
SELECT condition, restored(condition) FROM unnest(ARRAY[
	'(SELECT f FROM filters) @> (a, b)', 'bf_contains((SELECT f FROM filters), (a, b))',
	$$(SELECT bf_add(bf_create(key_type => 'pairs'::varchar), '(1,2)')) @> (a, b)$$]) AS condition;

-- It installs and updates beside unrelated functions that have each of its names, and beside a cast
-- that it would make itself.
BEGIN;
SET LOCAL client_min_messages = warning;
CREATE TABLE names AS
SELECT DISTINCT proname
FROM pg_proc AS p JOIN pg_depend ON classid = p.tableoid AND objid = p.oid
	JOIN pg_extension AS e ON refclassid = e.tableoid AND refobjid = e.oid
WHERE extname = 'bloomfilter';
DROP EXTENSION bloomfilter CASCADE;
DO $$
DECLARE
	name name;
BEGIN
	FOR name IN TABLE names LOOP
		EXECUTE format('CREATE FUNCTION public.%I(point, point) RETURNS int LANGUAGE sql RETURN 1', name);
	END LOOP;
END $$;
CREATE CAST (text AS regtype) WITH INOUT AS IMPLICIT;
CREATE EXTENSION bloomfilter SCHEMA public VERSION '1.0';
ALTER EXTENSION bloomfilter UPDATE;
SELECT count(*) > 50 AS has_namesakes, count(obj_description(oid, 'pg_proc')) AS commented
FROM pg_proc JOIN names USING (proname) WHERE proargtypes[0] = 'point'::regtype;
SELECT bf_add(bf_create(key_type => 'int'::varchar), 1) @> 1 AS works;
ROLLBACK;

-- The scripts run as a superuser, and so must use no operator of the schema that they install into.
BEGIN;
SET LOCAL client_min_messages = warning;
DROP EXTENSION bloomfilter CASCADE;
CREATE SCHEMA planted;
DO $$
DECLARE
	types text;
BEGIN
	FOR types IN
		SELECT a || ', ' || b
		FROM unnest('{oid, regclass, regtype, regprocedure, int2, int4, text, name}'::text[]) AS a,
			unnest('{oid, regclass, regtype, regprocedure, int2, int4, text, name}'::text[]) AS b
	LOOP
		EXECUTE format('CREATE FUNCTION planted.equal(%s) RETURNS boolean LANGUAGE plpgsql AS %L',
			types, $f$BEGIN RAISE 'a planted operator ran'; END$f$);
		EXECUTE format('CREATE OPERATOR planted.= (FUNCTION = planted.equal, LEFTARG = %s)',
			replace(types, ', ', ', RIGHTARG = '));
	END LOOP;
END $$;
CREATE EXTENSION bloomfilter SCHEMA planted VERSION '1.0';
CREATE TABLE planted.t (k integer);
CREATE INDEX ON planted.t (planted.bf_add(planted.bf_create(100), k));
ALTER EXTENSION bloomfilter UPDATE;
ROLLBACK;
