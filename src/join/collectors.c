#include "join/collectors.h"

#include "common/guc.h"
#include "join/placement.h"

/* A filter is worth collecting if it can test this many rows, and so many for each key. */
#define MIN_TESTED_ROWS 2000
#define MIN_TESTS_PER_KEY 2

/*
 * The rows of index lookups are often underestimated. Above them, a collector is also added if its
 * keys, at one cost unit each, come to less than this fraction of the outer side's cost.
 */
#define CHEAP_INNER_FRACTION 0.05

bool
bf_reads_outer_row_first(const BfNode *hash_join)
{
	const Plan *plan = hash_join->plan;

	if (plan->parallel_aware || !bf_drops_unmatched(hash_join, BF_INNER_SIDE))
		return false;
	return !bf_drops_unmatched(hash_join, BF_OUTER_SIDE) ||
		   outerPlan(plan)->startup_cost < innerPlan(plan)->total_cost;
}

/*
 * If one of our keys is an expression, the Hash's earlier keys are included as NULL checks, so that
 * we evaluate it only where Hash does.
 */
static BfFilterEnd *
describe_collector(const BfOrigin *origin, BfJoinSide side)
{
	List *hash_keys = castNode(Hash, innerPlan(origin->hash_join->plan))->hashkeys;
	BfKeySet keys = {.keys = origin->keys};
	bool are_columns = true;
	ListCell *cell;

	foreach(cell, origin->hash_keys)
	{
		keys.expressions =
			lappend(keys.expressions, list_nth(hash_keys, ((BfJoinKey *) lfirst(cell))->position));
		are_columns &= IsA(llast(keys.expressions), Var);
	}

	BfFilterEnd *end = bf_new_filter_end(keys, side);
	int position = 0;

	foreach(cell, are_columns ? NIL : origin->hash_keys)
	{
		for (; position < ((BfJoinKey *) lfirst(cell))->position; position++)
		{
			end->keys = list_insert_nth(end->keys, position, list_nth(hash_keys, position));
			end->widths = list_insert_nth_int(end->widths, position, 0);
			end->functions = list_insert_nth_oid(end->functions, position, InvalidOid);
			end->collations = list_insert_nth_oid(end->collations, position, InvalidOid);
		}
		position++;
	}
	return end;
}

static BfFilterEnd *
provide_collector(BfSurvey *survey, const BfOrigin *origin, BfJoinSide side)
{
	BfNode *input = linitial(bf_join_side(origin->hash_join, BF_INNER_SIDE)->children);
	BfFilterEnd *wanted = describe_collector(origin, side);
	ListCell *cell;

	foreach(cell, input->collectors)
	{
		if (bf_have_same_keys(lfirst(cell), wanted))
			return lfirst(cell);
	}
	bf_number_filter(survey, wanted);
	input->collectors = lappend(input->collectors, wanted);
	return wanted;
}

static bool
collector_is_worthwhile(BfSurvey *survey, const BfNode *hash_join, List *targets)
{
	const Hash *hash = castNode(Hash, innerPlan(hash_join->plan));
	double keys = hash->plan.parallel_aware ? hash->rows_total : hash->plan.plan_rows;
	double tested = 0;
	bool has_lookups = false;
	ListCell *cell;

	foreach(cell, targets)
	{
		const BfTarget *target = lfirst(cell);

		tested += bf_rows_at(survey, target) / Max(hash_join->expected_runs, 1);
		has_lookups |= !IsA(target->node->plan, SeqScan);
	}
	return tested >= Max(MIN_TESTED_ROWS, MIN_TESTS_PER_KEY * keys) ||
		   (has_lookups && keys < CHEAP_INNER_FRACTION * outerPlan(hash_join->plan)->total_cost);
}

List *
bf_plan_collector(BfSurvey *survey, const BfNode *join, BfJoinSide side, const BfOrigin *origin,
				  List *targets)
{
	bool is_own_hash_table = origin->hash_join == join;
	bool runs_once = join->runs_once && origin->hash_join->runs_once;
	List *served = NIL;
	ListCell *cell;

	foreach(cell, targets)
	{
		const BfTarget *target = lfirst(cell);

		/* A Parallel Hash's filter would reach the leader, but not another Gather's workers. */
		bool is_uneven =
			target->is_grouped && target->gathers != NIL && origin->hash_join->plan->parallel_aware;

		/* A rebuilt hash table may have other keys than those that kept rows were filtered by. */
		if (target->needs_early_filter || target->feeds_merge || is_uneven ||
			(!runs_once && (target->needs_single_run || !is_own_hash_table)))
		{
			if (target->is_grouped)
				return NIL;
		}
		else if (target->is_worthwhile)
			served = lappend(served, lfirst(cell));
	}
	if (served == NIL || (bf_join_filters != BF_JOIN_FILTERS_FORCE &&
						  !collector_is_worthwhile(survey, origin->hash_join, served)))
		return NIL;

	BfFilterEnd *producer = provide_collector(survey, origin, !side);

	foreach(cell, served)
	{
		const BfTarget *target = lfirst(cell);

		producer->needs_single_run |= target->needs_single_run || !is_own_hash_table;
		producer->goes_to_workers |= target->gathers != NIL;
		bf_send_to_workers(target, producer);
		bf_add_consumer(target, side, origin->keys, producer, BF_NEVER_BUILDS);
	}
	return served;
}
