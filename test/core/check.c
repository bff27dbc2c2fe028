#include "check.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/hash.h"
#include "core/kernels/kernels.h"
#include "host.h"

static const char *current_test;
static char current_case[200];
static uint64_t seed = 1;
static uint64_t random_state;

void
fail(const char *file, int line, const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "%s:%d: failed: ", file, line);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fprintf(stderr, "\n  in %s, BF_TEST_SEED=%" PRIu64 "\n  %s\n", current_test, seed,
			current_case);
	abort();
}

void
describe_case(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(current_case, sizeof(current_case), format, arguments);
	va_end(arguments);
}

void
run_test(void (*test)(void), const char *name)
{
	const char *given_seed = getenv("BF_TEST_SEED");
	clock_t start = clock();

	if (given_seed != NULL)
		seed = strtoull(given_seed, NULL, 10);
	random_state = bf_remix(seed, 1);
	current_test = name;
	current_case[0] = '\0';
	bf_choose_kernels();
	test();
	CHECK(host.live_allocations == 0);
	printf("  %s (%.1f s)\n", name, (double) (clock() - start) / CLOCKS_PER_SEC);
	fflush(stdout);
}

uint64_t
random_bits(void)
{
	return bf_remix(random_state++, 1);
}

uint64_t
random_below(uint64_t limit)
{
	return random_bits() % limit;
}
