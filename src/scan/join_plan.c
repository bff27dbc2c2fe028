/* Adds join filters to a finished plan. The planner's choice of joins stays as it was. */
#include "scan/join_filter.h"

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
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "scan/join_targets.h"
#include "scan/scan.h"
#include "scan/scan_node.h"
#include "scan/scan_paths.h"

/* A filter is worth its building only if it can test this many rows, and so many for each key. */
#define MIN_TESTED_ROWS 2000
#define MIN_TESTS_A_KEY 2

static planner_hook_type next_planner_hook;

typedef struct Rewrite
{
	PlannedStmt *statement;
	List *joins; /* the hash joins, lower ones first */
	int last_node_id;
	int filter_count;
} Rewrite;

static void
survey(Rewrite *rewrite, Plan *plan)
{
	ListCell *cell;

	check_stack_depth();
	if (plan == NULL)
		return;
	foreach(cell, bf_plan_children(plan))
		survey(rewrite, *(Plan **) lfirst(cell));
	rewrite->last_node_id = Max(rewrite->last_node_id, plan->plan_node_id);
	if (IsA(plan, HashJoin))
		rewrite->joins = lappend(rewrite->joins, plan);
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

/* The places of the keys that a filter can use. The others are left to the join. */
static List *
usable_keys(HashJoin *join)
{
	List *keys = NIL;

	for (int i = 0; i < list_length(join->hashoperators); i++)
	{
		Node *inner = list_nth(hash_of(join)->hashkeys, i);

		if (op_strict(list_nth_oid(join->hashoperators, i)) && !contain_subplans(inner))
			keys = lappend_int(keys, i);
	}
	return keys;
}

static int
integer_width(Oid type)
{
	return type == INT2OID													   ? 2
		   : type == INT4OID || type == DATEOID								   ? 4
		   : type == INT8OID || type == TIMESTAMPOID || type == TIMESTAMPTZOID ? 8
																			   : 0;
}

typedef enum Side
{
	OUTER_SIDE,
	INNER_SIDE,
} Side;

static List *
describe(const Rewrite *rewrite, HashJoin *join, List *keys, Side side, List *expressions)
{
	List *widths = NIL;
	List *functions = NIL;
	List *collations = NIL;
	ListCell *cell;

	foreach(cell, keys)
	{
		Oid equality = list_nth_oid(join->hashoperators, lfirst_int(cell));
		Oid types[2];
		Oid hashes[2];

		op_input_types(equality, &types[OUTER_SIDE], &types[INNER_SIDE]);
		if (!get_op_hash_functions(equality, &hashes[OUTER_SIDE], &hashes[INNER_SIDE]))
			elog(ERROR, "could not find hash function for hash operator %u", equality);

		/* The server's own hashable operators on these types compare the numbers as they are. */
		bool as_integers = equality < FirstNormalObjectId && integer_width(types[OUTER_SIDE]) > 0 &&
						   integer_width(types[INNER_SIDE]) > 0;

		widths = lappend_int(widths, as_integers ? integer_width(types[side]) : 0);
		functions = lappend_oid(functions, hashes[side]);
		collations = lappend_oid(collations, list_nth_oid(join->hashcollations, lfirst_int(cell)));
	}

	int parameter = list_length(rewrite->statement->paramExecTypes) - 1;

	return lappend(list_make5(makeInteger(rewrite->filter_count), makeInteger(parameter),
							  expressions, widths, functions),
				   collations);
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

static void
add_collector(Rewrite *rewrite, HashJoin *join, List *keys)
{
	Hash *hash = hash_of(join);
	Plan *input = outerPlan(hash);
	CustomScan *collector = makeNode(CustomScan);
	Plan *plan = &collector->scan.plan;
	List *expressions = NIL;
	ListCell *cell;

	foreach(cell, keys)
		expressions = lappend(expressions, list_nth(hash->hashkeys, lfirst_int(cell)));
	rewrite->filter_count++;
	rewrite->statement->paramExecTypes =
		lappend_oid(rewrite->statement->paramExecTypes, InvalidOid);

	/* From the Hash it has its parameters, and whether it is parallel; from the input, estimates.
	 */
	*plan = hash->plan;
	plan->type = T_CustomScan;
	plan->plan_node_id = ++rewrite->last_node_id;
	plan->startup_cost = input->startup_cost;
	plan->plan_rows = input->plan_rows;
	plan->initPlan = NIL;
	plan->extParam = plan->allParam;
	plan->targetlist = hand_on(input->targetlist, INDEX_VAR);
	collector->custom_scan_tlist = hand_on(input->targetlist, OUTER_VAR);
	collector->custom_private = describe(rewrite, join, keys, INNER_SIDE, expressions);
	collector->methods = &bf_collect_methods;
	outerPlan(hash) = plan;
}

static void
add_probe(const Rewrite *rewrite, HashJoin *join, const BfJoinTarget *target)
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

	lfirst(filters) = lappend(lfirst(filters),
							  describe(rewrite, join, target->keys, OUTER_SIDE, target->columns));
}

static Oid
table_of(const Rewrite *rewrite, const BfJoinTarget *target)
{
	return rt_fetch(((Scan *) *target->scan)->scanrelid, rewrite->statement->rtable)->relid;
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

/* One filter, for targets that all supply the same keys. */
static void
add_filter(Rewrite *rewrite, HashJoin *join, List *targets)
{
	Hash *hash = hash_of(join);
	double keys = hash->plan.parallel_aware ? hash->rows_total : hash->plan.plan_rows;
	double tested = 0;
	ListCell *cell;

	foreach(cell, targets)
		tested += estimated_rows(table_of(rewrite, lfirst(cell)));
	if (tested < Max(MIN_TESTED_ROWS, MIN_TESTS_A_KEY * keys) &&
		bf_join_filters != BF_JOIN_FILTERS_FORCE)
		return;
	add_collector(rewrite, join, ((BfJoinTarget *) linitial(targets))->keys);
	foreach(cell, targets)
		add_probe(rewrite, join, lfirst(cell));
}

static void
add_filters(Rewrite *rewrite, HashJoin *join)
{
	List *targets = drops_unmatched_outer_rows(join->join.jointype)
						? bf_join_targets(join, usable_keys(join))
						: NIL;

	while (targets != NIL)
	{
		List *keys = ((BfJoinTarget *) linitial(targets))->keys;
		List *alike = NIL;
		List *others = NIL;
		ListCell *cell;

		foreach(cell, targets)
		{
			BfJoinTarget *target = lfirst(cell);

			if (!equal(target->keys, keys))
				others = lappend(others, target);
			else if (bf_is_heap(table_of(rewrite, target)))
				alike = lappend(alike, target);
		}
		if (alike != NIL)
			add_filter(rewrite, join, alike);
		targets = others;
	}
}

/*
 * Dropping rows early would change how often a volatile function runs. The search for one is
 * spared a query on a single table, which cannot have a join.
 */
static bool
may_take_filters(Query *query)
{
	if (bf_join_filters == BF_JOIN_FILTERS_OFF || !bf_enable_scan || query->rtable == NIL)
		return false;
	if (list_length(query->rtable) == 1 && !query->hasSubLinks && query->cteList == NIL &&
		linitial_node(RangeTblEntry, query->rtable)->rtekind == RTE_RELATION)
		return false;
	return !contain_volatile_functions((Node *) query);
}

static PlannedStmt *
plan_statement(Query *query, const char *text, int options, ParamListInfo parameters)
{
	bool eligible = may_take_filters(query);
	PlannedStmt *statement = (next_planner_hook != NULL ? next_planner_hook : standard_planner)(
		query, text, options, parameters);
	Rewrite rewrite = {.statement = statement};
	ListCell *cell;

	/* The recheck of a locked or modified row runs a copy of the plan, over other rows. */
	if (!eligible || statement->rowMarks != NIL || statement->hasModifyingCTE ||
		(statement->commandType != CMD_SELECT && statement->commandType != CMD_INSERT))
		return statement;
	survey(&rewrite, statement->planTree);
	foreach(cell, statement->subplans)
		survey(&rewrite, lfirst(cell));
	foreach(cell, rewrite.joins)
		add_filters(&rewrite, lfirst(cell));
	return statement;
}

void
bf_join_plan_init(void)
{
	next_planner_hook = planner_hook;
	planner_hook = plan_statement;
}
