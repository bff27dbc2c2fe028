/*
 * The server waits for WAL at commit only if the transaction has an XID and has written WAL. An add
 * has no XID, and one that finds its key present writes nothing, though the bits that it found may
 * be another backend's and not yet flushed. So we wait ourselves, as synchronous_commit says. That
 * spares a commit record and an XID for every add.
 */
#include "shared/commit.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "replication/syncrep.h"

static XLogRecPtr relied_on = InvalidXLogRecPtr;

static void
wait_for_wal(XLogRecPtr lsn)
{
	/* A standby reports promptly that it has applied WAL only when it meets a commit record. */
	if (synchronous_commit == SYNCHRONOUS_COMMIT_REMOTE_APPLY)
		(void) GetTopTransactionId();

	if (TransactionIdIsValid(GetTopTransactionIdIfAny()))
	{
		/* There will be a commit record. RecordTransactionCommit waits for it if this is set. */
		XactLastRecEnd = Max(XactLastRecEnd, lsn);
		return;
	}
	HOLD_INTERRUPTS();
	XLogFlush(lsn);
	SyncRepWaitForLSN(lsn, false);
	RESUME_INTERRUPTS();
}

/* PREPARE TRANSACTION needs no help: it always flushes a record of its own. */
static void
end_transaction(XactEvent event, void *argument)
{
	XLogRecPtr lsn = relied_on;

	relied_on = InvalidXLogRecPtr;
	if (event == XACT_EVENT_PRE_COMMIT && lsn != InvalidXLogRecPtr &&
		synchronous_commit != SYNCHRONOUS_COMMIT_OFF)
		wait_for_wal(lsn);
}

void
bf_rely_on_wal(XLogRecPtr lsn)
{
	static bool registered = false;

	if (!registered)
	{
		RegisterXactCallback(end_transaction, NULL);
		registered = true;
	}
	relied_on = Max(relied_on, lsn);
}
