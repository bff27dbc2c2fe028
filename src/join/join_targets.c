#include "join/join_targets.h"

#include "miscadmin.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "common/plain_scan.h"
#include "scan/column.h"
#include "scan/plan_tree.h"

/* Keeps the keys whose expressions are plain columns of `source`, and lists those columns. */
static BfJoinTarget
columns_of(Index source, BfJoinTarget wanted, List *expressions)
{
	BfJoinTarget found = {.grouped = wanted.grouped, .crosses_gather = wanted.crosses_gather};

	for (int i = 0; i < list_length(wanted.keys); i++)
	{
		Expr *expression = list_nth(expressions, i);
		Var *column = expression != NULL ? bf_plain_column(expression, source) : NULL;

		if (column != NULL)
		{
			found.keys = lappend_int(found.keys, list_nth_int(wanted.keys, i));
			found.columns = lappend(found.columns, column);
		}
	}
	return found;
}

static Expr *
output_of(const Plan *plan, const Var *column)
{
	return get_tle_by_resno(plan->targetlist, column->varattno)->expr;
}

/* Does each row of this node come from one outer row, and depend on no other? */
static bool
passes_outer_rows(const Plan *plan)
{
	if (IsA(plan, Result))
		return plan->lefttree != NULL;
	if (!IsA(plan, HashJoin) && !IsA(plan, NestLoop) && !IsA(plan, MergeJoin))
		return false;

	JoinType type = ((const Join *) plan)->jointype;

	return type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_SEMI || type == JOIN_ANTI;
}

/* Does the aggregate group by this input column, with the equality that the join's key has? */
static bool
groups_like_join(const Agg *aggregate, Expr *output, const HashJoin *join, int key)
{
	Var *column = bf_plain_column(output, OUTER_VAR);

	for (int i = 0; column != NULL && i < aggregate->numCols; i++)
	{
		if (aggregate->grpColIdx[i] == column->varattno)
			return aggregate->grpCollations[i] == list_nth_oid(join->hashcollations, key) &&
				   equality_ops_are_compatible(aggregate->grpOperators[i],
											   list_nth_oid(join->hashoperators, key));
	}
	return false;
}

static bool
is_plain_grouping(const Plan *plan)
{
	return IsA(plan, Agg) && ((const Agg *) plan)->groupingSets == NIL &&
		   ((const Agg *) plan)->chain == NIL;
}

static bool
is_gather(const Plan *plan)
{
	return IsA(plan, Gather) || IsA(plan, GatherMerge);
}

/* Only a parallel scan has shared memory, through which its workers can get a filter. */
static List *
target_at(const BfJoinSearch *search, Plan **place, BfJoinTarget wanted, List *outputs)
{
	Index relid = ((Scan *) *place)->scanrelid;
	BfJoinTarget *target = palloc(sizeof(BfJoinTarget));

	*target = columns_of(relid, wanted, outputs);
	target->scan = place;
	target->table = rt_fetch(relid, search->tables)->relid;
	if (target->keys == NIL || (wanted.crosses_gather && !(*place)->parallel_aware) ||
		!bf_is_heap(target->table) || !bf_plain_scan_finds_rows(target->table))
		return NIL;
	return list_make1(target);
}

static bool
are_alike(const BfJoinTarget *a, const BfJoinTarget *b)
{
	return equal(a->keys, b->keys) && a->crosses_gather == b->crosses_gather;
}

static List *follow(const BfJoinSearch *search, Plan **place, BfJoinTarget wanted);

/* A group's rows may come from several children, which must then all have the same filter. */
static List *
follow_children(const BfJoinSearch *search, Plan *append, BfJoinTarget wanted)
{
	List *targets = NIL;
	ListCell *cell;

	foreach(cell, bf_plan_children(append))
	{
		List *found = follow(search, lfirst(cell), wanted);

		targets = list_concat(targets, found);
		if (wanted.grouped && (found == NIL || !are_alike(linitial(targets), linitial(found))))
			return NIL;
	}
	return targets;
}

/*
 * `wanted.columns` refer to the output of the node at `place`. Nodes that keep rows or workers for
 * a rescan are passed only if there will be none: a rebuilt hash table may have other keys. Any
 * node not named here ends the search, since it may count or combine rows.
 */
static List *
follow(const BfJoinSearch *search, Plan **place, BfJoinTarget wanted)
{
	Plan *plan = *place;
	List *outputs = NIL;
	ListCell *cell;

	check_stack_depth();
	if (wanted.keys == NIL)
		return NIL;
	foreach(cell, wanted.columns)
		outputs = lappend(outputs, output_of(plan, lfirst(cell)));

	if (IsA(plan, SeqScan) || bf_is_bloom_scan(plan))
		return target_at(search, place, wanted, outputs);
	if (IsA(plan, SubqueryScan))
		return follow(search, &((SubqueryScan *) plan)->subplan,
					  columns_of(((Scan *) plan)->scanrelid, wanted, outputs));
	if (IsA(plan, Append))
		return follow_children(search, plan, wanted);
	if (!passes_outer_rows(plan) && !search->runs_once)
		return NIL;

	/*
	 * A group must lose all of its rows or none, or its result could raise an error. The filter
	 * cannot become ready halfway: a sort or a hash table takes in the whole scan first.
	 */
	if (is_plain_grouping(plan))
	{
		wanted.grouped = true;
		foreach(cell, outputs)
		{
			if (!groups_like_join((Agg *) plan, lfirst(cell), search->join,
								  list_nth_int(wanted.keys, foreach_current_index(cell))))
				lfirst(cell) = NULL;
		}
	}
	else if (is_gather(plan))
		wanted.crosses_gather = true;
	else if (!passes_outer_rows(plan) && !IsA(plan, Sort) && !IsA(plan, Material))
		return NIL;
	return follow(search, &plan->lefttree, columns_of(OUTER_VAR, wanted, outputs));
}

List *
bf_join_targets(const BfJoinSearch *search, BfJoinSide side, List *keys)
{
	HashJoin *join = search->join;
	Hash *hash = castNode(Hash, innerPlan(join));
	List *expressions = NIL;
	ListCell *cell;

	foreach(cell, keys)
		expressions =
			lappend(expressions, list_nth(side == BF_OUTER_SIDE ? join->hashkeys : hash->hashkeys,
										  lfirst_int(cell)));
	return follow(search, side == BF_OUTER_SIDE ? &outerPlan(join) : &outerPlan(hash),
				  columns_of(OUTER_VAR, (BfJoinTarget){.keys = keys}, expressions));
}

/* Adds the keys of `join` that are this output of it, from either side. */
static List *
add_keys_behind(List *places, HashJoin *join, Expr *output)
{
	Var *outer = bf_plain_column(output, OUTER_VAR);
	Var *column = outer != NULL ? outer : bf_plain_column(output, INNER_VAR);
	ListCell *cell;

	if (column == NULL || (join->join.jointype != JOIN_INNER && join->join.jointype != JOIN_SEMI))
		return places;
	foreach(cell, outer != NULL ? join->hashkeys : castNode(Hash, innerPlan(join))->hashkeys)
	{
		Var *key = bf_plain_column(lfirst(cell), OUTER_VAR);

		if (key != NULL && key->varattno == column->varattno)
		{
			BfJoinKeyPlace *place = palloc(sizeof(BfJoinKeyPlace));

			*place = (BfJoinKeyPlace){join, foreach_current_index(cell)};
			places = lappend(places, place);
		}
	}
	return places;
}

List *
bf_matched_keys(HashJoin *join, int key)
{
	Var *column = bf_plain_column(list_nth(join->hashkeys, key), OUTER_VAR);
	List *places = NIL;

	for (Plan *plan = outerPlan(join);
		 column != NULL && (passes_outer_rows(plan) || is_gather(plan)); plan = outerPlan(plan))
	{
		Expr *output = output_of(plan, column);

		if (IsA(plan, HashJoin))
			places = add_keys_behind(places, (HashJoin *) plan, output);
		column = bf_plain_column(output, OUTER_VAR);
	}
	return places;
}
