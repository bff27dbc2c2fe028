
-- Parquet's Bloom filters, out and in.

CREATE FUNCTION bf_to_parquet(filter bloomfilter) RETURNS bytea
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_to_parquet(bloomfilter) IS
	'the filter as a Parquet Bloom filter: header and bitset';

CREATE FUNCTION bf_from_parquet(bytes bytea, key_type regtype) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_from_parquet(bytea, regtype) IS
	'a filter from the header and bitset of a Parquet Bloom filter';
