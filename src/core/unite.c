#include "core/unite.h"

#include <math.h>

#include "core/sizing.h"
#include "core/key_type.h"
#include "core/memory.h"
#include "core/invariant.h"

/*
 * Does `filter` rule out the key type or hash key `other`, given its `own`? An empty filter that
 * has none can still take any.
 */
static bool
rules_out(const BfFilter *filter, BfBytes own, BfBytes other)
{
	bool is_open = filter->layer_count == 0 && own.size == 0;

	return !is_open && !bf_same_bytes(own, other);
}

static BfStatus
check_alike(const BfFilter *left, const BfFilter *right)
{
	const BfSettings *a = &left->settings;
	const BfSettings *b = &right->settings;
	BfBytes a_type = bf_native_key_type(a->key_type), b_type = bf_native_key_type(b->key_type);

	if (a->kind != b->kind)
		return BF_UNLIKE_KINDS;
	if (rules_out(left, a_type, b_type) && rules_out(right, b_type, a_type))
		return BF_UNLIKE_KEY_TYPES;
	if (rules_out(left, a->hash_key, b->hash_key) && rules_out(right, b->hash_key, a->hash_key))
		return BF_UNLIKE_HASH_KEYS;
	return BF_OK;
}

/* An empty filter may leave its size to its keys. One of a kind that is built once always does. */
static bool
has_size(const BfFilter *filter)
{
	const BfSettings *settings = &filter->settings;

	return filter->layer_count > 0 ||
		   (bf_takes_adds(settings->kind) && (settings->capacity > 0 || settings->shape.bits > 0));
}

/*
 * Gives `into` settings that keep what was asked of either filter: the stricter rate and on_full,
 * and the larger capacity. Were they the looser ones, a chain of unions could loosen a filter step
 * by step. The order of the two does not matter.
 */
static BfStatus
combine_settings(BfFilter *into, const BfFilter *from)
{
	BfSettings *own = &into->settings;
	const BfSettings *other = &from->settings;

	if (bf_is_blank(from))
		return BF_OK;
	if (bf_is_blank(into))
	{
		*own = *other;
		return BF_OK;
	}
	BF_TRY(check_alike(into, from));
	if (has_size(into) == has_size(from))
	{
		own->capacity = BF_MAX(own->capacity, other->capacity);
		if (!bf_same_shape(own->shape, other->shape))
			own->shape = (BfShape){0};
	}
	else if (has_size(from))
	{
		own->capacity = other->capacity;
		own->shape = other->shape;
	}
	BF_ASSERT(own->capacity == 0 || own->shape.bits == 0);
	own->fpr = BF_MIN(own->fpr, other->fpr);
	own->on_full = BF_MIN(own->on_full, other->on_full);
	if (own->key_type.size == 0)
		own->key_type = other->key_type;
	else if (other->key_type.size > 0 && !bf_same_bytes(own->key_type, other->key_type))
		own->key_type = bf_native_key_type(own->key_type);
	if (own->hash_key.size == 0)
		own->hash_key = other->hash_key;
	return BF_OK;
}

double
bf_default_max_fpr(const BfSettings *settings)
{
	return settings->on_full == BF_ON_FULL_SATURATE ? 1 : 2 * settings->fpr;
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
	bool was_empty = into->layer_count == 0;
	BfShape first;

	BF_TRY(combine_settings(into, from));
	for (uint32_t i = 0; i < from->layer_count; i++)
		BF_TRY(was_empty ? bf_append_borrowed_layer(into, &from->layers[i])
						 : take_layer(into, from, i));

	/* The capacity of one empty filter may be too large at the rate of the other. */
	return into->layer_count > 0 ? BF_OK : bf_plan_first_layer(&into->settings, &first);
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
	BF_TRY(combine_settings(into, from));
	if (into->layer_count == 0 || from->layer_count == 0)
	{
		make_empty(into);
		return BF_OK;
	}
	if (!bf_can_intersect(into->settings.kind))
		return BF_CANNOT_INTERSECT;
	if (into->layer_count > 1 || from->layer_count > 1 ||
		!bf_same_shape(into->layers[0].shape, from->layers[0].shape))
		return BF_UNLIKE_SHAPES;
	BF_TRY(bf_own_layer(into, 0));
	into->settings.kind->intersect(&into->layers[0], &from->layers[0]);
	return BF_OK;
}
