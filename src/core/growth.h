/* How a filter takes keys and keeps its rate: error budgets, full layers and new ones. */
#ifndef BF_CORE_GROWTH_H
#define BF_CORE_GROWTH_H

#include "core/filter.h"

/* The rate that a filter's first layer may reach. */
extern double bf_first_layer_budget(const BfSettings *settings);

/* The rate that a later layer may reach, when those before it have left `unspent`. */
extern double bf_later_layer_budget(double fpr, double unspent);

/* The keys to size a later layer for, when those before it hold `held`. */
extern uint64_t bf_later_layer_room(double held);

/* The shape of the first layer; for one key if the settings give no size. */
extern BfStatus bf_plan_first_layer(const BfSettings *settings, BfShape *shape);

/* The rate that adding keys to this filter must not pass. */
extern double bf_rate_ceiling(BfFilter *filter);

/*
 * In the functions below, `parts` is 1 for a filter built in one place. A greater number says that
 * this is one of at most so many parts of a build. It then takes only its share of each budget, so
 * that the rate holds even if the parts prove too full to be ORed.
 */

/* Appends a layer of the size that the settings ask for: the first, as a rule. */
extern BfStatus bf_open_sized_layer(BfFilter *filter, uint32_t parts);

/*
 * Appends a layer for at least `keys` more keys, or fails with BF_FULL if the filter may not grow.
 */
extern BfStatus bf_open_next_layer(BfFilter *filter, uint32_t parts, uint64_t keys);

/*
 * Adds up to BF_BATCH hashes to the last layer while it has room. Those that found none are left at
 * the start of `hashes`, and their number in `*count`.
 */
extern BfStatus bf_fill_last_layer(BfFilter *filter, uint32_t parts, uint64_t *hashes,
								   size_t *count);

#endif
