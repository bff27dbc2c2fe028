/* What bf_info reads from a filter's layers. Its other columns are the filter's settings. */
#ifndef BF_CORE_INFO_H
#define BF_CORE_INFO_H

#include "core/filter.h"

/*
 * An empty filter shows the layer that its first key will get, or zeros if that is not known. A
 * sparse layer shows the bits, and about the fill, that it would have if it were dense.
 */
typedef struct BfInfo
{
	uint64_t bits; /* of all layers */
	uint32_t hashes; /* of the first layer */
	size_t bytes;
	double fill;
	double cardinality; /* a whole number; NaN for an intersection, whose bits overstate it */
	double cardinality_bound; /* the same, but for an intersection what its bits suggest */
	double fpr;
} BfInfo;

extern BfInfo bf_filter_info(BfFilter *filter);

#endif
