/*
 * How a filter takes keys and keeps its rate. Only the last layer takes keys, until it has used up
 * its budget (see sizing.h), and then a new layer is appended. What each layer has used is read
 * from its bits, so this works for a filter with any history.
 */
#ifndef BF_CORE_GROWTH_H
#define BF_CORE_GROWTH_H

#include "core/sizing.h"

/* The rate that adding keys to this filter must not pass. */
extern double bf_rate_ceiling(BfFilter *filter);

/*
 * Lower budgets, for a filter that will be merged with others: the fractions of the target rate
 * that its first layer may use, and all its later layers together. They apply only under on_full
 * "grow".
 */
typedef struct BfQuota
{
	double first_layer;
	double later_layers;
} BfQuota;

/* For a filter that has the whole rate to itself. */
#define BF_NO_QUOTA ((BfQuota){0})

/* Appends a layer of the size that the settings ask for: the first, as a rule. */
extern BfStatus bf_open_sized_layer(BfFilter *filter, BfQuota quota);

/*
 * Appends a layer for at least `keys` more keys, or fails with BF_FULL if the filter may not grow.
 */
extern BfStatus bf_open_next_layer(BfFilter *filter, BfQuota quota, uint64_t keys);

/*
 * Adds up to BF_BATCH hashes to the last layer while it has room. Those that found none are left at
 * the start of `hashes`, and their number in `*count`.
 */
extern BfStatus bf_fill_last_layer(BfFilter *filter, BfQuota quota, uint64_t *hashes,
								   size_t *count);

#endif
