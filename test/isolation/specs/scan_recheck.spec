# A statement that waited for a row tests the row's new version against its filters.

setup
{
	CREATE TABLE t AS SELECT id, id AS k, 0 AS v FROM generate_series(1, 2000) AS id;
	CREATE TABLE filters AS
	SELECT 'a' AS name, bf_agg(k, 10, 1e-9) AS f FROM unnest(ARRAY[1, 2, 3, 4, 1500]) AS k;
	ANALYZE t, filters;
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
	DROP TABLE t, filters;
	DROP FUNCTION has_node;
}

session writer
setup { BEGIN; }

# Row 1 leaves the filter, 2 stays in it, 3 fails another condition, 4 goes, and 5 and 0 come too late.
step change
{
	UPDATE t SET k = CASE id WHEN 1 THEN -1 WHEN 2 THEN 1500 WHEN 5 THEN 1 ELSE k END,
		v = CASE id WHEN 3 THEN -1 ELSE 10 END
	WHERE id IN (1, 2, 3, 5);
	DELETE FROM t WHERE id = 4;
	INSERT INTO t VALUES (0, 1, 0);
}
step clear_key { UPDATE t SET k = NULL WHERE id = 1; }
step change_filter { UPDATE filters SET f = bf_add(bf_create(10, 1e-9), 2); }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session reader
setup
{
	PREPARE read AS SELECT * FROM t WHERE (SELECT f FROM filters) @> k AND v >= 0;
	PREPARE lock AS SELECT * FROM t WHERE (SELECT f FROM filters) @> k AND v >= 0 FOR UPDATE;
	PREPARE lock_joined AS SELECT t.* FROM t, filters WHERE f @> k AND v >= 0 FOR UPDATE OF t;
	PREPARE lock_filter AS SELECT t.* FROM t, filters WHERE f @> k FOR UPDATE OF filters;
	PREPARE raise AS UPDATE t SET v = v + 1 WHERE (SELECT f FROM filters) @> k AND v >= 0 RETURNING *;
	PREPARE raise_joined AS UPDATE t SET v = v + 1 FROM filters WHERE f @> k AND v >= 0 RETURNING t.*;
	PREPARE remove AS DELETE FROM t WHERE (SELECT f FROM filters) @> k AND v >= 0 RETURNING *;

	-- Its subquery first runs in the recheck.
	PREPARE build_late AS UPDATE t SET v = v + 1
	WHERE id = 2 AND (v = 0 OR (SELECT bf_agg(k, 10, 1e-9) FROM t AS s WHERE (SELECT f FROM filters) @> s.k
		AND s.id <> t.id) @> k)
	RETURNING *;

	PREPARE lock_kept AS SELECT t.*, f @> k AS found
	FROM t LEFT JOIN (SELECT bf_union_agg(f) AS f FROM filters) AS c ON k > 0
	WHERE id <= 5 FOR UPDATE OF t;
	PREPARE raise_kept AS UPDATE t SET v = v + 1
	WHERE id <= 5 AND (SELECT f @> k FROM (SELECT bf_union_agg(f) AS f FROM filters) AS c)
	RETURNING *;
}
step plans
{
	SELECT name, has_node('Bloom Scan', 'EXECUTE ' || name) AS scan,
		has_node('Bloom Materialize', 'EXECUTE ' || name) AS materialize
	FROM pg_prepared_statements ORDER BY name COLLATE "C";
}
step read { EXECUTE read; }
step lock { EXECUTE lock; }
step lock_joined { EXECUTE lock_joined; }
step lock_filter { EXECUTE lock_filter; }
step raise { EXECUTE raise; }
step raise_joined { EXECUTE raise_joined; }
step remove { EXECUTE remove; }
step build_late { EXECUTE build_late; }
step lock_kept { EXECUTE lock_kept; }
step raise_kept { EXECUTE raise_kept; }
teardown { DEALLOCATE ALL; }

permutation plans change read commit read
permutation change lock commit
permutation change lock rollback
permutation clear_key lock commit
permutation change lock_joined commit
permutation change_filter lock_filter commit
permutation change raise commit
permutation change raise_joined commit
permutation change remove commit
permutation change build_late commit
permutation change lock_kept commit
permutation change raise_kept commit
