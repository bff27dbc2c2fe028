/* The state of bf_agg on a Citus shard, for Bloom Build. */
#ifndef BF_FUNCTIONS_DISTRIBUTED_H
#define BF_FUNCTIONS_DISTRIBUTED_H

#include "functions/accumulator.h"

/* A value of type bf_partial. Without rows, the accumulator only supplies the settings. */
extern Datum bf_shard_state(BfAccumulator *accum, bool has_rows);

#endif
