/* Adds join filters to a finished plan. The planner's choice of joins stays as it was. */
#include "join/join_filter.h"

#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "utils/lsyscache.h"

#include "join/join_targets.h"
#include "scan/plan_tree.h"
#include "scan/scan.h"
#include "scan/scan_node.h"
#include "scan/scan_paths.h"

/* A filter is worth its building only if it can test this many rows, and so many for each key. */
#define MIN_TESTED_ROWS 2000
#define MIN_TESTS_A_KEY 2

typedef struct Rewrite
{
	PlannedStmt *statement;
	List *joins; /* the hash joins, lower ones first */
	List *single_runs; /* those of them that are never rescanned */
	Bitmapset *init_plans; /* the plan_ids of those that have been surveyed */
	bool hides_rows; /* by a policy or a security barrier */
	int last_node_id;
	int filter_count;
} Rewrite;

/* For a parent that runs once. A Materialize replays its rows to a loop without parameters. */
static bool
may_rescan(Plan *parent, Plan **child)
{
	if (IsA(parent, NestLoop) && ((NestLoop *) parent)->nestParams == NIL && IsA(*child, Material))
		return false;
	if (IsA(parent, NestLoop) || IsA(parent, RecursiveUnion))
		return child == &innerPlan(parent);
	return IsA(parent, CustomScan) || IsA(parent, ForeignScan);
}

static void
survey(Rewrite *rewrite, Plan *plan, bool runs_once)
{
	ListCell *cell;

	check_stack_depth();
	if (plan == NULL)
		return;
	foreach(cell, bf_plan_children(plan))
		survey(rewrite, *(Plan **) lfirst(cell), runs_once && !may_rescan(plan, lfirst(cell)));
	rewrite->last_node_id = Max(rewrite->last_node_id, plan->plan_node_id);
	if (IsA(plan, HashJoin))
		rewrite->joins = lappend(rewrite->joins, plan);
	if (IsA(plan, HashJoin) && runs_once)
		rewrite->single_runs = lappend(rewrite->single_runs, plan);
	foreach(cell, runs_once ? plan->initPlan : NIL)
	{
		SubPlan *subquery = lfirst(cell);

		if (bms_is_member(subquery->plan_id, rewrite->init_plans))
			continue;
		rewrite->init_plans = bms_add_member(rewrite->init_plans, subquery->plan_id);
		survey(rewrite, exec_subplan_get_plan(rewrite->statement, subquery), true);
	}
}

/* Does an outer row without a match leave no trace in the result? */
static bool
drops_unmatched_outer_rows(JoinType type)
{
#if PG_VERSION_NUM >= 160000
	if (type == JOIN_RIGHT_ANTI)
		return true;
#endif
#if PG_VERSION_NUM >= 180000
	if (type == JOIN_RIGHT_SEMI)
		return true;
#endif
	return type == JOIN_INNER || type == JOIN_SEMI || type == JOIN_RIGHT;
}

static Hash *
hash_of(HashJoin *join)
{
	return castNode(Hash, innerPlan(join));
}

/*
 * The places of the keys that a filter can use. The others are left to the join. A scan applies
 * filters before its conditions, so where those hide rows, a key's operator must be leakproof.
 */
static List *
usable_keys(const Rewrite *rewrite, HashJoin *join)
{
	List *keys = NIL;

	for (int i = 0; i < list_length(join->hashoperators); i++)
	{
		Node *inner = list_nth(hash_of(join)->hashkeys, i);
		Oid equality = list_nth_oid(join->hashoperators, i);

		/* The collector evaluates the keys before its own too, and skips rows where one is NULL. */
		if (!op_strict(equality) || contain_subplans(inner))
			break;
		if (!rewrite->hides_rows || get_func_leakproof(get_opcode(equality)))
			keys = lappend_int(keys, i);
	}
	return keys;
}

static bool
runs_once(const Rewrite *rewrite, const HashJoin *join)
{
	return list_member_ptr(rewrite->single_runs, join);
}

static List *
find_targets(const Rewrite *rewrite, HashJoin *join, BfJoinSide side, List *keys)
{
	BfJoinSearch search = {
		.join = join, .runs_once = runs_once(rewrite, join), .tables = rewrite->statement->rtable};

	return bf_join_targets(&search, side, keys);
}

static int
type_width(Oid type)
{
	if (type == INT8OID || type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		return 8;
	return type == INT4OID || type == DATEOID ? 4 : type == INT2OID ? 2 : 0;
}

/* See BF_JOIN_WIDTHS. The server's own hashable operators on these types compare plain numbers. */
static int
integer_width(const HashJoin *join, int key, BfJoinSide side)
{
	Oid equality = list_nth_oid(join->hashoperators, key);
	Oid types[2];

	op_input_types(equality, &types[BF_OUTER_SIDE], &types[BF_INNER_SIDE]);
	return equality < FirstNormalObjectId && type_width(types[!side]) > 0 ? type_width(types[side])
																		  : 0;
}

/* An end of a filter, which hashes `end->columns` as this side of the join does. */
static List *
describe(List *identity, const HashJoin *join, BfJoinSide side, const BfJoinTarget *end)
{
	List *widths = NIL;
	List *functions = NIL;
	List *collations = NIL;
	ListCell *cell;

	foreach(cell, end->keys)
	{
		Oid equality = list_nth_oid(join->hashoperators, lfirst_int(cell));
		Oid hashes[2];

		if (!get_op_hash_functions(equality, &hashes[BF_OUTER_SIDE], &hashes[BF_INNER_SIDE]))
			elog(ERROR, "could not find hash function for hash operator %u", equality);
		widths = lappend_int(widths, integer_width(join, lfirst_int(cell), side));
		functions = lappend_oid(functions, hashes[side]);
		collations = lappend_oid(collations, list_nth_oid(join->hashcollations, lfirst_int(cell)));
	}

	List *description =
		list_concat_copy(identity, list_make4(end->columns, widths, functions, collations));

	return list_concat(description,
					   list_make2(makeInteger(end->grouped), makeInteger(end->crosses_gather)));
}

/* The entries by which the ends of one filter know each other. */
static List *
identity_of(List *description)
{
	return list_truncate(list_copy(description), BF_JOIN_KEYS);
}

/* A target list that hands on each column of `source`'s, which it reads as relation `varno`. */
static List *
hand_on(List *source, int varno)
{
	List *targets = NIL;
	ListCell *cell;

	foreach(cell, source)
	{
		TargetEntry *target = flatCopyTargetEntry(lfirst(cell));

		target->expr = (Expr *) makeVarFromTargetEntry(varno, lfirst(cell));
		targets = lappend(targets, target);
	}
	return targets;
}

/* Returns the identity of the filter of these inner keys, and adds its collector if it is new. */
static List *
provide_collector(Rewrite *rewrite, HashJoin *join, List *keys)
{
	Hash *hash = hash_of(join);
	Plan *input = outerPlan(hash);
	BfJoinTarget end = {.keys = keys};
	ListCell *cell;

	foreach(cell, keys)
		end.columns = lappend(end.columns, list_nth(hash->hashkeys, lfirst_int(cell)));
	for (Plan *below = input; bf_is_bloom_collect(below); below = outerPlan(below))
	{
		List *known = ((CustomScan *) below)->custom_private;

		if (equal(list_truncate(list_copy(known), BF_JOIN_HASH_KEYS),
				  describe(identity_of(known), join, BF_INNER_SIDE, &end)))
			return identity_of(known);
	}

	CustomScan *collector = makeNode(CustomScan);
	Plan *plan = &collector->scan.plan;
	List *identity = list_make2(makeInteger(++rewrite->filter_count),
								makeInteger(list_length(rewrite->statement->paramExecTypes)));

	rewrite->statement->paramExecTypes =
		lappend_oid(rewrite->statement->paramExecTypes, InvalidOid);

	/* It has the parameters and parallelism of the Hash, and the estimates of the input. */
	*plan = hash->plan;
	plan->type = T_CustomScan;
	plan->plan_node_id = ++rewrite->last_node_id;
	plan->startup_cost = input->startup_cost;
	plan->plan_rows = input->plan_rows;
	plan->initPlan = NIL;
	plan->extParam = plan->allParam;
	plan->targetlist = hand_on(input->targetlist, INDEX_VAR);
	collector->custom_scan_tlist = hand_on(input->targetlist, OUTER_VAR);
	collector->custom_private =
		list_concat(describe(identity, join, BF_INNER_SIDE, &end),
					list_make2(list_truncate(list_copy(hash->hashkeys), llast_int(keys) + 1),
							   makeInteger(runs_once(rewrite, join))));
	collector->methods = &bf_collect_methods;
	bf_show_as_enabled(collector);
	outerPlan(hash) = plan;
	return identity;
}

/* Where only the filter's keys decide a match, the planner's own estimate says what it passes. */
static double
share_passing(const HashJoin *join, const BfJoinTarget *target)
{
	if ((join->join.jointype != JOIN_INNER && join->join.jointype != JOIN_SEMI) ||
		join->join.joinqual != NIL || list_length(target->keys) < list_length(join->hashkeys))
		return 1;
	return Min(join->join.plan.plan_rows / outerPlan(join)->plan_rows, 1);
}

static void
add_probe(List *identity, const HashJoin *join, BfJoinSide side, const BfJoinTarget *target)
{
	if (!bf_is_bloom_scan(*target->scan))
	{
		Scan *plain = (Scan *) *target->scan;
		CustomScan *bloom = bf_new_scan_plan(plain->scanrelid, NIL, false);

		bloom->scan = *plain;
		bloom->scan.plan.type = T_CustomScan;
		bloom->custom_relids = bms_make_singleton((int) plain->scanrelid);
		*target->scan = &bloom->scan.plan;
	}

	ListCell *filters =
		list_nth_cell(((CustomScan *) *target->scan)->custom_private, BF_SCAN_JOIN_FILTERS);

	lfirst(filters) = lappend(lfirst(filters), describe(identity, join, side, target));
	if (side == BF_OUTER_SIDE)
		bf_expect_fewer_rows(*target->scan, share_passing(join, target));
}

static double
estimated_rows(Oid relation)
{
	Relation table = table_open(relation, NoLock);
	BlockNumber pages;
	double rows;
	double all_visible;

	estimate_rel_size(table, NULL, &pages, &rows, &all_visible);
	table_close(table, NoLock);
	return rows;
}

/*
 * Makes a filter of the inner `keys` of `source`, for scans beneath one side of `join`, if it can
 * pay.
 */
static void
add_filter(Rewrite *rewrite, HashJoin *source, List *keys, const HashJoin *join, BfJoinSide side,
		   List *targets)
{
	Hash *hash = hash_of(source);
	double inner_rows = hash->plan.parallel_aware ? hash->rows_total : hash->plan.plan_rows;
	double tested = 0;
	ListCell *cell;

	foreach(cell, targets)
		tested += estimated_rows(((BfJoinTarget *) lfirst(cell))->table);
	if (targets == NIL || (tested < Max(MIN_TESTED_ROWS, MIN_TESTS_A_KEY * inner_rows) &&
						   bf_join_filters != BF_JOIN_FILTERS_FORCE))
		return;

	List *identity = provide_collector(rewrite, source, keys);

	foreach(cell, targets)
		add_probe(identity, join, side, lfirst(cell));
}

/* One filter for each set of keys that some scan supplies. */
static void
filter_outer_side(Rewrite *rewrite, HashJoin *join)
{
	if (!drops_unmatched_outer_rows(join->join.jointype))
		return;

	List *targets = find_targets(rewrite, join, BF_OUTER_SIDE, usable_keys(rewrite, join));

	while (targets != NIL)
	{
		List *keys = ((BfJoinTarget *) linitial(targets))->keys;
		List *alike = NIL;
		List *others = NIL;
		ListCell *cell;

		foreach(cell, targets)
		{
			if (equal(((BfJoinTarget *) lfirst(cell))->keys, keys))
				alike = lappend(alike, lfirst(cell));
			else
				others = lappend(others, lfirst(cell));
		}
		add_filter(rewrite, join, keys, join, BF_OUTER_SIDE, alike);
		targets = others;
	}
}

/*
 * Does the join drop unmatched inner rows, and look for a first outer row before it builds? The
 * joins below its outer side have then built their tables already.
 */
static bool
can_filter_inner_side(HashJoin *join)
{
	JoinType type = join->join.jointype;

	if (join->join.plan.parallel_aware)
		return false;
	return type == JOIN_LEFT || type == JOIN_ANTI ||
		   ((type == JOIN_INNER || type == JOIN_SEMI) &&
			outerPlan(join)->startup_cost < innerPlan(join)->total_cost);
}

/* Where a = b and a = c, a row of c is of use only if b's filter passes it. For integer keys. */
static void
filter_inner_side(Rewrite *rewrite, HashJoin *join, int key)
{
	ListCell *cell;

	if (!runs_once(rewrite, join) || !can_filter_inner_side(join) ||
		integer_width(join, key, BF_INNER_SIDE) == 0)
		return;
	foreach(cell, bf_matched_keys(join, key))
	{
		const BfJoinKeyPlace *lower = lfirst(cell);

		if (integer_width(lower->join, lower->key, BF_INNER_SIDE) > 0 &&
			list_member_int(usable_keys(rewrite, lower->join), lower->key))
			add_filter(rewrite, lower->join, list_make1_int(lower->key), join, BF_INNER_SIDE,
					   find_targets(rewrite, join, BF_INNER_SIDE, list_make1_int(key)));
	}
}

/*
 * Dropping rows early would change how often a volatile function runs. The search for one is
 * spared a query on a single table, which cannot have a join.
 */
bool
bf_may_take_join_filters(Query *query)
{
	if (bf_join_filters == BF_JOIN_FILTERS_OFF || !bf_enable_scan)
		return false;
	if (list_length(query->rtable) <= 1 && !query->hasSubLinks && query->cteList == NIL &&
		(query->rtable == NIL ||
		 linitial_node(RangeTblEntry, query->rtable)->rtekind == RTE_RELATION))
		return false;
	return !contain_volatile_functions((Node *) query);
}

void
bf_add_join_filters(PlannedStmt *statement, Query *query, int options)
{
	Rewrite rewrite = {.statement = statement};
	ListCell *cell;

	/* The recheck of a locked or modified row runs a copy of the plan, over other rows. */
	if (statement->rowMarks != NIL || statement->hasModifyingCTE ||
		(statement->commandType != CMD_SELECT && statement->commandType != CMD_INSERT))
		return;

	/* The policies of an inlined function's tables show only in `dependsOnRole`. */
	rewrite.hides_rows = query->hasRowSecurity || statement->dependsOnRole;
	foreach(cell, statement->rtable)
		rewrite.hides_rows |= lfirst_node(RangeTblEntry, cell)->security_barrier;

	/* Without one of these options, the plan may be that of a cursor that is rewound. */
	survey(&rewrite, statement->planTree,
		   options & (CURSOR_OPT_PARALLEL_OK | CURSOR_OPT_NO_SCROLL));
	foreach(cell, statement->subplans)
	{
		if (!bms_is_member(foreach_current_index(cell) + 1, rewrite.init_plans))
			survey(&rewrite, lfirst(cell), false);
	}
	foreach(cell, rewrite.joins)
	{
		HashJoin *join = lfirst(cell);

		for (int key = 0; key < list_length(join->hashkeys); key++)
			filter_inner_side(&rewrite, join, key);
		filter_outer_side(&rewrite, join);
	}
}
