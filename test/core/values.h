/*
 * Operations from stored value to stored value, made of the calls that the SQL functions make. Each
 * validates its inputs, and replaces `*value` only when it succeeds.
 */
#ifndef BF_TEST_VALUES_H
#define BF_TEST_VALUES_H

#include "core/builder.h"
#include "core/removal.h"
#include "keys.h"

#define FOR_EACH_KIND(kind) \
	for (const BfKind *const *next_ = bf_kinds, *(kind); ((kind) = *next_) != NULL; next_++)

/* For keys that are numbers. */
extern BfSettings settings_for(uint64_t capacity, double fpr, BfOnFull on_full);
extern BfSettings settings_of_kind(const BfKind *kind, uint64_t capacity, double fpr);

extern BfBytes write_value(const BfFilter *filter);
extern BfBytes empty_value(BfSettings settings);
extern BfBytes value_of(BfSettings settings, Keys keys);
extern void free_value(BfBytes value);

extern BfStatus add_keys(BfBytes *value, Keys keys);
extern BfStatus add_runs(BfBytes *value, const Keys *runs, size_t count);
extern BfStatus remove_keys(BfBytes *value, Keys keys);
extern BfStatus unite_values(BfBytes *value, BfBytes other);
extern BfStatus intersect_values(BfBytes *value, BfBytes other);

extern BfStatus make_value_dense(BfBytes *value);

/* Makes a patch and applies it, checks the result, and returns the patch's size. */
extern size_t check_patch_between(BfBytes old_value, BfBytes new_value);

/* The steps of add_keys. */
extern BfStatus feed(BfBuilder *builder, Keys keys);
extern BfStatus finish(BfBuilder *builder, BfBytes *value);

/* A parallel build, with a run of keys for each part. */
typedef struct Parts
{
	const Keys *keys;
	size_t count;
	uint32_t declared; /* what each part is told of their number */
	uint32_t most_layers; /* set by the build: the most that any part handed over */
} Parts;

/* `*value` must be empty, and gives the settings. */
extern BfStatus build_in_parts(BfBytes *value, Parts *parts);

extern BfFilter open_value(BfBytes value);
extern BfSettings settings_of(BfBytes value);
extern double rate_of(BfBytes value);
extern uint32_t layers_of(BfBytes value);
extern bool is_sparse(BfBytes value); /* in its last layer */
extern uint64_t count_passing(BfBytes value, Keys keys);

static inline bool
holds_all(BfBytes value, Keys keys)
{
	return count_passing(value, keys) == keys.count;
}

#endif
