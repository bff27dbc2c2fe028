/*
 * Encodes and hashes a key as the server does (docs/format.md). A language takes its own value
 * apart, and puts each scalar with the key type that it has by itself.
 */
#ifndef BF_BINDING_ENCODER_H
#define BF_BINDING_ENCODER_H

#include "binding/names.h"

#define BF_HMAC_SIZE 32

/* Each language defines this with its own library's HMAC-SHA-256. False: it has raised an error. */
extern bool bf_host_hmac(BfBytes hash_key, BfBytes message, uint8_t digest[BF_HMAC_SIZE]);

/* `data` may point to `small`, so an encoder must not be moved. */
typedef struct BfEncoder
{
	BfBytes key_type; /* empty: the key's own type goes to `inferred` */
	const BfParquetColumn *column; /* if the filter has one; `key_type` is then its scalar */
	size_t next_type; /* the place in key_type of what is put next */
	BfKeyType inferred;
	int depth; /* of open rows */
	size_t row_starts[BF_MAX_KEY_DEPTH];
	uint8_t *data;
	size_t size;
	size_t room;
	uint8_t small[256];
} BfEncoder;

extern void bf_encoder_init(BfEncoder *encoder);
extern void bf_encoder_release(BfEncoder *encoder);

/* Begins a key. */
extern void bf_encoder_start(BfEncoder *encoder, BfBytes key_type);

/* The key type of what is put next, or BF_KEY_NONE if it may be any. */
extern BfKeyCode bf_expected_code(const BfEncoder *encoder);

extern bool bf_put_integer(BfEncoder *encoder, int64_t integer);
extern bool bf_put_boolean(BfEncoder *encoder, bool boolean);

/* Rounded to the nearest `real`, if that is expected. */
extern bool bf_put_float(BfEncoder *encoder, double number);

/*
 * `code` is BF_KEY_BYTEA, BF_KEY_UUID, BF_KEY_NUMBER for decimal text, or BF_KEY_TEXT for UTF-8.
 * Text is read as a number, UUID, date or timestamp if one is expected.
 */
extern bool bf_put_bytes(BfEncoder *encoder, BfKeyCode code, BfBytes bytes);

/* A date or either timestamp, with its days counted from 2000 as by bf_date_key. */
extern bool bf_put_moment(BfEncoder *encoder, BfKeyCode code, int64_t days, int64_t microseconds);

extern bool bf_put_null(BfEncoder *encoder);
extern bool bf_begin_row(BfEncoder *encoder, size_t fields);
extern void bf_end_row(BfEncoder *encoder);

/* Fails, for a value that has no key type. */
extern bool bf_refuse_key(const BfEncoder *encoder);

/* The hash of the finished key. */
extern bool bf_encoder_hash(const BfEncoder *encoder, BfBytes hash_key, uint64_t *hash);

/* Is a key of this type hashed as its bare bytes, with no need of an encoder? */
static inline bool
bf_hashes_directly(const BfSettings *settings, BfKeyCode code)
{
	BfBytes key_type = bf_native_key_type(settings->key_type);

	return settings->hash_key.size == 0 && key_type.size == 1 && key_type.data[0] == code;
}

#endif
