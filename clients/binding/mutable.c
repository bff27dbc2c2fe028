#include "binding/mutable.h"

#include "binding/failure.h"

bool
bf_mutable_start(BfMutable *mutable, const BfFilter *filter)
{
	mutable->waiting = (BfHashTable){0};
	bf_draft_init(&mutable->draft);
	if (filter->layer_count > 0 && !bf_takes_adds(filter->settings.kind))
		return bf_built(BF_CANNOT_ADD);
	return bf_draft_resume(&mutable->draft, filter);
}

void
bf_mutable_release(BfMutable *mutable)
{
	bf_draft_release(&mutable->draft);
	bf_hash_table_clear(&mutable->waiting);
}

bool
bf_mutable_add(BfMutable *mutable, const uint64_t *hashes, size_t count)
{
	BfBuilder *builder = &mutable->draft.builder;
	uint64_t batch[BF_BATCH];

	/* The last result borrows from layers that are about to change. */
	bf_filter_clear(&mutable->draft.result);
	if (!bf_built(bf_builder_add(builder, memcpy(batch, hashes, count * sizeof(uint64_t)), count)))
		return false;
	if (builder->waiting.count == 0)
	{
		if (mutable->waiting.slots != NULL)
			bf_hash_table_clear(&mutable->waiting);
		return true;
	}
	if (!bf_hash_table_reserve(&mutable->waiting, count))
		return bf_built(BF_NO_MEMORY);
	for (size_t i = 0; i < count; i++)
	{
		if (!bf_filter_may_contain(&builder->filter, hashes[i], NULL))
			bf_hash_table_insert(&mutable->waiting, hashes[i]);
	}
	return true;
}
