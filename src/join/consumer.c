#include "join/consumer.h"

#include "access/parallel.h"

#include "join/early_stops.h"

/*
 * A filter that removes too little of a sample switches off for some rows, and for twice as many
 * each time. It keeps sampling, since in a sorted table the rows that it removes may come later.
 */
#define SAMPLE_ROWS 1000
#define FIRST_PAUSE 2000
#define LONGEST_PAUSE 64000

void
bf_consumer_init(BfConsumer *consumer, List *packed, EState *estate)
{
	*consumer = (BfConsumer){.end = bf_unpack_filter_end(packed), .estate = estate};
	consumer->order = bf_key_order(&consumer->end);
	if (consumer->end.awaited_joins != NIL)
		bf_ask_for_plan_tree(estate, &consumer->end);
}

static const BfJoinBits *
receive_from_leader(BfConsumer *consumer)
{
	const ParamExecData *value = bf_value_for_workers(consumer->estate, &consumer->end);

	if (!value->isnull && value->value != (Datum) 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(consumer->estate->es_query_cxt);

		consumer->received = bf_join_bits_view(value->value);
		MemoryContextSwitchTo(caller);
	}
	return consumer->received;
}

const BfJoinBits *
bf_consumer_filter(BfConsumer *consumer, int waiting_rows)
{
	if (unlikely(consumer->end.awaited_joins != NIL) &&
		(consumer->estate->es_epq_active != NULL ||
		 !bf_have_hash_tables(consumer->estate, &consumer->end, &consumer->awaited_joins)))
		return NULL;
	if (consumer->received != NULL || (IsParallelWorker() && receive_from_leader(consumer) != NULL))
		return consumer->received;

	BfProducer *producer = bf_find_producer(consumer->estate, &consumer->end);

	/* EvalPlanQual runs the plan on newer rows than those that any filter was made from. */
	if (producer == NULL || consumer->estate->es_epq_active != NULL)
		return NULL;

	const BfJoinBits *filter = producer->current(producer->node);

	if (filter == NULL)
	{
		consumer->rows_waited += waiting_rows;
		if (consumer->end.build_threshold == BF_NEVER_BUILDS ||
			consumer->rows_waited <= consumer->end.build_threshold)
			return NULL;
		producer->build(producer->node);
		return producer->current(producer->node);
	}

	/* A rescan of the join has brought other keys, which deserve a try. */
	if (filter->generation != consumer->generation)
	{
		consumer->generation = filter->generation;
		consumer->rows_off = 0;
	}
	return filter;
}

void
bf_consumer_judge(BfConsumer *consumer, int tested, int removed, double break_even)
{
	consumer->sampled += tested;
	consumer->sample_removed += removed;
	if (consumer->sampled < SAMPLE_ROWS)
		return;

	bool pays =
		consumer->end.stays_on || consumer->sample_removed >= break_even * consumer->sampled;

	consumer->pause = pays ? 0 : Min(Max(2 * consumer->pause, FIRST_PAUSE), LONGEST_PAUSE);
	consumer->rows_off = consumer->pause;
	consumer->sampled = consumer->sample_removed = 0;
}
