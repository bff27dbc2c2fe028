#include "core/sort.h"

#include <stdbool.h>

#include "core/memory.h"

#define DIGITS 256
#define FEW 32 /* up to so many hashes, an insertion sort alone is faster */
#define MANY (1 << 18) /* above so many, a radix sort by 16 bits leaves too much disorder */

/* A stable sort by the 16 bits from `shift` up, in two passes. */
static void
sort_by_16_bits(uint64_t *hashes, uint64_t *spare, size_t count, uint32_t shift)
{
	uint32_t low[DIGITS] = {0};
	uint32_t high[DIGITS] = {0};

	bf_host_poll();
	for (size_t i = 0; i < count; i++)
	{
		low[(hashes[i] >> shift) % DIGITS]++;
		high[(hashes[i] >> shift) / DIGITS % DIGITS]++;
	}
	for (size_t digit = 1; digit < DIGITS; digit++)
	{
		low[digit] += low[digit - 1];
		high[digit] += high[digit - 1];
	}
	bf_host_poll();
	for (size_t i = count; i-- > 0;)
		spare[--low[(hashes[i] >> shift) % DIGITS]] = hashes[i];
	bf_host_poll();
	for (size_t i = count; i-- > 0;)
		hashes[--high[(spare[i] >> shift) / DIGITS % DIGITS]] = spare[i];
}

/* Gives up once it has made `moves` moves. */
static bool
sort_by_insertion(uint64_t *hashes, size_t count, int64_t moves)
{
	for (size_t i = 1; i < count && moves >= 0; i++)
	{
		uint64_t hash = hashes[i];
		size_t at = i;

		if (i % MANY == 0)
			bf_host_poll();
		for (; at > 0 && hashes[at - 1] > hash; at--, moves--)
			hashes[at] = hashes[at - 1];
		hashes[at] = hash;
	}
	return moves >= 0;
}

void
bf_sort_hashes(uint64_t *hashes, uint64_t *spare, size_t count, uint32_t alike_bits)
{
	/* The first 16 or 32 bits that differ leave each hash a few places from its own. */
	if (count > MANY)
		sort_by_16_bits(hashes, spare, count, 32 - alike_bits);
	if (count > FEW)
		sort_by_16_bits(hashes, spare, count, 48 - alike_bits);
	if (sort_by_insertion(hashes, count, FEW / 2 * (int64_t) count))
		return;

	/* Someone chose keys whose hashes crowd together. */
	for (uint32_t shift = 0; shift < 64; shift += 16)
		sort_by_16_bits(hashes, spare, count, shift);
}
