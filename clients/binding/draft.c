#include "binding/draft.h"

#include <math.h>

#include "binding/failure.h"
#include "binding/scan.h"
#include "core/growth.h"
#include "core/hash.h"

void
bf_draft_init(BfDraft *draft)
{
	*draft = (BfDraft){.builder.filter.settings = bf_default_settings};
}

static bool
is_whole_up_to(double number, double limit)
{
	return number >= 1 && number <= limit && number == floor(number);
}

static bool
set_bits(BfDraft *draft, double bits)
{
	BfSettings *settings = bf_draft_settings(draft);

	if (settings->capacity > 0)
		return bf_fail(BF_FAULT_VALUE, "capacity and bits cannot both be given: leave one out");
	if (!is_whole_up_to(bits, 8.0 * BF_MAX_BYTES))
		return bf_fail(BF_FAULT_VALUE, "bits must be a whole number from 1 to %u, not {}",
					   (unsigned) BF_MAX_BYTES * 8);
	settings->shape = (BfShape){.bits = (uint32_t) bits, .hashes = settings->kind->default_hashes};
	if (!draft->has_on_full)
		settings->on_full = bf_on_full_of_exact_shape(settings->kind);
	return true;
}

bool
bf_draft_set_number(BfDraft *draft, BfSetting setting, double number)
{
	BfSettings *settings = bf_draft_settings(draft);

	switch (setting)
	{
		case BF_SET_CAPACITY:
			if (!(number >= 1 && number <= (double) BF_MAX_CAPACITY))
				return bf_fail(BF_FAULT_VALUE, "capacity must be from 1 to 2^40, not {}: give the "
											   "number of distinct keys, or leave it out");
			settings->capacity = (uint64_t) ceil(number);
			return true;
		case BF_SET_FPR:
			settings->fpr = number;
			return (number >= BF_MIN_FPR && number < 1) ||
				   bf_fail(BF_FAULT_VALUE, "fpr must be at least 1e-10 and below 1, not {}: give "
										   "0.01 to let one absent key in a hundred pass");
		case BF_SET_BITS:
			return set_bits(draft, number);
		default:
			if (settings->shape.bits == 0)
				return bf_fail(BF_FAULT_VALUE, "hashes requires bits: give both, or neither");
			if (!is_whole_up_to(number, UINT8_MAX))
				return bf_fail(BF_FAULT_VALUE,
							   "hashes must be a whole number from 1 to 255, not {}");
			settings->shape.hashes = (uint32_t) number;
			return true;
	}
}

static bool
set_kind(BfSettings *settings, BfBytes name)
{
	bf_fail(BF_FAULT_VALUE, "kind {} is not recognized: give one of ");
	for (const BfKind *const *kind = bf_kinds; *kind != NULL; kind++)
	{
		settings->kind = *kind;
		if (bf_is_word(name, (*kind)->name))
			return true;
		bf_failure_append(kind > bf_kinds ? ", " : "");
		bf_failure_append((*kind)->name);
	}
	return false;
}

static bool
set_on_full(BfSettings *settings, BfBytes name)
{
	for (BfOnFull mode = BF_ON_FULL_ERROR; mode <= BF_ON_FULL_SATURATE; mode++)
	{
		settings->on_full = mode;
		if (bf_is_word(name, bf_on_full_names[mode]))
			return true;
	}
	return bf_fail(BF_FAULT_VALUE,
				   "{} is not what a full filter can do: give grow, error or saturate");
}

static void
use_key_type(BfDraft *draft)
{
	bf_draft_settings(draft)->key_type = (BfBytes){draft->key_type.codes, draft->key_type.size};
}

bool
bf_draft_set_bytes(BfDraft *draft, BfSetting setting, BfBytes bytes)
{
	BfSettings *settings = bf_draft_settings(draft);

	switch (setting)
	{
		case BF_SET_KIND:
			return set_kind(settings, bytes);
		case BF_SET_ON_FULL:
			draft->has_on_full = true;
			return set_on_full(settings, bytes);
		case BF_SET_KEY_TYPE:
			if (!bf_parse_key_type(bytes, &draft->key_type))
				return false;
			use_key_type(draft);
			return true;
		default:
			if (bytes.size == 0 || bytes.size > BF_MAX_HASH_KEY_SIZE)
				return bf_fail(BF_FAULT_VALUE, "a hash key must be 1 to %u bytes long, not %u",
							   BF_MAX_HASH_KEY_SIZE, (unsigned) bytes.size);
			settings->hash_key =
				(BfBytes){memcpy(draft->hash_key, bytes.data, bytes.size), bytes.size};
			return true;
	}
}

bool
bf_draft_start(BfDraft *draft)
{
	BfFilter empty = draft->builder.filter;
	const BfKind *kind = empty.settings.kind;
	BfShape shape = empty.settings.shape;

	if (shape.bits > 0 && !kind->is_valid_shape(shape))
		return bf_fail(BF_FAULT_VALUE, "a %s filter cannot have bits %u and hashes %u. %s",
					   kind->name, shape.bits, shape.hashes, kind->shape_rule);
	bf_builder_start(&draft->builder, &empty, 1);
	return bf_built(bf_plan_first_layer(&empty.settings, &shape));
}

void
bf_draft_meet_key(BfDraft *draft, const BfEncoder *encoder)
{
	if (draft->key_type.size > 0)
		return;
	draft->key_type = encoder->inferred;
	use_key_type(draft);
}

static bool
flush(BfDraft *draft)
{
	size_t count = draft->staged_count;

	draft->staged_count = 0;
	return count == 0 || bf_built(bf_builder_add(&draft->builder, draft->staged, count));
}

bool
bf_draft_add_hash(BfDraft *draft, uint64_t hash)
{
	draft->staged[draft->staged_count++] = hash;
	return draft->staged_count < BF_BATCH || flush(draft);
}

bool
bf_draft_finish(BfDraft *draft)
{
	if (!flush(draft) || !bf_built(bf_builder_finish(&draft->builder, NULL, &draft->result)))
		return false;

	/* Over no keys, bf_agg never sees its settings. */
	if (draft->result.layer_count == 0)
		draft->result.settings = bf_default_settings;
	return true;
}

void
bf_draft_release(BfDraft *draft)
{
	bf_filter_clear(&draft->result);
	bf_builder_clear(&draft->builder);
}

bool
bf_checked_shard(uint64_t hash, double shards, uint32_t *shard)
{
	if (!is_whole_up_to(shards, INT32_MAX))
		return bf_fail(BF_FAULT_VALUE,
					   "the number of shards must be a whole number from 1 to %u, not {}",
					   INT32_MAX);
	*shard = bf_shard_of(hash, (uint32_t) shards);
	return true;
}
