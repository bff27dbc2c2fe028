# An index that is built or rebuilt beside an old snapshot never denies a key that it sees.

setup
{
	CREATE TABLE t (k int, other int);
	INSERT INTO t VALUES (1, 1), (2, 2);
	CREATE INDEX t_k ON t USING bloomfilter (k) WITH (capacity = 10);
}

teardown { DROP TABLE t; }

session old
setup { SET enable_seqscan = off; }
step begin { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step ask
{
	SELECT bf_index_contains('t_k', 1) AS contains, bf_index_export('t_k') @> 1 AS export,
		(SELECT count(*) FROM t WHERE k = 1) AS rows;
}
step scan_other { SELECT count(*) AS rows FROM t WHERE other = 1; }
step scan_expression { SELECT count(*) AS rows FROM t WHERE abs(other) = 1; }
step ask_other { SELECT bf_index_contains('t_other', 1); }
step commit { COMMIT; }

session writer
step delete { DELETE FROM t WHERE k = 1; }
step update_in_page { UPDATE t SET other = 9 WHERE k = 1; }
step insert { INSERT INTO t SELECT generate_series(3, 3000); }
step ask_all { SELECT count(*), bool_and(bf_index_contains('t_k', k)) AS found FROM t; }
step ask_unfinished { SELECT bf_index_contains('t_other', 1); }

session builder
step reindex { REINDEX INDEX t_k; }
step reindex_concurrently { REINDEX INDEX CONCURRENTLY t_k; }
step create { CREATE INDEX t_other ON t USING bloomfilter (other); }
step create_on_expression { CREATE INDEX t_other ON t USING bloomfilter (abs(other)); }
step create_concurrently { CREATE INDEX CONCURRENTLY t_other ON t USING bloomfilter (other); }
step done { }

# A plain rebuild keeps deleted rows that someone can see.
permutation begin delete reindex ask commit

# A concurrent one waits for the snapshot. The old index serves until then, and both take inserts.
permutation begin delete reindex_concurrently insert ask ask_all commit done ask ask_all

# A new index of columns has the earlier version of a row that was updated in its page.
permutation begin update_in_page create scan_other ask_other commit

# One of an expression does not, and so is too new for the snapshot.
permutation begin update_in_page create_on_expression scan_expression ask_other commit

# An unfinished index is an error.
permutation begin create_concurrently ask_unfinished commit done ask_other
