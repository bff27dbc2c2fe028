/*
 * Bloom Keys: makes a filter by scanning a table for its keys alone.
 *
 * It is an InitPlan of the whole statement, and returns the filter as one bytea when a Gather needs
 * it for its workers. Consumers in the same process ask it directly. Its `custom_plans` are Bloom
 * Scans, one for each partition, and `custom_private` has a packed BfFilterEnd for each.
 */
#ifndef BF_JOIN_KEY_SCAN_NODE_H
#define BF_JOIN_KEY_SCAN_NODE_H

#include "common/custom_node.h"

extern const CustomScanMethods bf_key_scan_methods;

#endif
