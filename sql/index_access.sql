-- What bf_index_* refuse, and how they treat partitions.
\i test/setup.sql

-- The answer or SQLSTATE of each function.
CREATE FUNCTION ask(index text, key text = '1', OUT contains text, OUT export text, OUT info text)
LANGUAGE sql AS $$
	SELECT outcome(format('bf_index_contains(%s, %s)', index, key)),
		outcome(format('bf_index_export(%s) @> %s', index, key)),
		outcome(format('(bf_index_info(%s)).filters', index))
$$;

CREATE TABLE t (k int, other int, secret int);
INSERT INTO t VALUES (1, 1, 1), (2, 0, 0);
CREATE INDEX t_k ON t USING bloomfilter (k);
CREATE INDEX t_sum ON t USING bloomfilter ((k + other - 1));
CREATE INDEX t_whole ON t USING bloomfilter ((num_nonnulls(t)));
CREATE INDEX t_btree ON t (k);
CREATE INDEX t_partial ON t USING bloomfilter (k) WHERE k > 1;
CREATE INDEX CONCURRENTLY t_failed ON t USING bloomfilter ((1 / other));

SELECT index, result.* FROM (VALUES
	('''t_k'''), ('''t_k''::regclass'), ('''missing'''), ('0::regclass'), ('''t'''),
	('''t_btree'''), ('''t_partial'''), ('''t_failed''')
) AS cases (index), ask(index) AS result;
CALL fails($$SELECT bf_index_contains(0::regclass, 1)$$);
CALL fails($$SELECT bf_index_contains('t', 1)$$);
CALL fails($$SELECT bf_index_contains('t_btree', 1)$$);
CALL fails($$SELECT bf_index_contains('t_partial', 1)$$);
CALL fails($$SELECT bf_index_contains('t_failed', 1)$$);

-- The index may change from row to row.
SELECT index, bf_index_contains(index, 2), bf_index_contains(index::regclass, 2)
FROM unnest('{t_k, t_sum, t_k}'::text[]) AS index;

-- So may the search path, and with it the index that a name means.
CREATE SCHEMA tenant CREATE TABLE t (k int) CREATE INDEX t_k ON t USING bloomfilter (k);
INSERT INTO tenant.t VALUES (3);
BEGIN;
DECLARE rows CURSOR FOR SELECT k, bf_index_contains('t_k', k) FROM generate_series(2, 3) AS k;
FETCH rows;
SET LOCAL search_path = tenant, public;
FETCH rows;
ROLLBACK;
DROP SCHEMA tenant CASCADE;

-- A temporary relation takes a bare name only if nothing else has it, or the path says so.
CREATE VIEW by_bare_name AS SELECT * FROM ask('''t_k''');
CREATE TEMP TABLE own AS SELECT 3 AS k;
CREATE INDEX t_k ON own USING bloomfilter (k);
CREATE INDEX own_k ON own USING bloomfilter (k);
CREATE TEMP TABLE t_sum ();
TABLE by_bare_name;
SELECT index, bf_index_contains(index, 1) AS has_1, bf_index_contains(index, 3) AS has_3
FROM unnest('{t_k, t_sum, pg_temp.t_k, own_k}'::text[]) AS index;
BEGIN;
SET LOCAL search_path = pg_temp, scratch, public;
SELECT bf_index_contains('t_k', 1) AS has_1, bf_index_contains('t_k', 3) AS has_3;
ROLLBACK;
DROP TABLE own, pg_temp.t_sum;

-- A rewrite of the table cannot ask the index that it has yet to fill.
CREATE TABLE rewritten AS SELECT 1 AS k;
CREATE INDEX rewritten_k ON rewritten USING bloomfilter (k);
CALL fails($$ALTER TABLE rewritten ALTER k TYPE text USING bf_index_contains('rewritten_k', k)$$);

-- SELECT on the key columns is needed, and enough.
CREATE ROLE regress_bf_reader;
GRANT USAGE ON SCHEMA scratch TO regress_bf_reader;
CREATE VIEW answers AS
SELECT index, result.* FROM unnest('{t_k, t_sum, t_whole}'::text[]) AS index,
	ask(quote_literal(index)) AS result;
GRANT SELECT ON answers TO regress_bf_reader;
SET ROLE regress_bf_reader;
TABLE answers;
CALL fails($$SELECT bf_index_contains('t_k', 1)$$);
RESET ROLE;
GRANT SELECT (k) ON t TO regress_bf_reader;
SET ROLE regress_bf_reader;
TABLE answers;
RESET ROLE;
GRANT SELECT (other) ON t TO regress_bf_reader;
SET ROLE regress_bf_reader;
TABLE answers;
RESET ROLE;
GRANT SELECT ON t TO regress_bf_reader;
SET ROLE regress_bf_reader;
TABLE answers;
RESET ROLE;

-- Row-level security shuts out those whom it binds, also at a call site that has just answered.
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE FUNCTION has(k int) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
	RETURN bf_index_contains('t_k', k);
END $$;
BEGIN;
SELECT has(1);
SET LOCAL ROLE regress_bf_reader;
\set VERBOSITY terse
SELECT has(1);
\set VERBOSITY default
ROLLBACK;

-- An index of a parent lacks the rows of its heirs.
CREATE TABLE heir () INHERITS (t);
CALL fails($$SELECT bf_index_contains('t_k', 1)$$);
DROP TABLE heir;
SELECT bf_index_contains('t_k', 1);

CREATE MATERIALIZED VIEW later AS SELECT 1 AS k WITH NO DATA;
CREATE INDEX later_k ON later USING bloomfilter (k);
CALL fails($$SELECT bf_index_contains('later_k', 1)$$);
REFRESH MATERIALIZED VIEW later;
SELECT * FROM ask('''later_k''');

-- Partitions, at any depth and with any order of columns. Only the parent's grants count.
CREATE TABLE parts (day int, k int) PARTITION BY RANGE (day);
CREATE INDEX parts_k ON parts USING bloomfilter (k) WITH (capacity = 3000, fpr = 0.001);
SELECT * FROM ask('''parts_k''');
CREATE UNLOGGED TABLE parts_1 PARTITION OF parts FOR VALUES FROM (0) TO (1);
CREATE TABLE parts_2 PARTITION OF parts FOR VALUES FROM (1) TO (3) PARTITION BY LIST (day);
CREATE TABLE parts_2a PARTITION OF parts_2 FOR VALUES IN (1);
CREATE TABLE parts_2b (k int, day int);
ALTER TABLE parts_2 ATTACH PARTITION parts_2b DEFAULT;
INSERT INTO parts SELECT n % 3, n FROM generate_series(1, 3000) AS n;
GRANT SELECT (k) ON parts TO regress_bf_reader;
SET ROLE regress_bf_reader;
SELECT count(*) FILTER (WHERE bf_index_contains('parts_k', k)) AS found,
	bf_index_contains('parts_k', -1) AS absent
FROM generate_series(1, 3000) AS k;
RESET ROLE;
SELECT filters, layers, capacity, target_fpr FROM bf_index_info('parts_k');

-- With a capacity that covers all partitions, their export is one layer. Otherwise rates add up.
SELECT bf_index_export('parts_k') = bf_agg(k, 3000, 0.001) AS same_as_aggregate FROM parts;
INSERT INTO parts SELECT n % 3, n FROM generate_series(3001, 20000) AS n;
SELECT holds(f::bytea::bloomfilter, 1, 20000), fpr > 0.001 AS adds_up, fpr = target_fpr AS says_so
FROM bf_index_export('parts_k') AS f, bf_info(f);

-- Neither a foreign partition nor one without its part of the index is passed over.
CREATE FOREIGN DATA WRAPPER regress_bf_wrapper;
CREATE SERVER regress_bf_server FOREIGN DATA WRAPPER regress_bf_wrapper;
CREATE FOREIGN TABLE parts_far PARTITION OF parts_2 FOR VALUES IN (-1) SERVER regress_bf_server;
CALL fails($$SELECT bf_index_contains('parts_k', 1)$$);
DROP FOREIGN TABLE parts_far;
DROP SERVER regress_bf_server;
DROP FOREIGN DATA WRAPPER regress_bf_wrapper;
CREATE INDEX parts_unfinished ON ONLY parts USING bloomfilter (day);
CALL fails($$SELECT bf_index_contains('parts_unfinished', 1)$$);
ALTER TABLE parts DETACH PARTITION parts_2;
SELECT bf_index_contains('parts_k', 3), bf_index_contains('parts_k', 1);

DROP OWNED BY regress_bf_reader;
DROP ROLE regress_bf_reader;
