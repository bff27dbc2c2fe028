
-- Combining filters.

CREATE FUNCTION bf_union(f bloomfilter, g bloomfilter) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_union(bloomfilter, bloomfilter) IS 'a filter with the keys of both';

CREATE FUNCTION bf_union(f bloomfilter, g bloomfilter, max_fpr double precision) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_union(bloomfilter, bloomfilter, double precision) IS
	'a filter with the keys of both, whose rate may reach max_fpr';

CREATE OPERATOR || (LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bf_union);
COMMENT ON OPERATOR || (bloomfilter, bloomfilter) IS 'a filter with the keys of both';

CREATE FUNCTION bf_union_agg_final(internal) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_union_agg_final(internal) IS 'final function of bf_union_agg';

CREATE FUNCTION bf_union_agg_step(internal, bloomfilter) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_union_agg_step(internal, bloomfilter) IS
	'transition function of bf_union_agg';

CREATE AGGREGATE bf_union_agg(filter bloomfilter) (
	SFUNC = bf_union_agg_step, STYPE = internal, FINALFUNC = bf_union_agg_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_union_agg(bloomfilter) IS 'a filter with the keys of all';

CREATE FUNCTION bf_union_agg_step(internal, bloomfilter, double precision) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_union_agg_step(internal, bloomfilter, double precision) IS
	'transition function of bf_union_agg';

CREATE AGGREGATE bf_union_agg(filter bloomfilter, max_fpr double precision) (
	SFUNC = bf_union_agg_step, STYPE = internal, FINALFUNC = bf_union_agg_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_union_agg(bloomfilter, double precision) IS
	'a filter with the keys of all, whose rate may reach max_fpr';

CREATE FUNCTION bf_intersect(f bloomfilter, g bloomfilter) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_intersect(bloomfilter, bloomfilter) IS
	'the bits that two one-layer filters of one shape have in common';
