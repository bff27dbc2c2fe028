/* Every function of bloomfilter.h, against a server. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <bloomfilter.h>
#include <libpq-fe.h>

#define COUNT 3000

#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_ERROR(failed, expected_code, text) \
	CHECK((failed) && error.code == (expected_code) && strstr(error.message, text) != NULL)

#define INTEGER(value) ((bloomfilter_key){BLOOMFILTER_KEY_INTEGER, .integer = (value)})
#define TEXT(value) \
	((bloomfilter_key){BLOOMFILTER_KEY_TEXT, .data = (value), .size = strlen(value)})

static PGconn *connection;
static bloomfilter_error error;

static void
check(bool holds, const char *condition, int line)
{
	if (holds)
		return;
	printf("line %d: %s\nlast error: %s\n%s", line, condition, error.message,
		   PQerrorMessage(connection));
	exit(1);
}

/* The text of a query's one value, which lasts until the next call. */
static const char *
value_of(const char *query)
{
	static PGresult *result;

	PQclear(result);
	result = PQexec(connection, query);
	CHECK(PQntuples(result) == 1);
	return PQgetvalue(result, 0, 0);
}

static double
number_of(const char *query)
{
	return strtod(value_of(query), NULL);
}

static bloomfilter *
filter_of(const char *query)
{
	const char *text = value_of(query);
	bloomfilter *filter = bloomfilter_open(text, strlen(text), &error);

	CHECK(filter != NULL);
	return filter;
}

/* Frees `filter`. */
static bool
is_same(bloomfilter *filter, const char *query)
{
	bloomfilter *expected = filter_of(query);
	size_t size, expected_size;

	CHECK(filter != NULL);

	const uint8_t *bytes = bloomfilter_bytes(filter, &size);
	const uint8_t *expected_bytes = bloomfilter_bytes(expected, &expected_size);
	bool same = size == expected_size && memcmp(bytes, expected_bytes, size) == 0;

	bloomfilter_free(expected);
	bloomfilter_free(filter);
	return same;
}

static bloomfilter *
build(const bloomfilter_settings *settings, const bloomfilter_key *keys, size_t count)
{
	bloomfilter *empty = bloomfilter_create(settings, &error);

	CHECK(empty != NULL);

	bloomfilter_mutable *filter = bloomfilter_mutable_from(empty, &error);

	bloomfilter_free(empty);
	CHECK(bloomfilter_mutable_add(filter, keys, count, &error) == 0);
	for (size_t i = 0; i < count; i++)
		CHECK(bloomfilter_mutable_contains(filter, &keys[i], &error) == 1);

	bloomfilter *result = bloomfilter_mutable_freeze(filter, &error);

	bloomfilter_mutable_free(filter);
	return result;
}

/* `name` is a table of one filter, which holds the even numbers. */
static void
check_probes(const char *name)
{
	static int64_t integers[COUNT];
	static bloomfilter_key keys[COUNT];
	static bool each[COUNT], each_int64[COUNT];
	char query[200];

	(void) snprintf(query, sizeof(query), "TABLE %s", name);

	bloomfilter *filter = filter_of(query);

	for (int i = 0; i < COUNT; i++)
		keys[i] = INTEGER(integers[i] = i);
	CHECK(bloomfilter_contains_each(filter, keys, COUNT, each, &error) == 0);
	CHECK(bloomfilter_contains_each_int64(filter, integers, COUNT, each_int64, &error) == 0);
	(void) snprintf(query, sizeof(query),
					"SELECT string_agg((f @> i)::int::text, '') FROM %s, generate_series(0, %d) i",
					name, COUNT - 1);

	const char *answers = value_of(query);

	for (int i = 0; i < COUNT; i++)
	{
		bool passes = answers[i] == '1';

		CHECK(passes || i % 2 == 1);
		CHECK(each[i] == passes && each_int64[i] == passes);
		CHECK(bloomfilter_contains_int64(filter, i, &error) == passes);
	}
	bloomfilter_free(filter);
}

static void
test_probes(void)
{
	CHECK(number_of("CREATE TABLE plain AS SELECT bf_agg(2 * i) f FROM generate_series(0, 1500) i;"
					"CREATE TABLE keyed AS SELECT bf_agg(2 * i, bf_create(hash_key => 'secret')) f "
					"FROM generate_series(0, 1500) i; SELECT 1") == 1);
	check_probes("plain");
	check_probes("keyed");
}

static void
test_info_and_shards(void)
{
	bloomfilter *filter = filter_of("TABLE keyed");
	bloomfilter_info info;
	char row[5000];

	CHECK(bloomfilter_describe(filter, &info, &error) == 0);
	(void) snprintf(row, sizeof(row), "%s %s %g %g %s %d %u %g %u %g %g", info.kind, info.key_type,
					(double) info.capacity, info.target_fpr, info.on_full, info.keyed, info.layers,
					(double) info.bits, info.hashes, (double) info.bytes, info.cardinality);
	CHECK(
		strcmp(row, value_of("SELECT concat_ws(' ', kind, key_type, capacity, target_fpr, on_full,"
							 "keyed::int, layers, bits, hashes, bytes, cardinality) "
							 "FROM keyed, bf_info(f)")) == 0);
	CHECK(fabs(info.fpr - number_of("SELECT bf_fpr(f) FROM keyed")) < 1e-12);
	bloomfilter_free(filter);
	CHECK(bloomfilter_shard(&TEXT("42"), 1000, "bigint", &error) ==
		  number_of("SELECT bf_shard(42, 1000)"));
}

static void
test_key_types(void)
{
	bloomfilter_key fields[] = {
		INTEGER(-7),
		TEXT("é"),
		{BLOOMFILTER_KEY_BOOLEAN, .integer = 2},
		{BLOOMFILTER_KEY_FLOAT, .real = 0.5},
		{BLOOMFILTER_KEY_BYTES, .data = "\0\1", .size = 2},
		{BLOOMFILTER_KEY_UUID, .data = "0123456789abcdef"},
	};

	CHECK(
		is_same(build(NULL, &(bloomfilter_key){BLOOMFILTER_KEY_ROW, .data = fields, .size = 6}, 1),
				"SELECT bf_agg((-7, 'é'::text, true, 0.5::float8, '\\x0001'::bytea, "
				"'30313233343536373839616263646566'::uuid))"));
	fields[0] = (bloomfilter_key){.type = BLOOMFILTER_KEY_NULL};
	fields[1] = TEXT("2024-02-29");
	CHECK(is_same(build(&(bloomfilter_settings){.key_type = "(int, date)"},
						&(bloomfilter_key){BLOOMFILTER_KEY_ROW, .data = fields, .size = 2}, 1),
				  "SELECT bf_agg((NULL::int, date '2024-02-29'))"));
}

static void
test_settings(void)
{
	static bloomfilter_key keys[COUNT];

	for (int i = 0; i < COUNT; i++)
		keys[i] = INTEGER(i + 1);
	CHECK(is_same(
		build(&(bloomfilter_settings){5000, 1e-4, "cuckoo", "error", "bigint", "k", 1, 0, 0}, keys,
			  COUNT),
		"SELECT bf_agg(i, bf_create(5000, 1e-4, 'cuckoo', 'error', 'bigint', 'k')) "
		"FROM generate_series(1, 3000) i"));
	CHECK(is_same(build(&(bloomfilter_settings){.bits = 65536, .hashes = 16}, keys, COUNT),
				  "SELECT bf_agg(i, bf_create(bits => 65536, hashes => 16)) "
				  "FROM generate_series(1, 3000) i"));
}

static void
test_combining(void)
{
	CHECK(number_of("CREATE TABLE pair AS SELECT bf_agg(i, 9000) FILTER (WHERE i <= 4000) AS a,"
					"bf_agg(i, 9000) FILTER (WHERE i > 3000) AS b, bf_agg(i, 1e6) AS sparse "
					"FROM generate_series(1, 7000) i; SELECT 1") == 1);

	bloomfilter *a = filter_of("SELECT a FROM pair"), *b = filter_of("SELECT b FROM pair");
	bloomfilter *sparse = filter_of("SELECT sparse FROM pair");
	size_t size;
	uint8_t *patch = bloomfilter_diff(a, b, &size, &error);

	CHECK(is_same(bloomfilter_union(a, b, 0, &error), "SELECT a || b FROM pair"));
	CHECK(is_same(bloomfilter_union(sparse, a, 0.5, &error),
				  "SELECT bf_union(sparse, a, 0.5) FROM pair"));
	CHECK(is_same(bloomfilter_dense(sparse, &error), "SELECT bf_dense(sparse) FROM pair"));
	CHECK(bloomfilter_overlap(a, b, &error) == number_of("SELECT bf_overlap(a, b) FROM pair"));
	CHECK(fabs(bloomfilter_jaccard(a, b, &error) - 1.0 / 7) < 0.02);
	CHECK((double) size == number_of("SELECT length(bf_diff(a, b)) FROM pair"));
	CHECK(is_same(bloomfilter_patch(a, patch, size, &error), "SELECT b FROM pair"));
	CHECK_ERROR(bloomfilter_patch(b, patch, size, &error) == NULL, BLOOMFILTER_INVALID_DATA,
				"another value");
	CHECK_ERROR(bloomfilter_union(a, b, 1e-9, &error) == NULL, BLOOMFILTER_BAD_VALUE, "max_fpr");
	free(patch);

	/* This result has a longer header than the value that is patched. */
	bloomfilter *empty = bloomfilter_create(NULL, &error);

	patch = bloomfilter_diff(empty, sparse, &size, &error);
	CHECK(is_same(bloomfilter_patch(empty, patch, size, &error), "SELECT sparse FROM pair"));
	free(patch);
	bloomfilter_free(empty);
	bloomfilter_free(a);
	bloomfilter_free(b);
	bloomfilter_free(sparse);
}

static void
test_errors(void)
{
	bloomfilter *filter = filter_of("SELECT bf_agg(1, bf_create(kind => 'fuse'))");
	size_t size;
	const uint8_t *bytes = bloomfilter_bytes(filter, &size);

	CHECK_ERROR(bloomfilter_open(bytes, size - 1, &error) == NULL, BLOOMFILTER_INVALID_DATA,
				"cut short");
	CHECK_ERROR(bloomfilter_open(NULL, 0, &error) == NULL, BLOOMFILTER_INVALID_DATA, "empty");
	CHECK_ERROR(bloomfilter_contains_text(filter, "one more", 3, &error) == -1,
				BLOOMFILTER_BAD_VALUE, "\"one\" is not a value");
	CHECK_ERROR(bloomfilter_contains(filter, &(bloomfilter_key){0}, &error) == -1,
				BLOOMFILTER_WRONG_TYPE, "NULL is not a key");
	CHECK_ERROR(bloomfilter_contains(filter, &(bloomfilter_key){.type = 99}, &error) == -1,
				BLOOMFILTER_WRONG_TYPE, "not 99");
	CHECK_ERROR(bloomfilter_mutable_from(filter, &error) == NULL, BLOOMFILTER_BAD_VALUE,
				"built once");
	CHECK_ERROR(bloomfilter_create(&(bloomfilter_settings){.fpr = 2}, &error) == NULL,
				BLOOMFILTER_BAD_VALUE, "not 2");
	CHECK_ERROR(bloomfilter_shard(&INTEGER(1), 0, "int", &error) == -1, BLOOMFILTER_BAD_VALUE,
				"not 0");
	CHECK_ERROR(bloomfilter_shard(&INTEGER(1), 8, NULL, &error) == -1, BLOOMFILTER_BAD_VALUE,
				"key type NULL is not recognized");
	CHECK(bloomfilter_contains_text(filter, "x", 1, NULL) == -1);
	bloomfilter_free(filter);
	bloomfilter_free(NULL);
}

int
main(void)
{
	connection = PQconnectdb("");
	test_probes();
	test_info_and_shards();
	test_key_types();
	test_settings();
	test_combining();
	test_errors();
	PQfinish(connection);
	return 0;
}
