/*
 * Fuzzes bf_check_patch and bf_apply_patch. An input's first byte picks the old value, and the rest
 * is a patch. It is also tried with its own checksum and that of the old value repaired.
 */
#include "core/patch.h"

#include <stdlib.h>

#include "core/hash.h"
#include "exercise.h"

#define AT_OLD_CHECKSUM 10

/* Empty, sparse, dense, and grown by a sparse layer. */
static BfBytes
old_value_for(uint8_t choice)
{
	static const uint64_t counts[] = {0, 8, 100, 140};

	return value_of(settings_for(100, 0.01, BF_ON_FULL_GROW),
					(Keys){SEQUENTIAL_KEYS, 1, counts[choice % LENGTH(counts)]});
}

static void
apply(BfBytes old_value, BfBytes patch)
{
	size_t size;

	if (bf_check_patch(old_value, patch, &size) != BF_OK || size > MAX_VALUE_SIZE)
		return;

	uint8_t *result = allocate(size);

	if (bf_apply_patch(old_value, patch, NULL, result) == BF_OK)
	{
		CHECK(bf_stored_checksum((BfBytes){result, size}) == bf_patch_new_checksum(patch));
		exercise_value((BfBytes){result, size});
	}
	free(result);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size-- == 0)
		return 0;

	BfBytes old_value = old_value_for(data[0]);
	uint8_t *patch = memcpy(allocate(size), data + 1, size);

	apply(old_value, (BfBytes){patch, size});
	if (size >= AT_OLD_CHECKSUM + 2 * BF_CHECKSUM_SIZE)
	{
		bf_store64(patch + AT_OLD_CHECKSUM, bf_stored_checksum(old_value));
		bf_store64(patch + size - BF_CHECKSUM_SIZE, bf_hash_bytes(patch, size - BF_CHECKSUM_SIZE));
		apply(old_value, (BfBytes){patch, size});
	}
	free(patch);
	free_value(old_value);
	CHECK(host.live_allocations == 0);
	return 0;
}
