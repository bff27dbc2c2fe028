#include "core/sparse.h"

#include "core/hash.h"
#include "core/invariant.h"
#include "core/kinds/lagged.h"
#include "core/memory.h"
#include "core/sort.h"

/* A search looks at this many hashes at a time. From a BfSource, that is one read. */
#define WINDOW (BF_MAX_SOURCE_READ / (uint32_t) sizeof(uint64_t))

/* Even hashes are found in three or four guesses. After this many, a search bisects. */
#define MAX_GUESSES 6

#define HASHES_A_BLOCK 10 /* of an index, which then passes 1 absent hash in 10,000 */
#define HASHES_A_BUCKET 4
#define HASHES_BETWEEN_POLLS (1U << 20)
#define NOT_FOUND UINT32_MAX

/*
 * A blocked filter that turns away nearly all absent hashes, and for the others a directory of
 * where each of `bucket_count` equal ranges of hashes starts. It is one allocation.
 */
typedef struct BfSparseIndex
{
	uint8_t *blocks;
	uint32_t block_count;
	uint32_t bucket_count;
	uint32_t starts[]; /* and after the last bucket's, the number of hashes */
} BfSparseIndex;

static uint32_t
max_copies(const BfKind *kind)
{
	return BF_MAX(kind->max_count, 1);
}

/* How many of a layer's hashes are expected in a range of this width. */
static inline uint32_t
expected_within(uint64_t width, uint32_t hash_count)
{
	return (uint32_t) ((width >> 32) * hash_count >> 32);
}

static inline bool
window_has(const uint8_t *window, size_t count, uint64_t hash)
{
	bool found = false;

	BF_UNROLL
	for (size_t i = 0; i < count; i++)
		found |= bf_load64(window + i * sizeof(uint64_t)) == hash;
	return found;
}

/*
 * Interpolation search. Returns the start of a window that has the hash, which is in no place
 * outside `low` to `high`; or NOT_FOUND. `guess` is where the first window should start.
 */
static inline __attribute__((always_inline)) uint32_t
search(const BfLayer *layer, uint64_t hash, BfSource *source, int32_t low, int32_t high,
	   int32_t guess)
{
	const int32_t width = WINDOW;
	uint32_t total = layer->hash_count;

	for (int step = 0; low < high; step++)
	{
		if (step >= MAX_GUESSES)
			guess = low + (high - low - width) / 2;

		int32_t start = BF_MIN(BF_MAX(BF_MIN(guess, high - width), low), (int32_t) total - width);
		const uint8_t *window =
			bf_layer_read(layer, source, (size_t) start * sizeof(uint64_t), BF_MAX_SOURCE_READ);
		uint64_t first = bf_load64(window);
		uint64_t last = bf_load64(window + (WINDOW - 1) * sizeof(uint64_t));

		if (window_has(window, WINDOW, hash))
			return (uint32_t) start;
		if (hash < first)
		{
			high = start;
			guess = start - (int32_t) expected_within(first - hash, total) - width / 2;
		}
		else if (hash > last)
		{
			low = start + width;
			guess = low + (int32_t) expected_within(hash - last, total) - width / 2;
		}
		else
			break;
	}
	return NOT_FOUND;
}

static uint32_t
find(const BfLayer *layer, uint64_t hash, BfSource *source)
{
	uint32_t total = layer->hash_count;

	if (total < WINDOW)
	{
		const uint8_t *all = bf_layer_read(layer, source, 0, total * sizeof(uint64_t));

		return window_has(all, total, hash) ? 0 : NOT_FOUND;
	}

	const BfSparseIndex *index = layer->index;
	int32_t low = 0, high = (int32_t) total;
	int32_t guess = (int32_t) expected_within(hash, total) - (int32_t) WINDOW / 2;

	if (index != NULL)
	{
		const uint32_t *bucket = &index->starts[expected_within(hash, index->bucket_count)];

		guess = low = (int32_t) bucket[0];
		high = (int32_t) bucket[1];
	}
	return search(layer, hash, source, low, high, guess);
}

bool
bf_sparse_contains(const BfLayer *layer, uint64_t hash, BfSource *source)
{
	const BfSparseIndex *index = layer->index;

	BF_ASSERT(layer->is_sparse);
	if (index != NULL && !bf_kernels->block_may_contain(
							 index->blocks + bf_block_offset(hash, index->block_count), hash))
		return false;
	return find(layer, hash, source) != NOT_FOUND;
}

uint32_t
bf_sparse_copies(const BfKind *kind, const BfLayer *layer, uint64_t hash, BfSource *source)
{
	uint32_t window = find(layer, hash, source);
	uint32_t reach = max_copies(kind) - 1;
	uint32_t copies = 0;

	if (window == NOT_FOUND)
		return 0;

	uint32_t end = BF_MIN(window + WINDOW + reach, layer->hash_count);

	for (uint32_t start = window - BF_MIN(window, reach); start < end; start += WINDOW)
	{
		size_t size = BF_MIN(end - start, WINDOW) * sizeof(uint64_t);
		const uint8_t *hashes = bf_layer_read(layer, source, start * sizeof(uint64_t), size);

		for (size_t at = 0; at < size; at += sizeof(uint64_t))
			copies += bf_load64(hashes + at) == hash;
	}
	return copies;
}

/*
 * Nearly every hash that passes the index's blocks is present, and within a few places of its
 * bucket's start. Those places are prefetched for all such hashes before any is read.
 */
static void
probe_with_index(const BfLayer *layer, const uint64_t *hashes, size_t count, bool *maybe_present)
{
	const BfSparseIndex *index = layer->index;
	uint16_t passing[BF_BATCH];
	const uint8_t *windows[BF_BATCH];
	size_t passed = 0;

	bf_kernels->probe(index->blocks, index->block_count, hashes, count, maybe_present);
	for (size_t start = 0; start < count; start += 8)
	{
		size_t end = BF_MIN(start + 8, count);

		if (end - start == 8 && bf_load64(maybe_present + start) == 0)
			continue;
		for (size_t i = start; i < end; i++)
		{
			passing[passed] = (uint16_t) i;
			passed += maybe_present[i];
		}
	}
	for (size_t i = 0; i < passed && layer->hash_count >= WINDOW; i++)
	{
		uint32_t start = index->starts[expected_within(hashes[passing[i]], index->bucket_count)];

		windows[i] = layer->data + BF_MIN(start, layer->hash_count - WINDOW) * sizeof(uint64_t);
		__builtin_prefetch(windows[i]);
		__builtin_prefetch(windows[i] + BF_MAX_SOURCE_READ - 1);
	}
	for (size_t i = 0; i < passed; i++)
	{
		uint64_t hash = hashes[passing[i]];

		if (layer->hash_count < WINDOW || !window_has(windows[i], WINDOW, hash))
			maybe_present[passing[i]] = find(layer, hash, NULL) != NOT_FOUND;
	}
}

void
bf_sparse_probe(const BfLayer *layer, const uint64_t *hashes, size_t count, bool *maybe_present)
{
	BF_ASSERT(layer->is_sparse && count <= BF_BATCH);
	if (layer->index != NULL)
	{
		probe_with_index(layer, hashes, count, maybe_present);
		return;
	}
	for (size_t i = 0; i < count; i++)
		maybe_present[i] = find(layer, hashes[i], NULL) != NOT_FOUND;
}

/* A merge without branches, since the two lists interleave at random. */
void
bf_sparse_probe_sorted(const BfLayer *layer, uint32_t *position, const uint64_t *hashes,
					   size_t count, bool *maybe_present)
{
	uint32_t at = *position;

	memset(maybe_present, false, count);
	for (size_t i = 0; i < count && at < layer->hash_count;)
	{
		uint64_t wanted = hashes[i], held = bf_sparse_hash(layer, at);

		maybe_present[i] = wanted == held;
		i += wanted <= held;
		at += wanted > held;
	}
	*position = at;
}

BfStatus
bf_sparse_visit(const BfLayer *layer, BfHashVisitor visit, void *context)
{
	for (size_t start = 0; start < layer->hash_count; start += BF_BATCH)
	{
		size_t count = BF_MIN(layer->hash_count - start, BF_BATCH);
		uint64_t hashes[BF_BATCH];

		bf_host_poll();
		for (size_t i = 0; i < count; i++)
			hashes[i] = bf_sparse_hash(layer, start + i);
		BF_TRY(visit(context, hashes, count));
	}
	return BF_OK;
}

static uint32_t
block_count(const BfLayer *layer)
{
	return layer->hash_count / HASHES_A_BLOCK + 1;
}

static uint32_t
bucket_count(const BfLayer *layer)
{
	return layer->hash_count / HASHES_A_BUCKET + 1;
}

size_t
bf_sparse_index_size(const BfLayer *layer)
{
	/* One more block leaves room to align them. */
	return sizeof(BfSparseIndex) + (bucket_count(layer) + 1) * sizeof(uint32_t) +
		   ((size_t) block_count(layer) + 1) * BF_BLOCK_BYTES;
}

/* Counts each bucket's hashes in the entry after its own. */
static BfStatus
index_batch(void *context, const uint64_t *hashes, size_t count)
{
	BfSparseIndex *index = context;

	bf_kernels->insert(index->blocks, index->block_count, hashes, count);
	for (size_t i = 0; i < count; i++)
		index->starts[expected_within(hashes[i], index->bucket_count) + 1]++;
	return BF_OK;
}

BfStatus
bf_index_sparse_layer(BfLayer *layer, void *arena)
{
	size_t size = bf_sparse_index_size(layer);
	BfSparseIndex *index = bf_host_alloc(arena, size);

	BF_ASSERT(layer->is_sparse && layer->data != NULL && layer->index == NULL);
	if (index == NULL)
		return BF_NO_MEMORY;
	bf_prefer_huge_pages(index, size);
	bf_zero(index, size);
	index->block_count = block_count(layer);
	index->bucket_count = bucket_count(layer);
	index->blocks = (uint8_t *) &index->starts[index->bucket_count + 1];
	index->blocks += -(uintptr_t) index->blocks % BF_BLOCK_BYTES;
	bf_sparse_visit(layer, index_batch, index);
	for (uint32_t i = 0; i < index->bucket_count; i++)
		index->starts[i + 1] += index->starts[i];
	layer->index = index;
	return BF_OK;
}

bool
bf_sparse_is_valid(const BfKind *kind, const BfLayer *layer)
{
	uint32_t copies = 1;

	for (uint32_t i = 1; i < layer->hash_count; i++)
	{
		uint64_t previous = bf_sparse_hash(layer, i - 1);
		uint64_t hash = bf_sparse_hash(layer, i);

		copies = hash == previous ? copies + 1 : 1;
		if (hash < previous || copies > max_copies(kind))
			return false;
	}
	return true;
}

uint32_t
bf_sparse_distinct(const BfKind *kind, const BfLayer *layer)
{
	uint32_t distinct = layer->hash_count;

	for (uint32_t i = 1; bf_counts_adds(kind) && i < layer->hash_count; i++)
		distinct -= bf_sparse_hash(layer, i) == bf_sparse_hash(layer, i - 1);
	return distinct;
}

static BfStatus
copy_batch(void *context, const uint64_t *hashes, size_t count)
{
	uint64_t **end = context;

	memcpy(*end, hashes, count * sizeof(uint64_t));
	*end += count;
	return BF_OK;
}

/* The first place from `start` on whose hash is above this one. Near places are found sooner. */
static uint32_t
first_above(const BfLayer *layer, uint32_t start, uint64_t hash)
{
	uint32_t step = 1;

	for (; step <= layer->hash_count - start && bf_sparse_hash(layer, start + step - 1) <= hash;
		 step *= 2)
		start += step;
	while ((step /= 2) > 0)
	{
		if (step <= layer->hash_count - start && bf_sparse_hash(layer, start + step - 1) <= hash)
			start += step;
	}
	return start;
}

/* Appends places `start` to `end` of `from`, which may be later places of the same data. */
static void
append_run(BfLayer *layer, const BfLayer *from, uint32_t start, uint32_t end)
{
	if (end > start)
		memmove(layer->data + bf_layer_size(layer), from->data + start * sizeof(uint64_t),
				(end - start) * sizeof(uint64_t));
	layer->hash_count += end - start;
}

/* Does the layer end with as many copies of this hash as its kind allows? None is above it. */
static inline bool
ends_with_max_copies(const BfKind *kind, const BfLayer *layer, uint64_t hash)
{
	return layer->hash_count >= max_copies(kind) &&
		   bf_sparse_hash(layer, layer->hash_count - max_copies(kind)) == hash;
}

/* Gives `merged` the shape of `layer`, and room for its hashes and so many more. */
static BfStatus
allocate_for_merge(const BfLayer *layer, size_t more, void *arena, BfLayer *merged)
{
	size_t size = (layer->hash_count + more) * sizeof(uint64_t) + BF_LAYER_SLACK;

	*merged = (BfLayer){.shape = layer->shape, .is_sparse = true};
	merged->data = merged->allocation = bf_host_alloc(arena, size);
	if (merged->data == NULL)
		return BF_NO_MEMORY;
	bf_prefer_huge_pages(merged->data, size);
	return BF_OK;
}

/* The hashes of `layer` are copied in runs, so `added` should be the one with fewer. */
static void
merge_sorted(const BfKind *kind, const BfLayer *layer, const BfLayer *added, BfLayer *merged)
{
	uint32_t copied = 0;

	for (uint32_t i = 0; i < added->hash_count; i++)
	{
		uint64_t hash = bf_sparse_hash(added, i);

		if (i % HASHES_BETWEEN_POLLS == 0)
			bf_host_poll();
		if (copied < layer->hash_count && bf_sparse_hash(layer, copied) <= hash)
		{
			uint32_t end = first_above(layer, copied, hash);

			append_run(merged, layer, copied, end);
			copied = end;
		}
		if (!ends_with_max_copies(kind, merged, hash))
			bf_store64(merged->data + merged->hash_count++ * sizeof(uint64_t), hash);
	}
	append_run(merged, layer, copied, layer->hash_count);
}

BfStatus
bf_sparse_merge(const BfKind *kind, const BfLayer *layer, const BfHashSet *set, void *arena,
				BfLayer *merged)
{
	uint64_t *sorted = bf_host_alloc(arena, (set->count + 1) * sizeof(uint64_t));
	uint64_t *end = sorted;

	if (sorted == NULL)
		return BF_NO_MEMORY;

	BfStatus status = allocate_for_merge(layer, set->count, arena, merged);

	if (status == BF_OK)
	{
		BfLayer added = {.data = (uint8_t *) sorted, .hash_count = (uint32_t) set->count};

		/* Until the merge, the new layer's memory is the sort's spare room. */
		bf_hash_set_visit(set, copy_batch, &end);
		bf_sort_hashes(sorted, merged->allocation, set->count, 0);
		for (size_t i = 0; i < set->count; i++)
			bf_store64(&sorted[i], sorted[i]); /* a layer's hashes are little-endian */
		merge_sorted(kind, layer, &added, merged);
	}
	bf_host_free(sorted);
	return status;
}

BfStatus
bf_sparse_unite(const BfKind *kind, const BfLayer *layer, const BfLayer *other, void *arena,
				BfLayer *united)
{
	bool has_more = layer->hash_count >= other->hash_count;

	BF_TRY(allocate_for_merge(layer, other->hash_count, arena, united));
	merge_sorted(kind, has_more ? layer : other, has_more ? other : layer, united);
	return BF_OK;
}

size_t
bf_sparse_remove(const BfKind *kind, BfLayer *layer, uint64_t *hashes, size_t count)
{
	BfLayer before = *layer;
	uint32_t copied = 0;
	size_t lacking = 0;

	BF_ASSERT(layer->allocation != NULL && layer->index == NULL);
	layer->hash_count = 0;
	for (size_t i = 0; i < count; i++)
	{
		uint64_t hash = hashes[i];
		uint32_t end = first_above(&before, copied, hash);

		if (i % HASHES_BETWEEN_POLLS == 0)
			bf_host_poll();
		append_run(layer, &before, copied, end);
		copied = end;
		if (layer->hash_count == 0 || bf_sparse_hash(layer, layer->hash_count - 1) != hash)
			hashes[lacking++] = hash;
		else if (!ends_with_max_copies(kind, layer, hash))
			layer->hash_count--;
	}
	append_run(layer, &before, copied, before.hash_count);
	return lacking;
}

typedef struct Insertion
{
	const BfKind *kind;
	BfLayer *layer;
} Insertion;

static BfStatus
insert_batch(void *context, const uint64_t *hashes, size_t count)
{
	Insertion *insertion = context;

	insertion->kind->insert(insertion->layer, hashes, count);
	insertion->layer->measured = false;
	return BF_OK;
}

BfStatus
bf_sparse_to_dense(const BfKind *kind, const BfLayer *layer, void *arena, BfLayer *dense)
{
	BF_TRY(bf_new_layer(layer->shape, arena, dense));
	return bf_sparse_visit(layer, insert_batch, &(Insertion){kind, dense});
}
