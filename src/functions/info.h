/* Describes a filter datum, and measures its bits once for the whole query. */
#ifndef BF_FUNCTIONS_INFO_H
#define BF_FUNCTIONS_INFO_H

#include "functions/filter_store.h"

typedef struct BfDescription
{
	BfSettings settings; /* valid while the datum is, until the store is used again */
	uint32 layer_count;
	BfInfo info;
} BfDescription;

extern BfDescription bf_describe(BfStoreUser *user, Datum datum);

#endif
