/* Puts Bloom Materialize where a few computed filters would be read again for each row. */
#include "scan/materialize_node.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "scan/scan.h"
#include "scan/scan_paths.h"
#include "type/io.h"
#include "type/planner.h"

static set_rel_pathlist_hook_type next_rel_hook;
static set_join_pathlist_hook_type next_join_hook;

static bool
is_filter_type(Oid type)
{
	Oid input;
	Oid parameter;

	if (type < FirstNormalObjectId)
		return false;
	getTypeInputInfo(getBaseType(type), &input, &parameter);
	return bf_function_is(input, bf_in);
}

/* A large filter in a local table's row is only a pointer. */
static bool
is_stored_column(PlannerInfo *root, Node *output)
{
	if (!IsA(output, Var))
		return false;

	RangeTblEntry *source = planner_rt_fetch(((Var *) output)->varno, root);

	return source->rtekind == RTE_RELATION && source->relkind != RELKIND_FOREIGN_TABLE;
}

static bool
gives_few_filters(PlannerInfo *root, const Path *path)
{
	ListCell *cell;

	if (!bf_enable_scan || path->param_info != NULL || path->rows > BF_FEW_FILTERS)
		return false;
	foreach(cell, path->pathtarget->exprs)
	{
		if (is_filter_type(exprType(lfirst(cell))) && !is_stored_column(root, lfirst(cell)))
			return true;
	}
	return false;
}

/* The input tests the relation's conditions. */
static Plan *
plan_materialize(PlannerInfo *root, RelOptInfo *relation, CustomPath *path, List *targets,
				 List *clauses, List *children)
{
	CustomScan *plan = makeNode(CustomScan);

	plan->scan.plan.targetlist = targets;
	plan->flags = path->flags;
	plan->custom_plans = children;
	plan->custom_scan_tlist = copyObject(((Plan *) linitial(children))->targetlist);
	plan->methods = &bf_materialize_methods;
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = "Bloom Materialize",
											   .PlanCustomPath = plan_materialize};

static bool
is_bloom_materialize(const Path *path)
{
	return IsA(path, CustomPath) && ((const CustomPath *) path)->methods == &path_methods;
}

/* It takes the place of `path` at the same cost, so no choice of the planner's changes. */
static Path *
materialized(Path *path)
{
	Path *input = IsA(path, MaterialPath) ? ((MaterialPath *) path)->subpath : path;

	if (is_bloom_materialize(input))
		return input;

	CustomPath *custom = makeNode(CustomPath);

	custom->path = *path;
	custom->path.type = T_CustomPath;
	custom->path.pathtype = T_CustomScan;
	custom->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	custom->custom_paths = list_make1(input);
	custom->methods = &path_methods;
	return &custom->path;
}

static Path *
revise_inner_side(PlannerInfo *root, Path *path)
{
	bool copies_rows = path->pathtype == T_Material || path->pathtype == T_CteScan ||
					   path->pathtype == T_FunctionScan;

	return copies_rows && gives_few_filters(root, path) ? materialized(path) : path;
}

static void
revise_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
				  JoinType type, JoinPathExtraData *extra)
{
	if (next_join_hook != NULL)
		next_join_hook(root, join, outer, inner, type, extra);
	bf_revise_inner_sides(root, join, revise_inner_side);
}

/* Does this subquery use columns of an outer one, and so run for each of its rows? */
static bool
is_correlated(const PlannerInfo *root)
{
	for (root = root->parent_root; root != NULL; root = root->parent_root)
	{
		if (root->plan_params != NIL)
			return true;
	}
	return false;
}

/* Keeping the rows would change how often a volatile function runs. */
static bool
is_volatile(const RelOptInfo *relation, const RangeTblEntry *entry)
{
	return contain_volatile_functions((Node *) entry->subquery) ||
		   contain_volatile_functions((Node *) relation->baserestrictinfo) ||
		   contain_volatile_functions((Node *) relation->reltarget->exprs);
}

static void
revise_scan_paths(PlannerInfo *root, RelOptInfo *relation, Index relid, RangeTblEntry *entry)
{
	ListCell *cell;

	if (next_rel_hook != NULL)
		next_rel_hook(root, relation, relid, entry);
	if ((entry->rtekind != RTE_CTE && entry->rtekind != RTE_SUBQUERY) || entry->self_reference ||
		relation->reloptkind != RELOPT_BASEREL || !is_correlated(root))
		return;
	foreach(cell, relation->pathlist)
	{
		Path *path = lfirst(cell);

		if ((path->pathtype == T_CteScan || path->pathtype == T_SubqueryScan) &&
			gives_few_filters(root, path) && !is_volatile(relation, entry))
			lfirst(cell) = materialized(path);
	}
}

void
bf_materialize_paths_init(void)
{
	next_rel_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = revise_scan_paths;
	next_join_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = revise_join_paths;
}
