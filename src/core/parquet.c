#include "core/parquet.h"

#include "core/hash.h"
#include "core/key_type.h"

/* The first field, numBytes: this tag, then the number doubled, seven bits a byte. */
#define NUM_BYTES_TAG 0x15
#define MAX_VARINT_SIZE 5
#define VARINT_MORE 0x80

/*
 * The algorithm, the hash and the compression are unions. Parquet defines one empty member of each:
 * BLOCK, XXHASH and UNCOMPRESSED. A last zero ends the header.
 */
#define FIRST_MEMBER 0x1c, 0x1c, 0, 0
static const uint8_t header_end[] = {FIRST_MEMBER, FIRST_MEMBER, FIRST_MEMBER, 0};

BfParquetFault
bf_parquet_check(const BfFilter *filter)
{
	const BfSettings *settings = &filter->settings;

	if (settings->kind != &bf_blocked_kind)
		return BF_PARQUET_OTHER_KIND;
	if (settings->hash_key.size > 0)
		return BF_PARQUET_KEYED;
	if (filter->layer_count != 1)
		return BF_PARQUET_NOT_ONE_LAYER;
	if (filter->layers[0].shape.hashes != BF_BLOCK_WORDS)
		return BF_PARQUET_SEVERAL_BLOCKS;

	BfKeyCode code = settings->key_type.data[0];

	if (code != BF_KEY_NUMBER && code != BF_KEY_TEXT && code != BF_KEY_BYTEA &&
		code != BF_KEY_UUID && code != BF_KEY_PARQUET)
		return BF_PARQUET_OTHER_KEY_TYPE;
	return BF_PARQUET_OK;
}

size_t
bf_parquet_write_header(const BfLayer *layer, uint8_t *header)
{
	size_t doubled = 2 * bf_shape_bytes(layer->shape);
	size_t size = 0;

	header[size++] = NUM_BYTES_TAG;
	for (; doubled >= VARINT_MORE; doubled /= VARINT_MORE)
		header[size++] = (uint8_t) (doubled | VARINT_MORE);
	header[size++] = (uint8_t) doubled;
	memcpy(header + size, header_end, sizeof(header_end));
	return size + sizeof(header_end);
}

BfParquetFault
bf_parquet_read(BfBytes value, BfLayer *layer, size_t *expected_size)
{
	uint64_t doubled = 0;
	size_t at = 1;

	if (value.size < 2 + sizeof(header_end) || value.data[0] != NUM_BYTES_TAG)
		return BF_PARQUET_BAD_HEADER;
	do
	{
		if (at > MAX_VARINT_SIZE)
			return BF_PARQUET_BAD_HEADER;
		doubled |= (uint64_t) (value.data[at] % VARINT_MORE) << (7 * (at - 1));
	} while (value.data[at++] >= VARINT_MORE);

	if (doubled == 0 || doubled % (2 * BF_BLOCK_BYTES) != 0 || doubled / 2 > BF_MAX_BYTES ||
		value.size < at + sizeof(header_end) ||
		memcmp(value.data + at, header_end, sizeof(header_end)) != 0)
		return BF_PARQUET_BAD_HEADER;
	at += sizeof(header_end);
	*expected_size = at + (size_t) (doubled / 2);
	if (value.size < *expected_size)
		return BF_PARQUET_BAD_LENGTH;
	*layer = (BfLayer){.shape = {.bits = (uint32_t) (doubled / 2 * 8), .hashes = BF_BLOCK_WORDS},
					   .data = (uint8_t *) value.data + at};
	return BF_PARQUET_OK;
}

BfStatus
bf_parquet_match_zeros(BfFilter *filter, bool exporting)
{
	const BfParquetColumn *column = bf_parquet_column(filter->settings.key_type.data);

	if (column == NULL || (column->code != BF_KEY_REAL && column->code != BF_KEY_DOUBLE))
		return BF_OK;

	/* The sign is the top bit of the last byte. */
	const uint8_t positive[8] = {0}, negative[8] = {[7] = 0x80};
	size_t size = column->code == BF_KEY_REAL ? 4 : 8;
	uint64_t ours = bf_hash_bytes(positive, size);
	uint64_t theirs = bf_hash_bytes(negative + sizeof(negative) - size, size);

	if (bf_filter_may_contain(filter, exporting ? ours : theirs, NULL))
	{
		BF_TRY(bf_own_layer(filter, 0));
		filter->settings.kind->insert(filter->layers, exporting ? &theirs : &ours, 1);
	}
	return BF_OK;
}
