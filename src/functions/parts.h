/* The parts of a parallel build, on their way from one process to the one that merges them. */
#ifndef BF_FUNCTIONS_PARTS_H
#define BF_FUNCTIONS_PARTS_H

#include "functions/accumulator.h"

#include "nodes/pg_list.h"

typedef struct BfPart
{
	BfFilter filter;
	BfBytes hashes; /* in this machine's byte order */
} BfPart;

extern bytea *bf_accumulator_serialize(BfAccumulator *accum);

/* A worker may send one part at a time in pieces. `*sent` starts as 0. NULL after the last. */
extern bytea *bf_next_piece(bytea *part, size_t *sent);

/*
 * Takes a whole part or a piece. Gives the part, in the current memory context, or NULL while
 * pieces are missing. Those before are kept in `*arrivals`, which starts as NIL, in `context`.
 */
extern BfPart *bf_receive_part(bytea *piece, List **arrivals, MemoryContext context);

extern void bf_accumulator_merge(BfAccumulator *accum, BfPart *part);

/* The most parts that a parallel or partitionwise plan over so many relations has. */
extern uint32 bf_max_parts(int relations);

#endif
