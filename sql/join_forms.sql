-- The everyday forms of a join get filters, in a schema with its usual indexes.
\i test/join_setup.sql

-- One customer in fifty is in segment 0, and each customer has 20 orders.
CREATE TABLE customers AS
SELECT id, id % 50 AS segment, 'user' || id || '@example.com' AS email FROM generate_series(1, 2000) AS id;
CREATE TABLE orders AS
SELECT id, customer, id % 100 AS amount, 'User' || customer || '@Example.com' AS email, customer::text AS code,
	jsonb_build_object('customer', customer) AS details
FROM generate_series(1, 40000) AS id, LATERAL (SELECT id * 7 % 2000 + 1) AS c (customer);
CREATE TABLE archive (number serial, identity bigint GENERATED ALWAYS AS IDENTITY, id integer);
ALTER TABLE customers ADD PRIMARY KEY (id);
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (amount);
VACUUM ANALYZE customers, orders;
SET bloomfilter.join_filters = on;

-- Lookups. The guard of an outer or anti join only skips them.
CALL use_only('nestloop', 'indexscan', 'seqscan');
SET join_collapse_limit = 1;
SELECT name, v.*
FROM (VALUES
	('left', 'SELECT count(*), count(c.id) FROM orders o LEFT JOIN customers c ON c.id = customer AND segment = 0'),
	('anti', 'SELECT count(*) FROM orders o WHERE NOT EXISTS (SELECT FROM customers c WHERE c.id = customer AND segment = 0)')
) AS forms (name, query), verify(query, '{guard, key scan}') AS v;
SELECT * FROM verify('SELECT count(*) FROM orders o JOIN customers c ON c.id = customer AND segment = 0', '{key scan}');
RESET join_collapse_limit;

-- The planner gives up a lookup for each customer, once it knows what a filtered scan costs.
BEGIN;
CREATE INDEX ON orders (customer);
CALL use_only('nestloop', 'hashjoin', 'seqscan', 'indexscan');
SET LOCAL random_page_cost = 1.1;
SELECT has_costed_path(query), v.*
FROM (VALUES ('SELECT sum(amount) FROM orders JOIN customers c ON c.id = customer AND segment < 5')) AS q (query),
	verify(query, '{page scan}') AS v;
ROLLBACK;

-- A condition on a third table narrows the keys of the second, also within an outer or anti join.
CREATE TABLE segments AS SELECT id, 'name ' || id AS name FROM generate_series(0, 49) AS id;
ALTER TABLE segments ADD PRIMARY KEY (id);
ANALYZE segments;
CALL use_only('nestloop', 'indexscan');
SET join_collapse_limit = 1;
SET bloomfilter.join_filters = force;
\set named 'segments s ON s.id = segment AND name = ''name 0'''
SELECT name, v.*
FROM (VALUES
	('inner', 'JOIN customers c ON c.id = customer JOIN ' || :'named'),
	('left', 'LEFT JOIN (customers c JOIN ' || :'named' || ') ON c.id = customer WHERE c.id IS DISTINCT FROM 50'),
	('anti', 'WHERE NOT EXISTS (SELECT FROM customers c JOIN ' || :'named' || ' WHERE c.id = customer)')
) AS forms (name, joins), verify('SELECT count(*) FROM orders o ' || joins, '{chained key scan}') AS v;
SET bloomfilter.join_filters = on;
RESET join_collapse_limit;

-- A large side that is read through an index.
\set join 'JOIN customers c ON c.id = customer AND segment = 0'
\set by_amount 'SELECT count(*) FROM orders JOIN customers c ON c.id = customer AND segment = 0 WHERE amount < 50'
CALL use_only('hashjoin', 'indexscan');
SELECT * FROM verify(:'by_amount', '{index scan}');
CALL use_only('hashjoin', 'bitmapscan');
SELECT * FROM verify(:'by_amount', '{bitmap scan}');

-- Expression keys.
CALL use_only('hashjoin', 'seqscan');
SELECT condition, v.*
FROM unnest(ARRAY['lower(o.email) = c.email', 'code::integer = c.id', 'customer::numeric = c.id::numeric',
	'(details ->> ''customer'')::integer = c.id', '(details -> ''customer'')::integer = c.id',
	'details ->> ''customer'' = c.id::text']) AS condition,
	verify('SELECT count(*) FROM orders o JOIN customers c ON segment = 0 AND ' || condition, '{expression key}') AS v;

-- Statements that change or lock rows, and a volatile function above the join.
SELECT name, v.*
FROM (VALUES
	('update', 'UPDATE orders o SET amount = 0 FROM customers c WHERE c.id = customer AND segment = 0 RETURNING o.id'),
	('delete', 'DELETE FROM orders o USING customers c WHERE c.id = customer AND segment = 0 RETURNING o.id'),
	('lock', 'SELECT o.id FROM orders o ' || :'join' || ' FOR UPDATE OF o'),
	('insert', 'INSERT INTO archive (id) SELECT o.id FROM orders o ' || :'join' || ' RETURNING id'),
	('volatile', 'SELECT o.id, random() FROM orders o ' || :'join')
) AS forms (name, statement), verify(format('WITH s AS (%s) SELECT count(*), sum(id) FROM s', statement), '{page scan}') AS v;

-- Such a function runs once for each row of the result.
CREATE SEQUENCE calls;
SELECT count(nextval('calls')), max(currval('calls')) FROM orders o :join;

-- A window that is partitioned by the key, and a materialized CTE with one reader.
SELECT name, v.*
FROM (VALUES
	('window', 'SELECT sum(rank) FROM (SELECT customer, rank() OVER (PARTITION BY customer ORDER BY id) FROM orders) o '),
	('CTE', 'WITH o AS MATERIALIZED (SELECT customer, amount FROM orders) SELECT sum(amount) FROM o ')
) AS forms (name, query), verify(query || :'join', '{page scan}') AS v;

-- MERGE needs 15.
CREATE FUNCTION merges_alike(source text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
	statement text := format('MERGE INTO orders o USING (%s) c ON c.id = customer
		WHEN MATCHED THEN UPDATE SET amount = -1 WHEN NOT MATCHED THEN INSERT (id, amount) VALUES (-c.id, -1)', source);
	is_filtered boolean;
BEGIN
	IF current_setting('server_version_num')::integer < 150000 THEN
		RETURN true;
	END IF;
	is_filtered := 'page scan' = ANY (pieces(analyzed(statement)));
	RETURN is_filtered AND (SELECT count(*) = 801 FROM orders WHERE amount = -1);
END $$;
SELECT merges_alike('SELECT id FROM customers WHERE segment = 0 UNION ALL SELECT 5000');

-- Arithmetic on a smallint overflows sooner. The scan lets such a row pass, so the join still raises its error.
CREATE TABLE tiny AS SELECT (id % 2000)::smallint AS k FROM generate_series(1, 40000) AS id;
ANALYZE tiny;
CALL use_only('hashjoin', 'seqscan');
SELECT key, v.*
FROM unnest(ARRAY['k + 1', 'k - 1::smallint', '2::bigint * k', 'k * 100::smallint', 'k::numeric::smallint']) AS key,
	verify(format('SELECT count(*) FROM tiny JOIN customers c ON %s = c.id WHERE c.id <= 10', key), '{page scan}') AS v;
