/* aminsert for a range index. */
#ifndef BF_INDEX_RANGE_INSERT_H
#define BF_INDEX_RANGE_INSERT_H

#include "common/compat.h"

#include "nodes/execnodes.h"
#include "utils/rel.h"

/* When this returns, the tuple's keys are in the index's pages and in the WAL. */
extern void bf_insert_into_range_index(Relation index, Datum *values, bool *nulls, ItemPointer tid,
									   Relation table, IndexInfo *info);

#endif
