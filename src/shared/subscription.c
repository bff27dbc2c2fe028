#include "shared/subscription.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_subscription_rel.h"
#include "catalog/pg_trigger.h"
#include "commands/event_trigger.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "shared/guard.h"

static bool
is_subscribed(Oid table_id)
{
	Relation catalog = table_open(SubscriptionRelRelationId, AccessShareLock);
	ScanKeyData key;

	ScanKeyInit(&key, Anum_pg_subscription_rel_srrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table_id));

	SysScanDesc scan =
		systable_beginscan(catalog, SubscriptionRelSrrelidSrsubidIndexId, true, NULL, 1, &key);
	bool found = HeapTupleIsValid(systable_getnext(scan));

	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

/* The OID of the table's mark, or InvalidOid. */
static Oid
find_mark(Oid table_id)
{
	return get_trigger_oid(table_id, BF_SUBSCRIPTION_MARK, true);
}

void
bf_check_not_subscribed(Relation table)
{
	if (is_subscribed(RelationGetRelid(table)))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("shared filter \"%s\" is part of a subscription",
					   RelationGetRelationName(table)),
				errdetail("Logical replication does not carry the keys of a shared filter."),
				errhint("Use the filter on the publisher, or on a physical standby."));
}

void
bf_check_never_subscribed(Relation table)
{
	if (OidIsValid(find_mark(RelationGetRelid(table))))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("shared filter \"%s\" was part of a subscription",
					   RelationGetRelationName(table)),
				errdetail("It may lack keys that were added on the publisher."),
				errhint("Replace it with a dump of the publisher's filter, or call "
						"bf_shared_reset. If it lacks no keys, run DROP TRIGGER %s ON %s.",
						BF_SUBSCRIPTION_MARK,
						quote_qualified_identifier(get_namespace_name(RelationGetNamespace(table)),
												   RelationGetRelationName(table))));
}

void
bf_drop_subscription_mark(Oid table_id)
{
	ObjectAddress mark = {.classId = TriggerRelationId, .objectId = find_mark(table_id)};

	if (!OidIsValid(mark.objectId))
		return;
	performDeletion(&mark, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}

/* The subscribed tables that have a trigger with this function, and no mark. */
static List *
find_unmarked_filters(Oid guard)
{
	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	List *tables = NIL;
	ScanKeyData key;
	HeapTuple trigger;

	ScanKeyInit(&key, Anum_pg_trigger_tgfoid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(guard));

	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 1, &key);

	while (HeapTupleIsValid(trigger = systable_getnext(scan)))
	{
		Oid table_id = ((Form_pg_trigger) GETSTRUCT(trigger))->tgrelid;

		if (is_subscribed(table_id) && !OidIsValid(find_mark(table_id)))
			tables = list_append_unique_oid(tables, table_id);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return tables;
}

/*
 * The owner of a subscription need have no privilege on its tables, so the mark is made as a
 * superuser. That runs no user's code. If the mark fires, it refuses an UPDATE as the others do.
 */
static void
create_mark(Oid table_id, Oid guard)
{
	CreateTrigStmt mark = {
		.type = T_CreateTrigStmt,
		.trigname = BF_SUBSCRIPTION_MARK,
		.timing = TRIGGER_TYPE_BEFORE,
		.events = TRIGGER_TYPE_UPDATE,
	};
	Oid user;
	int security;

	/* While we wait for the lock, another session may make the mark or drop the table. */
	LockRelationOid(table_id, ShareRowExclusiveLock);
	if (!is_subscribed(table_id) || OidIsValid(find_mark(table_id)))
		return;
	GetUserIdAndSecContext(&user, &security);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, security | SECURITY_LOCAL_USERID_CHANGE);
	CreateTrigger(&mark, NULL, table_id, InvalidOid, InvalidOid, InvalidOid, guard, InvalidOid,
				  NULL, false, false);
	SetUserIdAndSecContext(user, security);
	CommandCounterIncrement();
}

/*
 * An event trigger, since a subscription with copy_data = false runs nothing else of ours, and the
 * library need not be loaded. It fires after each command that can add tables to a subscription. It
 * also fires before each that can remove them, because a restore in sections creates a filter's
 * triggers only once the subscription has copied its rows.
 */
PG_FUNCTION_INFO_V1(bf_shared_mark_subscribed);
Datum
bf_shared_mark_subscribed(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("bf_shared_mark_subscribed must be called as an event trigger"));

	Oid guard =
		GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(BF_GUARD_FUNCTION),
						PointerGetDatum(buildoidvector(NULL, 0)),
						ObjectIdGetDatum(get_func_namespace(fcinfo->flinfo->fn_oid)));
	List *tables = find_unmarked_filters(guard);
	ListCell *cell;

	foreach(cell, tables)
		create_mark(lfirst_oid(cell), guard);
	PG_RETURN_VOID();
}
