#include "index/checks.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/xlog.h"
#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/acl.h"
#include "utils/rls.h"
#include "utils/syscache.h"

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

void
bf_check_index_privileges(Relation table, Relation index)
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

bool
bf_may_monitor(void)
{
	return has_privs_of_role(GetUserId(), ROLE_PG_STAT_SCAN_TABLES);
}

void
bf_check_table_readable(Relation table)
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

void
bf_check_index_age(Relation index)
{
	TransactionId created = HeapTupleHeaderGetXmin(index->rd_indextuple->t_data);

	if ((index->rd_index->indcheckxmin && !TransactionIdPrecedes(created, TransactionXmin)) ||
		bf_replayed_after(index, bf_caller_snapshot()))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("index \"%s\" is too new for this snapshot", RelationGetRelationName(index)),
				errdetail("It may lack keys that were changed before it was built."),
				errhint("Try again in a new transaction, once those older than the index have "
						"ended."));
}
