/* A patch gives exactly the new bytes, is about as large as the change, and fits one value only. */
#include "core/patch.h"

#include <stdlib.h>

#include "check.h"
#include "core/hash.h"
#include "host.h"
#include "values.h"

static BfBytes
copy_of(BfBytes value)
{
	return (BfBytes){memcpy(allocate(value.size), value.data, value.size), value.size};
}

/* Any of these may be refused by the kind, which leaves the value as it was. */
static void
change_at_random(BfBytes *value, BfSettings settings, Keys *keys)
{
	Keys more = keys_after(*keys, random_below(2U << random_below(10)));
	uint64_t choice = random_below(8);

	keys->count += more.count;
	if (choice < 4)
		add_keys(value, more);
	else if (choice == 4)
		remove_keys(value, slice(*keys, random_below(keys->count + 1), random_below(50)));
	else
	{
		settings.capacity = random_below(2) ? settings.capacity : random_below(3000);

		BfBytes other = value_of(settings, choice == 5 ? more : *keys);

		if (choice == 5)
			unite_values(value, other);
		else if (choice == 6)
			intersect_values(value, other);
		else
		{
			free_value(*value);
			*value = copy_of(other);
		}
		free_value(other);
	}
}

static void
every_change_of_every_kind_can_be_patched_both_ways(void)
{
	FOR_EACH_KIND(kind)
	{
		for (int trial = 0; trial < 30; trial++)
		{
			BfSettings settings = settings_of_kind(kind, random_below(2U << random_below(14)),
												   trial % 2 ? 0.01 : 1e-6);
			BfBytes value = empty_value(settings);
			Keys keys = fresh_keys(0);

			for (int step = 0; step < 20; step++)
			{
				BfBytes before = copy_of(value);

				describe_case("%s, trial %d, step %d", kind->name, trial, step);
				change_at_random(&value, settings, &keys);
				check_patch_between(before, value);
				check_patch_between(value, before);
				free_value(before);
			}
			free_value(value);
		}
	}
}

static void
any_two_values_can_be_patched(void)
{
	BfBytes previous = empty_value(bf_default_settings);

	FOR_EACH_KIND(kind)
	{
		BfBytes value = value_of(settings_of_kind(kind, 0, 0.01), fresh_keys(300));

		check_patch_between(previous, value);
		CHECK(check_patch_between(value, value) == 34);
		free_value(previous);
		previous = value;
	}
	free_value(previous);
}

/* From empty, through the change to dense, and into two more layers. */
static void
a_patch_is_about_as_large_as_the_change(void)
{
	FOR_EACH_KIND(kind)
	{
		BfBytes value = empty_value(settings_of_kind(kind, 5000, 0.01));

		for (Keys keys = fresh_keys(0); keys.count < 30000 && bf_takes_adds(kind);
			 keys.count += 100)
		{
			BfBytes before = copy_of(value);
			bool grows_by_moving = bf_copies_take_room(kind);

			describe_case("%s, %d keys", kind->name, (int) keys.count);
			CHECK_OK(add_keys(&value, keys_after(keys, 100)));
			CHECK(check_patch_between(before, value) <= 100 * (grows_by_moving ? 50U : 36U));
			if (bf_counts_adds(kind))
			{
				free_value(before);
				before = copy_of(value);
				CHECK_OK(remove_keys(&before, slice(keys, keys.count / 2, 50)));
				CHECK(check_patch_between(value, before) <= 50 * 36);
			}
			free_value(before);
		}
		free_value(value);
	}
}

static BfStatus
status_of(BfBytes old_value, BfBytes patch)
{
	size_t size;

	BF_TRY(bf_check_patch(old_value, patch, &size));

	uint8_t *result = allocate(size);
	BfStatus status = bf_apply_patch(old_value, patch, NULL, result);

	free(result);
	return status;
}

static void
a_damaged_patch_or_another_value_is_refused(void)
{
	for (uint64_t count = 10; count < 2000; count *= 10)
	{
		Keys keys = fresh_keys(count);
		BfBytes old_value = value_of(settings_for(1200, 0.01, BF_ON_FULL_GROW), keys);
		BfBytes new_value = copy_of(old_value);

		CHECK_OK(add_keys(&new_value, keys_after(keys, 30)));

		uint8_t *bytes = allocate(new_value.size + BF_PATCH_OVERHEAD);
		BfBytes patch = {bytes, 0};

		CHECK_OK(bf_make_patch(old_value, new_value, NULL, bytes, &patch.size));
		CHECK_STATUS(status_of(new_value, patch), BF_PATCH_FOR_OTHER_VALUE);
		CHECK_STATUS(status_of(old_value, new_value), BF_NOT_A_PATCH);
		for (size_t at = 0; at < patch.size; at++)
		{
			BfStatus expected = at < 4	  ? BF_NOT_A_PATCH
								: at == 4 ? BF_BAD_PATCH_VERSION
										  : BF_DAMAGED_PATCH;

			describe_case("%d keys, byte %zu", (int) count, at);
			CHECK_STATUS(status_of(old_value, (BfBytes){bytes, at}),
						 at <= 4 ? BF_NOT_A_PATCH : BF_DAMAGED_PATCH);
			bytes[at] ^= 0x10;
			CHECK_STATUS(status_of(old_value, patch), expected);

			/* With its own checksum mended, it still must not give a damaged value. */
			BfBytes mended = copy_of(patch);

			bf_store64((uint8_t *) mended.data + patch.size - 8,
					   bf_hash_bytes(bytes, patch.size - 8));
			CHECK(at >= patch.size - 8 || at == 9 || status_of(old_value, mended) != BF_OK);
			free_value(mended);
			bytes[at] ^= 0x10;
		}
		free(bytes);
		free_value(old_value);
		free_value(new_value);
	}
}

int
main(void)
{
	RUN(every_change_of_every_kind_can_be_patched_both_ways);
	RUN(any_two_values_can_be_patched);
	RUN(a_patch_is_about_as_large_as_the_change);
	RUN(a_damaged_patch_or_another_value_is_refused);
	return 0;
}
