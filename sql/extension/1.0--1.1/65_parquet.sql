
-- Parquet columns whose bytes differ from those of our own keys. The key type is text, because a
-- regtype would forget the scale of numeric(18,2) and the unit of timestamp(3).

CREATE FUNCTION bf_from_parquet(bytes bytea, key_type text) RETURNS bloomfilter
	AS 'MODULE_PATHNAME', 'bf_from_parquet_column'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_from_parquet(bytea, text) IS
	'a filter from the Bloom filter of a Parquet column of this SQL type';

CREATE FUNCTION bf_from_parquet(bytes bytea, key_type text, physical_type text) RETURNS bloomfilter
	AS 'MODULE_PATHNAME', 'bf_from_parquet_column'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_from_parquet(bytea, text, text) IS
	'a filter from the Bloom filter of a Parquet column of this SQL type and physical type';

CREATE FUNCTION bf_for_parquet(settings bloomfilter, key_type text) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_for_parquet(bloomfilter, text) IS
	'the settings, with keys hashed as in a Parquet column of this SQL type';

CREATE FUNCTION bf_for_parquet(settings bloomfilter, key_type text, physical_type text)
	RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_for_parquet(bloomfilter, text, text) IS
	'the settings, with keys hashed as in a Parquet column of this SQL type and physical type';
