/* Each allocation of each operation fails in turn. The failure is reported, and nothing leaks. */
#include <stdlib.h>

#include "check.h"
#include "core/patch.h"
#include "host.h"
#include "values.h"

typedef BfStatus (*Operation)(BfBytes *value);

static Keys keys;
static BfBytes other;

static void
fail_each_allocation(Operation operation, BfSettings settings, Keys held)
{
	BfBytes expected = value_of(settings, held);
	BfBytes value = value_of(settings, held);

	CHECK_OK(operation(&expected));
	for (size_t failing = 1;; failing++)
	{
		describe_case("allocation %zu", failing);
		host.fail_in = failing;

		BfStatus status = operation(&value);

		CHECK(host.live_allocations == 0);
		if (host.fail_in > 0)
		{
			CHECK(status == BF_OK && failing > 1);
			break;
		}
		CHECK_STATUS(status, BF_NO_MEMORY);
	}
	host.fail_in = 0;
	CHECK(bf_same_bytes(value, expected));
	free_value(expected);
	free_value(value);
}

static BfStatus
add(BfBytes *value)
{
	return add_keys(value, keys);
}

static BfStatus
add_in_parts(BfBytes *value)
{
	Keys runs[] = {slice(keys, 0, 10), keys, keys_after(keys, keys.count)};

	return build_in_parts(value, &(Parts){.keys = runs, .count = LENGTH(runs), .declared = 3});
}

static BfStatus
unite(BfBytes *value)
{
	return unite_values(value, other);
}

static BfStatus
intersect(BfBytes *value)
{
	return intersect_values(value, other);
}

static void
while_building(void)
{
	static const uint64_t capacities[] = {0, 100, 3000, 100000};

	keys = fresh_keys(3000);
	for (size_t c = 0; c < LENGTH(capacities); c++)
	{
		BfSettings settings = settings_for(capacities[c], 0.01, BF_ON_FULL_GROW);

		fail_each_allocation(add, settings, fresh_keys(0));
		fail_each_allocation(add, settings, fresh_keys(50));
		fail_each_allocation(add_in_parts, settings, fresh_keys(0));
	}
}

static void
while_collecting_many_hashes(void)
{
	keys = fresh_keys(800000);
	fail_each_allocation(add, settings_for(0, 0.01, BF_ON_FULL_GROW), fresh_keys(0));
}

static void
while_combining(void)
{
	BfSettings settings = settings_for(100, 0.01, BF_ON_FULL_GROW);

	other = value_of(settings, fresh_keys(40));
	fail_each_allocation(unite, settings, fresh_keys(40));
	fail_each_allocation(intersect, settings, fresh_keys(40));
	CHECK_OK(add_keys(&other, fresh_keys(1000)));
	fail_each_allocation(unite, settings, fresh_keys(0));
	fail_each_allocation(unite, settings, fresh_keys(1000));
	free_value(other);
}

static BfStatus
patch(BfBytes *value)
{
	uint8_t *bytes = allocate(other.size + BF_PATCH_OVERHEAD);
	uint8_t *result = allocate(other.size);
	BfBytes made = {bytes, 0};
	BfStatus status = bf_make_patch(*value, other, NULL, bytes, &made.size);

	if (status == BF_OK)
		status = bf_apply_patch(*value, made, NULL, result);
	free(bytes);
	free(result);
	return status;
}

static void
with_sparse_layers(void)
{
	BfSettings settings = settings_for(1000, 0.01, BF_ON_FULL_GROW);
	static const uint64_t counts[] = {20, 100, 500, 1300};

	keys = fresh_keys(2000);
	for (size_t i = 0; i < LENGTH(counts); i++)
	{
		other = value_of(settings, slice(keys, 10, counts[i]));
		fail_each_allocation(unite, settings, slice(keys, 0, 50));
		fail_each_allocation(unite, settings, slice(keys, 700, 1300));
		fail_each_allocation(intersect, settings, slice(keys, 0, 50));
		fail_each_allocation(patch, settings, slice(keys, 0, 50));
		free_value(other);
	}
	fail_each_allocation(make_value_dense, settings, slice(keys, 0, 50));
}

static BfStatus
remove_some(BfBytes *value)
{
	return remove_keys(value, slice(keys, 0, 100));
}

static void
in_every_kind(void)
{
	keys = fresh_keys(1000);
	FOR_EACH_KIND(kind)
	{
		BfSettings settings = settings_of_kind(kind, 2000, 0.01);

		other = value_of(settings, fresh_keys(500));
		fail_each_allocation(add, settings_of_kind(kind, 100, 0.01), fresh_keys(0));
		fail_each_allocation(add_in_parts, settings, fresh_keys(0));
		fail_each_allocation(unite, settings, keys);
		if (bf_takes_adds(kind))
			fail_each_allocation(add, settings_of_kind(kind, 100, 0.01), slice(keys, 0, 500));
		if (bf_counts_adds(kind))
		{
			fail_each_allocation(remove_some, settings, keys);
			fail_each_allocation(remove_some, settings, slice(keys, 0, 150));
		}
		free_value(other);
	}
}

int
main(void)
{
	RUN(while_building);
	RUN(while_collecting_many_hashes);
	RUN(while_combining);
	RUN(with_sparse_layers);
	RUN(in_every_kind);
	return 0;
}
