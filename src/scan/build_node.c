#include "scan/build_node.h"

#include "access/parallel.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "common/custom_node.h"
#include "functions/aggregate.h"
#include "functions/distributed.h"
#include "functions/parts.h"
#include "planner/calls.h"
#include "scan/page_keys.h"
#include "scan/scan_node.h"

/* A batch spans several pages, because prefetching cannot hide its first cache misses. */
#define BATCH_KEYS 1024

/* The state of one bf_agg call. */
typedef struct PerAggregate
{
	const Aggref *aggregate;
	bool is_for_shard; /* does it give a state for a Citus coordinator? */
	BfPageKeys keys;
	List *settings; /* of ExprState */
	BfAccumulator *build; /* NULL until the first row */
	struct varlena *result; /* the filter, or the serialized partial state (NULL if no rows) */
	size_t sent; /* bytes of a partial state that a worker has returned so far */
} PerAggregate;

typedef struct BloomBuildState
{
	CustomScanState custom;
	PlanState *input;
	BfScanState *scan; /* the scan whose columns the keys are bound to */
	PerAggregate *calls;
	int call_count;
	MemoryContext memory; /* holds the builds and their results; reset by a rescan */
	bool done;
} BloomBuildState;

static BfScanState *
as_bloom_scan(PlanState *node)
{
	if (!bf_is_bloom_scan(node->plan))
		elog(ERROR, "Bloom Build was given an input that is not a Bloom Scan");
	return (BfScanState *) node;
}

static void
begin_build(CustomScanState *node, EState *estate, int flags)
{
	BloomBuildState *state = (BloomBuildState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;

	state->input = ExecInitNode(linitial(plan->custom_plans), estate, flags);
	node->custom_ps = list_make1(state->input);
	if (IsA(state->input, AppendState))
	{
		AppendState *append = (AppendState *) state->input;

		for (int i = 0; i < append->as_nplans; i++)
			bf_scan_by_pages(as_bloom_scan(append->appendplans[i]));
	}
	else
		bf_scan_by_pages(as_bloom_scan(state->input));
	state->memory =
		AllocSetContextCreate(CurrentMemoryContext, "Bloom Build", ALLOCSET_DEFAULT_SIZES);
	state->call_count = list_length(plan->custom_scan_tlist);
	state->calls = palloc0(state->call_count * sizeof(PerAggregate));
	for (int i = 0; i < state->call_count; i++)
	{
		PerAggregate *call = &state->calls[i];

		call->aggregate =
			castNode(Aggref, list_nth_node(TargetEntry, plan->custom_scan_tlist, i)->expr);
		call->is_for_shard = bf_is_shard_build_aggregate((Node *) call->aggregate);
		bf_require_execute(call->aggregate->aggfnoid, OBJECT_AGGREGATE);
		bf_page_keys_init(&call->keys, linitial_node(TargetEntry, call->aggregate->args)->expr,
						  call->aggregate->inputcollid);
		call->settings = ExecInitExprList(list_nth(plan->custom_exprs, i), &node->ss.ps);
	}
}

static bool
is_partial(const PerAggregate *call)
{
	return DO_AGGSPLIT_SKIPFINAL(call->aggregate->aggsplit);
}

static void
start_build(BloomBuildState *state, PerAggregate *call, bool has_rows)
{
	BfSettings settings =
		bf_evaluate_agg_settings(call->settings, state->custom.ss.ps.ps_ExprContext, has_rows);

	Assert(call->build == NULL && CurrentMemoryContext == state->memory);
	bf_keep_settings(&settings, state->memory);

	BfFilter empty = bf_empty_filter(&settings, state->memory);
	uint32 parts = is_partial(call) ? bf_max_parts(1) : call->is_for_shard ? BF_SHARD_PARTS : 1;

	call->build = palloc(sizeof(BfAccumulator));
	bf_accumulator_start(call->build, &empty, parts);
}

static void
add_page(BloomBuildState *state, PerAggregate *call, BfPage *page)
{
	const bool *nulls = bf_read_keys(&call->keys, page);
	int first = 0;

	if (call->build == NULL)
		start_build(state, call, true);
	while (nulls != NULL && first < page->count && nulls[first])
		first++;
	if (first == page->count)
		return;
	if (!bf_accumulator_has_met_key(call->build))
		bf_accumulator_meet_first_key(call->build,
									  bf_sql_type(call->keys.type.oid, call->keys.type.collation),
									  bf_key_datum(&call->keys, first));

	uint64_t *staged = bf_accumulator_make_room(call->build, page->count, BATCH_KEYS);

	bf_stage_page(&call->keys, &call->build->hasher, page, staged);

	int count = nulls != NULL ? 0 : page->count;

	for (int i = first; nulls != NULL && i < page->count; i++)
	{
		staged[count] = staged[i];
		count += !nulls[i];
	}
	call->build->staged_count += count;
}

/* Points each key at this scan's columns, as attribute numbers differ between partitions. */
static void
bind_keys(BloomBuildState *state, BfScanState *scan)
{
	Scan *plan = (Scan *) scan->custom.ss.ps.plan;
	List *positions = ((CustomScan *) state->custom.ss.ps.plan)->custom_private;

	for (int i = 0; i < state->call_count; i++)
	{
		List *columns = NIL;
		ListCell *cell;

		foreach(cell, (List *) list_nth(positions, i))
		{
			TargetEntry *target = list_nth(plan->plan.targetlist, lfirst_int(cell));

			columns = lappend(columns, bf_plain_column(target->expr, plan->scanrelid));
		}
		bf_page_keys_bind(&state->calls[i].keys, RelationGetDescr(scan->reader.relation), columns);
	}
	state->scan = scan;
}

/* Corrects EXPLAIN ANALYZE, which has counted the page's dummy tuple as one row. */
static void
count_rows(PlanState *node, const BfPage *page)
{
	if (node->instrument != NULL)
		InstrUpdateTupleCount(node->instrument, page->count - 1);
}

/* Adds the keys of the page whose dummy tuple the child has just returned. */
static void
take_page(BloomBuildState *state)
{
	AppendState *append = IsA(state->input, AppendState) ? (AppendState *) state->input : NULL;
	PlanState *source = append != NULL ? append->appendplans[append->as_whichplan] : state->input;
	BfScanState *scan = (BfScanState *) source;
	BfPage *page = &scan->reader.page;
	MemoryContext caller = MemoryContextSwitchTo(state->memory);

	count_rows(source, page);
	if (append != NULL)
		count_rows(state->input, page);
	if (scan != state->scan)
		bind_keys(state, scan);
	for (int i = 0; i < state->call_count && page->count > 0; i++)
		add_page(state, &state->calls[i], page);
	MemoryContextSwitchTo(caller);
}

/* Over no rows a partial state stays NULL, and bf_agg_final computes the settings itself. */
static void
finish_build(BloomBuildState *state, PerAggregate *call)
{
	bool has_rows = call->build != NULL;

	if (!has_rows && !is_partial(call))
		start_build(state, call, false);

	BfAccumulator *build = call->build;

	if (is_partial(call))
		call->result = build != NULL ? bf_accumulator_serialize(build) : NULL;
	else if (call->is_for_shard)
		call->result = (struct varlena *) DatumGetPointer(bf_shard_state(build, has_rows));
	else
		call->result = (struct varlena *) DatumGetPointer(bf_accumulator_result(build));
	if (build != NULL)
		bf_builder_clear(&build->builder);
	call->build = NULL;
	call->sent = 0;
}

static void
build_all(BloomBuildState *state)
{
	for (TupleTableSlot *dummy; dummy = ExecProcNode(state->input), !TupIsNull(dummy);)
		take_page(state);

	MemoryContext caller = MemoryContextSwitchTo(state->memory);

	for (int i = 0; i < state->call_count; i++)
		finish_build(state, &state->calls[i]);
	MemoryContextSwitchTo(caller);
	state->done = true;
}

/*
 * Returns the results, normally as one tuple. A worker splits a large partial state into pieces
 * (see functions/parts.h), and returns tuples until every aggregate has sent its last piece.
 */
static TupleTableSlot *
next_results(BloomBuildState *state)
{
	TupleTableSlot *slot = ExecClearTuple(state->custom.ss.ss_ScanTupleSlot);
	ExprContext *context = state->custom.ss.ps.ps_ExprContext;
	bool found = false;

	if (!state->done)
		build_all(state);
	ResetExprContext(context);

	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

	for (int i = 0; i < state->call_count; i++)
	{
		PerAggregate *call = &state->calls[i];
		struct varlena *value = call->result;

		if (value != NULL && is_partial(call) && IsParallelWorker())
			value = bf_next_piece(value, &call->sent);
		else
			call->result = NULL;
		slot->tts_values[i] = PointerGetDatum(value);
		slot->tts_isnull[i] = value == NULL;
		found |= value != NULL;
	}
	MemoryContextSwitchTo(caller);
	return found ? ExecStoreVirtualTuple(slot) : slot;
}

static TupleTableSlot *
exec_build(CustomScanState *node)
{
	/* We cannot use ExecScan, which under EvalPlanQual would look for a scan relation. */
	ExprContext *context = node->ss.ps.ps_ExprContext;

	context->ecxt_scantuple = next_results((BloomBuildState *) node);
	if (TupIsNull(context->ecxt_scantuple))
		return NULL;
	if (!ExecQual(node->ss.ps.qual, context))
	{
		InstrCountFiltered1(node, 1);
		return NULL;
	}
	return node->ss.ps.ps_ProjInfo != NULL ? ExecProject(node->ss.ps.ps_ProjInfo)
										   : context->ecxt_scantuple;
}

static void
rescan_build(CustomScanState *node)
{
	BloomBuildState *state = (BloomBuildState *) node;

	bf_rescan_input(node);
	state->scan = NULL;
	ExecClearTuple(node->ss.ss_ScanTupleSlot);
	MemoryContextReset(state->memory);
	state->done = false;
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Bloom Build",
	.BeginCustomScan = begin_build,
	.ExecCustomScan = exec_build,
	.EndCustomScan = bf_end_input,
	.ReScanCustomScan = rescan_build,
};

static Node *
create_state(CustomScan *plan)
{
	return (Node *) bf_new_node_state(sizeof(BloomBuildState), &exec_methods);
}

const CustomScanMethods bf_build_methods = {.CustomName = "Bloom Build",
											.CreateCustomScanState = create_state};
