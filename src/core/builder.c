#include "core/builder.h"

#include <math.h>

#include "core/invariant.h"

/*
 * At most 512 kB of hashes wait for a first layer of known size, unless that layer may yet be
 * sparse. At most 32 MB wait for a later layer.
 */
#define MAX_WAITING_FOR_FIRST ((size_t) 1 << 16)
#define MAX_WAITING_FOR_NEXT ((size_t) 1 << 22)

/* See is_better_without_quota. */
#define MIN_QUOTA_FOR_GROWTH 0.002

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

/* Must all hashes be at hand before the first layer can be made? */
static bool
waits_to_the_end(const BfFilter *filter)
{
	return filter->layer_count == 0 &&
		   (is_sized_from_data(&filter->settings) || builds_at_once(filter));
}

static bool
ends_dense(const BfFilter *filter)
{
	return filter->layer_count > 0 && bf_sparse_layer(filter) == NULL;
}

static BfQuota
without_quota(const BfBuilder *builder)
{
	return (BfQuota){.is_union = builder->quota.is_union};
}

/* Are a set's hashes certainly too many for a sparse layer with this much room? */
static BfStatus
exceeds_sparse_room(BfHashSet *set, size_t room, bool *exceeds)
{
	*exceeds = false;
	if (set->count <= room)
		return BF_OK;
	if (!set->deduped && set->count >= BF_BATCH)
		BF_TRY(bf_hash_set_clearly_exceeds(set, room, exceeds));
	if (*exceeds)
		return BF_OK;

	/* The set keeps one copy more of a hash than a layer does; see nothing_waiting. */
	BF_TRY(bf_hash_set_dedupe(set));
	*exceeds =
		set->count - (set->extra_copies > 0 ? set->count / (set->extra_copies + 1U) : 0) > room;
	return BF_OK;
}

/*
 * The set keeps one copy more of a hash than the kind can count, since further ones change nothing.
 * If all hashes will go into one layer, they are visited in order, which saves cache misses.
 * Otherwise they must come in no order, so that each layer gets an even spread of them.
 */
static BfHashSet
nothing_waiting(const BfFilter *filter)
{
	return (BfHashSet){.arena = filter->arena,
					   .extra_copies = filter->settings.kind->max_count,
					   .by_high_bits = waits_to_the_end(filter)};
}

void
bf_builder_start(BfBuilder *builder, const BfFilter *filter, BfQuota quota)
{
	*builder = (BfBuilder){.filter = *filter,
						   .waiting = nothing_waiting(filter),
						   .quota = quota,
						   .next_check = BF_BATCH};

	/* The caller of a union has its own limit on the rate. */
	builder->ceiling = quota.is_union ? INFINITY : bf_rate_ceiling(&builder->filter);
}

/* Adds a set to the filter's sparse layer, if that can stay sparse; else changes nothing. */
static BfStatus
merge_if_sparse(BfHashSet *set, BfFilter *filter, BfQuota quota, bool *merged)
{
	const BfKind *kind = filter->settings.kind;
	BfLayer *sparse = bf_sparse_layer(filter);
	BfLayer both;

	*merged = false;
	if (set->count == 0)
	{
		*merged = bf_may_be_sparse(filter, quota, sparse->shape, sparse->hash_count);
		return BF_OK;
	}

	bool exceeds;

	BF_TRY(exceeds_sparse_room(set, bf_sparse_room(kind, sparse->shape), &exceeds));
	if (exceeds)
		return BF_OK;
	BF_TRY(bf_sparse_merge(kind, sparse, set, filter->arena, &both));
	*merged = bf_may_be_sparse(filter, quota, both.shape, both.hash_count);
	if (*merged)
		bf_replace_last_layer(filter, &both);
	else
		bf_free_layer(&both);
	return BF_OK;
}

static BfStatus
append_sparse_layer(BfFilter *filter, BfShape shape)
{
	return bf_append_borrowed_layer(filter, &(BfLayer){.shape = shape, .is_sparse = true});
}

/* The state of pour, which adds a whole set to a filter in batches. */
typedef struct Pouring
{
	BfFilter *filter;
	BfQuota quota;
	size_t left; /* hashes that are still to come */
	size_t keys; /* how many hashes of the whole set take room */
	bool is_last; /* if no more keys will come, a new layer may be sparse */
	BfHashSet for_sparse_layer;
} Pouring;

static BfStatus
grow(Pouring *pouring, size_t refused)
{
	size_t rest = pouring->left + refused;
	BfLayer planned;

	BF_TRY(
		bf_plan_next_layer(pouring->filter, pouring->quota, BF_MIN(rest, pouring->keys), &planned));
	if (pouring->is_last && bf_may_be_sparse(pouring->filter, pouring->quota, planned.shape, rest))
		return append_sparse_layer(pouring->filter, planned.shape);
	return bf_open_planned_layer(pouring->filter, &planned);
}

static BfStatus
pour_batch(void *context, const uint64_t *hashes, size_t count)
{
	Pouring *pouring = context;
	uint64_t batch[BF_BATCH];

	BF_ASSERT(count <= BF_BATCH && count <= pouring->left);
	memcpy(batch, hashes, count * sizeof(uint64_t));
	pouring->left -= count;
	for (;;)
	{
		BF_TRY(bf_fill_last_layer(pouring->filter, pouring->quota, batch, &count));
		if (count == 0 || bf_sparse_layer(pouring->filter) != NULL)
			return bf_hash_set_add(&pouring->for_sparse_layer, batch, count);
		BF_TRY(grow(pouring, count));
	}
}

/* Prepares a set for keys_to_fit. */
static BfStatus
count_keys(BfHashSet *set, const BfKind *kind)
{
	return bf_copies_take_room(kind) ? BF_OK : bf_hash_set_dedupe(set);
}

/* How many of a set's hashes take room. */
static size_t
keys_to_fit(const BfHashSet *set, const BfKind *kind)
{
	return bf_copies_take_room(kind) ? set->count : set->distinct_count;
}

/* Adds a deduplicated set to a filter whose last layer is dense, and grows it as needed. */
static BfStatus
pour(const BfHashSet *set, BfFilter *filter, BfQuota quota, bool is_last)
{
	const BfKind *kind = filter->settings.kind;
	Pouring pouring = {
		filter, quota, set->count, keys_to_fit(set, kind), is_last, nothing_waiting(filter)};
	BfStatus status = bf_hash_set_visit(set, pour_batch, &pouring);
	BfLayer *sparse = bf_sparse_layer(filter);
	BfLayer filled;

	if (status == BF_OK && sparse != NULL)
	{
		status = bf_sparse_merge(kind, sparse, &pouring.for_sparse_layer, filter->arena, &filled);
		if (status == BF_OK)
			bf_replace_last_layer(filter, &filled);
		if (status == BF_OK && filled.hash_count == 0)
			bf_replace_last_layer(filter, NULL);
	}
	bf_hash_set_clear(&pouring.for_sparse_layer);
	return status;
}

/* Adds hashes to the last layer as far as it has room, and lets the others wait. */
static BfStatus
fill_or_wait(BfBuilder *builder, uint64_t *hashes, size_t count)
{
	BfFilter *filter = &builder->filter;

	if (filter->layer_count > 0)
		BF_TRY(bf_fill_last_layer(filter, builder->quota, hashes, &count));
	if (count > 0 && filter->settings.on_full == BF_ON_FULL_ERROR && ends_dense(filter) &&
		!builder->quota.is_union)
		return BF_FULL;
	return bf_hash_set_add(&builder->waiting, hashes, count);
}

static BfStatus
fill_or_wait_again(void *builder, const uint64_t *hashes, size_t count)
{
	uint64_t batch[BF_BATCH];

	return fill_or_wait(builder, memcpy(batch, hashes, count * sizeof(uint64_t)), count);
}

/*
 * For a filter that is empty or ends in a sparse layer. A dense layer must not be opened while the
 * result may yet be sparse, or the bytes would depend on how the keys arrived.
 */
static BfStatus
open_dense_layer_if_due(BfBuilder *builder)
{
	BfFilter *filter = &builder->filter;
	const BfLayer *sparse = bf_sparse_layer(filter);
	BfShape shape;
	bool is_due;

	if (builder->waiting.count < builder->next_check || waits_to_the_end(filter))
		return BF_OK;
	if (sparse != NULL)
		shape = sparse->shape;
	else
		BF_TRY(bf_plan_first_layer(&filter->settings, &shape));

	size_t room = bf_sparse_room(filter->settings.kind, shape);
	size_t as_large = BF_MIN(bf_shape_bytes(shape) / sizeof(uint64_t), MAX_WAITING_FOR_FIRST);

	/* With this margin bf_hash_set_clearly_exceeds decides, unless many keys repeat. */
	builder->next_check = (uint32_t) BF_MAX(as_large, room + room / 16);
	if (builder->waiting.count < builder->next_check)
		return BF_OK;
	BF_TRY(exceeds_sparse_room(&builder->waiting, room, &is_due));
	if (!is_due)
	{
		builder->next_check = (uint32_t) (builder->waiting.count / 2 * 3 + BF_BATCH);
		return BF_OK;
	}

	/* A quota is for layers that may stay separate, but few this large would fit one value. */
	if (bf_shape_bytes(shape) > BF_MAX_BYTES / 4)
		builder->quota = without_quota(builder);
	BF_TRY(sparse != NULL ? bf_open_sparse_layer(filter, builder->quota)
						  : bf_open_sized_layer(filter, builder->quota));

	BfHashSet waited = builder->waiting;

	builder->waiting = nothing_waiting(filter);

	BfStatus status = bf_hash_set_visit(&waited, fill_or_wait_again, builder);

	bf_hash_set_clear(&waited);
	return status;
}

/*
 * Under a very small quota, keys that the capacity covers could need more layers than fit a value.
 * So the first layer takes them. The merge then fails only if the capacity does prove too small.
 */
static bool
is_better_without_quota(const BfBuilder *builder)
{
	return builder->quota.first_layer < MIN_QUOTA_FOR_GROWTH && builder->filter.layer_count == 1 &&
		   builder->waiting.distinct_count <= builder->filter.settings.capacity;
}

BfStatus
bf_builder_add(BfBuilder *builder, uint64_t *hashes, size_t count)
{
	BF_ASSERT(count <= BF_BATCH);
	BF_TRY(fill_or_wait(builder, hashes, count));
	if (!ends_dense(&builder->filter))
		return open_dense_layer_if_due(builder);
	if (builder->waiting.count >= MAX_WAITING_FOR_NEXT)
	{
		BF_TRY(bf_hash_set_dedupe(&builder->waiting));
		if (is_better_without_quota(builder))
			builder->quota = without_quota(builder);
		BF_TRY(pour(&builder->waiting, &builder->filter, builder->quota, false));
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

	BF_ASSERT(part->settings.kind == filter->settings.kind && bf_sparse_layer(part) == NULL);
	builder->merged = true;
	for (uint32_t i = 0; i < part->layer_count; i++)
	{
		BF_TRY(bf_unite_layer(filter, 0, &part->layers[i], limit));
		BF_TRY(bf_own_layer(filter, filter->layer_count - 1));
	}
	return BF_OK;
}

/*
 * Only the first layer takes keys for now. The budget for later layers must be left to the builders
 * that are still to be merged.
 */
BfStatus
bf_builder_merge_hashes(BfBuilder *builder, uint64_t *hashes, size_t count)
{
	if (builder->filter.layer_count > 1)
		return bf_hash_set_add(&builder->waiting, hashes, count);
	BF_TRY(fill_or_wait(builder, hashes, count));
	return ends_dense(&builder->filter) ? BF_OK : open_dense_layer_if_due(builder);
}

/* Gives an empty filter its first layer: a sparse one with the whole set, or else a dense one. */
static BfStatus
open_first_layer(BfHashSet *set, BfFilter *filter, bool *has_set)
{
	BfShape shape;

	*has_set = false;
	BF_TRY(bf_plan_first_layer(&filter->settings, &shape));

	size_t room = bf_sparse_room(filter->settings.kind, shape);
	bool exceeds = true;

	if (room > 0)
		BF_TRY(exceeds_sparse_room(set, room, &exceeds));
	if (!exceeds)
	{
		BF_TRY(append_sparse_layer(filter, shape));
		BF_TRY(merge_if_sparse(set, filter, BF_NO_QUOTA, has_set));
		if (*has_set)
			return BF_OK;
		bf_replace_last_layer(filter, NULL);
	}
	return bf_open_sized_layer(filter, BF_NO_QUOTA);
}

/*
 * Gives an empty filter one layer of the size that its settings ask for, or fails with BF_FULL. The
 * layer is dense even for a key or two. A filter that is sized to its keys has nothing to save, and
 * stays format 1 for the indexes and generated columns that hold it.
 */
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
	BF_TRY(pour(set, result, BF_NO_QUOTA, false));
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

/* Adds the waiting hashes to `result`, which has the builder's layers. */
static BfStatus
add_waiting(BfBuilder *builder, BfFilter *result)
{
	BfHashSet *set = &builder->waiting;
	BfQuota quota = without_quota(builder);
	bool has_set = false;

	if (result->layer_count == 0 && set->count == 0)
		return BF_OK;
	if (waits_to_the_end(result))
	{
		BF_TRY(count_keys(set, result->settings.kind));
		return build_at_once(set, result);
	}
	if (result->layer_count == 0)
		BF_TRY(open_first_layer(set, result, &has_set));
	else if (bf_sparse_layer(result) != NULL)
	{
		BF_TRY(merge_if_sparse(set, result, quota, &has_set));
		if (!has_set)
			BF_TRY(bf_open_sparse_layer(result, quota));
	}
	if (!has_set)
	{
		BF_TRY(count_keys(set, result->settings.kind));
		BF_TRY(pour(set, result, quota, true));
	}
	if (isfinite(builder->ceiling) && bf_filter_rate(result) > builder->ceiling)
		return builder->merged ? BF_FULL : BF_CROWDED;
	return bf_fits_a_value(result) ? BF_OK : BF_TOO_LARGE;
}

BfStatus
bf_builder_finish(BfBuilder *builder, void *arena, BfFilter *result)
{
	BF_TRY(bf_filter_borrow(&builder->filter, arena, result));
	return add_waiting(builder, result);
}

BfStatus
bf_builder_finish_in_place(BfBuilder *builder)
{
	BfStatus status = add_waiting(builder, &builder->filter);

	bf_hash_set_clear(&builder->waiting);
	return status;
}

void
bf_builder_clear(BfBuilder *builder)
{
	bf_filter_clear(&builder->filter);
	bf_hash_set_clear(&builder->waiting);
}
