#include "join/page_consumer.h"

#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "join/column_keys.h"
#include "join/consumer.h"
#include "join/key_steps.h"

/* Testing an integer costs about this fraction of passing its row to a join. */
#define BREAK_EVEN_FRACTION 0.12

/* The join hashes a passing row's keys again, so beyond this cost a filter can only lose. */
#define MAX_KEY_COST 20

typedef struct PageConsumer
{
	BfScanFilter base;
	BfConsumer consumer;
	BfColumnKeys keys;
} PageConsumer;

static BfVerdict
bypass(BfScanFilter *base, int count)
{
	base->counters[BF_ROWS_BYPASSED] += count;
	return BF_KEEP_ALL;
}

static void
keep_rows_past_last_key(PageConsumer *self, const BfJoinBits *filter, int count, bool *keep)
{
	const BfColumn *column = &self->keys.keys->column;
	MemoryContext caller = MemoryContextSwitchTo(self->keys.scratch);

	for (int i = 0; i < count; i++)
		keep[i] = keep[i] || bf_is_past_last_key(&self->consumer.order, filter, column->values[i],
												 column->nulls[i]);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(self->keys.scratch);
}

static BfVerdict
test_page(BfScanFilter *base, BfPage *page, bool *keep)
{
	PageConsumer *self = (PageConsumer *) base;
	int count = page->count;
	const BfJoinBits *filter = bf_consumer_filter(&self->consumer, count);

	if (filter == NULL)
		return BF_NOT_READY;
	if (bf_consumer_is_off(&self->consumer, count))
		return bypass(base, count);
	if (bf_read_column_keys(&self->keys, page) > Min(base->affordable_cost, MAX_KEY_COST) &&
		!self->consumer.end.stays_on)
		return bypass(base, count);
	base->counters[BF_LARGEST_SIZE] =
		Max(base->counters[BF_LARGEST_SIZE], bf_join_bits_size(filter));
	bf_mix_column_keys(&self->keys, page);
	bf_join_bits_probe(filter, self->keys.mixed, count, keep);

	/* The join's operators are strict, so a NULL matches nothing. */
	for (int i = 0; !self->keys.all_are_values && i < count; i++)
		keep[i] = (keep[i] & (self->keys.outcomes[i] == BF_KEY_IS_VALUE)) |
				  (self->keys.outcomes[i] == BF_KEY_IS_UNKNOWN);
	if (bf_has_order(&self->consumer.order))
		keep_rows_past_last_key(self, filter, count, keep);
	bf_consumer_judge(&self->consumer, count, count - (int) pg_popcount((const char *) keep, count),
					  Min(BREAK_EVEN_FRACTION * self->keys.cost, 0.5));
	return BF_TESTED;
}

static void
explain_keys(BfScanFilter *base, PlanState *node, List *ancestors, ExplainState *explain)
{
	bf_explain_filter_end(&((PageConsumer *) base)->consumer.end, node, ancestors, explain);
}

BfScanFilter *
bf_new_page_consumer(ScanState *scan, List *packed)
{
	PageConsumer *self = palloc(sizeof(PageConsumer));

	bf_consumer_init(&self->consumer, packed, scan->ps.state);
	bf_column_keys_init(&self->keys, &self->consumer.end, scan);
	self->base =
		(BfScanFilter){.test = test_page, .explain = explain_keys, .cost = self->keys.cost};
	for (int i = 0; i < self->keys.count; i++)
		self->base.cost += bf_column_walk_cost(&self->keys.keys[i].column);
	return &self->base;
}
