/* Shapes from capacities, and estimates from bits. */
#include <inttypes.h>
#include <math.h>

#include "check.h"
#include "core/growth.h"
#include "values.h"

static BfShape
first_shape(uint64_t capacity, double fpr, BfOnFull on_full)
{
	BfSettings settings = settings_for(capacity, fpr, on_full);
	BfShape shape;

	CHECK_OK(bf_plan_first_layer(&settings, &shape));
	return shape;
}

/* The means come from the Poisson model alone. At this size the margin adds under 0.2%. */
static void
large_filters_take_the_mean_bits_a_key(void)
{
	static const struct
	{
		double fpr;
		uint32_t blocks_a_key;
		double bits_a_key;
	} table[] = {{0.1, 1, 5.99},   {0.01, 1, 10.53}, {1e-3, 1, 16.89},
				 {1e-4, 2, 21.06}, {1e-6, 3, 31.59}, {1e-9, 5, 47.54}};
	const uint64_t keys = 50000000;

	for (size_t i = 0; i < LENGTH(table); i++)
	{
		BfShape shape = first_shape(keys, table[i].fpr, BF_ON_FULL_ERROR);
		double bits_a_key = (double) shape.bits / (double) keys;

		describe_case("%.3f bits a key at %g", bits_a_key, table[i].fpr);
		CHECK(shape.hashes == table[i].blocks_a_key * BF_BLOCK_WORDS);
		CHECK(bits_a_key > table[i].bits_a_key - 0.005);
		CHECK(bits_a_key < table[i].bits_a_key * 1.002);
	}
}

/* From docs/format.md. Under QEMU this shows that another CPU plans the same. */
static void
shapes_are_the_documented_ones(void)
{
	static const struct
	{
		uint64_t capacity;
		double fpr;
		BfOnFull on_full;
		BfShape shape;
	} table[] = {
		{1, 0.01, BF_ON_FULL_GROW, {256, 8, 0}},
		{115, 0.01, BF_ON_FULL_GROW, {2304, 8, 0}},
		{328, 0.001, BF_ON_FULL_GROW, {8960, 8, 0}},
		{1000, 0.01, BF_ON_FULL_GROW, {13824, 8, 0}},
		{1000, 0.01, BF_ON_FULL_ERROR, {13056, 8, 0}},
		{1000, 0.5, BF_ON_FULL_ERROR, {4096, 8, 0}},
		{1000000, 0.01, BF_ON_FULL_GROW, {11115520, 8, 0}},
		{1000000, 0.001, BF_ON_FULL_ERROR, {17004032, 8, 0}},
		{1000000, 1e-6, BF_ON_FULL_GROW, {32211712, 24, 0}},
		{50000000, 1e-10, BF_ON_FULL_ERROR, {2636436736, 40, 0}},
	};

	for (size_t i = 0; i < LENGTH(table); i++)
	{
		describe_case("row %zu", i);
		CHECK(bf_same_shape(first_shape(table[i].capacity, table[i].fpr, table[i].on_full),
							table[i].shape));
	}
}

/* Also asks for many plans that share a slot in the cache of recent ones. */
static void
more_keys_never_take_fewer_bits(void)
{
	static const double rates[] = {0.999, 0.5, 0.01, 1e-4, BF_MIN_FPR};
	uint32_t previous[LENGTH(rates)] = {0};

	for (uint64_t keys = 1; keys < 50000000; keys += 1 + keys / 16)
	{
		for (size_t r = 0; r < LENGTH(rates); r++)
		{
			BfShape fixed = first_shape(keys, rates[r], BF_ON_FULL_ERROR);
			BfShape planned;

			describe_case("%" PRIu64 " keys at %g", keys, rates[r]);
			CHECK(bf_blocked_kind.plan(keys, rates[r], rates[r], &planned));
			CHECK(bf_same_shape(fixed, planned) && bf_blocked_kind.is_valid_shape(fixed));
			CHECK(fixed.bits >= previous[r]);
			CHECK(first_shape(keys, rates[r], BF_ON_FULL_GROW).bits >= fixed.bits);
			previous[r] = fixed.bits;
		}
	}
}

static void
sizes_past_the_limit_are_refused(void)
{
	BfSettings settings = settings_for(BF_MAX_CAPACITY, 0.999999, BF_ON_FULL_ERROR);
	BfShape shape;

	CHECK_STATUS(bf_plan_first_layer(&settings, &shape), BF_TOO_LARGE);
	settings = settings_for(400000000, 0.01, BF_ON_FULL_ERROR);
	CHECK_STATUS(bf_plan_first_layer(&settings, &shape), BF_TOO_LARGE);

	/* The header counts too. */
	settings.capacity = 0;
	settings.shape = (BfShape){.bits = 8 * BF_MAX_BYTES - BF_BLOCK_BITS, .hashes = 8};
	CHECK_STATUS(bf_plan_first_layer(&settings, &shape), BF_TOO_LARGE);
	settings.shape.bits -= BF_BLOCK_BITS;
	CHECK_OK(bf_plan_first_layer(&settings, &shape));
}

/*
 * Sized for the mean, several in a hundred of these would be full early. At one in a million each,
 * three or more of the 24,000 are full for one seed in 400,000.
 */
static void
small_filters_reach_their_capacity(void)
{
	static const double rates[] = {0.5, 0.01, 1e-3, 1e-6};
	int full = 0;

	for (int trial = 0; trial < 24000; trial++)
	{
		Keys keys = fresh_keys(1 + random_below(200));
		BfBytes value =
			empty_value(settings_for(keys.count, rates[trial / 6000], BF_ON_FULL_ERROR));

		full += add_keys(&value, keys) != BF_OK;
		free_value(value);
	}
	CHECK(full < 3);
}

static void
small_filters_of_every_kind_reach_their_capacity(void)
{
	FOR_EACH_KIND(kind)
	{
		for (int trial = 0; trial < 4000; trial++)
		{
			Keys keys = fresh_keys(trial % 2 ? 15 : 1 + random_below(100));
			BfBytes value = value_of(settings_of_kind(kind, keys.count, 0.01), keys);

			describe_case("%s, %" PRIu64 " keys", kind->name, keys.count);
			CHECK(layers_of(value) == 1 && settings_of(value).capacity == keys.count);
			free_value(value);
		}
	}
}

static void
check_cardinality(const BfKind *kind, uint64_t count, double fpr)
{
	Keys runs[] = {fresh_keys(count), {0}};
	BfBytes value = empty_value(settings_of_kind(kind, 0, fpr));

	describe_case("%" PRIu64 " keys of kind %s at %g", count, kind->name, fpr);
	runs[1] = slice(runs[0], 0, count / 2);
	CHECK_OK(add_runs(&value, runs, LENGTH(runs)));

	BfFilter filter = open_value(value);

	CHECK(bf_copies_take_room(kind) ? filter.settings.capacity >= count + count / 2
									: filter.settings.capacity == count);
	CHECK(fabs(bf_filter_cardinality(&filter) - (double) count) < 3 * sqrt((double) count));
	bf_filter_clear(&filter);
	free_value(value);
}

static void
cardinality_is_close(void)
{
	static const double rates[] = {0.1, 0.01, 1e-6};

	FOR_EACH_KIND(kind)
	{
		for (size_t r = 0; r < LENGTH(rates); r++)
		{
			for (uint64_t count = 1; count <= 100000; count *= 10)
				check_cardinality(kind, count, rates[r]);
		}
	}
}

int
main(void)
{
	RUN(large_filters_take_the_mean_bits_a_key);
	RUN(shapes_are_the_documented_ones);
	RUN(more_keys_never_take_fewer_bits);
	RUN(sizes_past_the_limit_are_refused);
	RUN(small_filters_reach_their_capacity);
	RUN(small_filters_of_every_kind_reach_their_capacity);
	RUN(cardinality_is_close);
	return 0;
}
