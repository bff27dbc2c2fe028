/* Offers Bloom Build to the planner, for SELECT bf_agg(column), ... FROM table [WHERE ...]. */
#include "scan/build_node.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"

#include "common/guc.h"
#include "planner/calls.h"
#include "scan/dropped_rows.h"
#include "scan/page_keys.h"
#include "scan/scan_node.h"
#include "scan/scan_paths.h"

/* The fraction of cpu_tuple_cost that is saved for a tuple that is never stored in a slot. */
#define SAVED_TUPLE_COST_FRACTION 0.75

/* The cost of sending one distinct hash to the leader, as a fraction of parallel_tuple_cost. */
#define HASH_TRANSFER_COST_FRACTION 0.06

/*
 * The table itself or one of its leaf children, with the parent's target translated to its
 * Vars.
 */
typedef struct Leaf
{
	RelOptInfo *table;
	PathTarget *target;
} Leaf;

static Expr *
key_of(Aggref *call)
{
	return linitial_node(TargetEntry, call->args)->expr;
}

static List *
settings_of(Aggref *call)
{
	return list_copy_tail(get_tlist_exprs(call->args, false), 1);
}

/* Is this a bf_agg of plain columns, whose settings are the same for every row? */
static bool
is_suitable_aggregate(Node *node, Index relid)
{
	if (!bf_is_build_aggregate(node) && !bf_is_shard_build_aggregate(node))
		return false;

	Aggref *call = (Aggref *) node;
	Node *settings = (Node *) settings_of(call);

	return call->aggfilter == NULL && call->aggorder == NIL && call->aggdistinct == NIL &&
		   bf_key_columns(key_of(call), relid) != NIL && !contain_var_clause(settings) &&
		   !contain_volatile_functions(settings) && !contain_subplans(settings);
}

/* Returns the distinct Aggrefs of a target and HAVING, or NIL unless all suit Bloom Build. */
static List *
suitable_aggregates(PathTarget *target, List *having, Index relid)
{
	List *found = pull_var_clause((Node *) list_concat_copy(target->exprs, having),
								  PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS |
									  PVC_INCLUDE_PLACEHOLDERS);
	ListCell *cell;

	foreach(cell, found)
	{
		if (!is_suitable_aggregate(lfirst(cell), relid))
			return NIL;
	}
	return list_concat_unique(NIL, found);
}

static bool
has_plain_columns(const Leaf *leaf)
{
	ListCell *cell;

	foreach(cell, leaf->target->exprs)
	{
		if (bf_plain_column(lfirst(cell), leaf->table->relid) == NULL)
			return false;
	}
	return true;
}

/* Appends the table, or its unpruned leaf children. False if one cannot get a Bloom Scan. */
static bool
add_leaves(PlannerInfo *root, RelOptInfo *table, PathTarget *target, List **leaves)
{
	ListCell *cell;

	check_stack_depth();
	if (IS_DUMMY_REL(table))
		return true;
	if (!planner_rt_fetch(table->relid, root)->inh)
	{
		Leaf *leaf = palloc(sizeof(Leaf));

		*leaf = (Leaf){table, target};
		*leaves = lappend(*leaves, leaf);
		return bf_can_scan_pages(root, table) && has_plain_columns(leaf);
	}
	foreach(cell, root->append_rel_list)
	{
		AppendRelInfo *link = lfirst(cell);

		if (link->parent_relid != table->relid)
			continue;

		PathTarget *own = copy_pathtarget(target);

		own->exprs = (List *) adjust_appendrel_attrs(root, (Node *) target->exprs, 1, &link);
		if (!add_leaves(root, find_base_rel(root, (int) link->child_relid), own, leaves))
			return false;
	}
	return true;
}

static Relids
relids_of(List *leaves)
{
	Relids relids = NULL;
	ListCell *cell;

	foreach(cell, leaves)
		relids = bms_add_member(relids, (int) ((Leaf *) lfirst(cell))->table->relid);
	return relids;
}

/* Children go under an ordinary Append, which keeps run-time partition pruning working. */
static Path *
input_path(PlannerInfo *root, RelOptInfo *table, List *leaves, int workers)
{
	List *scans = NIL;
	ListCell *cell;

	foreach(cell, leaves)
	{
		Leaf *leaf = lfirst(cell);
		Path *scan = bf_scan_path(root, leaf->table, NULL, workers);

		scan->pathtarget = leaf->target;
		if (leaf->table->baserestrictinfo == NIL)
			scan->total_cost -= SAVED_TUPLE_COST_FRACTION * cpu_tuple_cost * scan->rows;
		if (leaf->table == table)
			return scan;
		scans = lappend(scans, scan);
	}
	return (Path *) create_append_path(root, table, workers > 0 ? NIL : scans,
									   workers > 0 ? scans : NIL, NIL, NULL, workers, false, -1);
}

static List *
positions_in(List *targets, List *columns)
{
	List *positions = NIL;
	ListCell *cell;

	foreach(cell, columns)
		positions = lappend_int(positions, tlist_member(lfirst(cell), targets)->resno - 1);
	return positions;
}

static Plan *
plan_build(PlannerInfo *root, RelOptInfo *result, CustomPath *path, List *targets, List *clauses,
		   List *children)
{
	CustomScan *plan = makeNode(CustomScan);
	List *calls = linitial(path->custom_private);
	Plan *input = linitial(children);
	ListCell *cell;

	plan->scan.plan.targetlist = targets;
	plan->scan.plan.qual = lsecond(path->custom_private);
	plan->flags = path->flags;
	plan->custom_plans = children;
	plan->custom_scan_tlist = add_to_flat_tlist(NIL, calls);
	foreach(cell, calls)
	{
		List *columns = pull_var_clause((Node *) key_of(lfirst(cell)), 0);

		plan->custom_exprs = lappend(plan->custom_exprs, settings_of(lfirst(cell)));
		plan->custom_private =
			lappend(plan->custom_private, positions_in(input->targetlist, columns));
	}
	plan->methods = &bf_build_methods;
	foreach(cell, IsA(input, Append) ? ((Append *) input)->appendplans : children)
	{
		if (((Plan *) lfirst(cell))->qual == NIL)
			bf_expect_fewer_rows(lfirst(cell), 0);
	}
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = "Bloom Build",
											   .PlanCustomPath = plan_build};

static Path *
build_path(PlannerInfo *root, RelOptInfo *result, RelOptInfo *table, List *leaves, List *calls,
		   List *having, int workers)
{
	CustomPath *custom = makeNode(CustomPath);
	Path *scan = input_path(root, table, leaves, workers);
	Cost adding = list_length(calls) * cpu_operator_cost / 2;

	custom->path = *scan;
	custom->path.type = T_CustomPath;
	custom->path.pathtype = T_CustomScan;
	custom->path.parent = result;
	custom->path.pathtarget = result->reltarget;
	custom->path.parallel_aware = false;
	custom->path.parallel_safe &= result->consider_parallel;
	custom->path.rows = 1;
	custom->path.total_cost += adding * scan->rows;
	custom->path.startup_cost = custom->path.total_cost;
	custom->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	custom->custom_paths = list_make1(scan);
	custom->custom_private = list_make2(calls, having);
	custom->methods = &path_methods;
	return &custom->path;
}

/*
 * Without a capacity, workers cannot size a filter. They send their distinct hashes to the
 * leader, which inserts all of them.
 */
static Cost
hash_transfer_cost(PlannerInfo *root, RelOptInfo *table, List *calls)
{
	double keys = 0;
	ListCell *cell;

	foreach(cell, calls)
	{
		List *arguments = get_tlist_exprs(lfirst_node(Aggref, cell)->args, false);

		if (list_length(arguments) == 1)
			keys += estimate_num_groups(root, arguments, table->rows, NULL, NULL);
	}
	return keys * HASH_TRANSFER_COST_FRACTION * parallel_tuple_cost;
}

static void
add_parallel_build_path(PlannerInfo *root, RelOptInfo *result, RelOptInfo *table, List *leaves,
						GroupPathExtraData *extra)
{
	double pages = 0;
	ListCell *cell;

	foreach(cell, leaves)
		pages += ((Leaf *) lfirst(cell))->table->pages;

	int workers = bf_scan_workers(table, pages);

	/* partial_costs_set tells that create_partial_grouping_paths has made the partial rel. */
	if (workers == 0 || !extra->partial_costs_set || !result->consider_parallel)
		return;

	RelOptInfo *parts = fetch_upper_rel(root, UPPERREL_PARTIAL_GROUP_AGG, result->relids);
	List *calls = suitable_aggregates(parts->reltarget, NIL, table->relid);

	if (calls == NIL)
		return;

	Path *part = build_path(root, parts, table, leaves, calls, NIL, workers);
	double rows = workers;

	if (!part->parallel_safe)
		return;
	part->total_cost += hash_transfer_cost(root, table, calls);
	part->startup_cost = part->total_cost;

	Path *gather = (Path *) create_gather_path(root, parts, part, parts->reltarget, NULL, &rows);

	add_path(result,
			 (Path *) create_agg_path(root, result, gather, result->reltarget, AGG_PLAIN,
									  AGGSPLIT_FINAL_DESERIAL, NIL, (List *) extra->havingQual,
									  &extra->agg_final_costs, 1));
}

void
bf_add_build_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *table,
				   RelOptInfo *result, void *extra)
{
	/* A pseudoconstant qual would put a gating Result between Bloom Build and its scan. */
	if (stage != UPPERREL_GROUP_AGG || table->reloptkind != RELOPT_BASEREL ||
		root->parse->groupClause != NIL || root->parse->groupingSets != NIL ||
		root->hasPseudoConstantQuals || !bf_is_worth_scanning_pages(table))
		return;

	List *having = (List *) ((GroupPathExtraData *) extra)->havingQual;
	List *calls = suitable_aggregates(result->reltarget, having, table->relid);
	List *leaves = NIL;

	if (calls == NIL || !add_leaves(root, table, table->reltarget, &leaves) || leaves == NIL ||
		!bf_has_only_plain_paths(table, relids_of(leaves)))
		return;
	add_path(result, build_path(root, result, table, leaves, calls, having, 0));
	add_parallel_build_path(root, result, table, leaves, extra);
}
