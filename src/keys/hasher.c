#include "keys/hasher.h"

#include "catalog/pg_type.h"
#include "common/hmac.h"
#include "common/sha2.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "keys/key_encoding.h"

/* Bytes to hash between checks for interrupts. */
#define HMAC_STEP ((size_t) 1 << 20)

static BfRoute
choose_route(const BfSettings *settings, BfSqlType type)
{
	if (settings->hash_key.size > 0 || bf_native_key_type(settings->key_type).data[0] != type.code)
		return BF_ROUTE_ENCODE;
	switch (type.oid)
	{
		case INT2OID:
			return BF_ROUTE_INT16;
		case INT4OID:
		case DATEOID:
			return BF_ROUTE_INT32;
		case INT8OID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return BF_ROUTE_INT64;
		case UUIDOID:
			return BF_ROUTE_UUID;
		case BYTEAOID:
			return BF_ROUTE_VARLENA;
		case TEXTOID:
		case VARCHAROID:
			return bf_text_needs_no_conversion() ? BF_ROUTE_VARLENA : BF_ROUTE_ENCODE;
		default:
			return BF_ROUTE_ENCODE;
	}
}

BfHasher
bf_hasher(const BfSettings *settings, BfSqlType type)
{
	Assert(settings->key_type.size > 0);
	return (BfHasher){.settings = settings, .type = type, .route = choose_route(settings, type)};
}

static bool always_encodes(const uint8 *key_type, BfSqlType type);

static bool
fields_always_encode(const uint8 *key_type, TupleDesc columns)
{
	const uint8 *field_type = bf_first_field_type(key_type);
	int fields = 0;

	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		if (column->attisdropped)
			continue;
		if (++fields > bf_field_count(key_type) ||
			!always_encodes(field_type, bf_try_sql_type(column->atttypid, column->attcollation)))
			return false;
		field_type = bf_next_field_type(field_type);
	}
	return fields == bf_field_count(key_type);
}

static bool
always_encodes(const uint8 *key_type, BfSqlType type)
{
	/* A Parquet column refuses some values of every type but the integers. */
	if (key_type[0] == BF_KEY_PARQUET)
		return type.code == BF_KEY_NUMBER && type.oid != NUMERICOID &&
			   type.code == *bf_given_key_type(key_type);
	if (type.code != key_type[0] && !(type.code == BF_KEY_TEXT && key_type[0] == BF_KEY_CHAR))
		return false;
	if (type.code == BF_KEY_ARRAY)
		return always_encodes(key_type + 1,
							  bf_try_sql_type(get_element_type(type.oid), type.collation));
	if (type.code == BF_KEY_ROW)
	{
		if (type.oid == RECORDOID)
			return false;

		TupleDesc columns = lookup_rowtype_tupdesc(type.oid, -1);
		bool always = fields_always_encode(key_type, columns);

		ReleaseTupleDesc(columns);
		return always;
	}

	/* In most other database encodings, some characters fail to convert to UTF-8. */
	if (type.code == BF_KEY_TEXT || type.code == BF_KEY_CHAR || type.code == BF_KEY_JSONB)
		return bf_text_needs_no_conversion() || GetDatabaseEncoding() == PG_LATIN1;
	return true;
}

bool
bf_always_hashes(const BfSettings *settings, BfSqlType type)
{
	return settings->key_type.size > 0 && always_encodes(settings->key_type.data, type);
}

bool
bf_always_hashes_row(const BfSettings *settings, TupleDesc columns)
{
	return settings->key_type.size > 0 && settings->key_type.data[0] == BF_KEY_ROW &&
		   fields_always_encode(settings->key_type.data, columns);
}

static uint64
keyed_hash(BfBytes hash_key, BfBytes encoded)
{
	pg_hmac_ctx *hmac = pg_hmac_create(PG_SHA256);
	uint8 digest[PG_SHA256_DIGEST_LENGTH];
	bool works = hmac != NULL && pg_hmac_init(hmac, hash_key.data, hash_key.size) == 0;

	for (size_t done = 0; works && done < encoded.size; done += HMAC_STEP)
	{
		CHECK_FOR_INTERRUPTS();
		works = pg_hmac_update(hmac, encoded.data + done, Min(encoded.size - done, HMAC_STEP)) == 0;
	}
	if (!works || pg_hmac_final(hmac, digest, sizeof(digest)) < 0)
		elog(ERROR, "could not compute HMAC-SHA-256");
	pg_hmac_free(hmac);
	return bf_load64(digest);
}

uint64
bf_hash_encoded(const BfSettings *settings, BfBytes encoded)
{
	if (settings->hash_key.size > 0)
		return keyed_hash(settings->hash_key, encoded);
	return bf_hash_bytes(encoded.data, encoded.size);
}

static pg_noinline uint64
hash_any_key(const BfHasher *hasher, Datum key)
{
	BfScratch scratch;
	BfBytes encoded = bf_encode_key(hasher->settings->key_type.data, hasher->type, key, &scratch);

	return bf_hash_encoded(hasher->settings, encoded);
}

/* Can the key be hashed where it lies, with no conversion or detoasting? */
static inline bool
is_plain(BfRoute route, Datum key)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(key);

	if (route == BF_ROUTE_VARLENA)
		return bf_is_plain(value);
	return route == BF_ROUTE_UUID;
}

static inline uint64
hash_plain(BfRoute route, Datum key)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(key);

	if (route == BF_ROUTE_UUID)
		return bf_hash_bytes(value, UUID_LEN);
	return bf_hash_bytes(VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
}

/* Flattened, so that XXH64 is compiled for a UUID's known length. */
__attribute__((flatten)) uint64
bf_encode_and_hash(const BfHasher *hasher, Datum key)
{
	return is_plain(hasher->route, key) ? hash_plain(hasher->route, key)
										: hash_any_key(hasher, key);
}

/* These two are inlined with a constant `route`, so that each route gets a specialized loop. */
static pg_attribute_always_inline int
stage_integers(BfRoute route, const Datum *keys, int count, uint64_t *staged)
{
	for (int i = 0; i < count; i++)
		staged[i] = bf_stage_key(&(BfHasher){.route = route}, keys[i]);
	return count;
}

static pg_attribute_always_inline int
stage_hashes(BfRoute route, const Datum *keys, int count, uint64_t *staged, BfReadAhead *ahead)
{
	BfReadAhead left = *ahead;
	int i = 0;

	for (; i < count && is_plain(route, keys[i]); i++)
	{
		/* A tuple with a string usually spans more than one cache line, so prefetch two. */
		bf_read_ahead(&left);
		if (route == BF_ROUTE_VARLENA)
			bf_read_ahead(&left);
		staged[i] = hash_plain(route, keys[i]);
	}
	*ahead = left;
	return i;
}

/* Stages keys up to the first that would need memory, and returns their number. */
static __attribute__((flatten)) int
stage_plain_keys(const BfHasher *hasher, const Datum *keys, int count, uint64_t *staged,
				 BfReadAhead *ahead)
{
	switch (hasher->route)
	{
		case BF_ROUTE_INT16:
			return stage_integers(BF_ROUTE_INT16, keys, count, staged);
		case BF_ROUTE_INT32:
			return stage_integers(BF_ROUTE_INT32, keys, count, staged);
		case BF_ROUTE_INT64:
			return stage_integers(BF_ROUTE_INT64, keys, count, staged);
		case BF_ROUTE_UUID:
			return stage_hashes(BF_ROUTE_UUID, keys, count, staged, ahead);
		case BF_ROUTE_VARLENA:
			return stage_hashes(BF_ROUTE_VARLENA, keys, count, staged, ahead);
		default:
			return 0;
	}
}

void
bf_stage_keys(const BfHasher *hasher, const Datum *keys, const bool *nulls, int count,
			  uint64_t *staged, BfReadAhead *ahead)
{
	int done = 0;

	/* The Datum of a NULL is 0, which can be read as an integer but not as a pointer. */
	if (nulls == NULL || (bf_stages_integers(hasher) && FLOAT8PASSBYVAL))
		done = stage_plain_keys(hasher, keys, count, staged, ahead);
	if (done == count)
		return;
	bf_require_key_type(hasher->settings->key_type.data, hasher->type);

	MemoryContext per_key =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter keys", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(per_key);

	for (int i = done; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		bf_read_ahead(ahead);
		staged[i] = nulls != NULL && nulls[i] ? 0 : bf_stage_key(hasher, keys[i]);
		if (!per_key->isReset)
			MemoryContextReset(per_key);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(per_key);
}
