/* The callbacks of the access method, and what they share with the bf_index_* functions. */
#ifndef BF_INDEX_METHOD_H
#define BF_INDEX_METHOD_H

#include "common/compat.h"

#include "access/amapi.h"
#include "catalog/objectaccess.h"
#include "access/tableam.h"
#include "nodes/execnodes.h"
#include "nodes/pathnodes.h"
#include "utils/rel.h"

#define BF_EQUAL_STRATEGY 1

/* options.c */
typedef struct BfIndexOptions
{
	int32 varlena_header;
	double fpr; /* NaN: the default, which bf_index_options fills in */
	double capacity; /* 0: from the table */
} BfIndexOptions;

extern bytea *bf_parse_index_options(Datum options, bool validate);
extern BfIndexOptions bf_index_options(Relation index);

/* build.c */
extern IndexBuildResult *bf_build_index(Relation table, Relation index, IndexInfo *info);
extern void bf_build_empty_index(Relation index);
extern char *bf_build_phase_name(int64 phase);

/* definition.c: for object_access_hook. Refuses an index with a column that cannot be a key. */
extern void bf_check_index_definition(ObjectAccessType access, Oid catalog, Oid object, int column);

/* table_scan.c: like table_index_build_scan. Returns the number of live rows. */
extern double bf_scan_table_for_keys(Relation table, Relation index, IndexInfo *info,
									 IndexBuildCallback visit, void *state);

/* scan.c */
extern IndexScanDesc bf_begin_index_scan(Relation index, int key_count, int order_count);
extern void bf_restart_index_scan(IndexScanDesc scan, ScanKey keys, int key_count, ScanKey orders,
								  int order_count);
extern int64 bf_get_index_bitmap(IndexScanDesc scan, TIDBitmap *bitmap);
extern void bf_end_index_scan(IndexScanDesc scan);

/* Lists on several columns multiply. Past this many probes, one is all but sure to pass. */
#define BF_MAX_PROBES 1e7

/*
 * False if no row meets all these conditions. True, without a probe, if their keys times the layers
 * exceed `max_probes`. One key is always probed.
 */
extern bool bf_index_may_match(Relation index, const ScanKeyData *conditions, int count,
							   double max_probes);

/* The same for a running query: it counts as a scan of the index, under this snapshot. */
extern bool bf_must_read_table(Relation index, Snapshot snapshot, const ScanKeyData *conditions,
							   int count, double max_probes);

/* cost.c */
extern void bf_estimate_index_cost(PlannerInfo *root, IndexPath *path, double loop_count,
								   Cost *startup_cost, Cost *total_cost, Selectivity *selectivity,
								   double *correlation, double *pages);

static inline bool
bf_is_filter_index(Relation relation)
{
	return relation->rd_indam != NULL && relation->rd_indam->ambuild == bf_build_index;
}

#endif
