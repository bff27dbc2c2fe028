/* The ambuild, ambuildempty and ambuildphasename callbacks. */
#ifndef BF_INDEX_BUILD_H
#define BF_INDEX_BUILD_H

#include "common/compat.h"

#include "access/amapi.h"
#include "nodes/execnodes.h"
#include "utils/rel.h"

extern IndexBuildResult *bf_index_build(Relation table, Relation index, IndexInfo *info);
extern void bf_index_buildempty(Relation index);
extern char *bf_index_buildphasename(int64 phase);

/* The access method has no fixed OID, so its indexes are recognized by a callback. */
static inline bool
bf_is_filter_index(Relation relation)
{
	return relation->rd_indam != NULL && relation->rd_indam->ambuild == bf_index_build;
}

#endif
