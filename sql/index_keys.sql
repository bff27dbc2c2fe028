-- Every key type as a column of an index, and keys of expressions and of several columns.
\i test/setup.sql
SET enable_seqscan = off;

-- A key that the planner does not know opens the gate of table `one` just if it has such rows.
CREATE PROCEDURE try_gate(key text, rows bigint) LANGUAGE plpgsql
SET enable_seqscan = on SET seq_page_cost = 1000 AS $$
DECLARE
	top jsonb = plan(format('SELECT FROM one WHERE k = coalesce((SELECT %s FROM one WHERE false), %s)',
		CASE WHEN key ~ '::' THEN key ELSE 'k' END, key), 'ANALYZE');
BEGIN
	ASSERT top ->> 'One-Time Filter' ~ 'bf_index_gate', key;
	ASSERT (top -> 'Actual Rows')::numeric = rows, key;
	ASSERT top @? '$.Plans[*] ? (@."Node Type" == "Seq Scan" && @."Actual Loops" > 0)' = (rows > 0), key;
END $$;

-- Stores one value, then asks for an equal one that is spelled otherwise, and for an absent one.
CREATE FUNCTION try(type text, stored text, equal text, absent text, class text = '',
	OUT rows bigint, OUT contains boolean, OUT skipped boolean, OUT same_as_aggregate boolean)
LANGUAGE plpgsql AS $$
DECLARE
	lookup text = 'SELECT count(*) FROM one WHERE k = %s';
BEGIN
	EXECUTE format('CREATE TABLE one (k %s)', type);
	EXECUTE format('CREATE INDEX one_k ON one USING bloomfilter (k %s)', class);
	EXECUTE format('INSERT INTO one VALUES (%s), (NULL)', stored);
	ASSERT nodes(format(lookup, equal), '@."Index Name" == "one_k"') = 1, type;
	EXECUTE format(lookup, equal) INTO rows;
	EXECUTE format('SELECT bf_index_contains(''one_k'', (%s)::%s)', equal, type) INTO contains;
	skipped = plan(format(lookup, absent), 'ANALYZE') @? '$.** ? (@."Lossy Heap Blocks" == 0)';
	EXECUTE 'SELECT bf_index_export(''one_k'') = bf_dense(bf_agg(k, 10000, 0.001)) FROM one'
		INTO same_as_aggregate;
	CALL try_gate(equal, rows);
	CALL try_gate(absent, 0);
	DROP TABLE one;
END $$;

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
SELECT type, equal, result.* FROM (VALUES
	('smallint', '-5', '-5::bigint', '65531'),
	('integer', '-5', '-5::smallint', '4294967291'),
	('bigint', '-5', '-5', '5::smallint'),
	('positive', '5', '5::bigint', '6'),
	('numeric', '1.50', '1.5', '1'),
	('real', '''-0''', '0::real', '1::real'),
	('double precision', '''NaN''', '''-NaN''', '0'),
	('text', '''a''', '''a''::varchar', '''a '''),
	('text COLLATE "C"', '''a''', '''a''::name', '''b''::name'),
	('text', 'repeat(''ab'', 50000)', 'repeat(''abab'', 25000)', '''ab'''),
	('varchar(9)', '''a''', '''a''::text', '''a '''),
	('name', '''a''', '''a''::text', '''b'''),
	('char(4)', '''a''', '''a  ''', '''b'''),
	('bytea', '''a''', '''\x61''', ''''''),
	('uuid', 'md5(''a'')::uuid', 'upper(md5(''a''))::uuid', 'md5(''b'')::uuid'),
	('date', '''2020-01-02''', '''20200102''', '''2020-01-03'''),
	('time', '''13:00''', '''1:00 pm''', '''1:00'''),
	('timetz', '''13:00+01''', '''1:00 pm+01''', '''12:00+00'''),
	('timestamp', '''2020-01-02''', '''2020-01-01 24:00''', '''infinity'''),
	('timestamptz', '''2020-01-02 13:00+01''', '''2020-01-02 12:00Z''', '''epoch'''),
	('interval', '''1 month''', '''720 hours''', '''31 days'''),
	('inet', '''10.0.0.1''', '''10.0.0.1/32''', '''10.0.0.1/8'''),
	('cidr', '''10/8''', '''10.0.0.0/8''::inet', '''10.0.0.0/9'''),
	('macaddr', '''08002b010203''', '''08:00:2b:01:02:03''', '''08002b010204'''),
	('macaddr8', '''08002b010203''', '''08002bfffe010203''', '''08002b010204'''),
	('jsonb', '''{"a": 1, "b": 2}''', '''{"b": 2.0, "a": 1}''', '''{}'''),
	('numeric[]', '''{1.0, NULL}''', '''{1, NULL}''', '''{1}''')
) AS cases (type, stored, equal, absent), try(type, stored, equal, absent) AS result;
SELECT * FROM try('boolean', 'true', '(SELECT true)', '(SELECT false)');

-- The operator class decides what is equal, so here the index is not the aggregate of the column.
SELECT * FROM try('varchar', '''a ''', '''a''::bpchar', '''b''::bpchar', 'bpchar_ops');

-- An index of exact strings is not asked about padded ones.
CREATE TABLE words (k varchar);
CREATE INDEX ON words USING bloomfilter (k);
INSERT INTO words VALUES ('a ');
SELECT count(*) FROM words WHERE k = 'a'::bpchar;

-- An expression, and several columns.
CREATE TABLE orders (tenant int, id bigint, email text);
INSERT INTO orders SELECT n % 10, n, 'User' || n FROM generate_series(1, 1000) AS n;
CREATE INDEX by_email ON orders USING bloomfilter (lower(email));
CREATE INDEX by_both ON orders USING bloomfilter (tenant, id);
INSERT INTO orders VALUES (1, NULL, 'LATE'), (NULL, NULL, NULL), (3, 2000, NULL);
SELECT bf_index_contains('by_email', 'user7'), bf_index_contains('by_email', 'late'),
	bf_index_contains('by_email', 'User7');
SELECT key_type, bf_index_contains('by_both', (7, 7)), bf_index_contains('by_both', (3, '2000')),
	bf_index_contains('by_both', (1, NULL::int)), bf_index_contains('by_both', (6, 7))
FROM bf_index_info('by_both');
SELECT bf_index_export('by_both') = bf_dense(bf_agg((tenant, id), 10000, 0.001)) AS same_as_aggregate
FROM orders;
SELECT id FROM orders WHERE lower(email) = 'user7';
SELECT id FROM orders WHERE tenant = 7::bigint AND id = 17::smallint;
SELECT id FROM orders WHERE tenant IN (1, 2, 3) AND id IN (5, 2000);
CALL fails($$SELECT bf_index_contains('by_both', 7)$$);

-- A build reads a column that old rows lack, long values, and the rows of its own transaction.
BEGIN;
INSERT INTO orders SELECT 1, 3000, string_agg(md5(n::text), '') FROM generate_series(1, 900) AS n;
ALTER TABLE orders ADD region text DEFAULT 'north';
SAVEPOINT undone;
INSERT INTO orders VALUES (1, 3001, 'undone', 'south');
ROLLBACK TO undone;
CREATE INDEX by_region ON orders USING bloomfilter (region, email);
SELECT bf_index_export('by_region') = bf_dense(bf_agg((region, email), 10000, 0.001)) AS same_as_aggregate,
	count(*) = (bf_index_info('by_region')).table_rows AS counts_live_rows
FROM orders;
ROLLBACK;

-- A change of type keeps the index true, with a rebuild or without.
ALTER TABLE orders ALTER id TYPE numeric, ALTER email TYPE varchar;
SELECT bf_index_contains('by_both', (7, 7)), bf_index_contains('by_email', 'late');

-- Types whose equality the index could not follow.
CREATE TYPE mood AS ENUM ('calm');
CREATE TYPE pair AS (a int, b int);
CREATE TABLE unfit (m mood, ms mood[], p pair, ps pair[]);

-- From 17 on, a build hides the search path. Without it, all versions name a type alike.
RESET search_path;
CALL scratch.fails('CREATE INDEX ON scratch.unfit USING bloomfilter (ms)');
CALL scratch.fails('CREATE INDEX ON scratch.unfit USING bloomfilter (p)');
CALL scratch.fails('CREATE INDEX ON scratch.unfit USING bloomfilter (ps)');
CALL scratch.fails('CREATE UNIQUE INDEX ON scratch.orders USING bloomfilter (id)');

-- A type that only casts to text, as citext does, has an equality of its own.
SET search_path = scratch;
SET client_min_messages = warning;
CREATE TYPE folded;
CREATE FUNCTION folded_in(cstring) RETURNS folded AS 'textin' LANGUAGE internal IMMUTABLE STRICT;
CREATE FUNCTION folded_out(folded) RETURNS cstring AS 'textout' LANGUAGE internal IMMUTABLE STRICT;
CREATE TYPE folded (INPUT = folded_in, OUTPUT = folded_out, LIKE = text, COLLATABLE = true);
CREATE CAST (folded AS text) WITHOUT FUNCTION AS IMPLICIT;
RESET client_min_messages;
CREATE TABLE names (k folded);
RESET search_path;
CALL scratch.fails('CREATE INDEX ON scratch.names USING bloomfilter (k text_ops)');

-- Some indexes get no build: one that a change of type would keep, and one without partitions.
CREATE CAST (text AS scratch.folded) WITHOUT FUNCTION AS ASSIGNMENT;
ALTER TABLE scratch.names ALTER k TYPE text;
CREATE INDEX names_k ON scratch.names USING bloomfilter (k);
ALTER TABLE scratch.names ALTER k TYPE scratch.folded;
INSERT INTO scratch.names VALUES ('still writable');
CREATE TABLE scratch.parent (LIKE scratch.unfit) PARTITION BY LIST (m);
CALL scratch.fails('CREATE INDEX ON scratch.parent USING bloomfilter (ms)');

-- A concurrent build is refused before it can leave an invalid index behind.
CREATE INDEX CONCURRENTLY ON scratch.unfit USING bloomfilter (ps);
SELECT count(*) FROM pg_index WHERE indrelid = 'scratch.unfit'::regclass;

-- An operator class with anything but an equality is invalid.
CREATE OPERATOR CLASS scratch.wrong_ops FOR TYPE int USING bloomfilter AS OPERATOR 1 <;
SELECT amvalidate(oid) FROM pg_opclass WHERE opcname = 'wrong_ops';
DROP OPERATOR FAMILY scratch.wrong_ops USING bloomfilter;
