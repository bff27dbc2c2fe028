#include "functions/parts.h"

#include "access/parallel.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "utils/memutils.h"

#include "core/format.h"
#include "core/memory.h"
#include "common/errors.h"

/*
 * A part is sent in pieces of half the size of a worker's tuple queue. The server copies each tuple
 * twice on its way to the leader, and for one large tuple both copies would touch fresh memory.
 */
#define PIECE_SIZE ((size_t) 32 << 10)

/* Stands before the bytes of a part, or of each piece: the filter, then the waiting hashes. */
typedef struct Label
{
	int32 worker;
	uint32 filter_size;
	uint32 size; /* of the whole part */
	BfUnionLimit union_limit;
} Label;

/* A part of which some pieces have come. */
typedef struct Arrival
{
	Label label;
	MemoryContext memory;
	uint8 *bytes;
	size_t received;
} Arrival;

static bytea *
new_labelled(Label label, size_t size, char **bytes)
{
	bytea *value = bf_new_varlena(sizeof(Label) + size);

	memcpy(VARDATA(value), &label, sizeof(Label));
	*bytes = VARDATA(value) + sizeof(Label);
	return value;
}

static BfBytes
read_labelled(bytea *value, Label *label)
{
	BfBytes bytes = bf_varlena_bytes(value);

	Assert(bytes.size >= sizeof(Label));
	memcpy(label, bytes.data, sizeof(Label));
	return (BfBytes){bytes.data + sizeof(Label), bytes.size - sizeof(Label)};
}

static BfStatus
write_hashes(void *context, const uint64_t *hashes, size_t count)
{
	char **cursor = context;
	char *start = *cursor;

	for (size_t i = 0; i < count; i++)
		bf_store64(start + i * sizeof(uint64), hashes[i]);
	*cursor += count * sizeof(uint64);
	return BF_OK;
}

bytea *
bf_serialize_builder(BfBuilder *builder, size_t header_size)
{
	if (builder->waiting.count > BF_MAX_COLLECTED)
		bf_check(bf_hash_set_dedupe(&builder->waiting), &builder->filter);

	size_t filter_size = bf_written_size(&builder->filter);
	bytea *part =
		bf_new_varlena(header_size + filter_size + builder->waiting.count * sizeof(uint64));
	char *cursor = VARDATA(part) + header_size;

	bf_write(&builder->filter, (uint8 *) cursor);
	cursor += filter_size;
	bf_check(bf_hash_set_visit(&builder->waiting, write_hashes, &cursor), &builder->filter);
	Assert(cursor == (char *) part + VARSIZE(part));
	return part;
}

bytea *
bf_serialize_part(BfBuilder *builder, BfUnionLimit union_limit)
{
	bytea *part = bf_serialize_builder(builder, sizeof(Label));
	Label label = {ParallelWorkerNumber, bf_written_size(&builder->filter),
				   VARSIZE(part) - VARHDRSZ - sizeof(Label), union_limit};

	memcpy(VARDATA(part), &label, sizeof(Label));
	return part;
}

bytea *
bf_accumulator_serialize(BfAccumulator *accum)
{
	bf_accumulator_flush(accum);
	return bf_serialize_part(&accum->builder, (BfUnionLimit){0});
}

bytea *
bf_next_piece(bytea *part, size_t *sent)
{
	Label label;
	BfBytes whole = read_labelled(part, &label);
	size_t size = Min(whole.size - *sent, PIECE_SIZE);
	char *bytes;

	if (size == 0)
		return NULL;

	bytea *piece = new_labelled(label, size, &bytes);

	memcpy(bytes, whole.data + *sent, size);
	*sent += size;
	return piece;
}

static Arrival *
find_arrival(List **arrivals, Label label, MemoryContext context)
{
	ListCell *cell;

	foreach(cell, *arrivals)
	{
		if (((Arrival *) lfirst(cell))->label.worker == label.worker)
			return lfirst(cell);
	}

	MemoryContext caller = MemoryContextSwitchTo(context);
	MemoryContext memory = AllocSetContextCreate(context, "bloomfilter part", ALLOCSET_SMALL_SIZES);
	Arrival *arrival = MemoryContextAlloc(memory, sizeof(Arrival));
	void *allocation;

	*arrival = (Arrival){label, memory, bf_alloc_table(memory, label.size, &allocation), 0};
	*arrivals = lappend(*arrivals, arrival);
	MemoryContextSwitchTo(caller);
	return arrival;
}

BfPart *
bf_receive_part(bytea *piece, List **arrivals, MemoryContext context)
{
	Label label;
	BfBytes bytes = read_labelled(piece, &label);

	if (bytes.size < label.size)
	{
		Arrival *arrival = find_arrival(arrivals, label, context);

		/* A worker sends the pieces of one part in order, before any of its next. */
		Assert(arrival->label.size == label.size && arrival->received + bytes.size <= label.size);
		memcpy(arrival->bytes + arrival->received, bytes.data, bytes.size);
		arrival->received += bytes.size;
		if (arrival->received < label.size)
			return NULL;
		*arrivals = list_delete_ptr(*arrivals, arrival);
		MemoryContextSetParent(arrival->memory, CurrentMemoryContext);
		bytes.data = arrival->bytes;
	}

	BfPart *part = palloc(sizeof(BfPart));
	BfBytes filter = {bytes.data, label.filter_size};

	part->union_limit = label.union_limit;
	part->hashes = (BfBytes){filter.data + filter.size, label.size - filter.size};
	Assert(label.filter_size <= label.size && part->hashes.size % sizeof(uint64) == 0);
	bf_check(bf_read(filter, CurrentMemoryContext, &part->filter), &part->filter);
	return part;
}

void
bf_accumulator_merge(BfAccumulator *accum, BfPart *part)
{
	BfFilter *filter = &accum->builder.filter;
	BfBytes key_type = part->filter.settings.key_type;

	if (!bf_same_but_for_key_type(&filter->settings, &part->filter.settings))
		bf_refuse_varying_settings("bf_agg");
	if (filter->settings.key_type.size == 0)
	{
		filter->settings.key_type = key_type;
		bf_keep_settings(&filter->settings, filter->arena);
	}
	else if (key_type.size > 0 && !bf_same_bytes(key_type, filter->settings.key_type))
		bf_check_pair(BF_UNLIKE_KEY_TYPES, "unite", filter, &part->filter);

	bf_check(bf_builder_merge_layers(&accum->builder, &part->filter), filter);
	bf_merge_part_hashes(&accum->builder, part);
}

void
bf_merge_part_hashes(BfBuilder *builder, const BfPart *part)
{
	for (size_t done = 0, size; done < part->hashes.size; done += size)
	{
		uint64_t hashes[BF_BATCH];

		CHECK_FOR_INTERRUPTS();
		size = Min(part->hashes.size - done, sizeof(hashes));
		for (size_t i = 0; i < size / sizeof(uint64); i++)
			hashes[i] = bf_load64(part->hashes.data + done + i * sizeof(uint64));
		bf_check(bf_builder_merge_hashes(builder, hashes, size / sizeof(uint64)), &builder->filter);
	}
}

uint32
bf_max_parts(int relations)
{
	uint32 processes = Max(max_parallel_workers_per_gather + 1, 3);

	/*
	 * A cached plan can have more workers than the setting now allows. Those take quotas that
	 * shrink with the square of their number, so that the sum of all stays bounded.
	 */
	if (ParallelWorkerNumber + 1 >= (int) processes)
		processes = 2 * (ParallelWorkerNumber + 1) * (ParallelWorkerNumber + 1);
	return enable_partitionwise_aggregate ? processes * Max(relations, 1) : processes;
}
