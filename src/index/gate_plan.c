/*
 * Decides which scans get a gate, and adds it. A gate is added after all paths of its query level
 * have been made, so it changes no choice of scan or join. There is one exception: the sequential
 * scans of partitions get cheaper if the statistics show that even the most common key is in few of
 * them. That spares such a lookup parallel workers and JIT compilation, and gets it a generic plan.
 */
#include "index/gate.h"

#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"

#include "index/cost.h"

/* Planning and starting one call and its Result node, and passing a row through that node. */
#define GATE_CALL_COST (150 * cpu_tuple_cost)
#define GATE_ROW_COST (0.25 * cpu_tuple_cost)

/* Fetching a row through an index, if its page is in shared buffers. */
#define CACHED_FETCH_COST (10 * cpu_tuple_cost)

/* What the paths of a table have in common. */
typedef struct Scans
{
	Cost least_cost;
	bool are_plain; /* All read the heap by the server's own scan nodes. */
	bool are_sequential;
	bool use_filter; /* One is a bitmap scan of a filter, which needs no gate. */
} Scans;

static bool
has_filter_index(PlannerInfo *root, RelOptInfo *table)
{
	ListCell *cell;

	foreach(cell, table->indexlist)
	{
		if (bf_is_filter_index_info(lfirst(cell)))
			return !planner_rt_fetch(table->relid, root)->inh;
	}
	return false;
}

/* The paths of a query's only table come to include the nodes above its scan. */
static Path *
scan_beneath(Path *path)
{
	switch (nodeTag(path))
	{
		case T_ProjectionPath:
			return scan_beneath(((ProjectionPath *) path)->subpath);
		case T_ProjectSetPath:
			return scan_beneath(((ProjectSetPath *) path)->subpath);
		case T_GatherPath:
			return scan_beneath(((GatherPath *) path)->subpath);
		case T_GatherMergePath:
			return scan_beneath(((GatherMergePath *) path)->subpath);
		case T_SortPath:
		case T_IncrementalSortPath:
			return scan_beneath(((SortPath *) path)->subpath);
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
static Scans
describe_scans(RelOptInfo *table)
{
	Scans scans = {
		.least_cost = bf_seq_scan_cost(table),
		.are_plain = table->pathlist != NIL,
		.are_sequential = true,
	};
	ListCell *cell;

	foreach(cell, list_concat_copy(table->pathlist, table->partial_pathlist))
	{
		Path *path = scan_beneath(lfirst(cell));

		if (path->pathtype == T_SeqScan)
			continue;
		if (IsA(path, IndexPath) || IsA(path, BitmapHeapPath))
			scans.least_cost = Min(scans.least_cost, cached_scan_cost(path));
		else
			scans.are_plain = false;
		scans.are_sequential = false;
		scans.use_filter |= bf_is_filter_path(path);
	}
	return scans;
}

/* The fraction of a scan that is run before a LIMIT or an EXISTS is satisfied. */
static double
fraction_scanned(PlannerInfo *root, RelOptInfo *table)
{
	double wanted = root->limit_tuples > 0 ? root->limit_tuples : root->tuple_fraction;

	return wanted >= 1 ? Min(wanted / Max(table->rows, 1), 1) : 1;
}

static Cost
gate_cost(RelOptInfo *table, const BfGate *gate)
{
	return gate->calls * GATE_CALL_COST + table->rows * GATE_ROW_COST;
}

/* A gate must cost little beside the scan, or else pay for itself even for the most common key. */
static bool
find_worthwhile_gate(PlannerInfo *root, RelOptInfo *table, Scans scans, BfGate *gate)
{
	double fraction = fraction_scanned(root, table);
	Cost scan_cost = scans.least_cost * fraction;

	if (!enable_bitmapscan || !scans.are_plain || scans.use_filter ||
		!bf_is_worth_probing(scan_cost) || !bf_find_gate(root, table, scan_cost, gate))
		return false;

	/* The planner has probed for these keys already, and the table may have one. */
	if (gate->has_only_constants && bf_planner_probes(root, table))
		return false;
	return gate_cost(table, gate) <= Max(BF_PROBING_FRACTION, 1 - gate->chance) * scan_cost;
}

/*
 * A parameterized bitmap scan may read the whole table for each outer row, and so never wins. But
 * add_path keeps it for its fewer rows, and every join would be tried with it.
 */
static void
drop_parameterized_filter_paths(RelOptInfo *table)
{
	ListCell *cell;

	foreach(cell, table->pathlist)
	{
		Path *path = lfirst(cell);

		if (!bms_equal(PATH_REQ_OUTER(path), table->lateral_relids) && bf_is_filter_path(path))
			table->pathlist = foreach_delete_current(table->pathlist, cell);
	}
}

void
bf_revise_index_paths(PlannerInfo *root, RelOptInfo *table)
{
	BfGate gate;
	ListCell *cell;

	if (!enable_seqscan || !has_filter_index(root, table))
		return;
	drop_parameterized_filter_paths(table);
	if (table->reloptkind != RELOPT_OTHER_MEMBER_REL)
		return;

	Scans scans = describe_scans(table);

	if (!scans.are_sequential || !find_worthwhile_gate(root, table, scans, &gate))
		return;
	foreach(cell, list_concat_copy(table->pathlist, table->partial_pathlist))
	{
		Path *path = lfirst(cell);
		Cost run_cost = path->total_cost - path->startup_cost;

		path->total_cost =
			path->startup_cost + Min(gate_cost(table, &gate) + gate.chance * run_cost, run_cost);
	}
}

/* create_scan_plan makes a Result node of the pseudoconstant clauses in these lists. */
static void
add_gate(PlannerInfo *root, RelOptInfo *table, Expr *qual)
{
	RestrictInfo *clause = make_simple_restrictinfo(root, qual);
	ListCell *cell;

	Assert(bms_is_empty(clause->clause_relids));
	clause->pseudoconstant = true;
	clause->security_level = root->qual_security_level;
	root->hasPseudoConstantQuals = true;

	/* The lists may be one and the same. */
	table->baserestrictinfo = lappend(list_copy(table->baserestrictinfo), clause);
	foreach(cell, table->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		index->indrestrictinfo = lappend(list_copy(index->indrestrictinfo), clause);
	}
}

/*
 * A plan that counts on the absence of a key has no parallel workers, and should not outlive that
 * absence if the table is large enough for them. A transient plan is made again once the oldest
 * running transaction has changed, which takes little time beside the scans that it avoids.
 */
static void
expire_plan_after_writes(PlannerInfo *root, RelOptInfo *table)
{
	AttrNumber no_column = 0;
	double siblings = Max(bf_top_parent(root, table, &no_column)->nparts, 1);

	if (table->consider_parallel && table->pages * siblings >= min_parallel_table_scan_size)
		root->glob->transientPlan = true;
}

void
bf_add_index_gates(PlannerInfo *root)
{
	for (int relid = 1; relid < root->simple_rel_array_size; relid++)
	{
		RelOptInfo *table = root->simple_rel_array[relid];
		BfGate gate;
		ListCell *cell;

		if (table == NULL || !has_filter_index(root, table))
			continue;

		Scans scans = describe_scans(table);

		if (scans.use_filter && enable_seqscan)
			expire_plan_after_writes(root, table);
		if (!find_worthwhile_gate(root, table, scans, &gate))
			continue;

		/* A RestrictInfo may not hold an AND. */
		foreach(cell, make_ands_implicit(gate.qual))
			add_gate(root, table, lfirst(cell));
	}
}
