/* A filter library in the race. Each hashes the keys with its own function. */
#ifndef BENCH_CONTENDER_H
#define BENCH_CONTENDER_H

#include <stddef.h>
#include <stdint.h>

typedef struct Contender
{
	const char *name;

	/* A new filter of the keys, with `bits` bits if the library lets its user choose. */
	void *(*build)(const int64_t *keys, size_t count, size_t bits);

	/* How many of the keys pass. */
	size_t (*probe)(void *filter, const int64_t *keys, size_t count);
	void (*destroy)(void *filter);
} Contender;

#ifdef __cplusplus
extern "C"
{
#endif

	extern const Contender boost_blocked;
	extern const Contender boost_blocked_in_huge_pages;
	extern const Contender boost_classic;
	extern const Contender boost_classic_in_huge_pages;

	/* The core's allocator, so that a rival can have it too. See core/memory.h. */
	extern void bf_prefer_huge_pages(void *start, size_t size);

#ifdef __cplusplus
}
#endif

#endif
