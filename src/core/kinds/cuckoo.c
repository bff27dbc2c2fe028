/*
 * The cuckoo filter (Fan, Andersen, Kaminsky and Mitzenmacher, 2014). A key is a fingerprint in one
 * of two buckets of four slots. `hashes` is the fingerprint's width, and 0 marks a free slot.
 *
 * A key has one bucket in each half of the table. Its left bucket and fingerprint, together its
 * entry, can be told from either place, and rise with its hash. So a table that is filled in order
 * of entries has the same bytes whether they came from hashes or from other tables.
 */
#include <math.h>

#include "core/kinds/cuckoo_table.h"
#include "core/kinds/lagged.h"
#include "core/memory.h"

#define MAX_COPIES (2 * SLOTS)
#define BUCKETS_BETWEEN_POLLS (1U << 18)

/* A sample for copies is a sixteenth of each half of the table, within these numbers of buckets. */
#define MIN_SAMPLE 1024
#define MAX_SAMPLE 4096

/* With fewer fingerprints, a large table would have nine keys with one entry. */
#define MIN_WIDTH 7

/* Entries must fit 64 bits, as the hashes that they come from do. */
static bool
is_valid_shape(BfShape shape)
{
	uint32_t width = shape.hashes;

	return width >= MIN_WIDTH && width <= BF_MAX_FIELD_BITS && shape.variant == 0 &&
		   shape.bits > 0 && shape.bits % (2 * SLOTS * width) == 0 &&
		   shape.bits / (2 * SLOTS * width) <= UINT64_C(1) << (64 - width);
}

/*
 * The width keeps even a full table within its budget. A large table is planned 94% full. A small
 * one needs more slack: at 95%, 7.6% of builds of 15 keys fail.
 */
static bool
plan(uint64_t keys, double fpr, double budget, BfShape *shape)
{
	BfDemand demand = {.keys = keys, .budget = budget};
	uint64_t half = (uint64_t) (((double) keys / 0.94 + 3 * sqrt((double) keys)) / (2 * SLOTS)) + 3;
	uint32_t width = MIN_WIDTH;

	(void) fpr;
	while (width <= BF_MAX_FIELD_BITS &&
		   !bf_is_within_budget(&demand, 2 * SLOTS / (double) bf_low_bits(width)))
		width++;
	*shape = (BfShape){.bits = (uint32_t) (half * 2 * SLOTS * width), .hashes = width};
	return half * width <= BF_MAX_BYTES && is_valid_shape(*shape);
}

static inline uint32_t
count_entry(const Table *table, Entry entry)
{
	return count_in_bucket(table, entry.left, entry.fingerprint) +
		   count_in_bucket(table, entry.right, entry.fingerprint);
}

static uint32_t
count_copies(const BfLayer *layer, uint64_t hash, BfSource *source)
{
	Table table = table_of(layer);
	Entry entry = entry_of(&table, hash);
	uint32_t copies = 0;

	for (int side = 0; side < 2; side++)
	{
		uint32_t start = bit_of(&table, side == 0 ? entry.left : entry.right, 0);
		size_t size = (start % 8 + (SLOTS - 1) * table.width) / 8 + sizeof(uint64_t);

		copies += count_slots(&table, bf_layer_read(layer, source, start / 8, size), start % 8,
							  entry.fingerprint);
	}
	return copies;
}

/* Both buckets are read at once, so that no branch waits for memory. */
static inline bool
has_entry(const Table *table, Entry entry)
{
	bool on_left = has(table, entry.left, entry.fingerprint);
	bool on_right = has(table, entry.right, entry.fingerprint);

	return on_left | on_right;
}

static bool
may_contain(const BfLayer *layer, uint64_t hash, BfSource *source)
{
	if (layer->data == NULL)
		return count_copies(layer, hash, source) > 0;

	Table table = table_of(layer);

	return has_entry(&table, entry_of(&table, hash));
}

static void
probe(const BfLayer *layer, const uint64_t *hashes, size_t count, bool *maybe_present)
{
	Table table = table_of(layer);
	Entry entries[BF_BATCH];

	BF_LAGGED_LOOP(i, count, entries[i] = prefetched(&table, entry_of(&table, hashes[i])),
				   maybe_present[i] = has_entry(&table, entries[i]));
}

static BfLoad
measure(const BfLayer *layer)
{
	Table table = table_of(layer);
	uint64_t free_slots = 0;

	for (uint32_t bucket = 0; bucket < 2 * table.half;)
	{
		uint32_t end = BF_MIN(bucket + BUCKETS_BETWEEN_POLLS, 2 * table.half);

		bf_host_poll();
		for (; bucket < end; bucket++)
			free_slots += count_in_bucket(&table, bucket, 0);
	}
	return (BfLoad){.set_bits = layer->shape.bits - free_slots * table.width};
}

/* A probe meets eight slots. Copies count each, so with duplicates this is only a bound. */
static double
rate_at(const BfLayer *layer, uint64_t set_bits)
{
	return 2.0 * SLOTS * (double) set_bits / layer->shape.bits /
		   (double) bf_low_bits(layer->shape.hashes);
}

static double
rate(const BfLayer *layer)
{
	return rate_at(layer, layer->load.set_bits);
}

/* Places entries until one finds no room or would pass the limit. Returns how many went in. */
static size_t
place_within(BfLayer *layer, const Entry *entries, size_t count, double limit)
{
	Table table = table_of(layer);
	size_t placed = 0;

	while (count > 0 && rate_at(layer, layer->load.set_bits + count * table.width) > limit)
		count--;
	for (; placed < count; placed++)
	{
		Entry entry = entries[placed];

		if (!replace(&table, entry.left, 0, entry.fingerprint) &&
			!replace(&table, entry.right, 0, entry.fingerprint) && !place_by_moving(&table, entry))
			break;
	}
	layer->load.set_bits += placed * table.width;
	return placed;
}

static size_t
insert_within(BfLayer *layer, const uint64_t *hashes, size_t count, double limit)
{
	Table table = table_of(layer);
	Entry entries[BF_BATCH];

	for (size_t i = 0; i < count; i++)
		entries[i] = prefetched(&table, entry_of(&table, hashes[i]));
	return place_within(layer, entries, count, limit);
}

/* A large table that is three quarters free turns a key away only if its neighbours repeat. */
static bool
is_jammed(const BfLayer *layer, uint64_t hash)
{
	Table table = table_of(layer);
	Entry entry = entry_of(&table, hash);
	Step steps[MAX_SEARCH];

	if (count_entry(&table, entry) == MAX_COPIES)
		return true;
	return table.half >= 128 && layer->load.set_bits < layer->shape.bits / 4 &&
		   !has(&table, entry.left, 0) && !has(&table, entry.right, 0) &&
		   search(&table, entry, steps) == 0;
}

static void
remove_copy(BfLayer *layer, uint64_t hash)
{
	Table table = table_of(layer);
	Entry entry = entry_of(&table, hash);

	if (!replace(&table, entry.right, entry.fingerprint, 0))
		replace(&table, entry.left, entry.fingerprint, 0);
}

/* The entry in a slot, with a fingerprint of 0 if that is free. */
static inline Entry
entry_in_slot(const Table *table, uint32_t bucket, uint32_t slot)
{
	uint64_t fingerprint = slot_value(table, bucket, slot);
	uint32_t other = other_bucket(table, bucket, fingerprint);

	return (Entry){fingerprint, BF_MIN(bucket, other), BF_MAX(bucket, other)};
}

/* Distinct entries for each used slot, in a sample of the buckets. */
static double
distinct_fraction(const Table *table)
{
	uint32_t wanted = BF_MIN(BF_MAX(table->half / 16, MIN_SAMPLE), MAX_SAMPLE);
	uint32_t sampled = BF_MIN(wanted, table->half);
	uint32_t slots_by_copies[MAX_COPIES + 1] = {0}; /* free slots count as no copies */
	double used = 0, distinct = 0;

	for (uint32_t i = 0; i < 2 * sampled; i++)
	{
		uint32_t bucket = i < sampled ? i : i - sampled + table->half;

		for (uint32_t slot = 0; slot < SLOTS; slot++)
		{
			Entry entry = entry_in_slot(table, bucket, slot);
			uint32_t copies = count_entry(table, entry);

			slots_by_copies[entry.fingerprint != 0 ? copies : 0]++;
		}
	}
	for (uint32_t copies = 1; copies <= MAX_COPIES; copies++)
	{
		used += slots_by_copies[copies];
		distinct += (double) slots_by_copies[copies] / copies;
	}
	return used > 0 ? distinct / used : 1;
}

/* Copies are discounted, and then keys that share an entry are allowed for. */
static double
cardinality(const BfLayer *layer)
{
	Table table = table_of(layer);
	double entries = (double) layer->load.set_bits / table.width * distinct_fraction(&table);
	double possible = (double) table.half * (double) bf_low_bits(table.width);

	return -possible * log1p(-entries / possible);
}

/* Fills an empty layer from sorted hashes, or from entries that are packed to sort like them. */
typedef struct Filling
{
	BfLayer *layer;
	double limit;
	bool packed;
} Filling;

/* Moves the largest entry of a table to the top of a word. */
static uint32_t
packing_shift(const Table *table)
{
	return (uint32_t) __builtin_clzll((uint64_t) (table->half - 1) << table->width |
									  bf_low_bits(table->width));
}

static inline uint64_t
pack(const Table *table, Entry entry)
{
	return ((uint64_t) entry.left << table->width | entry.fingerprint) << packing_shift(table);
}

static inline Entry
unpack(const Table *table, uint64_t packed)
{
	packed >>= packing_shift(table);
	return entry_at(table, (uint32_t) (packed >> table->width), packed & bf_low_bits(table->width));
}

static BfStatus
fill_batch(void *context, const uint64_t *values, size_t count)
{
	Filling *filling = context;
	Table table = table_of(filling->layer);
	Entry entries[BF_BATCH];

	for (size_t i = 0; i < count; i++)
		entries[i] = prefetched(&table, filling->packed ? unpack(&table, values[i])
														: entry_of(&table, values[i]));

	size_t placed = place_within(filling->layer, entries, count, filling->limit);

	if (placed == count)
		return BF_OK;
	return count_entry(&table, entries[placed]) == MAX_COPIES ? BF_TOO_MANY_COPIES : BF_FULL;
}

static BfStatus
build(BfLayer *layer, const BfHashSet *hashes, double limit, void *arena)
{
	(void) arena;
	if (hashes->count > layer->shape.bits / layer->shape.hashes)
		return BF_FULL;
	return bf_hash_set_visit_sorted(hashes, fill_batch, &(Filling){layer, limit, false});
}

static BfStatus
collect_entries(const BfLayer *layer, BfHashSet *set)
{
	Table table = table_of(layer);
	uint32_t slots = 2 * SLOTS * table.half;

	for (uint32_t start = 0; start < slots; start += BF_BATCH)
	{
		uint64_t packed[BF_BATCH];
		size_t count = 0;

		bf_host_poll();
		for (uint32_t i = start; i < BF_MIN(start + BF_BATCH, slots); i++)
		{
			Entry entry = entry_in_slot(&table, i / SLOTS, i % SLOTS);

			packed[count] = pack(&table, entry);
			count += entry.fingerprint != 0;
		}
		BF_TRY(bf_hash_set_add(set, packed, count));
	}
	return BF_OK;
}

static BfStatus
rebuild_from_both(BfLayer *united, const BfLayer *a, const BfLayer *b, double limit, void *arena)
{
	BfHashSet entries = {.arena = arena, .extra_copies = MAX_COPIES, .by_high_bits = true};
	BfStatus status = collect_entries(a, &entries);

	if (status == BF_OK)
		status = collect_entries(b, &entries);
	if (status == BF_OK)
		status = bf_hash_set_visit_sorted(&entries, fill_batch, &(Filling){united, limit, true});
	bf_hash_set_clear(&entries);
	return status;
}

static BfStatus
unite_within(BfLayer *into, const BfLayer *from, double limit, void *arena)
{
	uint64_t set_bits = measure(into).set_bits + measure(from).set_bits;
	BfLayer united;

	if (set_bits > into->shape.bits || rate_at(into, set_bits) > limit)
		return BF_FULL;
	BF_TRY(bf_new_layer(into->shape, arena, &united));

	BfStatus status = rebuild_from_both(&united, into, from, limit, arena);

	bf_release(status == BF_OK ? into->allocation : united.allocation);
	if (status == BF_OK)
		*into = united;
	return status == BF_OK || status == BF_NO_MEMORY ? status : BF_FULL;
}

const BfKind bf_cuckoo_kind = {
	.name = "cuckoo",
	.code = 4,
	.shape_rule = "For a cuckoo filter, hashes is the width of a fingerprint, from 7 to 56, and "
				  "bits is a multiple of 8 times that, up to 2^(64 - hashes) times.",
	.is_valid_shape = is_valid_shape,
	.default_hashes = 16,
	.plan = plan,
	.may_contain = may_contain,
	.probe = probe,
	.build = build,
	.measure = measure,
	.rate = rate,
	.cardinality = cardinality,
	.insert_within = insert_within,
	.unite_within = unite_within,
	.max_count = MAX_COPIES,
	.count = count_copies,
	.remove = remove_copy,
	.is_jammed = is_jammed,
};
