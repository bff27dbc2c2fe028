/* Growth and recounting, which one backend at a time does under a heavyweight lock. */
#ifndef BF_SHARED_GROWTH_H
#define BF_SHARED_GROWTH_H

#include "shared/table.h"

/*
 * Appends a layer to the generation of `epoch`, which for a new epoch turns the window. If the
 * header has changed since it was read, this only reads it again.
 */
extern void bf_grow_shared(BfSharedFilter *filter, uint64 epoch);

/* Makes the weights of a restored filter agree with its bits, unless another backend has. */
extern void bf_recount_shared(BfSharedFilter *filter);

#endif
