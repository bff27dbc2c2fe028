#include "scan/index_match.h"

#include "access/genam.h"
#include "access/stratnum.h"
#include "catalog/pg_am.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "common/plan_tree.h"
#include "scan/short_values.h"

/* `conditions` have a Var of the index on their left. The planner has locked the index. */
static bool
fixes_all_columns(Oid index_id, List *conditions, bool must_be_unique)
{
	/* An index that another extension has made up for EXPLAIN cannot be opened. */
	if (!SearchSysCacheExists1(INDEXRELID, ObjectIdGetDatum(index_id)))
		return false;

	Relation index = index_open(index_id, NoLock);
	bool is_usable =
		index->rd_rel->relam == BTREE_AM_OID &&
		(!must_be_unique || (index->rd_index->indisunique && index->rd_index->indimmediate));
	int column_count = IndexRelationGetNumberOfKeyAttributes(index);
	Bitmapset *fixed = NULL;
	ListCell *cell;

	foreach(cell, is_usable ? conditions : NIL)
	{
		OpExpr *condition = lfirst(cell);

		if (!IsA(condition, OpExpr))
			continue;

		int column = castNode(Var, bf_without_relabeling(linitial(condition->args)))->varattno - 1;
		Oid left, right;

		/* Across types, a value can equal two keys, as a timestamptz can at a clock change. */
		op_input_types(condition->opno, &left, &right);
		if ((left == right || bf_compare_as_integers(left, right)) &&
			get_op_opfamily_strategy(condition->opno, index->rd_opfamily[column]) ==
				BTEqualStrategyNumber)
			fixed = bms_add_member(fixed, column);
	}
	index_close(index, NoLock);
	return bms_num_members(fixed) == column_count;
}

bool
bf_finds_at_most_one_row(const Plan *scan)
{
	if (IsA(scan, IndexOnlyScan))
		return fixes_all_columns(((const IndexOnlyScan *) scan)->indexid,
								 ((const IndexOnlyScan *) scan)->indexqual, true);
	return IsA(scan, IndexScan) && fixes_all_columns(((const IndexScan *) scan)->indexid,
													 ((const IndexScan *) scan)->indexqual, true);
}

IndexScan *
bf_bitmap_as_index_scan(const BitmapHeapScan *scan)
{
	const BitmapIndexScan *bitmap = (const BitmapIndexScan *) outerPlan(scan);

	if (scan->scan.plan.parallel_aware || !IsA(bitmap, BitmapIndexScan) ||
		!fixes_all_columns(bitmap->indexid, bitmap->indexqual, false))
		return NULL;

	IndexScan *plain = makeNode(IndexScan);

	plain->scan = scan->scan;
	plain->scan.plan.type = T_IndexScan;
	plain->scan.plan.lefttree = NULL;
	plain->indexid = bitmap->indexid;
	plain->indexqual = bitmap->indexqual;
	plain->indexqualorig = scan->bitmapqualorig;
	plain->indexorderdir = ForwardScanDirection;
	return plain;
}
