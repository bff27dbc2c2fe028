/*
 * A filter that takes keys in place, in constant time, and can be probed between adds.
 *
 * The keys go to the same builder that bf_add_all uses, so the result has the server's bytes. That
 * builder makes some hashes wait outside its layers (see core/builder.h). We keep those in a table
 * as well, where a probe can find them.
 */
#ifndef BF_BINDING_MUTABLE_H
#define BF_BINDING_MUTABLE_H

#include "binding/draft.h"
#include "binding/hash_table.h"

/* Like its draft, this must not be moved. */
typedef struct BfMutable
{
	BfDraft draft;
	BfHashTable waiting;
	BfStatus failure; /* of an add that made the builder drop waiting hashes; else BF_OK */
} BfMutable;

/* Makes it safe to release, and its draft ready for settings. */
extern void bf_mutable_init(BfMutable *mutable);

/* Initializes it as a copy of `filter`. Release it after a failure too. */
extern bool bf_mutable_start(BfMutable *mutable, const BfFilter *filter);
extern void bf_mutable_release(BfMutable *mutable);

static inline const BfSettings *
bf_mutable_settings(const BfMutable *mutable)
{
	return &mutable->draft.builder.filter.settings;
}

/*
 * Adds up to BF_BATCH hashes. If the settings have no key type, call bf_draft_meet_key first. After
 * a failure some of these hashes may be missing, but probes find all that were added before.
 */
extern bool bf_mutable_add(BfMutable *mutable, const uint64_t *hashes, size_t count);

static inline bool
bf_mutable_may_contain(const BfMutable *mutable, uint64_t hash)
{
	return bf_filter_may_contain(&mutable->draft.builder.filter, hash, NULL) ||
		   bf_hash_table_contains(&mutable->waiting, hash);
}

/* The same for up to BF_BATCH hashes. */
extern void bf_mutable_probe(const BfMutable *mutable, const uint64_t *hashes, size_t count,
							 bool *answers);

/* Leaves the filter of all keys so far in draft.result, which is valid until the next add. */
extern bool bf_mutable_finish(BfMutable *mutable);

#endif
