#include "values.h"

#include <stdlib.h>

#include "check.h"
#include "core/format.h"
#include "core/key_type.h"
#include "core/overlap.h"
#include "core/patch.h"
#include "core/unite.h"
#include "functions/part_quota.h"
#include "host.h"

BfSettings
settings_for(uint64_t capacity, double fpr, BfOnFull on_full)
{
	static const uint8_t number = BF_KEY_NUMBER;

	return (BfSettings){.kind = &bf_blocked_kind,
						.on_full = on_full,
						.fpr = fpr,
						.capacity = capacity,
						.key_type = {&number, 1}};
}

BfSettings
settings_of_kind(const BfKind *kind, uint64_t capacity, double fpr)
{
	BfSettings settings = settings_for(capacity, fpr, BF_ON_FULL_GROW);

	settings.kind = kind;
	return settings;
}

BfBytes
write_value(const BfFilter *filter)
{
	size_t size = bf_written_size(filter);
	uint8_t *bytes = allocate(size);

	bf_write(filter, bytes);
	return (BfBytes){bytes, size};
}

BfBytes
empty_value(BfSettings settings)
{
	BfFilter filter = bf_empty_filter(&settings, NULL);

	return write_value(&filter);
}

BfBytes
value_of(BfSettings settings, Keys keys)
{
	BfBytes value = empty_value(settings);

	CHECK_OK(add_keys(&value, keys));
	return value;
}

void
free_value(BfBytes value)
{
	free((void *) value.data);
}

/* The filter may borrow from the value that it replaces. */
static void
replace_value(BfBytes *value, const BfFilter *filter)
{
	BfBytes written = write_value(filter);

	free_value(*value);
	*value = written;
}

BfStatus
feed(BfBuilder *builder, Keys keys)
{
	uint64_t hashes[BF_BATCH];

	while (keys.count > 0)
		BF_TRY(bf_builder_add(builder, hashes, take_hashes(&keys, hashes)));
	return BF_OK;
}

BfStatus
finish(BfBuilder *builder, BfBytes *value)
{
	BfFilter result;
	BfStatus status = bf_builder_finish(builder, NULL, &result);

	if (status == BF_OK)
		replace_value(value, &result);
	bf_filter_clear(&result);
	return status;
}

BfStatus
add_keys(BfBytes *value, Keys keys)
{
	return add_runs(value, &keys, 1);
}

BfStatus
add_runs(BfBytes *value, const Keys *runs, size_t count)
{
	BfFilter filter;
	BfBuilder builder;

	BF_TRY(bf_validate(*value, NULL, &filter));
	bf_builder_start(&builder, &filter, BF_NO_QUOTA);

	BfStatus status = BF_OK;

	for (size_t i = 0; i < count && status == BF_OK; i++)
		status = feed(&builder, runs[i]);
	if (status == BF_OK)
		status = finish(&builder, value);
	bf_builder_clear(&builder);
	return status;
}

BfStatus
remove_keys(BfBytes *value, Keys keys)
{
	BfFilter filter;
	BfStatus status = bf_validate(*value, NULL, &filter);
	uint64_t hashes[BF_BATCH];

	while (keys.count > 0 && status == BF_OK)
		status = bf_filter_remove(&filter, hashes, take_hashes(&keys, hashes));
	if (status == BF_OK)
		replace_value(value, &filter);
	bf_filter_clear(&filter);
	return status;
}

static BfStatus
combine(BfStatus (*operation)(BfFilter *, BfFilter *), BfBytes *value, BfBytes other)
{
	BfFilter into;
	BfFilter from = {0};
	BfStatus status = bf_validate(*value, NULL, &into);

	if (status == BF_OK)
		status = bf_validate(other, NULL, &from);
	if (status == BF_OK)
		status = operation(&into, &from);
	if (status == BF_OK)
		replace_value(value, &into);
	bf_filter_clear(&into);
	bf_filter_clear(&from);
	return status;
}

BfStatus
unite_values(BfBytes *value, BfBytes other)
{
	return combine(bf_unite, value, other);
}

BfStatus
intersect_values(BfBytes *value, BfBytes other)
{
	return combine(bf_intersect_with, value, other);
}

BfStatus
make_value_dense(BfBytes *value)
{
	BfFilter filter;
	BfStatus status = bf_validate(*value, NULL, &filter);

	if (status == BF_OK)
		status = bf_make_dense(&filter);
	if (status == BF_OK)
		replace_value(value, &filter);
	bf_filter_clear(&filter);
	return status;
}

size_t
check_patch_between(BfBytes old_value, BfBytes new_value)
{
	uint8_t *bytes = allocate(new_value.size + BF_PATCH_OVERHEAD);
	uint8_t *patched = allocate(new_value.size);
	BfBytes patch = {bytes, 0};
	size_t size;

	CHECK_OK(bf_make_patch(old_value, new_value, NULL, bytes, &patch.size));
	CHECK(patch.size <= new_value.size + BF_PATCH_OVERHEAD);
	CHECK_OK(bf_check_patch(old_value, patch, &size));
	CHECK(size == new_value.size);
	CHECK_OK(bf_apply_patch(old_value, patch, NULL, patched));
	CHECK(bf_same_bytes((BfBytes){patched, size}, new_value));
	free(bytes);
	free(patched);
	return patch.size;
}

static BfStatus
merge_hashes(void *leader, const uint64_t *hashes, size_t count)
{
	uint64_t batch[BF_BATCH];

	return bf_builder_merge_hashes(leader, memcpy(batch, hashes, count * sizeof(uint64_t)), count);
}

/* The layers travel as bytes, which are gone before the next part comes. */
static BfStatus
hand_over(BfBuilder *leader, const BfBuilder *part)
{
	BfBytes sent = write_value(&part->filter);
	BfFilter received;
	BfStatus status = bf_read(sent, NULL, &received);

	if (status == BF_OK)
		status = bf_builder_merge_layers(leader, &received);
	bf_filter_clear(&received);
	free_value(sent);
	return status == BF_OK ? bf_hash_set_visit(&part->waiting, merge_hashes, leader) : status;
}

BfStatus
build_in_parts(BfBytes *value, Parts *parts)
{
	BfFilter empty = open_value(*value);
	BfBuilder leader;
	BfStatus status = BF_OK;

	CHECK(empty.layer_count == 0);
	bf_builder_start(&leader, &empty, BF_NO_QUOTA);
	for (size_t i = 0; i < parts->count && status == BF_OK; i++)
	{
		BfBuilder part;

		bf_builder_start(&part, &empty, bf_part_quota(parts->declared));
		status = feed(&part, parts->keys[i]);
		if (status == BF_OK)
			status = hand_over(&leader, &part);
		parts->most_layers = BF_MAX(parts->most_layers, part.filter.layer_count);
		bf_builder_clear(&part);
	}
	if (status == BF_OK)
		status = finish(&leader, value);
	bf_builder_clear(&leader);
	return status;
}

BfFilter
open_value(BfBytes value)
{
	BfFilter filter;

	CHECK_OK(bf_validate(value, NULL, &filter));
	return filter;
}

BfSettings
settings_of(BfBytes value)
{
	BfFilter filter = open_value(value);

	bf_filter_clear(&filter);
	return filter.settings;
}

double
rate_of(BfBytes value)
{
	BfFilter filter = open_value(value);
	double rate = bf_filter_rate(&filter);

	bf_filter_clear(&filter);
	return rate;
}

uint32_t
layers_of(BfBytes value)
{
	BfFilter filter = open_value(value);
	uint32_t layers = filter.layer_count;

	bf_filter_clear(&filter);
	return layers;
}

bool
is_sparse(BfBytes value)
{
	BfFilter filter = open_value(value);
	bool sparse = bf_sparse_layer(&filter) != NULL;

	bf_filter_clear(&filter);
	return sparse;
}

uint64_t
count_passing(BfBytes value, Keys keys)
{
	BfFilter filter = open_value(value);
	uint64_t passing = 0;

	while (keys.count > 0)
	{
		uint64_t hashes[BF_BATCH];
		bool passes[BF_BATCH];
		size_t count = take_hashes(&keys, hashes);

		bf_filter_probe(&filter, hashes, count, passes);
		for (size_t i = 0; i < count; i++)
			passing += passes[i];
	}
	bf_filter_clear(&filter);
	return passing;
}
