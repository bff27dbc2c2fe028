# What one session sees of an index while another changes it.

setup
{
	CREATE TABLE t (day int, k int) PARTITION BY LIST (day);
	CREATE TABLE t_1 PARTITION OF t FOR VALUES IN (1);
	CREATE INDEX t_k ON t USING bloomfilter (k) WITH (capacity = 10);
	CREATE TABLE t_2 AS SELECT 2 AS day, 5000 AS k;

	CREATE FUNCTION has(k int) RETURNS boolean LANGUAGE plpgsql AS
		$$ BEGIN RETURN bf_index_contains('t_k', k); END $$;
	CREATE FUNCTION gate(k int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS
		$$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN k; END $$;
}

teardown
{
	DROP TABLE IF EXISTS t, t_2;
	DROP FUNCTION has, gate;
}

session reader
step begin { BEGIN; }
step ask { SELECT has(3000) AS inserted, has(5000) AS attached; }
step commit { COMMIT; }
step close_gate { SELECT FROM pg_advisory_xact_lock(1); }
step progress
{
	SELECT phase, blocks_total FROM pg_stat_progress_create_index WHERE relid = 't_2'::regclass;
}
step ask_temporary
{
	SELECT bf_index_contains(oid::regclass, 1) FROM pg_class WHERE relname = 'mine_k';
}

session other
step grow { INSERT INTO t SELECT 1, generate_series(1, 3000); }
step attach { ALTER TABLE t ATTACH PARTITION t_2 FOR VALUES IN (2); }
step drop { DROP INDEX t_k; }
step replace
{
	BEGIN;
	DROP INDEX t_k;
	CREATE INDEX t_k ON t USING bloomfilter (k);
	INSERT INTO t VALUES (1, 3000);
}
step replaced { COMMIT; }
step build { CREATE INDEX ON t_2 USING bloomfilter (gate(k)); }
step temporary
{
	CREATE TEMP TABLE mine AS SELECT 1 AS k;
	CREATE INDEX mine_k ON mine USING bloomfilter (k);
}
step discard { DISCARD TEMP; }

# One call site, in one transaction, sees new layers and new partitions.
permutation begin ask grow ask attach ask commit

# A reader's locks keep the index in place.
permutation begin ask drop commit

# A reader that waited for a lock gets the index that has the name by then.
permutation replace ask replaced

permutation begin close_gate build progress commit
permutation temporary ask_temporary discard
