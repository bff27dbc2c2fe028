/*
 * The pages of an index, and their WAL. Page 0 lists the layers, and each layer is a run of pages
 * that hold its blocks in order.
 *
 * Three rules keep a "no" true, after a crash and on a standby too: a bit is never cleared, a
 * listed page never serves another purpose, and a layer's pages are logged before it is listed.
 */
#ifndef BF_PAGES_PAGES_H
#define BF_PAGES_PAGES_H

#include "common/compat.h"

#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "core/kind.h"

#define BF_META_PAGE 0

/* Enough for billions of keys. Each layer has 3/4 of the budget of the one before. */
#define BF_INDEX_MAX_LAYERS Min(100, BLCKSZ / 64)

/* Weights are those of BfLoad: a layer's rate follows from the sum over its blocks. */
typedef struct BfIndexLayer
{
	uint32 blocks;
	uint32 rounds; /* blocks a key */
	uint64 first_page;
	uint64 room; /* the keys that it was sized for */
	uint64 weight_limit;
	uint64 weight_step; /* pages reserve weight in multiples of this */
	uint64 weight_reserved; /* by all pages together; at most weight_limit */
} BfIndexLayer;

typedef struct BfIndexMeta
{
	uint32 magic;
	uint16 version;
	uint16 layer_count; /* 0 in an unlogged index that a crash has emptied */
	double fpr;
	uint64 capacity;
	BfIndexLayer layers[BF_INDEX_MAX_LAYERS];
} BfIndexMeta;

#define BF_BLOCKS_PER_PAGE ((BLCKSZ - SizeOfPageHeaderData - sizeof(uint64)) / BF_BLOCK_BYTES)
#define BF_BYTES_PER_PAGE (BF_BLOCKS_PER_PAGE * BF_BLOCK_BYTES)

/* What follows the header of a layer's page. */
typedef struct BfLayerPage
{
	uint64 weight;
	uint8 blocks[BF_BYTES_PER_PAGE];
} BfLayerPage;

static inline BfShape
bf_index_layer_shape(const BfIndexLayer *layer)
{
	return (BfShape){.bits = layer->blocks * BF_BLOCK_BITS,
					 .hashes = layer->rounds * BF_BLOCK_WORDS};
}

static inline BlockNumber
bf_layer_page_count(const BfIndexLayer *layer)
{
	return (layer->blocks + BF_BLOCKS_PER_PAGE - 1) / BF_BLOCKS_PER_PAGE;
}

static inline void *
bf_page_contents(Buffer buffer)
{
	return PageGetContents(BufferGetPage(buffer));
}

/* A list of no layers. */
extern void bf_init_meta(BfIndexMeta *meta, double fpr, uint64 capacity);

/* The part of the list that is in use. */
static inline size_t
bf_meta_size(const BfIndexMeta *meta)
{
	return offsetof(BfIndexMeta, layers) + meta->layer_count * sizeof(BfIndexLayer);
}

extern void bf_read_meta(Relation index, BfIndexMeta *meta);

/*
 * Pins and locks a page. One that was lost is an error, since its zeros would read as "no". The
 * contents at offset `wanted` are fetched into the CPU's cache meanwhile.
 */
extern Buffer bf_lock_page(Relation index, BlockNumber page, int mode, size_t wanted);

/* False for a page of zeros, which a crash can leave at the end of the file. */
extern bool bf_is_page_written(Relation index, BlockNumber page);

/*
 * Writes `size` bytes of contents, then zeros, to the page after the last, or over one that nobody
 * else can read yet. Only one process at a time may do so.
 */
extern void bf_write_page(Relation index, ForkNumber fork, BlockNumber page, bool exists,
						  const void *contents, size_t size);

typedef struct BfPageEdit
{
	void *target; /* in the page */
	const void *bytes;
	size_t size; /* at most sizeof(BfIndexLayer) */
} BfPageEdit;

#define BF_MAX_PAGE_EDITS 2

/* Changes and logs an exclusively locked page. */
extern void bf_edit_page(Relation index, Buffer buffer, const BfPageEdit *edits, int count);

#endif
