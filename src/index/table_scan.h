/* The heap scan of an index build. */
#ifndef BF_INDEX_TABLE_SCAN_H
#define BF_INDEX_TABLE_SCAN_H

#include "common/compat.h"

#include "access/tableam.h"
#include "nodes/execnodes.h"

/* Works like table_index_build_scan, in page order, and returns the number of live tuples. */
extern double bf_scan_table_for_keys(Relation table, Relation index, IndexInfo *info,
									 IndexBuildCallback callback, void *state);

#endif
