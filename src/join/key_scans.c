#include "join/key_scans.h"

#include <math.h>

#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "common/guc.h"
#include "common/plan_tree.h"
#include "join/guard_node.h"
#include "join/placement.h"
#include "planner/infallible.h"
#include "scan/scan_node.h"

/* What a guard saves for each lookup that it skips, in nanoseconds. */
#define LOOKUP_COST 700
#define MEMOIZED_LOOKUP_COST 300

#define SCAN_ESTIMATE_ERROR 100

/* Lookups may fail for a condition that the key scan leaves out, so such a guard waits longer. */
#define DOUBT_FACTOR 4

/*
 * In case the query ends early, a filter that the estimates call for is built only once its target
 * has spent this fraction of the cost on unfiltered rows.
 */
#define EARLY_SHARE 0.05

/* Another transfer whose filter narrows one of a key scan's tables. */
typedef struct Input
{
	BfTransfer *transfer;
	BfKeySet keys; /* on that table's columns */
	const BfNode *scan;
} Input;

typedef struct BfKeyScan
{
	BfKeyEstimate estimate; /* with the inputs' effect and cost */
	List *inputs;
	bool is_narrowed; /* by any condition or input */
	bool omits_conditions;
	const BfFilterEnd *producer; /* once it is part of the plan */
} BfKeyScan;

typedef struct Planning
{
	BfSurvey *survey;
	List **inputs; /* by relid: the Inputs that could narrow a key scan of that table */
} Planning;

static Index
relid_of(const BfNode *scan)
{
	return ((Scan *) scan->plan)->scanrelid;
}

/*
 * We cannot tell a policy from any other condition, and a key scan leaves some conditions out. Its
 * filter would then hold hidden keys, which the counters of EXPLAIN ANALYZE could reveal.
 */
bool
bf_may_scan_for_keys(const BfSurvey *survey, const BfNode *scan)
{
#if PG_VERSION_NUM >= 180000
	/* The executor neither locks nor opens a partition that it prunes at startup. */
	if (!bms_is_member((int) relid_of(scan), survey->statement->unprunableRelids))
		return false;
#endif
	return !bf_has_hidden_rows(survey, relid_of(scan));
}

static double
origin_nanoseconds(BfSurvey *survey, const BfTransfer *transfer)
{
	double cost = 0;
	ListCell *cell;

	foreach(cell, transfer->origin->scans)
		cost += bf_page_scan_nanoseconds(
			bf_table_for_estimates(survey, relid_of(((BfScanKeys *) lfirst(cell))->scan)));
	return cost;
}

static bool
contains_node(const BfNode *tree, const BfNode *wanted)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, tree->children)
	{
		if (lfirst(cell) == wanted || contains_node(lfirst(cell), wanted))
			return true;
	}
	return false;
}

/* Are the joins of the transfer, and of all that narrow its key scan, in this tree? */
static bool
relies_only_on(const BfNode *tree, const BfTransfer *transfer)
{
	ListCell *cell;

	foreach(cell, transfer->key_scan->inputs)
	{
		if (!relies_only_on(tree, ((Input *) lfirst(cell))->transfer))
			return false;
	}
	return contains_node(tree, transfer->join);
}

/*
 * Narrowing the origin of a transfer drops the matches of rows that the query would drop anyway,
 * but perhaps only higher up. An outer or anti join would meanwhile pass rows on that it never does
 * without us, which could raise errors. So its filters use only joins beneath it.
 */
static bool
may_narrow(const BfTransfer *transfer, const BfTransfer *input)
{
	const BfNode *join = transfer->join;

	if (input->join == join)
		return false;
	return (bf_drops_unmatched(join, BF_OUTER_SIDE) && bf_drops_unmatched(join, BF_INNER_SIDE)) ||
		   relies_only_on(join, input);
}

static bool
reads_a_target(const BfTransfer *input, const BfTransfer *transfer)
{
	const BfNode *scan = ((BfScanKeys *) linitial(input->origin->scans))->scan;
	ListCell *cell;

	foreach(cell, transfer->targets)
	{
		if (((BfTarget *) lfirst(cell))->node == scan)
			return true;
	}
	return false;
}

static bool
has_input_like(List *inputs, const Input *input)
{
	const BfScanKeys *source = linitial(input->transfer->origin->scans);
	ListCell *cell;

	foreach(cell, inputs)
	{
		const Input *known = lfirst(cell);

		if (known->scan == input->scan && equal(known->keys.expressions, input->keys.expressions) &&
			((BfScanKeys *) linitial(known->transfer->origin->scans))->scan == source->scan)
			return true;
	}
	return false;
}

static BfKeyScan *estimate_key_scan(const Planning *planning, BfTransfer *transfer);

/* Only transfers with smaller origins are used, so that there is no circle. */
static void
add_inputs(const Planning *planning, BfTransfer *transfer, const BfNode *scan,
		   BfKeyEstimate *estimate)
{
	BfKeyScan *key_scan = transfer->key_scan;
	RelOptInfo *table = bf_table_for_estimates(planning->survey, relid_of(scan));
	double budget = Max(estimate->nanoseconds, BF_NEGLIGIBLE_NANOSECONDS);
	ListCell *cell;

	foreach(cell, OidIsValid(transfer->order.of_producer) ? NIL : planning->inputs[table->relid])
	{
		Input *input = lfirst(cell);

		if (input->transfer->rank >= transfer->rank)
			break;
		if (input->scan != scan || reads_a_target(input->transfer, transfer) ||
			has_input_like(key_scan->inputs, input))
			continue;

		const BfKeyScan *source = estimate_key_scan(planning, input->transfer);

		if (!may_narrow(transfer, input->transfer))
			continue;

		double share = bf_estimate_share(planning->survey->estimator, table,
										 input->keys.expressions, &source->estimate);

		if (bf_join_filters == BF_JOIN_FILTERS_FORCE ||
			(source->is_narrowed && share <= BF_MAX_USEFUL_SHARE &&
			 source->estimate.nanoseconds <= budget))
		{
			key_scan->inputs = lappend(key_scan->inputs, input);
			estimate->rows *= share;
			estimate->nanoseconds += source->estimate.nanoseconds;
		}
	}
}

static BfKeyScan *
estimate_key_scan(const Planning *planning, BfTransfer *transfer)
{
	ListCell *cell;

	check_stack_depth();
	if (transfer->key_scan != NULL)
		return transfer->key_scan;

	BfKeyScan *key_scan = transfer->key_scan = palloc0(sizeof(BfKeyScan));

	foreach(cell, transfer->origin->scans)
	{
		const BfScanKeys *source = lfirst(cell);
		List *conditions = bf_safe_conditions(source->scan);
		RelOptInfo *table = bf_table_for_estimates(planning->survey, relid_of(source->scan));
		BfKeyEstimate part =
			bf_estimate_keys(planning->survey->estimator, table, conditions,
							 bf_restrict_keys(source->keys, transfer->keys).expressions);

		add_inputs(planning, transfer, source->scan, &part);
		key_scan->estimate.tuples += part.tuples;
		key_scan->estimate.rows += part.rows;
		key_scan->estimate.all_keys += part.all_keys;
		key_scan->estimate.nanoseconds += part.nanoseconds;
		key_scan->is_narrowed |= conditions != NIL || key_scan->inputs != NIL;
		key_scan->omits_conditions |= list_length(bf_scan_conditions(source->scan->plan)) >
									  list_length(conditions) + list_length(transfer->keys);
	}
	return key_scan;
}

static bool
are_same_sources(List *a, List *b)
{
	ListCell *left, *right;

	forboth(left, a, right, b)
	{
		const BfKeySource *one = lfirst(left);
		const BfKeySource *other = lfirst(right);

		if (one->scan != other->scan || !bf_have_same_keys(one->producer, other->producer) ||
			!equal(one->consumers, other->consumers))
			return false;
	}
	return list_length(a) == list_length(b);
}

static BfFilterEnd *
new_consumer(BfKeySet keys, BfJoinSide side, const BfFilterEnd *producer)
{
	BfFilterEnd *end = bf_new_filter_end(keys, side);

	end->number = producer->number;
	end->parameter = producer->parameter;
	return end;
}

/* Adds the transfer's key scan to the plan, with those that it uses, unless its like is there. */
static const BfFilterEnd *
provide_key_scan(BfSurvey *survey, const BfTransfer *transfer)
{
	BfKeyScan *key_scan = transfer->key_scan;
	List *sources = NIL;
	ListCell *cell, *input_cell;

	check_stack_depth();
	if (key_scan->producer != NULL)
		return key_scan->producer;
	foreach(cell, transfer->origin->scans)
	{
		const BfScanKeys *origin = lfirst(cell);
		BfKeySource *source = palloc(sizeof(BfKeySource));

		*source = (BfKeySource){
			.scan = origin->scan,
			.conditions = bf_safe_conditions(origin->scan),
			.rows = rint(key_scan->estimate.rows / list_length(transfer->origin->scans)),
			.producer =
				bf_new_filter_end(bf_restrict_keys(origin->keys, transfer->keys), !transfer->side)};
		source->producer->comparison = transfer->order.of_producer;
		foreach(input_cell, key_scan->inputs)
		{
			const Input *input = lfirst(input_cell);

			if (input->scan == origin->scan)
				source->consumers = lappend(
					source->consumers,
					bf_pack_filter_end(new_consumer(input->keys, input->transfer->side,
													provide_key_scan(survey, input->transfer))));
		}
		sources = lappend(sources, source);
	}
	foreach(cell, survey->key_scans)
	{
		if (are_same_sources(lfirst(cell), sources))
			return key_scan->producer = ((BfKeySource *) linitial(lfirst(cell)))->producer;
	}
	bf_number_filter(survey, ((BfKeySource *) linitial(sources))->producer);
	survey->key_scans = lappend(survey->key_scans, sources);
	return key_scan->producer = ((BfKeySource *) linitial(sources))->producer;
}

static int
rows_costing(double nanoseconds, double each)
{
	return bf_join_filters == BF_JOIN_FILTERS_FORCE ? 0
													: (int) Min(nanoseconds / each, PG_INT32_MAX);
}

/* Returns the targets that still need a filter. Grouped ones all get it, or none does. */
static List *
open_targets(const BfTransfer *transfer)
{
	List *paying = NIL;
	List *open = NIL;
	bool is_grouped = false;
	ListCell *cell;

	foreach(cell, transfer->targets)
	{
		const BfTarget *target = lfirst(cell);

		if (target->feeds_merge && !OidIsValid(transfer->order.of_producer))
			return NIL;
		if (!target->pays)
			continue;
		paying = lappend(paying, lfirst(cell));
		if (!list_member_ptr(transfer->served, target))
		{
			open = lappend(open, lfirst(cell));
			is_grouped |= target->is_grouped;
		}
	}
	return is_grouped ? paying : open;
}

static double
share_at(const Planning *planning, BfTransfer *transfer, const BfTarget *target)
{
	const BfKeyEstimate *source = &estimate_key_scan(planning, transfer)->estimate;
	List *keys = bf_restrict_keys(target->column_keys, transfer->keys).expressions;

	if (list_length(keys) < list_length(transfer->keys))
		return Min(source->rows / Max(source->tuples, 1), 1);

	RelOptInfo *table = bf_table_for_estimates(planning->survey, relid_of(target->node));

	return bf_estimate_share(planning->survey->estimator, table, keys, source);
}

/* Returns the nanoseconds that go to the target's rows, after its conditions and other filters. */
static double
work_at(BfSurvey *survey, const BfTarget *target)
{
	double rows = bf_rows_at(survey, target) * target->node->share;

	if (target->in_scan &&
		(IsA(target->node->plan, SeqScan) || bf_is_bloom_scan(target->node->plan)))
		rows *= clauselist_selectivity(survey->estimator, bf_safe_conditions(target->node),
									   (int) relid_of(target->node), JOIN_INNER, NULL);
	return rows * target->saving;
}

/* For tests, any smaller table is scanned, but a lookup keeps its guard. */
static bool
is_forced_on(BfSurvey *survey, const BfTransfer *transfer, List *targets)
{
	double surplus = 0;
	ListCell *cell;

	if (bf_join_filters != BF_JOIN_FILTERS_FORCE || transfer->lookup != NULL)
		return false;
	foreach(cell, targets)
		surplus += bf_rows_at(survey, lfirst(cell)) / ((BfTarget *) lfirst(cell))->node->loops;
	foreach(cell, transfer->origin->scans)
		surplus -=
			bf_table_for_estimates(survey, relid_of(((BfScanKeys *) lfirst(cell))->scan))->tuples;
	return surplus > 0;
}

static bool
should_pay(const Planning *planning, BfTransfer *transfer, List *targets)
{
	double most = 0;
	double saved = 0;
	ListCell *cell;

	foreach(cell, targets)
		most += bf_rows_at(planning->survey, lfirst(cell)) * ((BfTarget *) lfirst(cell))->saving;
	if (most < BF_MIN_GAIN * transfer->least_nanoseconds)
		return false;
	foreach(cell, targets)
	{
		double share = share_at(planning, transfer, lfirst(cell));

		if (share <= BF_MAX_USEFUL_SHARE)
			saved += (1 - share) * work_at(planning->survey, lfirst(cell));
	}
	return saved >= BF_MIN_GAIN * transfer->key_scan->estimate.nanoseconds;
}

/* Gives the targets a filter that is built as soon as they start, or before their workers do. */
static void
add_early_filter(const Planning *planning, BfTransfer *transfer, List *targets)
{
	double cost = estimate_key_scan(planning, transfer)->estimate.nanoseconds;
	const BfFilterEnd *producer = provide_key_scan(planning->survey, transfer);
	ListCell *cell;

	foreach(cell, targets)
	{
		const BfTarget *target = lfirst(cell);
		int patience = target->is_grouped || target->gathers != NIL
						   ? 0
						   : rows_costing(EARLY_SHARE * cost, target->saving);
		BfFilterEnd *consumer =
			bf_add_consumer(target, transfer->side, transfer->keys, producer, patience);

		/* The last key is not sent, so each worker builds that filter itself. */
		consumer->comparison = transfer->order.of_consumer;
		if (!OidIsValid(consumer->comparison))
			bf_send_to_workers(target, producer);
		if (!list_member_ptr(transfer->served, target))
			target->node->share *= share_at(planning, transfer, target);
	}
	transfer->is_used = true;
}

/* The rows of a join can be any number of times their estimate. Those of one scan rarely are. */
static bool
has_too_few_lookups(const BfTransfer *transfer)
{
	const BfNode *outer = bf_join_side(transfer->join, BF_OUTER_SIDE);

	return outer->children == NIL && outer->cte == NULL && outer->runs_once &&
		   SCAN_ESTIMATE_ERROR * outer->plan->plan_rows * LOOKUP_COST < transfer->least_nanoseconds;
}

/* Once the guard has had its filter built, the targets beneath the loop use it too. */
static void
add_guard(const Planning *planning, BfTransfer *transfer)
{
	bool is_forced = bf_join_filters == BF_JOIN_FILTERS_FORCE;

	if (has_too_few_lookups(transfer) && !is_forced)
		return;

	const BfKeyScan *key_scan = estimate_key_scan(planning, transfer);
	int saving = transfer->lookup->is_memoized ? MEMOIZED_LOOKUP_COST : LOOKUP_COST;
	double cost = key_scan->estimate.nanoseconds * (key_scan->omits_conditions ? DOUBT_FACTOR : 1);
	const BfNode *outer = bf_join_side(transfer->join, BF_OUTER_SIDE);
	BfKeySet values = {0};
	ListCell *cell;

	/* A hit in Memoize costs little more than passing a guard, and has likely found a row. */
	if (transfer->lookup->is_memoized && !key_scan->is_narrowed && !is_forced)
		return;

	/* The guard evaluates these sooner than the lookup might. */
	foreach(cell, transfer->keys)
		bf_add_key(&values, lfirst(cell), ((BfJoinKey *) lfirst(cell))->lookup_value);
	if (!bf_is_infallible((Node *) values.expressions) && !transfer->lookup->is_one_index_scan)
		return;

	const BfFilterEnd *producer = provide_key_scan(planning->survey, transfer);
	BfFilterEnd *guard = new_consumer(values, BF_OUTER_SIDE, producer);

	guard->saving = saving;
	guard->stays_on = is_forced;
	guard->patience = rows_costing(cost, BF_GUARD_TICK);
	bf_join_side(transfer->join, BF_INNER_SIDE)->guard = guard;
	foreach(cell, transfer->targets)
	{
		const BfTarget *target = lfirst(cell);

		/* Rows that are read before the first lookup would never meet the filter. */
		if (target->pays && !target->is_grouped && !target->is_read_whole &&
			target->gathers == NIL &&
			(target->in_scan || (target->node != outer && key_scan->is_narrowed)))
			bf_add_consumer(target, BF_OUTER_SIDE, transfer->keys, producer, BF_NEVER_BUILDS);
	}
	transfer->is_used = true;
}

static int
compare_origins(const ListCell *a, const ListCell *b)
{
	const BfTransfer *left = lfirst(a);
	const BfTransfer *right = lfirst(b);

	if (left->least_nanoseconds != right->least_nanoseconds)
		return left->least_nanoseconds < right->least_nanoseconds ? -1 : 1;
	return left->rank - right->rank;
}

/*
 * A filter beneath a grouping cannot narrow others, which would then drop parts of groups. Nor can
 * one that waits for a hash table, since they would not.
 */
static void
list_inputs(const Planning *planning, BfTransfer *transfer)
{
	ListCell *cell;

	foreach(cell, transfer->targets)
	{
		const BfTarget *target = lfirst(cell);
		Input *input = palloc(sizeof(Input));

		*input =
			(Input){transfer, bf_restrict_keys(target->column_keys, transfer->keys), target->node};
		if (!target->is_grouped && target->awaited_joins == NIL &&
			bf_same_keys(input->keys.keys, transfer->keys))
			planning->inputs[relid_of(target->node)] =
				lappend(planning->inputs[relid_of(target->node)], input);
	}
}

void
bf_plan_key_scans(BfSurvey *survey, List *transfers)
{
	Planning planning = {
		.survey = survey,
		.inputs = palloc0((list_length(survey->statement->rtable) + 1) * sizeof(List *))};
	ListCell *cell;

	foreach(cell, transfers)
	{
		BfTransfer *transfer = lfirst(cell);

		transfer->rank = foreach_current_index(cell);
		transfer->least_nanoseconds = origin_nanoseconds(survey, transfer);
		transfer->order = bf_merge_order(transfer->join, transfer->side, transfer->keys,
										 transfer->origin, transfer->targets);
	}
	list_sort(transfers, compare_origins);
	foreach(cell, transfers)
	{
		((BfTransfer *) lfirst(cell))->rank = foreach_current_index(cell);
		list_inputs(&planning, lfirst(cell));
	}
	foreach(cell, transfers)
	{
		BfTransfer *transfer = lfirst(cell);
		List *targets = open_targets(transfer);
		ListCell *served;

		CHECK_FOR_INTERRUPTS();
		if (targets != NIL &&
			(is_forced_on(survey, transfer, targets) || should_pay(&planning, transfer, targets)))
			add_early_filter(&planning, transfer, targets);
		else if (transfer->lookup != NULL)
			add_guard(&planning, transfer);
		foreach(served, transfer->served)
			((BfTarget *) lfirst(served))->node->share *=
				share_at(&planning, transfer, lfirst(served));
	}
}
