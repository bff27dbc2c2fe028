/* A loop over keys whose memory lies all over a layer. */
#ifndef BF_CORE_KINDS_LAGGED_H
#define BF_CORE_KINDS_LAGGED_H

#include "core/bytes.h"

/* Keys between a prefetch and its use: enough to keep the memory system busy. */
#define BF_LAG 32

/* Unrolling gains a tenth, but costs WebAssembly more in size than it is worth. */
#ifdef __wasm__
#define BF_UNROLL
#else
#define BF_UNROLL _Pragma("GCC unroll 4")
#endif

/*
 * Runs `fetch` and then `use` for each `i` below `count`, the one BF_LAG keys ahead of the other,
 * so that the work on some keys hides in the wait for others.
 */
#define BF_LAGGED_LOOP(i, count, fetch, use) \
	do \
	{ \
		size_t lead_ = BF_MIN(count, BF_LAG), i; /* NOLINT(bugprone-macro-parentheses) */ \
		for ((i) = 0; (i) < lead_; (i)++) \
			(fetch); \
		BF_UNROLL \
		for (size_t ahead_ = BF_LAG; ahead_ < (count); ahead_++) \
		{ \
			(i) = ahead_; \
			(fetch); \
			(i) = ahead_ - BF_LAG; \
			(use); \
		} \
		for ((i) = (count) -lead_; (i) < (count); (i)++) \
			(use); \
	} while (0)

#endif
