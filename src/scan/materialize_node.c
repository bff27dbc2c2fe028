#include "scan/materialize_node.h"

#include "access/htup_details.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "common/custom_node.h"
#include "functions/filter_store.h"

/* Tuples are kept under bloomfilter.cache_size. Those that do not fit go to a tuplestore. */
typedef struct BloomMaterializeState
{
	CustomScanState custom;
	BfStoreUser *budget;
	MemoryContext context; /* holds `kept` and its rows */
	List *kept; /* of MinimalTuple */
	int position; /* of the next row in `kept` */
	Tuplestorestate *overflow; /* NULL until a row does not fit */
	TupleTableSlot *stored;
	bool input_ended;
} BloomMaterializeState;

static PlanState *
input_of(const BloomMaterializeState *state)
{
	return linitial(state->custom.custom_ps);
}

static void
begin_materialize(CustomScanState *node, EState *estate, int flags)
{
	BloomMaterializeState *state = (BloomMaterializeState *) node;
	Plan *input = linitial(((CustomScan *) node->ss.ps.plan)->custom_plans);

	Assert(!(flags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)));
	node->custom_ps = list_make1(ExecInitNode(input, estate, flags & ~EXEC_FLAG_REWIND));
	state->stored = ExecInitExtraTupleSlot(estate, node->ss.ss_ScanTupleSlot->tts_tupleDescriptor,
										   &TTSOpsMinimalTuple);
	state->budget = bf_new_store_user(estate->es_query_cxt);
	state->context =
		AllocSetContextCreate(estate->es_query_cxt, "Bloom Materialize", ALLOCSET_SMALL_SIZES);
}

static size_t
row_size(TupleTableSlot *row)
{
	slot_getallattrs(row);
	return MAXALIGN(SizeofMinimalTupleHeader) +
		   heap_compute_data_size(row->tts_tupleDescriptor, row->tts_values, row->tts_isnull);
}

static void
keep(BloomMaterializeState *state, TupleTableSlot *row)
{
	Assert(state->position == list_length(state->kept));
	if (state->overflow == NULL && state->position < BF_FEW_FILTERS &&
		bf_store_reserve(state->budget, row_size(row)))
	{
		MemoryContext caller = MemoryContextSwitchTo(state->context);

		state->kept = lappend(state->kept, ExecCopySlotMinimalTuple(row));
		state->position++;
		MemoryContextSwitchTo(caller);
		return;
	}
	if (state->overflow == NULL)
	{
		state->overflow = tuplestore_begin_heap(false, false, work_mem);

		/* Put the read pointer at EOF, where it stays as tuples are appended. */
		tuplestore_advance(state->overflow, true);
	}
	tuplestore_puttupleslot(state->overflow, row);
}

/* Returns the next tuple from memory, else from the tuplestore, else from the child. */
static TupleTableSlot *
fetch(BloomMaterializeState *state)
{
	if (state->position < list_length(state->kept))
		return ExecStoreMinimalTuple(list_nth(state->kept, state->position++), state->stored,
									 false);
	if (state->overflow != NULL && !tuplestore_ateof(state->overflow) &&
		tuplestore_gettupleslot(state->overflow, true, false, state->stored))
		return state->stored;
	if (state->input_ended)
		return NULL;

	TupleTableSlot *row = ExecProcNode(input_of(state));

	state->input_ended = TupIsNull(row);
	if (state->input_ended)
		return NULL;
	keep(state, row);
	return row;
}

static TupleTableSlot *
exec_materialize(CustomScanState *node)
{
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	ExprContext *context = node->ss.ps.ps_ExprContext;
	TupleTableSlot *row = fetch((BloomMaterializeState *) node);

	if (row == NULL)
		return NULL;
	slot_getallattrs(row);
	for (int i = 0; i < slot->tts_tupleDescriptor->natts; i++)
	{
		slot->tts_values[i] = row->tts_values[i];
		slot->tts_isnull[i] = row->tts_isnull[i];
	}
	ResetExprContext(context);
	context->ecxt_scantuple = ExecStoreVirtualTuple(slot);
	return node->ss.ps.ps_ProjInfo != NULL ? ExecProject(node->ss.ps.ps_ProjInfo) : slot;
}

static void
discard_tuples(BloomMaterializeState *state)
{
	ExecClearTuple(state->stored);
	if (state->overflow != NULL)
		tuplestore_end(state->overflow);
	MemoryContextReset(state->context);
	bf_store_release(state->budget);
	state->kept = NIL;
	state->overflow = NULL;
	state->input_ended = false;
}

static void
rescan_materialize(CustomScanState *node)
{
	BloomMaterializeState *state = (BloomMaterializeState *) node;

	bf_pass_on_changed_params(node, input_of(state));
	if (input_of(state)->chgParam != NULL)
		discard_tuples(state);
	else if (state->overflow != NULL)
		tuplestore_rescan(state->overflow);
	state->position = 0;
}

static void
end_materialize(CustomScanState *node)
{
	discard_tuples((BloomMaterializeState *) node);
	bf_end_input(node);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Bloom Materialize",
	.BeginCustomScan = begin_materialize,
	.ExecCustomScan = exec_materialize,
	.EndCustomScan = end_materialize,
	.ReScanCustomScan = rescan_materialize,
};

static Node *
create_state(CustomScan *plan)
{
	return (Node *) bf_new_node_state(sizeof(BloomMaterializeState), &exec_methods);
}

const CustomScanMethods bf_materialize_methods = {.CustomName = "Bloom Materialize",
												  .CreateCustomScanState = create_state};
