/*
 * What it really takes to fetch a table's rows through an index, for the keys of a smaller table.
 *
 * Unless the whole table is in the index's order, the planner charges a page for each row. But rows
 * with one key are often written together, as the lines of an order or the events of a second are,
 * and their lookups then take a fraction of that. No statistic shows this, so we ask the index.
 */
#ifndef BF_JOIN_LOOKUP_COSTS_H
#define BF_JOIN_LOOKUP_COSTS_H

#include "postgres.h"

#include "nodes/pathnodes.h"

/*
 * Has the table an index path, parameterized by `source`, in which `lookups` scans should fetch
 * `rows` rows in all within `nanoseconds`?
 */
extern bool bf_lookups_take_less(double nanoseconds, const RelOptInfo *table,
								 const RelOptInfo *source, double lookups, double rows);

#endif
