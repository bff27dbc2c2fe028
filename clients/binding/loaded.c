#include "binding/loaded.h"

#include <math.h>

#include "binding/failure.h"
#include "binding/scan.h"
#include "core/format.h"
#include "core/growth.h"
#include "core/memory.h"

#define MAGIC "BLMF"
#define MAGIC_IN_HEX "424c4d46"
#define CACHE_LINE 64

bool
bf_is_binary(BfBytes start)
{
	return start.size >= strlen(MAGIC) && memcmp(start.data, MAGIC, strlen(MAGIC)) == 0;
}

/* Skips to the next `word`, and returns whether there is one. */
static bool
skip_to(BfBytes *text, const char *word)
{
	for (; text->size > 0; bf_skip(text, 1))
	{
		if (bf_take(&(BfBytes){text->data, text->size}, word))
			return true;
	}
	return false;
}

/* The checksum will tell if what ends the digits was damage, not a footer or a closing quote. */
bool
bf_decode_hex(BfBytes text, uint8_t *value, size_t *size)
{
	uint8_t *end = value;

	if (!skip_to(&text, MAGIC_IN_HEX))
		return bf_validated(BF_BAD_MAGIC, text);
	while (text.size > 0)
	{
		if (bf_take_hex_byte(&text, end))
			end++;
		else if (bf_is_space(text.data[0]))
			bf_skip(&text, 1);
		else
			break;
	}
	*size = (size_t) (end - value);
	if (skip_to(&text, "x" MAGIC_IN_HEX))
		return bf_fail(BF_FAULT_INVALID_FILTER, "the text holds several filters: give one of them");
	return true;
}

/* The first layer starts on a cache line, so that no block of it spans two. */
bool
bf_loaded_reserve(BfLoaded *loaded, const uint8_t *start, size_t size)
{
	*loaded = (BfLoaded){0};
	if (size > BF_MAX_BYTES)
		return bf_validated(BF_TOO_LARGE, (BfBytes){start, size});

	size_t padding = size < BF_FIXED_HEADER_SIZE ? 0 : -bf_header_size(start) % CACHE_LINE;
	uint8_t *table = bf_alloc_table(NULL, padding + size, &loaded->allocation);

	if (table == NULL)
		return bf_built(BF_NO_MEMORY);
	loaded->value = table + padding;
	loaded->size = size;
	return true;
}

bool
bf_loaded_open(BfLoaded *loaded)
{
	BfBytes value = {loaded->value, loaded->size};

	return bf_validated(bf_validate(value, NULL, &loaded->filter), value);
}

void
bf_loaded_release(BfLoaded *loaded)
{
	bf_filter_clear(&loaded->filter);
	bf_release(loaded->allocation);
}

void
bf_describe(BfFilter *filter, BfInfo *info)
{
	const BfSettings *settings = &filter->settings;
	BfShape first = {0};
	double bits = 0, set_bits = 0;

	for (uint32_t i = 0; i < filter->layer_count; i++)
	{
		bits += filter->layers[i].shape.bits;
		set_bits += (double) bf_measured_layer(filter, i)->load.set_bits;
	}
	if (filter->layer_count > 0)
		first = filter->layers[0].shape;
	else if ((settings->capacity > 0 || settings->shape.bits > 0) &&
			 bf_plan_first_layer(settings, &first) == BF_OK)
		bits = first.bits;

	*info = (BfInfo){
		.capacity = (double) settings->capacity,
		.target_fpr = settings->fpr,
		.keyed = settings->hash_key.size > 0,
		.layers = filter->layer_count,
		.bits = bits,
		.hashes = first.hashes,
		.bytes = (double) bf_written_size(filter),
		.fill = bits > 0 ? set_bits / bits : 0,
		.cardinality = round(bf_filter_cardinality(filter)),
		.fpr = bf_filter_rate(filter),
		.kind = settings->kind->name,
		.on_full = bf_on_full_names[settings->on_full],
	};
	if (settings->key_type.size > 0)
		bf_name_key_type(settings->key_type.data, info->key_type);
}
