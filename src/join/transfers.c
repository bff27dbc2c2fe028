#include "join/transfers.h"

#include "miscadmin.h"

#include "common/guc.h"

static double
origin_nanoseconds(BfSurvey *survey, const BfTransfer *transfer)
{
	double cost = 0;
	ListCell *cell;

	foreach(cell, transfer->origin->scans)
		cost += bf_page_scan_nanoseconds(
			bf_table_for_estimates(survey, bf_relid_of(((BfScanKeys *) lfirst(cell))->scan)));
	return cost;
}

static bool
is_beneath(const BfNode *node, const BfNode *top)
{
	while (node != NULL && node->parent != top)
		node = node->parent;
	return node != NULL;
}

/* Are the joins of the transfer, and of all that narrow its key scan, in this tree? */
static bool
relies_only_on(const BfNode *tree, const BfTransfer *transfer)
{
	ListCell *cell;

	foreach(cell, transfer->key_scan->inputs)
	{
		if (!relies_only_on(tree, ((BfKeyScanInput *) lfirst(cell))->transfer))
			return false;
	}
	return is_beneath(transfer->join, tree);
}

/*
 * `input` may rely on a join above that of `transfer`. It then removes the matches of rows that the
 * query drops only later. Until then, an outer or anti join would emit those rows as unmatched,
 * which could raise errors. So the filter of such a join is narrowed only by joins beneath it.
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
has_input_like(List *inputs, const BfKeyScanInput *input)
{
	const BfScanKeys *source = linitial(input->transfer->origin->scans);
	ListCell *cell;

	foreach(cell, inputs)
	{
		const BfKeyScanInput *known = lfirst(cell);

		if (known->scan == input->scan && equal(known->keys.expressions, input->keys.expressions) &&
			((BfScanKeys *) linitial(known->transfer->origin->scans))->scan == source->scan)
			return true;
	}
	return false;
}

/* Only transfers with smaller origins are used, so that there is no cycle. */
static void
add_inputs(BfSurvey *survey, BfTransfer *transfer, const BfNode *scan, BfKeyEstimate *estimate)
{
	BfKeyScan *key_scan = transfer->key_scan;
	RelOptInfo *table = bf_table_for_estimates(survey, bf_relid_of(scan));
	double budget = Max(estimate->nanoseconds, BF_NEGLIGIBLE_NANOSECONDS);
	ListCell *cell;

	foreach(cell, OidIsValid(transfer->order.of_producer) ? NIL : scan->narrowing_filters)
	{
		BfKeyScanInput *input = lfirst(cell);

		if (input->transfer->rank >= transfer->rank)
			break;
		if (reads_a_target(input->transfer, transfer) || has_input_like(key_scan->inputs, input))
			continue;

		const BfKeyScan *source = bf_estimate_key_scan(survey, input->transfer);

		if (!may_narrow(transfer, input->transfer))
			continue;

		double selectivity = bf_filter_selectivity(
			bf_count_keys(survey->estimator, table, input->keys.expressions), &source->estimate);

		if (bf_join_filters == BF_JOIN_FILTERS_FORCE ||
			(source->is_narrowed && selectivity <= BF_MAX_USEFUL_SELECTIVITY &&
			 source->estimate.nanoseconds <= budget))
		{
			key_scan->inputs = lappend(key_scan->inputs, input);
			estimate->rows *= selectivity;
			estimate->nanoseconds += source->estimate.nanoseconds;
		}
	}
}

BfKeyScan *
bf_estimate_key_scan(BfSurvey *survey, BfTransfer *transfer)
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
		RelOptInfo *table = bf_table_for_estimates(survey, bf_relid_of(source->scan));
		BfKeyEstimate part =
			bf_estimate_keys(survey->estimator, table, conditions,
							 bf_restrict_keys(source->keys, transfer->keys).expressions);

		add_inputs(survey, transfer, source->scan, &part);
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

double
bf_selectivity_at(BfSurvey *survey, BfTransfer *transfer, const BfTarget *target)
{
	const BfKeyEstimate *source = &bf_estimate_key_scan(survey, transfer)->estimate;
	List *keys = bf_restrict_keys(target->column_keys, transfer->keys).expressions;

	if (list_length(keys) < list_length(transfer->keys))
		return Min(source->rows / Max(source->tuples, 1), 1);

	RelOptInfo *table = bf_table_for_estimates(survey, bf_relid_of(target->node));

	return bf_filter_selectivity(bf_count_keys(survey->estimator, table, keys), source);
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
list_inputs(BfTransfer *transfer)
{
	ListCell *cell;

	foreach(cell, transfer->targets)
	{
		const BfTarget *target = lfirst(cell);
		BfKeyScanInput *input = palloc(sizeof(BfKeyScanInput));

		*input = (BfKeyScanInput){transfer, bf_restrict_keys(target->column_keys, transfer->keys),
								  target->node};
		if (!target->is_grouped && target->awaited_joins == NIL &&
			bf_same_keys(input->keys.keys, transfer->keys))
			target->node->narrowing_filters = lappend(target->node->narrowing_filters, input);
	}
}

void
bf_rank_transfers(BfSurvey *survey, List *transfers)
{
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
		list_inputs(lfirst(cell));
	}
}
