#include "core/request.h"

#include <math.h>

#include "core/sizing.h"
#include "core/text.h"

const char *
bf_on_full_name(BfOnFull on_full)
{
	static const char *const names[] = {
		[BF_ON_FULL_ERROR] = "error",
		[BF_ON_FULL_GROW] = "grow",
		[BF_ON_FULL_SATURATE] = "saturate",
	};

	return names[on_full];
}

bool
bf_is_count(double number, uint32_t most)
{
	return number >= 1 && number <= most && number == floor(number);
}

static BfStatus
set_capacity(BfSettings *settings, double capacity)
{
	if (!(capacity >= 1))
		return BF_CAPACITY_TOO_LOW;
	if (capacity > (double) BF_MAX_CAPACITY)
		return BF_CAPACITY_TOO_HIGH;
	settings->capacity = (uint64_t) ceil(capacity);
	return BF_OK;
}

static BfStatus
set_fpr(BfSettings *settings, double fpr)
{
	if (!bf_is_valid_fpr(fpr))
		return BF_FPR_OUT_OF_RANGE;
	settings->fpr = fpr;
	return BF_OK;
}

static BfStatus
set_kind(BfSettings *settings, BfBytes name)
{
	for (const BfKind *const *kind = bf_kinds; *kind != NULL; kind++)
	{
		if (bf_is_word(name, (*kind)->name))
		{
			settings->kind = *kind;
			return BF_OK;
		}
	}
	return BF_UNKNOWN_KIND;
}

static BfStatus
set_on_full(BfRequest *request, BfBytes name)
{
	for (BfOnFull mode = BF_ON_FULL_ERROR; mode <= BF_ON_FULL_SATURATE; mode++)
	{
		if (bf_is_word(name, bf_on_full_name(mode)))
		{
			request->settings.on_full = mode;
			request->has_on_full = true;
			return BF_OK;
		}
	}
	return BF_UNKNOWN_ON_FULL;
}

static BfStatus
set_hash_key(BfSettings *settings, BfBytes hash_key)
{
	if (hash_key.size == 0 || hash_key.size > BF_MAX_HASH_KEY_SIZE)
		return BF_HASH_KEY_OUT_OF_RANGE;
	settings->hash_key = hash_key;
	return BF_OK;
}

static BfStatus
set_bits(BfRequest *request, double bits)
{
	BfSettings *settings = &request->settings;

	if (settings->capacity > 0)
		return BF_BITS_WITH_CAPACITY;
	if (!bf_is_count(bits, BF_MAX_EXACT_BITS))
		return BF_BITS_OUT_OF_RANGE;
	settings->shape = (BfShape){.bits = (uint32_t) bits, .hashes = settings->kind->default_hashes};
	if (!request->has_on_full)
		settings->on_full = bf_on_full_of_exact_shape(settings->kind);
	return BF_OK;
}

static BfStatus
set_hashes(BfSettings *settings, double hashes)
{
	if (settings->shape.bits == 0)
		return BF_HASHES_WITHOUT_BITS;
	if (!bf_is_count(hashes, BF_MAX_EXACT_HASHES))
		return BF_HASHES_OUT_OF_RANGE;
	settings->shape.hashes = (uint32_t) hashes;
	return BF_OK;
}

BfStatus
bf_request_set(BfRequest *request, BfSetting setting, BfArgument argument)
{
	BfSettings *settings = &request->settings;

	switch (setting)
	{
		case BF_SET_CAPACITY:
			return set_capacity(settings, argument.number);
		case BF_SET_FPR:
			return set_fpr(settings, argument.number);
		case BF_SET_KIND:
			return set_kind(settings, argument.bytes);
		case BF_SET_ON_FULL:
			return set_on_full(request, argument.bytes);
		case BF_SET_KEY_TYPE:
			settings->key_type = argument.bytes;
			return BF_OK;
		case BF_SET_HASH_KEY:
			return set_hash_key(settings, argument.bytes);
		case BF_SET_BITS:
			return set_bits(request, argument.number);
		default:
			return set_hashes(settings, argument.number);
	}
}

BfStatus
bf_request_check(const BfRequest *request)
{
	const BfSettings *settings = &request->settings;
	BfShape first;

	if (settings->shape.bits > 0 && !settings->kind->is_valid_shape(settings->shape))
		return BF_IMPOSSIBLE_SHAPE;
	return bf_plan_first_layer(settings, &first);
}
