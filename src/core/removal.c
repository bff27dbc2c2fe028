#include "core/removal.h"

#include "core/memory.h"
#include "core/sizing.h"
#include "core/sort.h"

BfStatus
bf_check_counts(const BfFilter *filter)
{
	return bf_counts_adds(filter->settings.kind) || bf_is_blank(filter) ? BF_OK : BF_CANNOT_COUNT;
}

/* Of several layers that pass a key, any may do so for the sake of another. Then the key stays. */
static BfStatus
remove_one(BfFilter *filter, uint64_t hash)
{
	const BfKind *kind = filter->settings.kind;
	uint32_t matches = 0;
	uint32_t match = 0;

	for (uint32_t i = 0; i < bf_dense_layer_count(filter) && matches < 2; i++)
	{
		if (kind->may_contain(&filter->layers[i], hash, NULL))
		{
			matches++;
			match = i;
		}
	}
	if (matches == 1)
	{
		BF_TRY(bf_own_layer(filter, match));
		kind->remove(&filter->layers[match], hash);
		filter->layers[match].measured = false;
	}
	return BF_OK;
}

/* Leaves the hashes that the sparse layer lacks. A layer that loses all its hashes is dropped. */
static BfStatus
remove_from_sparse_layer(BfFilter *filter, uint64_t *hashes, size_t *count)
{
	BfLayer *sparse = bf_sparse_layer(filter);

	BF_TRY(bf_own_layer(filter, filter->layer_count - 1));

	uint64_t *spare = bf_host_alloc(filter->arena, (*count + 1) * sizeof(uint64_t));

	if (spare == NULL)
		return BF_NO_MEMORY;
	bf_sort_hashes(hashes, spare, *count, 0);
	bf_host_free(spare);
	bf_release(sparse->index);
	sparse->index = NULL;
	*count = bf_sparse_remove(filter->settings.kind, sparse, hashes, *count);
	if (sparse->hash_count == 0)
		bf_replace_last_layer(filter, NULL);
	if (filter->layer_count == 0)
		bf_make_empty(filter);
	return BF_OK;
}

BfStatus
bf_filter_remove(BfFilter *filter, uint64_t *hashes, size_t count)
{
	BF_TRY(bf_check_counts(filter));
	if (bf_sparse_layer(filter) != NULL)
		BF_TRY(remove_from_sparse_layer(filter, hashes, &count));
	for (size_t start = 0; start < count && bf_dense_layer_count(filter) > 0; start += BF_BATCH)
	{
		size_t batch = BF_MIN(count - start, BF_BATCH);
		bool passes[BF_BATCH];

		bf_host_poll();

		/* This also fetches the keys' memory side by side. */
		bf_filter_probe(filter, hashes + start, batch, passes);
		for (size_t i = 0; i < batch; i++)
		{
			if (passes[i])
				BF_TRY(remove_one(filter, hashes[start + i]));
		}
	}
	return BF_OK;
}

uint32_t
bf_filter_count(const BfFilter *filter, uint64_t hash, BfSource *source)
{
	const BfKind *kind = filter->settings.kind;
	uint32_t copies = 0;

	for (uint32_t i = 0; i < filter->layer_count; i++)
	{
		const BfLayer *layer = &filter->layers[i];

		copies += layer->is_sparse ? bf_sparse_copies(kind, layer, hash, source)
								   : kind->count(layer, hash, source);
	}
	return copies;
}
