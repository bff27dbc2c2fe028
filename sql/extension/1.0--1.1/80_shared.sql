
-- Shared filters: tables of bits that many sessions add keys to in place.

CREATE FUNCTION bf_shared_create(
	name text,
	settings bloomfilter DEFAULT NULL,
	"window" interval DEFAULT NULL,
	unlogged boolean DEFAULT false
) RETURNS regclass
	AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION bf_shared_create(text, bloomfilter, interval, boolean) IS
	'creates a filter that many sessions can add to in place';

CREATE FUNCTION bf_shared_reset(filter regclass, hash_key bytea DEFAULT NULL) RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION bf_shared_reset(regclass, bytea) IS 'empties a shared filter';

CREATE FUNCTION bf_shared_guard() RETURNS trigger
	AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION bf_shared_guard() IS 'keeps commands from changing the rows of a shared filter';

-- Whoever may call bf_shared_create must be able to create its triggers.
GRANT EXECUTE ON FUNCTION bf_shared_guard() TO PUBLIC;

CREATE FUNCTION bf_shared_mark_subscribed() RETURNS event_trigger
	AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION bf_shared_mark_subscribed() IS
	'marks the shared filters that are part of a subscription, and so miss the publisher''s adds';

CREATE EVENT TRIGGER bf_shared_after_subscribing ON ddl_command_end
	WHEN TAG IN ('CREATE SUBSCRIPTION', 'ALTER SUBSCRIPTION')
	EXECUTE FUNCTION bf_shared_mark_subscribed();
ALTER EVENT TRIGGER bf_shared_after_subscribing ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER bf_shared_after_subscribing IS
	'marks the shared filters that have joined a subscription';

CREATE EVENT TRIGGER bf_shared_before_unsubscribing ON ddl_command_start
	WHEN TAG IN ('ALTER SUBSCRIPTION', 'DROP SUBSCRIPTION')
	EXECUTE FUNCTION bf_shared_mark_subscribed();
ALTER EVENT TRIGGER bf_shared_before_unsubscribing ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER bf_shared_before_unsubscribing IS
	'marks the shared filters that may be about to leave a subscription';

CREATE FUNCTION bf_shared_add(filter regclass, key anycompatible) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C STRICT COST 20;
COMMENT ON FUNCTION bf_shared_add(regclass, anycompatible) IS
	'adds a key to a shared filter; true if it was certainly new';

CREATE FUNCTION bf_shared_add_each(filter regclass, keys anycompatiblearray) RETURNS boolean[]
	AS 'MODULE_PATHNAME' LANGUAGE C STRICT COST 100;
COMMENT ON FUNCTION bf_shared_add_each(regclass, anycompatiblearray) IS
	'bf_shared_add for each key of an array, in order';

-- These are volatile, since they see the adds of other sessions at once.

CREATE FUNCTION bf_shared_contains(filter regclass, key anycompatible) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bf_shared_contains(regclass, anycompatible) IS
	'false if the key is certainly absent from a shared filter, true if it may be present';

CREATE FUNCTION bf_shared_contains_each(filter regclass, keys anycompatiblearray) RETURNS boolean[]
	AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_shared_contains_each(regclass, anycompatiblearray) IS
	'bf_shared_contains for each key of an array';

-- Stable, so that `key <@ bf_shared_export(...)` makes one copy for a query and not one for each row.
CREATE FUNCTION bf_shared_export(filter regclass) RETURNS bloomfilter
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION bf_shared_export(regclass) IS 'a copy of a shared filter, as a value';

CREATE FUNCTION bf_shared_info(
	filter regclass,
	OUT kind text,
	OUT key_type text,
	OUT capacity bigint,
	OUT target_fpr double precision,
	OUT on_full text,
	OUT keyed boolean,
	OUT layers integer,
	OUT bits bigint,
	OUT hashes integer,
	OUT bytes bigint,
	OUT fill double precision,
	OUT cardinality double precision,
	OUT fpr double precision,
	OUT "window" interval,
	OUT unlogged boolean
)
	AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION bf_shared_info(regclass) IS 'settings, size and load of a shared filter';
