\set ECHO none
-- Every file in sql/ starts with this one: an empty schema, and helpers whose output is the same
-- on all server versions.
SET client_min_messages = warning;
DROP SCHEMA IF EXISTS scratch CASCADE;
CREATE SCHEMA scratch;
SET search_path = scratch, public;
RESET client_min_messages;

-- Shows a statement's error, with its SQLSTATE.
CREATE PROCEDURE fails(statement text) LANGUAGE plpgsql AS $$
DECLARE
	detail text;
	hint text;
BEGIN
	EXECUTE statement;
	RAISE WARNING 'the statement did not fail';
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
	RAISE NOTICE '%: %', SQLSTATE,
		concat_ws(E'\n', SQLERRM, 'DETAIL:  ' || nullif(detail, ''), 'HINT:  ' || nullif(hint, ''));
END $$;

-- An expression's value as text, or the SQLSTATE of its error.
CREATE FUNCTION outcome(expression text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text;
BEGIN
	EXECUTE format('SELECT (%s)::text', expression) INTO result;
	RETURN result;
EXCEPTION WHEN OTHERS THEN
	RETURN SQLSTATE;
END $$;

-- The top node of a query's plan.
CREATE FUNCTION plan(query text, options text = 'VERBOSE') RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
	explained json;
BEGIN
	EXECUTE format('EXPLAIN (FORMAT JSON, %s) %s', options, query) INTO explained;
	RETURN explained -> 0 -> 'Plan';
END $$;

-- How many nodes of a query's plan meet a jsonpath condition.
CREATE FUNCTION nodes(query text, condition text) RETURNS bigint LANGUAGE sql AS $$
	SELECT count(*) FROM jsonb_path_query(plan(query), format('strict $.** ? (%s)', condition)::jsonpath)
$$;

CREATE FUNCTION keys(low bigint, high bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
	SELECT ARRAY(SELECT generate_series(low, high))
$$;

CREATE FUNCTION filter_of(low bigint, high bigint, settings bloomfilter = bf_create())
RETURNS bloomfilter LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
	SELECT bf_agg(k, settings) FROM (SELECT generate_series(low, high)) AS s (k)
$$;

CREATE FUNCTION holds(f bloomfilter, low bigint, high bigint) RETURNS boolean LANGUAGE sql AS $$
	SELECT true = ALL (bf_contains_each(f, keys(low, high)))
$$;

-- The share that passes of 100,000 negative keys, which no test adds in bulk.
CREATE FUNCTION measured_fpr(f bloomfilter) RETURNS double precision LANGUAGE sql AS $$
	SELECT cardinality(array_positions(bf_contains_each(f, keys(-100000, -1)), true)) / 1e5
$$;

-- Makes the planner choose a parallel plan wherever there is one.
CREATE PROCEDURE prefer_workers(workers integer) LANGUAGE sql AS $$
	SET parallel_setup_cost = 0;
	SET parallel_tuple_cost = 0;
	SET min_parallel_table_scan_size = 0;
	SELECT set_config('max_parallel_workers_per_gather', workers::text, false);
$$;

-- Keeps the planner from choosing a parallel plan. Allowing no workers would also keep `make
-- test-parallel` from forcing one, so under that they are only made too costly. Plans are then still
-- examined without the forced worker, since the counters of join filters would stay in it.
CREATE PROCEDURE avoid_workers() LANGUAGE plpgsql AS $$
DECLARE
	forcing text := (SELECT name FROM pg_settings
		WHERE name IN ('debug_parallel_query', 'force_parallel_mode') AND setting = 'regress');
BEGIN
	IF forcing IS NULL THEN
		SET max_parallel_workers_per_gather = 0;
	ELSE
		SET parallel_setup_cost = 1e9;
		EXECUTE format('ALTER FUNCTION plan SET %I = off', forcing);
	END IF;
END $$;

SET jit = off;
\set ECHO all
