/* Whole layers of an index: their sizes and budgets, and moving them between memory and pages. */
#ifndef BF_INDEX_LAYERS_H
#define BF_INDEX_LAYERS_H

#include "index/pages.h"

/* The settings of the value that holds the same layers, but for its key type. */
extern BfSettings bf_index_settings(const BfIndexMeta *meta);

/* The empty layer that comes after those of `meta`. */
extern BfPagedLayer bf_plan_index_layer(const BfIndexMeta *meta);

/* What the pages of a layer with these blocks would reserve together. */
extern uint64 bf_weight_to_reserve(const BfPagedLayer *layer, const uint8 *blocks);

/* For a build. Writes a layer that is not listed yet. */
extern void bf_write_index_layer(Relation index, const BfPagedLayer *layer, const uint8 *blocks);

/* Appends a copy of a listed layer to `filter`. It has every key whose insert has finished. */
extern void bf_copy_index_layer(Relation index, const BfPagedLayer *layer, BfFilter *filter);

#endif
