/*
 * Fuzzes bf_parquet_read, which is behind bf_from_parquet. An input of the wrong length is tried
 * again at the length that its header implies.
 */
#include "core/parquet.h"
#include "exercise.h"

static BfBytes
imported(const BfLayer *layer)
{
	BfSettings settings = settings_for(0, BF_DEFAULT_FPR, BF_ON_FULL_SATURATE);

	settings.shape = layer->shape;

	BfFilter filter = bf_empty_filter(&settings, NULL);

	CHECK_OK(bf_append_borrowed_layer(&filter, layer));
	CHECK(bf_parquet_check(&filter) == BF_PARQUET_OK);

	BfBytes value = write_value(&filter);

	bf_filter_clear(&filter);
	return value;
}

static void
check_export(const BfLayer *layer)
{
	size_t bitset_size = bf_shape_bytes(layer->shape);
	uint8_t *bytes = allocate(BF_MAX_PARQUET_HEADER_SIZE + bitset_size);
	size_t header_size = bf_parquet_write_header(layer, bytes);
	BfBytes exported = {bytes, header_size + bitset_size};
	BfLayer again;
	size_t size;

	memcpy(bytes + header_size, layer->data, bitset_size);
	CHECK(bf_parquet_read(exported, &again, &size) == BF_PARQUET_OK);
	CHECK(bf_same_shape(again.shape, layer->shape) && again.data == bytes + header_size);
	free_value(exported);
}

static void
exercise_layer(const BfLayer *layer)
{
	BfBytes value = imported(layer);
	BfBytes native = value_of(settings_of(value), (Keys){SEQUENTIAL_KEYS, 0, 8});

	check_export(layer);
	exercise_value(value);
	exercise_pair(value, native);
	free_value(native);
	free_value(value);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	BfLayer layer;
	size_t implied;
	BfParquetFault fault = bf_parquet_read((BfBytes){data, size}, &layer, &implied);

	if ((fault != BF_PARQUET_OK && fault != BF_PARQUET_BAD_LENGTH) || implied > MAX_VALUE_SIZE)
		return 0;
	CHECK((fault == BF_PARQUET_OK) == (implied <= size));

	uint8_t *bytes = allocate(implied);
	BfBytes repaired = {bytes, implied};

	for (size_t done = 0; done < implied; done += size)
		memcpy(bytes + done, data, BF_MIN(size, implied - done));
	CHECK(bf_parquet_read(repaired, &layer, &implied) == BF_PARQUET_OK);
	exercise_layer(&layer);
	free_value(repaired);
	return 0;
}
