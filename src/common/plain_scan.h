/*
 * Finds out whether a table's rows are really in its heap. Another extension may keep them
 * elsewhere, compressed or on other servers, and leave a heap that is empty or holds only some. It
 * then replaces the table's paths in set_rel_pathlist_hook, or the plan in planner_hook, before or
 * after our own hooks run. So we plan a SELECT of the table, with all hooks, and see
 * whether the finished plan is a SeqScan.
 */
#ifndef BF_COMMON_PLAIN_SCAN_H
#define BF_COMMON_PLAIN_SCAN_H

#include "postgres.h"

/*
 * Is a SELECT of the whole table planned as a bare Seq Scan of it, or of its partitions? Tables
 * that inherit from it are left out. Call this before reading a heap directly.
 *
 * The caller must hold a lock on the table, and may be in the planner. No privilege is checked.
 * Like any planning, the first call locks the table's indexes and partitions. Later calls cost a
 * hash lookup.
 */
extern bool bf_plain_scan_finds_rows(Oid table_id);

#endif
