
-- Building filters.

CREATE FUNCTION bf_create(
	capacity double precision DEFAULT NULL,
	fpr double precision DEFAULT NULL,
	kind text DEFAULT NULL,
	on_full text DEFAULT NULL,
	key_type regtype DEFAULT NULL,
	hash_key bytea DEFAULT NULL,
	bits double precision DEFAULT NULL,
	hashes integer DEFAULT NULL
) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_create(
	double precision, double precision, text, text, regtype, bytea, double precision, integer
) IS 'an empty filter with the given settings';

CREATE FUNCTION bf_add(filter bloomfilter, key anycompatible) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_add(bloomfilter, anycompatible) IS 'the filter with one more key';

CREATE FUNCTION bf_add_all(filter bloomfilter, keys anycompatiblearray) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_add_all(bloomfilter, anycompatiblearray) IS
	'the filter with all keys of an array';

CREATE FUNCTION bf_agg_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_support(internal) IS 'planner support for bf_agg';

CREATE FUNCTION bf_remove(filter bloomfilter, key anycompatible) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_remove(bloomfilter, anycompatible) IS
	'a counting or cuckoo filter with one add of a key taken back';

CREATE FUNCTION bf_remove_all(filter bloomfilter, keys anycompatiblearray) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_remove_all(bloomfilter, anycompatiblearray) IS
	'bf_remove for each key of an array';

CREATE FUNCTION bf_agg_final(internal) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE SUPPORT bf_agg_support;
COMMENT ON FUNCTION bf_agg_final(internal) IS 'final function of bf_agg';

CREATE FUNCTION bf_agg_combine(internal, internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_combine(internal, internal) IS 'combine function of bf_agg';

CREATE FUNCTION bf_agg_serialize(internal) RETURNS bytea
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_serialize(internal) IS 'serialization function of bf_agg';

CREATE FUNCTION bf_agg_deserialize(bytea, internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_deserialize(bytea, internal) IS 'deserialization function of bf_agg';

CREATE FUNCTION bf_agg_step(internal, anycompatible) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_step(internal, anycompatible) IS 'transition function of bf_agg';

CREATE AGGREGATE bf_agg(key anycompatible) (
	SFUNC = bf_agg_step, STYPE = internal, SSPACE = 1024, FINALFUNC = bf_agg_final, PARALLEL = SAFE,
	COMBINEFUNC = bf_agg_combine, SERIALFUNC = bf_agg_serialize, DESERIALFUNC = bf_agg_deserialize
);
COMMENT ON AGGREGATE bf_agg(anycompatible) IS 'a filter of the keys, sized to fit them';

CREATE FUNCTION bf_agg_step(internal, anycompatible, double precision) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_step(internal, anycompatible, double precision) IS
	'transition function of bf_agg';

CREATE AGGREGATE bf_agg(key anycompatible, capacity double precision) (
	SFUNC = bf_agg_step, STYPE = internal, SSPACE = 1024, FINALFUNC = bf_agg_final, PARALLEL = SAFE,
	COMBINEFUNC = bf_agg_combine, SERIALFUNC = bf_agg_serialize, DESERIALFUNC = bf_agg_deserialize
);
COMMENT ON AGGREGATE bf_agg(anycompatible, double precision) IS
	'a filter of the keys, sized for capacity distinct keys';

CREATE FUNCTION bf_agg_step(
	internal,
	anycompatible,
	double precision,
	double precision
) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_step(internal, anycompatible, double precision, double precision) IS
	'transition function of bf_agg';

CREATE AGGREGATE bf_agg(key anycompatible, capacity double precision, fpr double precision) (
	SFUNC = bf_agg_step, STYPE = internal, SSPACE = 1024, FINALFUNC = bf_agg_final, PARALLEL = SAFE,
	COMBINEFUNC = bf_agg_combine, SERIALFUNC = bf_agg_serialize, DESERIALFUNC = bf_agg_deserialize
);
COMMENT ON AGGREGATE bf_agg(anycompatible, double precision, double precision) IS
	'a filter of the keys, with the given capacity and false-positive rate';

CREATE FUNCTION bf_agg_step(internal, anycompatible, bloomfilter) RETURNS internal
	AS 'MODULE_PATHNAME', 'bf_agg_step_with_filter' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_step(internal, anycompatible, bloomfilter) IS
	'transition function of bf_agg';

CREATE AGGREGATE bf_agg(key anycompatible, settings bloomfilter) (
	SFUNC = bf_agg_step, STYPE = internal, SSPACE = 1024, FINALFUNC = bf_agg_final, PARALLEL = SAFE,
	COMBINEFUNC = bf_agg_combine, SERIALFUNC = bf_agg_serialize, DESERIALFUNC = bf_agg_deserialize
);
COMMENT ON AGGREGATE bf_agg(anycompatible, bloomfilter) IS
	'a filter of the keys, with the settings of an empty filter from bf_create';

-- Without this form, an untyped second argument would be ambiguous.
CREATE FUNCTION bf_agg_step(internal, anycompatible, text) RETURNS internal
	AS 'MODULE_PATHNAME', 'bf_agg_step_with_text' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_step(internal, anycompatible, text) IS 'transition function of bf_agg';

CREATE AGGREGATE bf_agg(key anycompatible, settings text) (
	SFUNC = bf_agg_step, STYPE = internal, SSPACE = 1024, FINALFUNC = bf_agg_final, PARALLEL = SAFE,
	COMBINEFUNC = bf_agg_combine, SERIALFUNC = bf_agg_serialize, DESERIALFUNC = bf_agg_deserialize
);
COMMENT ON AGGREGATE bf_agg(anycompatible, text) IS
	'a filter of the keys, for a capacity or an empty filter given as an untyped parameter';
