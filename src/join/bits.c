#include "join/bits.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "core/memory.h"
#include "common/errors.h"

/* Fractions of the limit, which leave room for a second copy of the finished filter. */
#define KEYS_DIVISOR 4
#define BLOCKS_DIVISOR 2

#define FIRST_KEY_ROOM 128
#define MAX_KEY_ROOM ((size_t) 1 << 22)
#define MAX_SIZE ((size_t) 256 << 20)

/* Either of these passes about 0.5% of absent keys. */
#define MIN_BITS_A_KEY 12
#define MAX_FILL 0.48

/* An exact filter needs no hashing. It may take this many bits a key, or else 32 kB. */
#define MAX_EXACT_BITS_A_KEY 32
#define CHEAP_EXACT_BITS ((uint64) 1 << 18)

typedef struct FlatBits
{
	int32 varlena_header;
	uint64 lowest;
	uint64 span;
	uint64 data[FLEXIBLE_ARRAY_MEMBER];
} FlatBits;

static size_t
largest_size(const BfJoinBits *bits)
{
	return pg_prevpower2_64(Max(Min(bits->limit / BLOCKS_DIVISOR, MAX_SIZE), BF_BLOCK_BYTES));
}

static BfShape
shape_of_size(size_t size)
{
	return (BfShape){.bits = (uint32) (8 * size), .hashes = BF_BLOCK_WORDS};
}

static BfLayer *
layer_of_size(BfJoinBits *bits, size_t size)
{
	if (bits->filter.layer_count == 0)
	{
		bits->filter = bf_empty_filter(&bf_default_settings, bits->memory);
		bf_check(bf_append_new_layer(&bits->filter, shape_of_size(size)), &bits->filter);
	}
	return bits->filter.layers;
}

static void
insert_keys(BfJoinBits *bits, size_t size)
{
	BfLayer *layer = layer_of_size(bits, size);

	for (size_t start = 0; start < bits->key_count; start += BF_BATCH)
	{
		uint64_t hashes[BF_BATCH];
		size_t count = Min(bits->key_count - start, BF_BATCH);

		CHECK_FOR_INTERRUPTS();
		bf_kernels->hash_int64(bits->keys + start, count, hashes);
		bf_blocked_kind.insert(layer, hashes, count);
	}
	bits->key_count = 0;
}

void
bf_join_bits_init(BfJoinBits *bits, int filter_count)
{
	*bits = (BfJoinBits){
		.memory = AllocSetContextCreate(CurrentMemoryContext, "join filter", ALLOCSET_SMALL_SIZES),
		.limit = get_hash_memory_limit() / filter_count};
}

void
bf_join_bits_make_room(BfJoinBits *bits)
{
	size_t room = Max(2 * bits->key_room, FIRST_KEY_ROOM);

	if (bits->keys == NULL)
		bits->keys = MemoryContextAlloc(bits->memory, room * sizeof(int64));
	else if (bits->filter.layer_count == 0 && room <= MAX_KEY_ROOM &&
			 room * sizeof(int64) <= bits->limit / KEYS_DIVISOR)
		bits->keys = repalloc(bits->keys, room * sizeof(int64));
	else
	{
		insert_keys(bits, largest_size(bits));
		return;
	}
	bits->key_room = room;
}

BfBytes
bf_join_bits_export(BfJoinBits *bits, bool *are_blocks)
{
	*are_blocks = bits->filter.layer_count > 0;
	if (!*are_blocks)
		return (BfBytes){(const uint8 *) bits->keys, bits->key_count * sizeof(int64)};
	insert_keys(bits, 0);
	return (BfBytes){bits->filter.layers->data, bf_shape_bytes(bits->filter.layers->shape)};
}

void
bf_join_bits_import(BfJoinBits *bits, BfBytes bytes, bool are_blocks)
{
	if (!are_blocks)
	{
		for (size_t i = 0; i < bytes.size / sizeof(int64); i++)
			bf_join_bits_add(bits, ((const int64 *) bytes.data)[i]);
		return;
	}

	BfLayer *layer = layer_of_size(bits, largest_size(bits));

	/* Workers start with the leader's settings, which cannot change while they run. */
	if (bytes.size != bf_shape_bytes(layer->shape))
		elog(ERROR, "parts of a join filter differ in size");
	bf_fold_blocks(layer, bytes.data, bytes.size);
}

static bool
make_exact(BfJoinBits *bits)
{
	int64 lowest = PG_INT64_MAX;
	int64 highest = PG_INT64_MIN;

	if (bits->filter.layer_count > 0 || bits->key_count == 0)
		return false;
	for (size_t i = 0; i < bits->key_count; i++)
	{
		lowest = Min(lowest, bits->keys[i]);
		highest = Max(highest, bits->keys[i]);
	}

	uint64 width = (uint64) highest - (uint64) lowest;

	if (width >= Max(MAX_EXACT_BITS_A_KEY * bits->key_count, CHEAP_EXACT_BITS) ||
		width / 8 + 16 > largest_size(bits))
		return false;
	bits->lowest = lowest;
	bits->span = width + 1;
	bits->exact = MemoryContextAllocZero(bits->memory, bf_join_bits_size(bits));
	for (size_t i = 0; i < bits->key_count; i++)
	{
		uint64 bit = bits->keys[i] - bits->lowest;

		bits->exact[bit / 64] |= UINT64CONST(1) << bit % 64;
	}
	return true;
}

static void
make_blocks(BfJoinBits *bits)
{
	size_t wanted = Max(bits->key_count * MIN_BITS_A_KEY / 8, BF_BLOCK_BYTES);

	insert_keys(bits, Min(pg_nextpower2_64(wanted), largest_size(bits)));

	BfFilter roomy = bits->filter;
	BfBytes blocks = {roomy.layers->data, bf_shape_bytes(roomy.layers->shape)};
	double clear =
		1 - (double) bf_blocked_kind.measure(roomy.layers).set_bits / roomy.layers->shape.bits;
	size_t size = blocks.size;

	for (; size > BF_BLOCK_BYTES && 1 - clear * clear <= MAX_FILL; size /= 2)
		clear *= clear;
	if (size == blocks.size)
		return;
	bits->filter.layer_count = 0;
	bf_fold_blocks(layer_of_size(bits, size), blocks.data, blocks.size);
	bf_filter_clear(&roomy);
}

void
bf_join_bits_finish(BfJoinBits *bits)
{
	if (!make_exact(bits))
		make_blocks(bits);
	bf_release(bits->keys);
	bits->keys = NULL;
	bits->key_count = bits->key_room = 0;
}

/* An exact filter has one bit past its span, always clear, which stands for all other numbers. */
size_t
bf_join_bits_size(const BfJoinBits *bits)
{
	return bits->span > 0 ? (bits->span / 64 + 1) * sizeof(uint64)
						  : bf_shape_bytes(bits->filter.layers->shape);
}

void
bf_join_bits_probe(const BfJoinBits *bits, const int64_t *keys, int count, bool *maybe_present)
{
	const uint64 *exact = bits->exact;
	uint64 lowest = bits->lowest;
	uint64 span = bits->span;

	if (exact == NULL)
	{
		bf_filter_probe_int64(&bits->filter, keys, count, maybe_present);
		return;
	}
	for (int i = 0; i < count; i++)
	{
		uint64 bit = Min(keys[i] - lowest, span);

		maybe_present[i] = exact[bit / 64] >> bit % 64 & 1;
	}
}

bytea *
bf_join_bits_flatten(const BfJoinBits *bits)
{
	size_t size = bf_join_bits_size(bits);
	FlatBits *flat = palloc(offsetof(FlatBits, data) + size);

	memset(flat, 0, offsetof(FlatBits, data));
	SET_VARSIZE(flat, offsetof(FlatBits, data) + size);
	flat->lowest = bits->lowest;
	flat->span = bits->span;
	memcpy(flat->data, bits->span > 0 ? (void *) bits->exact : bits->filter.layers->data, size);
	return (bytea *) flat;
}

const BfJoinBits *
bf_join_bits_view(Datum value)
{
	FlatBits *flat = (FlatBits *) DatumGetByteaP(value);
	BfJoinBits *view = palloc(sizeof(BfJoinBits));
	BfLayer layer = {.shape = shape_of_size(VARSIZE(flat) - offsetof(FlatBits, data)),
					 .data = (uint8 *) flat->data};

	Assert((uintptr_t) flat == MAXALIGN(flat));
	*view = (BfJoinBits){.filter = bf_empty_filter(&bf_default_settings, CurrentMemoryContext),
						 .lowest = flat->lowest,
						 .span = flat->span};
	if (flat->span > 0)
		view->exact = flat->data;
	else
		bf_check(bf_append_borrowed_layer(&view->filter, &layer), &view->filter);
	return view;
}

void
bf_join_bits_clear(BfJoinBits *bits)
{
	MemoryContextReset(bits->memory);
	*bits = (BfJoinBits){
		.memory = bits->memory, .limit = bits->limit, .generation = bits->generation + 1};
}
