/*
 * Sparse layers. While a layer has few keys it holds their hashes, sorted and little-endian, in
 * place of its bits. Its shape is that of the dense layer which it will become.
 *
 * - Only a filter's last layer can be sparse, and a stored one has at least one hash.
 * - It takes at most half the bytes of its shape.
 * - It passes exactly the hashes that it holds. Every way of probing it gives that one answer.
 * - In a kind that counts, a hash repeats for each add, up to the kind's max_count. At that number
 *   it has lost count, as a counter would have, and can no longer be removed.
 *
 * Nothing here leaves a layer's bounds if its hashes are out of order, since bf_read does not
 * check their order.
 */
#ifndef BF_CORE_SPARSE_H
#define BF_CORE_SPARSE_H

#include "core/kind.h"

/* The most hashes that a sparse layer of this shape may hold. */
static inline uint32_t
bf_sparse_room(const BfKind *kind, BfShape shape)
{
	return kind->holds != NULL ? (uint32_t) (bf_shape_bytes(shape) / 2 / sizeof(uint64_t)) : 0;
}

static inline uint64_t
bf_sparse_hash(const BfLayer *layer, size_t position)
{
	return bf_load64(layer->data + position * sizeof(uint64_t));
}

extern bool bf_sparse_contains(const BfLayer *layer, uint64_t hash, BfSource *source);
extern uint32_t bf_sparse_copies(const BfKind *kind, const BfLayer *layer, uint64_t hash,
								 BfSource *source);
extern void bf_sparse_probe(const BfLayer *layer, const uint64_t *hashes, size_t count,
							bool *maybe_present);

/*
 * The same for hashes in ascending order, which is faster unless the layer has many times as many.
 * `*position` starts as 0, and carries the search from one batch to the next.
 */
extern void bf_sparse_probe_sorted(const BfLayer *layer, uint32_t *position, const uint64_t *hashes,
								   size_t count, bool *maybe_present);

/*
 * Builds `layer->index`, which makes probes about as fast as those of a dense layer and changes no
 * answer. It costs about as much as one probe without it for every four hashes.
 */
extern BfStatus bf_index_sparse_layer(BfLayer *layer, void *arena);
extern size_t bf_sparse_index_size(const BfLayer *layer);

/* Are the hashes in order, with no more copies of one than the kind allows? */
extern bool bf_sparse_is_valid(const BfKind *kind, const BfLayer *layer);

extern uint32_t bf_sparse_distinct(const BfKind *kind, const BfLayer *layer);

/* Calls `visit` with the hashes in order, at most BF_BATCH at a time, until it fails. */
extern BfStatus bf_sparse_visit(const BfLayer *layer, BfHashVisitor visit, void *context);

/* Makes a sparse layer with the hashes of both `layer` and `set`. It may exceed bf_sparse_room. */
extern BfStatus bf_sparse_merge(const BfKind *kind, const BfLayer *layer, const BfHashSet *set,
								void *arena, BfLayer *merged);

/* The same for the hashes of another sparse layer. The result has the shape of the first. */
extern BfStatus bf_sparse_unite(const BfKind *kind, const BfLayer *layer, const BfLayer *other,
								void *arena, BfLayer *united);

/*
 * Removes one copy of each of these sorted hashes from a layer that owns its data and has no index.
 * Moves those that it lacks to the start of `hashes`, and returns their number.
 */
extern size_t bf_sparse_remove(const BfKind *kind, BfLayer *layer, uint64_t *hashes, size_t count);

/* Makes the dense layer that has the keys of a sparse one. */
extern BfStatus bf_sparse_to_dense(const BfKind *kind, const BfLayer *layer, void *arena,
								   BfLayer *dense);

#endif
