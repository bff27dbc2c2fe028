#include "scan/materialize_node.h"

#include "access/htup_details.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/tuplestore.h"

#include "scan/scan.h"

/* Beyond work_mem. It holds the largest filter. */
#define MAX_EXTRA_KILOBYTES (512 << 10)

typedef struct MaterializeState
{
	CustomScanState custom;
	Tuplestorestate *rows; /* NULL until the first */
	TupleTableSlot *stored;
	bool input_ended;
} MaterializeState;

static PlanState *
input_of(const MaterializeState *state)
{
	return linitial(state->custom.custom_ps);
}

static void
begin(CustomScanState *node, EState *estate, int flags)
{
	Plan *input = linitial(((CustomScan *) node->ss.ps.plan)->custom_plans);

	node->custom_ps = list_make1(ExecInitNode(input, estate, flags & ~EXEC_FLAG_REWIND));
	((MaterializeState *) node)->stored = ExecInitExtraTupleSlot(
		estate, node->ss.ss_ScanTupleSlot->tts_tupleDescriptor, &TTSOpsMinimalTuple);
}

static int
kilobytes_for_rows_like(TupleTableSlot *row)
{
	slot_getallattrs(row);

	Size size = heap_compute_data_size(row->tts_tupleDescriptor, row->tts_values, row->tts_isnull);

	return (int) Min(work_mem + Min(size / 1024 * BF_FEW_FILTERS, MAX_EXTRA_KILOBYTES),
					 MAX_KILOBYTES);
}

static TupleTableSlot *
fetch(MaterializeState *state)
{
	if (state->rows != NULL && !tuplestore_ateof(state->rows) &&
		tuplestore_gettupleslot(state->rows, true, false, state->stored))
		return state->stored;
	if (state->input_ended)
		return NULL;

	TupleTableSlot *row = ExecProcNode(input_of(state));

	state->input_ended = TupIsNull(row);
	if (state->input_ended)
		return NULL;
	if (state->rows == NULL)
	{
		state->rows = tuplestore_begin_heap(false, false, kilobytes_for_rows_like(row));

		/* A reader that has met the end stays there as rows are added. */
		tuplestore_advance(state->rows, true);
	}
	tuplestore_puttupleslot(state->rows, row);
	return row;
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	ExprContext *context = node->ss.ps.ps_ExprContext;
	TupleTableSlot *row = fetch((MaterializeState *) node);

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
forget(MaterializeState *state)
{
	ExecClearTuple(state->stored);
	if (state->rows != NULL)
		tuplestore_end(state->rows);
	state->rows = NULL;
	state->input_ended = false;
}

static void
restart(CustomScanState *node)
{
	MaterializeState *state = (MaterializeState *) node;

	if (node->ss.ps.chgParam != NULL)
		UpdateChangedParamSet(input_of(state), node->ss.ps.chgParam);
	if (input_of(state)->chgParam != NULL)
		forget(state);
	else if (state->rows != NULL)
		tuplestore_rescan(state->rows);
}

static void
end(CustomScanState *node)
{
	forget((MaterializeState *) node);
	ExecEndNode(linitial(node->custom_ps));
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Bloom Materialize",
	.BeginCustomScan = begin,
	.ExecCustomScan = next_row,
	.EndCustomScan = end,
	.ReScanCustomScan = restart,
};

static Node *
create_state(CustomScan *plan)
{
	return (Node *) bf_new_node_state(sizeof(MaterializeState), &exec_methods);
}

const CustomScanMethods bf_materialize_methods = {.CustomName = "Bloom Materialize",
												  .CreateCustomScanState = create_state};
