/*
 * A call locks the filter's table and unlocks it again, which is a fifth of the time of an add and
 * a third of that of a probe. So a call site that is used for many rows keeps the lock between its
 * calls, until its statement ends. PL/pgSQL keeps a call site until the transaction ends.
 */
#ifndef BF_SHARED_LOCK_LEASE_H
#define BF_SHARED_LOCK_LEASE_H

#include "common/compat.h"

#include "storage/lockdefs.h"

/* Starts as zeros. */
typedef struct BfLockLease
{
	int calls;
	Oid table_id; /* InvalidOid until the lock is taken */
	LOCKMODE lock;
	LocalTransactionId transaction;
	MemoryContextCallback release;
} BfLockLease;

extern bool bf_holds_lease(const BfLockLease *lease, Oid table_id);

/* Counts a call that has locked the table itself. The lease must lie in `context`. */
extern void bf_consider_lease(BfLockLease *lease, MemoryContext context, Oid table_id,
							  LOCKMODE lock);

#endif
