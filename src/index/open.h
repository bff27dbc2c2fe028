/*
 * Opens an index for the bf_index_* functions, with the locks and checks that a query of its table
 * would get from the planner and the executor.
 */
#ifndef BF_INDEX_OPEN_H
#define BF_INDEX_OPEN_H

#include "index/key.h"

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

/*
 * An index by name, or by OID if `name` is NULL. A name survives REINDEX CONCURRENTLY. For a bare
 * name, the temporary schema is searched last, unless search_path gives it a place.
 */
typedef struct BfIndexReference
{
	text *name;
	Oid oid;
} BfIndexReference;

/* Defines both SQL entry points of `function`, whose first argument is the index. */
#define BF_INDEX_FUNCTION(symbol, function) \
	PG_FUNCTION_INFO_V1(symbol); \
	Datum symbol(PG_FUNCTION_ARGS) \
	{ \
		return function(fcinfo, (BfIndexReference){.oid = PG_GETARG_OID(0)}); \
	} \
	PG_FUNCTION_INFO_V1(symbol##_by_name); \
	Datum symbol##_by_name(PG_FUNCTION_ARGS) \
	{ \
		return function(fcinfo, (BfIndexReference){.name = PG_GETARG_TEXT_PP(0)}); \
	} \
	extern int no_such_variable

/*
 * If two stamps are equal, then the catalogs, the current role and the locks that are held did not
 * change between them.
 */
typedef struct BfValidityStamp
{
	uint64 invalidations;
	TimestampTz statement;
	LocalTransactionId transaction;
	SubTransactionId subtransaction;
	CommandId command;
	Oid user;
} BfValidityStamp;

typedef enum BfOpenPurpose
{
	BF_OPEN_TO_PROBE, /* the caller will tell which keys the table lacks */
	BF_OPEN_TO_DESCRIBE,
} BfOpenPurpose;

/* The index and its leaves stay locked until the transaction or subtransaction ends. */
typedef struct BfOpenIndex
{
	Oid oid;
	List *leaves; /* OIDs of the indexes with pages: this one, or those of all partitions */
	BfIndexKey *key; /* only for BF_OPEN_TO_PROBE */
	Oid enums[INDEX_MAX_KEYS]; /* likewise: the enum type of each column, or InvalidOid */
	bool has_enums;

	/* How it was found. The last two are NULL if that was by OID. */
	BfValidityStamp stamp;
	text *name;
	char *search_path;
} BfOpenIndex;

/*
 * BF_OPEN_TO_PROBE fails unless the leaves are filters of whole tables, and together hold every key
 * that the active snapshot sees. The result is in the current memory context.
 */
extern BfOpenIndex bf_open_index(BfIndexReference reference, BfOpenPurpose purpose);

/*
 * Can `open` be reused for this reference? The snapshot may have changed all the same, so each leaf
 * still needs bf_check_index_age.
 */
extern bool bf_open_index_is_current(const BfOpenIndex *open, BfIndexReference reference);

#endif
