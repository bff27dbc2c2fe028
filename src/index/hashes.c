/*
 * Probes the whole-table form of the index for a hash, adds a hash to it, and grows it.
 *
 * Locks are taken in this order: the heavyweight lock for growth, a page of blocks, the metapage.
 * Readers hold one page at a time.
 */
#include "index/hashes.h"

#include "storage/lmgr.h"

#include "core/hash.h"
#include "index/layers.h"

typedef struct LockedBlock
{
	Buffer buffer;
	BfLayerPage *page;
	uint8 *bytes;
} LockedBlock;

static inline LockedBlock
lock_block(Relation index, const BfPagedLayer *layer, uint64 round_hash, int mode)
{
	Assert(layer->blocks > 0 && layer->first_page > BF_META_PAGE);

	size_t offset = bf_block_offset(round_hash, layer->blocks);
	size_t in_page = offset % BF_BYTES_PER_PAGE;
	Buffer buffer = bf_lock_page(index, layer->first_page + offset / BF_BYTES_PER_PAGE, mode,
								 offsetof(BfLayerPage, blocks) + in_page);
	BfLayerPage *page = bf_page_contents(buffer);

	return (LockedBlock){buffer, page, page->blocks + in_page};
}

static bool
layer_may_contain(Relation index, const BfPagedLayer *layer, uint64 hash)
{
	bool passes = true;

	for (uint32 round = 0; passes && round < layer->rounds; round++)
	{
		uint64 round_hash = bf_round_hash(hash, round);
		LockedBlock block = lock_block(index, layer, round_hash, BUFFER_LOCK_SHARE);

		passes = bf_kernels->block_may_contain(block.bytes, round_hash);
		UnlockReleaseBuffer(block.buffer);
	}
	return passes;
}

/* Tries the first `count` layers, from the latest, which as a rule are the largest. */
static bool
layers_may_contain(Relation index, const BfIndexMeta *meta, int count, uint64 hash)
{
	Assert(count >= 0 && count <= meta->layer_count);
	while (count-- > 0)
	{
		if (layer_may_contain(index, &meta->layers[count], hash))
			return true;
	}
	return false;
}

bool
bf_index_may_contain(Relation index, const BfIndexMeta *meta, uint64 hash)
{
	return layers_may_contain(index, meta, meta->layer_count, hash);
}

/* Reserves weight for a page of layer `number`. Returns false if the layer has too little left. */
static bool
reserve_weight(Relation index, int number, uint64 weight)
{
	Buffer buffer = bf_lock_page(index, BF_META_PAGE, BUFFER_LOCK_EXCLUSIVE, 0);
	BfPagedLayer *layer = &((BfIndexMeta *) bf_page_contents(buffer))->layers[number];
	bool fits = weight <= layer->weight_limit - layer->weight_reserved;
	uint64 reserved = layer->weight_reserved + weight;

	Assert(number < ((BfIndexMeta *) bf_page_contents(buffer))->layer_count);
	Assert(layer->weight_reserved <= layer->weight_limit);
	if (fits)
		bf_edit_page(index, buffer,
					 &(BfPageEdit){&layer->weight_reserved, &reserved, sizeof(reserved)}, 1);
	UnlockReleaseBuffer(buffer);
	return fits;
}

/* Sets bits in a block of the last layer, unless that would lift its rate above its budget. */
static bool
set_bits(Relation index, const BfIndexMeta *meta, LockedBlock block, uint64_t round_hash)
{
	const BfPagedLayer *layer = &meta->layers[meta->layer_count - 1];
	uint8 changed[BF_BLOCK_BYTES];

	memcpy(changed, block.bytes, sizeof(changed));

	uint64 added = bf_set_block_bits(changed, round_hash);
	uint64 weight = block.page->weight + added;
	uint64 lacking = bf_weight_lacking(layer, block.page->weight, added);
	BfPageEdit edits[] = {
		{block.bytes, changed, sizeof(changed)},
		{&block.page->weight, &weight, sizeof(weight)},
	};

	if (lacking > 0 && !reserve_weight(index, meta->layer_count - 1, lacking))
		return false;
	bf_edit_page(index, block.buffer, edits, lengthof(edits));
	return true;
}

/*
 * Returns false if the layer is full. Bits that are set already need no WAL: whoever set them
 * logged them before unlocking the page, and so before this transaction's commit.
 */
static bool
add_to_last_layer(Relation index, const BfIndexMeta *meta, uint64 hash)
{
	Assert(meta->layer_count > 0);

	const BfPagedLayer *layer = &meta->layers[meta->layer_count - 1];
	bool fits = true;

	for (uint32 round = 0; fits && round < layer->rounds; round++)
	{
		uint64 round_hash = bf_round_hash(hash, round);
		LockedBlock block = lock_block(index, layer, round_hash, BUFFER_LOCK_EXCLUSIVE);

		fits = bf_kernels->block_may_contain(block.bytes, round_hash) ||
			   set_bits(index, meta, block, round_hash);
		UnlockReleaseBuffer(block.buffer);
	}
	return fits;
}

static void
list_layer(Relation index, const BfPagedLayer *layer)
{
	Buffer buffer = bf_lock_page(index, BF_META_PAGE, BUFFER_LOCK_EXCLUSIVE, 0);
	BfIndexMeta *stored = bf_page_contents(buffer);
	uint16 layer_count = stored->layer_count + 1;
	BfPageEdit edits[] = {
		{&stored->layers[stored->layer_count], layer, sizeof(*layer)},
		{&stored->layer_count, &layer_count, sizeof(layer_count)},
	};

	Assert(layer_count <= BF_INDEX_MAX_LAYERS);
	bf_edit_page(index, buffer, edits, lengthof(edits));
	UnlockReleaseBuffer(buffer);
}

/*
 * Gives `meta` a further layer: one that another writer has listed, or a new one. Writers that also
 * need it wait on a heavyweight lock, so they can be cancelled. Readers do not wait.
 */
static void
grow(Relation index, BfIndexMeta *meta)
{
	int known = meta->layer_count;

	LockPage(index, BF_META_PAGE, ExclusiveLock);
	bf_read_meta(index, meta);
	Assert(meta->layer_count >= known);
	if (meta->layer_count == known)
	{
		BfPagedLayer layer = bf_plan_index_layer(meta);

		bf_write_empty_pages(index, layer.first_page,
							 layer.first_page + bf_layer_page_count(&layer));
		Assert(layer.first_page + bf_layer_page_count(&layer) <= RelationGetNumberOfBlocks(index));
		list_layer(index, &layer);
		meta->layers[meta->layer_count++] = layer;
	}
	UnlockPage(index, BF_META_PAGE, ExclusiveLock);
}

/* A key that an earlier layer passes takes no room, so updates and duplicates cause no growth. */
void
bf_index_add(Relation index, BfIndexMeta *meta, uint64 hash)
{
	if (meta->layer_count == 0)
		grow(index, meta);
	while (!layers_may_contain(index, meta, meta->layer_count - 1, hash) &&
		   !add_to_last_layer(index, meta, hash))
		grow(index, meta);
}
