#include "join/expected_filters.h"

#include "miscadmin.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/memutils.h"

#include "common/plan_tree.h"
#include "join/estimates.h"
#include "join/plan_changes.h"
#include "scan/scan_paths.h"

/* What dropping a row early should save, in nanoseconds. The plan is not known yet. */
#define ROW_SAVING 300

/* A column that could supply keys to the other members of its equivalence class. */
typedef struct Source
{
	const EquivalenceClass *class;
	bool is_useful; /* Does anything narrow its keys, and can it be scanned? */
	BfKeyEstimate keys;
	BfExpectedFilter filter; /* with all fields set except `selectivity` */
} Source;

/* What is known of a query level. Without this, the search would be cubic in the tables. */
typedef struct Level
{
	PlannerInfo *root;
	bool may_change_plan;
	List **sources; /* by relid */
	const RelOptInfo *last_table; /* The planner asks again for each of its partitions. */
	BfExpectedFilters last_filters;
	MemoryContextCallback on_reset;
} Level;

/* The planner makes the scan paths of one query level at a time. */
static Level *last_level;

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

static BfExpectedFilters choose_filters(Level *level, RelOptInfo *table,
										const EquivalenceClass *left_out, double budget);

static const Source *
source_for(Level *level, RelOptInfo *table, const EquivalenceClass *class, Var *key)
{
	ListCell *cell;

	foreach(cell, level->sources[table->relid])
	{
		if (((Source *) lfirst(cell))->class == class)
			return lfirst(cell);
	}

	Source *source = palloc0(sizeof(Source));
	List *conditions = constant_conditions(table);
	double reading = bf_page_scan_nanoseconds(table);
	BfExpectedFilters inputs = choose_filters(level, table, class, reading);

	level->sources[table->relid] = lappend(level->sources[table->relid], source);
	source->class = class;
	source->is_useful =
		(conditions != NIL || inputs.members != NIL) && bf_can_scan_pages(level->root, table);
	if (!source->is_useful)
		return source;
	source->keys = bf_estimate_keys(level->root, table, conditions, list_make1(key));
	source->keys.rows *= inputs.selectivity;
	source->filter = (BfExpectedFilter){
		.source = table,
		.key_count = source->keys.rows,
		.cost = inputs.cost + bf_page_scan_cost(table, 1) * source->keys.nanoseconds / reading,
		.nanoseconds = inputs.nanoseconds + source->keys.nanoseconds};
	return source;
}

/* Only smaller tables supply filters, so there is no cycle. */
static bool
may_supply(const PlannerInfo *root, const RelOptInfo *source, const RelOptInfo *table)
{
	const RangeTblEntry *entry = planner_rt_fetch(source->relid, root);

	return source->reloptkind == RELOPT_BASEREL && entry->rtekind == RTE_RELATION && !entry->inh &&
		   source->tuples < table->tuples;
}

/* Returns NULL unless some member of the class would remove many rows of the table. */
static BfExpectedFilter *
strongest_filter(Level *level, RelOptInfo *table, const EquivalenceClass *class, Var *column)
{
	BfExpectedFilter best = {.selectivity = 1};
	double table_keys = 0;
	ListCell *cell;

	foreach(cell, class->ec_members)
	{
		Var *key = column_of(lfirst(cell));
		RelOptInfo *other = key != NULL ? find_base_rel(level->root, (int) key->varno) : NULL;

		if (other == NULL || !may_supply(level->root, other, table))
			continue;

		const Source *source = source_for(level, other, class, key);

		if (!source->is_useful)
			continue;
		if (table_keys == 0)
			table_keys = bf_count_keys(level->root, table, list_make1(column));

		double selectivity = bf_filter_selectivity(table_keys, &source->keys);

		if (selectivity < best.selectivity)
		{
			best = source->filter;
			best.selectivity = selectivity;
		}
	}
	if (best.selectivity > BF_MAX_USEFUL_SELECTIVITY)
		return NULL;
	return memcpy(palloc(sizeof(best)), &best, sizeof(best));
}

static int
compare_costs(const ListCell *a, const ListCell *b)
{
	double difference = ((BfExpectedFilter *) lfirst(a))->nanoseconds -
						((BfExpectedFilter *) lfirst(b))->nanoseconds;

	return (difference > 0) - (difference < 0);
}

/* Returns a filter for each of the table's equivalence classes that has one, the cheapest first. */
static List *
candidate_filters(Level *level, RelOptInfo *table, const EquivalenceClass *left_out)
{
	List *candidates = NIL;

	for (int i = -1; (i = bms_next_member(table->eclass_indexes, i)) >= 0;)
	{
		const EquivalenceClass *class = list_nth(level->root->eq_classes, i);
		Var *column = column_in_class(class, table->relid);

		if (class == left_out || column == NULL || class->ec_has_const || class->ec_has_volatile ||
			class->ec_broken)
			continue;

		BfExpectedFilter *filter = strongest_filter(level, table, class, column);

		if (filter != NULL)
			candidates = lappend(candidates, filter);
	}
	list_sort(candidates, compare_costs);
	return candidates;
}

/*
 * For the query's own scan, `budget` is 0 and each filter must pay for itself. For a key scan, each
 * may take as many nanoseconds as `budget`.
 */
static BfExpectedFilters
choose_filters(Level *level, RelOptInfo *table, const EquivalenceClass *left_out, double budget)
{
	BfExpectedFilters all = {.selectivity = 1};
	ListCell *cell;

	check_stack_depth();
	foreach(cell, candidate_filters(level, table, left_out))
	{
		const BfExpectedFilter *filter = lfirst(cell);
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

static void
forget_level(void *unused)
{
	last_level = NULL;
}

static Level *
level_of(PlannerInfo *root)
{
	if (last_level != NULL && last_level->root == root)
		return last_level;

	Level *level = palloc(sizeof(Level));

	*level = (Level){.root = root,
					 .may_change_plan = bf_may_change_plan(root),
					 .sources = palloc0(root->simple_rel_array_size * sizeof(List *)),
					 .on_reset.func = forget_level};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &level->on_reset);
	return last_level = level;
}

const BfExpectedFilters *
bf_expected_filters(PlannerInfo *root, RelOptInfo *table)
{
	Level *level = level_of(root);

	if (!level->may_change_plan)
		return NULL;
	if (level->last_table != table)
		level->last_filters = choose_filters(level, table, NULL, 0);
	level->last_table = table;
	return &level->last_filters;
}
