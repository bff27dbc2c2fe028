# Under SERIALIZABLE, the rows that a filter removes count as read, as do those that go into one.

setup
{
	CREATE TABLE t AS SELECT id, id AS k FROM generate_series(1, 2000) AS id;
	CREATE TABLE log (id integer);
	ANALYZE t;
	CREATE FUNCTION has_node(name text, query text) RETURNS boolean LANGUAGE plpgsql AS $$
	DECLARE
		plan json;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
		RETURN strpos(plan::text, name) > 0;
	END $$;
}

teardown
{
	DROP TABLE t, log;
	DROP FUNCTION has_node;
}

session reader
setup
{
	BEGIN ISOLATION LEVEL SERIALIZABLE;
	PREPARE probe AS SELECT count(*) FROM t WHERE bf_add(bf_create(10, 1e-9), 0) @> k;
	PREPARE build AS SELECT bf_agg(k, 2000, 1e-9) @> 0 AS found FROM t;
}
step plans
{
	SELECT has_node('Bloom Scan', 'EXECUTE probe') AS scan, has_node('Bloom Build', 'EXECUTE build') AS build;
}
step probe { EXECUTE probe; }
step build { EXECUTE build; }
step log { INSERT INTO log VALUES (1); }
step reader_commits { COMMIT; }
teardown { DEALLOCATE ALL; }

session writer
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step read_log { SELECT count(*) FROM log; }
step update { UPDATE t SET k = 0 WHERE id = 1000; }
step insert { INSERT INTO t VALUES (0, 0); }
step writer_commits { COMMIT; }

# The scan's predicate lock catches a later write.
permutation probe read_log update log reader_commits writer_commits
permutation build read_log insert log reader_commits writer_commits

# The scan notices an earlier write that it cannot see.
permutation read_log insert probe log reader_commits writer_commits
permutation read_log update build log reader_commits writer_commits

# Without a cycle both commit, and the snapshot holds.
permutation plans probe update writer_commits probe build reader_commits
