#include "join/row_consumer.h"

#include "scan/scan_explain.h"

/* The nanoseconds that one unit of BfRowKeys.cost takes. */
#define UNIT_NANOSECONDS 10

void
bf_begin_row_consumer(CustomScanState *node, EState *estate, int flags)
{
	BfRowConsumer *self = (BfRowConsumer *) node;

	self->input = bf_begin_pass_through(node, flags);
	bf_consumer_init(&self->consumer, ((CustomScan *) node->ss.ps.plan)->custom_private, estate);
	bf_row_keys_init(&self->keys, &self->consumer.end, &node->ss.ps);
	self->break_even = Min(UNIT_NANOSECONDS * self->keys.cost / self->consumer.end.saving, 0.5);
}

void
bf_explain_row_consumer(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	int text_indent = explain->format == EXPLAIN_FORMAT_TEXT;

	bf_explain_filter_end(&((BfRowConsumer *) node)->consumer.end, &node->ss.ps, ancestors,
						  explain);
	explain->indent += text_indent;
	if (explain->analyze)
		bf_explain_totals(node->ss.ps.instrument, explain);
	explain->indent -= text_indent;
}

bool
bf_row_is_past_last_key(BfRowConsumer *self, const BfJoinBits *filter, TupleTableSlot *row)
{
	MemoryContext caller = MemoryContextSwitchTo(self->keys.context->ecxt_per_tuple_memory);
	bool is_null;
	Datum key = slot_getattr(row, self->keys.keys->column, &is_null);
	bool is_past = bf_is_past_last_key(&self->consumer.order, filter, key, is_null);

	MemoryContextSwitchTo(caller);
	ResetExprContext(self->keys.context);
	return is_past;
}
