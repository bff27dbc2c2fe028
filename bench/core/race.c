/* Prints "work, contender, seconds a key" for each turn of each contender, separated by tabs. */
#include <bloom.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "contender.h"
#include "core/builder.h"
#include "core/growth.h"
#include "core/hash.h"
#include "core/memory.h"

/* Small filters are built and probed again and again, until this many keys have been timed. */
#define MIN_TIMED_KEYS 5000000

/* Answers are collected this many at a time, and counted eight at a time. */
#define ANSWERS 8192

/* libbloom takes minutes for more. */
#define MAX_LIBBLOOM_KEYS 10000000

static const BfKind *kind;

static void
require(bool holds, const char *what)
{
	if (!holds)
	{
		fprintf(stderr, "race: failed to %s\n", what);
		exit(1);
	}
}

void *
bf_host_alloc(void *arena, size_t size)
{
	void *allocation = malloc(size);

	require(allocation != NULL, "allocate");
	return allocation;
}

void
bf_host_free(void *allocation)
{
	free(allocation);
}

void
bf_host_poll(void)
{
}

static BfSettings
settings_for(size_t keys)
{
	BfSettings settings = bf_default_settings;

	settings.kind = kind;
	settings.capacity = keys;
	return settings;
}

static void *
core_build(const int64_t *keys, size_t count, size_t bits)
{
	BfSettings settings = settings_for(count);
	BfFilter empty = bf_empty_filter(&settings, NULL);
	BfBuilder *builder = bf_host_alloc(NULL, sizeof(BfBuilder));

	bf_builder_start(builder, &empty, BF_NO_QUOTA);

	/* The other libraries allocate at once too. A builder would wait, in case the keys are few. */
	require(bf_open_sized_layer(&builder->filter, BF_NO_QUOTA) == BF_OK, "allocate");
	require(bf_builder_add_int64(builder, keys, count) == BF_OK, "build");
	return builder;
}

static size_t
core_probe(void *builder, const int64_t *keys, size_t count)
{
	size_t passed = 0;

	for (size_t start = 0; start < count; start += ANSWERS)
	{
		static bool passes[ANSWERS];
		size_t batch = BF_MIN(count - start, ANSWERS);

		bf_filter_probe_int64(&((BfBuilder *) builder)->filter, keys + start, batch, passes);
		for (size_t i = 0; i < batch; i += 8)
			passed += (bf_load64(passes + i) * UINT64_C(0x0101010101010101)) >> 56;
	}
	return passed;
}

static void
core_destroy(void *builder)
{
	bf_builder_clear(builder);
	free(builder);
}

static void *
libbloom_build(const int64_t *keys, size_t count, size_t bits)
{
	struct bloom *filter = bf_host_alloc(NULL, sizeof(struct bloom));

	require(bloom_init(filter, (int) count, BF_DEFAULT_FPR) == 0, "start libbloom");
	for (size_t i = 0; i < count; i++)
		bloom_add(filter, &keys[i], sizeof(int64_t));
	return filter;
}

static size_t
libbloom_probe(void *filter, const int64_t *keys, size_t count)
{
	size_t passed = 0;

	for (size_t i = 0; i < count; i++)
		passed += bloom_check(filter, &keys[i], sizeof(int64_t));
	return passed;
}

static void
libbloom_destroy(void *filter)
{
	bloom_free(filter);
	free(filter);
}

static const Contender core = {"bloomfilter", core_build, core_probe, core_destroy};
static const Contender libbloom = {"libbloom", libbloom_build, libbloom_probe, libbloom_destroy};

static double
now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double) time.tv_sec + 1e-9 * (double) time.tv_nsec;
}

/* Half of the probes are members. */
static void
take_turn(const Contender *contender, const int64_t *members, const int64_t *probes, size_t count,
		  size_t bits)
{
	size_t repeats = (MIN_TIMED_KEYS + count) / (count + 1);
	double building = 0, probing = 0;

	for (size_t i = 0; i < repeats; i++)
	{
		double start = now();
		void *filter = contender->build(members, count, bits);
		double built = now();
		size_t passed = contender->probe(filter, probes, count);

		probing += now() - built;
		building += built - start;
		require(passed >= count / 2 && passed < count / 100 * 51, "give the right answers");
		contender->destroy(filter);
	}
	printf("Insert\t%s\t%g\n", contender->name, building / (double) (repeats * count));
	printf("Probe\t%s\t%g\n", contender->name, probing / (double) (repeats * count));
}

int
main(int argc, char **argv)
{
	require(argc == 4, "read the arguments KEYS, ROUNDS and KIND");

	bool is_classic = strcmp(argv[3], bf_classic_kind.name) == 0;
	const Contender *contenders[] = {
		&core,
		is_classic ? &boost_classic : &boost_blocked,
		is_classic ? &boost_classic_in_huge_pages : &boost_blocked_in_huge_pages,
		&libbloom,
	};

	kind = is_classic ? &bf_classic_kind : &bf_blocked_kind;

	size_t count = strtoul(argv[1], NULL, 10);
	int64_t *members = bf_host_alloc(NULL, 2 * count * sizeof(int64_t));
	int64_t *probes = members + count;
	BfSettings settings = settings_for(count);
	BfShape shape;

	/* A large filter gets fresh memory, not the small pages that a rival has left behind. */
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
	mallopt(M_TRIM_THRESHOLD, 64 << 20);
	bf_choose_kernels();
	require(count % 8 == 0 && bf_plan_first_layer(&settings, &shape) == BF_OK, "size the filter");
	for (size_t i = 0; i < count; i++)
	{
		members[i] = (int64_t) bf_remix(i, 1);
		probes[i] = (int64_t) (i % 2 == 0 ? bf_remix(bf_remix(i, 2) % count, 1) : bf_remix(i, 3));
	}
	for (long round = strtol(argv[2], NULL, 10); round > 0; round--)
	{
		for (size_t i = 0; i < sizeof(contenders) / sizeof(Contender *); i++)
		{
			if (contenders[i] != &libbloom || count <= MAX_LIBBLOOM_KEYS)
				take_turn(contenders[i], members, probes, count, shape.bits);
		}
	}
	free(members);
	return 0;
}
