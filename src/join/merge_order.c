#include "join/merge_order.h"

#include "access/nbtree.h"
#include "utils/lsyscache.h"

#include "common/plan_tree.h"

static bool
merges_upward(const MergeJoin *join)
{
#if PG_VERSION_NUM >= 180000
	return !join->mergeReversals[0] && !join->mergeNullsFirst[0];
#else
	return join->mergeStrategies[0] == BTLessStrategyNumber && !join->mergeNullsFirst[0];
#endif
}

static bool
is_column(BfKeySet set, List *keys)
{
	return IsA(bf_without_relabeling(linitial(bf_restrict_keys(set, keys).expressions)), Var);
}

/* Would a key scan find the very rows that this side of the join returns? */
static bool
is_whole_side(const BfScanKeys *source, const BfNode *side)
{
	while (IsA(side->plan, Sort) || IsA(side->plan, IncrementalSort) || IsA(side->plan, Material))
		side = linitial(side->children);
	return side == source->scan &&
		   list_length(bf_safe_conditions(side)) == list_length(bf_scan_conditions(side->plan));
}

BfMergeOrder
bf_merge_order(const BfNode *join, BfJoinSide side, List *keys, const BfOrigin *origin,
			   List *targets)
{
	const MergeJoin *plan = (const MergeJoin *) join->plan;
	const BfScanKeys *source = linitial(origin->scans);
	const BfJoinKey *key = linitial(keys);
	bool is_needed = false;
	ListCell *cell;

	foreach(cell, targets)
	{
		const BfTarget *target = lfirst(cell);

		is_needed |= target->feeds_merge;
		if (!is_column(target->keys, keys) ||
			(target->gathers != NIL && !source->scan->plan->parallel_safe))
			return (BfMergeOrder){0};
	}
	if (!is_needed || list_length(keys) > 1 || key->position > 0 || !merges_upward(plan) ||
		!is_column(source->keys, keys) || !is_whole_side(source, bf_join_side(join, !side)))
		return (BfMergeOrder){0};

	Oid types[2];

	op_input_types(key->equality, &types[BF_OUTER_SIDE], &types[BF_INNER_SIDE]);

	BfMergeOrder order = {
		get_opfamily_proc(plan->mergeFamilies[0], types[!side], types[!side], BTORDER_PROC),
		get_opfamily_proc(plan->mergeFamilies[0], types[side], types[!side], BTORDER_PROC)};

	return OidIsValid(order.of_producer) && OidIsValid(order.of_consumer) ? order
																		  : (BfMergeOrder){0};
}
