/*
 * Random adds, removals and unions of every kind, against an exact multiset. Each step is also a
 * round trip, since it validates the bytes of the one before.
 */
#include "check.h"
#include "values.h"

#define FILTERS 3
#define STEPS 40
#define UNIVERSE 3000

typedef struct Tracked
{
	BfBytes value;
	uint32_t copies[UNIVERSE];
} Tracked;

static Keys universe;

static BfSettings
random_settings(const BfKind *kind, double fpr)
{
	static const uint64_t capacities[] = {0, 1, 50, 1000, 5000};
	BfSettings settings = settings_of_kind(kind, capacities[random_below(LENGTH(capacities))], fpr);

	if (random_below(6) == 0)
		settings.on_full =
			random_below(2) == 0 ? BF_ON_FULL_ERROR : bf_on_full_of_exact_shape(kind);
	return settings;
}

static Keys
random_run(void)
{
	uint64_t count = 1 + random_below(UINT64_C(2) << random_below(10));

	return slice(universe, random_below(UNIVERSE - count), count);
}

static void
add_run(Tracked *filter)
{
	Keys run = random_run();
	BfSettings settings = settings_of(filter->value);
	const BfKind *kind = settings.kind;
	bool was_empty = layers_of(filter->value) == 0;
	double before = rate_of(filter->value);
	BfStatus status = add_keys(&filter->value, run);

	if (!bf_takes_adds(kind) && !was_empty)
	{
		CHECK_STATUS(status, BF_CANNOT_ADD);
		return;
	}
	if ((status == BF_FULL && settings.on_full == BF_ON_FULL_ERROR) ||
		(status == BF_TOO_MANY_COPIES && bf_copies_take_room(kind)))
		return;
	CHECK_OK(status);
	for (uint64_t i = 0; i < run.count; i++)
		filter->copies[run.first - universe.first + i]++;
	if (settings.on_full != BF_ON_FULL_SATURATE && before < 1.999 * settings.fpr)
		CHECK(rate_of(filter->value) <= (before < 0.999 * settings.fpr ? 1 : 2) * settings.fpr);
}

/* Only keys that were added may be removed, so this takes the longest such run from a start. */
static void
remove_run(Tracked *filter)
{
	Keys run = random_run();
	uint64_t start = run.first - universe.first;
	uint64_t count = 0;

	while (start < UNIVERSE && filter->copies[start] == 0)
		start++;
	while (count < run.count && start + count < UNIVERSE && filter->copies[start + count] > 0)
		filter->copies[start + count++]--;
	CHECK_OK(remove_keys(&filter->value, slice(universe, start, count)));
}

static void
take_in(Tracked *filter, const Tracked *other)
{
	if (layers_of(filter->value) + layers_of(other->value) > 30)
		return;
	CHECK_OK(unite_values(&filter->value, other->value));
	for (int i = 0; i < UNIVERSE; i++)
		filter->copies[i] += other->copies[i];
}

static void
check_against_model(const Tracked *tracked)
{
	BfFilter filter = open_value(tracked->value);
	const BfKind *kind = filter.settings.kind;

	for (Keys rest = universe; rest.count > 0;)
	{
		const uint32_t *copies = tracked->copies + (rest.first - universe.first);
		uint64_t hashes[BF_BATCH];
		bool passes[BF_BATCH];
		size_t count = take_hashes(&rest, hashes);

		bf_filter_probe(&filter, hashes, count, passes);
		for (size_t i = 0; i < count; i++)
		{
			CHECK(passes[i] || copies[i] == 0);
			CHECK(passes[i] == bf_filter_may_contain(&filter, hashes[i], NULL));
			if (bf_counts_adds(kind))
			{
				uint32_t counted = bf_filter_count(&filter, hashes[i], NULL);

				CHECK((counted > 0) == passes[i]);
				CHECK(counted >= copies[i] ||
					  (!bf_copies_take_room(kind) && counted >= kind->max_count));
			}
		}
	}
	bf_filter_clear(&filter);
}

static void
run_history(const BfKind *kind, double fpr)
{
	static Tracked filters[FILTERS];

	universe = fresh_keys(UNIVERSE);
	for (int i = 0; i < FILTERS; i++)
		filters[i] = (Tracked){.value = empty_value(random_settings(kind, fpr))};
	for (int step = 0; step < STEPS; step++)
	{
		Tracked *filter = &filters[random_below(FILTERS)];
		uint64_t choice = random_below(8);

		if (choice == 0)
			take_in(filter, &filters[random_below(FILTERS)]);
		else if (choice < 4 && bf_counts_adds(kind))
			remove_run(filter);
		else
			add_run(filter);
		check_against_model(filter);
	}
	for (int i = 0; i < FILTERS; i++)
		free_value(filters[i].value);
}

static void
no_key_is_ever_lost(void)
{
	static const double rates[] = {0.9, 0.2, 0.01, 1e-3, 1e-4, 1e-6, BF_MIN_FPR};

	FOR_EACH_KIND(kind)
	{
		for (size_t trial = 0; trial < 4 * LENGTH(rates); trial++)
		{
			describe_case("%s, trial %zu", kind->name, trial);
			run_history(kind, rates[trial % LENGTH(rates)]);
		}
	}
}

/* A removed key stays only if it passes a second layer, or by chance: each within the rate. */
static void
half_can_be_removed_from_eight_layers(void)
{
	FOR_EACH_KIND(kind)
	{
		if (!bf_counts_adds(kind))
			continue;

		Keys keys = fresh_keys(0);
		BfBytes value = empty_value(settings_of_kind(kind, 10, 0.01));

		describe_case("%s", kind->name);
		while (layers_of(value) < 8)
		{
			Keys more = keys_after(keys, 1 + keys.count / 4);

			CHECK_OK(add_keys(&value, more));
			keys.count += more.count;
		}
		CHECK(rate_of(value) <= 0.01 && holds_all(value, keys));

		uint64_t eighth = keys.count / 8;
		uint64_t staying = 0;

		for (uint64_t i = 0; i < 8; i += 2)
			CHECK_OK(remove_keys(&value, slice(keys, i * eighth, eighth)));
		for (uint64_t i = 0; i < 8; i += 2)
		{
			CHECK(holds_all(value, slice(keys, (i + 1) * eighth, eighth)));
			staying += count_passing(value, slice(keys, i * eighth, eighth));
		}
		CHECK(staying < 4 * eighth / 50);
		free_value(value);
	}
}

static void
one_key_300_times_spares_the_others(void)
{
	FOR_EACH_KIND(kind)
	{
		if (!bf_counts_adds(kind))
			continue;

		Keys others = fresh_keys(500);
		Keys hot = keys_after(others, 1);
		BfBytes value = value_of(settings_of_kind(kind, 1000, 1e-4), others);
		bool is_bounded = bf_copies_take_room(kind);

		describe_case("%s", kind->name);
		for (int i = 0; i < 300; i++)
			CHECK_STATUS(add_keys(&value, hot),
						 is_bounded && i >= kind->max_count ? BF_TOO_MANY_COPIES : BF_OK);
		for (int i = 0; i < 300; i++)
		{
			CHECK(holds_all(value, hot) == (!is_bounded || i < kind->max_count));
			CHECK_OK(remove_keys(&value, hot));
			CHECK(holds_all(value, others));
		}
		CHECK(layers_of(value) == 1);
		free_value(value);
	}
}

int
main(void)
{
	RUN(no_key_is_ever_lost);
	RUN(half_can_be_removed_from_eight_layers);
	RUN(one_key_300_times_spares_the_others);
	return 0;
}
