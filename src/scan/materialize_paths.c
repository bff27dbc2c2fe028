/* Puts Bloom Materialize where a few computed filters would be read again for each row. */
#include "scan/materialize_node.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "common/guc.h"
#include "functions/io.h"
#include "planner/calls.h"
#include "scan/nestloop_paths.h"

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

/* A large filter in a local table is a TOAST pointer, which is cheap to copy. */
static bool
is_stored_column(PlannerInfo *root, Node *output)
{
	if (!IsA(output, Var))
		return false;

	RangeTblEntry *source = planner_rt_fetch(((Var *) output)->varno, root);

	return source->rtekind == RTE_RELATION && source->relkind != RELKIND_FOREIGN_TABLE;
}

/*
 * create_scan_plan would put a pseudoconstant qual both above our node and above its child, and
 * so use its SubPlan twice.
 */
static bool
has_gating_subquery(const RelOptInfo *relation)
{
	return contain_subplans((Node *) extract_actual_clauses(relation->baserestrictinfo, true));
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
			return !has_gating_subquery(path->parent);
	}
	return false;
}

/* `clauses` is ignored, because the child plan already evaluates the relation's quals. */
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

/*
 * Wraps `path`, or replaces it if it is a MaterialPath. The cost stays the same, so the
 * planner's other choices do not change.
 */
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

static bool
locks_rows(Node *node, void *context)
{
	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, locks_rows, context);
	return ((Query *) node)->rowMarks != NIL ||
		   query_tree_walker((Query *) node, locks_rows, context, 0);
}

/*
 * Would each rescan of this relation return the same rows, with no side effect? FOR UPDATE
 * skips rows that the statement has changed in the meantime, and a SubPlan could hide a
 * volatile call.
 */
static bool
is_repeatable(PlannerInfo *root, const RelOptInfo *relation)
{
	Node *subquery = (Node *) planner_rt_fetch(relation->relid, root)->subquery;
	Node *own = (Node *) list_concat(extract_actual_clauses(relation->baserestrictinfo, false),
									 relation->reltarget->exprs);

	/* Quals that were pushed down appear only in the planner's copy of the subquery. */
	Node *planned = relation->subroot != NULL ? (Node *) relation->subroot->parse : NULL;

	return !contain_volatile_functions((Node *) list_make3(own, subquery, planned)) &&
		   !contain_subplans(own) && !locks_rows(subquery, NULL);
}

static Path *
revise_inner_side(PlannerInfo *root, Path *path)
{
	bool is_material = path->pathtype == T_Material;
	bool copies_rows =
		is_material || path->pathtype == T_CteScan || path->pathtype == T_FunctionScan;

	if (copies_rows && gives_few_filters(root, path) &&
		(is_material || is_repeatable(root, path->parent)))
		return materialized(path);
	return path;
}

void
bf_materialize_inner_sides(PlannerInfo *root, RelOptInfo *join)
{
	bf_revise_inner_sides(root, join, revise_inner_side);
}

/* Does this subquery take Params from an outer query, and so get rescanned for its rows? */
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

void
bf_materialize_correlated_scans(PlannerInfo *root, RelOptInfo *relation, RangeTblEntry *entry)
{
	ListCell *cell;

	if ((entry->rtekind != RTE_CTE && entry->rtekind != RTE_SUBQUERY) || entry->self_reference ||
		relation->reloptkind != RELOPT_BASEREL || !is_correlated(root))
		return;
	foreach(cell, relation->pathlist)
	{
		Path *path = lfirst(cell);

		if ((path->pathtype == T_CteScan || path->pathtype == T_SubqueryScan) &&
			gives_few_filters(root, path) && is_repeatable(root, relation))
			lfirst(cell) = materialized(path);
	}
}
