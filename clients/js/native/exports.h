/* What the files that export functions have in common. */
#ifndef BF_JS_EXPORTS_H
#define BF_JS_EXPORTS_H

#include "core/filter.h"

#define EXPORT(name) __attribute__((export_name(#name))) name

/* src/core.ts knows these offsets. */
typedef struct BfShared
{
	uint64_t slots[BF_BATCH];
	bool answers[BF_BATCH];
	uint8_t input[4096];
} BfShared;

extern BfShared shared;

#endif
