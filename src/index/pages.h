/*
 * The pages of an index. Page 0, the metapage, lists the layers. Each layer is a run of pages that
 * hold its blocks in order.
 *
 * Three rules keep a "no" true, after a crash and on a standby too: a bit is never cleared, a
 * listed page never serves another purpose, and a layer's pages are logged before it is listed.
 */
#ifndef BF_INDEX_PAGES_H
#define BF_INDEX_PAGES_H

#include "pages/paged_layer.h"
#include "pages/wal.h"

#define BF_META_PAGE 0

/* Enough for billions of keys. Each layer has 3/4 of the budget of the one before. */
#define BF_INDEX_MAX_LAYERS Min(100, BLCKSZ / 64)

typedef struct BfIndexMeta
{
	uint32 magic;
	uint16 version;
	uint16 layer_count; /* 0 in an unlogged index that a crash has emptied */
	double fpr;
	uint64 capacity;
	BfPagedLayer layers[BF_INDEX_MAX_LAYERS];
} BfIndexMeta;

#define BF_BLOCKS_PER_PAGE ((BLCKSZ - SizeOfPageHeaderData - sizeof(uint64)) / BF_BLOCK_BYTES)
#define BF_BYTES_PER_PAGE (BF_BLOCKS_PER_PAGE * BF_BLOCK_BYTES)

/* What follows the header of a layer's page. */
typedef struct BfLayerPage
{
	uint64 weight;
	uint8 blocks[BF_BYTES_PER_PAGE];
} BfLayerPage;

static inline BlockNumber
bf_layer_page_count(const BfPagedLayer *layer)
{
	return bf_count_pages(layer, BF_BLOCKS_PER_PAGE);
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
	return offsetof(BfIndexMeta, layers) + meta->layer_count * sizeof(BfPagedLayer);
}

extern void bf_read_meta(Relation index, BfIndexMeta *meta);

/*
 * Pins and locks a page. One that was lost is an error, since its zeros would read as "no". The
 * contents at offset `wanted` are fetched into the CPU's cache meanwhile.
 */
extern Buffer bf_lock_page(Relation index, BlockNumber page, int mode, size_t wanted);

extern void bf_report_index_damage(Relation index, BlockNumber page);

/*
 * Writes `size` bytes of contents, then zeros, to the page after the last, or over one that nobody
 * else can read yet. Only one process at a time may do so.
 */
extern void bf_write_page(Relation index, ForkNumber fork, BlockNumber page, bool exists,
						  const void *contents, size_t size);

/* Makes the pages from `first` to before `end` exist and be empty. None of them is listed yet. */
extern void bf_write_empty_pages(Relation index, BlockNumber first, BlockNumber end);

#endif
