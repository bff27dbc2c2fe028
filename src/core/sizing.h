/*
 * The sizes and error budgets of layers. A layer's budget is the false-positive rate that it may
 * reach. In a filter that grows, the first layer may use 80% of the target rate, and each later one
 * a quarter of what the layers before it have left.
 */
#ifndef BF_CORE_SIZING_H
#define BF_CORE_SIZING_H

#include "core/filter.h"

/* The rate that a filter's first layer may reach. */
extern double bf_first_layer_budget(const BfSettings *settings);

/* The rate that a later layer may reach, when those before it have left `unspent`. */
extern double bf_later_layer_budget(double fpr, double unspent);

/* The keys to size a later layer for, when those before it hold `held`. */
extern uint64_t bf_later_layer_room(double held);

/* The shape of the first layer; for one key if the settings give no size. */
extern BfStatus bf_plan_first_layer(const BfSettings *settings, BfShape *shape);

/* Frees all layers. If a union left a size that no first layer can have, that is dropped too. */
extern void bf_make_empty(BfFilter *filter);

#endif
