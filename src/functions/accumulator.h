/* Hashes SQL values and feeds them to the core's BfBuilder, for bf_agg, bf_add and Bloom Build. */
#ifndef BF_FUNCTIONS_ACCUMULATOR_H
#define BF_FUNCTIONS_ACCUMULATOR_H

#include "keys/hasher.h"

#include "core/builder.h"

/* One for each group, so its size matters. */
typedef struct BfAccumulator
{
	BfBuilder builder;
	BfHasher hasher; /* set at the first key */
	uint64_t *staged; /* keys on their way to the builder; see bf_stage_key */
	uint16 staged_count;
	uint16 staged_room;
} BfAccumulator;

/*
 * Starts from `filter`, and allocates in its arena. Its settings must last as long as that. `parts`
 * is 1, or for a partial aggregate the result of bf_max_parts.
 */
extern void bf_accumulator_start(BfAccumulator *accum, const BfFilter *filter, uint32 parts);

/* Makes the hasher. The first key decides the key type of a filter that has none. */
extern void bf_accumulator_meet_first_key(BfAccumulator *accum, BfSqlType type, Datum key);

static inline bool
bf_accumulator_has_met_key(const BfAccumulator *accum)
{
	return accum->hasher.settings != NULL;
}

/*
 * Returns room for `count` more staged keys. The caller fills it and advances `staged_count`. If
 * `batch_size` keys or more are staged already, they are first added to the filter.
 */
extern uint64_t *bf_accumulator_make_room(BfAccumulator *accum, size_t count, size_t batch_size);

/* Adds the keys in the accumulator's own buffer. */
extern void bf_accumulator_flush(BfAccumulator *accum);

/* Adds staged keys, and may overwrite them. */
extern void bf_accumulator_add_batch(BfAccumulator *accum, uint64_t *staged, size_t count);

/* The filter so far, in the current memory context. More keys can be added afterwards. */
extern Datum bf_accumulator_result(BfAccumulator *accum);

#endif
