# Under SERIALIZABLE, a query with filters locks no more than its lookups do: a key scan or a costed path
# would lock the whole table. A true conflict is still found.

setup
{
	CREATE TABLE wanted AS SELECT id, 0 AS v FROM generate_series(-20, 20) AS id;
	CREATE TABLE items AS SELECT id, id % 1000 AS k, 0 AS v FROM generate_series(1, 50000) AS id;
	CREATE TABLE kinds AS SELECT k FROM generate_series(-100, 899) AS k ORDER BY hashint4(k);
	CREATE UNIQUE INDEX ON items (id);
	CREATE INDEX ON items (k);
	ANALYZE wanted, items, kinds;
	CREATE FUNCTION shows(name text, query text) RETURNS boolean LANGUAGE plpgsql AS $$
	DECLARE
		plan json;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
		RETURN strpos(plan::text, name) > 0;
	END $$;
}

teardown
{
	DROP TABLE wanted, items, kinds;
	DROP FUNCTION shows;
}

session reader
setup { LOAD 'bloomfilter'; SET random_page_cost = 1.1; SET enable_mergejoin = off; SET max_parallel_workers_per_gather = 0; }

# The plans are made before the transaction starts, at another isolation level.
step plan_guard
{
	SET bloomfilter.join_filters = force;
	PREPARE query AS SELECT count(i.v) FROM wanted w LEFT JOIN items i ON i.id = w.id;
	SELECT shows('Bloom Guard', 'EXECUTE query');
}
step plan_scan
{
	SET bloomfilter.join_filters = on;
	SET cpu_index_tuple_cost = 0.2;
	PREPARE query AS SELECT count(v) FROM kinds JOIN items USING (k) WHERE kinds.k BETWEEN -40 AND -1;
	SELECT shows('Hash Join', 'EXECUTE query');
}
step begin { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step read { EXECUTE query; }
step write { UPDATE wanted SET v = 1 WHERE id = 0; }
step commit { COMMIT; }
teardown { DEALLOCATE ALL; }

session other
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step other_read { SELECT sum(v) FROM wanted; }
step write_elsewhere { UPDATE items SET v = 1 WHERE id = 40500; }
step write_found { UPDATE items SET v = 1 WHERE id = 5; }
step other_commit { COMMIT; }

permutation plan_guard begin read other_read write write_elsewhere commit other_commit
permutation plan_guard begin read other_read write write_found commit other_commit
permutation plan_scan begin read other_read write write_elsewhere commit other_commit
