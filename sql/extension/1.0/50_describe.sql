
-- Describing and sizing filters.

CREATE FUNCTION bf_cardinality(filter bloomfilter) RETURNS double precision
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_cardinality(bloomfilter) IS 'estimated number of distinct keys';

CREATE FUNCTION bf_fpr(filter bloomfilter) RETURNS double precision
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_fpr(bloomfilter) IS 'present false-positive rate, read from the bits';

CREATE FUNCTION bf_info(
	filter bloomfilter,
	OUT kind text,
	OUT key_type text,
	OUT capacity bigint,
	OUT target_fpr double precision,
	OUT on_full text,
	OUT keyed boolean,
	OUT layers integer,
	OUT bits bigint,
	OUT hashes integer,
	OUT bytes bigint,
	OUT fill double precision,
	OUT cardinality double precision,
	OUT fpr double precision
)
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_info(bloomfilter) IS 'settings, size and load of a filter';

CREATE FUNCTION bf_optimal_bits(n double precision, fpr double precision) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_optimal_bits(double precision, double precision) IS
	'textbook number of bits for n keys';

CREATE FUNCTION bf_optimal_hashes(bits double precision, n double precision) RETURNS integer
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_optimal_hashes(double precision, double precision) IS
	'textbook number of hashes for n keys';

CREATE FUNCTION bf_expected_fpr(
	bits double precision,
	n double precision,
	hashes integer
) RETURNS double precision
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_expected_fpr(double precision, double precision, integer) IS
	'textbook false-positive rate at n keys';

CREATE FUNCTION bf_capacity(bits double precision, fpr double precision) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_capacity(double precision, double precision) IS
	'textbook number of keys that so many bits hold';

CREATE FUNCTION bf_size(
	n double precision,
	fpr double precision DEFAULT NULL,
	kind text DEFAULT NULL,
	on_full text DEFAULT NULL
) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_size(double precision, double precision, text, text) IS
	'bytes that a filter of n keys takes';

CREATE FUNCTION bf_payoff(
	absent_share double precision,
	fpr double precision,
	probe_cost double precision,
	miss_cost double precision,
	OUT lookups_skipped double precision,
	OUT false_share double precision,
	OUT net_saving double precision
)
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_payoff(
	double precision, double precision, double precision, double precision
) IS 'what a filter in front of a lookup saves';

CREATE FUNCTION bf_kernel() RETURNS text
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_kernel() IS 'the instruction set that this server builds and probes with';
