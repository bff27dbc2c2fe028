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

	/* A union's layers stand side by side when they are too full to merge, even under "error". */
	bool is_union;
} BfQuota;

/* For a filter that has the whole rate to itself. */
#define BF_NO_QUOTA ((BfQuota){0})

/* Appends a layer of the size that the settings ask for: the first, as a rule. */
extern BfStatus bf_open_sized_layer(BfFilter *filter, BfQuota quota);

/*
 * Sets the shape and the sure room of a layer for at least `keys` more keys, or fails with BF_FULL
 * if the filter may not grow.
 */
extern BfStatus bf_plan_next_layer(BfFilter *filter, BfQuota quota, uint64_t keys,
								   BfLayer *planned);

/* Appends a dense layer as planned. */
extern BfStatus bf_open_planned_layer(BfFilter *filter, const BfLayer *planned);

/*
 * May the layer after the dense ones be sparse, with this shape and so many hashes? It must be at
 * most half as large that way, and stay within its budget if it is made dense.
 */
extern bool bf_may_be_sparse(BfFilter *filter, BfQuota quota, BfShape shape, size_t hash_count);

/* Makes the filter's sparse layer dense, to take more keys. */
extern BfStatus bf_open_sparse_layer(BfFilter *filter, BfQuota quota);

/*
 * Adds up to BF_BATCH hashes to the last layer while it has room. Those that found none are left at
 * the start of `hashes`, and their number in `*count`. A sparse layer has no room in this sense, so
 * it leaves all the hashes that no earlier layer passes.
 */
extern BfStatus bf_fill_last_layer(BfFilter *filter, BfQuota quota, uint64_t *hashes,
								   size_t *count);

#endif
