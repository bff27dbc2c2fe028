/*
 * Builds a filter from a stream of hashes, or adds them to an existing one.
 *
 * Hashes wait in a set, and do not go straight into a layer, in three cases:
 *
 * - To the end, if the filter is sized from the data or its kind is built from all keys at once.
 * - While the layer that they are for may yet be sparse, or would take more memory than they do.
 * - When the layers are full, so that one new layer can be sized for millions of them.
 */
#ifndef BF_CORE_BUILDER_H
#define BF_CORE_BUILDER_H

#include "core/growth.h"
#include "core/hash_set.h"

typedef struct BfBuilder
{
	BfFilter filter; /* the key type may be set at any time before bf_builder_finish */
	BfHashSet waiting;
	double ceiling; /* the rate that the result must not pass */
	BfQuota quota;
	uint32_t next_check; /* so many hashes must wait before a dense layer can be due */
	bool merged; /* has it merged other builders? */
} BfBuilder;

/* Takes over `filter`, and allocates in its arena. */
extern void bf_builder_start(BfBuilder *builder, const BfFilter *filter, BfQuota quota);

/* Adds up to BF_BATCH hashes, and may overwrite them. */
extern BfStatus bf_builder_add(BfBuilder *builder, uint64_t *hashes, size_t count);

/* Adds any number of integer keys. The filter must have no hash key. */
extern BfStatus bf_builder_add_int64(BfBuilder *builder, const int64_t *keys, size_t count);

/* These merge another builder: first its filter, and then its waiting hashes in batches. */
extern BfStatus bf_builder_merge_layers(BfBuilder *builder, BfFilter *part);
extern BfStatus bf_builder_merge_hashes(BfBuilder *builder, uint64_t *hashes, size_t count);

/*
 * The filter of all keys so far, in `arena`. It borrows from the builder, which can go on once the
 * result has been cleared. Clear the result after a failure too.
 */
extern BfStatus bf_builder_finish(BfBuilder *builder, void *arena, BfFilter *result);

/*
 * Like bf_builder_finish, but leaves the result in `builder->filter`, which the caller takes over.
 * That ends the builder, also after a failure.
 */
extern BfStatus bf_builder_finish_in_place(BfBuilder *builder);

extern void bf_builder_clear(BfBuilder *builder);

#endif
