#include "binding/mutable.h"

#include "binding/failure.h"

void
bf_mutable_init(BfMutable *mutable)
{
	mutable->waiting = (BfHashTable){0};
	mutable->failure = BF_OK;
	bf_draft_init(&mutable->draft);
}

bool
bf_mutable_start(BfMutable *mutable, const BfFilter *filter)
{
	bf_mutable_init(mutable);
	if (filter->layer_count > 0 && !bf_takes_adds(filter->settings.kind))
		return bf_check_status(BF_CANNOT_ADD);
	return bf_draft_resume(&mutable->draft, filter);
}

void
bf_mutable_release(BfMutable *mutable)
{
	bf_draft_release(&mutable->draft);
	bf_hash_table_clear(&mutable->waiting);
}

static bool
has_dense_layer_to_fill(const BfFilter *filter)
{
	return filter->layer_count > 0 && bf_sparse_layer(filter) == NULL;
}

/*
 * A cuckoo layer searches thousands of buckets before it refuses a key. The builder pays that once
 * for a batch, but single adds would each pay it. So once the layer has refused a key, a single new
 * key goes straight to the waiting set. The builder is still called, to grow when that is due.
 */
static BfStatus
give_to_builder(BfBuilder *builder, const uint64_t *hashes, size_t count)
{
	const BfFilter *filter = &builder->filter;
	uint64_t batch[BF_BATCH];

	memcpy(batch, hashes, count * sizeof(uint64_t));
	if (count == 1 && builder->waiting.count > 0 && bf_copies_take_room(filter->settings.kind) &&
		has_dense_layer_to_fill(filter) && !bf_filter_may_contain(filter, hashes[0], NULL))
	{
		BF_TRY(bf_hash_set_add(&builder->waiting, batch, count));
		count = 0;
	}
	return bf_builder_add(builder, batch, count);
}

static BfStatus
add_batch(BfMutable *mutable, const uint64_t *hashes, size_t count)
{
	BfBuilder *builder = &mutable->draft.builder;

	/* If opening the first dense layer fails, the builder may lose the hashes that were waiting. */
	bool may_drop = builder->waiting.count > 0 && !has_dense_layer_to_fill(&builder->filter);
	BfStatus status = give_to_builder(builder, hashes, count);

	if (status != BF_OK)
		return may_drop ? (mutable->failure = status) : status;
	if (builder->waiting.count == 0)
	{
		if (mutable->waiting.slots != NULL)
			bf_hash_table_clear(&mutable->waiting);
		return BF_OK;
	}
	if (!bf_hash_table_reserve(&mutable->waiting, count))
		return BF_NO_MEMORY;
	for (size_t i = 0; i < count; i++)
	{
		if (!bf_filter_may_contain(&builder->filter, hashes[i], NULL))
			bf_hash_table_insert(&mutable->waiting, hashes[i]);
	}
	return BF_OK;
}

/*
 * Under on_full "error", the builder would let too many hashes wait, and then refuse them all at
 * once. So we put them into a layer when they reach the capacity. From then on, the one add that
 * finds the filter full fails, and the keys before it are kept.
 */
static bool
must_fill_layer_within(const BfMutable *mutable, size_t more)
{
	const BfBuilder *builder = &mutable->draft.builder;
	const BfSettings *settings = &builder->filter.settings;
	const BfLayer *sparse = bf_sparse_layer(&builder->filter);
	size_t held =
		bf_copies_take_room(settings->kind) ? builder->waiting.count : mutable->waiting.count;

	return settings->on_full == BF_ON_FULL_ERROR && settings->capacity > 0 &&
		   bf_takes_adds(settings->kind) && !has_dense_layer_to_fill(&builder->filter) &&
		   held + (sparse != NULL ? sparse->hash_count : 0) + more > settings->capacity;
}

static BfStatus
fill_layer(BfMutable *mutable)
{
	BfBuilder *builder = &mutable->draft.builder;
	BfFilter filled;
	BfStatus status = bf_builder_finish(builder, NULL, &filled);

	if (status == BF_OK)
		status = bf_make_dense(&filled);
	if (status == BF_OK)
		status = bf_own_all_layers(&filled);
	if (status != BF_OK)
	{
		bf_filter_clear(&filled);
		return status;
	}
	bf_builder_clear(builder);
	bf_builder_start(builder, &filled, BF_NO_QUOTA);
	return BF_OK;
}

static BfStatus
add(BfMutable *mutable, const uint64_t *hashes, size_t count)
{
	BF_TRY(mutable->failure);
	if (!must_fill_layer_within(mutable, count))
		return add_batch(mutable, hashes, count);
	for (size_t i = 0; i < count; i++)
	{
		if (must_fill_layer_within(mutable, 1))
			BF_TRY(fill_layer(mutable));
		BF_TRY(add_batch(mutable, &hashes[i], 1));
	}
	return BF_OK;
}

bool
bf_mutable_add(BfMutable *mutable, const uint64_t *hashes, size_t count)
{
	/* The last result borrows from layers that are about to change. */
	if (mutable->draft.result.layers != NULL)
		bf_filter_clear(&mutable->draft.result);
	return bf_check_status(add(mutable, hashes, count));
}

void
bf_mutable_probe(const BfMutable *mutable, const uint64_t *hashes, size_t count, bool *answers)
{
	bf_filter_probe(&mutable->draft.builder.filter, hashes, count, answers);
	for (size_t i = 0; mutable->waiting.slots != NULL && i < count; i++)
		answers[i] = answers[i] || bf_hash_table_contains(&mutable->waiting, hashes[i]);
}

bool
bf_mutable_finish(BfMutable *mutable)
{
	return bf_check_status(mutable->failure) && bf_draft_finish(&mutable->draft);
}
