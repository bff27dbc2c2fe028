#include "core/unite.h"

#include <math.h>

#include "core/sizing.h"
#include "core/key_type.h"
#include "core/memory.h"
#include "core/invariant.h"

/*
 * Sparse layers are merged directly if the smaller has at least so many hashes, and the larger at
 * most so many times more. Otherwise a long union would copy its whole layer for each small input.
 */
#define MIN_MERGED_HASHES 64
#define MAX_MERGED_RATIO 8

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

BfStatus
bf_check_alike(const BfFilter *left, const BfFilter *right)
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

BfStatus
bf_combine_settings(BfFilter *into, const BfFilter *from)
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
	BF_TRY(bf_check_alike(into, from));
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

/* The rate that a union may reach unless the caller allows more. */
static double
default_max_fpr(const BfSettings *settings)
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
	double spare = default_max_fpr(&into->settings);

	for (uint32_t i = 0; i < into->layer_count; i++)
		spare -= i == index ? 0 : bf_layer_rate(into, i);
	for (uint32_t i = next + 1; i < from->layer_count; i++)
		spare -= bf_layer_rate(from, i);

	/* A union that passes its maximum either way might as well be small. */
	if (spare >= budget || bf_layer_rate(into, index) + bf_layer_rate(from, next) > spare)
		return budget;
	return spare;
}

/* In a kind that counts, a layer's keys count again even if the filter has the very same layer. */
static bool
has_layer(const BfFilter *filter, const BfLayer *layer)
{
	for (uint32_t i = 0; i < bf_dense_layer_count(filter) && !bf_counts_adds(filter->settings.kind);
		 i++)
	{
		if (!bf_same_shape(filter->layers[i].shape, layer->shape))
			continue;
		bf_host_poll();
		if (memcmp(filter->layers[i].data, layer->data, bf_shape_bytes(layer->shape)) == 0)
			return true;
	}
	return false;
}

/* Only the last layer of a shape is tried: those before it have already turned one away. */
static BfStatus
take_dense_layer(BfFilter *into, BfFilter *from, uint32_t next)
{
	const BfLayer *layer = &from->layers[next];
	uint32_t last_alike = into->layer_count;

	for (uint32_t i = 0; i < into->layer_count; i++)
	{
		if (bf_same_shape(into->layers[i].shape, layer->shape))
			last_alike = i;
	}

	double limit = last_alike < into->layer_count ? or_limit(into, last_alike, from, next) : 0;

	return bf_unite_layer(into, last_alike, layer, limit);
}

static BfStatus
add_batch(void *context, const uint64_t *hashes, size_t count)
{
	BfBuilder *builder = context;
	uint64_t batch[BF_BATCH];

	memcpy(batch, hashes, count * sizeof(uint64_t));
	return builder->merged ? bf_builder_merge_hashes(builder, batch, count)
						   : bf_builder_add(builder, batch, count);
}

void
bf_reshape_for_settings(BfFilter *filter)
{
	BfShape planned;

	if (bf_is_wholly_sparse(filter) && bf_plan_first_layer(&filter->settings, &planned) == BF_OK)
		filter->layers[0].shape = bf_larger_shape(filter->layers[0].shape, planned);
}

/* For a filter that is wholly sparse. Changes nothing unless it pays, and the result is sparse. */
static BfStatus
merge_sparse_layers(BfBuilder *builder, const BfLayer *layer, bool *merged)
{
	BfFilter *into = &builder->filter;
	const BfLayer *own = into->layers;
	uint32_t fewer = BF_MIN(own->hash_count, layer->hash_count);
	uint32_t more = BF_MAX(own->hash_count, layer->hash_count);
	BfLayer both;

	*merged = false;
	if (fewer < BF_MAX(MIN_MERGED_HASHES, more / MAX_MERGED_RATIO) || builder->waiting.count > 0)
		return BF_OK;

	/* Under a quota, the layer must not gather more keys than it could keep when it turns dense. */
	if (builder->quota.first_layer > 0)
		return BF_OK;
	BF_TRY(bf_sparse_unite(into->settings.kind, own, layer, into->arena, &both));
	*merged = bf_may_be_sparse(into, builder->quota, both.shape, both.hash_count);
	if (*merged)
		bf_replace_last_layer(into, &both);
	else
		bf_free_layer(&both);
	return BF_OK;
}

static BfStatus
take_sparse_layer(BfBuilder *builder, const BfLayer *layer)
{
	BfFilter *into = &builder->filter;
	BfLayer *own = bf_sparse_layer(into);

	/* A filter that saturates would take the hashes into a layer that is far too small. */
	bool keeps_shape =
		bf_dense_layer_count(into) == 0 || into->settings.on_full == BF_ON_FULL_SATURATE;

	if (keeps_shape && own == NULL &&
		(into->layer_count == 0 ||
		 into->layers[into->layer_count - 1].shape.bits < layer->shape.bits))
		return bf_append_borrowed_layer(into, layer);
	if (keeps_shape && own != NULL)
		own->shape = bf_larger_shape(own->shape, layer->shape);
	if (own == NULL || into->layer_count > 1)
		return bf_sparse_visit(layer, add_batch, builder);

	bool merged;

	BF_TRY(merge_sparse_layers(builder, layer, &merged));
	if (merged)
		return BF_OK;
	if (layer->hash_count <= own->hash_count + builder->waiting.count)
		return bf_sparse_visit(layer, add_batch, builder);

	/* Hashes that wait must be sorted again, so those should be the fewer. */
	BfLayer fewer = *own;

	*own = (BfLayer){.shape = own->shape,
					 .data = layer->data,
					 .is_sparse = true,
					 .hash_count = layer->hash_count};

	BfStatus status = bf_sparse_visit(&fewer, add_batch, builder);

	bf_free_layer(&fewer);
	return status;
}

/* A sparse layer must stay the last, so it is taken out and then united with the new layers. */
static BfStatus
take_dense_layer_before_sparse(BfBuilder *builder, BfFilter *from, uint32_t next)
{
	BfFilter *into = &builder->filter;
	BfLayer sparse = into->layers[--into->layer_count];
	BfStatus status = take_dense_layer(into, from, next);

	if (status == BF_OK)
		status = take_sparse_layer(builder, &sparse);
	if (status == BF_OK && bf_sparse_layer(into) != NULL)
		status = bf_own_layer(into, into->layer_count - 1);
	bf_free_layer(&sparse);
	return status;
}

static BfStatus
take_layer(BfUnion *all, BfFilter *from, uint32_t next)
{
	BfBuilder *builder = &all->builder;
	const BfSettings *settings = &builder->filter.settings;

	if (from->layers[next].is_sparse)
		return take_sparse_layer(builder, &from->layers[next]);
	if (has_layer(&builder->filter, &from->layers[next]))
		return BF_OK;
	if (bf_sparse_layer(&builder->filter) != NULL)
		return take_dense_layer_before_sparse(builder, from, next);

	/*
	 * If all inputs were sparse, this layer comes from a part that filled it within a quota. The
	 * quotas keep the rate provided that layers are ORed into the first layer only.
	 */
	if (!all->limit.has_dense_input && settings->on_full == BF_ON_FULL_GROW)
		return bf_unite_layer(&builder->filter, 0, &from->layers[next],
							  bf_first_layer_budget(settings));
	return take_dense_layer(&builder->filter, from, next);
}

/*
 * Under stricter settings, or behind other layers, a sparse layer may have more keys than its shape
 * could hold within its budget. Then they are added to a dense layer one by one, as far as they
 * fit.
 */
static BfStatus
keep_sparse_layer_within_budget(BfBuilder *builder)
{
	BfFilter *into = &builder->filter;
	const BfLayer *own = bf_sparse_layer(into);

	if (own == NULL ||
		bf_may_be_sparse(into, (BfQuota){.is_union = true}, own->shape, own->hash_count))
		return BF_OK;

	BfLayer sparse = into->layers[--into->layer_count];
	BfStatus status = bf_append_new_layer(into, sparse.shape);

	if (status == BF_OK)
		status = bf_sparse_visit(&sparse, add_batch, builder);
	bf_free_layer(&sparse);
	return status;
}

static BfStatus
take_filter(BfUnion *all, BfFilter *from)
{
	BfBuilder *builder = &all->builder;
	BfFilter *into = &builder->filter;
	double fpr = into->settings.fpr;
	bool was_empty = into->layer_count == 0;
	bool has_same_settings = !was_empty &&
							 bf_same_but_for_key_type(&into->settings, &from->settings) &&
							 bf_same_bytes(into->settings.key_type, from->settings.key_type);
	BfShape first;

	/* A filter alone stays as it is. A part may have left layers of one shape to be ORed here. */
	bool is_alone = was_empty && !builder->merged;

	BF_ASSERT(builder->quota.is_union);
	if (!has_same_settings)
		BF_TRY(bf_combine_settings(into, from));
	if (was_empty)
		builder->waiting =
			(BfHashSet){.arena = into->arena, .extra_copies = into->settings.kind->max_count};
	else if (into->settings.fpr < fpr)
		into->layers[into->layer_count - 1].sure_room = 0;
	into->is_intersection |= from->is_intersection;

	/* The usual input of a large union only adds its hashes. */
	if (has_same_settings && bf_is_wholly_sparse(from) &&
		bf_same_shape(into->layers[0].shape, from->layers[0].shape))
		return take_sparse_layer(builder, from->layers);
	bf_reshape_for_settings(into);
	BF_TRY(keep_sparse_layer_within_budget(builder));
	for (uint32_t i = 0; i < from->layer_count; i++)
		BF_TRY(is_alone ? bf_append_borrowed_layer(into, &from->layers[i])
						: take_layer(all, from, i));
	if (was_empty)
		bf_reshape_for_settings(into);
	BF_TRY(keep_sparse_layer_within_budget(builder));

	/* The capacity of one empty filter may be too large at the rate of the other. */
	return into->layer_count > 0 ? BF_OK : bf_plan_first_layer(&into->settings, &first);
}

BfStatus
bf_unite(BfFilter *into, BfFilter *from)
{
	BfUnion both = {.limit.has_dense_input = true};

	bf_builder_start(&both.builder, into, (BfQuota){.is_union = true});

	BfStatus status = take_filter(&both, from);

	if (status == BF_OK)
		status = bf_builder_finish_in_place(&both.builder);
	bf_hash_set_clear(&both.builder.waiting);
	*into = both.builder.filter;
	return status;
}

void
bf_union_start(BfUnion *all, double max_fpr, void *arena, BfQuota quota)
{
	BfFilter blank = bf_empty_filter(&bf_default_settings, arena);

	quota.is_union = true;
	bf_builder_start(&all->builder, &blank, quota);
	all->limit = (BfUnionLimit){.max_fpr = max_fpr};
}

static BfStatus
take_inputs(BfUnion *all, BfFilter *filter, BfUnionLimit inputs)
{
	all->limit.has_dense_input |= inputs.has_dense_input;
	BF_TRY(take_filter(all, filter));
	all->limit.filled_inputs += inputs.filled_inputs;
	all->limit.loosest_default = BF_MAX(all->limit.loosest_default, inputs.loosest_default);
	BF_ASSERT((all->builder.filter.layer_count > 0) == (all->limit.filled_inputs > 0));
	return BF_OK;
}

BfStatus
bf_union_add(BfUnion *all, BfFilter *input)
{
	BfUnionLimit one = {.filled_inputs = 1,
						.has_dense_input = bf_dense_layer_count(input) > 0,
						.loosest_default = default_max_fpr(&input->settings)};

	return take_inputs(all, input, input->layer_count > 0 ? one : (BfUnionLimit){0});
}

BfStatus
bf_union_merge(BfUnion *all, BfFilter *part, BfUnionLimit part_limit)
{
	all->builder.merged = true;
	return take_inputs(all, part, part_limit);
}

bool
bf_union_has_looser_input(const BfUnion *all)
{
	return all->limit.loosest_default > default_max_fpr(&all->builder.filter.settings);
}

double
bf_union_max_fpr(const BfUnion *all)
{
	if (all->limit.max_fpr != BF_DEFAULT_MAX_FPR)
		return all->limit.max_fpr;

	/* One filter alone keeps whatever rate it was once allowed, unless an empty one is stricter. */
	if (all->limit.filled_inputs <= 1 && !bf_union_has_looser_input(all))
		return 1;
	return default_max_fpr(&all->builder.filter.settings);
}

BfStatus
bf_union_finish(BfUnion *all, void *arena, BfFilter *result)
{
	double max_fpr = bf_union_max_fpr(all);

	BF_TRY(bf_builder_finish(&all->builder, arena, result));
	return max_fpr < 1 && bf_filter_rate(result) > max_fpr ? BF_OVER_MAX_FPR : BF_OK;
}
