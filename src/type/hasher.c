#include "type/hasher.h"

#include "catalog/pg_type.h"
#include "common/hmac.h"
#include "common/sha2.h"

#include "type/key_encoding.h"

static BfRoute
choose_route(const BfSettings *settings, BfSqlType type)
{
	if (settings->hash_key.size > 0 || settings->key_type.data[0] != type.code)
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
	bf_require_key_type(settings->key_type.data, type);
	return (BfHasher){.settings = settings, .type = type, .route = choose_route(settings, type)};
}

bool
bf_always_hashes(const BfSettings *settings, BfSqlType type)
{
	bool has_strings = type.code == BF_KEY_TEXT || type.code == BF_KEY_CHAR;

	return settings->key_type.size == 1 && settings->key_type.data[0] == type.code &&
		   type.code != BF_KEY_JSONB && (!has_strings || bf_text_needs_no_conversion());
}

static uint64
keyed_hash(BfBytes hash_key, BfBytes encoded)
{
	pg_hmac_ctx *hmac = pg_hmac_create(PG_SHA256);
	uint8 digest[PG_SHA256_DIGEST_LENGTH];

	if (hmac == NULL || pg_hmac_init(hmac, hash_key.data, hash_key.size) < 0 ||
		pg_hmac_update(hmac, encoded.data, encoded.size) < 0 ||
		pg_hmac_final(hmac, digest, sizeof(digest)) < 0)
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

/* Flattened, so that XXH64 is compiled for a UUID's known length. */
__attribute__((flatten)) uint64
bf_encode_and_hash(const BfHasher *hasher, Datum key)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(key);

	if (hasher->route == BF_ROUTE_UUID)
		return bf_hash_bytes(DatumGetUUIDP(key)->data, UUID_LEN);
	if (hasher->route == BF_ROUTE_VARLENA && !VARATT_IS_EXTERNAL(value) &&
		!VARATT_IS_COMPRESSED(value))
		return bf_hash_bytes(VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
	return hash_any_key(hasher, key);
}
