#include "join/key_scans.h"

#include <math.h>

#include "miscadmin.h"
#include "optimizer/optimizer.h"

#include "common/guc.h"
#include "join/guard_node.h"
#include "join/placement.h"
#include "planner/infallible.h"
#include "scan/scan_node.h"

/* A scan is assumed to return at most this many times the rows that the planner expects. */
#define SCAN_ESTIMATE_ERROR 100

/* Lookups may fail for a condition that the key scan leaves out, so such a guard waits longer. */
#define DOUBT_FACTOR 4

/*
 * In case the query ends early, a filter that the estimates call for is built only once its target
 * has spent this fraction of the cost on unfiltered rows.
 */
#define EARLY_FRACTION 0.05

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

/* Adds the transfer's key scan, and those that it uses, unless an identical one exists. */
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
			const BfKeyScanInput *input = lfirst(input_cell);

			if (input->scan == origin->scan)
				source->consumers =
					lappend(source->consumers, bf_pack_filter_end(bf_new_consumer_end(
												   input->keys, input->transfer->side,
												   provide_key_scan(survey, input->transfer))));
		}
		sources = lappend(sources, source);
	}
	if (sources == NIL)
		elog(ERROR, "Bloom Keys has no table to scan");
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
unserved_targets(const BfTransfer *transfer)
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
		if (!target->is_worthwhile)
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

/* Returns the nanoseconds that go to the target's rows, after its conditions and other filters. */
static double
work_at(BfSurvey *survey, const BfTarget *target)
{
	double rows = bf_rows_at(survey, target) * target->node->selectivity;

	if (target->in_scan &&
		(IsA(target->node->plan, SeqScan) || bf_is_bloom_scan(target->node->plan)))
		rows *= clauselist_selectivity(survey->estimator, bf_safe_conditions(target->node),
									   (int) bf_relid_of(target->node), JOIN_INNER, NULL);
	return rows * target->saving;
}

/* Under `force`, any table smaller than the targets is scanned. A lookup gets a guard instead. */
static bool
is_forced_on(BfSurvey *survey, const BfTransfer *transfer, List *targets)
{
	double surplus = 0;
	ListCell *cell;

	if (bf_join_filters != BF_JOIN_FILTERS_FORCE || transfer->lookup != NULL)
		return false;
	foreach(cell, targets)
		surplus +=
			bf_rows_at(survey, lfirst(cell)) / ((BfTarget *) lfirst(cell))->node->expected_runs;
	foreach(cell, transfer->origin->scans)
		surplus -= bf_table_for_estimates(survey, bf_relid_of(((BfScanKeys *) lfirst(cell))->scan))
					   ->tuples;
	return surplus > 0;
}

static bool
early_filter_is_worthwhile(BfSurvey *survey, BfTransfer *transfer, List *targets)
{
	double most = 0;
	double saved = 0;
	ListCell *cell;

	foreach(cell, targets)
		most += bf_rows_at(survey, lfirst(cell)) * ((BfTarget *) lfirst(cell))->saving;
	if (most < BF_MIN_GAIN * transfer->least_nanoseconds)
		return false;
	foreach(cell, targets)
	{
		double selectivity = bf_selectivity_at(survey, transfer, lfirst(cell));

		if (selectivity <= BF_MAX_USEFUL_SELECTIVITY)
			saved += (1 - selectivity) * work_at(survey, lfirst(cell));
	}
	return saved >= BF_MIN_GAIN * transfer->key_scan->estimate.nanoseconds;
}

/* Gives the targets a filter that is built as soon as they start, or before their workers do. */
static void
add_early_filter(BfSurvey *survey, BfTransfer *transfer, List *targets)
{
	double cost = bf_estimate_key_scan(survey, transfer)->estimate.nanoseconds;
	const BfFilterEnd *producer = provide_key_scan(survey, transfer);
	ListCell *cell;

	foreach(cell, targets)
	{
		const BfTarget *target = lfirst(cell);
		int build_threshold = target->is_grouped || target->gathers != NIL
								  ? 0
								  : rows_costing(EARLY_FRACTION * cost, target->saving);
		BfFilterEnd *consumer =
			bf_add_consumer(target, transfer->side, transfer->keys, producer, build_threshold);

		/* The last key is not sent, so each worker builds that filter itself. */
		consumer->comparison = transfer->order.of_consumer;
		if (!OidIsValid(consumer->comparison))
			bf_send_to_workers(target, producer);
		if (!list_member_ptr(transfer->served, target))
			target->node->selectivity *= bf_selectivity_at(survey, transfer, target);
	}
	transfer->is_used = true;
}

/* Only a plain scan's estimate is trusted. That of a join can be wrong by any factor. */
static bool
has_too_few_lookups(const BfTransfer *transfer)
{
	const BfNode *outer = bf_join_side(transfer->join, BF_OUTER_SIDE);

	return outer->children == NIL && outer->cte == NULL && outer->runs_once &&
		   SCAN_ESTIMATE_ERROR * outer->plan->plan_rows * BF_LOOKUP_NANOSECONDS <
			   transfer->least_nanoseconds;
}

/* Once the guard has had its filter built, the targets beneath the loop use it too. */
static void
add_guard(BfSurvey *survey, BfTransfer *transfer)
{
	bool is_forced = bf_join_filters == BF_JOIN_FILTERS_FORCE;

	if (has_too_few_lookups(transfer) && !is_forced)
		return;

	const BfKeyScan *key_scan = bf_estimate_key_scan(survey, transfer);
	int saving =
		transfer->lookup->is_memoized ? BF_MEMOIZED_LOOKUP_NANOSECONDS : BF_LOOKUP_NANOSECONDS;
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

	const BfFilterEnd *producer = provide_key_scan(survey, transfer);
	BfFilterEnd *guard = bf_new_consumer_end(values, BF_OUTER_SIDE, producer);

	guard->saving = saving;
	guard->stays_on = is_forced;
	guard->build_threshold = rows_costing(cost, BF_GUARD_TICK);
	bf_join_side(transfer->join, BF_INNER_SIDE)->guard = guard;
	foreach(cell, transfer->targets)
	{
		const BfTarget *target = lfirst(cell);

		/* Rows that are read before the first lookup would never meet the filter. */
		if (target->is_worthwhile && !target->is_grouped && !target->is_below_blocking_node &&
			target->gathers == NIL &&
			(target->in_scan || (target->node != outer && key_scan->is_narrowed)))
			bf_add_consumer(target, BF_OUTER_SIDE, transfer->keys, producer, BF_NEVER_BUILDS);
	}
	transfer->is_used = true;
}

void
bf_plan_key_scans(BfSurvey *survey, List *transfers)
{
	ListCell *cell;

	bf_rank_transfers(survey, transfers);
	foreach(cell, transfers)
	{
		BfTransfer *transfer = lfirst(cell);
		List *targets = unserved_targets(transfer);
		ListCell *served;

		CHECK_FOR_INTERRUPTS();
		if (targets != NIL && (is_forced_on(survey, transfer, targets) ||
							   early_filter_is_worthwhile(survey, transfer, targets)))
			add_early_filter(survey, transfer, targets);
		else if (transfer->lookup != NULL)
			add_guard(survey, transfer);
		foreach(served, transfer->served)
			((BfTarget *) lfirst(served))->node->selectivity *=
				bf_selectivity_at(survey, transfer, lfirst(served));
	}
}
