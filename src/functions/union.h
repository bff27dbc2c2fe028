/* The steps of bf_union_agg that follow its partial states. */
#ifndef BF_FUNCTIONS_UNION_H
#define BF_FUNCTIONS_UNION_H

#include "functions/parts.h"

/* Fails unless the part has the union's max_fpr. */
extern void bf_merge_union_part(BfUnion *all, BfPart *part);

/* The filter so far, in the current memory context; or an error if it passes max_fpr. */
extern Datum bf_union_result(BfUnion *all);

#endif
