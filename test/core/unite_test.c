/* Union and intersection. */
#include "core/unite.h"

#include "check.h"
#include "core/key_type.h"
#include "values.h"

static void
check_parts_unite_to_one_build(BfSettings settings)
{
	Keys keys = fresh_keys(settings.capacity);
	BfBytes whole = value_of(settings, keys);
	BfBytes united = empty_value(bf_default_settings);

	for (uint64_t done = 0; done < keys.count; done += keys.count / 10)
	{
		BfBytes part = value_of(settings, slice(keys, done, keys.count / 10));

		CHECK_OK(unite_values(&united, part));
		free_value(part);
	}
	CHECK(bf_same_bytes(united, whole));
	free_value(whole);
	free_value(united);
}

static void
parts_of_one_capacity_unite_to_the_bytes_of_one_build(void)
{
	FOR_EACH_KIND(kind)
	{
		if (kind->unite_within == NULL)
			continue;
		describe_case("%s", kind->name);
		for (BfOnFull mode = BF_ON_FULL_ERROR; mode <= BF_ON_FULL_SATURATE; mode++)
		{
			BfSettings settings = settings_of_kind(kind, 3000, 1e-4);

			settings.on_full = mode;
			if (mode != BF_ON_FULL_SATURATE || bf_can_saturate(kind))
				check_parts_unite_to_one_build(settings);
		}
		check_parts_unite_to_one_build(settings_of_kind(kind, 150000, 0.01));
	}
}

/* The later layers of filters that grew alike often have one shape, but not the first's budget. */
static void
two_filters_within_fpr_unite_within_twice_that(void)
{
	for (int trial = 0; trial < 1500; trial++)
	{
		BfSettings settings =
			settings_for(1 + random_below(30), trial % 2 ? 0.1 : 0.01, BF_ON_FULL_GROW);
		BfBytes a = value_of(settings, fresh_keys(50 + random_below(300)));
		BfBytes b = value_of(settings, fresh_keys(50 + random_below(300)));

		describe_case("trial %d", trial);
		CHECK_OK(unite_values(&a, b));
		CHECK(rate_of(a) <= 2 * settings.fpr);
		free_value(a);
		free_value(b);
	}
}

static void
a_union_with_itself_or_with_nothing_changes_nothing(void)
{
	Keys keys = fresh_keys(2000);
	BfBytes original = value_of(settings_for(100, 0.01, BF_ON_FULL_GROW), keys);
	BfBytes empty = empty_value(settings_for(5, 0.5, BF_ON_FULL_SATURATE));
	BfBytes value = empty_value(settings_for(100, 0.01, BF_ON_FULL_GROW));

	CHECK_OK(unite_values(&value, original));
	CHECK_OK(unite_values(&value, original));
	CHECK_OK(unite_values(&value, empty));
	CHECK(bf_same_bytes(value, original));

	/* A blank filter takes the settings of any other. */
	free_value(value);
	value = empty_value(bf_default_settings);
	CHECK_OK(unite_values(&value, empty));
	CHECK(bf_same_bytes(value, empty));
	free_value(original);
	free_value(empty);
	free_value(value);
}

/* The value's settings must be these, whichever input comes first. */
static void
check_united_settings(BfBytes first, BfBytes second, BfSettings expected)
{
	BfBytes forward = empty_value(bf_default_settings);
	BfBytes backward = empty_value(bf_default_settings);

	CHECK_OK(unite_values(&forward, first));
	CHECK_OK(unite_values(&forward, second));
	CHECK_OK(unite_values(&backward, second));
	CHECK_OK(unite_values(&backward, first));
	for (int i = 0; i < 2; i++)
	{
		BfFilter filter = open_value(i == 0 ? forward : backward);

		CHECK(filter.layer_count == layers_of(first) + layers_of(second));
		CHECK(filter.settings.capacity == expected.capacity);
		CHECK(filter.settings.fpr == expected.fpr && filter.settings.on_full == expected.on_full);
		bf_filter_clear(&filter);
	}
	free_value(forward);
	free_value(backward);
	free_value(first);
	free_value(second);
}

static void
a_union_takes_the_stricter_settings(void)
{
	BfSettings a = settings_for(500, 0.001, BF_ON_FULL_GROW);
	BfSettings b = settings_for(100, 0.05, BF_ON_FULL_ERROR);
	BfSettings both = settings_for(500, 0.001, BF_ON_FULL_ERROR);

	check_united_settings(value_of(a, fresh_keys(100)), value_of(b, fresh_keys(100)), both);
	check_united_settings(empty_value(a), value_of(b, fresh_keys(100)), both);
	check_united_settings(value_of(a, fresh_keys(100)), empty_value(b), both);
	check_united_settings(empty_value(a), empty_value(b), both);
}

static void
check_refused(BfSettings unlike, BfStatus by_union, BfStatus by_intersection)
{
	BfBytes value = value_of(settings_for(100, 0.01, BF_ON_FULL_GROW), fresh_keys(100));
	BfBytes other = value_of(unlike, fresh_keys(200));
	BfBytes empty = empty_value(unlike);

	CHECK_STATUS(intersect_values(&value, other), by_intersection);
	CHECK_STATUS(unite_values(&value, other), by_union);
	CHECK_STATUS(unite_values(&value, empty), by_union);
	CHECK_STATUS(unite_values(&empty, value), by_union);
	free_value(value);
	free_value(other);
	free_value(empty);
}

static void
unlike_filters_are_refused(void)
{
	static const uint8_t text = BF_KEY_TEXT;
	BfSettings other_type = settings_for(100, 0.01, BF_ON_FULL_GROW);
	BfSettings keyed = other_type;

	other_type.key_type = keyed.hash_key = (BfBytes){&text, 1};
	check_refused(other_type, BF_UNLIKE_KEY_TYPES, BF_UNLIKE_KEY_TYPES);
	check_refused(keyed, BF_UNLIKE_HASH_KEYS, BF_UNLIKE_HASH_KEYS);
	check_refused(settings_for(1000, 0.01, BF_ON_FULL_GROW), BF_OK, BF_UNLIKE_SHAPES);
}

static void
an_intersection_keeps_the_common_keys(void)
{
	Keys keys = fresh_keys(3000);
	BfSettings settings = settings_for(2000, 0.01, BF_ON_FULL_GROW);
	BfBytes value = value_of(settings, slice(keys, 0, 2000));
	BfBytes other = value_of(settings, slice(keys, 1000, 2000));
	BfBytes empty = empty_value(settings);

	CHECK_OK(intersect_values(&value, other));
	CHECK(holds_all(value, slice(keys, 1000, 1000)));
	CHECK(count_passing(value, keys) < 1050);
	CHECK_OK(intersect_values(&value, empty));
	CHECK(bf_same_bytes(value, empty));
	free_value(value);
	free_value(other);
	free_value(empty);
}

/* A union can pair one input's capacity with settings of the other under which it does not fit. */
static void
an_emptied_filter_is_still_a_valid_value(void)
{
	BfBytes small = value_of(settings_for(10, 0.01, BF_ON_FULL_GROW), fresh_keys(10));
	BfBytes empty = empty_value(bf_default_settings);
	BfFilter filter = open_value(small);

	filter.settings.capacity = 380000000;

	BfBytes value = write_value(&filter);

	CHECK_OK(intersect_values(&value, empty));
	CHECK(layers_of(value) == 0);
	bf_filter_clear(&filter);
	free_value(small);
	free_value(empty);
	free_value(value);
}

/* A filter that never became bytes remembers how much room it had. A union uses that room up. */
static void
adds_after_a_union_in_memory_hold_the_rate(void)
{
	BfSettings settings = settings_for(1000, 0.01, BF_ON_FULL_GROW);
	BfFilter empty = bf_empty_filter(&settings, NULL);
	BfBytes value = value_of(settings, fresh_keys(900));
	BfFilter other = open_value(value);
	BfFilter filter;
	BfBuilder builder;

	bf_builder_start(&builder, &empty, BF_NO_QUOTA);
	CHECK_OK(feed(&builder, fresh_keys(10)));
	CHECK_OK(bf_builder_finish(&builder, NULL, &filter));
	bf_builder_clear(&builder);
	CHECK_OK(bf_unite(&filter, &other));
	bf_filter_clear(&other);

	bf_builder_start(&builder, &filter, BF_NO_QUOTA);
	CHECK_OK(feed(&builder, fresh_keys(900)));
	CHECK_OK(finish(&builder, &value));
	CHECK(rate_of(value) <= settings.fpr);
	bf_builder_clear(&builder);
	free_value(value);
}

static void
layers_past_the_limit_are_refused(void)
{
	BfSettings settings = settings_for(1, 0.01, BF_ON_FULL_GROW);
	BfFilter filter = bf_empty_filter(&settings, NULL);
	BfBytes other = value_of(settings_for(1000, 0.01, BF_ON_FULL_GROW), fresh_keys(500));

	for (int i = 0; i < BF_MAX_LAYERS; i++)
		CHECK_OK(bf_append_new_layer(&filter,
									 (BfShape){.bits = BF_BLOCK_BITS, .hashes = BF_BLOCK_WORDS}));

	BfBytes value = write_value(&filter);

	CHECK(layers_of(value) == BF_MAX_LAYERS);
	CHECK_STATUS(unite_values(&value, other), BF_TOO_MANY_LAYERS);
	bf_filter_clear(&filter);
	free_value(value);
	free_value(other);
}

int
main(void)
{
	RUN(parts_of_one_capacity_unite_to_the_bytes_of_one_build);
	RUN(a_union_with_itself_or_with_nothing_changes_nothing);
	RUN(a_union_takes_the_stricter_settings);
	RUN(unlike_filters_are_refused);
	RUN(an_intersection_keeps_the_common_keys);
	RUN(layers_past_the_limit_are_refused);
	RUN(two_filters_within_fpr_unite_within_twice_that);
	RUN(an_emptied_filter_is_still_a_valid_value);
	RUN(adds_after_a_union_in_memory_hold_the_rate);
	return 0;
}
