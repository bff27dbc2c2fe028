#include "core/sizing.h"

#define FIRST_LAYER_FRACTION 0.8
#define LATER_LAYER_FRACTION 0.25
#define MIN_GROWTH_KEYS 256
#define RECENT_PLANS 128

/* A filter quadruples while space is cheap, to keep the layers few, and from here on doubles. */
#define DOUBLING_KEYS (1 << 20)

double
bf_first_layer_budget(const BfSettings *settings)
{
	bool grows = settings->on_full == BF_ON_FULL_GROW && bf_takes_adds(settings->kind);

	return grows ? FIRST_LAYER_FRACTION * settings->fpr : settings->fpr;
}

double
bf_later_layer_budget(double fpr, double unspent)
{
	return LATER_LAYER_FRACTION * BF_MIN(unspent, (1 - FIRST_LAYER_FRACTION) * fpr);
}

uint64_t
bf_later_layer_room(double held)
{
	return BF_MAX((uint64_t) (held < DOUBLING_KEYS ? 3 * held : held), MIN_GROWTH_KEYS);
}

/* A plan takes microseconds, and a grouped aggregate asks for the same few again and again. */
static bool
plan_from_capacity(const BfSettings *settings, BfShape *shape)
{
	static _Thread_local BfSettings recent_plans[RECENT_PLANS];
	BfSettings *recent = &recent_plans[settings->capacity % RECENT_PLANS];

	if (recent->kind != settings->kind || recent->capacity != settings->capacity ||
		recent->fpr != settings->fpr || recent->on_full != settings->on_full)
	{
		if (!settings->kind->plan(BF_MAX(settings->capacity, 1), settings->fpr,
								  bf_first_layer_budget(settings), shape))
			return false;
		*recent = *settings;
		recent->shape = *shape;
	}
	*shape = recent->shape;
	return true;
}

BfStatus
bf_plan_first_layer(const BfSettings *settings, BfShape *shape)
{
	BfFilter empty = bf_empty_filter(settings, NULL);

	*shape = settings->shape;
	if (settings->on_full == BF_ON_FULL_SATURATE && !bf_can_saturate(settings->kind))
		return BF_CANNOT_SATURATE;
	if (shape->bits == 0 && !plan_from_capacity(settings, shape))
		return BF_TOO_LARGE;
	return bf_has_room_for(&empty, *shape) ? BF_OK : BF_TOO_LARGE;
}

void
bf_make_empty(BfFilter *filter)
{
	BfShape shape;

	bf_filter_clear(filter);
	if (bf_plan_first_layer(&filter->settings, &shape) != BF_OK)
	{
		filter->settings.capacity = 0;
		filter->settings.shape = (BfShape){0};
	}
}
