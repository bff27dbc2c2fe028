-- A shared filter as a table: what maintenance keeps, what is refused, and privileges.
\i test/setup.sql

CREATE FUNCTION has_all(filter regclass, high bigint) RETURNS boolean LANGUAGE sql AS $$
	SELECT true = ALL (bf_shared_contains_each(filter, keys(1, high)))
$$;
CREATE FUNCTION fill(filter regclass, high bigint) RETURNS boolean LANGUAGE sql AS $$
	SELECT cardinality(bf_shared_add_each(filter, keys(1, high))) = high
$$;

-- Rewrites move every row, and the filter goes on growing after each.
SELECT fill(bf_shared_create('f', bf_create(10000)), 10000);
VACUUM FULL f;
SELECT has_all('f', 10000), fill('f', 20000);
CREATE UNIQUE INDEX backwards ON f (id DESC);
CLUSTER f USING backwards;
SELECT has_all('f', 20000), fill('f', 60000);
CLUSTER f;
SELECT has_all('f', 60000), (SELECT id > 0 FROM f LIMIT 1) AS is_reordered;
ALTER TABLE f RENAME TO g;
ALTER TABLE g RENAME bits TO other;
ALTER TABLE g SET UNLOGGED;
SELECT has_all('g', 60000), fill('g', 70000);
BEGIN;
ALTER TABLE g SET LOGGED;
SELECT fill('g', 200000), has_all('g', 200000);
ROLLBACK;
VACUUM (FREEZE, ANALYZE) g;
SELECT count(*) > 0 AS locked FROM (SELECT FROM g FOR UPDATE) AS rows;
SELECT has_all('g', 70000), fill('g', 80000), (bf_shared_info('g')).fpr < 0.01 AS rate_holds;
SELECT bf_shared_reset('g');
SELECT fill('g', 20000);
CLUSTER g;
SELECT has_all('g', 20000);

-- Commands that would change its rows are refused.
SELECT fill(bf_shared_create('f', bf_create(20000)), 20000);
CREATE FUNCTION after(commands text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	stage text := 'at once';
BEGIN
	EXECUTE commands;
	stage := 'next call';
	RAISE EXCEPTION USING MESSAGE = CASE WHEN has_all('f', 20000) THEN 'works' ELSE 'WRONG' END;
EXCEPTION WHEN OTHERS THEN
	RETURN concat_ws(': ', stage, nullif(SQLSTATE, 'P0001'), regexp_replace(SQLERRM, ' of relation.*', ''));
END $$;
\pset format unaligned
\pset tuples_only on
SELECT command || E'\n\t' || after(command) FROM unnest(ARRAY[
	$$UPDATE f SET bits = bits$$,
	$$DELETE FROM f WHERE id = 1$$,
	$$TRUNCATE f$$,
	$$INSERT INTO f VALUES (9, '')$$,
	$$SET LOCAL session_replication_role = replica; DELETE FROM f$$,
	$$CREATE TABLE parent (id int); ALTER TABLE f INHERIT parent; DELETE FROM parent$$,
	$$CREATE TABLE parent (id int); ALTER TABLE f INHERIT parent; TRUNCATE parent$$,
	$$ALTER TABLE f ALTER bits TYPE bytea USING ''$$,
	$$ALTER TABLE f ALTER id TYPE bigint$$,
	$$ALTER TABLE f DROP bits CASCADE$$,
	$$ALTER TABLE f ADD extra int$$,
	$$ALTER TABLE f ADD extra int; ALTER TABLE f DROP extra; SELECT fill('f', 50000)$$,
	$$ALTER TABLE f ALTER bits SET STORAGE EXTENDED$$,
	$$ALTER TABLE f SET (fillfactor = 10); SELECT fill('f', 50000)$$,
	$$CREATE TABLE parent (LIKE f) PARTITION BY LIST ((1 + length(bits))); ALTER TABLE parent ATTACH PARTITION f DEFAULT$$,
	$$ALTER TABLE f DISABLE TRIGGER ALL$$,
	$$DROP TRIGGER bf_shared_row ON f$$,
	$$CREATE INDEX ON f (md5(bits))$$
]) AS command;

-- An owner who gets past the triggers gets errors, and never a "no".
SELECT command || E'\n\t' || after(format($$
	ALTER TABLE f DISABLE TRIGGER USER; %s;
	ALTER TABLE f ENABLE ALWAYS TRIGGER bf_shared_row, ENABLE ALWAYS TRIGGER bf_shared_statement$$, command))
FROM unnest(ARRAY[
	$$SELECT$$,
	$$TRUNCATE f$$,
	$$DELETE FROM f WHERE id = 0$$,
	$$DELETE FROM f WHERE id = 2$$,
	$$UPDATE f SET bits = decode(repeat('00', length(bits)), 'hex') WHERE id = 2$$,
	$$UPDATE f SET bits = '' WHERE id = 0$$
]) AS command;
\pset format aligned
\pset tuples_only off
SELECT has_all('f', 20000);

-- Data alone can be restored by the owner, once. Damage to any byte of the header gives no crash.
SELECT bf_shared_create('copy', bf_create(20000));
CREATE PROCEDURE empty_copy() LANGUAGE sql AS $$
	ALTER TABLE copy DISABLE TRIGGER USER;
	TRUNCATE copy;
	ALTER TABLE copy ENABLE ALWAYS TRIGGER bf_shared_row, ENABLE ALWAYS TRIGGER bf_shared_statement;
$$;
CALL empty_copy();
CALL fails($$SELECT bf_shared_add('copy', 1)$$);
BEGIN;
INSERT INTO copy TABLE f;
SELECT has_all('copy', 20000), fill('copy', 20100);
ROLLBACK;
SELECT outcome($$has_all('copy', 20000)$$);
INSERT INTO copy SELECT * FROM f WHERE id > 0 ORDER BY id DESC;
INSERT INTO copy SELECT * FROM f WHERE id = 0;
CALL fails($$INSERT INTO copy TABLE f$$);
SELECT has_all('copy', 20000), fill('copy', 90000), has_all('copy', 90000);
CALL fails($$INSERT INTO copy VALUES (1000, '')$$);

-- Rows that are rotated are found too.
CALL empty_copy();
INSERT INTO copy SELECT * FROM f ORDER BY id < 3, id;
SELECT has_all('copy', 20000), fill('copy', 200000), has_all('copy', 200000);

DO $$
DECLARE
	refused integer := 0;
BEGIN
	FOR byte IN 0..111 LOOP
		CALL empty_copy();
		INSERT INTO copy
		SELECT id, CASE id WHEN 0 THEN set_byte(bits, byte, 255 - get_byte(bits, byte)) ELSE bits END
		FROM f WHERE id <= 4;
		refused := refused + (outcome($call$ROW(bf_shared_info('copy'), bf_shared_contains('copy', 1),
			bf_shared_add('copy', -1))$call$) = 'XX001')::integer;
	END LOOP;
	ASSERT refused > 40;
END $$;

-- A dump that read the header before many adds, and the rows after them, still keeps its rate.
-- It may lack a row of the layer that was being inserted.
SELECT fill(bf_shared_create('busy', bf_create(50000)), 1);
CALL empty_copy();
INSERT INTO copy SELECT * FROM busy WHERE id = 0;
SELECT fill('busy', 70000);
INSERT INTO copy SELECT * FROM busy WHERE id NOT IN (0, 20);
SELECT cardinality(bf_shared_add_each('copy', keys(100001, 300000))), bf_shared_contains('copy', 1);
SELECT fpr <= target_fpr AS rate_holds FROM bf_shared_info('copy');

-- Other relations are no filters.
CREATE TABLE lookalike AS TABLE f;
CREATE VIEW over_f AS TABLE f;
CREATE SEQUENCE numbers;
CALL fails($$SELECT bf_shared_add('lookalike', 1)$$);
SELECT name, outcome(format('bf_shared_contains(%L::regclass, 1)', name)) AS contains,
	outcome(format('bf_shared_reset(%L::regclass)', name)) AS reset
FROM unnest('{over_f, numbers, backwards, 1}'::text[]) AS name;

BEGIN READ ONLY;
SELECT outcome($$bf_shared_add('f', 1)$$) AS add, outcome($$bf_shared_reset('f')$$) AS reset,
	bf_shared_contains('f', 1);
ROLLBACK;

-- Each call needs its own privilege, also when the filter has to grow.
CREATE ROLE regress_shared;
GRANT USAGE, CREATE ON SCHEMA scratch TO regress_shared;
CREATE VIEW allowed AS
SELECT outcome($$bf_shared_contains('f', 1)$$) AS contains,
	outcome($$bf_shared_export('f') IS NOT NULL$$) AS export,
	outcome($$(bf_shared_info('f')).kind$$) AS info,
	outcome($$fill('f', 200000)$$) AS add,
	outcome($$bf_shared_reset('f') IS NOT NULL$$) AS reset;
GRANT SELECT ON allowed TO regress_shared;
SET ROLE regress_shared;
TABLE allowed;
SELECT fill(bf_shared_create('mine'), 10);
SELECT has_all('mine', 10);
RESET ROLE;
GRANT SELECT ON f TO regress_shared;
SET ROLE regress_shared;
TABLE allowed;
RESET ROLE;
ALTER TABLE f ENABLE ROW LEVEL SECURITY;
SET ROLE regress_shared;
TABLE allowed;
RESET ROLE;
ALTER TABLE f DISABLE ROW LEVEL SECURITY;
REVOKE SELECT ON f FROM regress_shared;
GRANT INSERT ON f, copy TO regress_shared;
CALL empty_copy();
SET ROLE regress_shared;
TABLE allowed;
CALL fails($$INSERT INTO copy VALUES (0, '')$$);
RESET ROLE;
GRANT TRUNCATE ON f TO regress_shared;
SET ROLE regress_shared;
TABLE allowed;
RESET ROLE;
DROP OWNED BY regress_shared;
DROP ROLE regress_shared;
