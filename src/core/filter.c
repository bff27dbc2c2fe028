#include "core/filter.h"

#include "core/key_type.h"
#include "core/memory.h"
#include "core/invariant.h"

const BfSettings bf_default_settings = {
	.kind = &bf_blocked_kind,
	.on_full = BF_ON_FULL_GROW,
	.fpr = BF_DEFAULT_FPR,
};

bool
bf_is_blank(const BfFilter *filter)
{
	const BfSettings *settings = &filter->settings;
	const BfSettings *none = &bf_default_settings;

	return filter->layer_count == 0 && settings->kind == none->kind &&
		   settings->on_full == none->on_full && settings->fpr == none->fpr &&
		   settings->capacity == 0 && settings->shape.bits == 0 && settings->key_type.size == 0 &&
		   settings->hash_key.size == 0;
}

static inline void
probe_layer(const BfFilter *filter, uint32_t index, const uint64_t *hashes, size_t count,
			bool *maybe_present)
{
	const BfLayer *layer = &filter->layers[index];

	if (layer->is_sparse)
		bf_sparse_probe(layer, hashes, count, maybe_present);
	else
		filter->settings.kind->probe(layer, hashes, count, maybe_present);
}

void
bf_filter_probe(const BfFilter *filter, const uint64_t *hashes, size_t count, bool *maybe_present)
{
	if (filter->layer_count == 0)
	{
		memset(maybe_present, false, count);
		return;
	}
	for (size_t start = 0; start < count; start += BF_BATCH)
	{
		size_t batch = BF_MIN(count - start, BF_BATCH);

		probe_layer(filter, 0, hashes + start, batch, maybe_present + start);
		for (uint32_t layer = 1; layer < filter->layer_count; layer++)
		{
			bool in_layer[BF_BATCH];

			bf_host_poll();
			probe_layer(filter, layer, hashes + start, batch, in_layer);
			for (size_t i = 0; i < batch; i++)
				maybe_present[start + i] |= in_layer[i];
		}
	}
}

void
bf_filter_probe_int64(const BfFilter *filter, const int64_t *keys, size_t count,
					  bool *maybe_present)
{
	const BfKind *kind = filter->settings.kind;

	BF_ASSERT(filter->settings.hash_key.size == 0);
	if (filter->layer_count == 1 && !filter->layers[0].is_sparse && kind->probe_int64 != NULL &&
		kind->probe_int64(filter->layers, keys, count, maybe_present))
		return;
	for (size_t start = 0; start < count; start += BF_BATCH)
	{
		size_t batch = BF_MIN(count - start, BF_BATCH);
		uint64_t hashes[BF_BATCH];

		bf_kernels->hash_int64(keys + start, batch, hashes);
		bf_filter_probe(filter, hashes, batch, maybe_present + start);
	}
}

BfStatus
bf_prepare_for_probes(BfFilter *filter)
{
	BfLayer *sparse = bf_sparse_layer(filter);

	return sparse != NULL && sparse->index == NULL ? bf_index_sparse_layer(sparse, filter->arena)
												   : BF_OK;
}

BfLayer *
bf_measured_layer(BfFilter *filter, uint32_t index)
{
	BfLayer *layer = &filter->layers[index];

	BF_ASSERT(index < bf_dense_layer_count(filter));
	if (!layer->measured)
	{
		bf_host_poll();
		layer->load = filter->settings.kind->measure(layer);
		layer->measured = true;
	}
	return layer;
}

double
bf_layer_rate(BfFilter *filter, uint32_t index)
{
	/* An absent key passes a sparse layer only if it has the very hash of a key. */
	if (filter->layers[index].is_sparse)
		return filter->layers[index].hash_count * 0x1p-64;
	return filter->settings.kind->rate(bf_measured_layer(filter, index));
}

/*
 * The sum, not 1 - product(1 - rate): layers pick blocks by the same hash, so they are not
 * independent, and only the sum is a bound.
 */
double
bf_filter_rate(BfFilter *filter)
{
	double rate = 0;

	for (uint32_t i = 0; i < filter->layer_count; i++)
		rate += bf_layer_rate(filter, i);
	return BF_MIN(rate, 1);
}

double
bf_filter_cardinality(BfFilter *filter)
{
	const BfLayer *sparse = bf_sparse_layer(filter);
	double keys = sparse != NULL ? bf_sparse_distinct(filter->settings.kind, sparse) : 0;

	for (uint32_t i = 0; i < bf_dense_layer_count(filter); i++)
	{
		bf_host_poll();
		keys += filter->settings.kind->cardinality(bf_measured_layer(filter, i));
	}
	return keys;
}

double
bf_filter_room_taken(BfFilter *filter)
{
	double slots = 0;

	if (!bf_copies_take_room(filter->settings.kind))
		return bf_filter_cardinality(filter);
	for (uint32_t i = 0; i < filter->layer_count; i++)
		slots +=
			(double) bf_measured_layer(filter, i)->load.set_bits / filter->layers[i].shape.hashes;
	return slots;
}

uint8_t
bf_format_version(const BfFilter *filter)
{
	BfBytes key_type = filter->settings.key_type;

	return bf_sparse_layer(filter) != NULL || filter->is_intersection ||
				   bf_key_type_needs_format_2(key_type.data, key_type.size)
			   ? 2
			   : 1;
}

size_t
bf_written_size(const BfFilter *filter)
{
	size_t size = BF_FIXED_HEADER_SIZE + filter->settings.key_type.size +
				  filter->settings.hash_key.size + BF_CHECKSUM_SIZE;

	for (uint32_t i = 0; i < filter->layer_count; i++)
		size += BF_LAYER_ENTRY_SIZE + bf_layer_size(&filter->layers[i]);
	return size + (bf_format_version(filter) == 2 ? BF_FORMAT_2_FIELDS_SIZE : 0);
}

bool
bf_fits_a_value(const BfFilter *filter)
{
	BfFilter dense_layers = *filter;
	const BfLayer *sparse = bf_sparse_layer(filter);

	dense_layers.layer_count = bf_dense_layer_count(filter);
	return sparse != NULL ? bf_has_room_for(&dense_layers, sparse->shape)
						  : bf_written_size(filter) <= BF_MAX_BYTES;
}

bool
bf_has_room_for(const BfFilter *filter, BfShape shape)
{
	BF_ASSERT(bf_sparse_layer(filter) == NULL);
	return bf_written_size(filter) + BF_LAYER_ENTRY_SIZE + bf_shape_bytes(shape) <= BF_MAX_BYTES;
}

BfStatus
bf_append_borrowed_layer(BfFilter *filter, const BfLayer *layer)
{
	uint32_t count = filter->layer_count;

	if (count == BF_MAX_LAYERS)
		return BF_TOO_MANY_LAYERS;
	if (!bf_has_room_for(filter, layer->shape))
		return BF_TOO_LARGE;

	BfLayer *layers = bf_host_alloc(filter->arena, (count + 1) * sizeof(BfLayer));

	if (layers == NULL)
		return BF_NO_MEMORY;
	if (count > 0)
		memcpy(layers, filter->layers, count * sizeof(BfLayer));
	layers[count] = *layer;
	layers[count].allocation = NULL;
	layers[count].index = NULL;
	bf_release(filter->layers);
	filter->layers = layers;
	filter->layer_count++;
	return BF_OK;
}

BfStatus
bf_append_new_layer(BfFilter *filter, BfShape shape)
{
	BF_TRY(bf_append_borrowed_layer(filter, &(BfLayer){.shape = shape}));
	filter->layer_count--;
	BF_TRY(bf_new_layer(shape, filter->arena, &filter->layers[filter->layer_count]));
	filter->layer_count++;
	return BF_OK;
}

BfStatus
bf_own_layer(BfFilter *filter, uint32_t index)
{
	BfLayer *layer = &filter->layers[index];

	BF_ASSERT(index < filter->layer_count);
	return layer->allocation != NULL ? BF_OK : bf_allocate_layer(layer, layer->data, filter->arena);
}

BfStatus
bf_own_all_layers(BfFilter *filter)
{
	for (uint32_t i = 0; i < filter->layer_count; i++)
		BF_TRY(bf_own_layer(filter, i));
	return BF_OK;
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

	/* Its room was computed for a budget that other layers now draw on too. */
	into->layers[into->layer_count - 1].sure_room = 0;
	return BF_OK;
}

BfStatus
bf_filter_borrow(const BfFilter *original, void *arena, BfFilter *copy)
{
	*copy = bf_empty_filter(&original->settings, arena);
	copy->is_intersection = original->is_intersection;
	for (uint32_t i = 0; i < original->layer_count; i++)
		BF_TRY(bf_append_borrowed_layer(copy, &original->layers[i]));
	return BF_OK;
}

BfStatus
bf_make_dense(BfFilter *filter)
{
	const BfLayer *sparse = bf_sparse_layer(filter);
	BfLayer dense;

	if (sparse == NULL)
		return BF_OK;
	BF_TRY(bf_sparse_to_dense(filter->settings.kind, sparse, filter->arena, &dense));
	bf_replace_last_layer(filter, &dense);
	return BF_OK;
}

void
bf_replace_last_layer(BfFilter *filter, const BfLayer *layer)
{
	BF_ASSERT(filter->layer_count > 0);

	BfLayer *last = &filter->layers[filter->layer_count - 1];

	bf_free_layer(last);
	if (layer != NULL)
		*last = *layer;
	else
		filter->layer_count--;
}

void
bf_filter_clear(BfFilter *filter)
{
	while (filter->layer_count > 0)
		bf_replace_last_layer(filter, NULL);
	bf_release(filter->layers);
	filter->layers = NULL;
	filter->is_intersection = false;
}
