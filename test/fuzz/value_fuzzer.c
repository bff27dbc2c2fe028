/*
 * Fuzzes bf_validate, which guards text input, binary input and the cast from bytea.
 *
 * Hardly any mutation keeps the size and the checksum right, so each input is also tried with both
 * repaired. What follows the first value in an input is a second one, to unite it with.
 */
#include "core/format.h"
#include "core/hash.h"
#include "exercise.h"

#define CHECKSUM_SIZE 8
#define AT_LAYER_COUNT 28
#define LAYER_ENTRY_SIZE 8

static bool
is_accepted(BfBytes value)
{
	BfFilter filter;
	BfStatus status = bf_validate(value, NULL, &filter);

	bf_filter_clear(&filter);
	return status == BF_OK;
}

/* A stored value is not validated again, so hashes out of order must do no harm either. */
static void
probe_if_readable(BfBytes value)
{
	BfFilter filter;
	int64_t keys[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
	bool passes[LENGTH(keys)];

	if (bf_read(value, NULL, &filter) != BF_OK)
		return;
	filter.settings.hash_key.size = 0;
	bf_filter_probe_int64(&filter, keys, LENGTH(keys), passes);
	CHECK_OK(bf_prepare_for_probes(&filter));
	bf_filter_probe_int64(&filter, keys, LENGTH(keys), passes);
	bf_filter_clear(&filter);
}

static uint32_t
hash_count_of(const uint8_t *header)
{
	return header[BF_VERSION_OFFSET] == 2 ? bf_load32(header + bf_header_size(header) - 4) : 0;
}

/* The size that the header implies, or 0 if there is no whole header. */
static uint64_t
implied_size(BfBytes input)
{
	if (input.size < BF_FIXED_HEADER_SIZE || input.size < bf_header_size(input.data))
		return 0;

	size_t header_size = bf_header_size(input.data);
	const uint8_t *table_end =
		input.data + header_size - (input.data[BF_VERSION_OFFSET] == 2 ? 5 : 0);
	uint64_t size = header_size + CHECKSUM_SIZE + 8 * (uint64_t) hash_count_of(input.data);

	for (size_t i = bf_load16(input.data + AT_LAYER_COUNT); i > (hash_count_of(input.data) > 0);
		 i--)
		size += ((uint64_t) bf_load32(table_end - i * LAYER_ENTRY_SIZE) + 7) / 8;
	return size;
}

/* Takes a value off the front of the input, whose bytes repeat if they are too few. */
static BfBytes
take_repaired(BfBytes *input)
{
	uint64_t size = implied_size(*input);

	if (size == 0 || size > MAX_VALUE_SIZE)
		return (BfBytes){0};

	uint8_t *bytes = allocate(size);
	size_t taken = BF_MIN(size, input->size);

	for (size_t done = 0; done < size; done += taken)
		memcpy(bytes + done, input->data, BF_MIN(taken, size - done));
	bf_store64(bytes + size - CHECKSUM_SIZE, bf_hash_bytes(bytes, size - CHECKSUM_SIZE));
	*input = (BfBytes){input->data + taken, input->size - taken};
	return (BfBytes){bytes, size};
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	BfBytes input = {data, size};
	bool is_whole = is_accepted(input);
	BfBytes first = take_repaired(&input);
	BfBytes second = take_repaired(&input);

	if (is_whole && size <= MAX_VALUE_SIZE)
		CHECK(bf_same_bytes(first, (BfBytes){data, size}));
	if (!is_accepted(first))
		probe_if_readable(first);
	else
	{
		exercise_value(first);
		exercise_pair(first, is_accepted(second) ? second : first);
	}
	free_value(first);
	free_value(second);
	return 0;
}
