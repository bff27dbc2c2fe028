/* A filter being built from SQL values: the state of bf_agg, and the work of bf_add. */
#ifndef BF_FUNCTIONS_BUILD_H
#define BF_FUNCTIONS_BUILD_H

#include "keys/hasher.h"

#include "core/builder.h"

/* One for each group, so its size matters. */
typedef struct BfBuild
{
	BfBuilder builder;
	BfHasher hasher; /* set at the first key */
	uint64_t *staged; /* keys on their way to the builder; see bf_stage_key */
	uint16 staged_count;
	uint16 staged_room;
} BfBuild;

/* Goes on from `filter`, in whose arena the build allocates. Its settings must last as long. */
extern void bf_build_start(BfBuild *build, const BfFilter *filter, uint32 parts);

/* Makes the hasher. The first key decides the key type of a filter that has none. */
extern void bf_build_meet_first_key(BfBuild *build, BfSqlType type, Datum key);

static inline bool
bf_build_has_met_key(const BfBuild *build)
{
	return build->hasher.settings != NULL;
}

/*
 * Returns room for `count` more staged keys. The caller fills it and advances `staged_count`. If
 * `batch_size` keys or more are staged already, they are first added to the filter.
 */
extern uint64_t *bf_build_make_room(BfBuild *build, size_t count, size_t batch_size);

/* Adds the keys that are staged in the build. */
extern void bf_build_flush(BfBuild *build);

/* Adds staged keys, and may overwrite them. */
extern void bf_build_add_batch(BfBuild *build, uint64_t *staged, size_t count);

/* The filter so far, in the current memory context. The build can go on. */
extern Datum bf_build_result(BfBuild *build);

#endif
