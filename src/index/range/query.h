/* Turns scan keys into a condition on the hashes that a range must have. */
#ifndef BF_INDEX_RANGE_QUERY_H
#define BF_INDEX_RANGE_QUERY_H

#include "index/range/columns.h"

#include "access/skey.h"

/*
 * An AND or an OR of hashes and of further queries. An OR of nothing matches no range. A NULL
 * pointer stands for a condition that the filters cannot test, and so matches every range.
 */
typedef struct BfRangeQuery
{
	bool is_and;
	BfHashList list;
	List *children;
} BfRangeQuery;

/* The AND of the scan keys, in the current memory context. */
extern BfRangeQuery *bf_range_query(const BfRangeColumns *columns, const ScanKeyData *keys,
									int count);

/* The hashes in a query, at any depth. */
extern double bf_count_query_hashes(const BfRangeQuery *query);

#endif
