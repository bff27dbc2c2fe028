#include "scan/condition_filter.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "common/guc.h"
#include "common/plan_tree.h"
#include "planner/infallible.h"
#include "scan/comparison.h"

/*
 * A batched condition runs before all that stay in the qual, even those that the planner put first
 * because they are cheap. After one of those, we batch a condition only if it costs at most this.
 */
#define MAX_COST_TO_RUN_EARLY 4

/* The cost of reading a column at a known offset, in the units of BfScanFilter.cost. */
#define COLUMN_COST 0.7

/* See should_pause. These are the costs of a plain scan, in steps over one column of a tuple. */
#define STEPS_TO_DEFORM_A_COLUMN 1.5
#define STEPS_FOR_A_ROW 24

#define PAGES_IN_A_PAUSE 64

typedef enum TestKind
{
	ALL_OF,
	ANY_OF,
	COMPARISON,
	IS_NULL_TEST,
	BOOLEAN_COLUMN,
} TestKind;

typedef struct Test
{
	TestKind kind;
	List *operands; /* of Test, for ALL_OF and ANY_OF */
	Var *var;
	bool wanted; /* what a row must have in `nulls`, or as its boolean value */
	BfComparisonClause parts;

	/* These are set for execution. */
	const BfColumn *column;
	BfComparison *comparison;
	ExprState *comparand; /* NULL if it is a constant or a column */
} Test;

/* What a set of conditions needs and costs. */
typedef struct Summary
{
	List *leaves; /* of Test */
	Bitmapset *columns;
	double cost;
	bool must_wait; /* Can a comparand fail, or does it use a PARAM_EXEC? See test_page. */
} Summary;

typedef struct ConditionFilter
{
	BfScanFilter base;
	Test *test;
	Summary summary;
	List *columns; /* of BfColumn */
	ExprContext *context; /* the scan's */
	Bitmapset *parameters; /* those that the comparands depend on */
	MemoryContext comparands; /* holds their values until one of those parameters changes */
	MemoryContext scratch; /* for the operators' functions */
	bool has_comparands;
	int paused_pages; /* how many more pages to leave to the executor */
} ConditionFilter;

static bool
parse_leaf(Expr *clause, Index relid, Test *test, Summary *summary)
{
	BfComparisonClause *parts = &test->parts;

	if (bf_match_comparison(clause, relid, parts))
	{
		test->kind = COMPARISON;
		test->var = parts->column;
		summary->cost += bf_comparison_cost(parts);
		if (parts->other_column != NULL)
			summary->columns = bms_add_member(summary->columns, parts->other_column->varattno);
		else
			summary->must_wait |= bf_uses_executor_state(parts->comparand) ||
								  !bf_is_infallible((Node *) parts->comparand);
	}
	else if (IsA(clause, NullTest) && !((NullTest *) clause)->argisrow)
	{
		test->kind = IS_NULL_TEST;
		test->var = bf_plain_column(((NullTest *) clause)->arg, relid);
		test->wanted = ((NullTest *) clause)->nulltesttype == IS_NULL;
	}
	else
	{
		test->kind = BOOLEAN_COLUMN;
		test->wanted = !is_notclause(clause);
		test->var = bf_plain_column(test->wanted ? clause : get_notclausearg(clause), relid);
	}
	if (test->var == NULL)
		return false;
	summary->columns = bms_add_member(summary->columns, test->var->varattno);
	summary->leaves = lappend(summary->leaves, test);
	return true;
}

/* Returns NULL if the clause cannot be batched. */
static Test *
parse(Expr *clause, Index relid, Summary *summary)
{
	Test *test = palloc0(sizeof(Test));
	ListCell *cell;

	check_stack_depth();
	if (!is_andclause(clause) && !is_orclause(clause))
		return parse_leaf(clause, relid, test, summary) ? test : NULL;
	test->kind = is_andclause(clause) ? ALL_OF : ANY_OF;
	foreach(cell, ((BoolExpr *) clause)->args)
	{
		Test *operand = parse(lfirst(cell), relid, summary);

		/* Under AND or OR, we cannot tell which row first needs the comparand. */
		if (operand == NULL || summary->must_wait)
			return NULL;
		test->operands = lappend(test->operands, operand);
	}
	return test;
}

/* The conditions of one filter, during planning. */
typedef struct Batch
{
	Summary summary;
	List *positions;
} Batch;

static int
compare_batches(const ListCell *a, const ListCell *b)
{
	const Batch *left = lfirst(a);
	const Batch *right = lfirst(b);

	if (left->summary.cost != right->summary.cost)
		return left->summary.cost < right->summary.cost ? -1 : 1;
	return linitial_int(left->positions) - linitial_int(right->positions);
}

static List *
add_to_batch(List *batches, const Summary *summary, int position)
{
	ListCell *cell;

	foreach(cell, summary->must_wait ? NIL : batches)
	{
		Batch *batch = lfirst(cell);

		if (!batch->summary.must_wait && bms_equal(batch->summary.columns, summary->columns))
		{
			batch->positions = lappend_int(batch->positions, position);
			return batches;
		}
	}

	Batch *batch = palloc(sizeof(Batch));

	*batch = (Batch){*summary, list_make1_int(position)};
	return lappend(batches, batch);
}

List *
bf_choose_batched_conditions(List *clauses, Index relid, bool must_be_leakproof)
{
	List *batches = NIL;
	List *filters = NIL;
	bool follows_unbatched = false;
	ListCell *cell;

	foreach(cell, clauses)
	{
		Summary summary = {0};

		if (parse(lfirst(cell), relid, &summary) == NULL ||
			(follows_unbatched && summary.cost > MAX_COST_TO_RUN_EARLY) ||
			(must_be_leakproof && contain_leaked_vars(lfirst(cell))))
			follows_unbatched = true;
		else
			batches = add_to_batch(batches, &summary, foreach_current_index(cell));
	}
	list_sort(batches, compare_batches);
	foreach(cell, batches)
		filters = lappend(filters, ((Batch *) lfirst(cell))->positions);
	return filters;
}

static bool apply_test(const Test *test, int count, bool *keep);

List *
bf_batched_clauses(List *clauses, Index relid)
{
	List *batched = NIL;
	ListCell *filter, *position;

	foreach(filter, bf_choose_batched_conditions(clauses, relid, false))
	{
		foreach(position, (List *) lfirst(filter))
			batched = lappend(batched, list_nth(clauses, lfirst_int(position)));
	}
	return batched;
}

static bool
has_any(const bool *rows, int count)
{
	return memchr(rows, true, count) != NULL;
}

/* Each operand is tried on the rows that none before it has accepted. */
static bool
apply_any_of(const Test *test, int count, bool *keep)
{
	bool undecided[BF_PAGE_ROWS];
	bool accepted[BF_PAGE_ROWS];
	ListCell *cell;

	memcpy(undecided, keep, count);
	foreach(cell, test->operands)
	{
		CHECK_FOR_INTERRUPTS();
		if (!has_any(undecided, count))
			break;
		memcpy(accepted, undecided, count);
		if (!apply_test(lfirst(cell), count, accepted))
			return false;
		for (int i = 0; i < count; i++)
			undecided[i] &= !accepted[i];
	}
	for (int i = 0; i < count; i++)
		keep[i] &= !undecided[i];
	return true;
}

/* Has the contract of bf_compare_rows. */
static bool
apply_test(const Test *test, int count, bool *keep)
{
	ListCell *cell;

	check_stack_depth();
	switch (test->kind)
	{
		case ALL_OF:
			foreach(cell, test->operands)
			{
				if (foreach_current_index(cell) > 0 && !has_any(keep, count))
					break;
				if (!apply_test(lfirst(cell), count, keep))
					return false;
			}
			return true;
		case ANY_OF:
			return apply_any_of(test, count, keep);
		case COMPARISON:
			return bf_compare_rows(test->comparison, count, keep);
		case IS_NULL_TEST:
			for (int i = 0; i < count; i++)
				keep[i] &= test->column->nulls[i] == test->wanted;
			return true;
		case BOOLEAN_COLUMN:
			for (int i = 0; i < count; i++)
				keep[i] &= DatumGetBool(test->column->values[i]) == test->wanted;
			bf_drop_nulls(test->column, count, keep);
			return true;
	}
	pg_unreachable();
}

static void
evaluate_comparands(ConditionFilter *filter)
{
	MemoryContext caller = MemoryContextSwitchTo(filter->comparands);
	ListCell *cell;

	foreach(cell, filter->summary.leaves)
	{
		Test *leaf = lfirst(cell);
		Const *constant = (Const *) leaf->parts.comparand;
		bool is_null;

		if (leaf->comparand != NULL)
		{
			Datum value = ExecEvalExpr(leaf->comparand, filter->context, &is_null);

			bf_set_comparand(leaf->comparison, value, is_null);
		}
		else if (leaf->kind == COMPARISON && IsA(constant, Const))
			bf_set_comparand(leaf->comparison, constant->constvalue, constant->constisnull);
	}
	MemoryContextSwitchTo(caller);
	filter->has_comparands = true;
}

/*
 * We walk through each tuple once for each column that we read, while a slot deforms it once for
 * all columns. Far to the right in a wide table, our walks can therefore cost more than they save:
 * if there are several, or if most rows pass and are deformed after all. Returns true if that was
 * so on this page.
 */
static bool
should_pause(const ConditionFilter *filter, int count, const bool *keep)
{
	int steps = 0;
	int last_column = 0;
	ListCell *cell;

	foreach(cell, filter->columns)
	{
		const BfColumn *column = lfirst(cell);

		steps += column->steps;
		last_column = Max(last_column, column->number);
	}
	if (steps <= count * STEPS_FOR_A_ROW || bf_join_filters == BF_JOIN_FILTERS_FORCE)
		return false;

	int removed = count - (int) pg_popcount((const char *) keep, count);

	return steps > count * STEPS_FOR_A_ROW + removed * last_column * STEPS_TO_DEFORM_A_COLUMN;
}

static BfVerdict
test_page(BfScanFilter *base, BfPage *page, bool *keep)
{
	ConditionFilter *filter = (ConditionFilter *) base;
	ListCell *cell;

	if (filter->paused_pages > 0)
	{
		filter->paused_pages--;
		return BF_ROW_BY_ROW;
	}
	if (unlikely(!filter->has_comparands))
	{
		if (filter->summary.must_wait &&
			!bf_may_evaluate_early(base, filter->test->parts.comparand, filter->context))
			return BF_ROW_BY_ROW;
		evaluate_comparands(filter);
	}
	foreach(cell, filter->columns)
		bf_read_column(lfirst(cell), page);
	memset(keep, true, page->count);

	MemoryContext caller = MemoryContextSwitchTo(filter->scratch);
	bool is_tested = apply_test(filter->test, page->count, keep);

	MemoryContextSwitchTo(caller);
	if (!filter->scratch->isReset)
		MemoryContextReset(filter->scratch);
	if (is_tested && should_pause(filter, page->count, keep))
		filter->paused_pages = PAGES_IN_A_PAUSE;
	return is_tested ? BF_TESTED : BF_ROW_BY_ROW;
}

/* Comparands are kept if possible, since sorting a long array can take longer than a rescan. */
static void
rescan(BfScanFilter *base, const Bitmapset *changed_parameters)
{
	ConditionFilter *filter = (ConditionFilter *) base;

	if (!bms_overlap(changed_parameters, filter->parameters))
		return;
	MemoryContextReset(filter->comparands);
	filter->has_comparands = base->reached = false;
}

static const BfColumn *
column_for(ConditionFilter *filter, ScanState *scan, const Var *var)
{
	ListCell *cell;

	if (var == NULL)
		return NULL;
	foreach(cell, filter->columns)
	{
		if (((BfColumn *) lfirst(cell))->number == var->varattno)
			return lfirst(cell);
	}

	BfColumn *column = palloc(sizeof(BfColumn));

	bf_column_init(column, RelationGetDescr(scan->ss_currentRelation), var->varattno);
	filter->columns = lappend(filter->columns, column);
	filter->base.cost += COLUMN_COST + bf_column_walk_cost(column);
	return column;
}

BfScanFilter *
bf_new_condition_filter(ScanState *scan, List *clauses)
{
	ConditionFilter *filter = palloc0(sizeof(ConditionFilter));
	ListCell *cell;

	filter->test =
		parse(make_ands_explicit(clauses), ((Scan *) scan->ps.plan)->scanrelid, &filter->summary);
	if (filter->test == NULL)
		elog(ERROR, "Bloom Scan was given a condition that it cannot batch");
	filter->base = (BfScanFilter){.test = test_page,
								  .rescan = rescan,
								  .label = "Batched Filter",
								  .clauses = clauses,
								  .cost = filter->summary.cost};
	filter->context = scan->ps.ps_ExprContext;
	filter->parameters = pull_paramids((Expr *) clauses);
	filter->comparands =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter comparands", ALLOCSET_SMALL_SIZES);
	filter->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter conditions", ALLOCSET_SMALL_SIZES);
	foreach(cell, filter->summary.leaves)
	{
		Test *leaf = lfirst(cell);
		const BfComparisonClause *parts = &leaf->parts;

		leaf->column = column_for(filter, scan, leaf->var);
		if (leaf->kind != COMPARISON)
			continue;
		bf_require_execute(parts->function, OBJECT_FUNCTION);
		leaf->comparison =
			bf_new_comparison(parts, leaf->column, column_for(filter, scan, parts->other_column));
		if (parts->other_column == NULL && !IsA(parts->comparand, Const))
			leaf->comparand = ExecInitExpr(parts->comparand, &scan->ps);
	}
	return &filter->base;
}
