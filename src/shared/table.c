#include "shared/table.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_am.h"
#include "catalog/pg_subscription_rel.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rls.h"
#include "utils/syscache.h"

static HTAB *filters;
static BfSharedFilter *last_used;

static void
invalidate_table(Datum argument, Oid table_id)
{
	HASH_SEQ_STATUS scan;
	BfSharedFilter *filter;

	if (OidIsValid(table_id))
	{
		filter = hash_search(filters, &table_id, HASH_FIND, NULL);
		if (filter != NULL)
			filter->is_valid = false;
		return;
	}
	hash_seq_init(&scan, filters);
	while ((filter = hash_seq_search(&scan)) != NULL)
		filter->is_valid = false;
}

static void
invalidate_subscribed(Datum argument, int cache, uint32 hash)
{
	invalidate_table(argument, InvalidOid);
}

static void
start_cache(void)
{
	HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(BfSharedFilter)};

	filters = hash_create("bloomfilter shared filters", 4, &control, HASH_ELEM | HASH_BLOBS);
	CacheRegisterRelcacheCallback(invalidate_table, 0);
	CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, invalidate_subscribed, 0);
}

/* This is also what frees the entries of dropped tables. */
static void
forget_invalid_filters(void)
{
	HASH_SEQ_STATUS scan;
	BfSharedFilter *filter;

	last_used = NULL;
	hash_seq_init(&scan, filters);
	while ((filter = hash_seq_search(&scan)) != NULL)
	{
		if (filter->is_valid)
			continue;
		if (filter->rows.places != NULL)
			pfree(filter->rows.places);
		hash_search(filters, &filter->table_id, HASH_REMOVE, NULL);
	}
}

static void
refuse_altered(Relation table, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the table of shared filter \"%s\" has been altered",
				   RelationGetRelationName(table)),
			errdetail_internal("%s", detail), errhint("%s", hint));
}

static bool
is_guard(const Trigger *trigger, Oid schema)
{
	const char *name = get_func_name(trigger->tgfoid);

	return name != NULL && strcmp(name, "bf_shared_guard") == 0 &&
		   get_func_namespace(trigger->tgfoid) == schema;
}

/* The triggers mark the table as a filter, and while they are enabled its rows are as we left them.
 */
static const Trigger *
check_triggers(Relation table, Oid schema)
{
	const Trigger *for_statement = NULL;
	const Trigger *for_row = NULL;

	for (int i = 0; table->trigdesc != NULL && i < table->trigdesc->numtriggers; i++)
	{
		const Trigger *trigger = &table->trigdesc->triggers[i];

		if (!is_guard(trigger, schema))
			continue;
		if (trigger->tgenabled != TRIGGER_FIRES_ALWAYS)
			refuse_altered(
				table, psprintf("Its trigger \"%s\" is not enabled always.", trigger->tgname),
				psprintf("If its rows are unchanged, run ALTER TABLE %s ENABLE ALWAYS TRIGGER %s.",
						 quote_identifier(RelationGetRelationName(table)),
						 quote_identifier(trigger->tgname)));
		if (TRIGGER_FOR_ROW(trigger->tgtype))
			for_row = trigger;
		else
			for_statement = trigger;
	}
	if (table->rd_rel->relkind != RELKIND_RELATION || RelationUsesLocalBuffers(table) ||
		for_statement == NULL || for_row == NULL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a shared filter", RelationGetRelationName(table)),
				errhint("Make one with bf_shared_create. A table stops being one if its triggers "
						"are dropped, and a restore creates those last."));
	return for_statement;
}

static void
check_columns(Relation table)
{
	TupleDesc columns = RelationGetDescr(table);
	bool as_created = columns->natts >= 2 && TupleDescAttr(columns, 0)->atttypid == INT4OID &&
					  TupleDescAttr(columns, 1)->atttypid == BYTEAOID &&
					  TupleDescAttr(columns, 1)->attstorage == TYPSTORAGE_PLAIN;

	for (int i = 2; i < columns->natts; i++)
		as_created &= TupleDescAttr(columns, i)->attisdropped;
	if (!as_created || table->rd_tableam != GetHeapamTableAmRoutine())
		refuse_altered(table,
					   "It must be a heap table of an integer column and a bytea column with "
					   "STORAGE PLAIN.",
					   "Undo the change, or drop the table and call bf_shared_create.");
}

/* An index on the bits would miss the changes in place, and growth evaluates no expressions. */
static void
check_indexes(Relation table)
{
	ListCell *cell;

	foreach(cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		if (index->rd_rel->relam != BTREE_AM_OID || index->rd_index->indnatts != 1 ||
			index->rd_index->indkey.values[0] != 1 || RelationGetIndexPredicate(index) != NIL)
			refuse_altered(table,
						   psprintf("Its index \"%s\" is not a btree on all of the first column.",
									RelationGetRelationName(index)),
						   "Drop the index.");
		index_close(index, AccessShareLock);
	}
}

const Trigger *
bf_check_definition(Relation table, Oid function)
{
	const Trigger *for_statement = check_triggers(table, get_func_namespace(function));

	check_columns(table);
	check_indexes(table);
	return for_statement;
}

static void
check_not_subscribed(Relation table)
{
	Relation catalog = table_open(SubscriptionRelRelationId, AccessShareLock);
	ScanKeyData key;

	ScanKeyInit(&key, Anum_pg_subscription_rel_srrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationGetRelid(table)));

	SysScanDesc scan =
		systable_beginscan(catalog, SubscriptionRelSrrelidSrsubidIndexId, true, NULL, 1, &key);

	if (HeapTupleIsValid(systable_getnext(scan)))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("shared filter \"%s\" is part of a subscription",
					   RelationGetRelationName(table)),
				errdetail("Logical replication does not carry the keys of a shared filter."),
				errhint("Use the filter on the publisher, or on a physical standby."));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

static void
check_has_header(BfRowMap *rows)
{
	if (!bf_find_row(rows, BF_HEADER_ROW))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("shared filter \"%s\" has lost its keys", RelationGetRelationName(rows->table)),
			RelationIsPermanent(rows->table)
				? errdetail("It was restored without its data, or logical replication has "
							"tried to copy it.")
				: errdetail("A crash or a failover empties an unlogged filter."),
			errhint("Call bf_shared_reset, and add its keys again."));
}

/*
 * The entry is valid from before the checks, so that an invalidation that arrives during them is
 * not lost. Until it has a header, the next call checks again.
 */
static BfSharedFilter *
enter_filter(Relation table, Oid function)
{
	Oid table_id = RelationGetRelid(table);

	forget_invalid_filters();

	BfSharedFilter *filter = hash_search(filters, &table_id, HASH_ENTER, NULL);

	*filter = (BfSharedFilter){
		.table_id = table_id,
		.is_valid = true,
		.rows = {.table = table, .context = CacheMemoryContext},
	};
	bf_check_definition(table, function);
	if (!RelationIsPermanent(table) && RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot read unlogged shared filter \"%s\" on a standby",
					   RelationGetRelationName(table)));
	check_not_subscribed(table);
	check_has_header(&filter->rows);
	return filter;
}

static BfSharedFilter *
cached_filter(Oid table_id)
{
	if (filters == NULL)
		start_cache();

	BfSharedFilter *filter = last_used != NULL && last_used->table_id == table_id
								 ? last_used
								 : hash_search(filters, &table_id, HASH_FIND, NULL);

	if (filter == NULL)
		return NULL;
	if (filter->header.change_count == 0 ||
		(TransactionIdIsValid(filter->rows.uncommitted_xmin) &&
		 !TransactionIdIsCurrentTransactionId(filter->rows.uncommitted_xmin)))
		filter->is_valid = false;
	return filter->is_valid ? filter : NULL;
}

Relation
bf_open_table(Oid table_id, LOCKMODE lock, AclMode privilege)
{
	Relation table = try_relation_open(table_id, lock);

	if (table == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", table_id));

	AclResult allowed = pg_class_aclcheck(table_id, GetUserId(), privilege);

	if (allowed != ACLCHECK_OK)
		aclcheck_error(allowed, get_relkind_objtype(table->rd_rel->relkind),
					   RelationGetRelationName(table));
	if (table->rd_rel->relrowsecurity &&
		check_enable_rls(table_id, InvalidOid, true) == RLS_ENABLED)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("row-level security applies to \"%s\"", RelationGetRelationName(table)),
				errdetail("A shared filter has no row for each key that a policy could apply to."));
	return table;
}

BfSharedFilter *
bf_open_shared(FunctionCallInfo fcinfo, AclMode privilege, BfLockLease *lease)
{
	LOCKMODE lock = privilege == ACL_SELECT ? AccessShareLock : RowExclusiveLock;
	Oid table_id = PG_GETARG_OID(0);
	bool is_leased = lease != NULL && bf_holds_lease(lease, table_id);
	Relation table = bf_open_table(table_id, is_leased ? NoLock : lock, privilege);
	BfSharedFilter *filter = cached_filter(table_id);

	if (filter == NULL)
		filter = enter_filter(table, fcinfo->flinfo->fn_oid);
	last_used = filter;
	if (lease != NULL && !is_leased)
		bf_consider_lease(lease, fcinfo->flinfo->fn_mcxt, table_id, lock);
	filter->lock = is_leased ? NoLock : lock;
	filter->rows.table = table;
	filter->rows.known_pages = 0;
	bf_pin_header(&filter->header, &filter->rows);
	return filter;
}

void
bf_close_shared(BfSharedFilter *filter)
{
	ReleaseBuffer(filter->header.buffer);
	relation_close(filter->rows.table, filter->lock);
	filter->rows.table = NULL;
}
