#include "shared/table.h"

#include "access/relation.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/objectaddress.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "shared/definition.h"
#include "shared/subscription.h"

static HTAB *filters;
static BfSharedFilter *last_used;
static bool has_invalid_filters;

static void
invalidate_filter(BfSharedFilter *filter)
{
	filter->is_valid = false;
	has_invalid_filters = true;
}

static void
invalidate_table(Datum argument, Oid table_id)
{
	HASH_SEQ_STATUS scan;
	BfSharedFilter *filter;

	if (OidIsValid(table_id))
	{
		filter = hash_search(filters, &table_id, HASH_FIND, NULL);
		if (filter != NULL)
			invalidate_filter(filter);
		return;
	}
	hash_seq_init(&scan, filters);
	while ((filter = hash_seq_search(&scan)) != NULL)
		invalidate_filter(filter);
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

/* Removes the invalid entries from the cache, among them those of dropped tables. */
static void
forget_invalid_filters(void)
{
	HASH_SEQ_STATUS scan;
	BfSharedFilter *filter;

	if (!has_invalid_filters)
		return;
	has_invalid_filters = false;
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
check_has_header(BfRowMap *rows)
{
	if (!bf_find_row(rows, BF_HEADER_ROW))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("shared filter \"%s\" has lost its keys", RelationGetRelationName(rows->table)),
			RelationIsPermanent(rows->table)
				? errdetail("It was restored without its data, or logical replication has "
							"emptied it.")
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
	bf_check_never_subscribed(table);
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
		invalidate_filter(filter);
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
