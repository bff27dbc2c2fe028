/* Assertions and seeded random numbers. BF_TEST_SEED in the environment picks another seed. */
#ifndef BF_TEST_CHECK_H
#define BF_TEST_CHECK_H

#include <stdint.h>

#include "core/status.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define CHECK(condition) ((condition) ? (void) 0 : fail(__FILE__, __LINE__, "%s", #condition))

#define CHECK_STATUS(call, expected) check_status(call, expected, __FILE__, __LINE__, #call)
#define CHECK_OK(call) check_status(call, BF_OK, __FILE__, __LINE__, #call)

#define RUN(test) run_test(test, #test)

extern _Noreturn void fail(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

static inline void
check_status(BfStatus status, BfStatus expected, const char *file, int line, const char *call)
{
	if (status != expected)
		fail(file, line, "%s gave status %d, not %d", call, (int) status, (int) expected);
}

/* Names the case in hand, for the message of a failure. */
extern void describe_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Runs a test from the start of the seed's sequence, and fails it if it leaks the core's memory. */
extern void run_test(void (*test)(void), const char *name);

extern uint64_t random_bits(void);
extern uint64_t random_below(uint64_t limit);

#endif
