#include "core/builder.h"

#include <math.h>

#include "core/growth.h"
#include "core/unite.h"

/* The most hashes that wait for a first layer of known size (512 kB), and for a later one (32 MB).
 */
#define MAX_WAITING_FOR_FIRST ((size_t) 1 << 16)
#define MAX_WAITING_FOR_NEXT ((size_t) 1 << 22)

static bool
is_sized_from_data(const BfSettings *settings)
{
	return settings->capacity == 0 && settings->shape.bits == 0;
}

void
bf_builder_start(BfBuilder *builder, const BfFilter *filter, uint32_t parts)
{
	*builder = (BfBuilder){.filter = *filter, .waiting = {.arena = filter->arena}, .parts = parts};
	builder->ceiling = bf_rate_ceiling(&builder->filter);
}

typedef struct Pouring
{
	BfFilter *filter;
	uint32_t parts;
	size_t left;
} Pouring;

static BfStatus
pour_batch(void *context, const uint64_t *hashes, size_t count)
{
	Pouring *pouring = context;
	uint64_t batch[BF_BATCH];

	memcpy(batch, hashes, count * sizeof(uint64_t));
	pouring->left -= count;
	BF_TRY(bf_fill_last_layer(pouring->filter, pouring->parts, batch, &count));
	while (count > 0)
	{
		BF_TRY(bf_open_next_layer(pouring->filter, pouring->parts, pouring->left + count));
		BF_TRY(bf_fill_last_layer(pouring->filter, pouring->parts, batch, &count));
	}
	return BF_OK;
}

/* Adds a set of distinct hashes to a filter that has a layer, and grows it as needed. */
static BfStatus
pour(const BfHashSet *set, BfFilter *filter, uint32_t parts)
{
	return bf_hash_set_visit(set, pour_batch, &(Pouring){filter, parts, set->count});
}

static BfStatus
fill_or_wait(BfBuilder *builder, uint64_t *hashes, size_t count)
{
	BF_TRY(bf_fill_last_layer(&builder->filter, builder->parts, hashes, &count));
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

	if (is_sized_from_data(&builder->filter.settings) || waited.count < BF_BATCH)
		return BF_OK;
	BF_TRY(bf_plan_first_layer(&builder->filter.settings, &shape));
	if (waited.count < BF_MIN(bf_shape_bytes(shape) / sizeof(uint64_t), MAX_WAITING_FOR_FIRST))
		return BF_OK;

	/* Parts this large could not lie side by side in one value, so shares would gain nothing. */
	if (bf_shape_bytes(shape) > BF_MAX_BYTES / 4)
		builder->parts = 1;
	BF_TRY(bf_open_sized_layer(&builder->filter, builder->parts));
	builder->waiting = (BfHashSet){.arena = waited.arena};

	BfStatus status = bf_hash_set_visit(&waited, fill_or_wait_again, builder);

	bf_hash_set_clear(&waited);
	return status;
}

BfStatus
bf_builder_add(BfBuilder *builder, uint64_t *hashes, size_t count)
{
	if (builder->filter.layer_count == 0)
	{
		BF_TRY(bf_hash_set_add(&builder->waiting, hashes, count));
		return open_first_layer_if_due(builder);
	}
	BF_TRY(fill_or_wait(builder, hashes, count));
	if (builder->waiting.count >= MAX_WAITING_FOR_NEXT)
	{
		BF_TRY(bf_hash_set_dedupe(&builder->waiting));
		BF_TRY(pour(&builder->waiting, &builder->filter, builder->parts));
		bf_hash_set_clear(&builder->waiting);
	}
	return BF_OK;
}

BfStatus
bf_builder_add_int64(BfBuilder *builder, const int64_t *keys, size_t count)
{
	const BfKind *kind = builder->filter.settings.kind;
	BfLayer *layer = builder->filter.layers;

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

	builder->merged = true;
	for (uint32_t i = 0; i < part->layer_count; i++)
	{
		BF_TRY(bf_unite_layer(filter, 0, &part->layers[i], limit));
		BF_TRY(bf_own_layer(filter, filter->layer_count - 1));
	}
	return BF_OK;
}

/* No layer but the first may fill yet: the rest of the budget belongs to the parts still to come.
 */
BfStatus
bf_builder_merge_hashes(BfBuilder *builder, uint64_t *hashes, size_t count)
{
	if (builder->filter.layer_count == 1)
		return fill_or_wait(builder, hashes, count);
	return bf_hash_set_add(&builder->waiting, hashes, count);
}

/* One layer for exactly these keys. One time in a million they overfill it, and get a larger one.
 */
static BfStatus
build_to_fit(const BfHashSet *set, BfFilter *result)
{
	BfSettings *settings = &result->settings;

	for (settings->capacity = set->count;; settings->capacity += settings->capacity / 4 + 1)
	{
		BF_TRY(bf_open_sized_layer(result, 1));
		BF_TRY(pour(set, result, 1));
		if (bf_layer_rate(result, 0) <= bf_first_layer_budget(settings))
			return BF_OK;
		bf_filter_clear(result);
	}
}

BfStatus
bf_builder_finish(BfBuilder *builder, void *arena, BfFilter *result)
{
	BF_TRY(bf_filter_borrow(&builder->filter, arena, result));
	BF_TRY(bf_hash_set_dedupe(&builder->waiting));
	if (builder->waiting.count > 0 && result->layer_count == 0)
	{
		if (is_sized_from_data(&result->settings))
			return build_to_fit(&builder->waiting, result);
		BF_TRY(bf_open_sized_layer(result, 1));
	}
	BF_TRY(pour(&builder->waiting, result, 1));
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
