/*
 * Bloom Materialize: keeps rows with computed filters for rescans, and hands them out uncopied.
 *
 * The server's Materialize reads a row back from disk once it exceeds work_mem, and a CTE Scan
 * always copies it. In a loop, either would handle a whole filter for each probe.
 */
#ifndef BF_SCAN_MATERIALIZE_NODE_H
#define BF_SCAN_MATERIALIZE_NODE_H

#include "type/compat.h"

#include "nodes/extensible.h"

/* More rows than this are not a few filters: they get no such node, or only work_mem. */
#define BF_FEW_FILTERS 1000

extern const CustomScanMethods bf_materialize_methods;

#endif
