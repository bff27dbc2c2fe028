/*
 * A patch turns one value into another, and is about as large as the change. docs/format.md
 * specifies it. The values that these functions take must have been validated before.
 */
#ifndef BF_CORE_PATCH_H
#define BF_CORE_PATCH_H

#include "core/filter.h"

#define BF_PATCH_MAGIC "BLMP"
#define BF_PATCH_VERSION 1

/* The most that a patch is larger than the value that it gives. */
#define BF_PATCH_OVERHEAD 26

/* Writes the patch to `patch`, which has room for `new_value.size + BF_PATCH_OVERHEAD` bytes. */
extern BfStatus bf_make_patch(BfBytes old_value, BfBytes new_value, void *arena, uint8_t *patch,
							  size_t *patch_size);

/* Checks that a patch from outside is whole and is for `old_value`, and gives its result's size. */
extern BfStatus bf_check_patch(BfBytes old_value, BfBytes patch, size_t *new_size);

/* Fills `new_size` bytes from a patch that bf_check_patch accepted, and validates them. */
extern BfStatus bf_apply_patch(BfBytes old_value, BfBytes patch, void *arena, uint8_t *new_value);

/* The checksums by which a patch that is not damaged names the values before and after it. */
extern uint64_t bf_patch_old_checksum(BfBytes patch);
extern uint64_t bf_patch_new_checksum(BfBytes patch);

static inline uint64_t
bf_stored_checksum(BfBytes value)
{
	return bf_load64(value.data + value.size - BF_CHECKSUM_SIZE);
}

#endif
