/* Reads and rebuilds the values in test/golden/ with each set of kernels that runs here. */
#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "core/hash.h"
#include "core/patch.h"
#include "host.h"
#include "values.h"

#define MAX_LINE (1 << 16)
#define MAX_FIELDS 5
#define ABSENT_KEYS 500

typedef struct Row
{
	char line[MAX_LINE];
	const char *fields[MAX_FIELDS];
} Row;

typedef struct Hashes
{
	uint64_t each[BF_BATCH];
	size_t count;
} Hashes;

static FILE *
open_table(const char *path)
{
	FILE *file = fopen(path, "r");

	CHECK(file != NULL);
	return file;
}

static bool
read_row(FILE *file, Row *row, int fields)
{
	do
	{
		if (fgets(row->line, MAX_LINE, file) == NULL)
			return false;
	} while (row->line[0] == '#');
	for (int i = 0; i < fields; i++)
	{
		row->fields[i] = strtok(i == 0 ? row->line : NULL, "\t\n");
		CHECK(row->fields[i] != NULL);
	}
	return true;
}

static BfBytes
from_hex(const char *hex)
{
	size_t size = strlen(hex) / 2;
	uint8_t *bytes = allocate(size);

	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t) strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
	return (BfBytes){bytes, size};
}

static Hashes
hashes_of_set(const char *set)
{
	static Row key;
	Hashes hashes;
	Keys integers = {SEQUENTIAL_KEYS, 1, strtoull(set, NULL, 10)};
	FILE *file = open_table("test/golden/keys.tsv");

	hashes.count = take_hashes(&integers, hashes.each);
	while (read_row(file, &key, 4))
	{
		if (strcmp(key.fields[0], set) != 0)
			continue;

		BfBytes encoding = from_hex(key.fields[3]);

		hashes.each[hashes.count++] = bf_hash_bytes(encoding.data, encoding.size);
		free_value(encoding);
	}
	fclose(file);
	CHECK(hashes.count > 0 && integers.count == 0);
	return hashes;
}

static void
check_absent_keys(const BfFilter *filter, long expected_sum)
{
	int64_t keys[ABSENT_KEYS];
	bool passes[ABSENT_KEYS];
	long sum = 0;

	for (int i = 0; i < ABSENT_KEYS; i++)
		keys[i] = -1 - i;

	/* These stand for plain hashes, whatever hash key the filter has. */
	BfFilter unkeyed = *filter;

	unkeyed.settings.hash_key.size = 0;
	bf_filter_probe_int64(&unkeyed, keys, ABSENT_KEYS, passes);
	for (int i = 0; i < ABSENT_KEYS; i++)
	{
		CHECK(bf_filter_may_contain(filter, bf_hash_int64(keys[i]), NULL) == passes[i]);
		sum += passes[i] ? -keys[i] : 0;
	}
	CHECK(sum == expected_sum);
}

static void
check_members(const BfFilter *filter, const Hashes *hashes)
{
	bool passes[BF_BATCH];

	bf_filter_probe(filter, hashes->each, hashes->count, passes);
	for (size_t i = 0; i < hashes->count; i++)
		CHECK(passes[i] && bf_filter_may_contain(filter, hashes->each[i], NULL));
}

static void
check_rebuild(const char *settings_hex, Hashes *hashes, BfBytes expected)
{
	BfBytes value = from_hex(settings_hex);
	BfFilter empty = open_value(value);
	BfBuilder builder;

	empty.settings.key_type = settings_of(expected).key_type;
	bf_builder_start(&builder, &empty, BF_NO_QUOTA);
	CHECK_OK(bf_builder_add(&builder, hashes->each, hashes->count));
	CHECK_OK(finish(&builder, &value));
	if (!is_sparse(expected))
		CHECK_OK(make_value_dense(&value));
	CHECK(bf_same_bytes(value, expected));
	bf_builder_clear(&builder);
	free_value(value);
}

static void
check_value(const Row *row)
{
	BfBytes value = from_hex(row->fields[4]);
	BfFilter filter = open_value(value);
	Hashes hashes = hashes_of_set(row->fields[0]);

	check_absent_keys(&filter, strtol(row->fields[2], NULL, 10));

	/* HMAC is not part of the core. */
	if (filter.settings.hash_key.size == 0)
	{
		check_members(&filter, &hashes);
		if (strcmp(row->fields[1], "built") == 0)
			check_rebuild(row->fields[3], &hashes, value);
	}
	bf_filter_clear(&filter);
	free_value(value);
}

static void
each_kernel_reads_and_rebuilds_each_value(void)
{
	static Row row;

	for (const BfKernels *const *kernels = bf_all_kernels; *kernels != NULL; kernels++)
	{
		if ((*kernels)->runs_here != NULL && !(*kernels)->runs_here())
		{
			printf("  %s: skipped, since this CPU lacks it\n", (*kernels)->name);
			continue;
		}

		FILE *file = open_table("test/golden/values.tsv");
		int count = 0;

		bf_kernels = *kernels;
		while (read_row(file, &row, MAX_FIELDS))
		{
			describe_case("%s, value %d", bf_kernels->name, ++count);
			check_value(&row);
		}
		fclose(file);
		CHECK(count > 0);
		printf("  %s: %d values\n", bf_kernels->name, count);
	}
}

static void
each_patch_gives_its_new_value(void)
{
	static Row row;
	FILE *file = open_table("test/golden/patches.tsv");

	while (read_row(file, &row, 4))
	{
		BfBytes old_value = from_hex(row.fields[1]), new_value = from_hex(row.fields[2]);
		BfBytes patch = from_hex(row.fields[3]);
		uint8_t *result = allocate(new_value.size);
		size_t size;

		describe_case("%s", row.fields[0]);
		CHECK_OK(bf_check_patch(old_value, patch, &size));
		CHECK(size == new_value.size);
		CHECK_OK(bf_apply_patch(old_value, patch, NULL, result));
		CHECK(bf_same_bytes((BfBytes){result, size}, new_value));
		free(result);
		free_value(old_value);
		free_value(new_value);
		free_value(patch);
	}
	fclose(file);
}

int
main(void)
{
	RUN(each_kernel_reads_and_rebuilds_each_value);
	RUN(each_patch_gives_its_new_value);
	return 0;
}
