/* A filter that a client is building, with the settings of bf_create and the bytes of bf_agg. */
#ifndef BF_BINDING_DRAFT_H
#define BF_BINDING_DRAFT_H

#include "binding/encoder.h"
#include "core/builder.h"

/* In the order of bf_create's arguments, which is also the order in which to set them. */
typedef enum BfSetting
{
	BF_SET_CAPACITY,
	BF_SET_FPR,
	BF_SET_KIND,
	BF_SET_ON_FULL,
	BF_SET_KEY_TYPE,
	BF_SET_HASH_KEY,
	BF_SET_BITS,
	BF_SET_HASHES,
	BF_SETTING_COUNT
} BfSetting;

/* Must not move. Call init, set, start, add and finish, and at any point release. */
typedef struct BfDraft
{
	BfBuilder builder;
	BfFilter result;
	bool has_on_full;
	BfKeyType key_type;
	uint8_t hash_key[BF_MAX_HASH_KEY_SIZE];
	size_t staged_count;
	uint64_t staged[BF_BATCH];
} BfDraft;

static inline BfSettings *
bf_draft_settings(BfDraft *draft)
{
	return &draft->builder.filter.settings;
}

extern void bf_draft_init(BfDraft *draft);
extern bool bf_draft_set_number(BfDraft *draft, BfSetting setting, double number);
extern bool bf_draft_set_bytes(BfDraft *draft, BfSetting setting, BfBytes bytes);
extern bool bf_draft_start(BfDraft *draft);

/* Takes the key type from the encoder of the first key, unless there is one. */
extern void bf_draft_meet_key(BfDraft *draft, const BfEncoder *encoder);

extern bool bf_draft_add_hash(BfDraft *draft, uint64_t hash);

/* Leaves the filter in draft->result. */
extern bool bf_draft_finish(BfDraft *draft);
extern void bf_draft_release(BfDraft *draft);

/* bf_shard, for the hash of a key without a hash key. */
extern bool bf_checked_shard(uint64_t hash, double shards, uint32_t *shard);

#endif
