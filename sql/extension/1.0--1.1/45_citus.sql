
-- bf_agg and bf_union_agg in two halves, for Citus; see src/planner/citus.c. Citus runs an aggregate
-- on its workers if it has this name. No call of the built-in bit_or can resolve to these.

CREATE TYPE bf_partial;

CREATE FUNCTION bf_partial_in(cstring) RETURNS bf_partial
	AS 'byteain' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_partial_in(cstring) IS 'text input of bf_partial';

CREATE FUNCTION bf_partial_out(bf_partial) RETURNS cstring
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_partial_out(bf_partial) IS 'text output of bf_partial';

CREATE FUNCTION bf_partial_recv(internal) RETURNS bf_partial
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_partial_recv(internal) IS 'binary input of bf_partial';

CREATE FUNCTION bf_partial_send(bf_partial) RETURNS bytea
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_partial_send(bf_partial) IS 'binary output of bf_partial';

CREATE TYPE bf_partial (
	INPUT = bf_partial_in, OUTPUT = bf_partial_out, RECEIVE = bf_partial_recv, SEND = bf_partial_send,
	STORAGE = external
);
COMMENT ON TYPE bf_partial IS 'for plans only: the state of bf_agg or bf_union_agg on a shard';
COMMENT ON TYPE bf_partial[] IS 'for plans only';

CREATE FUNCTION bf_agg_partial(internal) RETURNS bf_partial
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_partial(internal) IS 'final function of bf_agg on a shard';

CREATE FUNCTION bf_union_agg_partial(internal) RETURNS bf_partial
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_union_agg_partial(internal) IS 'final function of bf_union_agg on a shard';

CREATE FUNCTION bf_partial_step(internal, bf_partial) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_partial_step(internal, bf_partial) IS 'merges the state from a shard';

CREATE FUNCTION bf_partial_final(internal) RETURNS bf_partial
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_partial_final(internal) IS 'finishes the merged states of shards';

CREATE FUNCTION bf_from_partial(bf_partial) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_from_partial(bf_partial) IS 'for plans only: the filter that a state stands for';

CREATE AGGREGATE bit_or(anycompatible, double precision) (
	SFUNC = bf_agg_step, STYPE = internal, SSPACE = 1024, FINALFUNC = bf_agg_partial,
	PARALLEL = SAFE
);
COMMENT ON AGGREGATE bit_or(anycompatible, double precision) IS
	'for plans only: bf_agg on a shard';

CREATE AGGREGATE bit_or(anycompatible, double precision, double precision) (
	SFUNC = bf_agg_step, STYPE = internal, SSPACE = 1024, FINALFUNC = bf_agg_partial,
	PARALLEL = SAFE
);
COMMENT ON AGGREGATE bit_or(anycompatible, double precision, double precision) IS
	'for plans only: bf_agg on a shard';

CREATE AGGREGATE bit_or(anycompatible, bloomfilter) (
	SFUNC = bf_agg_step, STYPE = internal, SSPACE = 1024, FINALFUNC = bf_agg_partial,
	PARALLEL = SAFE
);
COMMENT ON AGGREGATE bit_or(anycompatible, bloomfilter) IS
	'for plans only: bf_agg on a shard';

CREATE AGGREGATE bit_or(anycompatible, text) (
	SFUNC = bf_agg_step, STYPE = internal, SSPACE = 1024, FINALFUNC = bf_agg_partial,
	PARALLEL = SAFE
);
COMMENT ON AGGREGATE bit_or(anycompatible, text) IS
	'for plans only: bf_agg on a shard';

CREATE AGGREGATE bit_or(bloomfilter, double precision) (
	SFUNC = bf_union_agg_step, STYPE = internal, SSPACE = 1024, FINALFUNC = bf_union_agg_partial,
	PARALLEL = SAFE
);
COMMENT ON AGGREGATE bit_or(bloomfilter, double precision) IS
	'for plans only: bf_union_agg on a shard';

CREATE AGGREGATE bit_or(bf_partial) (
	SFUNC = bf_partial_step, STYPE = internal, SSPACE = 1024, FINALFUNC = bf_partial_final,
	PARALLEL = SAFE
);
COMMENT ON AGGREGATE bit_or(bf_partial) IS
	'for plans only: merges the states of shards';

-- Default privileges may have withheld them, and a plan must suit every role.
GRANT EXECUTE ON FUNCTION
	bit_or(anycompatible, double precision),
	bit_or(anycompatible, double precision, double precision),
	bit_or(anycompatible, bloomfilter),
	bit_or(anycompatible, text),
	bit_or(bloomfilter, double precision),
	bit_or(bf_partial),
	bf_from_partial(bf_partial)
TO PUBLIC;
