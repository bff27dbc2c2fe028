#include "core/format.h"

#include "core/hash.h"
#include "core/key_type.h"
#include "core/memory.h"
#include "core/invariant.h"
#include "core/sizing.h"

/* Offsets in the fixed header. The key type, the hash key and the layer table follow it. */
enum
{
	AT_KIND = 5,
	AT_ON_FULL = 6,
	AT_EXACT_HASHES = 7,
	AT_FPR = 8,
	AT_CAPACITY = 16,
	AT_EXACT_BITS = 24,
	AT_LAYER_COUNT = 28,
	AT_KEY_TYPE_SIZE = 30,
	AT_HASH_KEY_SIZE = 31,
};

size_t
bf_header_size(const uint8_t *value)
{
	return BF_FIXED_HEADER_SIZE + value[AT_KEY_TYPE_SIZE] + value[AT_HASH_KEY_SIZE] +
		   BF_LAYER_ENTRY_SIZE * bf_load16(value + AT_LAYER_COUNT);
}

static uint8_t *
append(uint8_t *cursor, BfBytes bytes)
{
	bf_copy(cursor, bytes.data, bytes.size);
	return cursor + bytes.size;
}

void
bf_write(const BfFilter *filter, uint8_t *value)
{
	const BfSettings *settings = &filter->settings;

	BF_ASSERT(filter->layer_count <= BF_MAX_LAYERS);
	BF_ASSERT(settings->key_type.size <= BF_MAX_KEY_TYPE_SIZE);
	BF_ASSERT(settings->hash_key.size <= BF_MAX_HASH_KEY_SIZE);
	append(value, (BfBytes){(const uint8_t *) BF_MAGIC, BF_MAGIC_SIZE});
	value[BF_VERSION_OFFSET] = BF_FORMAT_VERSION;
	value[AT_KIND] = settings->kind->code;
	value[AT_ON_FULL] = (uint8_t) settings->on_full;
	value[AT_EXACT_HASHES] = (uint8_t) settings->shape.hashes;
	bf_store64(value + AT_FPR, bf_double_bits(settings->fpr));
	bf_store64(value + AT_CAPACITY, settings->capacity);
	bf_store32(value + AT_EXACT_BITS, settings->shape.bits);
	bf_store16(value + AT_LAYER_COUNT, (uint16_t) filter->layer_count);
	value[AT_KEY_TYPE_SIZE] = (uint8_t) settings->key_type.size;
	value[AT_HASH_KEY_SIZE] = (uint8_t) settings->hash_key.size;

	uint8_t *cursor = append(value + BF_FIXED_HEADER_SIZE, settings->key_type);

	cursor = append(cursor, settings->hash_key);
	for (uint32_t i = 0; i < filter->layer_count; i++, cursor += BF_LAYER_ENTRY_SIZE)
	{
		bf_store32(cursor, filter->layers[i].shape.bits);
		bf_store16(cursor + 4, (uint16_t) filter->layers[i].shape.hashes);
		bf_store16(cursor + 6, (uint16_t) filter->layers[i].shape.variant);
	}
	for (uint32_t i = 0; i < filter->layer_count; i++)
	{
		const BfLayer *layer = &filter->layers[i];

		cursor = append(cursor, (BfBytes){layer->data, bf_shape_bytes(layer->shape)});
	}
	BF_ASSERT(cursor + BF_CHECKSUM_SIZE == value + bf_written_size(filter));
	bf_host_poll();
	bf_store64(cursor, bf_hash_bytes(value, (size_t) (cursor - value)));
}

/* These checks come first, so that other data or a newer format is not reported as damage. */
static BfStatus
check_envelope(BfBytes prefix, size_t value_size)
{
	if (prefix.size <= BF_VERSION_OFFSET)
		return BF_BAD_LENGTH;
	if (memcmp(prefix.data, BF_MAGIC, BF_MAGIC_SIZE) != 0)
		return BF_BAD_MAGIC;
	if (prefix.data[BF_VERSION_OFFSET] != BF_FORMAT_VERSION)
		return BF_BAD_VERSION;
	if (value_size > BF_MAX_BYTES)
		return BF_TOO_LARGE;
	if (prefix.size < BF_FIXED_HEADER_SIZE || prefix.size < bf_header_size(prefix.data) ||
		value_size < bf_header_size(prefix.data) + BF_CHECKSUM_SIZE)
		return BF_BAD_LENGTH;
	return BF_OK;
}

static BfStatus
read_settings(const uint8_t *header, BfSettings *settings)
{
	const BfKind *const *kind = bf_kinds;

	while (*kind != NULL && (*kind)->code != header[AT_KIND])
		kind++;
	if (*kind == NULL)
		return BF_BAD_KIND;

	BfBytes key_type = {header + BF_FIXED_HEADER_SIZE, header[AT_KEY_TYPE_SIZE]};
	BfShape shape = {.bits = bf_load32(header + AT_EXACT_BITS), .hashes = header[AT_EXACT_HASHES]};

	*settings = (BfSettings){
		.kind = *kind,
		.on_full = (BfOnFull) header[AT_ON_FULL],
		.fpr = bf_bits_double(bf_load64(header + AT_FPR)),
		.capacity = bf_load64(header + AT_CAPACITY),
		.shape = shape,
		.key_type = key_type,
		.hash_key = {key_type.data + key_type.size, header[AT_HASH_KEY_SIZE]},
	};
	if (header[AT_ON_FULL] < BF_ON_FULL_ERROR || header[AT_ON_FULL] > BF_ON_FULL_SATURATE ||
		!bf_is_valid_fpr(settings->fpr) || settings->capacity > BF_MAX_CAPACITY)
		return BF_BAD_SETTINGS;
	if (settings->on_full == BF_ON_FULL_SATURATE && !bf_can_saturate(*kind))
		return BF_BAD_SETTINGS;
	if ((shape.bits != 0 || shape.hashes != 0) &&
		(settings->capacity != 0 || !(*kind)->is_valid_shape(shape)))
		return BF_BAD_SETTINGS;
	if (bf_key_type_size(key_type.data, key_type.size) != key_type.size)
		return BF_BAD_KEY_TYPE;
	return BF_OK;
}

static BfShape
read_shape(const uint8_t *table, uint32_t index)
{
	const uint8_t *entry = table + BF_LAYER_ENTRY_SIZE * index;

	return (BfShape){
		.bits = bf_load32(entry), .hashes = bf_load16(entry + 4), .variant = bf_load16(entry + 6)};
}

BfStatus
bf_read_header(BfBytes prefix, size_t value_size, void *arena, BfFilter *filter)
{
	*filter = (BfFilter){.arena = arena};
	BF_TRY(check_envelope(prefix, value_size));
	BF_TRY(read_settings(prefix.data, &filter->settings));

	uint32_t layer_count = bf_load16(prefix.data + AT_LAYER_COUNT);
	size_t offset = bf_header_size(prefix.data);
	const uint8_t *table = prefix.data + offset - BF_LAYER_ENTRY_SIZE * layer_count;
	uint64_t expected_size = offset + BF_CHECKSUM_SIZE;

	if (layer_count > BF_MAX_LAYERS)
		return BF_TOO_MANY_LAYERS;
	for (uint32_t i = 0; i < layer_count; i++)
	{
		if (!filter->settings.kind->is_valid_shape(read_shape(table, i)))
			return BF_BAD_LAYER;
		expected_size += bf_shape_bytes(read_shape(table, i));
	}
	if (expected_size != value_size)
		return BF_BAD_LENGTH;
	if (layer_count == 0)
		return BF_OK;
	if (filter->settings.key_type.size == 0)
		return BF_BAD_KEY_TYPE;

	filter->layers = bf_host_alloc(arena, layer_count * sizeof(BfLayer));
	if (filter->layers == NULL)
		return BF_NO_MEMORY;
	filter->layer_count = layer_count;
	for (uint32_t i = 0; i < layer_count; i++)
	{
		filter->layers[i] = (BfLayer){.shape = read_shape(table, i), .offset = offset};
		offset += bf_shape_bytes(filter->layers[i].shape);
	}
	return BF_OK;
}

BfStatus
bf_read(BfBytes value, void *arena, BfFilter *filter)
{
	BF_TRY(bf_read_header(value, value.size, arena, filter));
	bf_attach(filter, value.data);
	return BF_OK;
}

BfStatus
bf_validate(BfBytes value, void *arena, BfFilter *filter)
{
	BF_TRY(bf_read(value, arena, filter));

	size_t body_size = value.size - BF_CHECKSUM_SIZE;
	BfShape first_layer;

	if (bf_hash_bytes(value.data, body_size) != bf_load64(value.data + body_size))
	{
		bf_filter_clear(filter);
		return BF_BAD_CHECKSUM;
	}
	if (filter->layer_count == 0 && bf_plan_first_layer(&filter->settings, &first_layer) != BF_OK)
		return BF_BAD_SETTINGS;
	return BF_OK;
}
