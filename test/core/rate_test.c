/*
 * The rate holds. Each case checks two things: the rate read from the bits is at most fpr, and the
 * number of absent keys that pass agrees with that rate.
 */
#include <inttypes.h>
#include <math.h>

#include "check.h"
#include "values.h"

static const double rates[] = {0.1, 0.01, 1e-3, 1e-4, 1e-6};

/*
 * Chernoff's bound: a count of independent events strays this far from its mean under one time in a
 * billion. That catches an error of 7% when 10,000 are expected, 70% at 100, and fourfold at 8.
 */
static bool
is_plausible(double count, double mean)
{
	return (count > 0 ? count * log(count / mean) : 0) - count + mean < log(2e9);
}

static void
check_rate(BfBytes value, Keys keys, double fpr, uint64_t most_probes)
{
	uint64_t probes = BF_MIN((uint64_t) (1e4 / fpr), most_probes);
	double passing = (double) count_passing(value, keys_after(keys, probes));
	double rate = rate_of(value);
	double expected = rate * (double) probes;

	CHECK(holds_all(value, keys));
	CHECK(rate <= fpr);

	/* The rate of several layers is only an upper bound. */
	if (!is_plausible(passing, expected) && (passing > expected || layers_of(value) == 1))
		fail(__FILE__, __LINE__, "%.0f absent keys passed, against %.1f", passing, expected);
}

static void
check_build(KeyFamily family, uint64_t count, double fpr, uint64_t most_probes)
{
	Keys keys = fresh_keys(count);

	describe_case("%" PRIu64 " keys of family %d at %g", count, family, fpr);
	keys.family = family;

	/* A filter that may not grow is sized with the least to spare. */
	BfBytes value = value_of(settings_for(count, fpr, BF_ON_FULL_ERROR), keys);

	check_rate(value, keys, fpr, most_probes);
	free_value(value);
}

static void
holds_at_every_size(void)
{
	static const uint64_t counts[] = {1, 10, 115, 1000, 100000};

	for (KeyFamily family = 0; family < KEY_FAMILIES; family++)
	{
		for (size_t c = 0; c < LENGTH(counts); c++)
		{
			for (size_t r = 0; r < LENGTH(rates); r++)
				check_build(family, counts[c], rates[r], 250000);
		}
	}
}

/* A small layer has few places, so a weak choice among them shows here. */
static void
holds_for_a_few_keys_of_every_kind(void)
{
	FOR_EACH_KIND(kind)
	{
		for (uint64_t count = 1; count <= 100; count *= 10)
		{
			for (size_t r = 0; r < LENGTH(rates); r++)
			{
				Keys keys = fresh_keys(count);
				BfBytes value = value_of(settings_of_kind(kind, 0, rates[r]), keys);

				describe_case("%" PRIu64 " keys of kind %s at %g", count, kind->name, rates[r]);
				check_rate(value, keys, rates[r], (uint64_t) (rates[r] < 1e-4 ? 8e6 : 1e6));
				free_value(value);
			}
		}
	}
}

static void
holds_for_many_keys_of_every_kind(void)
{
	FOR_EACH_KIND(kind)
	{
		Keys keys = fresh_keys(500000);
		BfBytes value = value_of(settings_of_kind(kind, keys.count, 0.001), keys);

		describe_case("%s", kind->name);
		check_rate(value, keys, 0.001, 3000000);
		free_value(value);
	}
}

static void
holds_for_millions_of_keys(void)
{
	check_build(SEQUENTIAL_KEYS, 10000000, 1e-3, 10000000);
	check_build(RANDOM_KEYS, 10000000, 0.1, 10000000);
	check_build(URL_KEYS, 10000000, 0.01, 10000000);
	check_build(URL_KEYS, 1000000, 1e-4, 2000000);
}

/* Enough probes to expect nearly 100 false positives. */
static void
holds_at_one_in_a_million(void)
{
	check_build(SEQUENTIAL_KEYS, 100000, 1e-6, 100000000);
}

static void
holds_through_growth(void)
{
	for (size_t r = 0; r < LENGTH(rates); r++)
	{
		Keys keys = fresh_keys(100000);
		BfSettings settings = settings_for(100, rates[r], BF_ON_FULL_GROW);
		BfBytes at_once = value_of(settings, keys);
		BfBytes in_steps = empty_value(settings);

		describe_case("at %g", rates[r]);
		for (uint64_t done = 0, step; done < keys.count; done += step)
		{
			step = BF_MIN(1 + done / 20, keys.count - done);
			CHECK_OK(add_keys(&in_steps, slice(keys, done, step)));
			CHECK(rate_of(in_steps) <= rates[r]);
		}
		CHECK(layers_of(at_once) == 2);
		CHECK(layers_of(in_steps) >= 4 && layers_of(in_steps) <= 7);
		check_rate(at_once, keys, rates[r], 1000000);
		check_rate(in_steps, keys, rates[r], 1000000);
		free_value(at_once);
		free_value(in_steps);
	}
}

static void
holds_when_filled_until_refused(void)
{
	for (size_t r = 0; r < LENGTH(rates); r++)
	{
		Keys keys = fresh_keys(1000);
		BfBytes value = value_of(settings_for(keys.count, rates[r], BF_ON_FULL_ERROR), keys);
		size_t size = value.size;

		describe_case("at %g", rates[r]);
		while (add_keys(&value, keys_after(keys, 1)) == BF_OK)
			CHECK(++keys.count < 2000);
		CHECK_STATUS(add_keys(&value, keys_after(keys, 1)), BF_FULL);
		CHECK_OK(add_keys(&value, keys));
		CHECK(value.size == size && rate_of(value) > 0.8 * rates[r]);
		check_rate(value, keys, rates[r], 2000000);
		free_value(value);
	}
}

static void
rises_as_the_bits_say_under_saturate(void)
{
	Keys keys = fresh_keys(3000);
	BfBytes value = value_of(settings_for(1000, 0.01, BF_ON_FULL_SATURATE), keys);

	CHECK(layers_of(value) == 1 && rate_of(value) > 0.1);
	check_rate(value, keys, 1, 10000);
	free_value(value);
}

int
main(void)
{
	RUN(holds_at_every_size);
	RUN(holds_for_a_few_keys_of_every_kind);
	RUN(holds_for_many_keys_of_every_kind);
	RUN(holds_for_millions_of_keys);
	RUN(holds_at_one_in_a_million);
	RUN(holds_through_growth);
	RUN(holds_when_filled_until_refused);
	RUN(rises_as_the_bits_say_under_saturate);
	return 0;
}
