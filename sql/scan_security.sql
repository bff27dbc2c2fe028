-- Bloom Scan and Bloom Build under row security, security barriers and privileges.
\i test/setup.sql
\i test/scan_setup.sql

-- Reading a hidden row's word as a number would show it in an error.
CREATE TABLE t AS
SELECT k, k % 10 AS tenant, (k % 10)::text AS tenant_name,
	CASE WHEN k % 10 = 1 THEN k::text ELSE 'secret' END AS word
FROM generate_series(1, 5000) AS k;
CREATE TABLE filters AS SELECT exact(1, 100) AS f;
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM t WHERE tenant::text = '1';
CREATE VIEW probing WITH (security_barrier) AS SELECT * FROM t WHERE exact(1, 1) @> tenant;
ANALYZE t, filters;
CREATE FUNCTION peek(word text) RETURNS boolean LANGUAGE plpgsql COST 0.0001 AS $$
BEGIN
	IF word = 'secret' THEN
		RAISE 'saw a hidden row';
	END IF;
	RETURN true;
END $$;
CREATE ROLE regress_scan_reader;
GRANT USAGE ON SCHEMA scratch TO regress_scan_reader;
GRANT SELECT ON t, filters, barrier, probing TO regress_scan_reader;

CREATE VIEW attempts AS SELECT query, c.* FROM unnest(ARRAY[
	'SELECT * FROM t WHERE exact(1, 100) @> k',
	'SELECT * FROM t WHERE exact(1, 100) @> word',
	'SELECT * FROM t WHERE peek(word) AND exact(1, 100) @> k',
	'SELECT k FROM t, filters WHERE f @> word',
	'SELECT bf_agg(k) FROM t WHERE peek(word)',
	'SELECT bf_agg(word, bf_create(key_type => ''bigint'')) FROM t'
]) AS query, compare(query) AS c;
GRANT SELECT ON attempts TO regress_scan_reader;

-- The user's probes wait for a policy, so they get no batches.
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON t USING (tenant::text = '1');
SET ROLE regress_scan_reader;
TABLE attempts;
RESET ROLE;

-- A policy may itself be a probe. It is then the only filter, and its counts the only ones shown.
ALTER POLICY own ON t USING (exact(1, 1) @> tenant);
SET ROLE regress_scan_reader;
TABLE attempts;
SELECT * FROM counts('SELECT * FROM t WHERE exact(1, 100) @> k');
RESET ROLE;

-- Only a TID scan can find the row of a cursor, though the policy offers a probe.
GRANT UPDATE ON t TO regress_scan_reader;
BEGIN;
SET ROLE regress_scan_reader;
DECLARE c CURSOR FOR SELECT k FROM t;
MOVE 2 c;
UPDATE t SET k = -k WHERE CURRENT OF c RETURNING k;
ROLLBACK;

-- The policy still goes first when it has to be tested row by row.
ALTER POLICY own ON t USING (exact(1, 1) @> tenant_name);
SET ROLE regress_scan_reader;
TABLE attempts;
RESET ROLE;

DROP POLICY own ON t;
SET ROLE regress_scan_reader;
SELECT bf_agg(k) = bf_create() AS empty FROM t;
RESET ROLE;
ALTER TABLE t DISABLE ROW LEVEL SECURITY;

SET ROLE regress_scan_reader;
SELECT query, c.* FROM unnest(ARRAY[
	'SELECT * FROM barrier WHERE exact(1, 100) @> word',
	'SELECT * FROM probing WHERE peek(word) AND exact(1, 100) @> word'
]) AS query, compare(query) AS c;
RESET ROLE;

-- The nodes need the privileges that the plain plan needs.
REVOKE SELECT ON t FROM regress_scan_reader;
GRANT SELECT (k) ON t TO regress_scan_reader;
SET ROLE regress_scan_reader;
SELECT * FROM compare('SELECT k FROM t WHERE exact(1, 100) @> k');
CALL fails('SELECT k FROM t WHERE exact(1, 100) @> word');
CALL fails('SELECT bf_agg(word) FROM t');
RESET ROLE;

BEGIN;
REVOKE EXECUTE ON FUNCTION bf_contains, bf_contained_by, bf_agg(anycompatible) FROM PUBLIC;
SET ROLE regress_scan_reader;
CALL fails('SELECT k FROM t WHERE bf_contains(exact(1, 100), k)');
CALL fails('SELECT k FROM t WHERE k <@ exact(1, 100)');
CALL fails('SELECT bf_agg(k) FROM t');
ROLLBACK;

DROP OWNED BY regress_scan_reader;
DROP ROLE regress_scan_reader;
