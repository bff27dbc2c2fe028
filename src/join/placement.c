#include "join/placement.h"

#include "common/guc.h"
#include "join/estimates.h"
#include "scan/scan_node.h"

BfFilterEnd *
bf_new_consumer_end(BfKeySet keys, BfJoinSide side, const BfFilterEnd *producer)
{
	BfFilterEnd *end = bf_new_filter_end(keys, side);

	end->number = producer->number;
	end->parameter = producer->parameter;
	return end;
}

BfFilterEnd *
bf_add_consumer(const BfTarget *target, BfJoinSide side, List *keys, const BfFilterEnd *producer,
				int build_threshold)
{
	BfFilterEnd *end = bf_new_consumer_end(bf_restrict_keys(target->keys, keys), side, producer);
	List **consumers =
		target->in_scan ? &target->node->page_consumers : &target->node->row_consumers;
	ListCell *cell;

	Assert(list_length(end->keys) == list_length(keys));
	end->stays_on = target->is_grouped || bf_join_filters == BF_JOIN_FILTERS_FORCE;
	end->saving = (int) target->saving;
	end->build_threshold = build_threshold;
	end->awaited_joins = target->awaited_joins;
	foreach(cell, *consumers)
	{
		if (equal(bf_pack_filter_end(lfirst(cell)), bf_pack_filter_end(end)))
			return lfirst(cell);
	}
	*consumers = lappend(*consumers, end);
	return end;
}

double
bf_rows_at(BfSurvey *survey, const BfTarget *target)
{
	const Plan *plan = target->node->plan;
	double rows = plan->plan_rows;

	if (target->in_scan && (IsA(plan, SeqScan) || bf_is_bloom_scan(plan)))
		rows = bf_table_for_estimates(survey, ((const Scan *) plan)->scanrelid)->tuples;
	return rows * target->node->expected_runs;
}

void
bf_send_to_workers(const BfTarget *target, const BfFilterEnd *producer)
{
	ListCell *cell;

	foreach(cell, target->gathers)
	{
		Plan *gather = lfirst(cell);
		Bitmapset **sent = IsA(gather, Gather) ? &((Gather *) gather)->initParam
											   : &((GatherMerge *) gather)->initParam;

		*sent = bms_add_member(bms_copy(*sent), producer->parameter + 1);
	}
}
