#include "scan/scan_paths.h"

#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"

#include "common/guc.h"
#include "common/plain_scan.h"
#include "scan/dropped_rows.h"
#include "scan/probe_clause.h"
#include "scan/scan_node.h"

/* The fraction of cpu_tuple_cost that a tuple costs if a filter drops it before it is deformed. */
#define DROPPED_TUPLE_COST_FRACTION 0.25

/* The fraction of its usual cost that a probe has in a batch. */
#define BATCHED_PROBE_COST_FRACTION 0.3

/* Planning and starting the node cost as much as this many rows of a plain scan. */
#define STARTUP_ROWS 150

/* May the clause be tested first, with a filter that is computed once for the scan? */
static bool
is_batch_probe(PlannerInfo *root, RelOptInfo *table, RestrictInfo *clause)
{
	BfProbeClause probe;

	if (clause->pseudoconstant || !bf_match_probe_clause(clause->clause, table->relid, &probe))
		return false;

	Node *filter = (Node *) probe.call.filter;

	return restriction_is_securely_promotable(clause, table) &&
		   !bms_is_member((int) table->relid, pull_varnos(root, filter)) &&
		   !contain_volatile_functions(filter) && !contain_subplans(filter);
}

static List *
batch_probes(PlannerInfo *root, RelOptInfo *table, List *clauses)
{
	List *probes = NIL;
	ListCell *cell;

	foreach(cell, clauses)
	{
		if (is_batch_probe(root, table, lfirst(cell)))
			probes = lappend(probes, lfirst(cell));
	}
	return probes;
}

static Selectivity
selectivity_of(PlannerInfo *root, RelOptInfo *table, List *clauses)
{
	Selectivity selectivity = 1;
	ListCell *cell;

	foreach(cell, clauses)
	{
		/* With a varRelid of 0, a restriction clause reuses its cached selectivity. */
		bool is_local = list_member_ptr(table->baserestrictinfo, lfirst(cell));

		selectivity *= clause_selectivity(root, lfirst(cell), is_local ? 0 : (int) table->relid,
										  JOIN_INNER, NULL);
	}
	return selectivity;
}

static Plan *
plan_scan(PlannerInfo *root, RelOptInfo *table, CustomPath *path, List *targets, List *clauses,
		  List *children)
{
	List *conditions = NIL;
	List *others = NIL;
	List *probes = NIL;
	Selectivity *selectivities = palloc(list_length(clauses) * sizeof(Selectivity));
	ListCell *cell;

	foreach(cell, clauses)
	{
		RestrictInfo *clause = lfirst(cell);
		int position = list_length(conditions);
		int rank = 0;

		if (clause->pseudoconstant)
			continue;
		conditions = lappend(conditions, clause->clause);
		if (!is_batch_probe(root, table, clause))
		{
			others = lappend(others, clause->clause);
			continue;
		}
		selectivities[position] = selectivity_of(root, table, list_make1(clause));
		while (rank < list_length(probes) &&
			   selectivities[list_nth_int(probes, rank)] <= selectivities[position])
			rank++;
		probes = list_insert_nth_int(probes, rank, position);
	}

	BfScanPlan details = {.probes = probes,
						  .replays = path->path.parallel_aware && path->path.param_info != NULL,
						  .passing_fraction = 1};
	CustomScan *plan = bf_new_scan_plan(table->relid, &details);

	/* See without_projection in nestloop_paths.c. */
	List *whole_row = path->custom_private != NIL ? build_physical_tlist(root, table) : NIL;

	plan->scan.plan.targetlist = whole_row != NIL ? whole_row : targets;
	plan->scan.plan.qual = others;
	plan->custom_exprs = conditions;
	foreach(cell, probes)
		bf_expect_fewer_rows(&plan->scan.plan, selectivities[lfirst_int(cell)]);
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = "Bloom Scan",
											   .PlanCustomPath = plan_scan};

bool
bf_is_bloom_scan_path(const Path *path)
{
	return IsA(path, CustomPath) && ((const CustomPath *) path)->methods == &path_methods;
}

double
bf_parallel_divisor(int workers)
{
	if (workers == 0)
		return 1;
	return workers + (parallel_leader_participation ? Max(1 - 0.3 * workers, 0) : 0);
}

/* The cost is a SeqScan's less what batching saves, so enable_seqscan applies to this path too. */
Path *
bf_scan_path(PlannerInfo *root, RelOptInfo *table, Relids outer, int workers)
{
	CustomPath *custom = makeNode(CustomPath);
	Path *path = &custom->path;

	*path = *create_seqscan_path(root, table, outer, workers);
	path->type = T_CustomPath;
	path->pathtype = T_CustomScan;
	custom->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN | CUSTOMPATH_SUPPORT_PROJECTION;
	custom->methods = &path_methods;

	List *clauses = list_concat_copy(
		table->baserestrictinfo, path->param_info != NULL ? path->param_info->ppi_clauses : NIL);
	List *probes = batch_probes(root, table, clauses);
	QualCost all, probing;

	cost_qual_eval(&all, clauses, root);
	cost_qual_eval(&probing, probes, root);

	Cost saved_by_dropping =
		(1 - DROPPED_TUPLE_COST_FRACTION) * cpu_tuple_cost + all.per_tuple - probing.per_tuple;
	Cost saved = (1 - selectivity_of(root, table, probes)) * saved_by_dropping +
				 (1 - BATCHED_PROBE_COST_FRACTION) * probing.per_tuple;

	path->startup_cost += STARTUP_ROWS * cpu_tuple_cost;
	path->total_cost +=
		STARTUP_ROWS * cpu_tuple_cost - saved * table->tuples / bf_parallel_divisor(workers);
	return path;
}

bool
bf_is_worth_scanning_pages(RelOptInfo *table)
{
	return bf_enable_scan && IS_SIMPLE_REL(table) && table->tuples > STARTUP_ROWS &&
		   !IS_DUMMY_REL(table);
}

bool
bf_can_scan_pages(PlannerInfo *root, RelOptInfo *table)
{
	RangeTblEntry *entry = planner_rt_fetch(table->relid, root);

	return entry->rtekind == RTE_RELATION && !entry->inh && entry->tablesample == NULL &&
		   bf_is_heap(entry->relid) && bf_plain_scan_finds_rows(entry->relid);
}

static bool add_scanned_relids(Path *path, Relids *scanned);

static bool
add_all_scanned_relids(List *paths, Relids *scanned)
{
	ListCell *cell;

	foreach(cell, paths)
	{
		if (!add_scanned_relids(lfirst(cell), scanned))
			return false;
	}
	return true;
}

/* Adds the relations that the path scans. False if it has a node that might yield other rows. */
static bool
add_scanned_relids(Path *path, Relids *scanned)
{
	check_stack_depth();
	switch (nodeTag(path))
	{
		case T_AppendPath:
			return add_all_scanned_relids(((AppendPath *) path)->subpaths, scanned);
		case T_MergeAppendPath:
			return add_all_scanned_relids(((MergeAppendPath *) path)->subpaths, scanned);
		case T_GatherPath:
			return add_scanned_relids(((GatherPath *) path)->subpath, scanned);
		case T_GatherMergePath:
			return add_scanned_relids(((GatherMergePath *) path)->subpath, scanned);
		case T_ProjectionPath:
			return add_scanned_relids(((ProjectionPath *) path)->subpath, scanned);
		case T_SortPath:
		case T_IncrementalSortPath:
			return add_scanned_relids(((SortPath *) path)->subpath, scanned);
		case T_IndexPath:
		case T_BitmapHeapPath:
		case T_TidPath:
		case T_TidRangePath:
			break;
		default:
			if (path->pathtype != T_SeqScan && !bf_is_bloom_scan_path(path))
				return false;
	}
	*scanned = bms_add_member(*scanned, (int) path->parent->relid);
	return true;
}

bool
bf_has_only_plain_paths(RelOptInfo *table, Relids heaps)
{
	ListCell *cell;

	foreach(cell, list_concat_copy(table->pathlist, table->partial_pathlist))
	{
		Relids scanned = NULL;

		if (!add_scanned_relids(lfirst(cell), &scanned) || !bms_equal(scanned, heaps))
			return false;
		bms_free(scanned);
	}
	return table->pathlist != NIL;
}

int
bf_scan_workers(RelOptInfo *table, double pages)
{
	if (!table->consider_parallel || !bms_is_empty(table->lateral_relids))
		return 0;
	return compute_parallel_worker(table, pages, -1, max_parallel_workers_per_gather);
}

/*
 * Lists the required outer relids of the parameterized paths that are worth making: one set for
 * each join clause that is a probe, and the union of those.
 */
static List *
filter_suppliers(PlannerInfo *root, RelOptInfo *table)
{
	List *suppliers = NIL;
	Relids all = NULL;
	ListCell *cell;

	foreach(cell, table->joininfo)
	{
		RestrictInfo *clause = lfirst(cell);

		if (!is_batch_probe(root, table, clause) || !join_clause_is_movable_to(clause, table))
			continue;

		Relids outer =
			bms_difference(bms_union(clause->clause_relids, table->lateral_relids), table->relids);

		if (bms_is_empty(outer))
			continue;
		suppliers = lappend(suppliers, outer);
		all = bms_union(all, outer);
	}
	return list_length(suppliers) > 1 ? lappend(suppliers, all) : suppliers;
}

bool
bf_has_current_of(RelOptInfo *table)
{
	ListCell *cell;

	foreach(cell, table->baserestrictinfo)
	{
		if (IsA(lfirst_node(RestrictInfo, cell)->clause, CurrentOfExpr))
			return true;
	}
	return false;
}

void
bf_add_scan_paths(PlannerInfo *root, RelOptInfo *table)
{
	if (!bf_is_worth_scanning_pages(table))
		return;

	/* Most queries have no probe, and are spared a look at the table. */
	bool has_probes = batch_probes(root, table, table->baserestrictinfo) != NIL;
	List *suppliers = filter_suppliers(root, table);
	ListCell *cell;

	if ((!has_probes && suppliers == NIL) || bf_has_current_of(table) ||
		!bf_has_only_plain_paths(table, table->relids) || !bf_can_scan_pages(root, table))
		return;
	if (has_probes)
	{
		int workers = bf_scan_workers(table, table->pages);

		add_path(table, bf_scan_path(root, table, table->lateral_relids, 0));
		if (workers > 0)
			add_partial_path(table, bf_scan_path(root, table, NULL, workers));
	}
	foreach(cell, suppliers)
		add_path(table, bf_scan_path(root, table, lfirst(cell), 0));
}
