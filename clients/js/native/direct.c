/*
 * The exports for keys that need no encoder, whose text is at the start of shared.input. Most
 * probes come this way, so the Makefile builds this file for speed.
 */
#include "exports.h"

#include "binding/encoder.h"
#include "core/hash.h"

/* One copy, compiled for this address. */
static __attribute__((flatten, noinline)) uint64_t
hash_input(size_t size)
{
	return bf_hash_bytes(shared.input, size);
}

bool
EXPORT(hashesDirectly)(const BfSettings *settings, BfKeyCode code)
{
	return bf_hashes_directly(settings, code);
}

bool
EXPORT(hasText)(const BfFilter *filter, size_t size)
{
	return bf_filter_may_contain(filter, hash_input(size), NULL);
}

bool
EXPORT(hasInteger)(const BfFilter *filter, double integer)
{
	return bf_filter_may_contain(filter, bf_hash_int64((int64_t) integer), NULL);
}

void
EXPORT(hashText)(size_t size, size_t slot)
{
	shared.slots[slot] = hash_input(size);
}

void
EXPORT(hashInteger)(double integer, size_t slot)
{
	shared.slots[slot] = bf_hash_int64((int64_t) integer);
}

/* The slots hold integers, which become their hashes. */
void
EXPORT(hashSlots)(size_t count)
{
	bf_kernels->hash_int64((const int64_t *) shared.slots, count, shared.slots);
}
