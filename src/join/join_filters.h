/* Adds join filters and batched conditions to a finished plan. See README.md. */
#ifndef BF_JOIN_JOIN_FILTERS_H
#define BF_JOIN_JOIN_FILTERS_H

#include "postgres.h"

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

/*
 * For planner_hook. `options` are the cursor options. If `explains`, the plan also gets a note for
 * each join that has no filter.
 */
extern void bf_add_join_filters(PlannedStmt *statement, const Query *query, int options,
								bool explains);

#endif
