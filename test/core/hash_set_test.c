/* The set of waiting hashes, against a sorted array. */
#include "core/hash_set.h"

#include <stdlib.h>

#include "check.h"
#include "core/hash.h"
#include "core/kind.h"
#include "host.h"

/* Gives the hash at each position of a stream. */
typedef uint64_t (*Stream)(uint64_t position);

static uint64_t
all_distinct(uint64_t position)
{
	return bf_remix(position, 1);
}

static uint64_t
all_zero(uint64_t position)
{
	(void) position;
	return 0;
}

static uint64_t
each_thrice(uint64_t position)
{
	return all_distinct(position / 3);
}

static uint64_t
cycling(uint64_t position)
{
	return all_distinct(position % 150000);
}

static uint64_t
hot_keys(uint64_t position)
{
	return position % 8 == 0 ? all_distinct(position) : position % 2 ? 0 : UINT64_MAX;
}

static uint64_t
alike_in_low_bits(uint64_t position)
{
	return position / 2 << 32;
}

static void
add_stream(BfHashSet *set, Stream stream, size_t from, size_t to)
{
	while (from < to)
	{
		uint64_t hashes[BF_BATCH];
		size_t count = random_below(BF_MIN(to - from, BF_BATCH) + 1);

		for (size_t i = 0; i < count; i++)
			hashes[i] = stream(from++);
		CHECK_OK(bf_hash_set_add(set, hashes, count));
	}
}

static int
compare_hashes(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *) left;
	uint64_t b = *(const uint64_t *) right;

	return (a > b) - (a < b);
}

/* The count and a sum of mixed values tell two sets apart, in any order. */
typedef struct Digest
{
	size_t count;
	uint64_t sum;
} Digest;

static BfStatus
add_to_digest(void *context, const uint64_t *hashes, size_t count)
{
	Digest *digest = context;

	CHECK(count <= BF_BATCH);
	for (size_t i = 0; i < count; i++)
		digest->sum += bf_remix(hashes[i], 2);
	digest->count += count;
	return BF_OK;
}

static Digest
digest_by_sorting(Stream stream, size_t count, size_t copies)
{
	uint64_t *sorted = allocate(count * sizeof(uint64_t));
	Digest digest = {0};

	for (size_t i = 0; i < count; i++)
		sorted[i] = stream(i);
	qsort(sorted, count, sizeof(uint64_t), compare_hashes);
	for (size_t i = 0; i < count; i++)
	{
		if (i < copies || sorted[i] != sorted[i - copies])
			add_to_digest(&digest, &sorted[i], 1);
	}
	free(sorted);
	return digest;
}

static void
keeps_each_distinct_hash_once(void)
{
	static const Stream streams[] = {all_distinct, all_zero, each_thrice,
									 cycling,	   hot_keys, alike_in_low_bits};
	static const size_t stops[] = {0, 1, 2, 600, 40000, 800000};

	for (size_t s = 0; s < LENGTH(streams); s++)
	{
		BfHashSet set = {0};

		for (size_t i = 0; i < LENGTH(stops); i++)
		{
			Digest expected = digest_by_sorting(streams[s], stops[i], 1);
			Digest found = {0};

			describe_case("stream %zu, %zu hashes", s, stops[i]);
			add_stream(&set, streams[s], i > 0 ? stops[i - 1] : 0, stops[i]);
			CHECK_OK(bf_hash_set_dedupe(&set));
			CHECK_OK(bf_hash_set_visit(&set, add_to_digest, &found));
			CHECK(set.count == expected.count);
			CHECK(found.count == expected.count && found.sum == expected.sum);
		}
		bf_hash_set_clear(&set);
	}
}

static uint64_t
alike_in_high_bits(uint64_t position)
{
	return all_distinct(position) >> 30;
}

static uint64_t last_visited;

static BfStatus
digest_in_order(void *digest, const uint64_t *hashes, size_t count)
{
	for (size_t i = 0; i < count; last_visited = hashes[i++])
		CHECK(hashes[i] >= last_visited);
	return add_to_digest(digest, hashes, count);
}

static void
keeps_extra_copies_and_sorts(void)
{
	static const Stream streams[] = {all_distinct, each_thrice, hot_keys, alike_in_high_bits};
	static const size_t counts[] = {0, 1, 30, 600, 40000, 300000};

	for (size_t i = 0; i < LENGTH(streams) * LENGTH(counts); i++)
	{
		Stream stream = streams[i / LENGTH(counts)];
		size_t count = counts[i % LENGTH(counts)];
		BfHashSet set = {.extra_copies = 1, .by_high_bits = true};
		Digest expected = digest_by_sorting(stream, count, 2);
		Digest found = {0};

		describe_case("case %zu", i);
		add_stream(&set, stream, 0, count);
		CHECK_OK(bf_hash_set_dedupe(&set));
		last_visited = 0;
		CHECK_OK(bf_hash_set_visit_sorted(&set, digest_in_order, &found));
		CHECK(set.distinct_count == digest_by_sorting(stream, count, 1).count);
		CHECK(found.count == expected.count && found.sum == expected.sum);
		bf_hash_set_clear(&set);
	}
}

/* The streams are 40 MB long. A large set also reserves a slab that it has not touched yet. */
static void
memory_follows_the_distinct_hashes(void)
{
	static const struct
	{
		Stream stream;
		size_t most_megabytes;
	} cases[] = {{all_zero, 1}, {cycling, 20}, {hot_keys, 28}, {all_distinct, 88}};

	for (size_t i = 0; i < LENGTH(cases); i++)
	{
		BfHashSet set = {0};

		host.peak_bytes = 0;
		add_stream(&set, cases[i].stream, 0, 5000000);
		describe_case("case %zu took %zu bytes", i, host.peak_bytes);
		CHECK(host.peak_bytes <= cases[i].most_megabytes << 20);
		bf_hash_set_clear(&set);
	}
}

static BfStatus
refuse(void *calls, const uint64_t *hashes, size_t count)
{
	(void) hashes;
	(void) count;
	++*(int *) calls;
	return BF_FULL;
}

static void
a_visit_stops_at_the_first_failure(void)
{
	for (size_t count = 3000; count <= 300000; count *= 100)
	{
		BfHashSet set = {0};
		int calls = 0;

		add_stream(&set, all_distinct, 0, count);
		CHECK_STATUS(bf_hash_set_visit(&set, refuse, &calls), BF_FULL);
		CHECK(calls == 1);
		bf_hash_set_clear(&set);
	}
}

int
main(void)
{
	RUN(keeps_each_distinct_hash_once);
	RUN(keeps_extra_copies_and_sorts);
	RUN(memory_follows_the_distinct_hashes);
	RUN(a_visit_stops_at_the_first_failure);
	return 0;
}
