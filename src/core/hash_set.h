/*
 * Hashes that wait for a layer, at about 8 bytes for each distinct one. Duplicates are dropped only
 * when that frees memory, or when asked.
 */
#ifndef BF_HASH_SET_H
#define BF_HASH_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/status.h"

/* As many as fit one 1 GB server value, which is how a parallel worker hands them over. */
#define BF_MAX_COLLECTED 128000000

/* Starts as zeros, plus an arena. */
typedef struct BfHashSet
{
	void *arena;
	size_t count; /* with any duplicates */
	size_t tidy_at; /* the count at which to look for duplicates */
	bool distinct; /* none added since bf_hash_set_dedupe */
	uint64_t *flat; /* a small set: room for `tidy_at` hashes */
	struct BfBuckets *buckets; /* a large one */
} BfHashSet;

typedef BfStatus (*BfHashVisitor)(void *context, const uint64_t *hashes, size_t count);

extern BfStatus bf_hash_set_add(BfHashSet *set, const uint64_t *hashes, size_t count);

/* Makes `count` the number of distinct hashes. */
extern BfStatus bf_hash_set_dedupe(BfHashSet *set);

/* Shows `visit` all hashes, at most BF_BATCH at a time, and stops at its first failure. */
extern BfStatus bf_hash_set_visit(const BfHashSet *set, BfHashVisitor visit, void *context);

extern void bf_hash_set_clear(BfHashSet *set);

#endif
