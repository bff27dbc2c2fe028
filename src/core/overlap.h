/* What two filters have in common: a filter of those keys, or an estimate of their number. */
#ifndef BF_CORE_OVERLAP_H
#define BF_CORE_OVERLAP_H

#include "core/filter.h"

/*
 * Makes `into` pass the hashes that both filters pass. Settings combine as in a union. Both must be
 * one dense layer of one shape, unless either is empty or wholly sparse. The result is marked
 * `is_intersection`, unless both are wholly sparse or one evidently has all keys of the other.
 */
extern BfStatus bf_intersect_with(BfFilter *into, BfFilter *from);

/* Numbers of distinct keys. They are not rounded. */
typedef struct BfOverlap
{
	double in_both;
	double in_either;
} BfOverlap;

/* For the shapes that can be intersected. It is exact if both filters are wholly sparse. */
extern BfStatus bf_estimate_overlap(BfFilter *a, BfFilter *b, BfOverlap *overlap);

#endif
