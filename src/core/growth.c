#include "core/growth.h"

#include <math.h>

#include "core/memory.h"
#include "core/invariant.h"

/* Repeated keys must leave this fraction of the rate for new ones. */
#define FRACTION_KEPT_FROM_COPIES 0.1

/*
 * The ceiling is fpr, or twice that once a union has passed fpr. Adding keys never brings a filter
 * within a millionth of its ceiling, so a filter that is this close counts as having passed it.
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

/* The rate that layer `index`, the last or the next, may reach. */
static double
layer_limit(BfFilter *filter, uint32_t index, BfQuota quota)
{
	double fpr = filter->settings.fpr;
	double spent = 0;

	if (quota.first_layer > 0 && filter->settings.on_full == BF_ON_FULL_GROW)
		return fpr * (index == 0 ? quota.first_layer : ldexp(quota.later_layers, -(int) index));
	if (index == 0)
		return bf_first_layer_budget(&filter->settings);
	for (uint32_t i = 0; i < index; i++)
		spent += bf_layer_rate(filter, i);

	/*
	 * As when dense layers stand side by side, a second layer may bring a union to twice the rate.
	 * The next one passes that, so that the union fails unless its max_fpr allows more.
	 */
	if (quota.is_union && filter->settings.on_full == BF_ON_FULL_ERROR)
		return spent > 0.75 * 2 * fpr ? fpr : BF_MIN(2 * fpr - spent, fpr);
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

	/* The search can stop early, since keys past the answer still go in, with a check for each. */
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

static BfStatus
plan_sized_layer(BfFilter *filter, const BfSettings *settings, BfQuota quota, BfLayer *planned)
{
	*planned = (BfLayer){0};
	BF_TRY(bf_plan_first_layer(settings, &planned->shape));
	planned->sure_room = sure_room_within(settings, planned->shape,
										  layer_limit(filter, bf_dense_layer_count(filter), quota));
	return BF_OK;
}

BfStatus
bf_open_planned_layer(BfFilter *filter, const BfLayer *planned)
{
	BF_TRY(bf_append_new_layer(filter, planned->shape));
	filter->layers[filter->layer_count - 1].sure_room = planned->sure_room;
	return BF_OK;
}

BfStatus
bf_open_sized_layer(BfFilter *filter, BfQuota quota)
{
	BfLayer planned;

	BF_TRY(plan_sized_layer(filter, &filter->settings, quota, &planned));
	return bf_open_planned_layer(filter, &planned);
}

bool
bf_may_be_sparse(BfFilter *filter, BfQuota quota, BfShape shape, size_t hash_count)
{
	const BfKind *kind = filter->settings.kind;

	if (hash_count > bf_sparse_room(kind, shape))
		return false;
	return hash_count == 0 || filter->settings.on_full == BF_ON_FULL_SATURATE ||
		   kind->holds(shape, hash_count, layer_limit(filter, bf_dense_layer_count(filter), quota));
}

BfStatus
bf_open_sparse_layer(BfFilter *filter, BfQuota quota)
{
	BfLayer *layer = bf_sparse_layer(filter);
	BfLayer sized;
	uint64_t sure_room = 0;

	if (filter->layer_count == 1 &&
		plan_sized_layer(filter, &filter->settings, quota, &sized) == BF_OK &&
		bf_same_shape(sized.shape, layer->shape))
		sure_room = sized.sure_room - BF_MIN(sized.sure_room, layer->hash_count);
	BF_TRY(bf_make_dense(filter));
	layer->sure_room = sure_room;
	return BF_OK;
}

/*
 * While the capacity may still cover its keys, a filter with a quota grows by layers that have the
 * shape of its first. All of them can then be ORed into the layer that a single builder would have
 * made. The margin of 5% is ample: such a filter grows only when millions of hashes are waiting,
 * and at that size `keys` is good to a tenth of a percent.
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
bf_plan_next_layer(BfFilter *filter, BfQuota quota, uint64_t keys, BfLayer *planned)
{
	const BfSettings *settings = &filter->settings;

	if (quota.is_union && settings->on_full == BF_ON_FULL_ERROR)
	{
		BfSettings larger = *settings;

		larger.capacity = BF_MAX(settings->capacity, keys);
		larger.shape = (BfShape){0};
		return plan_sized_layer(filter, &larger, quota, planned);
	}
	if (settings->on_full != BF_ON_FULL_GROW)
		return BF_FULL;

	double held = fmin(bf_filter_room_taken(filter), (double) BF_MAX_CAPACITY);

	if (quota.first_layer > 0 && first_layer_may_suffice(settings, held + (double) keys))
		return plan_sized_layer(filter, settings, quota, planned);

	double limit = layer_limit(filter, filter->layer_count, quota);
	uint64_t room = bf_later_layer_room(held);
	BfShape shape;

	room = BF_MAX(room, keys);
	while (!settings->kind->plan(room, limit, limit, &shape) || !bf_has_room_for(filter, shape))
	{
		if (room == keys)
			return BF_TOO_LARGE;
		room = BF_MAX(room / 2, keys);
	}
	*planned = (BfLayer){.shape = shape, .sure_room = room};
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

/* Calls the kind's insert_within, and moves the hashes that found no room to the start. */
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

/* Counts hashes in layer `index`, which they pass already, while the filter's rate allows. */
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
				   FRACTION_KEPT_FROM_COPIES * filter->settings.fpr;

	return insert_watched(filter, index, hashes, count, bf_layer_rate(filter, index) + spare);
}

/*
 * A key in two layers can never be removed, so one that passes a layer is counted there. The others
 * are left at the start of `hashes`.
 */
static BfStatus
count_where_passing(BfFilter *filter, uint64_t *hashes, size_t *count)
{
	for (uint32_t index = 0; index < bf_dense_layer_count(filter); index++)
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
bf_fill_last_layer(BfFilter *filter, BfQuota quota, uint64_t *hashes, size_t *count)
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
	if (layer->is_sparse)
	{
		BfFilter dense_layers = *filter;

		dense_layers.layer_count--;
		*count =
			index > 0 && !bf_counts_adds(kind) ? drop_passing(&dense_layers, hashes, left) : left;
		return BF_OK;
	}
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
		BF_TRY(insert_watched(filter, index, hashes, &left, layer_limit(filter, index, quota)));
	*count = left;
	return BF_OK;
}
