#include "functions/build.h"

#include "common/errors.h"

#define FIRST_STAGED_ROOM 16

static void
check(BfBuild *build, BfStatus status)
{
	bf_check(status, &build->builder.filter);
}

void
bf_build_start(BfBuild *build, const BfFilter *filter, uint32 parts)
{
	Assert(parts >= 1);
	*build = (BfBuild){0};
	bf_builder_start(&build->builder, filter, parts);
}

void
bf_build_meet_first_key(BfBuild *build, BfSqlType type, Datum key)
{
	BfFilter *filter = &build->builder.filter;

	if (filter->settings.key_type.size == 0)
	{
		filter->settings.key_type = bf_key_type_of(type, &key);
		bf_keep_settings(&filter->settings, filter->arena);
	}
	build->hasher = bf_hasher(&filter->settings, type);
}

void
bf_build_add_batch(BfBuild *build, uint64_t *staged, size_t count)
{
	Assert(bf_build_has_met_key(build));
	if (bf_stages_integers(&build->hasher))
	{
		check(build, bf_builder_add_int64(&build->builder, (const int64_t *) staged, count));
		return;
	}
	for (size_t start = 0; start < count; start += BF_BATCH)
		check(build, bf_builder_add(&build->builder, staged + start, Min(count - start, BF_BATCH)));
}

void
bf_build_flush(BfBuild *build)
{
	size_t count = build->staged_count;

	if (count == 0)
		return;
	build->staged_count = 0;
	bf_build_add_batch(build, build->staged, count);
}

/* The buffer starts small, since most groups of a grouped aggregate are. */
uint64_t *
bf_build_make_room(BfBuild *build, size_t count, size_t batch_size)
{
	Assert(count > 0 && batch_size + count <= PG_UINT16_MAX);
	if (build->staged_count >= batch_size)
		bf_build_flush(build);

	size_t needed = build->staged_count + count;

	if (needed > build->staged_room)
	{
		size_t doubled = Max(2 * (size_t) build->staged_room, FIRST_STAGED_ROOM);
		size_t room = Max(needed, Min(doubled, batch_size));

		build->staged = build->staged == NULL
							? MemoryContextAlloc(build->builder.filter.arena, room * sizeof(uint64))
							: repalloc(build->staged, room * sizeof(uint64));
		build->staged_room = (uint16) room;
	}
	return build->staged + build->staged_count;
}

Datum
bf_build_result(BfBuild *build)
{
	BfFilter result;

	bf_build_flush(build);
	bf_check(bf_builder_finish(&build->builder, CurrentMemoryContext, &result), &result);
	Assert(result.layer_count == 0 || result.settings.key_type.size > 0);

	Datum datum = bf_filter_to_datum(&result);

	bf_filter_clear(&result);
	return datum;
}
