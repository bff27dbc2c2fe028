/* Runs of numbered keys. Two keys of one family are equal only if their numbers are. */
#ifndef BF_TEST_KEYS_H
#define BF_TEST_KEYS_H

#include <stddef.h>
#include <stdint.h>

typedef enum KeyFamily
{
	SEQUENTIAL_KEYS,
	RANDOM_KEYS,
	URL_KEYS,
	KEY_FAMILIES,
} KeyFamily;

typedef struct Keys
{
	KeyFamily family;
	uint64_t first;
	uint64_t count;
} Keys;

/* Sequential keys from a random start. */
extern Keys fresh_keys(uint64_t count);

static inline Keys
slice(Keys keys, uint64_t skip, uint64_t count)
{
	return (Keys){keys.family, keys.first + skip, count};
}

static inline Keys
keys_after(Keys keys, uint64_t count)
{
	return slice(keys, keys.count, count);
}

/* Takes up to BF_BATCH keys off the front, and hashes them. Returns how many. */
extern size_t take_hashes(Keys *keys, uint64_t *hashes);

#endif
