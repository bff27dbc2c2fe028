/* Makes a commit wait until the adds of its transaction are durable. */
#ifndef BF_SHARED_COMMIT_H
#define BF_SHARED_COMMIT_H

#include "common/compat.h"

#include "access/xlogdefs.h"

/* Makes this transaction's commit wait for the WAL up to `lsn`, whichever backend wrote it. */
extern void bf_rely_on_wal(XLogRecPtr lsn);

#endif
