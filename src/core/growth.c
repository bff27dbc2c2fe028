/*
 * Only the last layer takes keys. The first may use 80% of the rate, and each later one a quarter
 * of what the layers before it have left. All of this is read from the bits, so it holds for a
 * filter with any history.
 */
#include "core/growth.h"

#include <math.h>

#include "core/format.h"
#include "core/memory.h"
#include "core/invariant.h"

#define FIRST_LAYER_SHARE 0.8
#define LATER_LAYER_SHARE 0.25
#define SHARE_KEPT_FROM_COPIES 0.1
#define MIN_GROWTH_KEYS 256
#define RECENT_PLANS 128

/* A filter quadruples while space is cheap, to keep the layers few, and from here on doubles. */
#define DOUBLING_KEYS (1 << 20)

double
bf_first_layer_budget(const BfSettings *settings)
{
	bool grows = settings->on_full == BF_ON_FULL_GROW && bf_takes_adds(settings->kind);

	return grows ? FIRST_LAYER_SHARE * settings->fpr : settings->fpr;
}

double
bf_later_layer_budget(double fpr, double unspent)
{
	return LATER_LAYER_SHARE * BF_MIN(unspent, (1 - FIRST_LAYER_SHARE) * fpr);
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

/*
 * Growth never comes within a millionth of a ceiling; only a union does, and it may have the next.
 */
static double
ceiling_above(double rate, double fpr)
{
	if (rate < fpr * (1 - 1e-6))
		return fpr;
	return rate < fpr * (2 - 1e-6) ? 2 * fpr : INFINITY;
}

double
bf_rate_ceiling(BfFilter *filter)
{
	if (filter->settings.on_full == BF_ON_FULL_SATURATE)
		return INFINITY;
	return ceiling_above(bf_filter_rate(filter), filter->settings.fpr);
}

/*
 * A part's share of the rate. One part's first layer takes in the others while it stays within its
 * 80%. At worst the others' first layers stay beside it, in 14%, and all later layers in 4%. That
 * leaves 2% for the keys that parts hand over as hashes.
 */
static double
part_share(uint32_t index, uint32_t parts)
{
	BF_ASSERT(parts > 1);
	return index == 0 ? 0.14 / (parts - 1) : ldexp(0.04 / parts, -(int) index);
}

/* The rate that layer `index`, the last or the next, may reach. */
static double
layer_limit(BfFilter *filter, uint32_t index, uint32_t parts)
{
	double fpr = filter->settings.fpr;
	double spent = 0;

	if (parts > 1 && filter->settings.on_full == BF_ON_FULL_GROW)
		return fpr * part_share(index, parts);
	if (index == 0)
		return bf_first_layer_budget(&filter->settings);
	for (uint32_t i = 0; i < index; i++)
		spent += bf_layer_rate(filter, i);
	return bf_later_layer_budget(fpr, ceiling_above(spent, fpr) - spent);
}

/* How many keys a layer shaped for the filter's capacity is sure to hold within `limit`. */
static uint64_t
sure_room_within(const BfSettings *settings, BfShape shape, double limit)
{
	uint64_t fits = 0;
	uint64_t too_many = settings->capacity;

	if (limit >= bf_first_layer_budget(settings))
		return settings->capacity;

	/*
	 * An answer a few percent short costs little, and a small layer is cheaper watched than
	 * planned.
	 */
	while (too_many - fits > BF_MAX(settings->capacity / 32, BF_BATCH))
	{
		uint64_t middle = fits + (too_many - fits) / 2;
		BfShape needed;

		if (settings->kind->plan(middle, settings->fpr, limit, &needed) &&
			needed.bits <= shape.bits)
			fits = middle;
		else
			too_many = middle;
	}
	return fits;
}

BfStatus
bf_open_sized_layer(BfFilter *filter, uint32_t parts)
{
	uint32_t index = filter->layer_count;
	BfShape shape;

	BF_TRY(bf_plan_first_layer(&filter->settings, &shape));
	BF_TRY(bf_append_new_layer(filter, shape));
	filter->layers[index].sure_room =
		sure_room_within(&filter->settings, shape, layer_limit(filter, index, parts));
	return BF_OK;
}

/*
 * While the capacity may still cover a part's keys, its new layers are twins of the first, so that
 * all can be ORed into the very layer that one builder would have made. Parts grow only by millions
 * of keys, where estimates are good to a tenth of a percent.
 */
static bool
first_layer_may_suffice(const BfSettings *settings, double keys)
{
	if (settings->capacity > 0)
		return keys <= 1.05 * (double) settings->capacity;

	BfShape needed;

	return settings->kind->plan((uint64_t) (keys / 1.05), settings->fpr,
								bf_first_layer_budget(settings), &needed) &&
		   needed.bits <= settings->shape.bits;
}

BfStatus
bf_open_next_layer(BfFilter *filter, uint32_t parts, uint64_t keys)
{
	const BfSettings *settings = &filter->settings;

	if (settings->on_full != BF_ON_FULL_GROW)
		return BF_FULL;

	double held = fmin(bf_filter_room_taken(filter), (double) BF_MAX_CAPACITY);

	if (parts > 1 && first_layer_may_suffice(settings, held + (double) keys))
		return bf_open_sized_layer(filter, parts);

	double limit = layer_limit(filter, filter->layer_count, parts);
	uint64_t room = bf_later_layer_room(held);
	BfShape shape;

	room = BF_MAX(room, keys);
	while (!settings->kind->plan(room, limit, limit, &shape) || !bf_has_room_for(filter, shape))
	{
		if (room == keys)
			return BF_TOO_LARGE;
		room = BF_MAX(room / 2, keys);
	}
	BF_TRY(bf_append_new_layer(filter, shape));
	filter->layers[filter->layer_count - 1].sure_room = room;
	return BF_OK;
}

/* A key that passes already needs no room. Returns how many others there are. */
static size_t
drop_passing(const BfFilter *filter, uint64_t *hashes, size_t count)
{
	bool passes[BF_BATCH];
	size_t kept = 0;

	bf_filter_probe(filter, hashes, count, passes);
	for (size_t i = 0; i < count; i++)
	{
		hashes[kept] = hashes[i];
		kept += !passes[i];
	}
	return kept;
}

/* Like the kind's insert_within, but leaves the hashes that found no room at the start. */
static BfStatus
insert_watched(BfFilter *filter, uint32_t index, uint64_t *hashes, size_t *count, double limit)
{
	const BfKind *kind = filter->settings.kind;
	BfLayer *layer = bf_measured_layer(filter, index);

	/* A borrowed layer may be the bytes of a stored value. */
	BF_ASSERT(layer->allocation != NULL);

	size_t taken = kind->insert_within(layer, hashes, *count, limit);

	BF_ASSERT(taken <= *count);
	if (taken < *count && bf_copies_take_room(kind) && kind->is_jammed(layer, hashes[taken]))
		return BF_TOO_MANY_COPIES;
	*count -= taken;
	memmove(hashes, hashes + taken, *count * sizeof(uint64_t));
	return BF_OK;
}

/* Adds hashes that pass layer `index` to it, as far as it has room and the filter rate to spare. */
static BfStatus
add_copies(BfFilter *filter, uint32_t index, uint64_t *hashes, size_t *count)
{
	const BfKind *kind = filter->settings.kind;

	BF_TRY(bf_own_layer(filter, index));
	if (!bf_copies_take_room(kind))
	{
		kind->insert(&filter->layers[index], hashes, *count);
		*count = 0;
		return BF_OK;
	}

	double spare = bf_rate_ceiling(filter) - bf_filter_rate(filter) -
				   SHARE_KEPT_FROM_COPIES * filter->settings.fpr;

	return insert_watched(filter, index, hashes, count, bf_layer_rate(filter, index) + spare);
}

/*
 * A key in two layers can never be removed, so one that passes a layer is counted there. The others
 * are left at the start of `hashes`.
 */
static BfStatus
count_where_passing(BfFilter *filter, uint64_t *hashes, size_t *count)
{
	for (uint32_t index = 0; index < filter->layer_count; index++)
	{
		uint64_t copies[BF_BATCH];
		bool passes[BF_BATCH];
		size_t passing = 0, others = 0;

		bf_host_poll();
		filter->settings.kind->probe(&filter->layers[index], hashes, *count, passes);
		for (size_t i = 0; i < *count; i++)
		{
			copies[passing] = hashes[others] = hashes[i];
			passing += passes[i];
			others += !passes[i];
		}
		if (passing > 0)
			BF_TRY(add_copies(filter, index, copies, &passing));
		memcpy(hashes + others, copies, passing * sizeof(uint64_t));
		*count = others + passing;
	}
	return BF_OK;
}

BfStatus
bf_fill_last_layer(BfFilter *filter, uint32_t parts, uint64_t *hashes, size_t *count)
{
	const BfKind *kind = filter->settings.kind;
	uint32_t index = filter->layer_count - 1;
	BfLayer *layer = &filter->layers[index];
	bool saturates = filter->settings.on_full == BF_ON_FULL_SATURATE;
	size_t left = *count;

	BF_ASSERT(filter->layer_count > 0 && left <= BF_BATCH);
	if (!bf_takes_adds(kind))
		return BF_CANNOT_ADD;
	if (bf_counts_adds(kind) && index > 0)
		BF_TRY(count_where_passing(filter, hashes, &left));
	if (!bf_counts_adds(kind) && !saturates && (index > 0 || left > layer->sure_room))
		left = drop_passing(filter, hashes, left);
	if (left > 0)
		BF_TRY(bf_own_layer(filter, index));

	size_t sure = saturates ? left : (size_t) BF_MIN(left, layer->sure_room);

	if (sure > 0 && kind->insert != NULL)
	{
		left -= sure;
		kind->insert(layer, hashes + left, sure);
		layer->sure_room -= BF_MIN(sure, layer->sure_room);
		layer->measured = false;
	}
	if (left > 0)
		BF_TRY(insert_watched(filter, index, hashes, &left, layer_limit(filter, index, parts)));
	*count = left;
	return BF_OK;
}
