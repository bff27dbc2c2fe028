/* A filter that a client is building, with the settings of bf_create and the bytes of bf_agg. */
#ifndef BF_BINDING_DRAFT_H
#define BF_BINDING_DRAFT_H

#include "binding/encoder.h"
#include "core/builder.h"
#include "core/request.h"

/*
 * Call init, set, start, add and finish, in that order, and release at any point. A draft points
 * into itself, so it must not be moved.
 */
typedef struct BfDraft
{
	BfRequest request;
	BfBuilder builder;
	BfFilter result;
	BfKeyType key_type;
	uint8_t hash_key[BF_MAX_HASH_KEY_SIZE];
	size_t staged_count;
	uint64_t staged[BF_BATCH];
} BfDraft;

static inline BfSettings *
bf_draft_settings(BfDraft *draft)
{
	return &draft->request.settings;
}

extern void bf_draft_init(BfDraft *draft);

/* As bf_request_set, but a key type is given by name, and nothing is borrowed. */
extern bool bf_draft_set(BfDraft *draft, BfSetting setting, BfArgument argument);
extern bool bf_draft_start(BfDraft *draft);

/* In place of set and start: goes on from a copy of `filter`, as bf_add_all does. */
extern bool bf_draft_resume(BfDraft *draft, const BfFilter *filter);

/* Takes the key type from the encoder of the first key, unless there is one. */
extern void bf_draft_meet_key(BfDraft *draft, const BfEncoder *encoder);

extern bool bf_draft_add_hash(BfDraft *draft, uint64_t hash);

/* Leaves the filter of all keys so far in draft->result, which is valid until the next add. */
extern bool bf_draft_finish(BfDraft *draft);
extern void bf_draft_release(BfDraft *draft);

/* bf_shard, for the hash of a key without a hash key. */
extern bool bf_checked_shard(uint64_t hash, double shards, uint32_t *shard);

#endif
