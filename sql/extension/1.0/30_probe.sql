
-- Probing filters.

CREATE FUNCTION bf_probe_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_probe_support(internal) IS 'planner support for probes';

CREATE FUNCTION bf_probe_selectivity_in_scan(
	internal,
	oid,
	internal,
	integer
) RETURNS double precision
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_probe_selectivity_in_scan(internal, oid, internal, integer) IS
	'restriction selectivity of @> and <@';

CREATE FUNCTION bf_probe_selectivity_in_join(
	internal,
	oid,
	internal,
	smallint,
	internal
) RETURNS double precision
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_probe_selectivity_in_join(internal, oid, internal, smallint, internal) IS
	'join selectivity of @> and <@';

CREATE FUNCTION bf_contains(filter bloomfilter, key anycompatible) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bf_probe_support;
COMMENT ON FUNCTION bf_contains(bloomfilter, anycompatible) IS
	'false if the key is certainly absent, true if it may be present';

CREATE FUNCTION bf_contained_by(key anycompatible, filter bloomfilter) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bf_probe_support;
COMMENT ON FUNCTION bf_contained_by(anycompatible, bloomfilter) IS
	'implementation of the <@ operator';

CREATE OPERATOR @> (
	LEFTARG = bloomfilter, RIGHTARG = anycompatible, FUNCTION = bf_contains, COMMUTATOR = <@,
	RESTRICT = bf_probe_selectivity_in_scan, JOIN = bf_probe_selectivity_in_join
);
COMMENT ON OPERATOR @> (bloomfilter, anycompatible) IS 'the key may be present in the filter';

CREATE OPERATOR <@ (
	LEFTARG = anycompatible, RIGHTARG = bloomfilter, FUNCTION = bf_contained_by, COMMUTATOR = @>,
	RESTRICT = bf_probe_selectivity_in_scan, JOIN = bf_probe_selectivity_in_join
);
COMMENT ON OPERATOR <@ (anycompatible, bloomfilter) IS 'the key may be present in the filter';

CREATE FUNCTION bf_contains_each(filter bloomfilter, keys anycompatiblearray) RETURNS boolean[]
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20 SUPPORT bf_probe_support;
COMMENT ON FUNCTION bf_contains_each(bloomfilter, anycompatiblearray) IS
	'bf_contains for each key of an array';

CREATE FUNCTION bf_count(filter bloomfilter, key anycompatible) RETURNS integer
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bf_probe_support;
COMMENT ON FUNCTION bf_count(bloomfilter, anycompatible) IS
	'how often a counting or cuckoo filter may hold the key';

CREATE FUNCTION bf_shard(key anycompatible, n integer) RETURNS integer
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_shard(anycompatible, integer) IS
	'a stable number from 0 to n - 1, for spreading keys over n filters';
