#include "join/costed_paths.h"

#include "access/xact.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/memutils.h"

#include "common/guc.h"
#include "common/plan_tree.h"
#include "join/estimates.h"
#include "join/lookup_costs.h"
#include "join/plan_changes.h"
#include "join/replanning.h"
#include "scan/column.h"
#include "scan/condition_filter.h"
#include "scan/scan_paths.h"

#define MIN_PAGES 32

/* Filters pass along at most this many joins. */
#define MAX_CHAIN 3

/* What dropping a row early should save, in nanoseconds. The plan is not known yet. */
#define ROW_SAVING 300

/*
 * The price of a batched scan, as fractions of random_page_cost for each page and of cpu_tuple_cost
 * for each tuple. Its time follows the number of tuples more than that of pages. The two are fitted
 * so that the scan wins against index lookups about where it does on cached tables.
 */
#define PAGE_FACTOR 0.3
#define TUPLE_FACTOR 0.9

/*
 * No path is offered if lookups should take less than this fraction of the scan's time. Closer
 * calls are left to the planner, which also knows the joins above.
 */
#define LOOKUP_ADVANTAGE 0.5

/* The estimates are too rough to plan the join above for fewer rows than this. */
#define MIN_ROWS 500

/* The filter that a smaller table could supply. */
typedef struct Filter
{
	const RelOptInfo *source;
	double key_count;
	double selectivity; /* the fraction of rows that pass */
	Cost cost; /* of its key scan, and of those that narrow it */
	double nanoseconds; /* likewise */
} Filter;

/* The filters on one table, and what they add up to. */
typedef struct Filters
{
	List *members;
	double selectivity;
	Cost cost;
	double nanoseconds;
} Filters;

/*
 * The rival is an index scan, whose pages the planner prices at random_page_cost even if they are
 * cached. Pricing ours at seq_page_cost would replace cached lookups with a slower scan.
 */
static Cost
page_scan_cost(const RelOptInfo *table, double divisor)
{
	Cost testing = table->tuples * TUPLE_FACTOR * cpu_tuple_cost;

	/*
	 * The scan mostly waits for memory, so workers gain it little. They get enough credit to be
	 * chosen over our serial path, and no more, or they would displace serial lookups that are
	 * faster.
	 */
	return table->pages * PAGE_FACTOR * random_page_cost + testing -
		   Min(testing - testing / divisor, 2 * parallel_setup_cost);
}

/* Returns the member if it is a column of a table that no outer join makes NULL. */
static Var *
column_of(const EquivalenceMember *member)
{
	Var *column = (Var *) bf_without_relabeling(member->em_expr);

	if (member->em_is_child || !IsA(column, Var) || column->varattno <= 0)
		return NULL;
#if PG_VERSION_NUM >= 160000
	if (!bms_is_empty(column->varnullingrels))
		return NULL;
#endif
	return column;
}

static Var *
column_in_class(const EquivalenceClass *class, Index relid)
{
	ListCell *cell;

	foreach(cell, class->ec_members)
	{
		Var *column = column_of(lfirst(cell));

		if (column != NULL && (Index) column->varno == relid)
			return column;
	}
	return NULL;
}

static List *
constant_conditions(const RelOptInfo *table)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, extract_actual_clauses(table->baserestrictinfo, false))
	{
		if (!bf_uses_executor_state(lfirst(cell)))
			conditions = lappend(conditions, lfirst(cell));
	}
	return conditions;
}

static Filters estimate_filters(PlannerInfo *root, RelOptInfo *table, Relids visited,
								const EquivalenceClass *used, double budget);

/* Returns NULL unless a filter of `key`, in a smaller table, would remove many rows of `table`. */
static Filter *
estimate_filter(PlannerInfo *root, RelOptInfo *table, Var *column, Var *key, Relids visited,
				const EquivalenceClass *class)
{
	RelOptInfo *source = find_base_rel(root, (int) key->varno);
	RangeTblEntry *entry = planner_rt_fetch(source->relid, root);

	if (source->reloptkind != RELOPT_BASEREL || entry->rtekind != RTE_RELATION || entry->inh ||
		source->tuples > table->tuples)
		return NULL;

	List *conditions = constant_conditions(source);
	Filters inputs =
		estimate_filters(root, source, visited, class, bf_page_scan_nanoseconds(source));

	if (conditions == NIL && inputs.selectivity == 1)
		return NULL;

	BfKeyEstimate keys = bf_estimate_keys(root, source, conditions, list_make1(key));
	Filter *filter = palloc(sizeof(Filter));

	keys.rows *= inputs.selectivity;
	*filter = (Filter){.source = source,
					   .key_count = keys.rows,
					   .selectivity = bf_filter_selectivity(root, table, list_make1(column), &keys),
					   .cost = inputs.cost + page_scan_cost(source, 1) * keys.nanoseconds /
												 bf_page_scan_nanoseconds(source),
					   .nanoseconds = inputs.nanoseconds + keys.nanoseconds};
	return filter->selectivity <= BF_MAX_USEFUL_SELECTIVITY && bf_can_scan_pages(root, source)
			   ? filter
			   : NULL;
}

static int
compare_costs(const ListCell *a, const ListCell *b)
{
	double difference = ((Filter *) lfirst(a))->nanoseconds - ((Filter *) lfirst(b))->nanoseconds;

	return (difference > 0) - (difference < 0);
}

/* Returns the strongest filter for each of the table's equivalence classes, the cheapest first. */
static List *
candidate_filters(PlannerInfo *root, RelOptInfo *table, Relids visited,
				  const EquivalenceClass *used)
{
	List *candidates = NIL;
	ListCell *cell;

	for (int i = -1; (i = bms_next_member(table->eclass_indexes, i)) >= 0;)
	{
		const EquivalenceClass *class = list_nth(root->eq_classes, i);
		Var *column = column_in_class(class, table->relid);
		Filter *best = NULL;

		if (class == used || column == NULL || class->ec_has_const || class->ec_has_volatile ||
			class->ec_broken)
			continue;
		foreach(cell, class->ec_members)
		{
			Var *key = column_of(lfirst(cell));
			Filter *filter = key != NULL && !bms_is_member((int) key->varno, visited)
								 ? estimate_filter(root, table, column, key, visited, class)
								 : NULL;

			if (filter != NULL && (best == NULL || filter->selectivity < best->selectivity))
				best = filter;
		}
		if (best != NULL)
			candidates = lappend(candidates, best);
	}
	list_sort(candidates, compare_costs);
	return candidates;
}

/*
 * These are the filters that key_scans.c should choose. For the query's own scan, `budget` is 0 and
 * each must pay for itself. For a key scan, each may cost as much as `budget`.
 */
static Filters
estimate_filters(PlannerInfo *root, RelOptInfo *table, Relids visited, const EquivalenceClass *used,
				 double budget)
{
	Filters all = {.selectivity = 1};
	ListCell *cell;

	if (bms_num_members(visited) >= MAX_CHAIN + 1)
		return all;
	foreach(cell, candidate_filters(root, table,
									bms_add_member(bms_copy(visited), (int) table->relid), used))
	{
		const Filter *filter = lfirst(cell);
		double saved = table->rows * all.selectivity * (1 - filter->selectivity) * ROW_SAVING;

		if (filter->nanoseconds >
			(budget > 0 ? Max(budget, BF_NEGLIGIBLE_NANOSECONDS) : saved / BF_MIN_GAIN))
			continue;
		all.members = lappend(all.members, lfirst(cell));
		all.selectivity *= filter->selectivity;
		all.cost += filter->cost;
		all.nanoseconds += filter->nanoseconds;
	}
	return all;
}

/* What holds for all partitions of a table. */
typedef struct TableFilters
{
	const RelOptInfo *table;
	bool may_change_plan;
	Filters filters;
	MemoryContextCallback on_reset;
} TableFilters;

/* The planner takes a table's partitions one after another, so only the last is remembered. */
static const TableFilters *last_filters;

static void
forget_filters(void *unused)
{
	last_filters = NULL;
}

static const TableFilters *
filters_of(PlannerInfo *root, RelOptInfo *table)
{
	if (last_filters != NULL && last_filters->table == table)
		return last_filters;

	TableFilters *known = MemoryContextAlloc(GetMemoryChunkContext(table), sizeof(TableFilters));

	*known = (TableFilters){.table = table,
							.may_change_plan = bf_may_change_plan(root),
							.on_reset.func = forget_filters};
	if (known->may_change_plan)
		known->filters = estimate_filters(root, table, NULL, NULL, 0);
	MemoryContextRegisterResetCallback(GetMemoryChunkContext(table), &known->on_reset);
	return last_filters = known;
}

static Path *
filtered_scan_path(PlannerInfo *root, RelOptInfo *table, Filters filters, int workers)
{
	Path *path = create_seqscan_path(root, table, NULL, workers);
	double divisor = bf_parallel_divisor(workers);
	List *conditions = extract_actual_clauses(table->baserestrictinfo, false);
	List *batched = NIL;
	ListCell *filter, *position;
	QualCost qual;

	foreach(filter, bf_choose_batched_conditions(conditions, table->relid, false))
	{
		foreach(position, (List *) lfirst(filter))
			batched = lappend(batched, list_nth(conditions, lfirst_int(position)));
	}
	if (batched == NIL && filters.selectivity == 1)
		return NULL;

	List *unbatched = list_difference_ptr(conditions, batched);

	cost_qual_eval(&qual, unbatched, root);

	double formed = filters.selectivity *
					(unbatched == NIL
						 ? table->rows
						 : table->tuples * clauselist_selectivity(root, batched, (int) table->relid,
																  JOIN_INNER, NULL));

	path->rows =
		clamp_row_est(Max(table->rows * filters.selectivity, Min(table->rows, MIN_ROWS)) / divisor);
	path->startup_cost += filters.cost;
	path->total_cost = path->startup_cost + page_scan_cost(table, divisor) +
					   (cpu_tuple_cost + qual.per_tuple) * formed / divisor +
					   path->pathtarget->cost.per_tuple * path->rows;

	/* Under a LIMIT, the plan could otherwise seem too cheap for the filters that it counts on. */
	path->startup_cost = Max(path->startup_cost, BF_MIN_PLAN_COST);
	path->total_cost = Max(path->total_cost, path->startup_cost);
	return path;
}

/* The planner overprices lookups whose rows lie together, and would give them up for our path. */
static bool
has_faster_lookups(const RelOptInfo *table, const Filters *filters)
{
	double limit = LOOKUP_ADVANTAGE * bf_page_scan_nanoseconds(table);
	ListCell *cell;

	foreach(cell, filters->members)
	{
		const Filter *filter = lfirst(cell);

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
		table->pages < MIN_PAGES || !enable_seqscan || IsolationIsSerializable() ||
		root->hasLateralRTEs || bms_membership(root->all_baserels) != BMS_MULTIPLE)
		return;

	/* A scan that an index already answers quickly is spared the search for filters. */
	if (table->pathlist == NIL ||
		(((Path *) linitial(table->pathlist))->param_info == NULL &&
		 ((Path *) linitial(table->pathlist))->total_cost < page_scan_cost(table, 1)))
		return;

	RelOptInfo *whole = table->top_parent_relids != NULL
							? find_base_rel(root, bms_singleton_member(table->top_parent_relids))
							: table;
	const TableFilters *known = filters_of(root, whole);

	if (!known->may_change_plan || bf_has_current_of(table) ||
		!bf_has_only_plain_paths(table, table->relids) || !bf_can_scan_pages(root, table) ||
		has_faster_lookups(table, &known->filters))
		return;

	Filters filters = known->filters;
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
