#include "core/builder.h"

#include <math.h>

#include "core/invariant.h"

/*
 * The most hashes that wait for a first layer of known size (512 kB), and for a later one (32 MB).
 */
#define MAX_WAITING_FOR_FIRST ((size_t) 1 << 16)
#define MAX_WAITING_FOR_NEXT ((size_t) 1 << 22)

static bool
is_sized_from_data(const BfSettings *settings)
{
	return settings->capacity == 0 && settings->shape.bits == 0;
}

static bool
builds_at_once(const BfFilter *filter)
{
	return filter->layer_count == 0 && filter->settings.kind->build != NULL;
}

/*
 * The set keeps one copy more of a hash than the kind can count, since further ones change nothing.
 * If all hashes will go into one layer, they are visited in order, which saves cache misses.
 * Otherwise they must come in no order, so that each layer gets an even spread of them.
 */
static BfHashSet
nothing_waiting(const BfFilter *filter)
{
	bool sizes_one_layer = filter->layer_count == 0 && is_sized_from_data(&filter->settings);

	return (BfHashSet){.arena = filter->arena,
					   .extra_copies = filter->settings.kind->max_count,
					   .by_high_bits = sizes_one_layer || builds_at_once(filter)};
}

void
bf_builder_start(BfBuilder *builder, const BfFilter *filter, BfQuota quota)
{
	*builder = (BfBuilder){.filter = *filter, .waiting = nothing_waiting(filter), .quota = quota};
	builder->ceiling = bf_rate_ceiling(&builder->filter);
}

typedef struct Pouring
{
	BfFilter *filter;
	BfQuota quota;
	size_t left;
	size_t keys; /* that take room, in all */
} Pouring;

static BfStatus
pour_batch(void *context, const uint64_t *hashes, size_t count)
{
	Pouring *pouring = context;
	uint64_t batch[BF_BATCH];

	BF_ASSERT(count <= BF_BATCH && count <= pouring->left);
	memcpy(batch, hashes, count * sizeof(uint64_t));
	pouring->left -= count;
	BF_TRY(bf_fill_last_layer(pouring->filter, pouring->quota, batch, &count));
	while (count > 0)
	{
		BF_TRY(bf_open_next_layer(pouring->filter, pouring->quota,
								  BF_MIN(pouring->left + count, pouring->keys)));
		BF_TRY(bf_fill_last_layer(pouring->filter, pouring->quota, batch, &count));
	}
	return BF_OK;
}

/* How many of a set's hashes take room. It must be deduplicated, unless they all do. */
static size_t
keys_to_fit(const BfHashSet *set, const BfKind *kind)
{
	return bf_copies_take_room(kind) ? set->count : set->distinct_count;
}

/* Adds a deduplicated set to a filter that has a layer, and grows it as needed. */
static BfStatus
pour(const BfHashSet *set, BfFilter *filter, BfQuota quota)
{
	Pouring pouring = {filter, quota, set->count, keys_to_fit(set, filter->settings.kind)};

	return bf_hash_set_visit(set, pour_batch, &pouring);
}

static BfStatus
fill_or_wait(BfBuilder *builder, uint64_t *hashes, size_t count)
{
	BF_TRY(bf_fill_last_layer(&builder->filter, builder->quota, hashes, &count));
	if (count > 0 && builder->filter.settings.on_full == BF_ON_FULL_ERROR)
		return BF_FULL;
	return bf_hash_set_add(&builder->waiting, hashes, count);
}

static BfStatus
fill_or_wait_again(void *builder, const uint64_t *hashes, size_t count)
{
	uint64_t batch[BF_BATCH];

	return fill_or_wait(builder, memcpy(batch, hashes, count * sizeof(uint64_t)), count);
}

static BfStatus
open_first_layer_if_due(BfBuilder *builder)
{
	BfHashSet waited = builder->waiting;
	BfShape shape;

	if (is_sized_from_data(&builder->filter.settings) || builds_at_once(&builder->filter) ||
		waited.count < BF_BATCH)
		return BF_OK;
	BF_TRY(bf_plan_first_layer(&builder->filter.settings, &shape));
	if (waited.count < BF_MIN(bf_shape_bytes(shape) / sizeof(uint64_t), MAX_WAITING_FOR_FIRST))
		return BF_OK;

	/* A quota leaves room for layers that cannot be ORed, but these are too large for that. */
	if (bf_shape_bytes(shape) > BF_MAX_BYTES / 4)
		builder->quota = BF_NO_QUOTA;
	BF_TRY(bf_open_sized_layer(&builder->filter, builder->quota));
	builder->waiting = nothing_waiting(&builder->filter);

	BfStatus status = bf_hash_set_visit(&waited, fill_or_wait_again, builder);

	bf_hash_set_clear(&waited);
	return status;
}

BfStatus
bf_builder_add(BfBuilder *builder, uint64_t *hashes, size_t count)
{
	BF_ASSERT(count <= BF_BATCH);
	if (builder->filter.layer_count == 0)
	{
		BF_TRY(bf_hash_set_add(&builder->waiting, hashes, count));
		return open_first_layer_if_due(builder);
	}
	BF_TRY(fill_or_wait(builder, hashes, count));
	if (builder->waiting.count >= MAX_WAITING_FOR_NEXT)
	{
		BF_TRY(bf_hash_set_dedupe(&builder->waiting));
		BF_TRY(pour(&builder->waiting, &builder->filter, builder->quota));
		bf_hash_set_clear(&builder->waiting);
	}
	return BF_OK;
}

BfStatus
bf_builder_add_int64(BfBuilder *builder, const int64_t *keys, size_t count)
{
	const BfKind *kind = builder->filter.settings.kind;
	BfLayer *layer = builder->filter.layers;

	BF_ASSERT(builder->filter.settings.hash_key.size == 0);
	if (builder->filter.layer_count == 1 && layer->allocation != NULL &&
		layer->sure_room >= count && kind->insert_int64 != NULL &&
		kind->insert_int64(layer, keys, count))
	{
		layer->sure_room -= count;
		layer->measured = false;
		return BF_OK;
	}
	for (size_t start = 0; start < count; start += BF_BATCH)
	{
		size_t batch = BF_MIN(count - start, BF_BATCH);
		uint64_t hashes[BF_BATCH];

		bf_kernels->hash_int64(keys + start, batch, hashes);
		BF_TRY(bf_builder_add(builder, hashes, batch));
	}
	return BF_OK;
}

BfStatus
bf_builder_merge_layers(BfBuilder *builder, BfFilter *part)
{
	BfFilter *filter = &builder->filter;
	bool grows = filter->settings.on_full == BF_ON_FULL_GROW;
	double limit = grows ? bf_first_layer_budget(&filter->settings) : INFINITY;

	BF_ASSERT(part->settings.kind == filter->settings.kind);
	builder->merged = true;
	for (uint32_t i = 0; i < part->layer_count; i++)
	{
		BF_TRY(bf_unite_layer(filter, 0, &part->layers[i], limit));
		BF_TRY(bf_own_layer(filter, filter->layer_count - 1));
	}
	return BF_OK;
}

/* Only the first layer takes keys for now. The builders still to be merged need the other budgets.
 */
BfStatus
bf_builder_merge_hashes(BfBuilder *builder, uint64_t *hashes, size_t count)
{
	if (builder->filter.layer_count == 1)
		return fill_or_wait(builder, hashes, count);
	return bf_hash_set_add(&builder->waiting, hashes, count);
}

/* Gives an empty filter one layer of the size that its settings ask for, or fails with BF_FULL. */
static BfStatus
build_one_layer(const BfHashSet *set, BfFilter *result)
{
	const BfKind *kind = result->settings.kind;
	double budget = bf_first_layer_budget(&result->settings);

	bf_filter_clear(result);
	BF_TRY(bf_open_sized_layer(result, BF_NO_QUOTA));
	if (kind->build != NULL)
		return kind->build(result->layers, set, budget, result->arena);
	result->layers[0].sure_room = set->count;
	BF_TRY(pour(set, result, BF_NO_QUOTA));
	return bf_layer_rate(result, 0) <= budget ? BF_OK : BF_FULL;
}

/*
 * Builds the smallest layer for at least `least` keys. One time in a million the keys overfill it,
 * and a larger one is tried. That also happens when a cuckoo filter has many repeated keys, which
 * pack badly; there it is given up at about three times the size.
 */
static BfStatus
build_to_fit(const BfHashSet *set, uint64_t least, BfFilter *result)
{
	BfSettings *settings = &result->settings;

	least = BF_MAX(least, keys_to_fit(set, settings->kind));
	settings->shape = (BfShape){0};
	for (settings->capacity = least;; settings->capacity += settings->capacity / 4 + 1)
	{
		BfStatus status = build_one_layer(set, result);

		if (status != BF_FULL)
			return status;
		if (bf_copies_take_room(settings->kind) && settings->capacity > 3 * least + 4096)
			return BF_TOO_MANY_COPIES;
	}
}

/* With all keys at hand, a filter that is too small grows to one larger layer. */
static BfStatus
build_at_once(const BfHashSet *set, BfFilter *result)
{
	const BfSettings *settings = &result->settings;

	if (is_sized_from_data(settings) || !bf_takes_adds(settings->kind))
		return build_to_fit(set, 1, result);

	BfStatus status = build_one_layer(set, result);

	if (status == BF_FULL && settings->on_full == BF_ON_FULL_GROW)
		return build_to_fit(set, settings->capacity + 1, result);
	return status;
}

BfStatus
bf_builder_finish(BfBuilder *builder, void *arena, BfFilter *result)
{
	BF_TRY(bf_filter_borrow(&builder->filter, arena, result));
	if (!bf_copies_take_room(result->settings.kind))
		BF_TRY(bf_hash_set_dedupe(&builder->waiting));
	if (builder->waiting.count > 0 && result->layer_count == 0)
	{
		if (is_sized_from_data(&result->settings) || builds_at_once(result))
			return build_at_once(&builder->waiting, result);
		BF_TRY(bf_open_sized_layer(result, BF_NO_QUOTA));
	}
	BF_TRY(pour(&builder->waiting, result, BF_NO_QUOTA));
	if (isfinite(builder->ceiling) && bf_filter_rate(result) > builder->ceiling)
		return builder->merged ? BF_FULL : BF_CROWDED;
	return BF_OK;
}

void
bf_builder_clear(BfBuilder *builder)
{
	bf_filter_clear(&builder->filter);
	bf_hash_set_clear(&builder->waiting);
}
