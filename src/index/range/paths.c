/*
 * cost_bitmap_heap_scan turns a selectivity into a number of tuples, and assumes that each lies on
 * a random page. A range index returns whole runs of pages, so that overstates the pages to read by
 * about the number of tuples on a page. The index must report its true selectivity all the same, or
 * BitmapAnd would be misjudged. So the heap scan is costed again here, after the paths are made.
 */
#include "index/range/paths.h"

#include <math.h>

#include "access/genam.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "utils/spccache.h"

#include "index/cost.h"
#include "index/range/cost.h"
#include "index/range/directory.h"
#include "scan/scan_paths.h"

/* The cost of making the range indexes' paths a second time, with a sample. */
#define SECOND_PASS_COST (1000 * cpu_tuple_cost)

void
bf_identify_range_indexes(RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *info = lfirst(cell);

		/* An index that ALTER TABLE has yet to build has no metapage. */
		if (!bf_is_filter_index_info(info) || info->hypothetical || info->pages == 0)
			continue;

		Relation index = index_open(info->indexoid, NoLock);

		if (bf_is_range_index(index))
		{
			info->amcostestimate = bf_range_costestimate;
			info->amoptionalkey = true;
		}
		index_close(index, NoLock);
	}
}

/* The least pages_per_range in a bitmap tree, or 0 if it has any other kind of index. */
static double
run_length(const Path *bitmap)
{
	double least = INFINITY;
	ListCell *cell;

	if (IsA(bitmap, IndexPath))
	{
		const IndexOptInfo *index = ((const IndexPath *) bitmap)->indexinfo;

		return bf_is_range_index_info(index) ? bf_pages_per_range(index) : 0;
	}

	List *children = IsA(bitmap, BitmapAndPath) ? ((const BitmapAndPath *) bitmap)->bitmapquals
												: ((const BitmapOrPath *) bitmap)->bitmapquals;

	foreach(cell, children)
		least = fmin(least, run_length(lfirst(cell)));
	return least;
}

/*
 * Only the first page of each run is a random read, and even that gets cheaper as more of the table
 * is read. The cost is never raised, because add_path may have discarded others in favor of this
 * path. Returns true if it was lowered.
 */
static bool
lower_heap_cost(PlannerInfo *root, Path *path)
{
	if (!IsA(path, BitmapHeapPath))
		return false;

	Path *bitmap = ((BitmapHeapPath *) path)->bitmapqual;
	double pages_per_run = run_length(bitmap);

	if (pages_per_run == 0)
		return false;

	RelOptInfo *rel = path->parent;
	QualCost join_quals = {0};
	Selectivity fraction;
	Cost index_cost;
	double random_cost;
	double sequential_cost;

	cost_bitmap_tree_node(bitmap, &index_cost, &fraction);
	get_tablespace_page_costs(rel->reltablespace, &random_cost, &sequential_cost);
	if (path->param_info != NULL)
		cost_qual_eval(&join_quals, path->param_info->ppi_clauses, root);

	Cost seek_cost = (random_cost - sequential_cost) * (1 - sqrt(fraction));
	Cost page_cost = sequential_cost + seek_cost / pages_per_run;
	Cost tuple_cost = (cpu_tuple_cost + rel->baserestrictcost.per_tuple + join_quals.per_tuple) /
					  bf_parallel_divisor(path->parallel_workers);
	Cost total = path->startup_cost + path->pathtarget->cost.per_tuple * path->rows +
				 fraction * (rel->pages * page_cost + rel->tuples * tuple_cost);

	if (total >= path->total_cost)
		return false;
	path->total_cost = total;
	return true;
}

/* Takes the paths that got cheaper out of `*paths`, and returns them. */
static List *
extract_cheapened_paths(PlannerInfo *root, List **paths)
{
	List *cheapened = NIL;
	ListCell *cell;

	foreach(cell, *paths)
	{
		if (!lower_heap_cost(root, lfirst(cell)))
			continue;
		cheapened = lappend(cheapened, lfirst(cell));
		*paths = foreach_delete_current(*paths, cell);
	}
	return cheapened;
}

static void
add_paths(RelOptInfo *rel, List *paths, List *partial_paths)
{
	ListCell *cell;

	foreach(cell, paths)
		add_path(rel, lfirst(cell));
	foreach(cell, partial_paths)
		add_partial_path(rel, lfirst(cell));
}

/*
 * Is even the best unparameterized path so expensive that a second pass costs little beside it? If
 * no path is one of the server's own scans, another extension has replaced them, and may keep rows
 * outside the heap. Then no path may be added.
 */
static bool
deserves_second_pass(RelOptInfo *rel)
{
	bool reads_heap = false;
	ListCell *cell;

	foreach(cell, rel->pathlist)
	{
		Path *path = lfirst(cell);

		if (bms_equal(PATH_REQ_OUTER(path), rel->lateral_relids) &&
			BF_PROBING_FRACTION * path->total_cost < SECOND_PASS_COST)
			return false;
		reads_heap |=
			path->pathtype == T_SeqScan || IsA(path, IndexPath) || IsA(path, BitmapHeapPath);
	}
	return reads_heap;
}

/*
 * At its overstated cost, a range index may have lost to another index, in choose_bitmap_and or in
 * add_path. So this makes the paths that there would be with the range indexes alone.
 */
static void
add_range_only_paths(PlannerInfo *root, RelOptInfo *rel, List *range_indexes)
{
	List *indexes = rel->indexlist;
	List *old_paths = rel->pathlist;
	List *old_partial_paths = rel->partial_pathlist;
	ListCell *cell;

	rel->indexlist = range_indexes;
	rel->pathlist = rel->partial_pathlist = NIL;
	create_index_paths(root, rel);

	List *paths = rel->pathlist;
	List *partial_paths = rel->partial_pathlist;

	rel->indexlist = indexes;
	rel->pathlist = old_paths;
	rel->partial_pathlist = old_partial_paths;
	foreach(cell, list_concat_copy(paths, partial_paths))
		lower_heap_cost(root, lfirst(cell));
	add_paths(rel, paths, partial_paths);
}

void
bf_revise_range_paths(PlannerInfo *root, RelOptInfo *rel)
{
	List *range_indexes = NIL;
	ListCell *cell;

	foreach(cell, rel->indexlist)
	{
		if (bf_is_range_index_info(lfirst(cell)))
			range_indexes = lappend(range_indexes, lfirst(cell));
	}
	if (range_indexes == NIL)
		return;

	List *paths = extract_cheapened_paths(root, &rel->pathlist);

	add_paths(rel, paths, extract_cheapened_paths(root, &rel->partial_pathlist));
	if (list_length(range_indexes) < list_length(rel->indexlist) && deserves_second_pass(rel) &&
		bf_has_rival_index(root, rel))
		add_range_only_paths(root, rel, range_indexes);
}
