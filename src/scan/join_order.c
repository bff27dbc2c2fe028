#include "scan/join_order.h"

#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "functions/filter_store.h"

/* The costs of fetching a TOAST slice and of a CPU cache miss, in units of cpu_operator_cost. */
#define SLICE_OPERATIONS 400
#define MISS_OPERATIONS 20

#define CPU_CACHE_BYTES ((size_t) 16 << 20)

typedef struct FilterSearch
{
	Relids side;
	Index found; /* the relation of `side` whose column is a probe's filter */
} FilterSearch;

/*
 * Does the relation return a column that could hold filters? We are called for each pair of
 * relations in every query, and this spares nearly all of them a search of their expressions.
 */
static bool
may_return_filters(const RelOptInfo *relation)
{
	ListCell *cell;

	foreach(cell, relation->reltarget->exprs)
	{
		const Var *column = lfirst(cell);

		if (!IsA(column, Var) || column->vartype == BYTEAOID ||
			column->vartype >= FirstNormalObjectId)
			return true;
	}
	return false;
}

static bool
find_filter(Node *node, void *context)
{
	FilterSearch *search = context;
	BfProbeCall call;

	if (node == NULL)
		return false;
	if (IsA(node, RestrictInfo))
		return find_filter((Node *) ((RestrictInfo *) node)->clause, search);
	if (!bf_match_probe_call(node, &call))
		return expression_tree_walker(node, find_filter, search);

	/* The column may lie under a cast from bytea or from a domain. */
	List *columns =
		pull_var_clause((Node *) call.filter, PVC_RECURSE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS |
												  PVC_RECURSE_PLACEHOLDERS);

	if (list_length(columns) != 1 ||
		!bms_is_member(linitial_node(Var, columns)->varno, search->side))
		return false;
	search->found = linitial_node(Var, columns)->varno;
	return true;
}

static double
toast_bytes_of(Oid relid)
{
	Relation table = table_open(relid, NoLock);
	Oid toast_relid = table->rd_rel->reltoastrelid;

	table_close(table, NoLock);
	if (!OidIsValid(toast_relid))
		return 0;

	Relation toast = table_open(toast_relid, AccessShareLock);
	double bytes = (double) RelationGetNumberOfBlocks(toast) * BLCKSZ;

	table_close(toast, AccessShareLock);
	return bytes;
}

/* Estimates the TOASTed bytes of the rows that this relation and its children return. */
static double
toast_bytes(PlannerInfo *root, Index relid)
{
	RangeTblEntry *entry = planner_rt_fetch(relid, root);
	RelOptInfo *table = root->simple_rel_array[relid];
	double bytes = 0;
	ListCell *cell;

	if (table == NULL || IS_DUMMY_REL(table))
		return 0;
	if (!entry->inh)
		return entry->rtekind == RTE_RELATION
				   ? toast_bytes_of(entry->relid) * Min(table->rows / Max(table->tuples, 1), 1)
				   : 0;
	foreach(cell, root->append_rel_list)
	{
		AppendRelInfo *child = lfirst(cell);

		if (child->parent_relid == relid)
			bytes += toast_bytes(root, child->child_relid);
	}
	return bytes;
}

static double
fraction_beyond(size_t room, double bytes)
{
	return bytes > (double) room ? 1 - (double) room / bytes : 0;
}

/*
 * Removes the NestPaths with this outer and inner rel from `*paths`, and returns them with
 * their cost raised. The caller adds them again, since add_path keeps the list sorted by cost.
 */
static List *
recost_nestloops(List **paths, const RelOptInfo *outer, const RelOptInfo *inner, Cost cost_per_pair)
{
	List *nestloops = NIL;
	ListCell *cell;

	foreach(cell, *paths)
	{
		JoinPath *nestloop = lfirst(cell);

		if (!IsA(nestloop, NestPath) || nestloop->outerjoinpath->parent != outer ||
			nestloop->innerjoinpath->parent != inner)
			continue;
		nestloop->path.total_cost +=
			nestloop->outerjoinpath->rows * nestloop->innerjoinpath->rows * cost_per_pair;
		nestloops = lappend(nestloops, nestloop);
		*paths = foreach_delete_current(*paths, cell);
	}
	return nestloops;
}

void
bf_charge_for_filter_lookups(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
							 RelOptInfo *inner, JoinType type, JoinPathExtraData *extra)
{
	if (type != JOIN_INNER || extra->sjinfo->jointype != JOIN_INNER || !may_return_filters(inner))
		return;

	List *expressions = list_make2(extra->restrictlist, root->processed_tlist);
	FilterSearch in_inner = {.side = inner->relids};
	FilterSearch in_outer = {.side = outer->relids};
	ListCell *cell;

	/* With filters on both sides, neither join order is better. */
	if (!find_filter((Node *) expressions, &in_inner) ||
		find_filter((Node *) expressions, &in_outer))
		return;

	double bytes = toast_bytes(root, in_inner.found);
	Cost cost_per_pair = (fraction_beyond(bf_store_budget(), bytes) * SLICE_OPERATIONS +
						  fraction_beyond(CPU_CACHE_BYTES, bytes) * MISS_OPERATIONS) *
						 cpu_operator_cost;

	if (cost_per_pair == 0)
		return;

	List *nestloops = recost_nestloops(&join->pathlist, outer, inner, cost_per_pair);
	List *partial_nestloops =
		recost_nestloops(&join->partial_pathlist, outer, inner, cost_per_pair);

	foreach(cell, nestloops)
		add_path(join, lfirst(cell));
	foreach(cell, partial_nestloops)
		add_partial_path(join, lfirst(cell));

	/* At their old cost, these paths may have displaced those of the opposite join order. */
	if (nestloops != NIL || partial_nestloops != NIL)
		add_paths_to_joinrel(root, join, inner, outer, type, extra->sjinfo, extra->restrictlist);
}
