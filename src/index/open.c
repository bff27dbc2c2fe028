#include "index/open.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/index.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "partitioning/partdesc.h"
#include "storage/predicate.h"
#include "storage/proc.h"
#include "storage/sinval.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "index/method.h"

/*
 * Concurrent DDL takes no lock that keeps a reader out, and its commit shows a moment before its
 * invalidations arrive. An index can so seem missing, invalid or incomplete when it is not. Such a
 * finding becomes an error only if it lasts through pauses of 1, 2, 4 ... ms.
 */
#define ATTEMPTS 8

typedef struct Opening
{
	BfOpenIndex found;
	bool is_last_attempt;
} Opening;

static Snapshot
caller_snapshot(void)
{
	return ActiveSnapshotSet() ? GetActiveSnapshot() : GetTransactionSnapshot();
}

BfOpenEpoch
bf_open_epoch(void)
{
	AcceptInvalidationMessages();
	return (BfOpenEpoch){
		.invalidations = SharedInvalidMessageCounter,
		.transaction = MY_LOCAL_TRANSACTION_ID,
		.subtransaction = GetCurrentSubTransactionId(),
		.command = GetCurrentCommandId(false),
		.user = GetUserId(),
	};
}

bool
bf_replayed_after(Relation index, Snapshot snapshot)
{
	if (!snapshot->takenDuringRecovery)
		return false;

	HeapTuple class_row = SearchSysCache1(RELOID, ObjectIdGetDatum(RelationGetRelid(index)));

	if (!HeapTupleIsValid(class_row))
		elog(ERROR, "cache lookup failed for index %u", RelationGetRelid(index));

	TransactionId built = HeapTupleHeaderGetXmin(class_row->t_data);
	TransactionId validated = HeapTupleHeaderGetXmin(index->rd_indextuple->t_data);

	ReleaseSysCache(class_row);
	return XidInMVCCSnapshot(built, snapshot) || XidInMVCCSnapshot(validated, snapshot);
}

static bool
may_select_key(Relation table, Relation index)
{
	Oid table_id = RelationGetRelid(table);
	Oid user = GetUserId();
	Bitmapset *columns = NULL;
	int member = -1;

	if (pg_class_aclcheck(table_id, user, ACL_SELECT) == ACLCHECK_OK)
		return true;

	/* An expression may name no column at all. */
	if (pg_attribute_aclcheck_all(table_id, user, ACL_SELECT, ACLMASK_ANY) != ACLCHECK_OK)
		return false;
	pull_varattnos((Node *) RelationGetIndexExpressions(index), 1, &columns);
	for (int i = 0; i < index->rd_index->indnatts; i++)
	{
		if (index->rd_index->indkey.values[i] != InvalidAttrNumber)
			columns = bms_add_member(columns, index->rd_index->indkey.values[i] -
												  FirstLowInvalidHeapAttributeNumber);
	}
	while ((member = bms_next_member(columns, member)) >= 0)
	{
		AttrNumber column = (AttrNumber) (member + FirstLowInvalidHeapAttributeNumber);
		AclResult result = column == InvalidAttrNumber
							   ? pg_attribute_aclcheck_all(table_id, user, ACL_SELECT, ACLMASK_ALL)
							   : pg_attribute_aclcheck(table_id, column, user, ACL_SELECT);

		if (result != ACLCHECK_OK)
			return false;
	}
	return true;
}

/* As in a query, only the table that is named counts here, not its partitions. */
static void
check_access(Relation table, Relation index)
{
	if (!may_select_key(table, index))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for index \"%s\"", RelationGetRelationName(index)),
				errhint("Ask for SELECT on the key columns of \"%s\".",
						RelationGetRelationName(table)));
	if (check_enable_rls(RelationGetRelid(table), InvalidOid, true) == RLS_ENABLED)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("index \"%s\" would reveal rows that row-level security hides",
					   RelationGetRelationName(index)),
				errhint("Query table \"%s\" itself, or use a role that bypasses its policies.",
						RelationGetRelationName(table)));
}

static void
check_readable(Relation table)
{
	const char *name = RelationGetRelationName(table);

	if (RELATION_IS_OTHER_TEMP(table))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot access temporary table \"%s\" of another session", name));
	if (!RelationIsPermanent(table) && RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot access unlogged table \"%s\" during recovery", name),
				errhint("Ask the primary server."));
	if (!RelationIsScannable(table))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("materialized view \"%s\" has not been populated", name),
				errhint("Use the REFRESH MATERIALIZED VIEW command."));
}

static void
report_uncovered(Relation table, Relation index, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("index \"%s\" does not cover all of table \"%s\"",
				   RelationGetRelationName(index), RelationGetRelationName(table)),
			errdetail_internal("%s", detail), errhint("%s", hint));
}

void
bf_check_index_age(Relation index)
{
	TransactionId created = HeapTupleHeaderGetXmin(index->rd_indextuple->t_data);

	if ((index->rd_index->indcheckxmin && !TransactionIdPrecedes(created, TransactionXmin)) ||
		bf_replayed_after(index, caller_snapshot()))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("index \"%s\" is too new for this snapshot", RelationGetRelationName(index)),
				errdetail("It may lack keys that were changed before it was built."),
				errhint("Try again in a new transaction, once those older than the index have "
						"ended."));
}

static bool add_index(Opening *opening, Oid index_id, bool is_named);

/* A partitioned index is valid even though a foreign partition has no part of it. */
static bool
add_partitions(Opening *opening, Relation table, Relation index)
{
	List *children = find_inheritance_children(RelationGetRelid(index), NoLock);
	Oid *covered = palloc(list_length(children) * sizeof(Oid));
	int count = 0;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, children)
	{
		CHECK_FOR_INTERRUPTS();
		if (!add_index(opening, lfirst_oid(cell), false))
			return false;
		covered[count++] = IndexGetRelation(lfirst_oid(cell), false);
	}
	qsort(covered, count, sizeof(Oid), oid_cmp);

	/* A partition that is being detached counts, since some snapshots still see it. */
	PartitionDesc partitions = RelationGetPartitionDesc(table, false);

	for (int i = 0; i < partitions->nparts; i++)
	{
		if (bsearch(&partitions->oids[i], covered, count, sizeof(Oid), oid_cmp) != NULL)
			continue;
		if (opening->is_last_attempt)
			report_uncovered(
				table, index,
				psprintf("Partition \"%s\" has no such index.", get_rel_name(partitions->oids[i])),
				"Query the table itself, or ask the indexes of its local partitions.");
		return false;
	}
	return true;
}

static bool
add_locked_index(Opening *opening, Relation table, Relation index, bool is_named)
{
	if (!bf_is_filter_index(index))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a bloomfilter index", RelationGetRelationName(index)),
				errhint("Create one with CREATE INDEX ... USING bloomfilter."));
	if (is_named)
		check_access(table, index);
	check_readable(table);
	if (!heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL))
		report_uncovered(table, index, "It is a partial index.", "Create it without WHERE.");
	if (!index->rd_index->indisvalid)
	{
		if (opening->is_last_attempt)
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("index \"%s\" is not valid", RelationGetRelationName(index)),
				index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX
					? errhint("Attach a valid index for each partition.")
					: errhint("Wait until its build has finished. If that failed, REINDEX it."));
		return false;
	}
	if (index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX)
		return add_partitions(opening, table, index);

	if (find_inheritance_children(RelationGetRelid(table), NoLock) != NIL)
		report_uncovered(table, index, "Other tables inherit from it.",
						 "Query the table itself, or use declarative partitioning.");
	bf_check_index_age(index);
	PredicateLockRelation(index, caller_snapshot());
	opening->found.leaves = lappend_oid(opening->found.leaves, RelationGetRelid(index));
	return true;
}

/* Locks the table before the index, as everyone must. False asks for another attempt. */
static bool
add_index(Opening *opening, Oid index_id, bool is_named)
{
	Oid table_id = IndexGetRelation(index_id, true);
	Relation table = OidIsValid(table_id) ? try_relation_open(table_id, AccessShareLock) : NULL;
	Relation index = table != NULL ? try_relation_open(index_id, AccessShareLock) : NULL;
	bool added = index != NULL && add_locked_index(opening, table, index, is_named);

	if (index != NULL)
		relation_close(index, NoLock);
	if (table != NULL)
		relation_close(table, NoLock);
	if (added || !opening->is_last_attempt)
		return added;

	const char *name = get_rel_name(index_id);

	if (name != NULL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("\"%s\" is not an index", name),
				errhint("Name the bloomfilter index, not its table."));
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("index with OID %u does not exist", index_id),
			errhint("REINDEX CONCURRENTLY changes the OID of an index. Give its name as text."));
}

static Oid
resolve(BfIndexReference reference, bool missing_ok)
{
	if (reference.name == NULL)
		return reference.oid;
	return RangeVarGetRelid(makeRangeVarFromNameList(textToQualifiedNameList(reference.name)),
							NoLock, missing_ok);
}

BfOpenIndex
bf_open_index(BfIndexReference reference)
{
	for (int attempt = 1;; attempt++)
	{
		Opening opening = {.is_last_attempt = attempt >= ATTEMPTS};

		AcceptInvalidationMessages();

		uint64 invalidations = SharedInvalidMessageCounter;

		/* While this waited for a lock, the name may have passed to another index. */
		opening.found.oid = resolve(reference, !opening.is_last_attempt);
		if (add_index(&opening, opening.found.oid, true) &&
			(invalidations == SharedInvalidMessageCounter ||
			 resolve(reference, true) == opening.found.oid))
			return opening.found;
		CHECK_FOR_INTERRUPTS();
		if (attempt > 1)
			pg_usleep(1000L << (Min(attempt, ATTEMPTS) - 2));
	}
}
