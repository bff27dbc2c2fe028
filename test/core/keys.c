#include "keys.h"

#include "check.h"
#include "core/hash.h"
#include "core/kind.h"

Keys
fresh_keys(uint64_t count)
{
	return (Keys){SEQUENTIAL_KEYS, random_below(UINT64_C(1) << 48), count};
}

/* Long keys that differ in a few digits. */
static uint64_t
hash_url(uint64_t number)
{
	char url[] = "https://example.org/catalog/items/000000000000000?ref=home";

	for (char *digit = url + sizeof(url) - sizeof("0?ref=home"); number > 0; number /= 10)
		*digit-- = (char) ('0' + number % 10);
	return bf_hash_bytes(url, sizeof(url) - 1);
}

size_t
take_hashes(Keys *keys, uint64_t *hashes)
{
	size_t count = BF_MIN(keys->count, BF_BATCH);

	for (size_t i = 0; i < count; i++)
	{
		uint64_t number = keys->first + i;

		hashes[i] = keys->family == URL_KEYS	  ? hash_url(number)
					: keys->family == RANDOM_KEYS ? bf_remix(number, 1)
												  : number;
	}
	if (keys->family != URL_KEYS)
		bf_kernels->hash_int64((const int64_t *) hashes, count, hashes);
	*keys = slice(*keys, count, keys->count - count);
	return count;
}
