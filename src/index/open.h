/*
 * Opens an index for the bf_index_* functions, with the locks and checks that a query of its table
 * would get from the planner and the executor.
 */
#ifndef BF_INDEX_OPEN_H
#define BF_INDEX_OPEN_H

#include "type/compat.h"

#include "nodes/pg_list.h"
#include "utils/rel.h"
#include "utils/snapshot.h"

/* An index by name, or by OID if `name` is NULL. A name survives REINDEX CONCURRENTLY. */
typedef struct BfIndexReference
{
	text *name;
	Oid oid;
} BfIndexReference;

/* All of these stay locked until the transaction or subtransaction ends. */
typedef struct BfOpenIndex
{
	Oid oid;
	List *leaves; /* OIDs of the indexes with pages: this one, or those of all partitions */
} BfOpenIndex;

/* Fails unless the leaves together hold every key that the active snapshot sees in the table. */
extern BfOpenIndex bf_open_index(BfIndexReference reference);

/* The part of those checks that depends on the snapshot, for a leaf. */
extern void bf_check_index_age(Relation index);

/* The rest stays true while this stays the same. */
typedef struct BfOpenEpoch
{
	uint64 invalidations;
	LocalTransactionId transaction;
	SubTransactionId subtransaction;
	CommandId command;
	Oid user;
} BfOpenEpoch;

extern BfOpenEpoch bf_open_epoch(void);

/*
 * Is this a standby, and the index or its latest build newer than the snapshot? The primary leaves
 * out rows that none of its own snapshots can see, and does not wait for those of a standby.
 */
extern bool bf_replayed_after(Relation index, Snapshot snapshot);

#endif
