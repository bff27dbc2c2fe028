/* Probing an index for one hash and adding one, beside any number of other readers and writers. */
#ifndef BF_INDEX_HASHES_H
#define BF_INDEX_HASHES_H

#include "index/pages.h"

/* A "no" holds for the snapshots that were taken before `meta` was read. */
extern bool bf_index_may_contain(Relation index, const BfIndexMeta *meta, uint64 hash);

/* `meta` may be of any age. It is read again when its last layer is full. */
extern void bf_index_add(Relation index, BfIndexMeta *meta, uint64 hash);

#endif
