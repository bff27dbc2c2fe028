#include "core/unite.h"

#include <math.h>

#include "core/growth.h"
#include "core/memory.h"

static BfStatus
check_alike(const BfSettings *a, const BfSettings *b)
{
	if (a->kind != b->kind)
		return BF_UNLIKE_KINDS;
	if (!bf_same_bytes(a->key_type, b->key_type))
		return BF_UNLIKE_KEY_TYPES;
	return bf_same_bytes(a->hash_key, b->hash_key) ? BF_OK : BF_UNLIKE_HASH_KEYS;
}

/* A result can promise only what its weaker input does. The order of the inputs does not matter. */
static void
loosen_settings(BfSettings *into, const BfSettings *from)
{
	into->fpr = BF_MAX(into->fpr, from->fpr);
	into->on_full = BF_MAX(into->on_full, from->on_full);
	into->capacity = BF_MAX(into->capacity, from->capacity);
	if (!bf_same_shape(into->shape, from->shape))
		into->shape = (BfShape){0};
}

double
bf_default_max_fpr(const BfSettings *settings)
{
	return settings->on_full == BF_ON_FULL_SATURATE ? 1 : 2 * settings->fpr;
}

BfStatus
bf_unite_layer(BfFilter *into, uint32_t index, const BfLayer *layer, double limit)
{
	const BfKind *kind = into->settings.kind;

	bf_host_poll();
	if (index < into->layer_count && kind->unite_within != NULL &&
		bf_same_shape(into->layers[index].shape, layer->shape))
	{
		BF_TRY(bf_own_layer(into, index));

		BfStatus status = kind->unite_within(&into->layers[index], layer, limit, into->arena);

		if (status == BF_OK)
			into->layers[index].sure_room = 0;
		if (status != BF_FULL)
			return status;
	}
	BF_TRY(bf_append_borrowed_layer(into, layer));

	/* Its room was reckoned against a budget that it now shares. */
	into->layers[into->layer_count - 1].sure_room = 0;
	return BF_OK;
}

/*
 * The rate that ORing layer `next` of `from` into layer `index` may reach. Two layers can pass far
 * more keys ORed than side by side, and that must not be what lifts a union past its maximum.
 */
static double
or_limit(BfFilter *into, uint32_t index, BfFilter *from, uint32_t next)
{
	if (into->settings.on_full == BF_ON_FULL_SATURATE)
		return INFINITY;

	double budget = bf_first_layer_budget(&into->settings);
	double spare = bf_default_max_fpr(&into->settings);

	for (uint32_t i = 0; i < into->layer_count; i++)
		spare -= i == index ? 0 : bf_layer_rate(into, i);
	for (uint32_t i = next + 1; i < from->layer_count; i++)
		spare -= bf_layer_rate(from, i);

	/* A union that passes its maximum either way might as well be small. */
	if (spare >= budget || bf_layer_rate(into, index) + bf_layer_rate(from, next) > spare)
		return budget;
	return spare;
}

/* Only the last layer of a shape is tried: those before it have already turned one away. */
static BfStatus
take_layer(BfFilter *into, BfFilter *from, uint32_t next)
{
	const BfLayer *layer = &from->layers[next];
	uint32_t last_alike = into->layer_count;

	for (uint32_t i = 0; i < into->layer_count; i++)
	{
		if (!bf_same_shape(into->layers[i].shape, layer->shape))
			continue;
		bf_host_poll();
		if (!bf_counts_adds(into->settings.kind) &&
			memcmp(into->layers[i].data, layer->data, bf_shape_bytes(layer->shape)) == 0)
			return BF_OK;
		last_alike = i;
	}

	double limit = last_alike < into->layer_count ? or_limit(into, last_alike, from, next) : 0;

	return bf_unite_layer(into, last_alike, layer, limit);
}

BfStatus
bf_unite(BfFilter *into, BfFilter *from)
{
	if (bf_is_blank(into) || (into->layer_count == 0 && from->layer_count > 0))
		return bf_filter_borrow(from, into->arena, into);
	if (from->layer_count == 0)
		return BF_OK;
	BF_TRY(check_alike(&into->settings, &from->settings));
	loosen_settings(&into->settings, &from->settings);
	for (uint32_t i = 0; i < from->layer_count; i++)
		BF_TRY(take_layer(into, from, i));
	return BF_OK;
}

/*
 * An empty filter must be able to open its first layer, which settings from a union may not allow.
 */
static void
make_empty(BfFilter *filter)
{
	BfShape shape;

	bf_filter_clear(filter);
	if (bf_plan_first_layer(&filter->settings, &shape) != BF_OK)
	{
		filter->settings.capacity = 0;
		filter->settings.shape = (BfShape){0};
	}
}

BfStatus
bf_intersect_with(BfFilter *into, BfFilter *from)
{
	if (into->layer_count == 0)
		return BF_OK;
	if (from->layer_count == 0)
	{
		make_empty(into);
		return BF_OK;
	}
	BF_TRY(check_alike(&into->settings, &from->settings));
	if (!bf_can_intersect(into->settings.kind))
		return BF_CANNOT_INTERSECT;
	if (into->layer_count > 1 || from->layer_count > 1 ||
		!bf_same_shape(into->layers[0].shape, from->layers[0].shape))
		return BF_UNLIKE_SHAPES;
	BF_TRY(bf_own_layer(into, 0));
	loosen_settings(&into->settings, &from->settings);
	into->settings.kind->intersect(&into->layers[0], &from->layers[0]);
	return BF_OK;
}
