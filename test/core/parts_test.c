/* Builds in parts, as a parallel aggregate makes them. */
#include "check.h"
#include "values.h"

#define MAX_PARTS 8

/* Cuts `keys` into runs that cover them, and makes some of the runs empty and some overlap. */
static Parts
split_at_random(Keys keys, Keys *runs)
{
	size_t count = 2 + random_below(MAX_PARTS - 1);
	uint64_t covered = 0;

	for (size_t i = 0; i < count; i++)
	{
		uint64_t left = keys.count - covered;
		uint64_t fresh = i == count - 1 ? left : random_below(4) == 0 ? 0 : random_below(left + 1);
		uint64_t again = random_below(3) == 0 ? random_below(covered + 1) : 0;
		size_t place = random_below(i + 1);

		if (place != i)
			runs[i] = runs[place];
		runs[place] = slice(keys, covered - again, again + fresh);
		covered += fresh;
	}
	return (Parts){.keys = runs, .count = count, .declared = count << random_below(3)};
}

static double
random_rate(void)
{
	static const double rates[] = {0.9, 0.3, 0.01, 1e-3, 1e-6, BF_MIN_FPR};

	return rates[random_below(LENGTH(rates))];
}

static void
check_serial_bytes(BfSettings settings, Keys keys, Parts *parts)
{
	BfBytes serial = value_of(settings, keys);
	BfBytes parallel = empty_value(settings);

	CHECK_OK(build_in_parts(&parallel, parts));
	CHECK(bf_same_bytes(serial, parallel));
	free_value(serial);
	free_value(parallel);
}

static void
check_rate_holds(BfSettings settings, Keys keys, Parts *parts)
{
	BfBytes value = empty_value(settings);

	CHECK_OK(build_in_parts(&value, parts));
	CHECK(rate_of(value) <= settings.fpr);
	CHECK(holds_all(value, keys));
	free_value(value);
}

static void
a_covering_capacity_or_none_gives_the_serial_bytes(void)
{
	for (int trial = 0; trial < 300; trial++)
	{
		Keys runs[MAX_PARTS];
		Keys keys = fresh_keys(random_below(UINT64_C(2) << random_below(16)));
		Parts parts = split_at_random(keys, runs);
		uint64_t capacity = keys.count * random_below(3);

		describe_case("trial %d", trial);
		check_serial_bytes(settings_for(capacity, random_rate(), BF_ON_FULL_ERROR + trial % 3),
						   keys, &parts);
	}
}

/* Overlapping runs add keys again, which some kinds count and a cuckoo filter may refuse. */
static void
every_kind_gives_the_bytes_of_its_keys_in_any_order(void)
{
	FOR_EACH_KIND(kind)
	{
		for (int trial = 0; trial < 60; trial++)
		{
			Keys runs[MAX_PARTS], reversed[MAX_PARTS];
			Keys keys = fresh_keys(trial < 2 ? 200000 : 1 + random_below(2U << random_below(14)));
			Parts parts = split_at_random(keys, runs);
			BfSettings settings = settings_of_kind(kind, keys.count * (trial % 3), random_rate());
			BfBytes serial = empty_value(settings);
			BfBytes parallel = empty_value(settings);

			describe_case("%s, trial %d", kind->name, trial);
			for (size_t i = 0; i < parts.count; i++)
				reversed[i] = runs[parts.count - 1 - i];

			BfStatus status = add_runs(&serial, reversed, parts.count);

			CHECK(status == BF_OK ? holds_all(serial, keys) && layers_of(serial) == 1
								  : status == BF_TOO_MANY_COPIES);
			CHECK_STATUS(build_in_parts(&parallel, &parts), status);
			CHECK(bf_same_bytes(serial, parallel));
			free_value(serial);
			free_value(parallel);
		}
	}
}

static void
every_kind_outgrows_its_capacity_in_parts(void)
{
	FOR_EACH_KIND(kind)
	{
		Keys keys = fresh_keys(200000);
		Keys runs[] = {slice(keys, 0, 150000), slice(keys, 100000, 100000)};

		describe_case("%s", kind->name);
		for (uint64_t capacity = 1; capacity < keys.count; capacity *= 50)
			check_rate_holds(settings_of_kind(kind, capacity, 0.01), keys,
							 &(Parts){.keys = runs, .count = 2, .declared = 3});
	}
}

static void
too_small_a_capacity_holds_the_rate(void)
{
	for (int trial = 0; trial < 300; trial++)
	{
		Keys runs[MAX_PARTS];
		Keys keys = fresh_keys(100 + random_below(20000));
		Parts parts = split_at_random(keys, runs);
		uint64_t capacity = 1 + random_below(keys.count >> random_below(6));

		describe_case("trial %d", trial);
		check_rate_holds(settings_for(capacity, random_rate(), BF_ON_FULL_GROW), keys, &parts);
	}
}

static void
fixed_sizes_overfill_as_in_one_place(void)
{
	Keys keys = fresh_keys(4000);
	Keys runs[] = {slice(keys, 0, 2000), slice(keys, 2000, 2000)};
	Parts parts = {.keys = runs, .count = 2, .declared = 2};
	BfBytes value = empty_value(settings_for(2000, 0.01, BF_ON_FULL_ERROR));

	CHECK_STATUS(build_in_parts(&value, &parts), BF_FULL);
	check_serial_bytes(settings_for(2000, 0.01, BF_ON_FULL_SATURATE), keys, &parts);
	free_value(value);
}

static void
more_parts_than_declared_fail_rather_than_break_the_rate(void)
{
	Keys runs[40];
	Parts parts = {.keys = runs, .count = LENGTH(runs), .declared = 2};
	BfBytes value = empty_value(settings_for(2000, 0.01, BF_ON_FULL_GROW));

	for (size_t i = 0; i < LENGTH(runs); i++)
		runs[i] = fresh_keys(2000);
	CHECK_STATUS(build_in_parts(&value, &parts), BF_FULL);
	free_value(value);
}

/* A part opens a second layer only once four million hashes wait for it. */
static void
twin_layers_unite_to_the_serial_bytes(void)
{
	Keys keys = fresh_keys(7000000);
	Keys runs[] = {slice(keys, 0, 1000), keys, slice(keys, 5000, 500000)};
	Parts parts = {.keys = runs, .count = LENGTH(runs), .declared = 64};

	check_serial_bytes(settings_for(keys.count, 0.1, BF_ON_FULL_GROW), keys, &parts);
	CHECK(parts.most_layers > 1);
}

/* At this rate, ever smaller quotas would never add up to the capacity. */
static void
one_of_very_many_parts_may_have_all_keys(void)
{
	Keys keys = fresh_keys(6000000);
	BfSettings settings = settings_of_kind(&bf_classic_kind, keys.count, 0.3);

	check_serial_bytes(settings, keys, &(Parts){.keys = &keys, .count = 1, .declared = 500});
}

static void
parts_that_grew_hold_the_rate(void)
{
	Keys keys = fresh_keys(9000000);
	Keys runs[] = {slice(keys, 0, 4500000), slice(keys, 4500000, 4500000)};
	Parts parts = {.keys = runs, .count = 2, .declared = 2};

	check_rate_holds(settings_for(100000, 0.1, BF_ON_FULL_GROW), keys, &parts);
	CHECK(parts.most_layers > 1);
}

int
main(void)
{
	RUN(a_covering_capacity_or_none_gives_the_serial_bytes);
	RUN(every_kind_gives_the_bytes_of_its_keys_in_any_order);
	RUN(every_kind_outgrows_its_capacity_in_parts);
	RUN(too_small_a_capacity_holds_the_rate);
	RUN(fixed_sizes_overfill_as_in_one_place);
	RUN(more_parts_than_declared_fail_rather_than_break_the_rate);
	RUN(twin_layers_unite_to_the_serial_bytes);
	RUN(one_of_very_many_parts_may_have_all_keys);
	RUN(parts_that_grew_hold_the_rate);
	return 0;
}
