/*
 * A filter in memory: settings, and layers of one kind. A key may be present if any layer has it.
 */
#ifndef BF_CORE_FILTER_H
#define BF_CORE_FILTER_H

#include "core/sparse.h"
#include "core/status.h"

#define BF_DEFAULT_FPR 0.01
#define BF_MIN_FPR 1e-10
#define BF_MAX_CAPACITY (UINT64_C(1) << 40) /* no kind fits this many keys in BF_MAX_BYTES */
#define BF_MAX_LAYERS 1024
#define BF_MAX_HASH_KEY_SIZE 255

/* What a stored value takes besides its layers. A filter must always fit one; see format.h. */
#define BF_FIXED_HEADER_SIZE 32
#define BF_LAYER_ENTRY_SIZE ((size_t) 8)
#define BF_FORMAT_2_FIELDS_SIZE 5
#define BF_CHECKSUM_SIZE 8

/* From the strictest to the loosest. These numbers are stored. */
typedef enum BfOnFull
{
	BF_ON_FULL_ERROR = 1,
	BF_ON_FULL_GROW = 2,
	BF_ON_FULL_SATURATE = 3,
} BfOnFull;

typedef struct BfSettings
{
	const BfKind *kind;
	double fpr;
	uint64_t capacity; /* 0: taken from the data, or replaced by `shape` */
	BfShape shape; /* the first layer's, if it was asked for exactly; else zeros */
	BfOnFull on_full;
	BfBytes key_type; /* see key_type.h; empty until the first key */
	BfBytes hash_key; /* empty: keys are hashed with XXH64 */
} BfSettings;

/* A filter with no layers is empty. */
typedef struct BfFilter
{
	BfSettings settings;
	uint32_t layer_count;
	bool is_intersection; /* may it have bits or hashes that belong to none of its keys? */
	BfLayer *layers;
	void *arena;
} BfFilter;

extern const BfSettings bf_default_settings;

static inline bool
bf_is_valid_fpr(double fpr)
{
	return fpr >= BF_MIN_FPR && fpr < 1;
}

static inline bool
bf_same_bytes(BfBytes a, BfBytes b)
{
	return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool
bf_same_but_for_key_type(const BfSettings *a, const BfSettings *b)
{
	return a->kind == b->kind && a->fpr == b->fpr && a->capacity == b->capacity &&
		   bf_same_shape(a->shape, b->shape) && a->on_full == b->on_full &&
		   bf_same_bytes(a->hash_key, b->hash_key);
}

static inline BfFilter
bf_empty_filter(const BfSettings *settings, void *arena)
{
	return (BfFilter){.settings = *settings, .arena = arena};
}

/* Is this the empty filter with default settings? A union ignores the settings of that one. */
extern bool bf_is_blank(const BfFilter *filter);

/* What an exact shape does when full, unless told otherwise. */
static inline BfOnFull
bf_on_full_of_exact_shape(const BfKind *kind)
{
	return bf_can_saturate(kind) ? BF_ON_FULL_SATURATE : BF_ON_FULL_ERROR;
}

/* The filter's sparse layer, or NULL if it has none. */
static inline BfLayer *
bf_sparse_layer(const BfFilter *filter)
{
	BfLayer *last = filter->layer_count > 0 ? &filter->layers[filter->layer_count - 1] : NULL;

	return last != NULL && last->is_sparse ? last : NULL;
}

static inline uint32_t
bf_dense_layer_count(const BfFilter *filter)
{
	return filter->layer_count - (bf_sparse_layer(filter) != NULL);
}

/* Is its only layer sparse, so that it has the hash of each of its keys? */
static inline bool
bf_is_wholly_sparse(const BfFilter *filter)
{
	return filter->layer_count == 1 && filter->layers[0].is_sparse;
}

/* `source` is needed only for layers whose data is not in memory. */
static inline bool
bf_filter_may_contain(const BfFilter *filter, uint64_t hash, BfSource *source)
{
	for (uint32_t i = 0; i < filter->layer_count; i++)
	{
		const BfLayer *layer = &filter->layers[i];

		if (layer->is_sparse ? bf_sparse_contains(layer, hash, source)
							 : filter->settings.kind->may_contain(layer, hash, source))
			return true;
	}
	return false;
}

extern void bf_filter_probe(const BfFilter *filter, const uint64_t *hashes, size_t count,
							bool *maybe_present);

/* The same for integer keys that are not hashed yet. The filter must have no hash key. */
extern void bf_filter_probe_int64(const BfFilter *filter, const int64_t *keys, size_t count,
								  bool *maybe_present);

/* Worth calling before many probes of a filter in memory that will not change. */
extern BfStatus bf_prepare_for_probes(BfFilter *filter);

/*
 * These count a dense layer's set bits on first use, and cache the result in the layer. For an
 * intersection, the cardinality is only an upper bound.
 */
extern BfLayer *bf_measured_layer(BfFilter *filter, uint32_t index);
extern double bf_layer_rate(BfFilter *filter, uint32_t index);
extern double bf_filter_rate(BfFilter *filter);
extern double bf_filter_cardinality(BfFilter *filter);

/* How much capacity is in use: distinct keys, or all adds if a repeated key takes room again. */
extern double bf_filter_room_taken(BfFilter *filter);

/* The format that the filter is written in: 1, unless it has a feature of format 2. */
extern uint8_t bf_format_version(const BfFilter *filter);

/* The size of the filter as a stored value. */
extern size_t bf_written_size(const BfFilter *filter);

/* Is the value within BF_MAX_BYTES, as it is and after bf_make_dense? */
extern bool bf_fits_a_value(const BfFilter *filter);

/* Would the dense value stay within BF_MAX_BYTES with one more layer of this shape? */
extern bool bf_has_room_for(const BfFilter *filter, BfShape shape);

/* Appends a dense layer of zeros. The filter must have no sparse layer, here and below. */
extern BfStatus bf_append_new_layer(BfFilter *filter, BfShape shape);

/* Appends a layer that borrows the data of `layer`. */
extern BfStatus bf_append_borrowed_layer(BfFilter *filter, const BfLayer *layer);

/* Copies a layer's data if it is borrowed, so that the layer can be changed and kept. */
extern BfStatus bf_own_layer(BfFilter *filter, uint32_t index);
extern BfStatus bf_own_all_layers(BfFilter *filter);

/*
 * Merges `layer` into layer `index`, if that has the same shape and its rate stays within `limit`.
 * Otherwise appends it as a borrowed layer.
 */
extern BfStatus bf_unite_layer(BfFilter *into, uint32_t index, const BfLayer *layer, double limit);

/* A filter in `arena` that borrows the layers of `original`. */
extern BfStatus bf_filter_borrow(const BfFilter *original, void *arena, BfFilter *copy);

/* Turns a sparse layer into the dense one with the same keys. */
extern BfStatus bf_make_dense(BfFilter *filter);

/* Frees the last layer, and puts `layer` in its place unless that is NULL. */
extern void bf_replace_last_layer(BfFilter *filter, const BfLayer *layer);

/* Frees the layers, which leaves the filter empty. */
extern void bf_filter_clear(BfFilter *filter);

#endif
