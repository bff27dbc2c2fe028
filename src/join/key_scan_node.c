#include "join/key_scan_node.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "utils/memutils.h"

#include "join/column_keys.h"
#include "join/key_steps.h"
#include "join/last_key.h"
#include "join/producer.h"
#include "scan/scan_node.h"

typedef struct KeyScan
{
	CustomScanState custom;
	BfProducer producer;
	BfFilterEnd end; /* of the first scan */
	BfJoinBits bits;
	bool was_tried;
	bool is_ready;
	bool has_returned_row;
} KeyScan;

static CustomScan *
plan_of(const CustomScanState *node)
{
	return (CustomScan *) node->ss.ps.plan;
}

/*
 * A partition that the executor pruned at startup gives the join no keys. The session
 * may since have dropped it, and from 18 the executor refuses to open it. Before 18, the sign is
 * that no node has opened it. That says nothing in a worker, which has only part of the plan, or
 * before the plan is initialized.
 */
static bool
was_pruned(const EState *estate, Index relid, int flags)
{
#if PG_VERSION_NUM >= 180000
	return !bms_is_member((int) relid, estate->es_unpruned_relids);
#else
	return estate->es_relations[relid - 1] == NULL && !IsParallelWorker() &&
		   !(flags & EXEC_FLAG_EXPLAIN_ONLY);
#endif
}

/* Returns the packed BfFilterEnd of each scan in `custom_ps`. */
static List *
begin_scans(CustomScanState *node, int flags)
{
	EState *estate = node->ss.ps.state;
	List *ends = NIL;
	ListCell *plan, *end;

	forboth(plan, plan_of(node)->custom_plans, end, plan_of(node)->custom_private)
	{
		if (was_pruned(estate, ((Scan *) lfirst(plan))->scanrelid, flags))
			continue;

		PlanState *scan = ExecInitNode(lfirst(plan), estate, flags);

		bf_scan_by_pages((BfScanState *) scan);
		node->custom_ps = lappend(node->custom_ps, scan);
		ends = lappend(ends, lfirst(end));
	}
	return ends;
}

static void
note_last_key(KeyScan *self, BfKeyOrder *order, const BfColumnKeys *keys, int count)
{
	const BfColumn *column = &keys->keys->column;
	MemoryContext caller = MemoryContextSwitchTo(keys->scratch);

	for (int i = 0; i < count; i++)
	{
		if (!column->nulls[i])
			bf_note_key(order, &self->bits, column->values[i]);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(keys->scratch);
}

/* Returns false if some key cannot be computed, so that the filter would lack it. */
static bool
add_keys(KeyScan *self, BfScanState *scan, const BfFilterEnd *end)
{
	BfColumnKeys keys;
	BfKeyOrder order = bf_key_order(end);
	BfPage *page = &scan->reader.page;
	PlanState *node = &scan->custom.ss.ps;

	bf_column_keys_init(&keys, end, &scan->custom.ss);
	for (TupleTableSlot *marker; marker = ExecProcNode(node), !TupIsNull(marker);)
	{
		/* The executor has counted the page as one row. */
		if (node->instrument != NULL)
			InstrUpdateTupleCount(node->instrument, page->count - 1);
		if (page->count == 0)
			continue;
		bf_read_column_keys(&keys, page);
		bf_mix_column_keys(&keys, page);
		if (bf_has_order(&order))
			note_last_key(self, &order, &keys, page->count);
		for (int i = 0; i < page->count; i++)
		{
			if (keys.all_are_values || keys.outcomes[i] == BF_KEY_IS_VALUE)
				bf_join_bits_add(&self->bits, keys.mixed[i]);
			else if (keys.outcomes[i] == BF_KEY_IS_UNKNOWN)
				return false;
		}
	}
	return true;
}

static void
build_once(KeyScan *self)
{
	CustomScanState *node = &self->custom;

	/*
	 * Under SERIALIZABLE the scan would lock the whole table, where the query's own lookups lock
	 * only what they read. Other transactions would then fail that succeed without us.
	 */
	if (self->was_tried || IsolationIsSerializable())
		return;
	self->was_tried = true;

	MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);
	List *ends = begin_scans(node, 0);
	bool has_all_keys = true;

	bf_join_bits_init(&self->bits, self->end.filter_count);
	for (int i = 0; i < list_length(node->custom_ps) && has_all_keys; i++)
	{
		BfFilterEnd end = bf_unpack_filter_end(list_nth(ends, i));

		has_all_keys = add_keys(self, list_nth(node->custom_ps, i), &end);
	}
	if (has_all_keys)
		bf_join_bits_finish(&self->bits);
	else
		bf_join_bits_clear(&self->bits);
	self->is_ready = has_all_keys;
	MemoryContextSwitchTo(caller);
}

/* This bypasses ExecProcNode, whose row is a copy that only a Gather needs. */
static void
build_for_consumer(CustomScanState *node)
{
	KeyScan *self = (KeyScan *) node;
	bool is_timed =
		node->ss.ps.instrument != NULL && !self->was_tried && !IsolationIsSerializable();

	if (is_timed)
		InstrStartNode(node->ss.ps.instrument);
	build_once(self);
	if (is_timed)
		InstrStopNode(node->ss.ps.instrument, 0);
}

static const BfJoinBits *
current_filter(CustomScanState *node)
{
	KeyScan *self = (KeyScan *) node;

	return self->is_ready ? &self->bits : NULL;
}

static void
begin(CustomScanState *node, EState *estate, int flags)
{
	KeyScan *self = (KeyScan *) node;

	self->end = bf_unpack_filter_end(linitial(plan_of(node)->custom_private));
	self->producer =
		(BfProducer){.node = node, .current = current_filter, .build = build_for_consumer};
	bf_register_producer(&self->producer, &self->end);

	/*
	 * Most guards never need their filter, so the scans are set up early only for a plain EXPLAIN.
	 */
	if (flags & EXEC_FLAG_EXPLAIN_ONLY)
		begin_scans(node, flags);
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	KeyScan *self = (KeyScan *) node;
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	ExprContext *context = node->ss.ps.ps_ExprContext;

	ResetExprContext(context);
	if (self->has_returned_row)
		return NULL;
	self->has_returned_row = true;
	build_once(self);

	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

	slot->tts_isnull[0] = !self->is_ready;
	slot->tts_values[0] =
		PointerGetDatum(self->is_ready ? bf_join_bits_flatten(&self->bits) : NULL);
	MemoryContextSwitchTo(caller);
	return ExecStoreVirtualTuple(slot);
}

static void
rescan(CustomScanState *node)
{
	((KeyScan *) node)->has_returned_row = false;
}

static void
end(CustomScanState *node)
{
	ListCell *cell;

	foreach(cell, node->custom_ps)
		ExecEndNode(lfirst(cell));
}

static void
explain(CustomScanState *node, List *ancestors, ExplainState *state)
{
	bf_explain_filter_end(&((KeyScan *) node)->end, &node->ss.ps, ancestors, state);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Bloom Keys",
	.BeginCustomScan = begin,
	.ExecCustomScan = next_row,
	.EndCustomScan = end,
	.ReScanCustomScan = rescan,
	.ExplainCustomScan = explain,
};

static Node *
create_state(CustomScan *plan)
{
	return (Node *) bf_new_node_state(sizeof(KeyScan), &exec_methods);
}

const CustomScanMethods bf_key_scan_methods = {.CustomName = "Bloom Keys",
											   .CreateCustomScanState = create_state};
