#include "functions/accumulator.h"

#include "common/errors.h"
#include "functions/part_quota.h"

#define FIRST_STAGED_ROOM 16

static void
check(BfAccumulator *accum, BfStatus status)
{
	bf_check(status, &accum->builder.filter);
}

void
bf_accumulator_start(BfAccumulator *accum, const BfFilter *filter, uint32 parts)
{
	Assert(parts >= 1);
	*accum = (BfAccumulator){0};
	bf_builder_start(&accum->builder, filter, bf_part_quota(parts));
}

void
bf_accumulator_meet_first_key(BfAccumulator *accum, BfSqlType type, Datum key)
{
	BfFilter *filter = &accum->builder.filter;

	if (filter->settings.key_type.size == 0)
	{
		filter->settings.key_type = bf_key_type_of(type, &key);
		bf_keep_settings(&filter->settings, filter->arena);
	}
	accum->hasher = bf_hasher(&filter->settings, type);
}

void
bf_accumulator_add_batch(BfAccumulator *accum, uint64_t *staged, size_t count)
{
	Assert(bf_accumulator_has_met_key(accum));
	if (bf_stages_integers(&accum->hasher))
	{
		check(accum, bf_builder_add_int64(&accum->builder, (const int64_t *) staged, count));
		return;
	}
	for (size_t start = 0; start < count; start += BF_BATCH)
		check(accum, bf_builder_add(&accum->builder, staged + start, Min(count - start, BF_BATCH)));
}

void
bf_accumulator_flush(BfAccumulator *accum)
{
	size_t count = accum->staged_count;

	if (count == 0)
		return;
	accum->staged_count = 0;
	bf_accumulator_add_batch(accum, accum->staged, count);
}

/* The buffer starts small, since most groups of a grouped aggregate are. */
uint64_t *
bf_accumulator_make_room(BfAccumulator *accum, size_t count, size_t batch_size)
{
	Assert(count > 0 && batch_size + count <= PG_UINT16_MAX);
	if (accum->staged_count >= batch_size)
		bf_accumulator_flush(accum);

	size_t needed = accum->staged_count + count;

	if (needed > accum->staged_room)
	{
		size_t doubled = Max(2 * (size_t) accum->staged_room, FIRST_STAGED_ROOM);
		size_t room = Max(needed, Min(doubled, batch_size));

		accum->staged = accum->staged == NULL
							? MemoryContextAlloc(accum->builder.filter.arena, room * sizeof(uint64))
							: repalloc(accum->staged, room * sizeof(uint64));
		accum->staged_room = (uint16) room;
	}
	return accum->staged + accum->staged_count;
}

Datum
bf_accumulator_result(BfAccumulator *accum)
{
	BfFilter result;

	bf_accumulator_flush(accum);
	bf_check(bf_builder_finish(&accum->builder, CurrentMemoryContext, &result), &result);
	Assert(result.layer_count == 0 || result.settings.key_type.size > 0);

	Datum datum = bf_result_to_datum(&result);

	bf_filter_clear(&result);
	return datum;
}
