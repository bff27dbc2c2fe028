/* What the fuzzers do with the values that a parser accepts. A broken promise aborts. */
#ifndef BF_FUZZ_EXERCISE_H
#define BF_FUZZ_EXERCISE_H

#include "../core/check.h"
#include "../core/host.h"
#include "../core/values.h"

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Values stay this small, so that each input takes little time. */
#define MAX_VALUE_SIZE ((size_t) 1 << 14)

/* Probes, measures, adds to and removes from a valid value. Its checksum picks the keys. */
extern void exercise_value(BfBytes value);

/* Unites and intersects two valid values. */
extern void exercise_pair(BfBytes a, BfBytes b);

#endif
