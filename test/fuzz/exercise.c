#include "exercise.h"

#include "core/format.h"
#include "core/overlap.h"

#define PROBES 48

/* A header may ask for a layer of 480 MiB. It meets a failed allocation instead. */
#define MAX_ALLOCATION (16 * MAX_VALUE_SIZE)

/* Bit i says whether probe i passes. */
typedef uint64_t Answers;

typedef struct Slices
{
	BfSource source;
	BfBytes value;
} Slices;

static const uint8_t *
read_slice(BfSource *source, size_t offset, size_t size)
{
	BfBytes value = ((Slices *) source)->value;

	CHECK(size <= BF_MAX_SOURCE_READ && offset + size <= value.size);
	return value.data + offset;
}

/* Probes in each of the ways that the server has, which must agree. */
static Answers
answers_of(BfBytes value)
{
	BfFilter loaded = open_value(value);
	BfFilter stored;
	Slices slices = {{read_slice}, value};
	int64_t keys[PROBES];
	uint64_t hashes[PROBES];
	bool by_hash[PROBES], by_key[PROBES];
	Answers answers = 0;

	CHECK_OK(bf_read_header(value, value.size, NULL, &stored));
	for (int i = 0; i < PROBES; i++)
		keys[i] = i;
	bf_kernels->hash_int64(keys, PROBES, hashes);
	bf_filter_probe(&loaded, hashes, PROBES, by_hash);
	CHECK_OK(bf_prepare_for_probes(&loaded));
	loaded.settings.hash_key.size = 0;
	bf_filter_probe_int64(&loaded, keys, PROBES, by_key);
	for (int i = 0; i < PROBES; i++)
	{
		CHECK(by_key[i] == by_hash[i]);
		CHECK(bf_filter_may_contain(&loaded, hashes[i], NULL) == by_hash[i]);
		CHECK(bf_filter_may_contain(&stored, hashes[i], &slices.source) == by_hash[i]);
		if (bf_counts_adds(loaded.settings.kind))
			CHECK((bf_filter_count(&stored, hashes[i], &slices.source) > 0) == by_hash[i]);
		answers |= (Answers) by_hash[i] << i;
	}
	bf_filter_clear(&loaded);
	bf_filter_clear(&stored);
	return answers;
}

static bool
still_passes(BfBytes value, Answers before)
{
	return (answers_of(value) & before) == before;
}

static void
check_description(BfBytes value)
{
	BfFilter filter = open_value(value);
	BfBytes written = write_value(&filter);

	CHECK(bf_same_bytes(written, value));
	CHECK(bf_filter_rate(&filter) >= 0 && bf_filter_rate(&filter) <= 1);
	CHECK(bf_filter_cardinality(&filter) >= 0);
	free_value(written);
	bf_filter_clear(&filter);
}

/* A copy, which has a key type as it would after its first key. */
static BfBytes
typed_copy(BfBytes value)
{
	BfFilter filter = open_value(value);

	if (filter.settings.key_type.size == 0)
		filter.settings.key_type = settings_for(0, BF_DEFAULT_FPR, BF_ON_FULL_GROW).key_type;

	BfBytes copy = write_value(&filter);

	bf_filter_clear(&filter);
	return copy;
}

static void
prepare_host(void)
{
	host.largest = MAX_ALLOCATION;
	bf_choose_kernels();
}

/* A larger value may need more memory than this host gives. */
static void
check_patch(BfBytes old_value, BfBytes new_value)
{
	if (new_value.size <= MAX_VALUE_SIZE)
		check_patch_between(old_value, new_value);
}

static void
check_overlap(BfBytes a, BfBytes b)
{
	BfFilter left = open_value(a), right = open_value(b);
	BfOverlap overlap;

	if (bf_estimate_overlap(&left, &right, &overlap) == BF_OK)
		CHECK(overlap.in_both >= 0 && overlap.in_either >= overlap.in_both);
	bf_filter_clear(&left);
	bf_filter_clear(&right);
}

void
exercise_value(BfBytes value)
{
	uint64_t choice = bf_load64(value.data + value.size - sizeof(uint64_t));
	Keys keys = {SEQUENTIAL_KEYS, choice % PROBES, 1 + (choice >> 8) % (2U << (choice >> 32) % 10)};

	prepare_host();
	check_description(value);

	Answers before = answers_of(value);
	BfBytes changed = typed_copy(value);

	if (add_keys(&changed, keys) == BF_OK)
	{
		CHECK(holds_all(changed, keys));
		CHECK(still_passes(changed, before));
		check_patch(value, changed);
	}
	if (remove_keys(&changed, keys) == BF_OK)
		check_description(changed);
	if (make_value_dense(&changed) == BF_OK)
		CHECK(!is_sparse(changed));
	free_value(changed);
	CHECK(host.live_allocations == 0);
}

void
exercise_pair(BfBytes a, BfBytes b)
{
	prepare_host();

	Answers in_a = answers_of(a), in_b = answers_of(b);
	BfBytes either = typed_copy(a), both = typed_copy(a);

	if (unite_values(&either, b) == BF_OK)
		CHECK(still_passes(either, in_a | in_b));
	if (intersect_values(&both, b) == BF_OK)
		CHECK(answers_of(both) == (in_a & in_b));
	check_overlap(a, b);
	check_patch(a, b);
	free_value(either);
	free_value(both);
	CHECK(host.live_allocations == 0);
}
