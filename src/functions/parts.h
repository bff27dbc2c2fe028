/* Partial states of bf_agg and bf_union_agg, on their way to the process that combines them. */
#ifndef BF_FUNCTIONS_PARTS_H
#define BF_FUNCTIONS_PARTS_H

#include "functions/accumulator.h"

#include "nodes/pg_list.h"

#include "core/unite.h"

typedef struct BfPart
{
	BfFilter filter;
	BfBytes hashes; /* little-endian */
	BfUnionLimit union_limit; /* zeros for a part of bf_agg */
} BfPart;

/* Writes a builder's filter and waiting hashes, after `header_size` bytes for the caller. */
extern bytea *bf_serialize_builder(BfBuilder *builder, size_t header_size);

extern bytea *bf_serialize_part(BfBuilder *builder, BfUnionLimit union_limit);
extern bytea *bf_accumulator_serialize(BfAccumulator *accum);

/*
 * Returns the next piece of a serialized part, or NULL after the last. `*sent` starts as 0. A
 * worker must send all pieces of one part before any of its next.
 */
extern bytea *bf_next_piece(bytea *part, size_t *sent);

/*
 * Takes a whole part or a piece. Returns the part, in the current memory context, or NULL while
 * pieces are missing. Earlier pieces are kept in `context` and listed in `*arrivals`, at first NIL.
 */
extern BfPart *bf_receive_part(bytea *piece, List **arrivals, MemoryContext context);

/* Fails unless the part was built with the accumulator's settings. */
extern void bf_accumulator_merge(BfAccumulator *accum, BfPart *part);

/* The second half of a merge, after the part's filter. */
extern void bf_merge_part_hashes(BfBuilder *builder, const BfPart *part);

/* The most parts that a parallel or partitionwise plan over so many relations has. */
extern uint32 bf_max_parts(int relations);

#endif
