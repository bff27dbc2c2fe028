/*
 * Remote filters. When a postgres_fdw table is joined to a local one, a filter of the local keys
 * goes to the remote server, which then sends only the rows that may have a match.
 *
 * The planner chooses its plan as usual. A ForeignScan in that plan then gets a Bloom Remote Filter
 * node as its child, which holds a second remote query: the first, with `key <@ $n` added. The keys
 * come from an InitPlan that scans the local table, and that all foreign partitions share.
 *
 * Just before the ForeignScan opens its cursor, the child decides between the two queries. It asks
 * the remote server whether the probe would work there, builds the filter unless it is built, and
 * restarts the ForeignScan with the second query. The plan itself keeps the first, so a scan that
 * is not offered the choice, as in a subplan under EvalPlanQual, is still right.
 *
 * We depend on one internal of postgres_fdw: the fdw_private list of its ForeignScan starts with
 * the SQL and the numbers of the columns that it retrieves.
 */
#ifndef BF_JOIN_REMOTE_H
#define BF_JOIN_REMOTE_H

#include "join/survey.h"

#include "executor/execdesc.h"
#include "nodes/extensible.h"
#include "nodes/pathnodes.h"

extern const CustomScanMethods bf_remote_filter_methods;

/* For set_rel_pathlist_hook. It changes no path and no estimate. */
extern void bf_plan_remote_filters(PlannerInfo *root, RelOptInfo *relation);

/* Once all other filters have their numbers, gives the remote ones their part of the memory. */
extern void bf_count_remote_filters(BfSurvey *survey);

/* For ExecutorStart_hook, once the plan's nodes are initialized. */
extern void bf_attach_remote_filters(QueryDesc *query);

#endif
