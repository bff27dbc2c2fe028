/*
 * libbloomfilter: probe and build the filters of PostgreSQL's bloomfilter extension. It runs the
 * extension's own code, so it gives the server's answers and the server's bytes.
 *
 *     cc app.c $(pkg-config --cflags --libs bloomfilter)
 *
 * Errors. A function that can fail takes a bloomfilter_error last, which may be NULL. It fills that
 * in only when it fails, and then returns NULL or -1. A probe that fails is thus true in a
 * condition, and never reads as "absent".
 *
 * Memory. No function keeps a pointer that it was given. Only the functions that free a filter
 * accept NULL in its place.
 *
 * Threads. Any number of threads may use one `bloomfilter` at once. A `bloomfilter_mutable` needs a
 * lock, which probes may share.
 */
#ifndef BLOOMFILTER_H
#define BLOOMFILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C"
{
#endif

#pragma GCC visibility push(default)

	/* Errors */

	enum
	{
		BLOOMFILTER_WRONG_TYPE = 1, /* the key does not match the filter's key type, or is NULL */
		BLOOMFILTER_BAD_VALUE = 2, /* a bad key or setting, a full filter, or filters that differ */
		BLOOMFILTER_INVALID_DATA = 3, /* not a filter or patch, or a damaged or too new one */
		BLOOMFILTER_NO_MEMORY = 4
	};

	typedef struct bloomfilter_error
	{
		int32_t code;
		char message[508]; /* ends with a zero byte */
	} bloomfilter_error;

	/* Keys */

	enum
	{
		BLOOMFILTER_KEY_NULL = 0, /* only as a field of a row */
		BLOOMFILTER_KEY_INTEGER = 1, /* `integer`, for numeric and the integer types */
		BLOOMFILTER_KEY_BOOLEAN = 2, /* `integer`, which is true unless it is 0 */
		BLOOMFILTER_KEY_FLOAT = 3, /* `real`, for double precision, or rounded for real */

		/*
		 * `size` bytes of UTF-8 at `data`. If the key type is numeric, uuid, date, timestamp or
		 * timestamptz, the text is read as such a value. Dates and timestamps must be in ISO form.
		 */
		BLOOMFILTER_KEY_TEXT = 4,
		BLOOMFILTER_KEY_BYTES = 5, /* `size` bytes at `data`, for bytea */
		BLOOMFILTER_KEY_UUID = 6, /* 16 bytes at `data` */
		BLOOMFILTER_KEY_ROW = 7 /* `size` fields at `data`, each a bloomfilter_key */
	};

	/* Such as {BLOOMFILTER_KEY_FLOAT, .real = 0.5}. Only the fields of its type are read. */
	typedef struct bloomfilter_key
	{
		int32_t type;
		int64_t integer;
		double real;
		const void *data;
		size_t size;
	} bloomfilter_key;

	/* Filters */

	/* A value of the SQL type. It never changes. */
	typedef struct bloomfilter bloomfilter;

	/* Checks and copies a value: its bytes, as filter::bytea gives them, or its hex text. */
	bloomfilter *bloomfilter_open(const void *data, size_t size, bloomfilter_error *error);

	void bloomfilter_free(bloomfilter *filter);

	/* The value's bytes, which last as long as the filter. */
	const uint8_t *bloomfilter_bytes(const bloomfilter *filter, size_t *size);

	/* These return 0 if the key is certainly absent, 1 if it may be present, and -1 on failure. */
	int bloomfilter_contains(const bloomfilter *filter, const bloomfilter_key *key,
							 bloomfilter_error *error);
	int bloomfilter_contains_int64(const bloomfilter *filter, int64_t key,
								   bloomfilter_error *error);
	int bloomfilter_contains_text(const bloomfilter *filter, const char *key, size_t size,
								  bloomfilter_error *error);

	/* These write an answer for each key, and return 0. They are faster than single probes. */
	int bloomfilter_contains_each(const bloomfilter *filter, const bloomfilter_key *keys,
								  size_t count, bool *answers, bloomfilter_error *error);
	int bloomfilter_contains_each_int64(const bloomfilter *filter, const int64_t *keys,
										size_t count, bool *answers, bloomfilter_error *error);

	/* The row of bf_info. Where that has NULL, this has 0 or an empty string. */
	typedef struct bloomfilter_info
	{
		const char *kind;
		const char *on_full;
		uint64_t capacity;
		uint64_t bits;
		uint64_t bytes;
		uint32_t layers;
		uint32_t hashes;
		double target_fpr;
		double fill;
		double cardinality; /* NaN for a result of bf_intersect */
		double fpr;
		bool keyed;
		char key_type[4607]; /* room for the longest name of a row type */
	} bloomfilter_info;

	/* Reads the whole filter. Returns 0. */
	int bloomfilter_describe(const bloomfilter *filter, bloomfilter_info *info,
							 bloomfilter_error *error);

	/* bf_shard(key, n, key_type). The type is named as in SQL: "uuid", or "(bigint, text)". */
	int32_t bloomfilter_shard(const bloomfilter_key *key, int32_t n, const char *key_type,
							  bloomfilter_error *error);

	/* Combining */

	/* bf_union. A `max_fpr` of 0 takes the default. */
	bloomfilter *bloomfilter_union(const bloomfilter *a, const bloomfilter *b, double max_fpr,
								   bloomfilter_error *error);

	/* bf_overlap: the estimated number of keys that both have. */
	double bloomfilter_overlap(const bloomfilter *a, const bloomfilter *b,
							   bloomfilter_error *error);

	/* bf_jaccard: that number as a fraction of the keys in either. It is NaN if both are empty. */
	double bloomfilter_jaccard(const bloomfilter *a, const bloomfilter *b,
							   bloomfilter_error *error);

	/* bf_dense: the filter with no sparse layer. */
	bloomfilter *bloomfilter_dense(const bloomfilter *filter, bloomfilter_error *error);

	/* bf_diff: a patch of `*size` bytes, which the caller gives to free(). */
	uint8_t *bloomfilter_diff(const bloomfilter *before, const bloomfilter *after, size_t *size,
							  bloomfilter_error *error);

	/* bf_patch: applies a patch that was made from `before`, and returns the new filter. */
	bloomfilter *bloomfilter_patch(const bloomfilter *before, const void *patch, size_t size,
								   bloomfilter_error *error);

	/* Building */

	/* The arguments of bf_create. One that is 0 or NULL takes its default. */
	typedef struct bloomfilter_settings
	{
		double capacity;
		double fpr;
		const char *kind;
		const char *on_full;
		const char *key_type; /* by default, that of the first key */
		const void *hash_key;
		size_t hash_key_size;
		double bits;
		int32_t hashes;
	} bloomfilter_settings;

	/* bf_create: an empty filter. `settings` may be NULL. */
	bloomfilter *bloomfilter_create(const bloomfilter_settings *settings, bloomfilter_error *error);

	/* A filter that takes keys in place, in constant time. */
	typedef struct bloomfilter_mutable bloomfilter_mutable;

	/* Starts with the settings and the keys of `filter`, which is copied. */
	bloomfilter_mutable *bloomfilter_mutable_from(const bloomfilter *filter,
												  bloomfilter_error *error);

	void bloomfilter_mutable_free(bloomfilter_mutable *filter);

	/* Adds `count` keys, and returns 0. After a failure, some of them may have been added. */
	int bloomfilter_mutable_add(bloomfilter_mutable *filter, const bloomfilter_key *keys,
								size_t count, bloomfilter_error *error);

	/* As bloomfilter_contains. It finds a key as soon as the key has been added. */
	int bloomfilter_mutable_contains(const bloomfilter_mutable *filter, const bloomfilter_key *key,
									 bloomfilter_error *error);

	/* The filter that bf_add_all gives for all keys so far. More keys can be added afterwards. */
	bloomfilter *bloomfilter_mutable_freeze(bloomfilter_mutable *filter, bloomfilter_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
