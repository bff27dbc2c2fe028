/* ambuild and ambuildempty for a range index. */
#ifndef BF_INDEX_RANGE_BUILD_H
#define BF_INDEX_RANGE_BUILD_H

#include "index/options.h"

#include "access/genam.h"
#include "nodes/execnodes.h"

extern IndexBuildResult *bf_build_range_index(Relation table, Relation index, IndexInfo *info,
											  BfIndexOptions options);
extern void bf_build_empty_range_index(Relation index, BfIndexOptions options);

#endif
