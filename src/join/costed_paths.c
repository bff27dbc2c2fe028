#include "join/costed_paths.h"

#include "access/xact.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/memutils.h"
#include "utils/plancache.h"

#include "common/guc.h"
#include "common/plan_tree.h"
#include "join/estimates.h"
#include "planner/infallible.h"
#include "scan/column.h"
#include "scan/condition_filter.h"
#include "scan/scan_paths.h"

#define MIN_PAGES 32

/* Filters pass along at most this many joins. */
#define MAX_CHAIN 3

/* What dropping a row early should save, in nanoseconds. The plan is not known yet. */
#define ROW_SAVING 300

/*
 * Reading a cached page in a batch, against visiting it for an index scan's tuples; and testing a
 * row in a batch, against returning it from a scan.
 */
#define PAGE_SHARE 0.75
#define BATCHED_ROW_SHARE 0.15

/* The estimates are too rough to plan the join above for fewer rows than this. */
#define MIN_ROWS 500

/* What some filters on one table add up to. */
typedef struct Filters
{
	double share;
	Cost cost; /* of their key scans */
	double nanoseconds;
} Filters;

/*
 * The rival is an index scan, whose pages the planner prices at random_page_cost even if they are
 * cached. Pricing ours at seq_page_cost would replace cached lookups with a slower scan.
 */
static Cost
page_scan_cost(const RelOptInfo *table, double divisor)
{
	Cost testing = table->tuples * BATCHED_ROW_SHARE * cpu_tuple_cost;

	/*
	 * The scan mostly waits for memory, so workers gain it little. They get enough credit to be
	 * chosen over our serial path, and no more, or they would displace serial lookups that are
	 * faster.
	 */
	return table->pages * PAGE_SHARE * random_page_cost + testing -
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
static Filters *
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

	if (conditions == NIL && inputs.share == 1)
		return NULL;

	BfKeyEstimate keys = bf_estimate_keys(root, source, conditions, list_make1(key));
	Filters *filter = palloc(sizeof(Filters));

	keys.rows *= inputs.share;
	*filter = (Filters){.share = bf_estimate_share(root, table, list_make1(column), &keys),
						.cost = inputs.cost + page_scan_cost(source, 1) * keys.nanoseconds /
												  bf_page_scan_nanoseconds(source),
						.nanoseconds = inputs.nanoseconds + keys.nanoseconds};
	return filter->share <= BF_MAX_USEFUL_SHARE && bf_can_scan_pages(root, source) ? filter : NULL;
}

static int
compare_costs(const ListCell *a, const ListCell *b)
{
	double difference = ((Filters *) lfirst(a))->nanoseconds - ((Filters *) lfirst(b))->nanoseconds;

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
		Filters *best = NULL;

		if (class == used || column == NULL || class->ec_has_const || class->ec_has_volatile ||
			class->ec_broken)
			continue;
		foreach(cell, class->ec_members)
		{
			Var *key = column_of(lfirst(cell));
			Filters *filter = key != NULL && !bms_is_member((int) key->varno, visited)
								  ? estimate_filter(root, table, column, key, visited, class)
								  : NULL;

			if (filter != NULL && (best == NULL || filter->share < best->share))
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
	Filters all = {.share = 1};
	ListCell *cell;

	if (bms_num_members(visited) >= MAX_CHAIN + 1)
		return all;
	foreach(cell, candidate_filters(root, table,
									bms_add_member(bms_copy(visited), (int) table->relid), used))
	{
		const Filters *filter = lfirst(cell);
		double saved = table->rows * all.share * (1 - filter->share) * ROW_SAVING;

		if (filter->nanoseconds >
			(budget > 0 ? Max(budget, BF_NEGLIGIBLE_NANOSECONDS) : saved / BF_MIN_GAIN))
			continue;
		all.share *= filter->share;
		all.cost += filter->cost;
		all.nanoseconds += filter->nanoseconds;
	}
	return all;
}

static bool
finds_volatile_function(Node *node, void *context)
{
	return contain_volatile_functions(node);
}

/*
 * Another plan evaluates the query's conditions on other rows. That must not raise an error where
 * the server's own plan has none, nor change what a volatile function does.
 */
static bool
may_change_plan(PlannerInfo *root)
{
	ListCell *cell;

	/* Under a LIMIT, a Sort has the target list computed for all rows, an ordered scan for few. */
	if (root->tuple_fraction > 0 && !root->parse->hasAggs &&
		(root->parse->sortClause != NIL || root->parse->distinctClause != NIL) &&
		!bf_is_infallible((Node *) get_tlist_exprs(root->processed_tlist, true)))
		return false;

	/* The cost of a subquery in FROM can change the joins of the query around it. */
	for (const PlannerInfo *outer = root->parent_root; outer != NULL; outer = outer->parent_root)
	{
		if (bms_membership(outer->all_baserels) == BMS_MULTIPLE &&
			!bf_is_infallible((Node *) outer->parse->jointree))
			return false;
	}

	/* A scan also computes the columns of a UNION ALL, and those that an outer join can null. */
	foreach(cell, root->append_rel_list)
	{
		const AppendRelInfo *link = lfirst(cell);

		if (!OidIsValid(link->parent_reloid) && !bf_is_infallible((Node *) link->translated_vars))
			return false;
	}
	foreach(cell, root->placeholder_list)
	{
		if (!bf_is_infallible((Node *) lfirst_node(PlaceHolderInfo, cell)->ph_var))
			return false;
	}
	return bf_is_infallible((Node *) root->parse->jointree) &&
		   !range_table_walker(root->parse->rtable, finds_volatile_function, NULL,
							   QTW_IGNORE_JOINALIASES);
}

/* What holds for all partitions of a table. */
typedef struct Prospect
{
	const RelOptInfo *table;
	bool may_change_plan;
	Filters filters;
	MemoryContextCallback on_reset;
} Prospect;

/* The planner takes a table's partitions one after another, so only the last is remembered. */
static const Prospect *last_prospect;

static void
forget_prospect(void *unused)
{
	last_prospect = NULL;
}

static const Prospect *
prospect_of(PlannerInfo *root, RelOptInfo *table)
{
	if (last_prospect != NULL && last_prospect->table == table)
		return last_prospect;

	Prospect *prospect = MemoryContextAlloc(GetMemoryChunkContext(table), sizeof(Prospect));

	*prospect = (Prospect){
		.table = table, .may_change_plan = may_change_plan(root), .on_reset.func = forget_prospect};
	if (prospect->may_change_plan)
		prospect->filters = estimate_filters(root, table, NULL, NULL, 0);
	MemoryContextRegisterResetCallback(GetMemoryChunkContext(table), &prospect->on_reset);
	return last_prospect = prospect;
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
	if (batched == NIL && filters.share == 1)
		return NULL;

	List *unbatched = list_difference_ptr(conditions, batched);

	cost_qual_eval(&qual, unbatched, root);

	double formed = filters.share *
					(unbatched == NIL
						 ? table->rows
						 : table->tuples * clauselist_selectivity(root, batched, (int) table->relid,
																  JOIN_INNER, NULL));

	path->rows =
		clamp_row_est(Max(table->rows * filters.share, Min(table->rows, MIN_ROWS)) / divisor);
	path->startup_cost += filters.cost;
	path->total_cost = path->startup_cost + page_scan_cost(table, divisor) +
					   (cpu_tuple_cost + qual.per_tuple) * formed / divisor +
					   path->pathtarget->cost.per_tuple * path->rows;

	/* Under a LIMIT, the plan could otherwise seem too cheap for the filters that it counts on. */
	path->startup_cost = Max(path->startup_cost, BF_MIN_PLAN_COST);
	path->total_cost = Max(path->total_cost, path->startup_cost);
	return path;
}

/* Has a path been added since the plan cache was last reset for SERIALIZABLE? */
static bool has_added_paths;

void
bf_replan_if_serializable(void)
{
	if (has_added_paths && (IsolationIsSerializable() || DefaultXactIsoLevel == XACT_SERIALIZABLE))
	{
		has_added_paths = false;
		ResetPlanCache();
	}
}

void
bf_add_filtered_scan_paths(PlannerInfo *root, RelOptInfo *table)
{
	/*
	 * Under SERIALIZABLE there are no key scans, and a sequential scan locks more than lookups do.
	 */
	if (bf_join_filters != BF_JOIN_FILTERS_ON || !bf_is_worth_scanning_pages(table) ||
		table->pages < MIN_PAGES || !enable_seqscan || IsolationIsSerializable() ||
		root->qual_security_level > 0 || root->hasLateralRTEs ||
		bms_membership(root->all_baserels) != BMS_MULTIPLE)
		return;

	/* A scan that an index already answers quickly is spared the search for filters. */
	if (table->pathlist == NIL ||
		(((Path *) linitial(table->pathlist))->param_info == NULL &&
		 ((Path *) linitial(table->pathlist))->total_cost < page_scan_cost(table, 1)))
		return;

	RelOptInfo *whole = table->top_parent_relids != NULL
							? find_base_rel(root, bms_singleton_member(table->top_parent_relids))
							: table;
	const Prospect *prospect = prospect_of(root, whole);

	if (!prospect->may_change_plan || bf_has_current_of(table) ||
		!bf_has_only_plain_paths(table, table->relids) || !bf_can_scan_pages(root, table))
		return;

	Filters filters = prospect->filters;
	int workers = bf_scan_workers(table, table->pages);

	filters.cost *= table->rows / Max(whole->rows, 1);

	Path *serial = filtered_scan_path(root, table, filters, 0);

	if (serial == NULL)
		return;
	has_added_paths = true;
	add_path(table, serial);
	if (workers > 0)
		add_partial_path(table, filtered_scan_path(root, table, filters, workers));
}
