/* Bloom Filter: drops those rows of its outer plan whose keys cannot match. */
#ifndef BF_JOIN_ROW_FILTER_NODE_H
#define BF_JOIN_ROW_FILTER_NODE_H

#include "common/custom_node.h"

extern const CustomScanMethods bf_row_filter_methods;

#endif
