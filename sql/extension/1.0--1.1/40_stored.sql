
-- Sparse values, overlap and patches.

CREATE FUNCTION bf_dense(filter bloomfilter, keep_mark boolean DEFAULT true) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_dense(bloomfilter, boolean) IS
	'the filter with no sparse layer, for readers of format 1';

CREATE FUNCTION bf_overlap(f bloomfilter, g bloomfilter) RETURNS double precision
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_overlap(bloomfilter, bloomfilter) IS
	'estimated number of distinct keys that both filters have';

CREATE FUNCTION bf_jaccard(f bloomfilter, g bloomfilter) RETURNS double precision
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_jaccard(bloomfilter, bloomfilter) IS
	'estimated keys that both filters have, as a fraction of those that either has';

CREATE FUNCTION bf_diff(old bloomfilter, new bloomfilter) RETURNS bytea
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_diff(bloomfilter, bloomfilter) IS 'a patch that turns old into new';

CREATE FUNCTION bf_patch(old bloomfilter, patch bytea) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_patch(bloomfilter, bytea) IS 'applies a patch from bf_diff';

-- Partial aggregation for bf_union_agg. Replacing it keeps the views and privileges that it has.

CREATE FUNCTION bf_union_agg_serialize(internal) RETURNS bytea
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_union_agg_serialize(internal) IS 'serialization function of bf_union_agg';

CREATE FUNCTION bf_union_agg_combine(internal, internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_union_agg_combine(internal, internal) IS 'combine function of bf_union_agg';

COMMENT ON FUNCTION bf_agg_deserialize(bytea, internal) IS
	'deserialization function of bf_agg and bf_union_agg';

CREATE OR REPLACE AGGREGATE bf_union_agg(filter bloomfilter) (
	SFUNC = bf_union_agg_step, STYPE = internal, FINALFUNC = bf_union_agg_final, PARALLEL = SAFE,
	COMBINEFUNC = bf_union_agg_combine, SERIALFUNC = bf_union_agg_serialize,
	DESERIALFUNC = bf_agg_deserialize
);

CREATE OR REPLACE AGGREGATE bf_union_agg(filter bloomfilter, max_fpr double precision) (
	SFUNC = bf_union_agg_step, STYPE = internal, FINALFUNC = bf_union_agg_final, PARALLEL = SAFE,
	COMBINEFUNC = bf_union_agg_combine, SERIALFUNC = bf_union_agg_serialize,
	DESERIALFUNC = bf_agg_deserialize
);
