/*
 * A transfer is a chance to filter: one place in the plan has keys that another must match. This
 * file estimates the key scan that a transfer would need, and picks the other transfers whose
 * filters narrow that scan. key_scans.h then decides which are worth making.
 */
#ifndef BF_JOIN_TRANSFERS_H
#define BF_JOIN_TRANSFERS_H

#include "join/estimates.h"
#include "join/merge_order.h"
#include "join/origins.h"
#include "join/targets.h"

/* The fact that rows at `targets` are of no use unless their keys occur in `origin`. */
typedef struct BfTransfer
{
	BfNode *join;
	BfJoinSide side; /* of the targets */
	List *keys;
	const BfOrigin *origin; /* in scans */
	List *targets;
	List *served; /* those that get a collector's filter in time */
	BfLookup *lookup; /* if the origin is the join's own lookup, which can have a guard */
	bool is_used; /* Has a consumer or a guard come of it? */

	/* Set by bf_rank_transfers. */
	double least_nanoseconds; /* of reading the origin */
	int rank; /* by that cost */
	BfMergeOrder order; /* if some target feeds a merge join */

	struct BfKeyScan *key_scan; /* once it has been estimated */
} BfTransfer;

/* Another transfer whose filter narrows one of a key scan's tables. */
typedef struct BfKeyScanInput
{
	BfTransfer *transfer;
	BfKeySet keys; /* on that table's columns */
	const BfNode *scan;
} BfKeyScanInput;

typedef struct BfKeyScan
{
	BfKeyEstimate estimate; /* with the inputs' effect and cost */
	List *inputs;
	bool is_narrowed; /* by any condition or input */
	bool omits_conditions;
	const BfFilterEnd *producer; /* once it is part of the plan */
} BfKeyScan;

/* Sorts a statement's transfers by the size of their origins. Call this before the two below. */
extern void bf_rank_transfers(BfSurvey *survey, List *transfers);

extern BfKeyScan *bf_estimate_key_scan(BfSurvey *survey, BfTransfer *transfer);

/* Returns the fraction of the target's rows that would pass the transfer's filter. */
extern double bf_selectivity_at(BfSurvey *survey, BfTransfer *transfer, const BfTarget *target);

#endif
