#include "join/rewrite.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"

#include "common/guc.h"
#include "join/collect_node.h"
#include "join/estimates.h"
#include "join/key_scan_node.h"
#include "join/guard_node.h"
#include "join/row_filter_node.h"
#include "scan/bitmap_tids.h"
#include "scan/index_match.h"
#include "scan/condition_filter.h"
#include "scan/scan_conversion.h"
#include "scan/dropped_rows.h"

/* A scan that reads fewer tuples would not make up for setting up its batches and filling one. */
#define MIN_BATCHED_TUPLES 1000

static void
add_join_filters(const BfSurvey *survey, CustomScan *scan, List *packed)
{
	BfScanPlan details = bf_unpack_scan_plan(scan);

	details.join_filters = list_concat(details.join_filters, packed);
	details.hides_counters = bf_has_hidden_rows(survey, scan->scan.scanrelid);
	bf_pack_scan_plan(scan, &details);
}

/* A NestLoop that stops at the first match may take just one row of its inner side. */
static bool
is_read_to_end(const BfNode *node)
{
	const Join *join = node->parent != NULL && IsA(node->parent->plan, NestLoop)
						   ? (Join *) node->parent->plan
						   : NULL;

	return join == NULL || node->plan == outerPlan(join) || !bf_stops_at_match(join);
}

/* Without join filters, a sequential scan gains only through its conditions. */
static bool
gains_from_batches(BfSurvey *survey, BfNode *node)
{
	Plan *plan = node->plan;
	bool is_forced = bf_join_filters == BF_JOIN_FILTERS_FORCE;

	if (node->has_side_effects || !bf_fills_batches(plan))
		return false;

	Index relid = ((Scan *) plan)->scanrelid;
	bool has_conditions =
		bf_choose_batched_conditions(plan->qual, relid, survey->hides_rows) != NIL;

	if (IsA(plan, SeqScan) || bf_is_bloom_scan(plan))
		return has_conditions && OidIsValid(bf_heap_of(survey, node)) &&
			   (is_forced || bf_table_for_estimates(survey, relid)->tuples * node->fraction >=
								 MIN_BATCHED_TUPLES);
	if (!node->only_moves_forward || !is_read_to_end(node) ||
		(!is_forced && bf_fetched_tuples(plan) * node->expected_runs < MIN_BATCHED_TUPLES))
		return false;
	return (has_conditions || IsA(plan, IndexScan) ||
			bf_bitmap_as_index_scan((BitmapHeapScan *) plan) != NULL ||
			bf_can_list_bitmap_tids((BitmapHeapScan *) plan)) &&
		   OidIsValid(bf_heap_of(survey, node));
}

static List *
pack_end(BfSurvey *survey, BfFilterEnd *end)
{
	List **types = &survey->statement->paramExecTypes;

	if (end->awaited_joins != NIL && survey->tree_parameter == 0)
	{
		survey->tree_parameter = list_length(*types);
		*types = lappend_oid(*types, InvalidOid);
	}
	end->tree_parameter = survey->tree_parameter;
	return bf_pack_filter_end(end);
}

static void
convert_scan(BfSurvey *survey, const BfNode *node)
{
	CustomScan *scan = bf_convert_scan(node->plan, ++survey->last_node_id);
	Plan *plan = &scan->scan.plan;
	List *packed = NIL;
	ListCell *cell;

	foreach(cell, node->page_consumers)
		packed = lappend(packed, pack_end(survey, lfirst(cell)));
	add_join_filters(survey, scan, packed);
	bf_batch_conditions(scan, survey->hides_rows);
	bf_expect_fewer_rows(plan, node->selectivity);
	if (plan->qual == NIL && scan->custom_plans == NIL)
		bf_expect_fewer_rows(
			plan, Min(plan->plan_rows /
						  Max(bf_table_for_estimates(survey, scan->scan.scanrelid)->tuples, 1),
					  1));
	*node->link = plan;
}

static CustomScan *
wrap(BfSurvey *survey, const BfNode *node, const CustomScanMethods *methods, BfFilterEnd *end)
{
	CustomScan *wrapper = bf_new_pass_through_plan(*node->link, methods);

	end->filter_count = survey->filter_count;
	wrapper->scan.plan.plan_node_id = ++survey->last_node_id;
	wrapper->scan.plan.parallel_aware =
		methods == &bf_collect_methods && node->parent->plan->parallel_aware;
	wrapper->custom_private = pack_end(survey, end);
	*node->link = &wrapper->scan.plan;
	return wrapper;
}

static void
add_guard(BfSurvey *survey, const BfNode *node)
{
	bool is_unique = bf_finds_at_most_one_row(node->plan);

	bf_complete_guard(wrap(survey, node, &bf_guard_methods, node->guard),
					  castNode(NestLoop, node->parent->plan)->nestParams, is_unique,
					  bf_join_filters == BF_JOIN_FILTERS_FORCE ? 0 : node->expected_runs);
}

/* Adds an InitPlan to the top of the statement. EXPLAIN shows `name` as its heading. */
static SubPlan *
add_init_plan(BfSurvey *survey, Plan *plan, char *name)
{
	PlannedStmt *statement = survey->statement;
	SubPlan *link = makeNode(SubPlan);

	plan->plan_node_id = ++survey->last_node_id;
	statement->subplans = lappend(statement->subplans, plan);
	link->subLinkType = EXPR_SUBLINK;
	link->plan_id = list_length(statement->subplans);
	link->plan_name = name;
	link->firstColType = BYTEAOID;
	link->firstColTypmod = -1;
	link->parallel_safe = plan->parallel_safe;
	statement->planTree->initPlan = lappend(list_copy(statement->planTree->initPlan), link);
	return link;
}

static Plan *
plan_key_source(BfSurvey *survey, const BfKeySource *source, Index relid)
{
	CustomScan *scan = bf_new_scan_plan(
		relid, &(BfScanPlan){.join_filters = source->consumers, .passing_fraction = 1});

	scan->scan.plan.plan_node_id = ++survey->last_node_id;
	scan->scan.plan.parallel_safe = source->scan->plan->parallel_safe;
	scan->scan.plan.plan_rows = source->rows;
	scan->custom_exprs = source->conditions;
	scan->custom_relids = bms_make_singleton((int) relid);
	bf_batch_conditions(scan, false);
	return &scan->scan.plan;
}

static void
add_key_scan(BfSurvey *survey, List *sources)
{
	CustomScan *node = makeNode(CustomScan);
	Plan *plan = &node->scan.plan;
	const BfFilterEnd *producer = ((BfKeySource *) linitial(sources))->producer;
	TargetEntry *value =
		makeTargetEntry((Expr *) makeNullConst(BYTEAOID, -1, InvalidOid), 1, NULL, false);
	ListCell *cell;

	plan->parallel_safe = true;
	plan->plan_rows = 1;
	foreach(cell, sources)
	{
		const BfKeySource *source = lfirst(cell);

		source->producer->filter_count = survey->filter_count;
		node->custom_plans =
			lappend(node->custom_plans,
					plan_key_source(survey, source, ((Scan *) source->scan->plan)->scanrelid));
		node->custom_private = lappend(node->custom_private, bf_pack_filter_end(source->producer));
		plan->parallel_safe &= source->scan->plan->parallel_safe;
	}
	node->custom_scan_tlist = list_make1(value);
	plan->targetlist = list_make1(
		makeTargetEntry((Expr *) makeVarFromTargetEntry(INDEX_VAR, value), 1, NULL, false));
	node->methods = &bf_key_scan_methods;

	SubPlan *link = add_init_plan(survey, plan, psprintf("Bloom Keys %d", producer->number));

	link->setParam = list_make1_int(producer->parameter + 1);
}

void
bf_rewrite_plan(BfSurvey *survey)
{
	ListCell *cell, *end;

	foreach(cell, survey->nodes)
	{
		BfNode *node = lfirst(cell);

		if (node->page_consumers != NIL ||
			(survey->batches_conditions && gains_from_batches(survey, node)))
			convert_scan(survey, node);
		foreach(end, node->row_consumers)
			wrap(survey, node, &bf_row_filter_methods, lfirst(end));
		foreach(end, node->collectors)
			wrap(survey, node, &bf_collect_methods, lfirst(end));
		if (node->guard != NULL)
			add_guard(survey, node);
	}
	foreach(cell, survey->key_scans)
		add_key_scan(survey, lfirst(cell));

	/* We cannot add a line to EXPLAIN's output, but we can name an InitPlan that nobody runs. */
	foreach(cell, survey->notes)
		add_init_plan(survey, (Plan *) makeNode(Result), lfirst(cell));
}
