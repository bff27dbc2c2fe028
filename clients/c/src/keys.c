/* From a bloomfilter_key to its hash. */
#include <openssl/hmac.h>

#include "library.h"

#include "binding/draft.h"
#include "binding/literals.h"
#include "core/hash.h"

bool
bf_host_hmac(BfBytes hash_key, BfBytes message, uint8_t digest[BF_HMAC_SIZE])
{
	return HMAC(EVP_sha256(), hash_key.data, (int) hash_key.size, message.data, message.size,
				digest, NULL) != NULL ||
		   bf_fail(BF_FAULT_MEMORY, "OpenSSL could not compute HMAC-SHA-256");
}

static bool
put_key(BfEncoder *encoder, const bloomfilter_key *key)
{
	switch (key->type)
	{
		case BLOOMFILTER_KEY_NULL:
			return bf_put_null(encoder);
		case BLOOMFILTER_KEY_INTEGER:
			return bf_put_integer(encoder, key->integer);
		case BLOOMFILTER_KEY_BOOLEAN:
			return bf_put_boolean(encoder, key->integer != 0);
		case BLOOMFILTER_KEY_FLOAT:
			return bf_put_float(encoder, key->real);
		case BLOOMFILTER_KEY_TEXT:
			return bf_put_bytes(encoder, BF_KEY_TEXT, (BfBytes){key->data, key->size});
		case BLOOMFILTER_KEY_BYTES:
			return bf_put_bytes(encoder, BF_KEY_BYTEA, (BfBytes){key->data, key->size});
		case BLOOMFILTER_KEY_UUID:
			return bf_put_bytes(encoder, BF_KEY_UUID, (BfBytes){key->data, BF_UUID_SIZE});
		case BLOOMFILTER_KEY_ROW:
			if (!bf_begin_row(encoder, key->size))
				return false;
			for (size_t i = 0; i < key->size; i++)
			{
				if (!put_key(encoder, (const bloomfilter_key *) key->data + i))
					return false;
			}
			bf_end_row(encoder);
			return true;
		default:
			return bf_fail(BF_FAULT_TYPE, "a key's type must be a BLOOMFILTER_KEY constant, not %u",
						   (unsigned) key->type);
	}
}

/* Returns false, with no failure, for a key that needs an encoder. */
static inline bool
hash_directly(const BfSettings *settings, const bloomfilter_key *key, uint64_t *hash)
{
	if (key->type == BLOOMFILTER_KEY_INTEGER && bf_hashes_directly(settings, BF_KEY_NUMBER))
		*hash = bf_hash_int64(key->integer);
	else if (key->type == BLOOMFILTER_KEY_TEXT && bf_hashes_directly(settings, BF_KEY_TEXT))
		*hash = bf_hash_bytes(key->data, key->size);
	else
		return false;
	return true;
}

bool
bf_c_hash_key(BfEncoder *encoder, const BfSettings *settings, const bloomfilter_key *key,
			  uint64_t *hash)
{
	if (hash_directly(settings, key, hash))
		return true;
	bf_encoder_start(encoder, settings->key_type);
	return put_key(encoder, key) && bf_encoder_hash(encoder, settings->hash_key, hash);
}

bool
bf_c_hash_one(const BfSettings *settings, const bloomfilter_key *key, uint64_t *hash)
{
	BfEncoder encoder;

	if (hash_directly(settings, key, hash))
		return true;
	bf_encoder_init(&encoder);

	bool succeeded = bf_c_hash_key(&encoder, settings, key, hash);

	bf_encoder_release(&encoder);
	return succeeded;
}

int32_t
bloomfilter_shard(const bloomfilter_key *key, int32_t n, const char *key_type,
				  bloomfilter_error *error)
{
	BfKeyType type;
	uint64_t hash;
	uint32_t shard;

	if (!bf_parse_key_type(bf_c_string(key_type != NULL ? key_type : ""), &type))
		return bf_c_report(error, key_type != NULL ? key_type : "NULL");
	if (!bf_c_hash_one(&(BfSettings){.key_type = bf_key_type_bytes(&type)}, key, &hash))
		return bf_c_report_key(error, key);
	if (!bf_checked_shard(hash, n, &shard))
		return bf_c_report_key(error, &(bloomfilter_key){BLOOMFILTER_KEY_INTEGER, .integer = n});
	return (int32_t) shard;
}
