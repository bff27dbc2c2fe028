#include "join/row_filter_node.h"

#include "miscadmin.h"

#include "join/row_consumer.h"

static TupleTableSlot *
next_row(CustomScanState *node)
{
	BfRowConsumer *self = (BfRowConsumer *) node;

	for (;;)
	{
		TupleTableSlot *row = ExecProcNode(self->input);

		if (TupIsNull(row) || bf_row_may_match(self, row, 1))
			return row;
		CHECK_FOR_INTERRUPTS();
	}
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Bloom Filter",
	.BeginCustomScan = bf_begin_row_consumer,
	.ExecCustomScan = next_row,
	.EndCustomScan = bf_end_input,
	.ReScanCustomScan = bf_rescan_input,
	.ExplainCustomScan = bf_explain_row_consumer,
};

static Node *
create_state(CustomScan *plan)
{
	return (Node *) bf_new_node_state(sizeof(BfRowConsumer), &exec_methods);
}

const CustomScanMethods bf_row_filter_methods = {.CustomName = "Bloom Filter",
												 .CreateCustomScanState = create_state};
