/*
 * Automatic join filters. A Bloom Collect node under a join's Hash gathers the inner keys, and
 * Bloom Scans under the join's outer side drop the rows whose keys are not among them.
 *
 * Both ends hash as the join does, so equal keys of any hashable type stay equal. A plan describes
 * each end by a list with the entries below.
 */
#ifndef BF_JOIN_JOIN_FILTER_H
#define BF_JOIN_JOIN_FILTER_H

#include "scan/scan_filter.h"

#include "executor/executor.h"
#include "fmgr.h"
#include "nodes/extensible.h"

#include "common/guc.h"
#include "join/join_bits.h"

enum
{
	BF_JOIN_NUMBER, /* an Integer, by which EXPLAIN matches the two ends */
	BF_JOIN_PARAMETER, /* an Integer: the executor parameter that points to the collector */
	BF_JOIN_KEYS, /* expressions; for a scan, columns */
	BF_JOIN_WIDTHS, /* for each key, its bytes if it is an integer that stands for itself; else 0 */
	BF_JOIN_FUNCTIONS, /* for each key, the OID of its hash function */
	BF_JOIN_COLLATIONS,
	BF_JOIN_STAYS_ON, /* an Integer: true if the scan must test all rows of a group, or none */
	BF_JOIN_CROSSES_GATHER, /* an Integer: true if the scan's workers cannot see the collector */

	/* Only a collector has these. */
	BF_JOIN_HASH_KEYS, /* the Hash's keys, up to the last one that the filter uses */
	BF_JOIN_RUNS_ONCE, /* an Integer: true if the plan counts on the join not being rescanned */
};

extern bool bf_may_take_join_filters(Query *query);
extern void bf_add_join_filters(PlannedStmt *statement, Query *query, int options);
extern void bf_start_with_collectors(ExecutorStart_hook_type start, QueryDesc *query, int flags);

typedef struct BfJoinKey
{
	int width;
	FunctionCallInfo call;
} BfJoinKey;

extern BfJoinKey *bf_join_keys(List *description);

/* Mixes one more key, which is not NULL, into the number that stands for a row. */
static pg_attribute_always_inline uint64
bf_join_key_mix(uint64 mixed, int width, FunctionCallInfo call, Datum value)
{
	mixed *= UINT64CONST(0x9e3779b97f4a7c15);
	if (width > 0)
		return mixed + (width == 8	 ? DatumGetInt64(value)
						: width == 4 ? DatumGetInt32(value)
									 : DatumGetInt16(value));
	call->args[0].value = value;
	return mixed + DatumGetUInt32(FunctionCallInvoke(call));
}

extern const CustomScanMethods bf_collect_methods;

typedef struct BfCollector BfCollector;

/*
 * The filter of the join's present hash table. NULL while there is none: every row must then pass.
 */
extern const BfJoinBits *bf_collected_filter(BfCollector *collector);

extern BfScanFilter *bf_new_join_filter(ScanState *scan, List *description);

/*
 * A filter from above a Gather reaches the workers as a copy in their scan's shared memory, made
 * when they start. For any other filter, of a join or not, these do nothing and the size is 0.
 */
extern Size bf_shared_filter_size(BfScanFilter *filter);
extern Size bf_write_shared_filter(BfScanFilter *filter, void *shared);
extern Size bf_use_shared_filter(BfScanFilter *filter, const void *shared);

#endif
