/*
 * A layer is full when the weight of its blocks reaches a limit. One sum in the list of layers
 * would make every insert write that page too. So each page keeps its own sum, and reserves weight
 * from the layer a step at a time. The reservations bound the rate, whatever the keys and the
 * writers.
 */
#include "pages/layers.h"

#include "miscadmin.h"

#include "core/growth.h"
#include "common/errors.h"

/* Over the life of a page, which takes some 3,000 keys. */
#define STEPS_PER_PAGE 64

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

static double
rate_at_weight(BfShape shape, uint64 weight)
{
	return bf_blocked_kind.rate(
		&(BfLayer){.shape = shape, .measured = true, .load.weight = weight});
}

static uint64
greatest_weight_within(BfShape shape, double budget)
{
	uint64 weight = 0;

	for (uint64 bit = UINT64CONST(1) << 63; bit > 0; bit >>= 1)
	{
		if (rate_at_weight(shape, weight | bit) <= budget)
			weight |= bit;
	}
	return weight;
}

BfIndexLayer
bf_plan_index_layer(const BfIndexMeta *meta)
{
	BfSettings settings = bf_index_settings(meta);
	BfIndexLayer layer = {.first_page = BF_META_PAGE + 1};
	bool is_first = meta->layer_count == 0;
	double unspent = meta->fpr;
	double held = 0;
	BfShape shape;

	Assert(meta->layer_count < BF_INDEX_MAX_LAYERS);
	for (int i = 0; i < meta->layer_count; i++)
	{
		Assert(meta->layers[i].first_page == layer.first_page);
		layer.first_page += bf_layer_page_count(&meta->layers[i]);
		unspent -=
			rate_at_weight(bf_index_layer_shape(&meta->layers[i]), meta->layers[i].weight_limit);
		held += (double) meta->layers[i].room;
	}

	double budget =
		is_first ? bf_first_layer_budget(&settings) : bf_later_layer_budget(meta->fpr, unspent);

	layer.room = is_first ? meta->capacity : bf_later_layer_room(held);
	while (!bf_blocked_kind.plan(layer.room, is_first ? meta->fpr : budget, budget, &shape))
	{
		CHECK_FOR_INTERRUPTS();
		layer.room -= layer.room / 8;
	}
	layer.blocks = shape.bits / BF_BLOCK_BITS;
	layer.rounds = shape.hashes / BF_BLOCK_WORDS;

	uint64 weight = greatest_weight_within(shape, budget);
	BlockNumber pages = bf_layer_page_count(&layer);

	/* Each page may leave up to a step unused. That comes out of the later layers' budgets. */
	layer.weight_step = Max(weight / pages / STEPS_PER_PAGE, 1);
	layer.weight_limit = weight + pages * layer.weight_step;

	/* The last possible layer gives up its rate rather than refuse a key. */
	if (meta->layer_count == BF_INDEX_MAX_LAYERS - 1)
		layer.weight_limit = PG_UINT64_MAX;
	return layer;
}

/* The bytes of blocks on a layer's page number `page`. Only the last is short. */
static size_t
bytes_on_page(const BfIndexLayer *layer, BlockNumber page)
{
	Assert(page < bf_layer_page_count(layer));
	return Min(layer->blocks - page * BF_BLOCKS_PER_PAGE, BF_BLOCKS_PER_PAGE) * BF_BLOCK_BYTES;
}

static uint64
page_weight(const BfIndexLayer *layer, const uint8 *blocks, BlockNumber page)
{
	const uint8 *start = blocks + page * BF_BYTES_PER_PAGE;
	BfLoad load = {0};

	bf_kernels->measure(start, start, bytes_on_page(layer, page) / BF_BLOCK_BYTES, &load);
	return load.weight;
}

uint64
bf_weight_to_reserve(const BfIndexLayer *layer, const uint8 *blocks)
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
bf_write_index_layer(Relation index, const BfIndexLayer *layer, const uint8 *blocks)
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

/*
 * Goes on where a cancelled or crashed attempt stopped. Otherwise a statement_timeout shorter than
 * the writing of a layer would fail every insert from then on.
 *
 * Pages are logged in order, and none reaches the disk before its WAL. So all up to the last
 * written one are sound, and only a crash leaves pages of zeros after that.
 */
void
bf_write_empty_index_layer(Relation index, const BfIndexLayer *layer)
{
	BlockNumber existing = RelationGetNumberOfBlocks(index);
	BlockNumber end = layer->first_page + bf_layer_page_count(layer);
	BlockNumber page = existing;
	uint64 weight = 0;

	Assert(layer->weight_reserved == 0);
	for (; page > layer->first_page && !bf_is_page_written(index, page - 1); page--)
		CHECK_FOR_INTERRUPTS();
	for (page = Max(page, layer->first_page); page < end; page++)
	{
		CHECK_FOR_INTERRUPTS();
		bf_write_page(index, MAIN_FORKNUM, page, page < existing, &weight, sizeof(weight));
	}
}

void
bf_copy_index_layer(Relation index, const BfIndexLayer *layer, BfFilter *filter)
{
	bf_check(bf_append_new_layer(filter, bf_index_layer_shape(layer)), filter);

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
