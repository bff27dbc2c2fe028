/* A layer, and what a kind of filter must be able to do with one. A kind is one file. */
#ifndef BF_CORE_KIND_H
#define BF_CORE_KIND_H

#include "core/hash_set.h"
#include "core/kernels/kernels.h"

/* Hex output, and so pg_dump, fails near 512 MiB. */
#define BF_MAX_BYTES ((size_t) 480 << 20)

typedef struct BfShape
{
	uint32_t bits;
	uint32_t hashes; /* or the width of a fingerprint */
	uint32_t variant; /* 16 bits for whatever else a probe must know; 0 in most kinds */
} BfShape;

/*
 * A kind may read this many bytes past a layer's data, so that it can work in whole words, and in
 * an owned layer may write them back. In a stored value, the checksum provides those bytes.
 */
#define BF_LAYER_SLACK 8

typedef struct BfLayer
{
	BfShape shape;
	uint8_t *data; /* NULL when the bytes are read through a BfSource */
	void *allocation; /* NULL when `data` is borrowed, and so read-only */
	size_t offset; /* of the data in the value that it came from */
	uint64_t sure_room; /* keys that sizing says will fit, without checking the rate at each */
	bool measured; /* is `load` current? */
	bool is_sparse; /* does `data` hold sorted hashes, and not the bits of `shape`? See sparse.h */
	uint32_t hash_count; /* of a sparse layer */
	BfLoad load;
	struct BfSparseIndex *index; /* optional, for a sparse layer; never borrowed */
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
	const char *shape_rule; /* what is_valid_shape checks, as a sentence for error hints */

	bool (*is_valid_shape)(BfShape shape);
	uint32_t default_hashes; /* for an exact shape that names only its bits */

	/*
	 * Finds the smallest shape that holds `keys` at a rate of at most `budget`, but for one time in
	 * a million. `fpr` chooses the number of hashes. False if the shape would pass BF_MAX_BYTES. It
	 * must be the same on every platform: use no floating point beyond + - * / and sqrt.
	 */
	bool (*plan)(uint64_t keys, double fpr, double budget, BfShape *shape);

	/*
	 * Optional: the test that `plan` applies to a shape. A kind that has it can have sparse layers,
	 * and needs an `insert` whose result does not depend on the order of the keys.
	 */
	bool (*holds)(BfShape shape, uint64_t keys, double budget);

	bool (*may_contain)(const BfLayer *layer, uint64_t hash, BfSource *source);
	void (*probe)(const BfLayer *layer, const uint64_t *hashes, size_t count, bool *maybe_present);

	/* Optional: takes any keys, whatever rate results. Without it a kind cannot saturate. */
	void (*insert)(BfLayer *layer, const uint64_t *hashes, size_t count);

	/*
	 * Optional, for a kind whose bytes would otherwise depend on the order of the keys: fills a new
	 * layer with all of them at once. BF_FULL asks for a larger layer.
	 */
	BfStatus (*build)(BfLayer *layer, const BfHashSet *hashes, double limit, void *arena);

	/* Optional shortcuts for any number of unhashed integer keys. They return false to decline. */
	bool (*probe_int64)(const BfLayer *layer, const int64_t *keys, size_t count,
						bool *maybe_present);
	bool (*insert_int64)(BfLayer *layer, const int64_t *keys, size_t count);

	BfLoad (*measure)(const BfLayer *layer);

	/* Optional: the load that a layer would have with the keys of two of one shape. */
	BfLoad (*measure_union)(const BfLayer *a, const BfLayer *b);

	/* These three take a measured layer, and keep it so. */
	double (*rate)(const BfLayer *layer);
	double (*cardinality)(const BfLayer *layer);

	/*
	 * Inserts until a key finds no room or would lift the rate above `limit`. Returns how many went
	 * in. Without it a kind is built once, and neither takes keys nor grows.
	 */
	size_t (*insert_within)(BfLayer *layer, const uint64_t *hashes, size_t count, double limit);

	/*
	 * Optional, for layers of one shape. A union that has no room or whose rate would pass `limit`
	 * gives BF_FULL, and changes nothing.
	 */
	BfStatus (*unite_within)(BfLayer *into, const BfLayer *from, double limit, void *arena);
	void (*intersect)(BfLayer *into, const BfLayer *from);

	/* For a kind that counts each add: the most that a layer can count for one key. */
	uint8_t max_count;
	uint32_t (*count)(const BfLayer *layer, uint64_t hash, BfSource *source);
	void (*remove)(BfLayer *layer, uint64_t hash); /* the hash passes the layer */

	/*
	 * For a kind in which each add takes room of its own: did insert_within refuse this hash
	 * because keys repeat too often, so that a new layer is no cure?
	 */
	bool (*is_jammed)(const BfLayer *layer, uint64_t hash);
} BfKind;

extern const BfKind bf_blocked_kind;
extern const BfKind bf_classic_kind;
extern const BfKind bf_counting_kind;
extern const BfKind bf_cuckoo_kind;
extern const BfKind bf_fuse_kind;

/* Every kind, the default first, then NULL. */
extern const BfKind *const bf_kinds[];

static inline bool
bf_takes_adds(const BfKind *kind)
{
	return kind->insert_within != NULL;
}

static inline bool
bf_counts_adds(const BfKind *kind)
{
	return kind->count != NULL;
}

static inline bool
bf_copies_take_room(const BfKind *kind)
{
	return kind->is_jammed != NULL;
}

static inline bool
bf_can_saturate(const BfKind *kind)
{
	return kind->insert != NULL;
}

static inline bool
bf_can_intersect(const BfKind *kind)
{
	return kind->intersect != NULL;
}

static inline bool
bf_can_estimate_overlap(const BfKind *kind)
{
	return kind->measure_union != NULL;
}

static inline size_t
bf_shape_bytes(BfShape shape)
{
	return ((size_t) shape.bits + 7) / 8;
}

/* The bytes at a layer's `data`. */
static inline size_t
bf_layer_size(const BfLayer *layer)
{
	return layer->is_sparse ? layer->hash_count * sizeof(uint64_t) : bf_shape_bytes(layer->shape);
}

static inline BfShape
bf_larger_shape(BfShape a, BfShape b)
{
	return a.bits > b.bits || (a.bits == b.bits && a.hashes > b.hashes) ? a : b;
}

static inline bool
bf_same_shape(BfShape a, BfShape b)
{
	return a.bits == b.bits && a.hashes == b.hashes && a.variant == b.variant;
}

/* Without a source, the layer must be in memory. */
static inline const uint8_t *
bf_layer_read(const BfLayer *layer, BfSource *source, size_t offset, size_t size)
{
	return layer->data != NULL || source == NULL
			   ? layer->data + offset
			   : source->read(source, layer->offset + offset, size);
}

/* A dense layer of zeros. */
extern BfStatus bf_new_layer(BfShape shape, void *arena, BfLayer *layer);

/* Gives a layer new data of its own: a copy of `contents`, or zeros if that is NULL. */
extern BfStatus bf_allocate_layer(BfLayer *layer, const uint8_t *contents, void *arena);

/* Frees what a layer owns. */
extern void bf_free_layer(const BfLayer *layer);

/* What a layer is planned for. The rest of this file helps a kind to plan. */
typedef struct BfDemand
{
	uint64_t keys;
	uint32_t hashes;
	double budget;
} BfDemand;

/* The least size from 1 to `most` that holds, found by doubling and bisection, or 0. */
extern uint32_t bf_least_size(const BfDemand *demand, bool (*holds)(const BfDemand *, uint32_t),
							  uint32_t most);

/* Allows for the absent keys whose whole hash is that of a key, which pass any layer. */
static inline bool
bf_is_within_budget(const BfDemand *demand, double rate)
{
	return rate + BF_MIN((double) demand->keys * 0x1p-64, demand->budget / 2) <= demand->budget;
}

/* Unlike pow, the same on every platform. */
static inline double
bf_power(double base, uint64_t exponent)
{
	double result = 1;

	for (; exponent > 0; exponent /= 2, base *= base)
		result *= exponent % 2 == 1 ? base : 1;
	return result;
}

/* ORs `size` bytes of blocks, a multiple of its own size, into a blocked layer. No key is lost. */
extern void bf_fold_blocks(BfLayer *into, const uint8_t *blocks, size_t size);

#endif
