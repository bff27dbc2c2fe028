
-- Key types, for drivers that send text.

CREATE FUNCTION bf_shard(key anycompatible, n integer, key_type regtype) RETURNS integer
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_shard(anycompatible, integer, regtype) IS
	'a stable number from 0 to n - 1, for the key read as a value of key_type';

-- These let a text or varchar parameter name a key type, as the server's own casts to regclass let
-- one name a table. A second bf_create for text cannot do it: every call that leaves key_type out
-- would be ambiguous. A cast that the database already has is left alone.
DO $$
DECLARE
	source text;
BEGIN
	FOREACH source IN ARRAY ARRAY['text', 'varchar'] LOOP
		BEGIN
			EXECUTE pg_catalog.format(
				$sql$
				CREATE CAST (pg_catalog.%1$s AS pg_catalog.regtype) WITH INOUT AS IMPLICIT;
				COMMENT ON CAST (pg_catalog.%1$s AS pg_catalog.regtype) IS 'the type of this name'
				$sql$, source);
		EXCEPTION WHEN duplicate_object THEN
			NULL;
		END;
	END LOOP;
END $$;
