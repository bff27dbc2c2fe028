/*
 * What all consumers of join filters share: finding the filter, asking for it to be built, and
 * switching off while it removes too little.
 */
#ifndef BF_JOIN_CONSUMER_H
#define BF_JOIN_CONSUMER_H

#include "join/last_key.h"
#include "join/producer.h"

typedef struct BfConsumer
{
	BfFilterEnd end;
	EState *estate;
	BfKeyOrder order;
	const BfJoinBits *received; /* from the leader */
	uint32 generation; /* of the filter that the sample is about */
	int64 rows_waited;
	List *awaited_joins; /* of HashJoinState */

	int sampled;
	int sample_removed;
	int pause; /* in rows */
	int rows_off;
} BfConsumer;

extern void bf_consumer_init(BfConsumer *consumer, List *packed, EState *estate);

/*
 * Returns the filter, or NULL if all rows must pass. `waiting_rows` count towards the consumer's
 * build_threshold if there is no filter yet.
 */
extern const BfJoinBits *bf_consumer_filter(BfConsumer *consumer, int waiting_rows);

/* Should these rows pass untested, because the filter has lately removed too few? */
static inline bool
bf_consumer_is_off(BfConsumer *consumer, int rows)
{
	if (consumer->rows_off <= 0)
		return false;
	consumer->rows_off -= rows;
	return true;
}

/* Records a test. The filter pays if it removes at least the fraction `break_even`. */
extern void bf_consumer_judge(BfConsumer *consumer, int tested, int removed, double break_even);

#endif
