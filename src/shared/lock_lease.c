/* The lock belongs to the top transaction, as nextval's does, so no savepoint can take it away. */
#include "shared/lock_lease.h"

#include "access/xact.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "utils/resowner.h"

#define CALLS_BEFORE_LEASE 100

static void
as_top_transaction(void (*action)(Oid, LOCKMODE), Oid table_id, LOCKMODE lock)
{
	ResourceOwner caller = CurrentResourceOwner;

	CurrentResourceOwner = TopTransactionResourceOwner;
	action(table_id, lock);
	CurrentResourceOwner = caller;
}

/* During a commit or an abort, the lock is left to the end of the transaction. */
static void
release_lease(void *argument)
{
	BfLockLease *lease = argument;

	if (IsTransactionState() && lease->transaction == MY_LOCAL_TRANSACTION_ID)
		as_top_transaction(UnlockRelationOid, lease->table_id, lease->lock);
}

bool
bf_holds_lease(const BfLockLease *lease, Oid table_id)
{
	return OidIsValid(table_id) && lease->table_id == table_id &&
		   lease->transaction == MY_LOCAL_TRANSACTION_ID;
}

void
bf_consider_lease(BfLockLease *lease, MemoryContext context, Oid table_id, LOCKMODE lock)
{
	if (OidIsValid(lease->table_id) || ++lease->calls < CALLS_BEFORE_LEASE)
		return;
	as_top_transaction(LockRelationOid, table_id, lock);
	lease->table_id = table_id;
	lease->lock = lock;
	lease->transaction = MY_LOCAL_TRANSACTION_ID;
	lease->release = (MemoryContextCallback){.func = release_lease, .arg = lease};
	MemoryContextRegisterResetCallback(context, &lease->release);
}
