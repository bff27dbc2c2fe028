#include "join/early_stops.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "common/plan_tree.h"
#include "join/collectors.h"
#include "planner/infallible.h"

/* What bf_ask_for_plan_tree has noted during this ExecutorStart. */
static const EState *asking_estate;
static int asked_parameter;

/* Hash and Sort have read all of their input by the time that the node has returned a row. */
static bool
may_fail_after_first_row(const BfNode *node, bool is_started)
{
	Plan *plan = node->plan;
	ListCell *cell;

	check_stack_depth();
	if (is_started && (IsA(plan, Hash) || IsA(plan, Sort)))
		return false;
	if (!bf_is_infallible((Node *) plan->targetlist) ||
		!bf_is_infallible((Node *) bf_plan_expressions(plan)) ||
		(node->cte != NULL && may_fail_after_first_row(node->cte, is_started)))
		return true;
	foreach(cell, node->children)
	{
		bool may_start_later = IsA(plan, Append) || (IsA(plan, NestLoop) &&
													 foreach_current_index(cell) == BF_INNER_SIDE);

		if (may_fail_after_first_row(lfirst(cell), is_started && !may_start_later))
			return true;
	}
	return false;
}

bool
bf_must_await_hash_table(const BfNode *join, BfJoinSide side)
{
	return side == BF_OUTER_SIDE && IsA(join->plan, HashJoin) &&
		   bf_drops_unmatched(join, BF_OUTER_SIDE) && bf_reads_outer_row_first(join) &&
		   may_fail_after_first_row(bf_join_side(join, side), true);
}

bool
bf_may_fail_past_match(const BfNode *join, BfJoinSide side)
{
	const Join *plan = (const Join *) join->plan;

	return side == BF_INNER_SIDE && IsA(plan, NestLoop) &&
		   (plan->jointype == JOIN_SEMI || plan->inner_unique) &&
		   (!bf_is_infallible((Node *) plan->joinqual) ||
			may_fail_after_first_row(bf_join_side(join, side), true));
}

void
bf_ask_for_plan_tree(EState *estate, const BfFilterEnd *end)
{
	if (estate->es_epq_active != NULL)
		return;
	asking_estate = estate;
	asked_parameter = end->tree_parameter;
}

void
bf_publish_plan_tree(QueryDesc *query)
{
	if (query != NULL && asking_estate == query->estate)
		query->estate->es_param_exec_vals[asked_parameter].value =
			PointerGetDatum(query->planstate);
	asking_estate = NULL;
}

typedef struct JoinSearch
{
	List *ids;
	List *found;
} JoinSearch;

static bool
find_joins(PlanState *node, JoinSearch *search)
{
	if (list_member_int(search->ids, node->plan->plan_node_id))
		search->found = list_append_unique_ptr(search->found, castNode(HashJoinState, node));
	return planstate_tree_walker(node, find_joins, search);
}

bool
bf_have_hash_tables(EState *estate, const BfFilterEnd *end, List **joins)
{
	Datum top = estate->es_param_exec_vals[end->tree_parameter].value;
	ListCell *cell;

	if (*joins == NIL && top != (Datum) 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
		JoinSearch search = {.ids = end->awaited_joins};

		find_joins((PlanState *) DatumGetPointer(top), &search);
		*joins = search.found;
		MemoryContextSwitchTo(caller);
	}
	foreach(cell, *joins)
	{
		if (((HashJoinState *) lfirst(cell))->hj_HashTable == NULL)
			return false;
	}
	return *joins != NIL;
}
