/*
 * The binary fuse filter (Graf and Lemire, 2022). A key has a slot in each of three consecutive
 * segments, and passes if their XOR is its fingerprint. `hashes` is the fingerprint's width.
 *
 * The slots are the solution of a system of equations over all keys, so a layer is built once and
 * takes no more. It is a 32-bit count of the keys, and then the slots.
 */
#include "core/hash.h"
#include "core/kind.h"
#include "core/kinds/lagged.h"
#include "core/memory.h"

#define ARITY 3
#define COUNT_BITS 32
#define MIN_SEGMENT_BITS 2
#define MAX_SEGMENT_BITS 18
#define KEYS_BETWEEN_POLLS (1U << 16)

/* A shape's variant is the log of the segment length in its low byte, and the seed above that. */
#define SEED_SHIFT 8
#define SEEDS 64 /* to try before asking for a larger layer */

typedef struct Geometry
{
	uint32_t width;
	uint32_t seed;
	uint32_t segment; /* slots in each */
	uint32_t slots;
} Geometry;

typedef struct Slots
{
	uint32_t at[ARITY];
} Slots;

static inline uint32_t
segment_bits(BfShape shape)
{
	return shape.variant % (1U << SEED_SHIFT);
}

static inline Geometry
geometry_of(BfShape shape)
{
	return (Geometry){.width = shape.hashes,
					  .seed = shape.variant >> SEED_SHIFT,
					  .segment = 1U << segment_bits(shape),
					  .slots = (shape.bits - COUNT_BITS) / shape.hashes};
}

/* The first seed leaves hashes as they are, since they arrive in the order of their segments. */
static inline uint64_t
seeded(const Geometry *geometry, uint64_t hash)
{
	return geometry->seed == 0 ? hash : bf_remix(hash, geometry->seed);
}

static inline Slots
slots_of(const Geometry *geometry, uint64_t hash)
{
	uint32_t segment = geometry->segment;
	uint32_t first = (uint32_t) bf_scale(hash, geometry->slots - 2 * segment);

	return (Slots){{first,
					(first + segment) ^ ((uint32_t) (hash >> MAX_SEGMENT_BITS) & (segment - 1)),
					(first + 2 * segment) ^ ((uint32_t) hash & (segment - 1))}};
}

static inline uint32_t
bit_of(const Geometry *geometry, uint32_t slot)
{
	return COUNT_BITS + slot * geometry->width;
}

/* The XOR of a key's fingerprint and its slots, which is 0 if it passes. */
static inline __attribute__((always_inline)) uint64_t
mismatch(const BfLayer *layer, BfSource *source, const Geometry *geometry, uint64_t hash,
		 Slots slots)
{
	uint64_t sum = bf_remix(hash, 0);

#pragma GCC unroll 3
	for (int i = 0; i < ARITY; i++)
	{
		uint32_t bit = bit_of(geometry, slots.at[i]);

		sum ^= bf_load64(bf_layer_read(layer, source, bit / 8, 8)) >> bit % 8;
	}
	return sum & bf_low_bits(geometry->width);
}

static bool
is_valid_shape(BfShape shape)
{
	if (shape.hashes < 1 || shape.hashes > BF_MAX_FIELD_BITS || shape.bits <= COUNT_BITS ||
		segment_bits(shape) < MIN_SEGMENT_BITS || segment_bits(shape) > MAX_SEGMENT_BITS)
		return false;

	uint32_t bits_a_segment = shape.hashes << segment_bits(shape);

	return (shape.bits - COUNT_BITS) % bits_a_segment == 0 &&
		   (shape.bits - COUNT_BITS) / bits_a_segment >= ARITY;
}

/* Exact at powers of two and straight between them, so the same on every platform. */
static double
rough_log2(uint64_t number)
{
	int whole = 63 - __builtin_clzll(number);

	return whole - 1 + (double) number / (double) (UINT64_C(1) << whole);
}

/*
 * The paper's sizes: segments of 2^(2.25 + log(keys) / log(3.33)), and 1.125 slots a key or more.
 */
static bool
plan(uint64_t keys, double fpr, double budget, BfShape *shape)
{
	double log_keys = rough_log2(BF_MAX(keys, 2));
	uint32_t log_segment = BF_MIN((uint32_t) (0.576 * log_keys + 2.25), MAX_SEGMENT_BITS);
	double wanted = (double) keys * BF_MAX(1.125, 0.875 + 5 / log_keys);
	uint64_t segments = BF_MAX(((uint64_t) wanted >> log_segment) + 1, ARITY);
	uint32_t width = 1;

	/* An fpr of 1/256 is to mean 8 bits, so equal hashes may add a millionth to the rate. */
	BfDemand demand = {.keys = keys, .budget = budget * (1 + 1e-6)};

	(void) fpr;
	while (bf_power(0.5, width) > budget || !bf_is_within_budget(&demand, bf_power(0.5, width)))
		width++;

	uint64_t bits = COUNT_BITS + (segments << log_segment) * width;

	*shape = (BfShape){.bits = (uint32_t) bits, .hashes = width, .variant = log_segment};
	return bits / 8 <= BF_MAX_BYTES;
}

static bool
may_contain(const BfLayer *layer, uint64_t hash, BfSource *source)
{
	Geometry geometry = geometry_of(layer->shape);

	hash = seeded(&geometry, hash);
	return mismatch(layer, source, &geometry, hash, slots_of(&geometry, hash)) == 0;
}

static inline Slots
fetch_slots(const uint8_t *data, const Geometry *geometry, uint64_t hash)
{
	Slots slots = slots_of(geometry, hash);

#pragma GCC unroll 3
	for (int i = 0; i < ARITY; i++)
		__builtin_prefetch(data + bit_of(geometry, slots.at[i]) / 8);
	return slots;
}

static void
probe(const BfLayer *layer, const uint64_t *hashes, size_t count, bool *maybe_present)
{
	BfLayer loaded = *layer;
	Geometry geometry = geometry_of(layer->shape);
	Slots slots[BF_BATCH];

	BF_LAGGED_LOOP(i, count,
				   slots[i] = fetch_slots(loaded.data, &geometry, seeded(&geometry, hashes[i])),
				   maybe_present[i] = mismatch(&loaded, NULL, &geometry,
											   seeded(&geometry, hashes[i]), slots[i]) == 0);
}

/* The keys that touch each slot. Where there is only one, the XOR of their hashes names it. */
typedef struct Graph
{
	Geometry geometry;
	uint64_t *sums;
	uint32_t *order; /* one slot for each peeled key, and after those a queue of slots to peel */
	uint8_t *degrees;
} Graph;

static BfStatus
link_batch(void *context, const uint64_t *hashes, size_t count)
{
	Graph graph = *(Graph *) context;
	bool overflowed = false;

	for (size_t i = 0; i < count; i++)
	{
		uint64_t hash = seeded(&graph.geometry, hashes[i]);
		Slots slots = slots_of(&graph.geometry, hash);

#pragma GCC unroll 3
		for (int j = 0; j < ARITY; j++)
		{
			graph.sums[slots.at[j]] ^= hash;
			overflowed |= ++graph.degrees[slots.at[j]] == 0;
		}
	}
	return overflowed ? BF_FULL : BF_OK;
}

/*
 * Takes out keys that have a slot to themselves, which frees others, and returns how many came out.
 * It opens one segment at a time and stays behind it, so that it works within the cache.
 */
static size_t
peel(Graph graph)
{
	size_t peeled = 0;

	for (uint32_t start = 0; start < graph.geometry.slots; start += graph.geometry.segment)
	{
		uint32_t end = start + graph.geometry.segment;
		size_t tail = peeled;

		bf_host_poll();
		for (uint32_t slot = start; slot < end; slot++)
		{
			graph.order[tail] = slot;
			tail += graph.degrees[slot] == 1;
		}
		for (size_t head = peeled; head < tail; head++)
		{
			uint32_t own = graph.order[head];
			uint64_t hash = graph.sums[own];

			/* One key can set off the peeling of all earlier segments. */
			if (head % KEYS_BETWEEN_POLLS == 0)
				bf_host_poll();
			if (graph.degrees[own] == 0)
				continue;

			Slots slots = slots_of(&graph.geometry, hash);

#pragma GCC unroll 3
			for (int j = 0; j < ARITY; j++)
			{
				uint32_t slot = slots.at[j];

				graph.sums[slot] ^= hash;
				graph.order[tail] = slot;
				tail += (--graph.degrees[slot] == 1) & (slot < end);
			}
			graph.sums[own] = hash;
			graph.order[peeled++] = own;
		}
	}
	return peeled;
}

/* In reverse order of peeling, each key finds its own slot still 0 and its others final. */
static void
assign(BfLayer layer, Graph graph, size_t keys)
{
	bf_store32(layer.data, (uint32_t) keys);
	while (keys-- > 0)
	{
		uint32_t own = graph.order[keys];
		uint64_t hash = graph.sums[own];

		if (keys % KEYS_BETWEEN_POLLS == 0)
			bf_host_poll();
		if (keys >= BF_LAG)
			__builtin_prefetch(&graph.sums[graph.order[keys - BF_LAG]]);
		bf_flip_field(
			layer.data, bit_of(&graph.geometry, own),
			mismatch(&layer, NULL, &graph.geometry, hash, slots_of(&graph.geometry, hash)));
	}
}

static BfStatus
build(BfLayer *layer, const BfHashSet *hashes, double limit, void *arena)
{
	size_t slots = geometry_of(layer->shape).slots;
	size_t size = slots * sizeof(uint64_t) + (slots + 1) * sizeof(uint32_t) + slots;
	void *allocation;
	Graph graph = {.sums = bf_alloc_table(arena, size, &allocation)};
	BfStatus status = BF_FULL;

	(void) limit;
	if (graph.sums == NULL)
		return BF_NO_MEMORY;
	graph.order = (uint32_t *) (graph.sums + slots);
	graph.degrees = (uint8_t *) (graph.order + slots + 1);
	for (uint32_t seed = 0; seed < SEEDS && status != BF_OK; seed++)
	{
		layer->shape.variant = segment_bits(layer->shape) | seed << SEED_SHIFT;
		graph.geometry = geometry_of(layer->shape);
		bf_zero(graph.sums, slots * sizeof(uint64_t));
		bf_zero(graph.degrees, slots);
		status = bf_hash_set_visit(hashes, link_batch, &graph);
		if (status == BF_OK && peel(graph) < hashes->count)
			status = BF_FULL;
	}
	if (status == BF_OK)
		assign(*layer, graph, hashes->count);
	layer->measured = false;
	bf_host_free(allocation);
	return status;
}

static double
cardinality(const BfLayer *layer)
{
	return BF_MIN(bf_load32(layer->data), geometry_of(layer->shape).slots);
}

static BfLoad
measure(const BfLayer *layer)
{
	return (BfLoad){.set_bits = (uint64_t) cardinality(layer) * layer->shape.hashes};
}

static double
rate(const BfLayer *layer)
{
	return bf_power(0.5, layer->shape.hashes);
}

const BfKind bf_fuse_kind = {
	.name = "fuse",
	.code = 5,
	.shape_rule = "A fuse filter is sized to its keys. For an exact shape, use another kind, such "
				  "as \"classic\".",
	.is_valid_shape = is_valid_shape,
	.default_hashes = 8,
	.plan = plan,
	.may_contain = may_contain,
	.probe = probe,
	.build = build,
	.measure = measure,
	.rate = rate,
	.cardinality = cardinality,
};
