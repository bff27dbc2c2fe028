/*
 * From a SQL value to the hash that a given filter works on.
 *
 * Batches hold "staged" keys. A staged integer is the integer itself, because the core hashes
 * integers several at a time with SIMD. Any other staged key is already its hash.
 */
#ifndef BF_KEYS_HASHER_H
#define BF_KEYS_HASHER_H

#include "common/value.h"

#include "utils/uuid.h"

#include "core/hash.h"
#include "core/memory.h"
#include "common/read_ahead.h"
#include "keys/key_types.h"

/*
 * How a hasher gets at a key's encoding. The Datum of a common type is its own encoding, so only
 * BF_ROUTE_ENCODE calls bf_encode_key for every key.
 */
typedef enum BfRoute
{
	BF_ROUTE_INT16,
	BF_ROUTE_INT32,
	BF_ROUTE_INT64,
	BF_ROUTE_UUID,
	BF_ROUTE_VARLENA,
	BF_ROUTE_ENCODE,
} BfRoute;

typedef struct BfHasher
{
	const BfSettings *settings;
	BfSqlType type;
	BfRoute route;
} BfHasher;

/* `settings` must have a key type, and outlive the hasher. A wrong `type` is an error later. */
extern BfHasher bf_hasher(const BfSettings *settings, BfSqlType type);

/* Does every value of `type` hash for this filter without an error? */
extern bool bf_always_hashes(const BfSettings *settings, BfSqlType type);
extern bool bf_always_hashes_row(const BfSettings *settings, TupleDesc columns);

/* XXH64 or HMAC, as the filter's settings say. */
extern uint64 bf_hash_encoded(const BfSettings *settings, BfBytes encoded);

extern uint64 bf_encode_and_hash(const BfHasher *hasher, Datum key);

/* Stages one key. This may allocate in the current memory context. */
static pg_attribute_always_inline uint64
bf_stage_key(const BfHasher *hasher, Datum key)
{
	if (hasher->route == BF_ROUTE_INT64)
		return DatumGetInt64(key);
	if (hasher->route == BF_ROUTE_INT32)
		return (int64) DatumGetInt32(key);
	if (hasher->route == BF_ROUTE_INT16)
		return (int64) DatumGetInt16(key);
	return bf_encode_and_hash(hasher, key);
}

/*
 * Stages `count` keys, and leaves no memory allocated. `nulls` may be NULL if no key is. A NULL
 * key must have the Datum 0, and is staged as an arbitrary number.
 */
extern void bf_stage_keys(const BfHasher *hasher, const Datum *keys, const bool *nulls, int count,
						  uint64_t *staged, BfReadAhead *ahead);

static inline bool
bf_stages_integers(const BfHasher *hasher)
{
	return hasher->route <= BF_ROUTE_INT64;
}

static pg_attribute_always_inline uint64
bf_hash_staged(const BfHasher *hasher, uint64 staged)
{
	return bf_stages_integers(hasher) ? bf_hash_int64((int64) staged) : staged;
}

static pg_attribute_always_inline uint64
bf_hash_key(const BfHasher *hasher, Datum key)
{
	return bf_hash_staged(hasher, bf_stage_key(hasher, key));
}

#endif
