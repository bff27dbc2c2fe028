# A statement that waited for a row joins the row's new version, though its key is in no filter that the
# statement has built. The first permutation of each group has no filters, and gives the right result.

setup
{
	CREATE TABLE customers AS SELECT id, id % 50 AS segment FROM generate_series(1, 200) AS id;
	CREATE TABLE orders AS SELECT id, id % 200 + 1 AS customer, 0 AS v FROM generate_series(1, 1000) AS id;
	CREATE UNIQUE INDEX ON customers (id);
	CREATE UNIQUE INDEX ON orders (id);
	ANALYZE customers, orders;

	-- Runs a statement, and says which of our nodes removed rows.
	CREATE FUNCTION run(statement text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE
		plan jsonb;
	BEGIN
		EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || statement INTO plan;
		RETURN CASE WHEN plan @? 'strict $.** ? (exists (@."Bloom Join Filter") && @."Rows Removed" > 0)'
			THEN 'filtered' ELSE 'plain' END;
	END $$;

	-- Before 15, an UPDATE stands in for it.
	CREATE FUNCTION merge_statement() RETURNS text LANGUAGE sql AS $$
		SELECT CASE WHEN current_setting('server_version_num')::integer >= 150000
			THEN 'MERGE INTO orders o USING (SELECT id FROM customers WHERE segment = 0) c
				ON c.id = customer AND o.id < 500 AND v >= 0 WHEN MATCHED THEN UPDATE SET v = v + 1'
			ELSE 'UPDATE orders o SET v = v + 1 FROM customers c
				WHERE c.id = customer AND segment = 0 AND o.id < 500 AND v >= 0' END
	$$;
	CREATE TABLE seen (id integer, customer integer, v integer);
}

teardown
{
	DROP TABLE customers, orders, seen;
	DROP FUNCTION run, merge_statement;
}

session writer

# Order 49 keeps its match, 99 loses it, 149 gets another, 199 fails a condition, 249 leaves the index's
# range, 299 goes, and 1 gets a match too late.
step change
{
	BEGIN;
	UPDATE orders SET v = CASE id WHEN 199 THEN -1 ELSE 10 END,
		customer = CASE id WHEN 99 THEN 1 WHEN 149 THEN 50 WHEN 1 THEN 50 ELSE customer END,
		id = CASE id WHEN 249 THEN 2000 ELSE id END
	WHERE id IN (1, 49, 99, 149, 199, 249);
	DELETE FROM orders WHERE id = 299;
}

# Order 49 moves to a customer whose key no filter holds, and order 99 to one that it does.
step move
{
	BEGIN;
	UPDATE orders SET customer = CASE id WHEN 49 THEN 7 ELSE 50 END WHERE id IN (49, 99);
	UPDATE customers SET segment = 0 WHERE id = 7;
}

# Both rows of a pair get a key that no filter holds.
step renumber
{
	BEGIN;
	UPDATE orders SET customer = 5000 WHERE id = 49;
	UPDATE customers SET id = 5000 WHERE id = 50;
}
step commit { COMMIT; }

session reader
setup { LOAD 'bloomfilter'; RESET ALL; SET enable_mergejoin = off; SET enable_bitmapscan = off; }
step by_hash { SET bloomfilter.join_filters = force; SET enable_nestloop = off; SET enable_indexscan = off; }
step by_index { SET bloomfilter.join_filters = force; SET enable_nestloop = off; SET enable_seqscan = off; }
step by_lookup { SET bloomfilter.join_filters = force; SET enable_hashjoin = off; SET enable_material = off; SET enable_seqscan = off; }
step update
{
	SELECT run('UPDATE orders o SET v = v + 1 FROM customers c WHERE c.id = customer AND segment = 0 AND o.id < 500 AND v >= 0');
}
step merge { SELECT run(merge_statement()); }
step delete
{
	SELECT run('WITH gone AS (DELETE FROM orders o USING customers c
		WHERE c.id = customer AND segment = 0 AND o.id < 500 AND v >= 0 RETURNING o.*) INSERT INTO seen TABLE gone');
}
step lock
{
	SELECT run('INSERT INTO seen SELECT o.* FROM orders o JOIN customers c ON c.id = customer
		WHERE segment = 0 AND o.id < 500 AND v >= 0 FOR UPDATE');
}
step lock_outer
{
	SELECT run('INSERT INTO seen SELECT o.id, c.id, v FROM orders o LEFT JOIN customers c ON c.id = customer AND segment = 0
		WHERE o.id BETWEEN 48 AND 50 FOR UPDATE OF o');
}
step result
{
	SELECT (SELECT string_agg(id || ':' || v, ' ' ORDER BY id) FROM orders WHERE v IN (1, 11)) AS updated,
		(SELECT string_agg(concat_ws(':', id, customer, v), ' ' ORDER BY id) FROM seen) AS seen;
}

permutation change update commit result
permutation by_hash change update commit result
permutation by_index change update commit result
permutation by_lookup change update commit result

permutation change merge commit result
permutation by_hash change merge commit result
permutation by_lookup change merge commit result

permutation change delete commit result
permutation by_index change delete commit result
permutation by_lookup change delete commit result

permutation renumber lock commit result
permutation by_hash renumber lock commit result
permutation by_index renumber lock commit result
permutation by_lookup renumber lock commit result

permutation move lock_outer commit result
permutation by_lookup move lock_outer commit result
