# A "no" from the index is a read. Two transactions that each insert the key that the other found
# absent cannot both commit.

setup
{
	CREATE TABLE t (k int) PARTITION BY RANGE (k);
	CREATE TABLE t_all PARTITION OF t DEFAULT;
	CREATE INDEX t_k ON t USING bloomfilter (k);
}

teardown { DROP TABLE t; }

session a
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step a_contains { SELECT bf_index_contains('t_k', 1); }
step a_export { SELECT bf_index_export('t_k') @> 1 AS passes; }
step a_scan { SELECT count(*) FROM t WHERE k = 1; }
step a_insert { INSERT INTO t VALUES (2); }
step a_commit { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_contains { SELECT bf_index_contains('t_k', 2); }
step b_insert { INSERT INTO t VALUES (1); }
step b_commit { COMMIT; }

permutation a_contains b_contains a_insert b_insert a_commit b_commit
permutation a_export b_contains a_insert b_insert a_commit b_commit
permutation a_scan b_contains a_insert b_insert a_commit b_commit

# With a dependency in one direction only, both do.
permutation b_contains a_insert b_insert a_commit b_commit
