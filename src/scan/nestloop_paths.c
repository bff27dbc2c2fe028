#include "scan/nestloop_paths.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "scan/scan_paths.h"

/*
 * Adds a partial NestPath that joins a few filters to a large table. Each process reads all of the
 * filters, and for each of them scans its own pages of the table again (see BfReplay). The planner
 * itself only makes NestPaths whose outer side is the partial one.
 */
static void
add_parallel_join_path(PlannerInfo *root, RelOptInfo *join, RelOptInfo *filters, RelOptInfo *table,
					   JoinType type, JoinPathExtraData *extra)
{
	if (type != JOIN_INNER || extra->inner_unique || !join->consider_parallel ||
		join->reloptkind != RELOPT_JOINREL || !bms_is_empty(join->lateral_relids) ||
		table->reloptkind != RELOPT_BASEREL || table->cheapest_parameterized_paths == NIL)
		return;

	Path *outer = get_cheapest_parallel_safe_total_inner(filters->pathlist);
	ListCell *cell;

	foreach(cell, table->cheapest_parameterized_paths)
	{
		Path *serial = lfirst(cell);
		Relids needed = PATH_REQ_OUTER(serial);

		if (outer == NULL || !bf_is_bloom_scan_path(serial) || needed == NULL ||
			!bms_is_subset(needed, filters->relids) || bf_scan_workers(table, table->pages) == 0)
			continue;

		Path *inner = bf_scan_path(root, table, needed, bf_scan_workers(table, table->pages));
		JoinCostWorkspace costs;

		initial_cost_nestloop(root, &costs, type, outer, inner, extra);

		Path *nestloop = (Path *) create_nestloop_path(root, join, type, &costs, extra, outer,
													   inner, extra->restrictlist, NIL, NULL);
		double rows = clamp_row_est(nestloop->rows / bf_parallel_divisor(inner->parallel_workers));

		nestloop->total_cost -= (nestloop->rows - rows) * nestloop->pathtarget->cost.per_tuple;
		nestloop->rows = rows;
		nestloop->parallel_workers = inner->parallel_workers;
		add_partial_path(join, nestloop);
	}
}

void
bf_revise_inner_sides(PlannerInfo *root, RelOptInfo *join, Path *(*revise)(PlannerInfo *, Path *) )
{
	List *lists[] = {join->pathlist, join->partial_pathlist};
	ListCell *cell;

	for (size_t i = 0; i < lengthof(lists); i++)
	{
		foreach(cell, lists[i])
		{
			JoinPath *nestloop = lfirst(cell);

			if (IsA(nestloop, NestPath))
				nestloop->innerjoinpath = revise(root, nestloop->innerjoinpath);
		}
	}
}

/*
 * A NestLoop projects the columns that it needs, so its inner scan can return whole tuples and skip
 * its own projection. use_physical_tlist arranges that only for the server's scans. Here we return
 * a copy of the path whose `custom_private` asks plan_scan for a physical target list.
 */
static Path *
without_projection(PlannerInfo *root, Path *path)
{
	ListCell *cell;

	if (!bf_is_bloom_scan_path(path) || ((CustomPath *) path)->custom_private != NIL)
		return path;
	foreach(cell, path->pathtarget->exprs)
	{
		if (!IsA(lfirst(cell), Var) || lfirst_node(Var, cell)->varattno <= 0)
			return path;
	}

	CustomPath *whole = memcpy(palloc(sizeof(CustomPath)), path, sizeof(CustomPath));

	whole->custom_private = list_make1_int(true);
	return &whole->path;
}

void
bf_add_scan_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
					   JoinType type, JoinPathExtraData *extra)
{
	add_parallel_join_path(root, join, outer, inner, type, extra);
	bf_revise_inner_sides(root, join, without_projection);
}
