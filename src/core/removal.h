/* Removing and counting keys, for the kinds that count each add. */
#ifndef BF_CORE_REMOVAL_H
#define BF_CORE_REMOVAL_H

#include "core/filter.h"

/*
 * BF_CANNOT_COUNT unless the filter's kind counts. The empty filter without settings passes too: an
 * aggregate over no keys gives that one whatever its kind.
 */
extern BfStatus bf_check_counts(const BfFilter *filter);

/*
 * Undoes one add of each hash, and may overwrite them. A hash that passes no layer is ignored. So
 * is one that passes several dense layers, since removing it from the wrong one would lose another
 * key. A call takes time in proportion to a sparse layer's size, so give all hashes at once.
 */
extern BfStatus bf_filter_remove(BfFilter *filter, uint64_t *hashes, size_t count);

/*
 * At least the adds of a hash that were not taken back, unless that is over the kind's max_count.
 * The filter must have passed bf_check_counts.
 */
extern uint32_t bf_filter_count(const BfFilter *filter, uint64_t hash, BfSource *source);

#endif
