#include "join/targets.h"

#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "utils/lsyscache.h"

#include "common/guc.h"
#include "common/plan_tree.h"
#include "join/early_stops.h"
#include "join/estimates.h"
#include "join/key_paths.h"
#include "planner/infallible.h"
#include "scan/scan_conversion.h"

/* Roughly what a row costs in each kind of node, in nanoseconds. */
#define SCAN_ROW 50
#define JOIN_ROW 40
#define MAX_LOOP_ROW 2000
#define STORED_ROW 90
#define SORTED_ROW 250
#define GATHERED_ROW 150

/* A Bloom Filter node costs about as much as a hash join's own probe, so it must save more. */
#define MIN_ROW_FILTER_SAVING 120

typedef struct Descent
{
	const BfSurvey *survey;
	BfTarget target; /* as it would be at this node */

	/* Is there a grouping above that takes its rows as they come? */
	bool group_is_streaming;

	/* Do the node's rows reach a merge join as they come, and through or within another join? */
	bool feeds_other_merge;
} Descent;

static List *descend(Descent descent, BfNode *node);

static double
cost_of_join_row(const Plan *join, BfJoinSide side)
{
	const Plan *inner = innerPlan(join);

	if (!IsA(join, NestLoop) || side == BF_INNER_SIDE)
		return JOIN_ROW;
	if (((const NestLoop *) join)->nestParams == NIL)
		return Min(JOIN_ROW * inner->plan_rows, MAX_LOOP_ROW);
	return IsA(inner, Memoize) ? BF_MEMOIZED_LOOKUP_NANOSECONDS : BF_LOOKUP_NANOSECONDS;
}

/* A row of the child costs `cost` in the node, and the rest only if the node passes it on. */
static List *
descend_to(Descent descent, const BfNode *node, BfNode *child, BfKeySet keys, double cost)
{
	double passed = Min(node->plan->plan_rows / Max(child->plan->plan_rows, 1), 1);

	descent.target.keys = keys;
	descent.target.saving = cost + passed * descent.target.saving;
	return descend(descent, child);
}

/*
 * A filter may enter any side but the nullable one of an outer join and the inner one of an anti
 * join. Dropping a row there would add rows to the output.
 */
static bool
passes_rows_of(const BfNode *join, BfJoinSide side)
{
	return bf_drops_unmatched(join, !side);
}

static Descent
entering(Descent descent, const BfNode *join, BfJoinSide side)
{
	if (descent.target.keys.keys != NIL && bf_must_await_hash_table(join, side))
		descent.target.awaited_joins =
			lappend_int(list_copy(descent.target.awaited_joins), join->plan->plan_node_id);
	return descent;
}

static List *
through_join(Descent descent, BfNode *join, BfKeySet input_keys)
{
	List *equalities = bf_all_equalities(descent.survey, join);
	List *targets = NIL;
	List *outer_keys = NIL;

	descent.feeds_other_merge |= IsA(join->plan, MergeJoin) || descent.target.feeds_merge;
	for (BfJoinSide side = BF_OUTER_SIDE; side <= BF_INNER_SIDE; side++)
	{
		BfKeySet keys =
			bf_keys_from_side(join, input_keys, side, passes_rows_of(join, side), equalities);

		/* If a NestLoop's outer rows have passed the filter, so would their matches. */
		if (side == BF_INNER_SIDE && IsA(join->plan, NestLoop) && targets != NIL &&
			list_difference_ptr(keys.keys, outer_keys) == NIL)
			break;
		if (keys.keys == NIL || bf_may_fail_past_match(join, side))
			continue;
		outer_keys = keys.keys;

		/* A guard may keep the answer of a lookup, as Memoize does. */
		descent.target.needs_single_run |=
			side == BF_INNER_SIDE && bf_find_lookup(descent.survey, join) != NULL;
		targets = list_concat(targets, descend_to(entering(descent, join, side), join,
												  bf_join_side(join, side), keys,
												  cost_of_join_row(join->plan, side)));
	}
	return targets;
}

/* A group's rows may come from several children, which must then all have the same filter. */
static List *
through_append(Descent descent, BfNode *append, BfKeySet input_keys)
{
	BfKeySet keys = bf_keys_from(input_keys, OUTER_VAR);
	List *targets = NIL;
	ListCell *cell;

	descent.target.needs_early_filter |= descent.group_is_streaming;
	descent.target.keys = keys;
	foreach(cell, append->children)
	{
		List *found = descend(descent, lfirst(cell));

		if (descent.target.is_grouped &&
			(list_length(found) != 1 ||
			 !bf_same_keys(((BfTarget *) linitial(found))->keys.keys, keys.keys)))
			return NIL;
		targets = list_concat(targets, found);
	}
	return targets;
}

typedef struct Grouping
{
	int count;
	const AttrNumber *columns;
	const Oid *operators;
	const Oid *collations;
	bool is_hashed;
} Grouping;

/* A node with no such columns, such as an aggregate with grouping sets, lets no key pass. */
static Grouping
grouping_of(const Plan *plan)
{
	const Agg *agg = (const Agg *) plan;
	const Group *group = (const Group *) plan;
	const Unique *unique = (const Unique *) plan;
	const WindowAgg *window = (const WindowAgg *) plan;

	if (IsA(plan, Agg) && agg->groupingSets == NIL && agg->chain == NIL)
		return (Grouping){agg->numCols, agg->grpColIdx, agg->grpOperators, agg->grpCollations,
						  agg->aggstrategy == AGG_HASHED};
	if (IsA(plan, Group))
		return (Grouping){group->numCols, group->grpColIdx, group->grpOperators,
						  group->grpCollations, false};
	if (IsA(plan, Unique))
		return (Grouping){unique->numCols, unique->uniqColIdx, unique->uniqOperators,
						  unique->uniqCollations, false};
	if (IsA(plan, WindowAgg))
		return (Grouping){window->partNumCols, window->partColIdx, window->partOperators,
						  window->partCollations, false};
	return (Grouping){0};
}

/* Does the node group by this input column, with the equality that the join's key has? */
static bool
groups_like_join(const Grouping *grouping, const BfJoinKey *key, Expr *input)
{
	Var *column = (Var *) bf_without_relabeling(input);

	for (int i = 0; IsA(column, Var) && i < grouping->count; i++)
	{
		if (grouping->columns[i] == column->varattno)
			return grouping->collations[i] == key->collation &&
				   equality_ops_are_compatible(grouping->operators[i], key->equality);
	}
	return false;
}

/* Marks that the node takes in all of its input before it returns a row. */
static void
enter_blocking_node(Descent *descent)
{
	descent->target.is_below_blocking_node = descent->target.needs_single_run = true;

	/*
	 * Beneath this node it no longer matters where a merge join stops, unless a streaming Agg lies
	 * between them. That would compute a later group than it does without us.
	 */
	descent->target.feeds_merge &= descent->group_is_streaming;
	descent->feeds_other_merge &= descent->group_is_streaming;
	descent->group_is_streaming = false;
}

/* Part of a group would give a result that the query never has, which could raise an error. */
static List *
through_grouping(Descent descent, BfNode *node, BfKeySet input_keys)
{
	Grouping grouping = grouping_of(node->plan);
	BfKeySet inputs = bf_keys_from(input_keys, OUTER_VAR);
	BfKeySet keys = {0};

	for (int i = 0; i < list_length(inputs.keys); i++)
	{
		if (groups_like_join(&grouping, list_nth(inputs.keys, i), list_nth(inputs.expressions, i)))
			bf_add_key(&keys, list_nth(inputs.keys, i), list_nth(inputs.expressions, i));
	}
	descent.target.is_grouped = descent.target.needs_single_run = true;
	descent.group_is_streaming = true;
	if (grouping.is_hashed)
		enter_blocking_node(&descent);
	return descend_to(descent, node, linitial(node->children), keys,
					  IsA(node->plan, WindowAgg) ? SORTED_ROW : STORED_ROW);
}

/* A type of node that has no rule here may count or combine rows, and so ends the search. */
static List *
through_node(Descent descent, BfNode *node, BfKeySet input_keys)
{
	double cost = 0;

	switch (nodeTag(node->plan))
	{
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			descent.target.needs_early_filter |= descent.group_is_streaming;
			return through_join(descent, node, input_keys);
		case T_Append:
		case T_MergeAppend:
			return through_append(descent, node, input_keys);
		case T_Agg:
		case T_Group:
		case T_Unique:
		case T_WindowAgg:
			return through_grouping(descent, node, input_keys);
		case T_SubqueryScan:
			return descend_to(descent, node, linitial(node->children),
							  bf_keys_from(input_keys, (int) ((Scan *) node->plan)->scanrelid), 0);
		case T_CteScan:
			descent.target.needs_single_run = true;
			if (node->cte->reader_count > 1)
				return NIL;
			return descend_to(descent, node, node->cte,
							  bf_keys_from(input_keys, (int) ((Scan *) node->plan)->scanrelid),
							  STORED_ROW);
		case T_Hash:
		case T_Sort:
			enter_blocking_node(&descent);
			cost = IsA(node->plan, Sort) ? SORTED_ROW : STORED_ROW;
			break;
		case T_IncrementalSort:
		case T_Material:
		case T_Memoize:
			descent.target.needs_single_run = true;
			cost = IsA(node->plan, Memoize) ? 0 : STORED_ROW;
			break;
		case T_Gather:
		case T_GatherMerge:
			descent.target.needs_single_run = true;
			descent.target.gathers = lappend(list_copy(descent.target.gathers), node->plan);

			/* Workers read ahead in any case. */
			descent.target.awaited_joins = NIL;
			cost = GATHERED_ROW;
			break;
		case T_Result:
			break;
		default:
			return NIL;
	}
	if (node->children == NIL)
		return NIL;
	return descend_to(descent, node, linitial(node->children), bf_keys_from(input_keys, OUTER_VAR),
					  cost);
}

/* Where rows are hidden or grouped, a key that is computed from a column needs more care. */
static BfKeySet
safe_keys(const Descent *descent, BfKeySet keys, bool must_be_infallible)
{
	BfKeySet safe = {0};

	for (int i = 0; i < list_length(keys.keys); i++)
	{
		Node *expression = list_nth(keys.expressions, i);

		if ((!must_be_infallible || bf_is_infallible(expression)) &&
			!(descent->survey->hides_rows && contain_leaked_vars(expression)))
			bf_add_key(&safe, list_nth(keys.keys, i), (Expr *) expression);
	}
	return safe;
}

/* `descent.target.keys` refer to the node's output. */
static List *
descend(Descent descent, BfNode *node)
{
	BfTarget *target = &descent.target;

	check_stack_depth();
	if (target->keys.keys == NIL)
		return NIL;

	BfKeySet input_keys = bf_keys_on_inputs(node, target->keys);
	List *lower = through_node(descent, node, input_keys);

	if (lower != NIL || !node->is_replaceable || IsA(node->plan, Hash))
		return lower;

	/* A merge join may stop early, and may need to go back to a mark. */
	if (descent.feeds_other_merge || (target->feeds_merge && !node->only_moves_forward))
		return NIL;

	/* The rows that pass while a filter waits would be part of a group. */
	if (target->is_grouped && target->awaited_joins != NIL)
		return NIL;

	/* A row passes if its key cannot be computed, which would keep only part of a group. */
	if (OidIsValid(bf_heap_of(descent.survey, node)))
		target->column_keys =
			safe_keys(&descent, bf_keys_on_columns(input_keys, node), target->is_grouped);
	target->node = node;
	target->needs_early_filter |= descent.group_is_streaming;
	target->in_scan = target->column_keys.keys != NIL && bf_fills_batches(node->plan);
	target->keys = target->in_scan ? target->column_keys : safe_keys(&descent, target->keys, true);
	if (target->in_scan)
		target->saving += SCAN_ROW;

	target->is_worthwhile = target->in_scan || target->saving >= MIN_ROW_FILTER_SAVING ||
							target->is_grouped || bf_join_filters == BF_JOIN_FILTERS_FORCE;
	if (target->keys.keys == NIL || (!target->is_worthwhile && target->column_keys.keys == NIL))
		return NIL;
	return list_make1(memcpy(palloc(sizeof(BfTarget)), target, sizeof(BfTarget)));
}

List *
bf_find_targets(const BfSurvey *survey, const BfNode *join, BfJoinSide side, List *keys)
{
	Descent descent = {.survey = survey,
					   .target = {.keys = bf_keys_on_side(keys, side),
								  .saving = cost_of_join_row(join->plan, side),
								  .feeds_merge = IsA(join->plan, MergeJoin)}};

	Assert(bf_drops_unmatched(join, side));
	return descend(entering(descent, join, side), bf_join_side(join, side));
}
