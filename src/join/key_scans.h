/*
 * Plans filters that Bloom Keys makes by scanning a table: for guards, and for targets that no hash
 * table can serve in time.
 */
#ifndef BF_JOIN_KEY_SCANS_H
#define BF_JOIN_KEY_SCANS_H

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

	/* For bf_plan_key_scans. */
	double least_nanoseconds; /* of reading the origin */
	int rank; /* by that cost */
	BfMergeOrder order; /* if some target feeds a merge join */
	struct BfKeyScan *key_scan; /* once it has been estimated */
} BfTransfer;

/* Decides for each transfer of the statement whether it gets a key scan, and adds its consumers. */
extern void bf_plan_key_scans(BfSurvey *survey, List *transfers);

/* Can a key scan read this table without revealing rows that are hidden from the user? */
extern bool bf_may_scan_for_keys(const BfSurvey *survey, const BfNode *scan);

#endif
