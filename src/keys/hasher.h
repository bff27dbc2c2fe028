/* From a SQL value to the hash that a given filter works on. */
#ifndef BF_KEYS_HASHER_H
#define BF_KEYS_HASHER_H

#include "common/value.h"

#include "utils/uuid.h"

#include "core/hash.h"
#include "core/memory.h"
#include "keys/key_types.h"

/* Common keys are their own encoding, and take a route that needs no bf_encode_key. */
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

/* `settings` must have a key type, and outlive the hasher. A mismatch fails at the first key. */
extern BfHasher bf_hasher(const BfSettings *settings, BfSqlType type);

/* Does every value of `type` hash for this filter without an error? */
extern bool bf_always_hashes(const BfSettings *settings, BfSqlType type);
extern bool bf_always_hashes_row(const BfSettings *settings, TupleDesc columns);

/* XXH64 or HMAC, as the filter's settings say. */
extern uint64 bf_hash_encoded(const BfSettings *settings, BfBytes encoded);

extern uint64 bf_encode_and_hash(const BfHasher *hasher, Datum key);

/*
 * A key as it goes into a batch: an integer stays as it is, since the core hashes those several at
 * a time, and any other becomes its hash. This may allocate in the current memory context.
 */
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

/* Stages keys up to the first that would need memory, and returns their number. */
extern int bf_stage_plain_keys(const BfHasher *hasher, const Datum *keys, int count,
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
