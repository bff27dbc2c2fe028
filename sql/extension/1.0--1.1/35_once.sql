
-- The planner puts these around a filter that is the same for all rows, to compute it once.

CREATE FUNCTION bf_once_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_once_support(internal) IS 'planner support for bf_once_set';

CREATE FUNCTION bf_once_get(integer) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_once_get(integer) IS
	'for plans only: a filter that this query has computed';

CREATE FUNCTION bf_once_claim(integer) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_once_claim(integer) IS
	'for plans only: true if this query has yet to compute a filter';

CREATE FUNCTION bf_once_set(integer, bloomfilter) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE SUPPORT bf_once_support;
COMMENT ON FUNCTION bf_once_set(integer, bloomfilter) IS
	'for plans only: keeps a filter for the rest of this query';

-- Default privileges may have withheld them, and a plan must suit every role.
GRANT EXECUTE ON FUNCTION bf_once_get(integer), bf_once_claim(integer),
	bf_once_set(integer, bloomfilter) TO PUBLIC;
