/* Union and intersection. */
#ifndef BF_CORE_UNITE_H
#define BF_CORE_UNITE_H

#include "core/filter.h"

/*
 * Makes `into` hold the keys of `from` too, whatever rate results, under the stricter settings of
 * the two. Those of an empty filter count, unless it is blank. `into` may then borrow the layers
 * and settings of `from`. After a BF_UNLIKE status it is unchanged.
 */
extern BfStatus bf_unite(BfFilter *into, BfFilter *from);

/* The rate that a union may reach unless the caller allows more. */
extern double bf_default_max_fpr(const BfSettings *settings);

/* Leaves in `into` the bits that `from` has too. Settings combine as in a union. */
extern BfStatus bf_intersect_with(BfFilter *into, BfFilter *from);

#endif
