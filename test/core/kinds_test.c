/* What single kinds must get right. model_test.c has what they share. */
#include <inttypes.h>
#include <math.h>

#include "check.h"
#include "core/memory.h"
#include "values.h"

static BfSettings
exact_shape(const BfKind *kind, uint32_t bits, uint32_t hashes)
{
	BfSettings settings = settings_of_kind(kind, 0, 0.5);

	settings.shape = (BfShape){.bits = bits, .hashes = hashes};
	settings.on_full = bf_on_full_of_exact_shape(kind);
	return settings;
}

/* The formula (1 - e^(-kn/m))^k gives 1.003% and 15.74%. One filter strays by some 4% of that. */
static void
classic_has_the_textbook_rate(void)
{
	static const double expected[] = {0.01003, 0.1574};

	for (uint64_t thousands = 1; thousands <= 2; thousands++)
	{
		double passing = 0;

		for (int trial = 0; trial < 100; trial++)
		{
			Keys keys = fresh_keys(1000 * thousands);
			BfBytes value = value_of(exact_shape(&bf_classic_kind, 9586, 7), keys);

			passing += (double) count_passing(value, keys_after(keys, 10000));
			free_value(value);
		}
		CHECK(fabs(passing / 1e6 / expected[thousands - 1] - 1) < 0.06);
	}
}

/* The exact distribution of the bits that are set, one mark after another. */
static void
classic_overfills_under_one_time_in_a_million(void)
{
	static const double rates[] = {0.9, 0.5, 0.1, 0.01, 1e-6};
	static double chance[10000];

	for (uint64_t trial = 0, keys = 1; keys < 250;
		 keys += ++trial % LENGTH(rates) ? 0 : 1 + keys / 2)
	{
		double fpr = rates[trial % LENGTH(rates)];
		double over = 0;
		BfShape shape;

		CHECK(bf_classic_kind.plan(keys, fpr, fpr, &shape) && shape.bits < LENGTH(chance));
		memset(chance, 0, sizeof(chance));
		chance[1] = 1;
		for (uint32_t marks = 2; marks <= keys * shape.hashes; marks++)
		{
			for (uint32_t set = BF_MIN(marks, shape.bits); set > 0; set--)
				chance[set] =
					(chance[set] * set + chance[set - 1] * (shape.bits - set + 1)) / shape.bits;
		}
		for (uint32_t set = 1; set <= shape.bits; set++)
			over += pow((double) set / shape.bits, shape.hashes) > fpr ? chance[set] : 0;
		describe_case("%" PRIu64 " keys at %g: %g", keys, fpr, over);
		CHECK(over < 1e-6);
	}
}

static void
counters_add_up_to_15_and_intersect_to_the_lesser(void)
{
	const BfKind *kind = &bf_counting_kind;
	BfShape shape = {.bits = 4 * 256, .hashes = 1};
	BfLayer sum, least, other;

	/* Counter i holds its low four bits on one side, and its high four on the other. */
	CHECK_OK(bf_new_layer(shape, NULL, &sum));
	CHECK_OK(bf_new_layer(shape, NULL, &other));
	for (uint32_t i = 0; i < 256; i++)
	{
		bf_flip_field(sum.data, 4 * i, i % 16);
		bf_flip_field(other.data, 4 * i, i / 16);
	}
	least = (BfLayer){.shape = shape};
	CHECK_OK(bf_allocate_layer(&least, sum.data, NULL));
	CHECK_OK(kind->unite_within(&sum, &other, 1, NULL));
	kind->intersect(&least, &other);
	for (uint32_t i = 0; i < 256; i++)
	{
		CHECK(bf_load_field(sum.data, 4 * i, 4) == BF_MIN(i % 16 + i / 16, 15));
		CHECK(bf_load_field(least.data, 4 * i, 4) == BF_MIN(i % 16, i / 16));
	}
	bf_release(sum.allocation);
	bf_release(least.allocation);
	bf_release(other.allocation);
}

static void
a_failed_cuckoo_insert_changes_nothing(void)
{
	const BfKind *kind = &bf_cuckoo_kind;

	for (uint32_t width = 7; width <= BF_MAX_FIELD_BITS; width++)
	{
		BfShape shape = {.bits = 50 * 8 * width, .hashes = width};
		uint64_t held[50 * 8 + 1];
		uint8_t before[50 * BF_MAX_FIELD_BITS];
		size_t count = 0;
		BfLayer layer;

		describe_case("width %u", width);
		CHECK_OK(bf_new_layer(shape, NULL, &layer));
		for (int failures = 0; failures < 20;)
		{
			held[count] = random_bits();
			memcpy(before, layer.data, bf_shape_bytes(shape));
			if (kind->insert_within(&layer, &held[count], 1, 1) == 1)
				count++;
			else
			{
				failures++;
				CHECK(memcmp(before, layer.data, bf_shape_bytes(shape)) == 0);
			}
		}
		CHECK(count > 370 && kind->measure(&layer).set_bits == count * width);
		while (count-- > 0)
		{
			CHECK(kind->may_contain(&layer, held[count], NULL));
			kind->remove(&layer, held[count]);
		}
		CHECK(kind->measure(&layer).set_bits == 0);
		bf_release(layer.allocation);
	}
}

/* Few values, and those that differ in one bit, so that slots often match or nearly do. */
static void
cuckoo_counts_match_a_reading_slot_by_slot(void)
{
	const BfKind *kind = &bf_cuckoo_kind;

	for (uint32_t width = 7; width <= BF_MAX_FIELD_BITS; width++)
	{
		/* With one bucket in each half, hash 0 has fingerprint 1 and meets all eight slots. */
		BfShape shape = {.bits = 8 * width, .hashes = width};
		uint64_t top = UINT64_C(1) << (width - 1);
		uint64_t values[] = {0, 1, 3, top, top + 1, 2 * top - 1};

		describe_case("width %u", width);
		for (int trial = 0; trial < 500; trial++)
		{
			uint64_t used = 0, ones = 0;
			BfLayer layer;

			CHECK_OK(bf_new_layer(shape, NULL, &layer));
			for (uint32_t slot = 0; slot < 8; slot++)
			{
				uint64_t value = values[random_bits() % LENGTH(values)];

				bf_flip_field(layer.data, slot * width, value);
				used += value != 0;
				ones += value == 1;
			}
			CHECK(kind->measure(&layer).set_bits == used * width);
			CHECK(kind->count(&layer, 0, NULL) == ones);
			bf_release(layer.allocation);
		}
	}
}

static BfStatus
add_copies_of(BfBytes *value, Keys keys, size_t copies)
{
	Keys runs[] = {keys, keys, keys, keys, keys, keys, keys, keys, keys};

	return add_runs(value, runs, copies);
}

/* Up to four copies fit a bucket. More of many keys would take a table of absurd size. */
static void
cuckoo_takes_repeated_keys_or_says_why_not(void)
{
	for (size_t copies = 1; copies <= 9; copies++)
	{
		Keys keys = fresh_keys(20000);
		BfBytes one = empty_value(settings_of_kind(&bf_cuckoo_kind, 0, 1e-6));
		BfBytes many = empty_value(settings_of_kind(&bf_cuckoo_kind, 0, 1e-6));
		BfBytes grown = value_of(settings_of_kind(&bf_cuckoo_kind, 0, 1e-6), fresh_keys(1));

		describe_case("%zu copies", copies);
		CHECK_STATUS(add_copies_of(&one, fresh_keys(1), copies),
					 copies <= 8 ? BF_OK : BF_TOO_MANY_COPIES);
		CHECK_STATUS(add_copies_of(&many, keys, copies), copies <= 4 ? BF_OK : BF_TOO_MANY_COPIES);
		for (size_t left = copies; left > 0 && copies <= 4; left--)
		{
			CHECK(holds_all(many, keys));
			CHECK_OK(remove_keys(&many, keys));
		}
		CHECK(rate_of(many) == 0);

		BfStatus status = add_copies_of(&grown, keys, copies);

		CHECK(status == BF_OK ? holds_all(grown, keys)
							  : status == BF_TOO_MANY_COPIES && copies > 2);
		CHECK(grown.size < 100 * copies * keys.count);
		free_value(one);
		free_value(many);
		free_value(grown);
	}
}

static void
cuckoo_cardinality_discounts_copies(void)
{
	for (uint64_t count = 300; count <= 300000; count *= 10)
	{
		Keys keys = fresh_keys(count);
		Keys runs[] = {keys, slice(keys, 0, count / 2), slice(keys, 0, count / 4)};
		BfBytes value = empty_value(settings_of_kind(&bf_cuckoo_kind, 0, 1e-4));

		describe_case("%" PRIu64 " keys", count);
		CHECK_OK(add_runs(&value, runs, LENGTH(runs)));

		BfFilter filter = open_value(value);

		CHECK(fabs(bf_filter_cardinality(&filter) / (double) count - 1) < 0.03);
		bf_filter_clear(&filter);
		free_value(value);
	}
}

/* In a second layer as well, a key could never be removed. */
static void
a_key_added_again_after_growth_can_be_removed(void)
{
	FOR_EACH_KIND(kind)
	{
		if (!bf_counts_adds(kind))
			continue;

		Keys keys = fresh_keys(1000);
		Keys again = slice(keys, 0, 20);
		BfBytes value = value_of(settings_of_kind(kind, 1000, 1e-6), keys);

		describe_case("%s", kind->name);
		CHECK_OK(add_keys(&value, keys_after(keys, 1000)));
		CHECK_OK(remove_keys(&value, slice(keys, 500, 500)));
		CHECK_OK(add_keys(&value, again));
		CHECK_OK(remove_keys(&value, again));
		CHECK(layers_of(value) == 2 && holds_all(value, again));
		CHECK_OK(remove_keys(&value, again));
		CHECK(count_passing(value, again) == 0);
		free_value(value);
	}
}

static void
fuse_is_built_from_any_number_of_keys(void)
{
	int retried = 0;

	for (uint64_t count = 1; count < 20000; count += 1 + count / 100)
	{
		Keys keys = fresh_keys(count);
		BfBytes value = empty_value(settings_of_kind(&bf_fuse_kind, 0, 0.01));

		describe_case("%" PRIu64 " keys", count);
		CHECK_OK(add_copies_of(&value, keys, 1 + count % 3));
		CHECK(holds_all(value, keys) && settings_of(value).capacity == count);

		BfFilter filter = open_value(value);

		retried += filter.layers[0].shape.variant >> 8 > 0;
		bf_filter_clear(&filter);
		free_value(value);
	}
	CHECK(retried > 0);
}

/*
 * Hashes that differ only in bits that pick no slot: more of them than a slot's degree can count.
 */
static void
fuse_is_built_from_hashes_chosen_to_collide(void)
{
	BfSettings settings = settings_of_kind(&bf_fuse_kind, 0, 1e-6);
	BfFilter filter = bf_empty_filter(&settings, NULL);
	uint64_t hashes[257];
	BfBuilder builder;

	for (uint64_t i = 0; i < LENGTH(hashes); i++)
		hashes[i] = i << 36;
	bf_builder_start(&builder, &filter, BF_NO_QUOTA);
	CHECK_OK(bf_builder_add(&builder, hashes, LENGTH(hashes)));
	CHECK_OK(bf_builder_finish(&builder, NULL, &filter));
	for (uint64_t i = 0; i < LENGTH(hashes); i++)
		CHECK(bf_filter_may_contain(&filter, i << 36, NULL));
	bf_filter_clear(&filter);
	bf_builder_clear(&builder);
}

static void
ten_million_keys_take_the_promised_space(void)
{
	static const struct
	{
		const BfKind *kind;
		double fpr;
		double bits_a_key;
	} table[] = {{&bf_classic_kind, 0.01, 9.6},
				 {&bf_cuckoo_kind, 0.001, 14},
				 {&bf_fuse_kind, 0.01, 8},
				 {&bf_fuse_kind, 0.001, 11.4}};

	for (size_t i = 0; i < LENGTH(table); i++)
	{
		BfShape shape;

		CHECK(table[i].kind->plan(10000000, table[i].fpr, table[i].fpr, &shape));
		CHECK(shape.bits <= 1e7 * table[i].bits_a_key);
	}
}

int
main(void)
{
	RUN(classic_has_the_textbook_rate);
	RUN(classic_overfills_under_one_time_in_a_million);
	RUN(counters_add_up_to_15_and_intersect_to_the_lesser);
	RUN(a_failed_cuckoo_insert_changes_nothing);
	RUN(cuckoo_counts_match_a_reading_slot_by_slot);
	RUN(cuckoo_takes_repeated_keys_or_says_why_not);
	RUN(cuckoo_cardinality_discounts_copies);
	RUN(a_key_added_again_after_growth_can_be_removed);
	RUN(fuse_is_built_from_any_number_of_keys);
	RUN(fuse_is_built_from_hashes_chosen_to_collide);
	RUN(ten_million_keys_take_the_promised_space);
	return 0;
}
