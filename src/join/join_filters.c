#include "join/join_filters.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "utils/guc.h"

#include "common/guc.h"
#include "common/plan_tree.h"
#include "join/collectors.h"
#include "join/key_scans.h"
#include "join/remote.h"
#include "join/rewrite.h"

/* What has been found out about one join. */
typedef struct JoinReport
{
	BfNode *join;
	bool has_keys;
	bool has_targets;
	bool has_origins;
	bool has_hidden_origin;
	bool has_collector;
	List *transfers;
} JoinReport;

/* Returns the targets whose keys, among `keys`, are exactly `wanted`. */
static List *
targets_with(List *targets, List *keys, List *wanted)
{
	List *found = NIL;
	ListCell *cell;

	foreach(cell, targets)
	{
		if (bf_same_keys(bf_restrict_keys(((BfTarget *) lfirst(cell))->keys, keys).keys, wanted))
			found = lappend(found, lfirst(cell));
	}
	return found;
}

/* Splits the targets by which of `keys` they have. Each part needs a filter of its own. */
static List *
split_targets(List *targets, List *keys)
{
	List *parts = NIL;

	while (targets != NIL)
	{
		List *common = bf_restrict_keys(((BfTarget *) linitial(targets))->keys, keys).keys;
		List *part = targets_with(targets, keys, common);

		if (common != NIL)
			parts = lappend(parts, part);
		targets = list_difference_ptr(targets, part);
	}
	return parts;
}

static List *
common_keys(List *part, List *keys)
{
	return bf_restrict_keys(((BfTarget *) linitial(part))->keys, keys).keys;
}

/* Returns the targets for which the filter will be ready before they have read much. */
static List *
use_hash_table(BfSurvey *survey, JoinReport *report, BfJoinSide side, const BfOrigin *origin,
			   List *targets)
{
	bool is_late = origin->hash_join == report->join && bf_reads_outer_row_first(report->join);
	List *served = NIL;
	ListCell *part, *cell;

	report->has_origins = true;
	foreach(part, split_targets(targets, origin->keys))
	{
		BfKeySet keys = bf_restrict_keys((BfKeySet){origin->keys, origin->hash_keys},
										 common_keys(lfirst(part), origin->keys));
		BfOrigin narrowed = {
			.keys = keys.keys, .hash_join = origin->hash_join, .hash_keys = keys.expressions};

		foreach(cell, bf_plan_collector(survey, report->join, side, &narrowed, lfirst(part)))
		{
			const BfTarget *target = lfirst(cell);

			report->has_collector = true;
			if (!is_late || (!target->is_below_blocking_node && target->gathers == NIL))
				served = lappend(served, lfirst(cell));
		}
	}
	return served;
}

static BfTransfer *
add_transfer(JoinReport *report, BfJoinSide side, const BfOrigin *origin, List *keys, List *targets)
{
	BfTransfer *transfer = palloc(sizeof(BfTransfer));

	*transfer = (BfTransfer){
		.join = report->join, .side = side, .keys = keys, .origin = origin, .targets = targets};
	report->transfers = lappend(report->transfers, transfer);
	return transfer;
}

/*
 * We cannot tell a policy from any other condition, and a key scan leaves some conditions out. Its
 * filter would then hold hidden keys, which the counters of EXPLAIN ANALYZE could reveal.
 */
static bool
can_scan(const BfSurvey *survey, JoinReport *report, const BfOrigin *origin)
{
	ListCell *cell;

	foreach(cell, origin->scans)
	{
		if (bf_has_hidden_rows(survey, bf_relid_of(((BfScanKeys *) lfirst(cell))->scan)))
		{
			report->has_hidden_origin = true;
			return false;
		}
	}
	report->has_origins |= origin->scans != NIL;
	return origin->scans != NIL;
}

static void
add_transfers(JoinReport *report, BfJoinSide side, const BfOrigin *origin, List *targets,
			  List *served)
{
	ListCell *part;

	foreach(part, split_targets(targets, origin->keys))
	{
		BfTransfer *transfer = add_transfer(report, side, origin,
											common_keys(lfirst(part), origin->keys), lfirst(part));

		transfer->served =
			list_difference_ptr(transfer->targets, list_difference_ptr(transfer->targets, served));
	}
}

static void
filter_side(BfSurvey *survey, JoinReport *report, BfJoinSide side, List *keys, List *targets)
{
	BfNode *join = report->join;
	bool is_hash_join = IsA(join->plan, HashJoin);
	List *served = NIL;
	ListCell *cell;

	if (targets == NIL)
		return;
	if (is_hash_join && side == BF_OUTER_SIDE)
		served = use_hash_table(survey, report, side,
								&(BfOrigin){.keys = keys, .hash_join = join, .hash_keys = keys},
								targets);
	foreach(cell, bf_find_origins(survey, join, !side, keys))
	{
		const BfOrigin *origin = lfirst(cell);

		if (can_scan(survey, report, origin))
			add_transfers(report, side, origin, targets, served);

		/* Once the outer side has returned a row, its own hash joins have built their tables. */
		else if (origin->hash_join != NULL && side == BF_INNER_SIDE &&
				 (!is_hash_join || bf_reads_outer_row_first(join)))
			use_hash_table(survey, report, side, origin, targets);
	}
}

/* The lookup needs no filter, since it uses the keys itself. But a key scan of its table may. */
static List *
lookup_as_targets(const BfLookup *lookup)
{
	List *targets = NIL;
	ListCell *cell;

	foreach(cell, lookup->scans)
	{
		const BfScanKeys *scan = lfirst(cell);
		BfTarget *target = palloc(sizeof(BfTarget));

		*target = (BfTarget){.node = scan->scan, .keys = scan->keys, .column_keys = scan->keys};
		targets = lappend(targets, target);
	}
	return targets;
}

static void
filter_lookup(BfSurvey *survey, JoinReport *report, BfLookup *lookup)
{
	BfNode *join = report->join;
	const BfOrigin *origin = bf_origin_in_scans(lookup->scans);

	report->has_keys = report->has_targets = true;
	if (can_scan(survey, report, origin))
	{
		List *targets = bf_drops_unmatched(join, BF_OUTER_SIDE)
							? bf_find_targets(survey, join, BF_OUTER_SIDE, lookup->keys)
							: NIL;
		List *with_all_keys = targets_with(targets, lookup->keys, lookup->keys);

		add_transfer(report, BF_OUTER_SIDE, origin, lookup->keys, with_all_keys)->lookup = lookup;
		add_transfers(report, BF_OUTER_SIDE, origin, list_difference_ptr(targets, with_all_keys),
					  NIL);
	}
	filter_side(survey, report, BF_INNER_SIDE, lookup->keys, lookup_as_targets(lookup));
}

static JoinReport *
examine_join(BfSurvey *survey, BfNode *join)
{
	JoinReport *report = palloc0(sizeof(JoinReport));

	report->join = join;
	if (join->has_side_effects)
		return report;

	List *keys = bf_join_keys(survey, join);
	BfLookup *lookup = bf_find_lookup(survey, join);

	report->has_keys = keys != NIL;
	for (BfJoinSide side = BF_OUTER_SIDE; side <= BF_INNER_SIDE; side++)
	{
		List *targets =
			bf_drops_unmatched(join, side) ? bf_find_targets(survey, join, side, keys) : NIL;

		report->has_targets |=
			targets != NIL && (side == BF_OUTER_SIDE || !bf_drops_unmatched(join, BF_OUTER_SIDE));
		filter_side(survey, report, side, keys, targets);
	}
	if (lookup != NULL)
		filter_lookup(survey, report, lookup);
	return report;
}

/* Returns NULL if the join has a filter. */
static const char *
reason_against(const BfSurvey *survey, const JoinReport *report)
{
	BfNode *join = report->join;
	ListCell *cell;

	foreach(cell, report->transfers)
	{
		if (((BfTransfer *) lfirst(cell))->is_used)
			return NULL;
	}
	if (report->has_collector)
		return NULL;
	if (join->has_side_effects)
		return "a volatile function, a row lock or a change runs beneath it";
	if (!report->has_keys)
		return survey->hides_rows ? "it has no leakproof equality that can be hashed"
								  : "it has no equality that can be hashed";
	if (report->has_hidden_origin)
		return "row security or a security barrier hides some of its keys";
	if (!bf_drops_unmatched(join, BF_OUTER_SIDE) && !IsA(join->plan, NestLoop))
		return "it keeps unmatched outer rows";
	if (!report->has_targets)
		return "its keys cannot safely be tested any earlier";
	if (!report->has_origins)
		return "its keys come from no table or hash table";
	return "too few rows would be removed";
}

static const char *
first_table_name(const BfSurvey *survey, const BfNode *node)
{
	const Plan *plan = node->plan;
	bool is_scan = node->children == NIL ? !IsA(plan, Result) && !IsA(plan, Append)
										 : IsA(plan, BitmapHeapScan) || IsA(plan, SubqueryScan);

	if (is_scan && ((const Scan *) plan)->scanrelid > 0)
		return rt_fetch(((const Scan *) plan)->scanrelid, survey->statement->rtable)
			->eref->aliasname;
	return node->children != NIL ? first_table_name(survey, linitial(node->children)) : "no table";
}

static void
add_note(BfSurvey *survey, BfNode *join, const char *reason)
{
	if (reason != NULL)
		survey->notes =
			lappend(survey->notes,
					psprintf("No Bloom Join Filter between %s and %s: %s",
							 first_table_name(survey, bf_join_side(join, BF_OUTER_SIDE)),
							 first_table_name(survey, bf_join_side(join, BF_INNER_SIDE)), reason));
}

static void
plan_filters(BfSurvey *survey, bool is_cheap, bool explains)
{
	List *reports = NIL;
	List *transfers = NIL;
	ListCell *cell;

	foreach(cell, survey->nodes)
	{
		BfNode *node = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (!bf_is_join(node->plan))
			continue;
		if (is_cheap)
			add_note(survey, node, "the query is too cheap to gain");
		else
		{
			reports = lappend(reports, examine_join(survey, node));
			transfers = list_concat(transfers, ((JoinReport *) llast(reports))->transfers);
		}
	}
	bf_plan_key_scans(survey, transfers);
	foreach(cell, explains ? reports : NIL)
		add_note(survey, ((JoinReport *) lfirst(cell))->join, reason_against(survey, lfirst(cell)));
}

void
bf_add_join_filters(PlannedStmt *statement, const Query *query, int options, bool explains)
{
	bool is_cheap = statement->planTree->total_cost < BF_MIN_PLAN_COST &&
					bf_join_filters != BF_JOIN_FILTERS_FORCE;

	if (bf_join_filters == BF_JOIN_FILTERS_OFF || !bf_enable_scan || (is_cheap && !explains))
		return;

	/* Without one of these options, the plan may be that of a cursor that is rewound. */
	bool may_be_rewound = statement->commandType == CMD_SELECT &&
						  !(options & (CURSOR_OPT_PARALLEL_OK | CURSOR_OPT_NO_SCROLL));
	BfSurvey *survey = bf_survey(statement, query->hasRowSecurity, may_be_rewound);

	survey->batches_conditions = !is_cheap;
	if (bf_join_filters != BF_JOIN_FILTERS_CONDITIONS)
		plan_filters(survey, is_cheap, explains);
	bf_count_remote_filters(survey);
	bf_rewrite_plan(survey);
}

/* bf_join_filters(boolean). Calling it loads the library, which a SET does not. */
PG_FUNCTION_INFO_V1(bf_set_join_filters);
Datum
bf_set_join_filters(PG_FUNCTION_ARGS)
{
	SetConfigOption("bloomfilter.join_filters", PG_GETARG_BOOL(0) ? "on" : "off", PGC_USERSET,
					PGC_S_SESSION);
	PG_RETURN_BOOL(PG_GETARG_BOOL(0));
}
