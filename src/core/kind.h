/* A layer, and what a kind of filter must be able to do with one. A kind is one file. */
#ifndef BF_KIND_H
#define BF_KIND_H

#include "core/kernels.h"

/* Hex output, and so pg_dump, fails near 512 MiB. */
#define BF_MAX_BYTES ((size_t) 480 << 20)

typedef struct BfShape
{
	uint32_t bits;
	uint32_t hashes;
} BfShape;

typedef struct BfLayer
{
	BfShape shape;
	uint8_t *data; /* NULL when the bytes are read through a BfSource */
	void *allocation; /* NULL when `data` is borrowed, and so read-only */
	size_t offset; /* of the data in the value that it came from */
	uint64_t sure_room; /* keys that sizing says will fit, with no need to watch the load */
	bool measured; /* is `load` current? */
	BfLoad load;
} BfLayer;

#define BF_MAX_SOURCE_READ 64

/* A value that is read piece by piece, for probes too few to be worth loading it. */
typedef struct BfSource
{
	/* Up to BF_MAX_SOURCE_READ bytes, which stay valid until the next read. */
	const uint8_t *(*read)(struct BfSource *source, size_t offset, size_t size);
} BfSource;

typedef struct BfKind
{
	const char *name;
	uint8_t code; /* stored */
	const char *shape_rule; /* for people, the sentence that is_valid_shape checks */

	bool (*is_valid_shape)(BfShape shape);
	uint32_t default_hashes; /* for an exact shape that names only its bits */

	/*
	 * The smallest shape of the family that suits `fpr` which, but for one time in a million, holds
	 * `keys` at a rate of at most `budget`. False if it would pass BF_MAX_BYTES. The result must be
	 * the same on every platform: use no floating point beyond + - * / and sqrt.
	 */
	bool (*plan)(uint64_t keys, double fpr, double budget, BfShape *shape);

	bool (*may_contain)(const BfLayer *layer, uint64_t hash, BfSource *source);
	void (*probe)(const BfLayer *layer, const uint64_t *hashes, size_t count, bool *maybe_present);
	void (*insert)(BfLayer *layer, const uint64_t *hashes, size_t count);

	/* Optional shortcuts for any number of unhashed integer keys. They return false to decline. */
	bool (*probe_int64)(const BfLayer *layer, const int64_t *keys, size_t count,
						bool *maybe_present);
	bool (*insert_int64)(BfLayer *layer, const int64_t *keys, size_t count);

	BfLoad (*measure)(const BfLayer *layer);

	/* These three take a measured layer, and keep it so. */
	double (*rate)(const BfLayer *layer);
	double (*cardinality)(const BfLayer *layer);

	/* Inserts until a key would lift the rate above `limit`. Returns how many went in. */
	size_t (*insert_within)(BfLayer *layer, const uint64_t *hashes, size_t count, double limit);

	/* These take layers of one shape. A union whose rate would pass `limit` changes nothing. */
	bool (*unite_within)(BfLayer *into, const BfLayer *from, double limit);
	void (*intersect)(BfLayer *into, const BfLayer *from);
} BfKind;

extern const BfKind bf_blocked_kind;

/* Every kind, the default first, then NULL. */
extern const BfKind *const bf_kinds[];

static inline size_t
bf_shape_bytes(BfShape shape)
{
	return ((size_t) shape.bits + 7) / 8;
}

static inline bool
bf_same_shape(BfShape a, BfShape b)
{
	return a.bits == b.bits && a.hashes == b.hashes;
}

static inline const uint8_t *
bf_layer_read(const BfLayer *layer, BfSource *source, size_t offset, size_t size)
{
	return layer->data != NULL ? layer->data + offset
							   : source->read(source, layer->offset + offset, size);
}

#endif
