/* Whether this role, in this session and with this snapshot, may be answered from an index. */
#ifndef BF_INDEX_CHECKS_H
#define BF_INDEX_CHECKS_H

#include "common/compat.h"

#include "utils/rel.h"
#include "utils/snapmgr.h"

static inline Snapshot
bf_caller_snapshot(void)
{
	return ActiveSnapshotSet() ? GetActiveSnapshot() : GetTransactionSnapshot();
}

/* Requires SELECT on the key's columns, and that no row-level security applies. */
extern void bf_check_index_privileges(Relation table, Relation index);

/* Does the role have the privileges of pg_stat_scan_tables, as pg_monitor does? */
extern bool bf_may_monitor(void);

extern void bf_check_table_readable(Relation table);

/* Fails if the caller's snapshot may see rows that were gone when the index was built. */
extern void bf_check_index_age(Relation index);

/*
 * Is this a standby, and the index or its latest build newer than the snapshot? The primary leaves
 * out rows that none of its own snapshots can see, and does not wait for those of a standby.
 */
extern bool bf_replayed_after(Relation index, Snapshot snapshot);

#endif
