/* Builds in one place: same keys, same bytes, in bounded memory. */
#include <inttypes.h>

#include "check.h"
#include "core/hash.h"
#include "host.h"
#include "values.h"

#define MEGABYTE ((size_t) 1 << 20)

static BfBuilder
start(BfSettings settings)
{
	BfFilter empty = bf_empty_filter(&settings, NULL);
	BfBuilder builder;

	bf_builder_start(&builder, &empty, BF_NO_QUOTA);
	return builder;
}

/* From the last key to the first in uneven runs, each followed by some repeats. */
static void
feed_in_disorder(BfBuilder *builder, Keys keys)
{
	for (uint64_t left = keys.count, run; left > 0; left -= run)
	{
		run = 1 + random_below(BF_MIN(left, 700));
		CHECK_OK(feed(builder, slice(keys, left - run, run)));
		CHECK_OK(feed(builder, slice(keys, random_below(keys.count - run + 1), run)));
	}
}

static void
order_repeats_and_kernels_do_not_change_the_bytes(void)
{
	static const uint64_t counts[] = {1, 2, 511, 512, 513, 5000, 150000};

	for (size_t c = 0; c < LENGTH(counts); c++)
	{
		for (int variant = 0; variant < 9; variant++)
		{
			uint64_t capacity = counts[c] * (variant / 3);
			BfSettings settings =
				settings_for(capacity, variant % 2 ? 1e-5 : 0.01, BF_ON_FULL_ERROR + variant % 3);
			Keys keys = fresh_keys(counts[c]);
			BfBuilder builder = start(settings);
			BfBytes in_order = value_of(settings, keys);
			BfBytes in_disorder = {0};

			describe_case("%" PRIu64 " keys, variant %d", counts[c], variant);
			bf_kernels = &bf_scalar_kernels;
			feed_in_disorder(&builder, keys);
			CHECK_OK(finish(&builder, &in_disorder));
			bf_choose_kernels();
			CHECK(bf_same_bytes(in_order, in_disorder));
			CHECK(layers_of(in_order) == 1 && holds_all(in_order, keys));
			bf_builder_clear(&builder);
			free_value(in_order);
			free_value(in_disorder);
		}
	}
}

static void
single_adds_give_the_bytes_of_one_build(void)
{
	Keys keys = fresh_keys(600);
	BfSettings settings = settings_for(keys.count, 1e-4, BF_ON_FULL_GROW);
	BfBytes at_once = value_of(settings, keys);
	BfBytes one_by_one = empty_value(settings);

	for (uint64_t i = 0; i < keys.count; i++)
		CHECK_OK(add_keys(&one_by_one, slice(keys, i, 1)));
	CHECK(bf_same_bytes(at_once, one_by_one));
	free_value(at_once);
	free_value(one_by_one);
}

static void
integer_keys_give_the_bytes_and_answers_of_their_hashes(void)
{
	static const uint64_t capacities[] = {0, 1000, 5000};
	int64_t numbers[6000];
	bool passes[LENGTH(numbers)];

	for (size_t variant = 0; variant < 2 * LENGTH(capacities); variant++)
	{
		BfSettings settings =
			settings_for(capacities[variant / 2], variant % 2 ? 1e-4 : 0.1, BF_ON_FULL_GROW);
		Keys keys = fresh_keys(5000);
		BfBuilder builder = start(settings);
		BfBytes from_hashes = value_of(settings, keys);
		BfBytes value = {0};

		describe_case("variant %zu", variant);
		for (size_t i = 0; i < LENGTH(numbers); i++)
			numbers[i] = (int64_t) (keys.first + i);
		for (size_t done = 0; done < keys.count; done += 1250)
			CHECK_OK(bf_builder_add_int64(&builder, numbers + done, 1250));
		CHECK_OK(finish(&builder, &value));
		CHECK(layers_of(value) > 1 || bf_same_bytes(value, from_hashes));
		CHECK(holds_all(value, keys) && rate_of(value) <= settings.fpr);

		BfFilter filter = open_value(value);

		bf_filter_probe_int64(&filter, numbers, LENGTH(numbers), passes);
		for (size_t i = 0; i < LENGTH(numbers); i++)
			CHECK(passes[i] == bf_filter_may_contain(&filter, bf_hash_int64(numbers[i]), NULL));
		bf_filter_clear(&filter);
		bf_builder_clear(&builder);
		free_value(from_hashes);
		free_value(value);
	}
}

/* As a window aggregate does. */
static void
a_builder_goes_on_after_a_result(void)
{
	static const uint64_t capacities[] = {0, 100, 20000};

	for (size_t c = 0; c < LENGTH(capacities); c++)
	{
		BfSettings settings = settings_for(capacities[c], 0.01, BF_ON_FULL_GROW);
		BfBuilder builder = start(settings);
		BfBytes value = {0};

		for (Keys keys = fresh_keys(0); keys.count < 10000;)
		{
			Keys more = keys_after(keys, 1 + keys.count / 2);

			keys.count += more.count;
			describe_case("capacity %" PRIu64 ", %" PRIu64 " keys", capacities[c], keys.count);
			CHECK_OK(feed(&builder, more));
			CHECK_OK(finish(&builder, &value));
			CHECK(holds_all(value, keys) && rate_of(value) <= settings.fpr);

			BfBytes afresh = value_of(settings, keys);

			CHECK(layers_of(value) > 1 || bf_same_bytes(value, afresh));
			free_value(afresh);
		}
		bf_builder_clear(&builder);
		free_value(value);
	}
}

static void
an_exact_shape_is_kept(void)
{
	for (BfOnFull on_full = BF_ON_FULL_ERROR; on_full <= BF_ON_FULL_SATURATE; on_full++)
	{
		BfSettings settings = settings_for(0, 0.01, on_full);
		Keys keys = fresh_keys(5000);

		settings.shape = (BfShape){.bits = 3 * BF_BLOCK_BITS, .hashes = 128};

		BfBytes value = value_of(settings, slice(keys, 0, 1));

		CHECK_STATUS(add_keys(&value, keys), on_full == BF_ON_FULL_ERROR ? BF_FULL : BF_OK);

		BfFilter filter = open_value(value);

		CHECK(bf_same_shape(filter.layers[0].shape, settings.shape));
		CHECK(filter.layer_count == (on_full == BF_ON_FULL_GROW ? 2 : 1));
		CHECK(on_full == BF_ON_FULL_ERROR || holds_all(value, keys));
		bf_filter_clear(&filter);
		free_value(value);
	}
}

/* 2,000 hashes that all fall in the first tenth of a layer. */
static BfStatus
build_from_crowded_hashes(uint64_t capacity, BfBytes *value)
{
	BfBuilder builder = start(settings_for(capacity, 0.01, BF_ON_FULL_GROW));

	for (int i = 0; i < 2000; i++)
		CHECK_OK(bf_builder_add(&builder, &(uint64_t){random_bits() / 10}, 1));

	BfStatus status = finish(&builder, value);

	bf_builder_clear(&builder);
	return status;
}

static void
crowded_keys_never_break_the_rate_silently(void)
{
	BfBytes value = {0};

	CHECK_STATUS(build_from_crowded_hashes(2000, &value), BF_CROWDED);
	CHECK_OK(build_from_crowded_hashes(0, &value));
	CHECK(layers_of(value) == 1 && rate_of(value) <= 0.01);
	free_value(value);
}

static void
a_small_group_takes_little_memory(void)
{
	BfBuilder builder = start(settings_for(100000000, 0.01, BF_ON_FULL_GROW));

	CHECK_OK(feed(&builder, fresh_keys(10)));
	CHECK(host.live_bytes <= 256);
	bf_builder_clear(&builder);
}

static void
too_small_a_capacity_stays_within_bounded_memory(void)
{
	BfBuilder builder = start(settings_for(1000, 0.01, BF_ON_FULL_GROW));
	Keys keys = fresh_keys(9000000);
	BfBytes value = {0};

	host.peak_bytes = 0;
	CHECK_OK(feed(&builder, keys));
	CHECK_OK(finish(&builder, &value));
	CHECK(host.peak_bytes <= value.size + 64 * MEGABYTE);
	CHECK(rate_of(value) <= 0.01 && holds_all(value, keys));
	bf_builder_clear(&builder);
	free_value(value);
}

int
main(void)
{
	RUN(order_repeats_and_kernels_do_not_change_the_bytes);
	RUN(single_adds_give_the_bytes_of_one_build);
	RUN(integer_keys_give_the_bytes_and_answers_of_their_hashes);
	RUN(a_builder_goes_on_after_a_result);
	RUN(an_exact_shape_is_kept);
	RUN(crowded_keys_never_break_the_rate_silently);
	RUN(a_small_group_takes_little_memory);
	RUN(too_small_a_capacity_stays_within_bounded_memory);
	return 0;
}
