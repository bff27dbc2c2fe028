#include "join/row_nodes.h"

#include "miscadmin.h"

#include "join/consumer.h"
#include "join/row_keys.h"
#include "scan/scan_explain.h"

/* The nanoseconds that one unit of BfRowKeys.cost takes. */
#define UNIT_NANOSECONDS 10

typedef enum LookupState
{
	NOT_STARTED,
	RUNNING,
	SKIPPED,
} LookupState;

typedef struct RowConsumer
{
	CustomScanState custom;
	PlanState *input;
	BfConsumer consumer;
	BfRowKeys keys;
	double break_even;

	/* Only for a guard. */
	LookupState lookup;
	bool has_run; /* Has the input run since its last rescan? */
	int unreported_failures;
} RowConsumer;

static void
begin(CustomScanState *node, EState *estate, int flags)
{
	RowConsumer *self = (RowConsumer *) node;

	self->input = bf_begin_pass_through(node, flags);
	bf_consumer_init(&self->consumer, ((CustomScan *) node->ss.ps.plan)->custom_private, estate);
	bf_row_keys_init(&self->keys, &self->consumer.end, &node->ss.ps);
	self->break_even = Min(UNIT_NANOSECONDS * self->keys.cost / self->consumer.end.saving, 0.5);
}

/* The counts go in the node's Instrumentation, which the server sums over workers. */
static inline bool
may_match(RowConsumer *self, TupleTableSlot *row, int waiting_rows)
{
	if (bf_consumer_is_off(&self->consumer, 1))
		return true;

	const BfJoinBits *filter = bf_consumer_filter(&self->consumer, waiting_rows);
	int64 key;

	if (filter == NULL)
		return true;

	bool passes = bf_mix_row_keys(&self->keys, row, &key) && bf_join_bits_may_contain(filter, key);

	bf_consumer_judge(&self->consumer, 1, !passes, self->break_even);
	InstrCountTuples2(self, 1);
	InstrCountFiltered2(self, !passes);
	return passes;
}

static TupleTableSlot *
next_filtered_row(CustomScanState *node)
{
	RowConsumer *self = (RowConsumer *) node;

	for (;;)
	{
		TupleTableSlot *row = ExecProcNode(self->input);

		if (TupIsNull(row) || may_match(self, row, 1))
			return row;
		CHECK_FOR_INTERRUPTS();
	}
}

static TupleTableSlot *
next_guarded_row(CustomScanState *node)
{
	RowConsumer *self = (RowConsumer *) node;

	if (self->lookup != NOT_STARTED)
		return self->lookup == RUNNING ? ExecProcNode(self->input) : NULL;
	self->lookup = may_match(self, NULL, self->unreported_failures) ? RUNNING : SKIPPED;
	self->unreported_failures = 0;
	if (self->lookup == SKIPPED)
		return NULL;
	if (self->has_run && self->input->chgParam == NULL)
		ExecReScan(self->input);
	self->has_run = true;

	TupleTableSlot *row = ExecProcNode(self->input);

	self->unreported_failures = TupIsNull(row);
	return row;
}

/* The input is rescanned only if the lookup is made. */
static void
rescan_guard(CustomScanState *node)
{
	RowConsumer *self = (RowConsumer *) node;

	bf_pass_on_changed_params(node, self->input);
	self->lookup = NOT_STARTED;
}

static void
explain(CustomScanState *node, List *ancestors, ExplainState *state)
{
	bf_explain_filter_end(&((RowConsumer *) node)->consumer.end, &node->ss.ps, ancestors, state);
	if (state->analyze)
	{
		int text_indent = state->format == EXPLAIN_FORMAT_TEXT;

		state->indent += text_indent;
		bf_explain_totals(node->ss.ps.instrument, state);
		state->indent -= text_indent;
	}
}

static const CustomExecMethods row_filter_exec_methods = {
	.CustomName = "Bloom Filter",
	.BeginCustomScan = begin,
	.ExecCustomScan = next_filtered_row,
	.EndCustomScan = bf_end_input,
	.ReScanCustomScan = bf_rescan_input,
	.ExplainCustomScan = explain,
};

static const CustomExecMethods guard_exec_methods = {
	.CustomName = "Bloom Guard",
	.BeginCustomScan = begin,
	.ExecCustomScan = next_guarded_row,
	.EndCustomScan = bf_end_input,
	.ReScanCustomScan = rescan_guard,
	.ExplainCustomScan = explain,
};

static Node *
create_state(CustomScan *plan)
{
	return (Node *) bf_new_node_state(sizeof(RowConsumer), plan->methods == &bf_guard_methods
															   ? &guard_exec_methods
															   : &row_filter_exec_methods);
}

const CustomScanMethods bf_row_filter_methods = {.CustomName = "Bloom Filter",
												 .CreateCustomScanState = create_state};
const CustomScanMethods bf_guard_methods = {.CustomName = "Bloom Guard",
											.CreateCustomScanState = create_state};
