/*
 * Decides which scans get a gate, and adds it. A gate is added after all paths of its query level
 * have been made, so it changes no choice of scan or join. There is one exception: the sequential
 * scans of partitions get cheaper if the statistics show that even the most common key is in few of
 * them. That spares such a lookup parallel workers and JIT compilation, and gets it a generic plan.
 */
#include "index/gate_plan.h"

#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"

#include "index/cost.h"
#include "index/gate_clauses.h"

/*
 * The cost of planning and initializing one call with its Result node, and of passing a tuple
 * through that node.
 */
#define GATE_CALL_COST (150 * cpu_tuple_cost)
#define GATE_ROW_COST (0.25 * cpu_tuple_cost)

/* The cost of fetching a tuple through an index, if its page is in shared buffers. */
#define CACHED_FETCH_COST (10 * cpu_tuple_cost)

/* What the paths of a table have in common. */
typedef struct PathSummary
{
	Cost least_cost;
	bool are_plain; /* All read the heap by the server's own scan nodes. */
	bool are_sequential;
	bool use_filter; /* One is a bitmap scan of a filter, which needs no gate. */
} PathSummary;

static bool
has_filter_index(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->indexlist)
	{
		if (bf_is_filter_index_info(lfirst(cell)))
			return !planner_rt_fetch(rel->relid, root)->inh;
	}
	return false;
}

/*
 * If a query has only one relation, apply_scanjoin_target_to_paths has wrapped that relation's
 * paths in further nodes by now.
 */
static Path *
underlying_scan(Path *path)
{
	switch (nodeTag(path))
	{
		case T_ProjectionPath:
			return underlying_scan(((ProjectionPath *) path)->subpath);
		case T_ProjectSetPath:
			return underlying_scan(((ProjectSetPath *) path)->subpath);
		case T_GatherPath:
			return underlying_scan(((GatherPath *) path)->subpath);
		case T_GatherMergePath:
			return underlying_scan(((GatherMergePath *) path)->subpath);
		case T_SortPath:
		case T_IncrementalSortPath:
			return underlying_scan(((SortPath *) path)->subpath);
		default:
			return path;
	}
}

/* The planner charges for random reads, but a gate must be cheap beside a cached scan too. */
static Cost
cached_scan_cost(Path *path)
{
	Path *source = IsA(path, BitmapHeapPath) ? ((BitmapHeapPath *) path)->bitmapqual : path;
	Selectivity fetched;
	Cost index_cost;

	cost_bitmap_tree_node(source, &index_cost, &fetched);
	return Min(path->total_cost, fetched * path->parent->tuples * CACHED_FETCH_COST);
}

/*
 * Another extension's path may read rows that are not in the heap, and so not in the index. A gate
 * applies to whichever path is chosen, so all must be plain.
 */
static PathSummary
summarize_paths(RelOptInfo *rel)
{
	PathSummary paths = {
		.least_cost = bf_seq_scan_cost(rel),
		.are_plain = rel->pathlist != NIL,
		.are_sequential = true,
	};
	ListCell *cell;

	foreach(cell, list_concat_copy(rel->pathlist, rel->partial_pathlist))
	{
		Path *path = underlying_scan(lfirst(cell));

		if (path->pathtype == T_SeqScan)
			continue;
		if (IsA(path, IndexPath) || IsA(path, BitmapHeapPath))
			paths.least_cost = Min(paths.least_cost, cached_scan_cost(path));
		else
			paths.are_plain = false;
		paths.are_sequential = false;
		paths.use_filter |= bf_is_filter_path(path);
	}
	return paths;
}

/* The fraction of a scan that is run before a LIMIT or an EXISTS is satisfied. */
static double
fraction_scanned(PlannerInfo *root, RelOptInfo *rel)
{
	double wanted = root->limit_tuples > 0 ? root->limit_tuples : root->tuple_fraction;

	return wanted >= 1 ? Min(wanted / Max(rel->rows, 1), 1) : 1;
}

static Cost
gate_cost(RelOptInfo *rel, const BfGate *gate)
{
	return gate->calls * GATE_CALL_COST + rel->rows * GATE_ROW_COST;
}

/* A gate must cost little beside the scan, or else pay for itself even for the most common key. */
static bool
find_worthwhile_gate(PlannerInfo *root, RelOptInfo *rel, PathSummary paths, BfGate *gate)
{
	double fraction = fraction_scanned(root, rel);
	Cost scan_cost = paths.least_cost * fraction;

	if (!enable_bitmapscan || !paths.are_plain || paths.use_filter ||
		!bf_is_worth_probing(scan_cost) || !bf_find_gate(root, rel, scan_cost, gate))
		return false;

	/* The planner has probed for these keys already, and the table may have one. */
	if (gate->has_only_constants && bf_planner_probes(root, rel))
		return false;
	return gate_cost(rel, gate) <= Max(BF_PROBING_FRACTION, 1 - gate->chance) * scan_cost;
}

/*
 * A parameterized bitmap scan may read the whole table for each outer row, and so never wins. But
 * add_path keeps it for its fewer rows, and every join would be tried with it.
 */
static void
drop_parameterized_filter_paths(RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->pathlist)
	{
		Path *path = lfirst(cell);

		if (!bms_equal(PATH_REQ_OUTER(path), rel->lateral_relids) && bf_is_filter_path(path))
			rel->pathlist = foreach_delete_current(rel->pathlist, cell);
	}
}

void
bf_revise_index_paths(PlannerInfo *root, RelOptInfo *rel)
{
	BfGate gate;
	ListCell *cell;

	if (!enable_seqscan || !has_filter_index(root, rel))
		return;
	drop_parameterized_filter_paths(rel);
	if (rel->reloptkind != RELOPT_OTHER_MEMBER_REL)
		return;

	PathSummary paths = summarize_paths(rel);

	if (!paths.are_sequential || !find_worthwhile_gate(root, rel, paths, &gate))
		return;
	foreach(cell, list_concat_copy(rel->pathlist, rel->partial_pathlist))
	{
		Path *path = lfirst(cell);
		Cost run_cost = path->total_cost - path->startup_cost;

		path->total_cost =
			path->startup_cost + Min(gate_cost(rel, &gate) + gate.chance * run_cost, run_cost);
	}
}

/*
 * create_scan_plan takes a scan's quals from baserestrictinfo or indrestrictinfo, and puts the
 * pseudoconstant ones in a gating Result node.
 */
static void
add_gate(PlannerInfo *root, RelOptInfo *rel, Expr *qual)
{
	RestrictInfo *clause = make_simple_restrictinfo(root, qual);
	ListCell *cell;

	Assert(bms_is_empty(clause->clause_relids));
	clause->pseudoconstant = true;
	clause->security_level = root->qual_security_level;
	root->hasPseudoConstantQuals = true;

	/* indrestrictinfo may be the very same List as baserestrictinfo, so each is copied. */
	rel->baserestrictinfo = lappend(list_copy(rel->baserestrictinfo), clause);
	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		index->indrestrictinfo = lappend(list_copy(index->indrestrictinfo), clause);
	}
}

/*
 * A plan that expects a key to be absent has no parallel workers. If the table is large enough for
 * them, the plan should be made again once the key may have arrived. The plan cache discards a
 * transientPlan when TransactionXmin changes, and replanning is cheap beside the scans that it
 * avoids.
 */
static void
expire_plan_after_writes(PlannerInfo *root, RelOptInfo *rel)
{
	AttrNumber no_column = 0;
	double siblings = Max(bf_top_parent(root, rel, &no_column)->nparts, 1);

	if (rel->consider_parallel && rel->pages * siblings >= min_parallel_table_scan_size)
		root->glob->transientPlan = true;
}

void
bf_add_index_gates(PlannerInfo *root)
{
	for (int relid = 1; relid < root->simple_rel_array_size; relid++)
	{
		RelOptInfo *rel = root->simple_rel_array[relid];
		BfGate gate;
		ListCell *cell;

		if (rel == NULL || !has_filter_index(root, rel))
			continue;

		PathSummary paths = summarize_paths(rel);

		if (paths.use_filter && enable_seqscan)
			expire_plan_after_writes(root, rel);
		if (!find_worthwhile_gate(root, rel, paths, &gate))
			continue;

		/* A RestrictInfo may not hold an AND. */
		foreach(cell, make_ands_implicit(gate.qual))
			add_gate(root, rel, lfirst(cell));
	}
}
