/* Finds the segment for an insertion, and adds segments as the table grows or its filters fill. */
#ifndef BF_INDEX_RANGE_GROWTH_H
#define BF_INDEX_RANGE_GROWTH_H

#include "index/range/directory.h"

/* Keys that are about to be added for the tuples of one range. */
typedef struct BfInsertion
{
	Relation table;
	ItemPointer tid; /* of the first tuple */
	uint32 range;
	size_t tuples;
	size_t keys;
} BfInsertion;

/* The newest segment that covers the range. If there is none, this adds one. */
extern BfSegment bf_segment_for(Relation index, const BfInsertion *insertion);

/*
 * If the keys would overload the range's filter in `segment`, this replaces `segment` by a newer
 * one, which it adds if need be, and returns true. It reads the whole segment to find out.
 */
extern bool bf_replace_if_overloaded(Relation index, const BfInsertion *insertion,
									 BfSegment *segment);

#endif
