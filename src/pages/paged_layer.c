/* Sizes a paged layer, by the same error budgets as a layer of a value (core/growth.h). */
#include "pages/paged_layer.h"

#include <math.h>

#include "miscadmin.h"

#include "core/growth.h"

/* How often a page reserves weight while it fills, which takes some thousands of keys. */
#define STEPS_PER_PAGE 64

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

/* Plans for `*room` keys, and lowers that number if they would need more than the largest layer. */
static BfShape
shape_for_room(uint64 *room, double fpr, double budget)
{
	BfShape shape;

	while (!bf_blocked_kind.plan(*room, fpr, budget, &shape))
	{
		CHECK_FOR_INTERRUPTS();
		*room -= *room / 8;
	}
	return shape;
}

/* Each page may leave up to a step of its reservation unused, and someone must pay for that. */
static void
set_weight_limit(BfPagedLayer *layer, BfOnFull on_full, double budget, BlockNumber pages)
{
	uint64 weight = greatest_weight_within(bf_paged_layer_shape(layer), budget);

	switch (on_full)
	{
		case BF_ON_FULL_GROW:
			/* The layer may pass its budget by that much, and the later layers get less. */
			layer->weight_step = Max(weight / pages / STEPS_PER_PAGE, 1);
			layer->weight_limit = weight + pages * layer->weight_step;
			break;
		case BF_ON_FULL_ERROR:
			/*
			 * There is no later layer, so it must come out of the margin that sizing leaves for
			 * chance. As a share of the weight, that margin is about 5 / sqrt(blocks).
			 */
			layer->weight_step =
				Max(weight / pages / (STEPS_PER_PAGE + (uint64) sqrt(layer->blocks)), 1);
			layer->weight_limit = weight;
			break;
		case BF_ON_FULL_SATURATE:
			/* A page with all bits set needs two steps at most, so the limit is never reached. */
			layer->weight_step = PG_UINT64_MAX / 2 / pages;
			layer->weight_limit = PG_UINT64_MAX;
			break;
	}
}

BfPagedLayer
bf_plan_paged_layer(const BfSettings *settings, const BfPagedLayer *earlier, int count,
					uint32 blocks_per_page)
{
	BfPagedLayer layer = {.room = settings->capacity};
	double budget = bf_first_layer_budget(settings);
	BfShape shape = settings->shape;

	Assert(settings->kind == &bf_blocked_kind);
	Assert(count == 0 || settings->on_full == BF_ON_FULL_GROW);
	if (count > 0)
	{
		double unspent = settings->fpr;
		double held = 0;

		for (int i = 0; i < count; i++)
		{
			unspent -= rate_at_weight(bf_paged_layer_shape(&earlier[i]), earlier[i].weight_limit);
			held += (double) earlier[i].room;
		}
		budget = bf_later_layer_budget(settings->fpr, unspent);
		layer.room = bf_later_layer_room(held);
		shape = shape_for_room(&layer.room, budget, budget);
	}
	else if (shape.bits == 0)
		shape = shape_for_room(&layer.room, settings->fpr, budget);
	else
	{
		/* An exact shape has no capacity. The textbook's is close enough to size the next layer. */
		layer.room = (uint64) (shape.bits * M_LN2 * M_LN2 / -log(budget));
	}
	layer.blocks = shape.bits / BF_BLOCK_BITS;
	layer.rounds = shape.hashes / BF_BLOCK_WORDS;

	/* An exact shape may have so many rounds that a little more weight would use up the rate. */
	bool may_not_overrun = count == 0 && settings->shape.bits > 0;
	BfOnFull on_full = may_not_overrun && settings->on_full == BF_ON_FULL_GROW ? BF_ON_FULL_ERROR
																			   : settings->on_full;

	set_weight_limit(&layer, on_full, budget, bf_count_pages(&layer, blocks_per_page));
	return layer;
}
