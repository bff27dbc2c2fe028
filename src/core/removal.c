#include "core/removal.h"

#include "core/memory.h"
#include "core/invariant.h"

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

	for (uint32_t i = 0; i < filter->layer_count && matches < 2; i++)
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

BfStatus
bf_filter_remove(BfFilter *filter, const uint64_t *hashes, size_t count)
{
	bool passes[BF_BATCH];

	BF_ASSERT(count <= BF_BATCH);
	BF_TRY(bf_check_counts(filter));
	bf_host_poll();

	/* This also fetches the keys' memory side by side. */
	bf_filter_probe(filter, hashes, count, passes);
	for (size_t i = 0; i < count; i++)
	{
		if (passes[i])
			BF_TRY(remove_one(filter, hashes[i]));
	}
	return BF_OK;
}

uint32_t
bf_filter_count(const BfFilter *filter, uint64_t hash, BfSource *source)
{
	uint32_t copies = 0;

	for (uint32_t i = 0; i < filter->layer_count; i++)
		copies += filter->settings.kind->count(&filter->layers[i], hash, source);
	return copies;
}
