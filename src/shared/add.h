/* Adding hashes to a shared filter, beside any number of other readers and writers. */
#ifndef BF_SHARED_ADD_H
#define BF_SHARED_ADD_H

#include "shared/table.h"

/* Adds up to BF_BATCH hashes in order. is_new[i] is true if hashes[i] did not pass before. */
extern void bf_add_shared(BfSharedFilter *filter, const uint64_t *hashes, size_t count,
						  bool *is_new);

#endif
