/*
 * A layer of a blocked filter whose blocks lie in a run of pages, and to which many backends add
 * keys at once. The index and shared filters both grow by appending such layers.
 *
 * A layer's false-positive rate follows from its weight (see BfLoad), and the layer is full when
 * that reaches a limit. A single sum, kept with the list of layers, would make every add write the
 * list's page too. So each page keeps the sum for its own blocks, and reserves weight from the
 * layer a step at a time. A page may change only within what it has reserved, and so the
 * reservations bound the rate, whatever the keys and however many the writers.
 */
#ifndef BF_PAGES_PAGED_LAYER_H
#define BF_PAGES_PAGED_LAYER_H

#include "common/compat.h"

#include "storage/block.h"

#include "core/filter.h"

/* Version 1 of the index stores this struct as it is. */
typedef struct BfPagedLayer
{
	uint32 blocks;
	uint32 rounds; /* the number of blocks in which a key sets bits */
	uint64 first_page;
	uint64 room; /* the number of keys that it was sized for */
	uint64 weight_limit;
	uint64 weight_step; /* pages reserve weight in multiples of this */
	uint64 weight_reserved; /* by all pages together; at most weight_limit */
} BfPagedLayer;

static inline BfShape
bf_paged_layer_shape(const BfPagedLayer *layer)
{
	return (BfShape){.bits = layer->blocks * BF_BLOCK_BITS,
					 .hashes = layer->rounds * BF_BLOCK_WORDS};
}

static inline BlockNumber
bf_count_pages(const BfPagedLayer *layer, uint32 blocks_per_page)
{
	return (layer->blocks + blocks_per_page - 1) / blocks_per_page;
}

/* The bytes of blocks on the layer's page number `page`. Only the last page has fewer. */
static inline size_t
bf_bytes_on_page(const BfPagedLayer *layer, uint32 blocks_per_page, BlockNumber page)
{
	Assert(page < bf_count_pages(layer, blocks_per_page));
	return (size_t) Min(layer->blocks - page * blocks_per_page, blocks_per_page) * BF_BLOCK_BYTES;
}

/*
 * The empty layer that follows the `count` layers in `earlier`, in a blocked filter with these
 * settings. The caller decides on first_page. Only a filter that grows has more than one layer.
 */
extern BfPagedLayer bf_plan_paged_layer(const BfSettings *settings, const BfPagedLayer *earlier,
										int count, uint32 blocks_per_page);

/* The weight of `size` bytes of blocks. */
static inline uint64
bf_weight_of_blocks(const uint8 *blocks, size_t size)
{
	BfLoad load = {0};

	bf_kernels->measure(blocks, blocks, size / BF_BLOCK_BYTES, &load);
	return load.weight;
}

/* Sets the bits of one round of a key in a block, and returns the weight that this has added. */
static inline uint64
bf_set_block_bits(uint8 *block, uint64_t round_hash)
{
	uint64 before = bf_weight_of_blocks(block, BF_BLOCK_BYTES);

	bf_kernels->insert(block, 1, &round_hash, 1);
	return bf_weight_of_blocks(block, BF_BLOCK_BYTES) - before;
}

/* What a page of this weight has reserved: the next multiple of the layer's step. */
static inline uint64
bf_reserved_weight(const BfPagedLayer *layer, uint64 page_weight)
{
	return (page_weight + layer->weight_step - 1) / layer->weight_step * layer->weight_step;
}

/* What a page must reserve before its weight may rise by `added`. As a rule that is nothing. */
static inline uint64
bf_weight_lacking(const BfPagedLayer *layer, uint64 page_weight, uint64 added)
{
	uint64 reserved = bf_reserved_weight(layer, page_weight);

	if (page_weight + added <= reserved)
		return 0;
	return bf_reserved_weight(layer, page_weight + added) - reserved;
}

#endif
