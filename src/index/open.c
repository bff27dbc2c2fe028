#include "index/open.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "partitioning/partdesc.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "storage/proc.h"
#include "storage/sinval.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "common/plain_scan.h"
#include "index/build.h"
#include "index/checks.h"
#include "index/range/directory.h"

/*
 * The CONCURRENTLY forms of DDL take no lock that conflicts with a reader's, and their commits
 * become visible a moment before their invalidation messages arrive. In that moment an index can
 * seem to be missing, invalid or incomplete. So the lookup is retried after pauses of 1, 2, 4 ...
 * ms, and only the last attempt raises an error.
 */
#define ATTEMPTS 8

typedef struct OpenAttempt
{
	BfOpenIndex found;
	bool probes;
	bool is_last_attempt;
} OpenAttempt;

static void
report_uncovered(Relation table, Relation index, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("index \"%s\" does not cover all of table \"%s\"",
				   RelationGetRelationName(index), RelationGetRelationName(table)),
			errdetail_internal("%s", detail), errhint("%s", hint));
}

static bool add_index(OpenAttempt *opening, Oid index_id, bool is_named);

/* A partitioned index is valid even though a foreign partition has no part of it. */
static bool
add_partitions(OpenAttempt *opening, Relation table, Relation index)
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
	if (!opening->probes)
		return true;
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

static void
prepare_to_probe(Relation table, Relation index)
{
	if (bf_is_range_index(index))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is a range index, and has no filter of the whole table",
					   RelationGetRelationName(index)),
				errhint("Query the table, or create an index without pages_per_range."));
	if (find_inheritance_children(RelationGetRelid(table), NoLock) != NIL)
		report_uncovered(table, index, "Other tables inherit from it.",
						 "Query the table itself, or use declarative partitioning.");
	bf_check_index_age(index);
	PredicateLockRelation(index, bf_caller_snapshot());
}

static bool
add_locked_index(OpenAttempt *opening, Relation table, Relation index, bool is_named)
{
	if (!bf_is_filter_index(index))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a bloomfilter index", RelationGetRelationName(index)),
				errhint("Create one with CREATE INDEX ... USING bloomfilter."));

	/* As in a query, the privileges on partitions do not count. */
	if (is_named && (opening->probes || !bf_may_monitor()))
		bf_check_index_privileges(table, index);
	bf_check_table_readable(table);
	if (opening->probes && !heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL))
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

	/* ALTER TABLE creates its new indexes before it rewrites the table, and fills them after. */
	if (ReindexIsProcessingIndex(RelationGetRelid(index)) ||
		(index->rd_createSubid != InvalidSubTransactionId && RelationGetNumberOfBlocks(index) == 0))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("index \"%s\" is being rebuilt by this statement",
					   RelationGetRelationName(index)),
				errhint("Export the index beforehand, and probe the copy."));
	if (opening->probes)
		prepare_to_probe(table, index);
	opening->found.leaves = lappend_oid(opening->found.leaves, RelationGetRelid(index));
	return true;
}

/* This is checked for the named table only, because its plan includes its partitions. */
static bool
rows_are_in_heap(const OpenAttempt *opening, Relation table, Relation index)
{
	if (bf_plain_scan_finds_rows(RelationGetRelid(table)))
		return true;
	if (opening->is_last_attempt)
		report_uncovered(
			table, index,
			"Another extension plans the table's queries, and may keep rows elsewhere.",
			"Query the table itself, or build a filter from it with bf_agg.");
	return false;
}

/*
 * Locks the table before the index, which is the server's lock order. Returns false if the caller
 * should try again.
 */
static bool
add_index(OpenAttempt *opening, Oid index_id, bool is_named)
{
	Oid table_id = IndexGetRelation(index_id, true);
	Relation table = OidIsValid(table_id) ? try_relation_open(table_id, AccessShareLock) : NULL;
	Relation index = table != NULL ? try_relation_open(index_id, AccessShareLock) : NULL;
	bool added = index != NULL && add_locked_index(opening, table, index, is_named) &&
				 (!is_named || !opening->probes || rows_are_in_heap(opening, table, index));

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

/*
 * The server looks in the temporary schema first, so any session could make a view or a function
 * answer from an index of its own. This searches only the schemas that search_path lists.
 */
static Oid
find_in_listed_schemas(const char *name)
{
	ListCell *cell;

	foreach(cell, fetch_search_path(false))
	{
		Oid found = get_relname_relid(name, lfirst_oid(cell));

		if (OidIsValid(found))
			return found;
	}
	return InvalidOid;
}

static Oid
resolve(BfIndexReference reference, bool missing_ok)
{
	if (reference.name == NULL)
		return reference.oid;

	RangeVar *name = makeRangeVarFromNameList(textToQualifiedNameList(reference.name));
	Oid found = RangeVarGetRelid(name, NoLock, missing_ok);

	if (name->schemaname != NULL || !isTempNamespace(get_rel_namespace(found)))
		return found;

	Oid listed = find_in_listed_schemas(name->relname);

	return OidIsValid(listed) ? listed : found;
}

static BfValidityStamp
current_stamp(void)
{
	AcceptInvalidationMessages();
	return (BfValidityStamp){
		.invalidations = SharedInvalidMessageCounter,
		.statement = GetCurrentStatementStartTimestamp(),
		.transaction = MY_LOCAL_TRANSACTION_ID,
		.subtransaction = GetCurrentSubTransactionId(),
		.command = GetCurrentCommandId(false),
		.user = GetUserId(),
	};
}

static BfOpenIndex
find_leaves(BfIndexReference reference, BfOpenPurpose purpose)
{
	for (int attempt = 1;; attempt++)
	{
		OpenAttempt opening = {.found.stamp = current_stamp(),
							   .probes = purpose == BF_OPEN_TO_PROBE,
							   .is_last_attempt = attempt >= ATTEMPTS};

		/* While this waited for a lock, the name may have passed to another index. */
		opening.found.oid = resolve(reference, !opening.is_last_attempt);
		if (add_index(&opening, opening.found.oid, true) &&
			(opening.found.stamp.invalidations == SharedInvalidMessageCounter ||
			 resolve(reference, true) == opening.found.oid))
			return opening.found;
		CHECK_FOR_INTERRUPTS();
		if (attempt > 1)
			pg_usleep(1000L << (Min(attempt, ATTEMPTS) - 2));
	}
}

BfOpenIndex
bf_open_index(BfIndexReference reference, BfOpenPurpose purpose)
{
	BfOpenIndex open = find_leaves(reference, purpose);

	if (purpose == BF_OPEN_TO_DESCRIBE)
		return open;

	Relation index = index_open(open.oid, NoLock);

	open.key = bf_index_key(index);
	for (int column = 0; column < IndexRelationGetNumberOfKeyAttributes(index); column++)
	{
		open.enums[column] = bf_column_enum(index, column);
		open.has_enums |= OidIsValid(open.enums[column]);
	}
	index_close(index, NoLock);
	if (reference.name != NULL)
	{
		open.name = DatumGetTextPCopy(PointerGetDatum(reference.name));
		open.search_path = pstrdup(namespace_search_path);
	}
	return open;
}

bool
bf_open_index_is_current(const BfOpenIndex *open, BfIndexReference reference)
{
	BfValidityStamp now = current_stamp();

	if (memcmp(&open->stamp, &now, sizeof(now)) != 0)
		return false;
	if (reference.name == NULL)
		return reference.oid == open->oid;
	return open->name != NULL &&
		   bf_same_bytes(bf_varlena_bytes(reference.name), bf_varlena_bytes(open->name)) &&
		   strcmp(namespace_search_path, open->search_path) == 0;
}
