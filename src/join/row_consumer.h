/*
 * What the consumers that test one row at a time have in common. Each is a pass-through node, whose
 * `custom_private` starts with a packed BfFilterEnd.
 */
#ifndef BF_JOIN_ROW_CONSUMER_H
#define BF_JOIN_ROW_CONSUMER_H

#include "join/consumer.h"
#include "join/row_keys.h"

typedef struct BfRowConsumer
{
	CustomScanState custom;
	PlanState *input;
	BfConsumer consumer;
	BfRowKeys keys;
	double break_even;
} BfRowConsumer;

extern void bf_begin_row_consumer(CustomScanState *node, EState *estate, int flags);
extern void bf_explain_row_consumer(CustomScanState *node, List *ancestors, ExplainState *explain);
extern bool bf_row_is_past_last_key(BfRowConsumer *self, const BfJoinBits *filter,
									TupleTableSlot *row);

/*
 * `waited` counts towards the consumer's build_threshold. The counts go in the node's
 * Instrumentation, which the server sums over workers.
 */
static inline bool
bf_row_may_match(BfRowConsumer *self, TupleTableSlot *row, int waited)
{
	if (bf_consumer_is_off(&self->consumer, 1))
		return true;

	const BfJoinBits *filter = bf_consumer_filter(&self->consumer, waited);
	int64 key;

	if (filter == NULL)
		return true;

	bool passes = bf_mix_row_keys(&self->keys, row, &key) && bf_join_bits_may_contain(filter, key);

	if (unlikely(bf_has_order(&self->consumer.order)) && !passes)
		passes = bf_row_is_past_last_key(self, filter, row);
	bf_consumer_judge(&self->consumer, 1, !passes, self->break_even);
	InstrCountTuples2(self, 1);
	InstrCountFiltered2(self, !passes);
	return passes;
}

#endif
