/*
 * The WebAssembly module's interface; src/core.ts declares it for TypeScript. Bytes come in through
 * `input`. Keys are hashed into numbered slots, which are then probed or added as a batch.
 */
#include "exports.h"

#include "binding/exported.h"
#include "binding/failure.h"
#include "binding/literals.h"
#include "binding/loaded.h"
#include "binding/mutable.h"
#include "core/format.h"
#include "core/info.h"
#include "core/memory.h"

#define IMPORT(name) __attribute__((import_module("host"), import_name(#name))) name

BfShared shared;

static uint8_t *input = shared.input;
static BfEncoder encoder;
static BfKeyType shard_key_type;
static BfSettings shard_settings;

extern void IMPORT(hmac)(const uint8_t *key, size_t key_size, const uint8_t *message, size_t size,
						 uint8_t *digest);

bool
bf_host_hmac(BfBytes hash_key, BfBytes message, uint8_t digest[BF_HMAC_SIZE])
{
	hmac(hash_key.data, hash_key.size, message.data, message.size, digest);
	return true;
}

void *
EXPORT(start)(void)
{
	bf_encoder_init(&encoder);
	return &shared;
}

BfFailure *
EXPORT(failure)(void)
{
	return &bf_failure;
}

/* Where to write the next input. The last one is gone. */
uint8_t *
EXPORT(reserveInput)(size_t size)
{
	if (input != shared.input)
		bf_release(input);
	input = size > sizeof(shared.input) ? bf_host_alloc(NULL, size) : shared.input;
	bf_check_status(input != NULL ? BF_OK : BF_NO_MEMORY);
	return input;
}

/* Loading. A BfLoaded starts with its filter, and that with its settings. */

bool
EXPORT(isBinary)(size_t size)
{
	return bf_is_binary((BfBytes){input, size});
}

/* In place. Returns the new size, or 0. */
size_t
EXPORT(decodeHex)(size_t size)
{
	return bf_decode_hex((BfBytes){input, size}, input, &size) ? size : 0;
}

void
EXPORT(release)(BfLoaded *loaded)
{
	bf_loaded_release(loaded);
	bf_release(loaded);
}

/* The input is the start of the value. */
BfLoaded *
EXPORT(reserve)(size_t size)
{
	BfLoaded *loaded = bf_host_alloc(NULL, sizeof(BfLoaded));

	if (loaded == NULL)
		bf_check_status(BF_NO_MEMORY);
	else if (bf_loaded_reserve(loaded, input, size))
		return loaded;
	bf_release(loaded);
	return NULL;
}

uint8_t *
EXPORT(valueAddress)(BfLoaded *loaded)
{
	return loaded->value;
}

bool
EXPORT(openLoaded)(BfLoaded *loaded)
{
	return bf_loaded_open(loaded);
}

/* The row of bf_info: its numbers, then its names. Where that has NULL, this has 0. */
void *
EXPORT(describe)(BfFilter *filter)
{
	static BfKeyTypeName key_type;
	static struct Row
	{
		double capacity, target_fpr, keyed, layers, bits, hashes, bytes, fill, cardinality, fpr;
		const char *kind, *key_type, *on_full;
	} row;
	const BfSettings *settings = &filter->settings;
	BfInfo info = bf_filter_info(filter);
	bool typed = settings->key_type.size > 0;

	row = (struct Row){
		.capacity = (double) settings->capacity,
		.target_fpr = settings->fpr,
		.keyed = settings->hash_key.size > 0,
		.layers = filter->layer_count,
		.bits = (double) info.bits,
		.hashes = info.hashes,
		.bytes = info.bytes,
		.fill = info.fill,
		.cardinality = info.cardinality,
		.fpr = info.fpr,
		.kind = settings->kind->name,
		.key_type = typed ? bf_name_key_type(settings->key_type.data, key_type) : NULL,
		.on_full = bf_on_full_name(settings->on_full),
	};
	return &row;
}

/* Any key. */

void
EXPORT(startKey)(const BfSettings *settings)
{
	bf_encoder_start(&encoder, settings->key_type);
}

BfKeyCode
EXPORT(expectedCode)(void)
{
	return bf_expected_code(&encoder);
}

bool
EXPORT(putInteger)(int64_t integer)
{
	return bf_put_integer(&encoder, integer);
}

bool
EXPORT(putFloat)(double number)
{
	return bf_put_float(&encoder, number);
}

bool
EXPORT(putBoolean)(bool boolean)
{
	return bf_put_boolean(&encoder, boolean);
}

bool
EXPORT(putInput)(BfKeyCode code, size_t size)
{
	return bf_put_bytes(&encoder, code, (BfBytes){input, size});
}

bool
EXPORT(putDate)(int year, int month, int day)
{
	return bf_put_moment(&encoder, BF_KEY_DATE, bf_date_key(year, month, day), 0);
}

bool
EXPORT(putNull)(void)
{
	return bf_put_null(&encoder);
}

bool
EXPORT(openRow)(size_t fields)
{
	return bf_begin_row(&encoder, fields);
}

void
EXPORT(closeRow)(void)
{
	bf_end_row(&encoder);
}

bool
EXPORT(refuseKey)(void)
{
	return bf_refuse_key(&encoder);
}

void
EXPORT(hashKey)(const BfSettings *settings, size_t slot)
{
	bf_encoder_hash(&encoder, settings->hash_key, &shared.slots[slot]);
}

bool
EXPORT(hasFirstSlot)(const BfFilter *filter)
{
	return bf_filter_may_contain(filter, shared.slots[0], NULL);
}

void
EXPORT(probe)(const BfFilter *filter, size_t count)
{
	bf_filter_probe(filter, shared.slots, count, shared.answers);
}

/* Shards. The settings are those of the key type that the input names. */

BfSettings *
EXPORT(shardSettings)(size_t size)
{
	if (!bf_parse_key_type((BfBytes){input, size}, &shard_key_type))
		return NULL;
	shard_settings.key_type = bf_key_type_bytes(&shard_key_type);
	return &shard_settings;
}

/* One more than the shard of the first slot, or 0. */
uint32_t
EXPORT(shardPlusOne)(double shards)
{
	uint32_t shard;

	return bf_checked_shard(shared.slots[0], shards, &shard) ? shard + 1 : 0;
}

/* Building. A BfMutable starts with its draft, and that with its settings. */

BfMutable *
EXPORT(newDraft)(void)
{
	BfMutable *mutable = bf_host_alloc(NULL, sizeof(BfMutable));

	if (mutable == NULL)
		bf_check_status(BF_NO_MEMORY);
	else
		bf_mutable_init(mutable);
	return mutable;
}

void
EXPORT(releaseDraft)(BfMutable *mutable)
{
	bf_mutable_release(mutable);
	bf_release(mutable);
}

bool
EXPORT(setNumber)(BfDraft *draft, BfSetting setting, double number)
{
	return bf_draft_set(draft, setting, (BfArgument){.number = number});
}

bool
EXPORT(setInput)(BfDraft *draft, BfSetting setting, size_t size)
{
	return bf_draft_set(draft, setting, (BfArgument){.bytes = {input, size}});
}

bool
EXPORT(startDraft)(BfDraft *draft)
{
	return bf_draft_start(draft);
}

bool
EXPORT(hasKeyType)(const BfSettings *settings)
{
	return settings->key_type.size > 0;
}

void
EXPORT(meetKey)(BfDraft *draft)
{
	bf_draft_meet_key(draft, &encoder);
}

bool
EXPORT(add)(BfDraft *draft, size_t count)
{
	for (size_t i = 0; i < count; i++)
	{
		if (!bf_draft_add_hash(draft, shared.slots[i]))
			return false;
	}
	return true;
}

/* These take the place of startDraft and add, for a draft that is probed between adds. */

bool
EXPORT(startMutable)(BfMutable *mutable, const BfFilter *filter)
{
	return bf_mutable_start(mutable, filter);
}

bool
EXPORT(addToMutable)(BfMutable *mutable, size_t count)
{
	return bf_mutable_add(mutable, shared.slots, count);
}

bool
EXPORT(mutableHasFirstSlot)(const BfMutable *mutable)
{
	return bf_mutable_may_contain(mutable, shared.slots[0]);
}

void
EXPORT(probeMutable)(const BfMutable *mutable, size_t count)
{
	bf_mutable_probe(mutable, shared.slots, count, shared.answers);
}

/* Returns the size of the value, or 0. */
size_t
EXPORT(finishDraft)(BfMutable *mutable)
{
	return bf_mutable_finish(mutable) ? bf_written_size(&mutable->draft.result) : 0;
}

void
EXPORT(writeDraft)(const BfDraft *draft, uint8_t *value)
{
	bf_write(&draft->result, value);
}
