#include "scan/filter_order.h"

#include "access/table.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "functions/filter_store.h"

/* In comparisons: reading a slice from TOAST, and finding a filter that has left the CPU's cache.
 */
#define SLICE_OPERATIONS 400
#define MISS_OPERATIONS 20

#define CPU_CACHE_BYTES ((size_t) 16 << 20)

typedef struct FilterSearch
{
	Relids side;
	Index found; /* the relation of `side` whose column is a probe's filter */
} FilterSearch;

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

/* What the rows that a scan of this relation returns keep in TOAST, with its children's. */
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
share_beyond(size_t room, double bytes)
{
	return bytes > (double) room ? 1 - (double) room / bytes : 0;
}

/* Takes the NestLoops of these two sides out of `*paths`, and returns them with their full cost. */
static List *
take_loops(List **paths, const RelOptInfo *outer, const RelOptInfo *inner, Cost for_a_pair)
{
	List *loops = NIL;
	ListCell *cell;

	foreach(cell, *paths)
	{
		JoinPath *loop = lfirst(cell);

		if (!IsA(loop, NestPath) || loop->outerjoinpath->parent != outer ||
			loop->innerjoinpath->parent != inner)
			continue;
		loop->path.total_cost += loop->outerjoinpath->rows * loop->innerjoinpath->rows * for_a_pair;
		loops = lappend(loops, loop);
		*paths = foreach_delete_current(*paths, cell);
	}
	return loops;
}

void
bf_charge_for_filter_lookups(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
							 RelOptInfo *inner, JoinType type, JoinPathExtraData *extra)
{
	List *expressions = list_make2(extra->restrictlist, root->processed_tlist);
	FilterSearch in_inner = {.side = inner->relids};
	FilterSearch in_outer = {.side = outer->relids};
	ListCell *cell;

	/* With filters on both sides, neither order is safe. */
	if (type != JOIN_INNER || extra->sjinfo->jointype != JOIN_INNER ||
		!find_filter((Node *) expressions, &in_inner) ||
		find_filter((Node *) expressions, &in_outer))
		return;

	double bytes = toast_bytes(root, in_inner.found);
	Cost for_a_pair = (share_beyond(bf_store_budget(), bytes) * SLICE_OPERATIONS +
					   share_beyond(CPU_CACHE_BYTES, bytes) * MISS_OPERATIONS) *
					  cpu_operator_cost;

	if (for_a_pair == 0)
		return;

	List *loops = take_loops(&join->pathlist, outer, inner, for_a_pair);
	List *partial_loops = take_loops(&join->partial_pathlist, outer, inner, for_a_pair);

	foreach(cell, loops)
		add_path(join, lfirst(cell));
	foreach(cell, partial_loops)
		add_partial_path(join, lfirst(cell));

	/* At their earlier cost, these may have displaced the paths of the other order. */
	if (loops != NIL || partial_loops != NIL)
		add_paths_to_joinrel(root, join, inner, outer, type, extra->sjinfo, extra->restrictlist);
}
