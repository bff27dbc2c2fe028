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

/* Would this many further keys overload a range's filter? This reads the whole segment. */
extern bool bf_would_overload(Relation index, const BfSegment *segment, uint32 range, double keys);

/* A segment for the range that is newer than `full`. If there is none, this adds one. */
extern BfSegment bf_overflow_segment_for(Relation index, const BfInsertion *insertion,
										 const BfSegment *full);

#endif
