# A lookup in a range index that finds nothing is a read. Two transactions that each insert the row
# that the other looked for cannot both commit, even if that row has no keys.

setup
{
	CREATE TABLE t (k int, tags int[]);
	CREATE INDEX ON t USING bloomfilter (k, tags array_element_ops) WITH (pages_per_range = 1);
}

teardown { DROP TABLE t; }

session a
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step a_scan { SELECT count(*) FROM t WHERE k = 1; }
step a_scan_any { SELECT count(*) FROM t WHERE tags @> ARRAY[]::int[]; }
step a_insert { INSERT INTO t VALUES (2); }
step a_commit { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step b_scan { SELECT count(*) FROM t WHERE k = 2; }
step b_insert { INSERT INTO t VALUES (1); }
step b_insert_no_keys { INSERT INTO t VALUES (NULL, ARRAY[]::int[]); }
step b_commit { COMMIT; }

permutation a_scan b_scan a_insert b_insert a_commit b_commit
permutation a_scan_any b_scan a_insert b_insert_no_keys a_commit b_commit

# With a dependency in one direction only, both do.
permutation b_scan a_insert b_insert a_commit b_commit
