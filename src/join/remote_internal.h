/* What the parts of remote filters share. remote.h has the overview. */
#ifndef BF_JOIN_REMOTE_INTERNAL_H
#define BF_JOIN_REMOTE_INTERNAL_H

#include "join/remote.h"

#include "nodes/execnodes.h"
#include "optimizer/optimizer.h"

#include "common/guc.h"

/* The custom_private list of a Bloom Remote Filter. */
enum
{
	BF_REMOTE_FDW_PRIVATE, /* the ForeignScan's fdw_private, with the probe in its SQL */
	BF_REMOTE_POSITION, /* an Integer: where the filter goes among that query's parameters */
	BF_REMOTE_FILTER_TYPE, /* a list of one OID */
	BF_REMOTE_CHECK_SQL, /* a String; see bf_remote_check_sql */
	BF_REMOTE_KEY_PLAN, /* an Integer: the plan_id of the InitPlan that returns the keys */
	BF_REMOTE_PARAMETER, /* an Integer: the executor parameter that points to the shared state */
	BF_REMOTE_ROWS, /* a Float: the rows of the foreign scan, or BF_ROWS_UNKNOWN */
	BF_REMOTE_FILTER_COUNT, /* an Integer: the statement's filters, which share its memory */
};

/* Autovacuum analyzes no foreign table, so many have no statistics. We then ask the server. */
#define BF_ROWS_UNKNOWN (-1.0)

/*
 * Nobody can tell beforehand how many remote rows a filter will drop, and a scan cannot change its
 * query halfway. So we spend on a filter only a small fraction of what it costs to fetch all rows.
 * If every row passes, that and the remote server's probes together stay below a tenth.
 *
 * The costs are in the planner's units, in which a tuple stands for about 25 ns. The planner's own
 * cost of a fetched row is some twenty times too low, so it is not used.
 */
static inline Cost
bf_remote_allowance(double rows)
{
	const double max_overhead_fraction = 0.06;
	const Cost fetched_row_cost = 32 * cpu_tuple_cost;

	return max_overhead_fraction * rows * fetched_row_cost;
}

#define BF_REMOTE_CHECK_COST (70000 * cpu_tuple_cost) /* to ask one server about one table */
#define BF_REMOTE_BUILD_COST (2 * cpu_tuple_cost) /* to add one key */
#define BF_REMOTE_SEND_COST (0.4 * cpu_tuple_cost) /* to send one key's bits to one server */

static inline bool
bf_remote_filters_are_on(void)
{
	return bf_enable_scan &&
		   (bf_join_filters == BF_JOIN_FILTERS_ON || bf_join_filters == BF_JOIN_FILTERS_FORCE);
}

static inline bool
bf_remote_can_afford(Cost cost, Cost allowance)
{
	return cost <= allowance || bf_join_filters == BF_JOIN_FILTERS_FORCE;
}

/* remote_keys.c */

/* A scan of a local table. Foreign rows whose `column` is not among its keys cannot be needed. */
typedef struct BfRemoteKeyScan
{
	Var *column;
	PlannerInfo *root;
	Path *path;
} BfRemoteKeyScan;

/*
 * Plans the most selective key scan for `relation` that costs at most `allowance`, or returns NULL.
 * `user` is the role as which the foreign table is read, with InvalidOid for the current one.
 */
extern BfRemoteKeyScan *bf_plan_remote_key_scan(PlannerInfo *root, RelOptInfo *relation, Oid user,
												Cost allowance);

/* remote_check.c */

/* Could a remote column be probed that is declared here with this type? */
extern bool bf_is_remote_key_type(Oid type);

/*
 * A query for the remote server. It returns the table's estimated number of rows if `column` can
 * be probed there with the <@ operator of `schema`, and otherwise no row.
 */
extern char *bf_remote_check_sql(Oid table, const Var *column, Oid schema);

/* Runs that query on the scan's connection. False if it returns no row. */
extern bool bf_run_remote_check(ForeignScanState *scan, char *sql, double *rows);

/* What a recent check said of the table's rows, which is 0 if it failed; else BF_ROWS_UNKNOWN. */
extern double bf_recent_remote_rows(Oid table);

#endif
