/*
 * Has cached statements replanned when a change of setting would give them another plan.
 *
 * ResetPlanCache would discard every cached plan and query tree of the session. That is too much
 * for a SET LOCAL in each transaction, or for a function with a SET clause. So only the plans that
 * could get filters are marked, with a dependency on a function that does not exist, and
 * we announce a change of that function within this process.
 */
#ifndef BF_JOIN_REPLANNING_H
#define BF_JOIN_REPLANNING_H

#include "postgres.h"

#include "nodes/plannodes.h"

/* For planner_hook, whatever the setting. */
extern void bf_mark_for_replanning(PlannedStmt *statement);

/* The assign hook of bloomfilter.join_filters. */
extern void bf_replan_for_mode(int mode, void *extra);

/* Is this transaction SERIALIZABLE, or will the next be unless it says otherwise? */
extern bool bf_may_be_serializable(void);

/* Notes that the planner was offered a costed path, which SERIALIZABLE does not allow. */
extern void bf_note_costed_path(void);

/* Call this after each utility statement, since that may have set the isolation level. */
extern void bf_replan_if_serializable(void);

#endif
