#include "join/costed_paths.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"

#include "common/guc.h"
#include "common/plan_tree.h"
#include "join/estimates.h"
#include "join/expected_filters.h"
#include "join/lookup_costs.h"
#include "join/replanning.h"
#include "scan/condition_filter.h"
#include "scan/scan_paths.h"

#define MIN_PAGES 32

/*
 * No path is offered if lookups should take less than this fraction of the scan's time. Closer
 * calls are left to the planner, which also knows the joins above.
 */
#define LOOKUP_ADVANTAGE 0.5

/* The estimates are too rough to plan the join above for fewer rows than this. */
#define MIN_ROWS 500

static Path *
filtered_scan_path(PlannerInfo *root, RelOptInfo *table, BfExpectedFilters filters, int workers)
{
	Path *path = create_seqscan_path(root, table, NULL, workers);
	double divisor = bf_parallel_divisor(workers);
	List *conditions = extract_actual_clauses(table->baserestrictinfo, false);
	List *batched = bf_batched_clauses(conditions, table->relid);
	QualCost qual;

	if (batched == NIL && filters.selectivity == 1)
		return NULL;

	List *unbatched = list_difference_ptr(conditions, batched);

	cost_qual_eval(&qual, unbatched, root);

	double deformed = filters.selectivity *
					  (unbatched == NIL ? table->rows
										: table->tuples * clauselist_selectivity(root, batched,
																				 (int) table->relid,
																				 JOIN_INNER, NULL));

	path->rows =
		clamp_row_est(Max(table->rows * filters.selectivity, Min(table->rows, MIN_ROWS)) / divisor);
	path->startup_cost += filters.cost;
	path->total_cost = path->startup_cost + bf_page_scan_cost(table, divisor) +
					   (cpu_tuple_cost + qual.per_tuple) * deformed / divisor +
					   path->pathtarget->cost.per_tuple * path->rows;

	/* Under a LIMIT, the plan could otherwise seem too cheap for the filters that it counts on. */
	path->startup_cost = Max(path->startup_cost, BF_MIN_PLAN_COST);
	path->total_cost = Max(path->total_cost, path->startup_cost);
	return path;
}

/* The planner overprices lookups whose rows lie together, and would give them up for our path. */
static bool
has_faster_lookups(const RelOptInfo *table, const BfExpectedFilters *filters)
{
	double limit = LOOKUP_ADVANTAGE * bf_page_scan_nanoseconds(table);
	ListCell *cell;

	foreach(cell, filters->members)
	{
		const BfExpectedFilter *filter = lfirst(cell);

		if (bf_lookups_take_less(limit, table, filter->source, filter->key_count,
								 table->tuples * filter->selectivity))
			return true;
	}
	return false;
}

void
bf_add_filtered_scan_paths(PlannerInfo *root, RelOptInfo *table)
{
	/*
	 * Under SERIALIZABLE there are no key scans, and a sequential scan locks more than lookups do.
	 */
	if (bf_join_filters != BF_JOIN_FILTERS_ON || !bf_is_worth_scanning_pages(table) ||
		table->pages < MIN_PAGES || !enable_seqscan || bf_may_be_serializable() ||
		root->hasLateralRTEs || bms_membership(root->all_baserels) != BMS_MULTIPLE)
		return;

	/* A scan that an index already answers quickly is spared the search for filters. */
	if (table->pathlist == NIL ||
		(((Path *) linitial(table->pathlist))->param_info == NULL &&
		 ((Path *) linitial(table->pathlist))->total_cost < bf_page_scan_cost(table, 1)))
		return;

	RelOptInfo *whole = table->top_parent_relids != NULL
							? find_base_rel(root, bms_singleton_member(table->top_parent_relids))
							: table;
	const BfExpectedFilters *expected = bf_expected_filters(root, whole);

	if (expected == NULL || bf_has_current_of(table) ||
		!bf_has_only_plain_paths(table, table->relids) || !bf_can_scan_pages(root, table) ||
		has_faster_lookups(table, expected))
		return;

	BfExpectedFilters filters = *expected;
	int workers = bf_scan_workers(table, table->pages);

	filters.cost *= table->rows / Max(whole->rows, 1);

	Path *serial = filtered_scan_path(root, table, filters, 0);

	if (serial == NULL)
		return;
	bf_note_costed_path();
	add_path(table, serial);
	if (workers > 0)
		add_partial_path(table, filtered_scan_path(root, table, filters, workers));
}
