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

/* Offsets in the fields that format 2 has after the layer table. */
enum
{
	AT_FLAGS = 0,
	AT_HASH_COUNT = 1,
};

#define FLAG_INTERSECTION 1

static size_t
layer_table_offset(const uint8_t *value)
{
	return BF_FIXED_HEADER_SIZE + value[AT_KEY_TYPE_SIZE] + value[AT_HASH_KEY_SIZE];
}

size_t
bf_header_size(const uint8_t *value)
{
	return layer_table_offset(value) + BF_LAYER_ENTRY_SIZE * bf_load16(value + AT_LAYER_COUNT) +
		   (value[BF_VERSION_OFFSET] == 2 ? BF_FORMAT_2_FIELDS_SIZE : 0);
}

static uint8_t *
append(uint8_t *cursor, BfBytes bytes)
{
	bf_copy(cursor, bytes.data, bytes.size);
	return cursor + bytes.size;
}

/* Can the last layer be a sparse one with so many hashes? */
static bool
is_valid_hash_count(const BfFilter *filter, uint32_t count)
{
	return filter->layer_count > 0 && count > 0 &&
		   count <=
			   bf_sparse_room(filter->settings.kind, filter->layers[filter->layer_count - 1].shape);
}

void
bf_write(const BfFilter *filter, uint8_t *value)
{
	const BfSettings *settings = &filter->settings;

	BF_ASSERT(filter->layer_count <= BF_MAX_LAYERS);
	BF_ASSERT(settings->key_type.size <= BF_MAX_KEY_TYPE_SIZE);
	BF_ASSERT(settings->hash_key.size <= BF_MAX_HASH_KEY_SIZE);
	append(value, (BfBytes){(const uint8_t *) BF_MAGIC, BF_MAGIC_SIZE});
	value[BF_VERSION_OFFSET] = bf_format_version(filter);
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
	if (value[BF_VERSION_OFFSET] == 2)
	{
		const BfLayer *sparse = bf_sparse_layer(filter);

		BF_ASSERT(sparse == NULL || is_valid_hash_count(filter, sparse->hash_count));
		cursor[AT_FLAGS] = filter->is_intersection ? FLAG_INTERSECTION : 0;
		bf_store32(cursor + AT_HASH_COUNT, sparse != NULL ? sparse->hash_count : 0);
		cursor += BF_FORMAT_2_FIELDS_SIZE;
	}
	for (uint32_t i = 0; i < filter->layer_count; i++)
	{
		const BfLayer *layer = &filter->layers[i];

		cursor = append(cursor, (BfBytes){layer->data, bf_layer_size(layer)});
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
	if (prefix.data[BF_VERSION_OFFSET] < 1 || prefix.data[BF_VERSION_OFFSET] > BF_FORMAT_VERSION)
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

static BfStatus
read_layer_table(const uint8_t *header, BfFilter *filter)
{
	const uint8_t *table = header + layer_table_offset(header);
	uint32_t layer_count = bf_load16(header + AT_LAYER_COUNT);

	if (layer_count > BF_MAX_LAYERS)
		return BF_TOO_MANY_LAYERS;
	if (layer_count == 0)
		return BF_OK;
	filter->layers = bf_host_alloc(filter->arena, layer_count * sizeof(BfLayer));
	if (filter->layers == NULL)
		return BF_NO_MEMORY;
	for (uint32_t i = 0; i < layer_count; i++)
	{
		filter->layers[filter->layer_count++] = (BfLayer){.shape = read_shape(table, i)};
		if (!filter->settings.kind->is_valid_shape(filter->layers[i].shape))
			return BF_BAD_LAYER;
	}
	return BF_OK;
}

static BfStatus
read_format_2_fields(const uint8_t *fields, BfFilter *filter)
{
	uint32_t hash_count = bf_load32(fields + AT_HASH_COUNT);

	filter->is_intersection = fields[AT_FLAGS] == FLAG_INTERSECTION;
	if (fields[AT_FLAGS] != 0 && (!filter->is_intersection || filter->layer_count == 0))
		return BF_BAD_FLAGS;
	if (hash_count == 0)
		return BF_OK;
	if (!is_valid_hash_count(filter, hash_count))
		return BF_BAD_SPARSE_LAYER;
	filter->layers[filter->layer_count - 1].is_sparse = true;
	filter->layers[filter->layer_count - 1].hash_count = hash_count;
	return BF_OK;
}

/* Reads what follows the settings. The filter must be cleared after a failure. */
static BfStatus
read_layout(const uint8_t *header, size_t value_size, BfFilter *filter)
{
	uint64_t offset = bf_header_size(header);

	BF_TRY(read_layer_table(header, filter));
	if (header[BF_VERSION_OFFSET] == 2)
		BF_TRY(read_format_2_fields(header + offset - BF_FORMAT_2_FIELDS_SIZE, filter));
	for (uint32_t i = 0; i < filter->layer_count; i++)
	{
		filter->layers[i].offset = (size_t) offset;
		offset += bf_layer_size(&filter->layers[i]);
	}
	if (offset + BF_CHECKSUM_SIZE != value_size)
		return BF_BAD_LENGTH;
	if (filter->layer_count > 0 && filter->settings.key_type.size == 0)
		return BF_BAD_KEY_TYPE;

	/* A filter has one spelling, so that equal filters have equal bytes. */
	if (header[BF_VERSION_OFFSET] != bf_format_version(filter))
		return BF_BAD_FLAGS;
	return bf_fits_a_value(filter) ? BF_OK : BF_TOO_LARGE;
}

BfStatus
bf_read_header(BfBytes prefix, size_t value_size, void *arena, BfFilter *filter)
{
	*filter = (BfFilter){.arena = arena};
	BF_TRY(check_envelope(prefix, value_size));
	BF_TRY(read_settings(prefix.data, &filter->settings));

	BfStatus status = read_layout(prefix.data, value_size, filter);

	if (status != BF_OK)
		bf_filter_clear(filter);
	return status;
}

bool
bf_read_similar_header(BfBytes value, uint8_t *header, BfFilter *filter)
{
	BfLayer *sparse = bf_sparse_layer(filter);

	if (sparse == NULL || value.size <= sparse->offset)
		return false;

	size_t count_offset = filter->layers[0].offset - BF_FORMAT_2_FIELDS_SIZE + AT_HASH_COUNT;
	uint32_t count = bf_load32(value.data + count_offset);

	if (memcmp(value.data, header, count_offset) != 0 || !is_valid_hash_count(filter, count) ||
		value.size != sparse->offset + count * sizeof(uint64_t) + BF_CHECKSUM_SIZE)
		return false;
	BF_ASSERT(sparse->index == NULL);
	bf_store32(header + count_offset, count);
	sparse->hash_count = count;
	return true;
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
	if (bf_sparse_layer(filter) != NULL &&
		!bf_sparse_is_valid(filter->settings.kind, bf_sparse_layer(filter)))
	{
		bf_filter_clear(filter);
		return BF_BAD_SPARSE_LAYER;
	}
	if (filter->layer_count == 0 && bf_plan_first_layer(&filter->settings, &first_layer) != BF_OK)
		return BF_BAD_SETTINGS;
	return BF_OK;
}
