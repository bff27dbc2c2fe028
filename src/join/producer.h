/*
 * How a consumer finds its filter at run time.
 *
 * A filter has two PARAM_EXEC slots. The first points to its producer, in each process that has
 * one. The second holds the finished filter as a bytea, if a Gather is to send that to its workers.
 * Neither is in any node's allParam, so neither causes a rescan.
 */
#ifndef BF_JOIN_PRODUCER_H
#define BF_JOIN_PRODUCER_H

#include "join/bits.h"
#include "join/filter_end.h"

typedef struct BfProducer
{
	CustomScanState *node;

	/* Returns the filter, or NULL while there is none. Every row must then pass. */
	const BfJoinBits *(*current)(CustomScanState *node);

	/* Builds the filter, unless that has been tried. NULL if the producer cannot be asked to. */
	void (*build)(CustomScanState *node);
} BfProducer;

static inline ParamExecData *
bf_value_for_workers(EState *estate, const BfFilterEnd *end)
{
	return &estate->es_param_exec_vals[end->parameter + 1];
}

static inline void
bf_register_producer(BfProducer *producer, const BfFilterEnd *end)
{
	EState *estate = producer->node->ss.ps.state;

	estate->es_param_exec_vals[end->parameter].value = PointerGetDatum(producer);
	bf_value_for_workers(estate, end)->isnull = true;
}

/* Returns NULL if the producer is in another process, or in a plan that was pruned. */
static inline BfProducer *
bf_find_producer(EState *estate, const BfFilterEnd *end)
{
	return (BfProducer *) DatumGetPointer(estate->es_param_exec_vals[end->parameter].value);
}

#endif
