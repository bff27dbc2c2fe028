
CREATE FUNCTION bf_join_filters(enabled boolean) RETURNS boolean
	AS 'MODULE_PATHNAME', 'bf_set_join_filters' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION bf_join_filters(boolean) IS 'turn automatic join filters on or off for this session';
