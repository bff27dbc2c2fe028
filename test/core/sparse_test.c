/* Sparse layers, on both sides of the size at which they turn dense. */
#include <stdlib.h>

#include "check.h"
#include "core/format.h"
#include "core/hash.h"
#include "core/unite.h"
#include "functions/part_quota.h"
#include "host.h"
#include "values.h"

#define MAX_RUNS 12

static const BfKind *const sparse_kinds[] = {&bf_blocked_kind, &bf_classic_kind, &bf_counting_kind};

static BfSettings
random_settings(void)
{
	static const double rates[] = {0.3, 0.01, 1e-4, BF_MIN_FPR};
	BfSettings settings = settings_of_kind(sparse_kinds[random_below(LENGTH(sparse_kinds))],
										   1 + random_below(4U << random_below(13)),
										   rates[random_below(LENGTH(rates))]);

	settings.on_full = (BfOnFull) (BF_ON_FULL_ERROR + random_below(3));
	return settings;
}

/* Half the bytes of the first layer, in hashes. */
static uint64_t
half_size(BfSettings settings)
{
	BfShape shape;

	CHECK_OK(bf_plan_first_layer(&settings, &shape));
	return (shape.bits + 7) / 8 / 16;
}

/* Within the capacity, and more often than not right at the boundary. */
static Keys
keys_near_boundary(BfSettings settings)
{
	uint64_t most = half_size(settings);
	uint64_t count = random_below(3) == 0 ? random_below(3 * most + 1) : most + random_below(2);

	return fresh_keys(BF_MAX(BF_MIN(count, settings.capacity), 1));
}

/* The value that a writer which knows nothing of sparse layers would make. */
static BfBytes
dense_value_of(BfSettings settings, Keys keys)
{
	BfFilter filter = bf_empty_filter(&settings, NULL);
	uint64_t hashes[BF_BATCH];

	CHECK_OK(bf_open_sized_layer(&filter, BF_NO_QUOTA));
	while (keys.count > 0)
		settings.kind->insert(filter.layers, hashes, take_hashes(&keys, hashes));

	BfBytes value = write_value(&filter);

	bf_filter_clear(&filter);
	return value;
}

static void
check_same(BfBytes value, BfBytes expected)
{
	CHECK(bf_same_bytes(value, expected));
	free_value(value);
}

static void
a_layer_is_sparse_while_that_halves_it_and_then_as_it_would_have_been(void)
{
	for (int trial = 0; trial < 400; trial++)
	{
		BfSettings settings = random_settings();
		Keys keys = keys_near_boundary(settings);
		BfBytes value = value_of(settings, keys);
		BfBytes dense = dense_value_of(settings, keys);
		bool sparse = keys.count <= half_size(settings);

		describe_case("trial %d", trial);
		CHECK(is_sparse(value) == sparse && value.data[BF_VERSION_OFFSET] == 1 + sparse);
		CHECK(!sparse || value.size == 54 + 8 * keys.count);
		CHECK(holds_all(value, keys));
		CHECK(!sparse || count_passing(value, keys_after(keys, 2000)) == 0);
		CHECK_OK(make_value_dense(&value));
		check_same(value, dense);
		free_value(dense);
	}
}

/* Runs in random order that cover the keys. They overlap unless the kind would count that. */
static size_t
split_at_random(Keys keys, const BfKind *kind, Keys *runs)
{
	size_t count = 1 + random_below(MAX_RUNS);
	uint64_t covered = 0;

	for (size_t i = 0; i < count; i++)
	{
		uint64_t left = keys.count - covered;
		uint64_t fresh = i == count - 1 ? left : random_below(left / (1 + random_below(4)) + 1);
		uint64_t again = bf_counts_adds(kind) ? 0 : random_below(covered + 1);
		size_t place = random_below(i + 1);

		if (place != i)
			runs[i] = runs[place];
		runs[place] = slice(keys, covered - again, again + fresh);
		covered += fresh;
	}
	return count;
}

static void
add_to_union(BfUnion *all, BfBytes value)
{
	BfFilter input = open_value(value);

	CHECK_OK(bf_union_add(all, &input));
	CHECK_OK(bf_own_all_layers(&all->builder.filter));
	all->builder.filter.settings.key_type = settings_for(0, 0.5, BF_ON_FULL_GROW).key_type;
	bf_filter_clear(&input);
	free_value(value);
}

static BfStatus
merge_hashes(void *builder, const uint64_t *hashes, size_t count)
{
	uint64_t batch[BF_BATCH];

	return bf_builder_merge_hashes(builder, memcpy(batch, hashes, count * sizeof(uint64_t)), count);
}

/* As bf_union_agg does, over a value for each run, in so many workers or else serially. */
static BfBytes
union_of_runs(BfSettings settings, const Keys *runs, size_t count, uint32_t workers)
{
	BfUnion all;
	BfFilter result;

	bf_union_start(&all, BF_DEFAULT_MAX_FPR, NULL, BF_NO_QUOTA);
	for (size_t i = 0; i < count && workers == 0; i++)
		add_to_union(&all, value_of(settings, runs[i]));
	for (uint32_t worker = 0; worker < workers; worker++)
	{
		BfUnion part;

		bf_union_start(&part, BF_DEFAULT_MAX_FPR, NULL, bf_part_quota(workers + 1));
		for (size_t i = worker; i < count; i += workers)
			add_to_union(&part, value_of(settings, runs[i]));
		CHECK_OK(bf_union_merge(&all, &part.builder.filter, part.limit));
		CHECK_OK(bf_own_all_layers(&all.builder.filter));
		CHECK_OK(bf_hash_set_visit(&part.builder.waiting, merge_hashes, &all.builder));
		bf_builder_clear(&part.builder);
	}
	CHECK_OK(bf_union_finish(&all, NULL, &result));

	BfBytes value = write_value(&result);

	bf_filter_clear(&result);
	bf_builder_clear(&all.builder);
	return value;
}

static void
check_every_way_to_build(BfSettings settings, const Keys *runs, size_t count, BfBytes expected)
{
	BfBytes at_once = empty_value(settings), in_parts = empty_value(settings);
	BfBytes added = empty_value(settings), united = empty_value(bf_default_settings);

	CHECK_OK(add_runs(&at_once, runs, count));
	CHECK_OK(
		build_in_parts(&in_parts, &(Parts){.keys = runs, .count = count, .declared = MAX_RUNS}));
	for (size_t i = 0; i < count; i++)
	{
		BfBytes part = value_of(settings, runs[i]);

		CHECK_OK(add_keys(&added, runs[i]));
		CHECK_OK(i % 2 ? unite_values(&united, part) : unite_values(&part, united));
		free_value(i % 2 ? part : united);
		united = i % 2 ? united : part;
	}
	check_same(at_once, expected);
	check_same(in_parts, expected);
	check_same(added, expected);
	check_same(united, expected);
	for (uint32_t workers = 0; workers < 4; workers++)
		check_same(union_of_runs(settings, runs, count, workers), expected);
}

static void
any_order_split_and_worker_count_gives_the_same_bytes(void)
{
	for (int trial = 0; trial < 300; trial++)
	{
		BfSettings settings =
			trial < 2 ? settings_for(2000000, 0.01, BF_ON_FULL_GROW) : random_settings();
		Keys keys =
			trial < 2 ? fresh_keys(half_size(settings) + trial) : keys_near_boundary(settings);
		Keys runs[MAX_RUNS];
		BfBytes whole = value_of(settings, keys);

		describe_case("trial %d", trial);
		check_every_way_to_build(settings, runs, split_at_random(keys, settings.kind, runs), whole);
		free_value(whole);
	}
}

/* Far more adds than a sparse layer holds, of keys that fit it, in a set of any size. */
static void
repeated_keys_leave_a_layer_sparse(void)
{
	for (uint64_t capacity = 200; capacity <= 2000000; capacity *= 100)
	{
		BfSettings settings = settings_for(capacity, 0.01, BF_ON_FULL_GROW);
		Keys keys = fresh_keys(half_size(settings));
		Keys runs[] = {keys, keys, keys, keys, keys};
		BfBytes once = value_of(settings, keys), repeated = empty_value(settings);

		CHECK_OK(add_runs(&repeated, runs, LENGTH(runs)));
		CHECK(is_sparse(once));
		check_same(repeated, once);
		free_value(once);
	}
}

static uint32_t
copies_in(BfBytes value, Keys key)
{
	BfFilter filter = open_value(value);
	uint64_t hash;

	take_hashes(&key, &hash);

	uint32_t copies = bf_filter_count(&filter, hash, NULL);

	bf_filter_clear(&filter);
	return copies;
}

static void
counting_follows_a_model_of_adds_and_removals(void)
{
	BfSettings settings = settings_of_kind(&bf_counting_kind, 5000, 0.01);
	Keys keys = fresh_keys(40);
	BfBytes value = empty_value(settings);
	uint32_t model[40] = {0};

	for (int step = 0; step < 600; step++)
	{
		uint64_t first = random_below(keys.count),
				 count = 1 + random_below(BF_MIN(keys.count - first, 8));
		bool adds = random_below(100) < 55;

		describe_case("step %d", step);
		CHECK_OK((adds ? add_keys : remove_keys)(&value, slice(keys, first, count)));
		for (uint64_t i = first; i < first + count; i++)
			model[i] += model[i] == 15 ? 0 : adds ? 1 : -(model[i] > 0);
		for (uint64_t i = 0; i < keys.count; i++)
			CHECK(copies_in(value, slice(keys, i, 1)) == model[i]);
	}
	CHECK(is_sparse(value));
	free_value(value);

	BfBytes empty = empty_value(settings);

	value = value_of(settings, keys);
	CHECK_OK(remove_keys(&value, keys));
	check_same(value, empty);
	free_value(empty);
}

static void
copies_at_the_limit_give_the_same_bytes_by_any_way(void)
{
	BfSettings settings = settings_of_kind(&bf_counting_kind, 1000, 0.01);

	for (uint64_t extra = 0; extra < 2; extra++)
	{
		Keys runs[20];
		BfBytes whole = empty_value(settings);

		for (size_t i = 0; i < LENGTH(runs); i++)
			runs[i] = (Keys){SEQUENTIAL_KEYS, 1, half_size(settings) / 15 + extra};
		CHECK_OK(add_runs(&whole, runs, LENGTH(runs)));
		CHECK(is_sparse(whole) == (extra == 0));
		check_every_way_to_build(settings, runs, LENGTH(runs), whole);
		free_value(whole);
	}
}

typedef struct Slices
{
	BfSource source;
	BfBytes value;
	uint64_t reads;
} Slices;

static const uint8_t *
read_slice(BfSource *source, size_t offset, size_t size)
{
	Slices *slices = (Slices *) source;

	CHECK(size <= BF_MAX_SOURCE_READ && offset + size <= slices->value.size);
	slices->reads++;
	return slices->value.data + offset;
}

static int
compare_hashes(const void *a, const void *b)
{
	return (*(const uint64_t *) a > *(const uint64_t *) b) -
		   (*(const uint64_t *) a < *(const uint64_t *) b);
}

/* Returns the reads from a source for each probe. The hashes that it holds come from bsearch. */
static double
check_every_way_to_probe(uint64_t *hashes, size_t count)
{
	BfSettings settings = settings_for(20000000, 0.01, BF_ON_FULL_GROW);
	BfFilter empty = bf_empty_filter(&settings, NULL), stored;
	BfBuilder builder;
	BfBytes value = {0};
	uint64_t probes[BF_BATCH];
	bool by_search[BF_BATCH], by_index[BF_BATCH];

	bf_builder_start(&builder, &empty, BF_NO_QUOTA);
	for (size_t i = 0; i < count; i++)
		CHECK_OK(bf_builder_add(&builder, &(uint64_t){hashes[i]}, 1));
	CHECK_OK(finish(&builder, &value));
	bf_builder_clear(&builder);
	qsort(hashes, count, sizeof(uint64_t), compare_hashes);

	BfFilter plain = open_value(value), indexed = open_value(value);
	Slices slices = {{read_slice}, value, 0};

	CHECK_OK(bf_prepare_for_probes(&indexed));
	CHECK_OK(bf_read_header(value, value.size, NULL, &stored));
	for (size_t i = 0; i < BF_BATCH; i++)
		probes[i] = i < 2	? -i
					: i < 4 ? hashes[(i - 2) * (count - 1)]
							: hashes[random_below(count)] + random_below(3) - 1;
	bf_filter_probe(&plain, probes, BF_BATCH, by_search);
	bf_filter_probe(&indexed, probes, BF_BATCH, by_index);
	for (size_t i = 0; i < BF_BATCH; i++)
	{
		bool held = bsearch(&probes[i], hashes, count, sizeof(uint64_t), compare_hashes) != NULL;

		CHECK(by_search[i] == held && by_index[i] == held);
		CHECK(bf_filter_may_contain(&plain, probes[i], NULL) == held);
		CHECK(bf_filter_may_contain(&indexed, probes[i], NULL) == held);
		CHECK(bf_filter_may_contain(&stored, probes[i], &slices.source) == held);
	}
	bf_filter_clear(&plain);
	bf_filter_clear(&indexed);
	bf_filter_clear(&stored);
	free_value(value);
	return (double) slices.reads / BF_BATCH;
}

static void
every_way_to_probe_gives_one_answer_even_for_uneven_hashes(void)
{
	for (size_t count = 1; count < 400000; count += 1 + count * (count > 20 ? 3 : 0))
	{
		uint64_t *hashes = allocate(count * sizeof(uint64_t));

		describe_case("%zu hashes", count);
		for (size_t i = 0; i < count; i++)
			hashes[i] = random_bits();
		CHECK(check_every_way_to_probe(hashes, count) < 4);
		for (size_t i = 0; i < count; i++)
			hashes[i] = (random_bits() >> random_below(64)) ^ -(count % 2);
		CHECK(check_every_way_to_probe(hashes, count) < 25);
		free(hashes);
	}
}

/* Filters that are full, grown or tiny, as 1.0 stored them. */
static void
a_sparse_layer_unites_with_any_shape_and_the_rate_holds(void)
{
	for (int trial = 0; trial < 300; trial++)
	{
		BfSettings settings = random_settings();

		settings.on_full = BF_ON_FULL_GROW;
		settings.capacity *= random_below(2);

		Keys keys = fresh_keys(1 + random_below(3000));
		BfBytes value = value_of(settings, keys);

		CHECK_OK(make_value_dense(&value));
		for (int i = 0; i < 15; i++)
		{
			settings.capacity = 10000 + random_below(1000000);

			Keys more = keys_after(keys, 1 + random_below(200));
			BfBytes other = value_of(settings, more);

			describe_case("trial %d, union %d", trial, i);
			keys.count += more.count;
			CHECK(is_sparse(other));
			CHECK_OK(i % 2 ? unite_values(&value, other) : unite_values(&other, value));
			free_value(i % 2 ? other : value);
			value = i % 2 ? value : other;
			CHECK(rate_of(value) <= settings.fpr);
		}
		CHECK(holds_all(value, keys) && layers_of(value) <= 8);
		CHECK_OK(make_value_dense(&value));
		CHECK(holds_all(value, keys) && rate_of(value) <= settings.fpr);
		free_value(value);
	}
}

static void
sparse_layers_of_two_shapes_take_the_larger(void)
{
	for (BfOnFull on_full = BF_ON_FULL_ERROR; on_full <= BF_ON_FULL_SATURATE; on_full++)
	{
		Keys keys = fresh_keys(100);
		BfBytes small = value_of(settings_for(1000, 0.001, on_full), slice(keys, 0, 60));
		BfBytes large = value_of(settings_for(100000, 0.01, on_full), slice(keys, 40, 60));
		BfBytes other_way = value_of(settings_of(large), slice(keys, 40, 60));
		BfBytes expected = value_of(settings_for(100000, 0.001, on_full), keys);

		CHECK_OK(unite_values(&other_way, small));
		CHECK_OK(unite_values(&small, large));
		check_same(small, expected);
		check_same(other_way, expected);
		free_value(large);
		free_value(expected);
	}
}

/* Neither can grow, so the hashes need a layer of their own. */
static void
a_small_full_filter_does_not_swallow_a_large_sparse_one(void)
{
	for (int trial = 0; trial < 4; trial++)
	{
		BfOnFull on_full = trial % 2 ? BF_ON_FULL_ERROR : BF_ON_FULL_SATURATE;
		Keys keys = fresh_keys(5100);
		BfBytes values[] = {value_of(settings_for(100, 0.01, on_full), slice(keys, 0, 100)),
							value_of(settings_for(100000, 0.01, on_full), slice(keys, 100, 5000))};
		BfBytes *united = &values[trial / 2];

		describe_case("trial %d", trial);
		CHECK_OK(unite_values(united, values[1 - trial / 2]));
		CHECK(holds_all(*united, keys) && rate_of(*united) <= 0.01 + 1e-9 && is_sparse(*united));
		free_value(values[0]);
		free_value(values[1]);
	}
}

static void
many_sparse_parts_outgrow_their_capacity_within_the_rate(void)
{
	BfSettings settings = settings_for(5000, 0.01, BF_ON_FULL_GROW);
	Keys keys = fresh_keys(60000);
	Keys runs[300];

	for (size_t i = 0; i < LENGTH(runs); i++)
		runs[i] = slice(keys, 200 * i, 200);
	for (uint32_t workers = 0; workers < 9; workers += 2)
	{
		BfBytes value = union_of_runs(settings, runs, LENGTH(runs), workers);

		CHECK(holds_all(value, keys) && rate_of(value) <= settings.fpr);
		free_value(value);
	}
}

static void
a_new_layer_starts_sparse_too(void)
{
	for (size_t k = 0; k < LENGTH(sparse_kinds); k++)
	{
		BfSettings settings = settings_of_kind(sparse_kinds[k], 2000, 0.01);
		Keys keys = fresh_keys(2000);
		BfBytes value = value_of(settings, keys);
		size_t full_size = value.size;

		for (; layers_of(value) == 1; keys.count += 10)
			CHECK_OK(add_keys(&value, keys_after(keys, 10)));
		CHECK(is_sparse(value) && value.size <= full_size + 13 + 80);
		for (; is_sparse(value); keys.count += 10)
			CHECK_OK(add_keys(&value, keys_after(keys, 10)));
		CHECK(layers_of(value) == 2 && holds_all(value, keys) && rate_of(value) <= settings.fpr);
		free_value(value);
	}
}

/* Changes one byte of a sparse value, mends its checksum, and validates it. */
static BfStatus
status_with(BfBytes value, size_t offset, uint8_t byte)
{
	uint8_t *bytes = memcpy(allocate(value.size), value.data, value.size);
	BfFilter filter;

	bytes[offset] = byte;
	bf_store64(bytes + value.size - 8, bf_hash_bytes(bytes, value.size - 8));

	BfStatus status = bf_validate((BfBytes){bytes, value.size}, NULL, &filter);

	bf_filter_clear(&filter);
	free(bytes);
	return status;
}

static void
malformed_sparse_values_are_refused(void)
{
	enum
	{
		KIND = 5,
		BITS = 33,
		FLAGS = 41,
		COUNT = 42,
		HASHES = 46
	};
	BfBytes value =
		value_of(settings_for(1000, 0.01, BF_ON_FULL_GROW), (Keys){SEQUENTIAL_KEYS, 1, 20});

	CHECK_OK(status_with(value, FLAGS, 1));
	CHECK_STATUS(status_with(value, FLAGS, 2), BF_BAD_FLAGS);
	CHECK_STATUS(status_with(value, BF_VERSION_OFFSET, 1), BF_BAD_LENGTH);
	CHECK_STATUS(status_with(value, BF_VERSION_OFFSET, 3), BF_BAD_VERSION);
	CHECK_STATUS(status_with(value, COUNT, 21), BF_BAD_LENGTH);
	CHECK_STATUS(status_with(value, COUNT + 3, 0x20), BF_BAD_SPARSE_LAYER);
	CHECK_STATUS(status_with(value, BITS + 1, 9), BF_BAD_SPARSE_LAYER);
	CHECK_STATUS(status_with(value, BITS + 3, 0xff), BF_TOO_LARGE);
	CHECK_STATUS(status_with(value, KIND, bf_cuckoo_kind.code), BF_BAD_SPARSE_LAYER);
	CHECK_STATUS(status_with(value, HASHES + 7, 0xff), BF_BAD_SPARSE_LAYER);
	free_value(value);

	/* Only a kind that counts may repeat a hash. */
	value =
		value_of(settings_of_kind(&bf_counting_kind, 1000, 0.01), (Keys){SEQUENTIAL_KEYS, 1, 1});
	CHECK_OK(add_keys(&value, (Keys){SEQUENTIAL_KEYS, 1, 1}));
	CHECK_STATUS(status_with(value, KIND, bf_classic_kind.code), BF_BAD_SPARSE_LAYER);

	/* Format 2 is for values that need it. */
	BfBytes other = value_of(settings_of(value), fresh_keys(1000));

	CHECK_OK(make_value_dense(&value));
	CHECK_OK(intersect_values(&value, other));
	CHECK_STATUS(status_with(value, FLAGS, 0), BF_BAD_FLAGS);
	free_value(value);
	free_value(other);
}

int
main(void)
{
	RUN(a_layer_is_sparse_while_that_halves_it_and_then_as_it_would_have_been);
	RUN(any_order_split_and_worker_count_gives_the_same_bytes);
	RUN(repeated_keys_leave_a_layer_sparse);
	RUN(counting_follows_a_model_of_adds_and_removals);
	RUN(copies_at_the_limit_give_the_same_bytes_by_any_way);
	RUN(every_way_to_probe_gives_one_answer_even_for_uneven_hashes);
	RUN(a_sparse_layer_unites_with_any_shape_and_the_rate_holds);
	RUN(sparse_layers_of_two_shapes_take_the_larger);
	RUN(a_small_full_filter_does_not_swallow_a_large_sparse_one);
	RUN(many_sparse_parts_outgrow_their_capacity_within_the_rate);
	RUN(a_new_layer_starts_sparse_too);
	RUN(malformed_sparse_values_are_refused);
	return 0;
}
