/* The extension's settings, which module.c defines. */
#ifndef BF_COMMON_GUC_H
#define BF_COMMON_GUC_H

#include "postgres.h"

typedef enum BfJoinFilterMode
{
	BF_JOIN_FILTERS_OFF,
	BF_JOIN_FILTERS_ON,
	BF_JOIN_FILTERS_FORCE, /* for tests: whatever the sizes and costs, and never switched off */
	BF_JOIN_FILTERS_CONDITIONS, /* for benchmarks: batched conditions, and no filters */
} BfJoinFilterMode;

extern int bf_cache_kilobytes;
extern bool bf_enable_scan;
extern int bf_join_filters; /* a BfJoinFilterMode */

#endif
