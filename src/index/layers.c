#include "index/layers.h"

#include "miscadmin.h"

#include "common/errors.h"

BfSettings
bf_index_settings(const BfIndexMeta *meta)
{
	return (BfSettings){
		.kind = &bf_blocked_kind,
		.on_full = BF_ON_FULL_GROW,
		.fpr = meta->fpr,
		.capacity = meta->capacity,
	};
}

BfPagedLayer
bf_plan_index_layer(const BfIndexMeta *meta)
{
	BfSettings settings = bf_index_settings(meta);
	BfPagedLayer layer =
		bf_plan_paged_layer(&settings, meta->layers, meta->layer_count, BF_BLOCKS_PER_PAGE);

	Assert(meta->layer_count < BF_INDEX_MAX_LAYERS);
	layer.first_page = BF_META_PAGE + 1;
	for (int i = 0; i < meta->layer_count; i++)
	{
		Assert(meta->layers[i].first_page == layer.first_page);
		layer.first_page += bf_layer_page_count(&meta->layers[i]);
	}

	/* The last possible layer gives up its rate rather than refuse a key. */
	if (meta->layer_count == BF_INDEX_MAX_LAYERS - 1)
		layer.weight_limit = PG_UINT64_MAX;
	return layer;
}

static size_t
bytes_on_page(const BfPagedLayer *layer, BlockNumber page)
{
	return bf_bytes_on_page(layer, BF_BLOCKS_PER_PAGE, page);
}

static uint64
page_weight(const BfPagedLayer *layer, const uint8 *blocks, BlockNumber page)
{
	return bf_weight_of_blocks(blocks + page * BF_BYTES_PER_PAGE, bytes_on_page(layer, page));
}

uint64
bf_weight_to_reserve(const BfPagedLayer *layer, const uint8 *blocks)
{
	uint64 reserved = 0;

	for (BlockNumber page = 0; page < bf_layer_page_count(layer); page++)
	{
		CHECK_FOR_INTERRUPTS();
		reserved += bf_reserved_weight(layer, page_weight(layer, blocks, page));
	}
	return reserved;
}

void
bf_write_index_layer(Relation index, const BfPagedLayer *layer, const uint8 *blocks)
{
	BfLayerPage contents;

	Assert(layer->weight_reserved <= layer->weight_limit);
	for (BlockNumber page = 0; page < bf_layer_page_count(layer); page++)
	{
		CHECK_FOR_INTERRUPTS();
		contents.weight = page_weight(layer, blocks, page);

		size_t size = contents.weight > 0 ? bytes_on_page(layer, page) : 0;

		memcpy(contents.blocks, blocks + page * BF_BYTES_PER_PAGE, size);
		bf_write_page(index, MAIN_FORKNUM, layer->first_page + page, false, &contents,
					  offsetof(BfLayerPage, blocks) + size);
	}
}

void
bf_copy_index_layer(Relation index, const BfPagedLayer *layer, BfFilter *filter)
{
	bf_check(bf_append_new_layer(filter, bf_paged_layer_shape(layer)), filter);

	BfLayer *copy = &filter->layers[filter->layer_count - 1];

	for (BlockNumber page = 0; page < bf_layer_page_count(layer); page++)
	{
		CHECK_FOR_INTERRUPTS();

		Buffer buffer = bf_lock_page(index, layer->first_page + page, BUFFER_LOCK_SHARE, 0);
		const BfLayerPage *contents = bf_page_contents(buffer);

		memcpy(copy->data + page * BF_BYTES_PER_PAGE, contents->blocks, bytes_on_page(layer, page));
		UnlockReleaseBuffer(buffer);
	}
	copy->measured = false;
}
