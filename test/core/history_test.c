/* Random histories of adds and unions, against a record of the keys that each filter must hold. */
#include "check.h"
#include "values.h"

#define FILTERS 4
#define STEPS 30

typedef struct Tracked
{
	BfBytes value;
	uint64_t runs; /* bit i: holds the keys of step i */
} Tracked;

static BfSettings
random_settings(double fpr)
{
	static const uint64_t capacities[] = {0, 1, 50, 1000};
	static const BfOnFull modes[] = {BF_ON_FULL_GROW, BF_ON_FULL_GROW,	BF_ON_FULL_GROW,
									 BF_ON_FULL_GROW, BF_ON_FULL_ERROR, BF_ON_FULL_SATURATE};
	BfSettings settings =
		settings_for(capacities[random_below(LENGTH(capacities))],
					 random_below(4) == 0 ? fpr / 2 : fpr, modes[random_below(LENGTH(modes))]);

	if (settings.capacity == 0 && random_below(2) == 0)
		settings.shape = (BfShape){.bits = 8 * BF_BLOCK_BITS, .hashes = 8 << random_below(2)};
	return settings;
}

/* Adding keys keeps a filter within fpr, or within twice that if a union had taken it past fpr. */
static void
add_run(Tracked *filter, Keys keys, int step)
{
	BfSettings settings = settings_of(filter->value);
	double before = rate_of(filter->value);
	BfStatus status = add_keys(&filter->value, keys);

	if (status == BF_FULL && settings.on_full == BF_ON_FULL_ERROR)
		return;
	CHECK_OK(status);
	filter->runs |= UINT64_C(1) << step;
	if (settings.on_full != BF_ON_FULL_SATURATE && before < 1.999 * settings.fpr)
		CHECK(rate_of(filter->value) <= (before < 0.999 * settings.fpr ? 1 : 2) * settings.fpr);
}

/* A union passes twice fpr only if the two inputs, side by side, would. */
static void
take_in(Tracked *filter, const Tracked *other)
{
	double side_by_side = rate_of(filter->value) + rate_of(other->value);
	bool has_hashes = is_sparse(filter->value) || is_sparse(other->value);

	CHECK_OK(unite_values(&filter->value, other->value));
	filter->runs |= other->runs;

	BfSettings settings = settings_of(filter->value);

	/* The hashes of a sparse layer need room, and a filter that may not grow can run out of it. */
	bool may_be_full = has_hashes && settings.on_full == BF_ON_FULL_ERROR;

	if (settings.on_full != BF_ON_FULL_SATURATE && !may_be_full && side_by_side <= 2 * settings.fpr)
		CHECK(rate_of(filter->value) <= 2 * settings.fpr);
}

static void
run_history(double fpr)
{
	Tracked filters[FILTERS];
	Keys runs[STEPS];

	for (int i = 0; i < FILTERS; i++)
		filters[i] = (Tracked){.value = empty_value(random_settings(fpr))};
	for (int step = 0; step < STEPS; step++)
	{
		Tracked *filter = &filters[random_below(FILTERS)];

		runs[step] = fresh_keys(random_below(UINT64_C(2) << random_below(11)));
		if (random_below(4) == 0)
			take_in(filter, &filters[random_below(FILTERS)]);
		else
			add_run(filter, runs[step], step);
		for (int earlier = 0; earlier <= step; earlier++)
			CHECK(!(filter->runs >> earlier & 1) || holds_all(filter->value, runs[earlier]));
	}
	for (int i = 0; i < FILTERS; i++)
		free_value(filters[i].value);
}

static void
no_key_is_lost_and_the_rate_holds(void)
{
	static const double rates[] = {0.95, 0.3, 0.01, 1e-3, 1e-6, 2 * BF_MIN_FPR};

	for (size_t trial = 0; trial < 300; trial++)
	{
		describe_case("trial %zu", trial);
		run_history(rates[trial % LENGTH(rates)]);
	}
}

int
main(void)
{
	RUN(no_key_is_lost_and_the_rate_holds);
	return 0;
}
