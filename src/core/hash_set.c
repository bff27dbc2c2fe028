/*
 * One hash table over millions of hashes would miss the cache at every key. So a large set is split
 * into buckets, and each bucket is deduplicated in a table that stays cached. The low bits pick the
 * bucket, so that any run of buckets still spreads evenly over a layer, as sizing assumes. Where
 * the hashes are wanted in order, the high bits pick it instead.
 */
#include "core/hash_set.h"

#include "core/hash.h"
#include "core/kind.h"
#include "core/memory.h"
#include "core/sort.h"

#define MAX_FLAT ((size_t) 1 << 17)
#define BUCKET_BITS 9
#define BUCKETS (1 << BUCKET_BITS)

/* 63 cache lines a chunk, so that buckets fall in different cache sets. */
#define CHUNK_HASHES 503
#define MIN_SLAB ((size_t) 4 << 20)
#define MAX_SLAB ((size_t) 32 << 20)
#define MIN_TIDY_INTERVAL ((size_t) 1 << 19)
#define MAX_TIDY_AT ((size_t) BF_MAX_COLLECTED / 8 * 9)

typedef struct Chunk
{
	struct Chunk *next;
	uint64_t hashes[CHUNK_HASHES];
} Chunk;

/* A list of chunks, all full but the last. */
typedef struct Bucket
{
	Chunk *first;
	Chunk *last;
	size_t full_chunks;
	size_t in_last;
} Bucket;

typedef struct Slab
{
	struct Slab *next;
	void *allocation;
} Slab;

typedef struct BfBuckets
{
	Bucket bucket[BUCKETS];
	Slab *slabs;
	Chunk *fresh; /* the newest slab's chunks that were never used */
	size_t fresh_count;
	Chunk *freed;
} BfBuckets;

/* An open-addressing table of the hashes seen so far, in which 0 marks a free slot. */
typedef struct Seen
{
	uint64_t *slots;
	uint8_t *copies; /* kept so far of each slot's hash, and then of 0; if the set keeps any */
	uint8_t extra_copies;
	size_t mask;
	int shift;
	uint64_t multiplier;
	bool has_zero;
} Seen;

static size_t
slots_for(size_t count)
{
	/* Sparse while it fits a cache, since each collision is a mispredicted branch. */
	size_t wanted = count <= MAX_FLAT / 4 ? 3 * count : count + count / 2;
	size_t slots = 4;

	while (slots < wanted)
		slots *= 2;
	return slots;
}

static uint64_t *
allocate_slots(const BfHashSet *set, size_t slot_count)
{
	return bf_host_alloc(set->arena, slot_count * sizeof(uint64_t) +
										 (set->extra_copies > 0 ? slot_count + 1 : 0));
}

static Seen
nothing_seen(const BfHashSet *set, uint64_t *slots, size_t count)
{
	size_t slot_count = slots_for(count);

	memset(slots, 0, slot_count * sizeof(uint64_t));
	if (set->extra_copies > 0)
		memset(slots + slot_count, 0, slot_count + 1);

	/* A multiplier that whoever picks the keys cannot know keeps them from forming long runs. */
	return (Seen){.slots = slots,
				  .copies = (uint8_t *) (slots + slot_count),
				  .extra_copies = set->extra_copies,
				  .mask = slot_count - 1,
				  .shift = 64 - __builtin_ctzll(slot_count),
				  .multiplier = bf_remix((uintptr_t) slots, 1) | 1};
}

/*
 * Copies the hashes not seen too often before to `kept`, which may be `hashes`, and returns their
 * number. Adds those not seen at all to `*distinct`.
 */
static size_t
keep_unseen(Seen *seen, const uint64_t *hashes, size_t count, uint64_t *kept, size_t *distinct)
{
	Seen table = *seen;
	size_t kept_count = 0;
	size_t new_count = 0;

	for (size_t i = 0; i < count; i++)
	{
		uint64_t hash = hashes[i];
		size_t slot = (size_t) ((hash * table.multiplier) >> table.shift);
		bool keep;

		if (hash == 0)
		{
			slot = table.mask + 1;
			keep = !seen->has_zero;
			seen->has_zero = true;
		}
		else
		{
			while (table.slots[slot] != 0 && table.slots[slot] != hash)
				slot = (slot + 1) & table.mask;
			keep = table.slots[slot] == 0;
			table.slots[slot] = hash;
		}
		new_count += keep;
		if (table.extra_copies > 0)
		{
			keep = table.copies[slot] <= table.extra_copies;
			table.copies[slot] += keep;
		}
		kept[kept_count] = hash;
		kept_count += keep;
	}
	*distinct += new_count;
	return kept_count;
}

static size_t
bucket_size(const Bucket *bucket)
{
	return bucket->full_chunks * CHUNK_HASHES + bucket->in_last;
}

static size_t
chunk_size(const Bucket *bucket, const Chunk *chunk)
{
	return chunk == bucket->last ? bucket->in_last : CHUNK_HASHES;
}

static Chunk *
take_chunk(BfHashSet *set)
{
	BfBuckets *buckets = set->buckets;
	Chunk *chunk = buckets->freed;

	if (chunk != NULL)
	{
		buckets->freed = chunk->next;
		return chunk;
	}
	if (buckets->fresh_count == 0)
	{
		size_t size = BF_MIN(MAX_SLAB, (set->count * 2 / MIN_SLAB + 1) * MIN_SLAB);
		void *allocation;
		Slab *slab = bf_alloc_table(set->arena, size, &allocation);

		if (slab == NULL)
			return NULL;
		*slab = (Slab){.next = buckets->slabs, .allocation = allocation};
		buckets->slabs = slab;
		buckets->fresh = (Chunk *) (slab + 1);
		buckets->fresh_count = (size - sizeof(Slab)) / sizeof(Chunk);
	}
	buckets->fresh_count--;
	return buckets->fresh++;
}

static bool
extend_bucket(BfHashSet *set, Bucket *bucket)
{
	Chunk *chunk = take_chunk(set);

	if (chunk == NULL)
		return false;
	chunk->next = NULL;
	if (bucket->last == NULL)
		bucket->first = chunk;
	else
	{
		bucket->last->next = chunk;
		bucket->full_chunks++;
	}
	bucket->last = chunk;
	bucket->in_last = 0;
	return true;
}

static BfStatus
scatter(BfHashSet *set, const uint64_t *hashes, size_t count)
{
	Bucket *buckets = set->buckets->bucket;
	int shift = set->by_high_bits ? 64 - BUCKET_BITS : 0;

	for (size_t i = 0; i < count; i++)
	{
		Bucket *bucket = &buckets[(hashes[i] >> shift) % BUCKETS];

		if ((bucket->last == NULL || bucket->in_last == CHUNK_HASHES) &&
			!extend_bucket(set, bucket))
			return BF_NO_MEMORY;

		uint64_t *end = &bucket->last->hashes[bucket->in_last++];

		*end = hashes[i];
		__builtin_prefetch((char *) end + 64, 1);
	}
	set->count += count;
	return BF_OK;
}

/* Refills a bucket with its distinct hashes. It frees each chunk before it needs one. */
static BfStatus
dedupe_bucket(BfHashSet *set, Bucket *bucket, uint64_t *slots)
{
	Bucket old = *bucket;
	Seen seen = nothing_seen(set, slots, bucket_size(&old));

	set->count -= bucket_size(&old);
	*bucket = (Bucket){0};
	for (Chunk *chunk = old.first, *next; chunk != NULL; chunk = next)
	{
		uint64_t kept[CHUNK_HASHES];
		size_t count =
			keep_unseen(&seen, chunk->hashes, chunk_size(&old, chunk), kept, &set->distinct_count);

		bf_host_poll();
		next = chunk->next;
		chunk->next = set->buckets->freed;
		set->buckets->freed = chunk;
		for (size_t done = 0, run; done < count; done += run)
		{
			if ((bucket->last == NULL || bucket->in_last == CHUNK_HASHES) &&
				!extend_bucket(set, bucket))
				return BF_NO_MEMORY;
			run = BF_MIN(count - done, CHUNK_HASHES - bucket->in_last);
			memcpy(bucket->last->hashes + bucket->in_last, kept + done, run * sizeof(uint64_t));
			bucket->in_last += run;
		}
		set->count += count;
	}
	return BF_OK;
}

static Bucket *
fullest_bucket(const BfHashSet *set)
{
	Bucket *buckets = set->buckets->bucket;
	Bucket *fullest = buckets;

	for (int i = 0; i < BUCKETS; i++)
	{
		if (bucket_size(&buckets[i]) > bucket_size(fullest))
			fullest = &buckets[i];
	}
	return fullest;
}

/* Unless `thorough`, stops after the fullest bucket if under a quarter of that was duplicates. */
static BfStatus
dedupe_buckets(BfHashSet *set, bool thorough)
{
	Bucket *buckets = set->buckets->bucket;
	Bucket *fullest = fullest_bucket(set);
	size_t largest = bucket_size(fullest);
	size_t slot_count = BF_MAX(slots_for(largest), slots_for(BF_MIN(largest, MAX_FLAT / 4)));
	uint64_t *slots = allocate_slots(set, slot_count);

	if (slots == NULL)
		return BF_NO_MEMORY;

	BfStatus status = dedupe_bucket(set, fullest, slots);

	if (thorough || bucket_size(fullest) < largest / 4 * 3)
	{
		for (int i = 0; i < BUCKETS && status == BF_OK; i++)
		{
			if (&buckets[i] != fullest)
				status = dedupe_bucket(set, &buckets[i], slots);
		}
	}
	bf_host_free(slots);
	return status == BF_OK && set->count > BF_MAX_COLLECTED ? BF_TOO_MANY_KEYS : status;
}

static BfStatus
dedupe_flat(BfHashSet *set)
{
	uint64_t *slots = allocate_slots(set, slots_for(set->count));

	if (slots == NULL)
		return BF_NO_MEMORY;

	Seen seen = nothing_seen(set, slots, set->count);

	set->count = keep_unseen(&seen, set->flat, set->count, set->flat, &set->distinct_count);
	bf_host_free(slots);
	return BF_OK;
}

BfStatus
bf_hash_set_dedupe(BfHashSet *set)
{
	if (set->deduped)
		return BF_OK;
	set->distinct_count = set->count > 1 ? 0 : set->count;
	if (set->count > 1)
		BF_TRY(set->buckets != NULL ? dedupe_buckets(set, true) : dedupe_flat(set));
	set->deduped = true;
	return BF_OK;
}

static BfStatus
split_into_buckets(BfHashSet *set)
{
	uint64_t *flat = set->flat;
	size_t count = set->count;

	set->buckets = bf_host_alloc(set->arena, sizeof(BfBuckets));
	if (set->buckets == NULL)
		return BF_NO_MEMORY;
	memset(set->buckets, 0, sizeof(BfBuckets));
	set->count = 0;
	set->tidy_at = count + MIN_TIDY_INTERVAL;
	set->flat = NULL;

	BfStatus status = scatter(set, flat, count);

	bf_release(flat);
	return status;
}

static BfStatus
make_room(BfHashSet *set, size_t more)
{
	if (set->buckets != NULL)
	{
		BF_TRY(dedupe_buckets(set, set->count > BF_MAX_COLLECTED));
		set->tidy_at = BF_MIN(set->count + BF_MAX(set->count / 2, MIN_TIDY_INTERVAL), MAX_TIDY_AT);
		return BF_OK;
	}

	/* A search that found few duplicates is not repeated at the next two doublings. */
	if (set->free_doublings > 0)
		set->free_doublings--;
	else
	{
		size_t before = set->count;

		BF_TRY(bf_hash_set_dedupe(set));
		set->free_doublings = set->count > before - before / 8 ? 2 : 0;
	}

	size_t wanted = 2 * set->count + more;

	if (wanted <= set->tidy_at)
		return BF_OK;
	if (wanted > MAX_FLAT)
		return split_into_buckets(set);

	uint64_t *flat = bf_host_alloc(set->arena, wanted * sizeof(uint64_t));

	if (flat == NULL)
		return BF_NO_MEMORY;
	if (set->count > 0)
		memcpy(flat, set->flat, set->count * sizeof(uint64_t));
	bf_release(set->flat);
	set->flat = flat;
	set->tidy_at = wanted;
	return BF_OK;
}

BfStatus
bf_hash_set_add(BfHashSet *set, const uint64_t *hashes, size_t count)
{
	if (count == 0)
		return BF_OK;
	if (set->tidy_at == 0 || set->count + count > set->tidy_at)
		BF_TRY(make_room(set, count));
	set->deduped = false;
	if (set->buckets != NULL)
		return scatter(set, hashes, count);
	memcpy(set->flat + set->count, hashes, count * sizeof(uint64_t));
	set->count += count;
	return BF_OK;
}

static BfStatus
visit_array(const uint64_t *hashes, size_t count, BfHashVisitor visit, void *context)
{
	for (size_t start = 0; start < count; start += BF_BATCH)
	{
		bf_host_poll();
		BF_TRY(visit(context, hashes + start, BF_MIN(count - start, BF_BATCH)));
	}
	return BF_OK;
}

BfStatus
bf_hash_set_visit(const BfHashSet *set, BfHashVisitor visit, void *context)
{
	if (set->buckets == NULL)
		return visit_array(set->flat, set->count, visit, context);
	for (int i = 0; i < BUCKETS; i++)
	{
		const Bucket *bucket = &set->buckets->bucket[i];

		for (const Chunk *chunk = bucket->first; chunk != NULL; chunk = chunk->next)
		{
			bf_host_poll();
			BF_TRY(visit(context, chunk->hashes, chunk_size(bucket, chunk)));
		}
	}
	return BF_OK;
}

/* A bit for each of a power of two of classes of hashes. */
typedef struct Marks
{
	uint8_t *bits;
	int shift;
	int64_t left; /* bits that may still be set */
} Marks;

/* The low bits of a hash lead, so that one bucket's hashes mark a small part of the bits. */
static BfStatus
mark_batch(void *context, const uint64_t *hashes, size_t count)
{
	Marks marks = *(Marks *) context;

	for (size_t i = 0; i < count && marks.left >= 0; i++)
	{
		uint64_t bit = (hashes[i] << (64 - BUCKET_BITS) | hashes[i] >> BUCKET_BITS) >> marks.shift;
		uint32_t before = marks.bits[bit / 8];

		marks.left -= ~before >> bit % 8 & 1;
		marks.bits[bit / 8] = (uint8_t) (before | 1U << bit % 8);
	}
	*(Marks *) context = marks;
	return marks.left >= 0 ? BF_OK : BF_FULL;
}

/* With 16 bits or more for each hash that is needed, few distinct ones mark the same bit. */
BfStatus
bf_hash_set_clearly_exceeds(const BfHashSet *set, size_t limit, bool *exceeds)
{
	int shift = __builtin_clzll(16 * (uint64_t) limit + 15);
	size_t size = (size_t) 1 << (64 - shift - 3);
	void *allocation;
	Marks marks = {bf_alloc_table(set->arena, size, &allocation), shift, (int64_t) limit};

	if (marks.bits == NULL)
		return BF_NO_MEMORY;
	bf_zero(marks.bits, size);
	*exceeds = bf_hash_set_visit(set, mark_batch, &marks) == BF_FULL;
	bf_host_free(allocation);
	return BF_OK;
}

/* Copies out one bucket, or all of a small set, and returns how many hashes that is. */
static size_t
gather(const BfHashSet *set, int index, uint64_t *hashes)
{
	if (set->buckets == NULL)
	{
		memcpy(hashes, set->flat, set->count * sizeof(uint64_t));
		return set->count;
	}

	const Bucket *bucket = &set->buckets->bucket[index];

	for (const Chunk *chunk = bucket->first; chunk != NULL; chunk = chunk->next)
	{
		memcpy(hashes, chunk->hashes, chunk_size(bucket, chunk) * sizeof(uint64_t));
		hashes += CHUNK_HASHES;
	}
	return bucket_size(bucket);
}

BfStatus
bf_hash_set_visit_sorted(const BfHashSet *set, BfHashVisitor visit, void *context)
{
	if (set->count == 0)
		return BF_OK;

	uint32_t alike_bits = set->buckets != NULL ? BUCKET_BITS : 0;
	size_t room = set->buckets != NULL ? bucket_size(fullest_bucket(set)) : set->count;
	uint64_t *hashes = bf_host_alloc(set->arena, 2 * room * sizeof(uint64_t));
	BfStatus status = hashes != NULL ? BF_OK : BF_NO_MEMORY;

	for (int i = 0; i < 1 << alike_bits && status == BF_OK; i++)
	{
		size_t count = gather(set, i, hashes);

		bf_sort_hashes(hashes, hashes + room, count, alike_bits);
		status = visit_array(hashes, count, visit, context);
	}
	bf_release(hashes);
	return status;
}

void
bf_hash_set_clear(BfHashSet *set)
{
	if (set->buckets != NULL)
	{
		for (Slab *slab = set->buckets->slabs, *next; slab != NULL; slab = next)
		{
			next = slab->next;
			bf_host_free(slab->allocation);
		}
	}
	bf_release(set->buckets);
	bf_release(set->flat);
	*set = (BfHashSet){
		.arena = set->arena, .extra_copies = set->extra_copies, .by_high_bits = set->by_high_bits};
}
