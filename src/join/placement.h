/* Records the consumers of a filter at its targets. */
#ifndef BF_JOIN_PLACEMENT_H
#define BF_JOIN_PLACEMENT_H

#include "join/targets.h"

/* Describes a consumer of the producer's filter, without placing it. */
extern BfFilterEnd *bf_new_consumer_end(BfKeySet keys, BfJoinSide side,
										const BfFilterEnd *producer);

/* Returns the new end. The target uses those of its keys that are among `keys`. */
extern BfFilterEnd *bf_add_consumer(const BfTarget *target, BfJoinSide side, List *keys,
									const BfFilterEnd *producer, int build_threshold);

/* Estimates the rows that a filter at the target would test. */
extern double bf_rows_at(BfSurvey *survey, const BfTarget *target);

/* Makes each Gather between the join and the target send the filter to its workers. */
extern void bf_send_to_workers(const BfTarget *target, const BfFilterEnd *producer);

#endif
