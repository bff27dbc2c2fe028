\echo Use "CREATE EXTENSION bloomfilter" to load this file. \quit

-- The type, its casts, and comparison by bytes.

CREATE TYPE bloomfilter;

CREATE FUNCTION bf_in(cstring) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_in(cstring) IS 'text input of bloomfilter';

CREATE FUNCTION bf_out(bloomfilter) RETURNS cstring
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_out(bloomfilter) IS 'text output of bloomfilter';

CREATE FUNCTION bf_recv(internal) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_recv(internal) IS 'binary input of bloomfilter';

CREATE FUNCTION bf_send(bloomfilter) RETURNS bytea
	AS 'byteasend' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_send(bloomfilter) IS 'binary output of bloomfilter';

-- Uncompressed, so that a probe can read single TOAST chunks.
CREATE TYPE bloomfilter (
	INPUT = bf_in, OUTPUT = bf_out, RECEIVE = bf_recv, SEND = bf_send, STORAGE = external
);
COMMENT ON TYPE bloomfilter IS
	'compact set of keys that answers "certainly absent" or "may be present"';
COMMENT ON TYPE bloomfilter[] IS 'array of filters';

CREATE FUNCTION bf_from_bytea(bytea) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_from_bytea(bytea) IS 'checks that bytes are a bloomfilter';

CREATE CAST (bytea AS bloomfilter) WITH FUNCTION bf_from_bytea(bytea) AS IMPLICIT;
COMMENT ON CAST (bytea AS bloomfilter) IS 'checks that bytes are a bloomfilter';

CREATE CAST (bloomfilter AS bytea) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON CAST (bloomfilter AS bytea) IS 'the bytes of a bloomfilter';

CREATE FUNCTION bf_eq(bloomfilter, bloomfilter) RETURNS boolean
	AS 'byteaeq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_eq(bloomfilter, bloomfilter) IS 'implementation of the = operator';

CREATE OPERATOR = (
	LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bf_eq, COMMUTATOR = =, NEGATOR = <>,
	RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES
);
COMMENT ON OPERATOR = (bloomfilter, bloomfilter) IS 'equal, by bytes';

CREATE FUNCTION bf_ne(bloomfilter, bloomfilter) RETURNS boolean
	AS 'byteane' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_ne(bloomfilter, bloomfilter) IS 'implementation of the <> operator';

CREATE OPERATOR <> (
	LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bf_ne, COMMUTATOR = <>, NEGATOR = =,
	RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (bloomfilter, bloomfilter) IS 'not equal, by bytes';

CREATE FUNCTION bf_lt(bloomfilter, bloomfilter) RETURNS boolean
	AS 'bytealt' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_lt(bloomfilter, bloomfilter) IS 'implementation of the < operator';

CREATE OPERATOR < (
	LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bf_lt, COMMUTATOR = >, NEGATOR = >=,
	RESTRICT = scalarltsel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR < (bloomfilter, bloomfilter) IS 'less than, by bytes';

CREATE FUNCTION bf_le(bloomfilter, bloomfilter) RETURNS boolean
	AS 'byteale' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_le(bloomfilter, bloomfilter) IS 'implementation of the <= operator';

CREATE OPERATOR <= (
	LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bf_le, COMMUTATOR = >=, NEGATOR = >,
	RESTRICT = scalarlesel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR <= (bloomfilter, bloomfilter) IS 'less than or equal, by bytes';

CREATE FUNCTION bf_gt(bloomfilter, bloomfilter) RETURNS boolean
	AS 'byteagt' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_gt(bloomfilter, bloomfilter) IS 'implementation of the > operator';

CREATE OPERATOR > (
	LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bf_gt, COMMUTATOR = <, NEGATOR = <=,
	RESTRICT = scalargtsel, JOIN = scalargtjoinsel
);
COMMENT ON OPERATOR > (bloomfilter, bloomfilter) IS 'greater than, by bytes';

CREATE FUNCTION bf_ge(bloomfilter, bloomfilter) RETURNS boolean
	AS 'byteage' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_ge(bloomfilter, bloomfilter) IS 'implementation of the >= operator';

CREATE OPERATOR >= (
	LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bf_ge, COMMUTATOR = <=, NEGATOR = <,
	RESTRICT = scalargesel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR >= (bloomfilter, bloomfilter) IS 'greater than or equal, by bytes';

CREATE FUNCTION bf_cmp(bloomfilter, bloomfilter) RETURNS integer
	AS 'byteacmp' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cmp(bloomfilter, bloomfilter) IS 'compares the bytes of two filters';

CREATE FUNCTION bf_hash(bloomfilter) RETURNS integer
	AS 'hashvarlena' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_hash(bloomfilter) IS 'hash of the bytes of a filter';

CREATE FUNCTION bf_hash_extended(bloomfilter, bigint) RETURNS bigint
	AS 'hashvarlenaextended' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_hash_extended(bloomfilter, bigint) IS 'seeded hash of the bytes of a filter';

CREATE OPERATOR CLASS bloomfilter_ops DEFAULT FOR TYPE bloomfilter USING btree AS
	OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
	FUNCTION 1 bf_cmp(bloomfilter, bloomfilter);
COMMENT ON OPERATOR CLASS bloomfilter_ops USING btree IS 'filters by their bytes';
COMMENT ON OPERATOR FAMILY bloomfilter_ops USING btree IS 'filters by their bytes';

CREATE OPERATOR CLASS bloomfilter_ops DEFAULT FOR TYPE bloomfilter USING hash AS
	OPERATOR 1 =, FUNCTION 1 bf_hash(bloomfilter), FUNCTION 2 bf_hash_extended(bloomfilter, bigint);
COMMENT ON OPERATOR CLASS bloomfilter_ops USING hash IS 'filters by their bytes';
COMMENT ON OPERATOR FAMILY bloomfilter_ops USING hash IS 'filters by their bytes';
