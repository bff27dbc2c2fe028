
-- The planner calls this in a One-Time Filter. A query of a temporary table is never parallel, so
-- unlike the other bf_index_* functions it is PARALLEL SAFE.
CREATE FUNCTION bf_index_gate(index regclass, max_probes integer, list_columns bigint,
		VARIADIC key "any") RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_index_gate(regclass, integer, bigint, "any") IS
	'skips the scan of a table that lacks a key; for the planner only';
