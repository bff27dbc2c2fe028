/*
 * Hashes that wait for a layer, at about 8 bytes for each distinct one. Duplicates are dropped only
 * when that frees memory, or when asked. For a kind that counts adds, a few copies of each are
 * kept.
 */
#ifndef BF_CORE_HASH_SET_H
#define BF_CORE_HASH_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/status.h"

/* As many as fit one 1 GB server value, which is how a parallel worker hands them over. */
#define BF_MAX_COLLECTED 128000000

/* To make an empty set, zero it and then set the arena and the options. */
typedef struct BfHashSet
{
	void *arena;
	size_t count; /* with any duplicates */
	size_t tidy_at; /* the count at which to look for duplicates */
	size_t distinct_count; /* as of bf_hash_set_dedupe */
	bool deduped; /* none added since then */
	uint8_t free_doublings; /* of a small set, before it is searched for duplicates again */
	uint8_t extra_copies; /* option: duplicates of each hash to keep; below 255 */
	bool by_high_bits; /* option: a large set is visited roughly in order, and can be sorted */
	uint64_t *flat; /* a small set: room for `tidy_at` hashes */
	struct BfBuckets *buckets; /* a large one */
} BfHashSet;

typedef BfStatus (*BfHashVisitor)(void *context, const uint64_t *hashes, size_t count);

extern BfStatus bf_hash_set_add(BfHashSet *set, const uint64_t *hashes, size_t count);

/* Drops all duplicates but the extra copies, and sets `distinct_count`. */
extern BfStatus bf_hash_set_dedupe(BfHashSet *set);

/*
 * A quick test for more than `limit` distinct hashes, which changes nothing. A true answer is
 * certain. It can be false although there are up to 3% more.
 */
extern BfStatus bf_hash_set_clearly_exceeds(const BfHashSet *set, size_t limit, bool *exceeds);

/* Calls `visit` with all hashes, at most BF_BATCH at a time, and stops at its first failure. */
extern BfStatus bf_hash_set_visit(const BfHashSet *set, BfHashVisitor visit, void *context);

/* The same in ascending order, for a set that is `by_high_bits`. */
extern BfStatus bf_hash_set_visit_sorted(const BfHashSet *set, BfHashVisitor visit, void *context);

/* Frees all hashes, and keeps the options. */
extern void bf_hash_set_clear(BfHashSet *set);

#endif
