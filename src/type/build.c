#include "type/build.h"

#include "access/parallel.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "utils/memutils.h"

#include "core/format.h"
#include "core/memory.h"
#include "type/errors.h"

#define FIRST_STAGED_ROOM 16

static void
check(BfBuild *build, BfStatus status)
{
	bf_check(status, &build->builder.filter);
}

void
bf_build_start(BfBuild *build, const BfFilter *filter, uint32 parts)
{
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
	if (bf_stages_integers(&build->hasher))
	{
		check(build, bf_builder_add_int64(&build->builder, (const int64_t *) staged, count));
		return;
	}
	for (size_t start = 0; start < count; start += BF_BATCH)
		check(build, bf_builder_add(&build->builder, staged + start, Min(count - start, BF_BATCH)));
}

static void
flush(BfBuild *build)
{
	size_t count = build->staged_count;

	if (count == 0)
		return;
	build->staged_count = 0;
	bf_build_add_batch(build, build->staged, count);
}

/* The buffer starts small, since most groups of a grouped aggregate are. */
void
bf_build_make_room(BfBuild *build)
{
	if (build->staged_room == BF_BATCH)
	{
		flush(build);
		return;
	}

	uint16 room = Max(2 * build->staged_room, FIRST_STAGED_ROOM);

	build->staged = build->staged == NULL
						? MemoryContextAlloc(build->builder.filter.arena, room * sizeof(uint64))
						: repalloc(build->staged, room * sizeof(uint64));
	build->staged_room = room;
}

Datum
bf_build_result(BfBuild *build)
{
	BfFilter result;

	flush(build);
	bf_check(bf_builder_finish(&build->builder, CurrentMemoryContext, &result), &result);
	if (result.layer_count == 0)
		result.settings = bf_default_settings;

	Datum datum = bf_filter_to_datum(&result);

	bf_filter_clear(&result);
	return datum;
}

static BfStatus
write_hashes(void *context, const uint64_t *hashes, size_t count)
{
	char **cursor = context;

	memcpy(*cursor, hashes, count * sizeof(uint64));
	*cursor += count * sizeof(uint64);
	return BF_OK;
}

/*
 * The filter's size in 4 bytes, the filter, then the waiting hashes in this machine's byte order.
 */
bytea *
bf_build_serialize(BfBuild *build)
{
	BfBuilder *builder = &build->builder;

	flush(build);
	if (builder->waiting.count > BF_MAX_COLLECTED)
		check(build, bf_hash_set_dedupe(&builder->waiting));

	size_t filter_size = bf_written_size(&builder->filter);
	bytea *serialized = bf_new_varlena(4 + filter_size + builder->waiting.count * sizeof(uint64));
	char *cursor = VARDATA(serialized) + 4 + filter_size;

	bf_store32(VARDATA(serialized), (uint32) filter_size);
	bf_write(&builder->filter, (uint8 *) VARDATA(serialized) + 4);
	check(build, bf_hash_set_visit(&builder->waiting, write_hashes, &cursor));
	return serialized;
}

BfPart
bf_open_part(bytea *serialized)
{
	BfBytes bytes = bf_varlena_bytes(serialized);
	BfBytes filter = {bytes.data + 4, bf_load32(bytes.data)};
	BfPart part = {.hashes = {filter.data + filter.size, bytes.size - 4 - filter.size}};

	bf_check(bf_read(filter, CurrentMemoryContext, &part.filter), &part.filter);
	return part;
}

void
bf_build_merge(BfBuild *build, BfPart *part)
{
	BfFilter *filter = &build->builder.filter;
	BfBytes key_type = part->filter.settings.key_type;

	if (filter->settings.key_type.size == 0)
	{
		filter->settings.key_type = key_type;
		bf_keep_settings(&filter->settings, filter->arena);
	}
	else if (key_type.size > 0 && !bf_same_bytes(key_type, filter->settings.key_type))
		bf_check_pair(BF_UNLIKE_KEY_TYPES, "unite", filter, &part->filter);

	check(build, bf_builder_merge_layers(&build->builder, &part->filter));
	for (size_t done = 0, size; done < part->hashes.size; done += size)
	{
		uint64_t hashes[BF_BATCH];

		CHECK_FOR_INTERRUPTS();
		size = Min(part->hashes.size - done, sizeof(hashes));
		memcpy(hashes, part->hashes.data + done, size);
		check(build, bf_builder_merge_hashes(&build->builder, hashes, size / sizeof(uint64)));
	}
}

uint32
bf_max_parts(int relations)
{
	uint32 processes = Max(max_parallel_workers_per_gather + 1, 3);

	/* A cached plan can have more workers than the setting now allows. They take ever less. */
	if (ParallelWorkerNumber + 1 >= (int) processes)
		processes = 2 * (ParallelWorkerNumber + 1) * (ParallelWorkerNumber + 1);
	return enable_partitionwise_aggregate ? processes * Max(relations, 1) : processes;
}
