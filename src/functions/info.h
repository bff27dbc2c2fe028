/* Describes a filter datum, and measures its bits once for the whole query. */
#ifndef BF_FUNCTIONS_INFO_H
#define BF_FUNCTIONS_INFO_H

#include "functions/filter_store.h"

/* The columns of bf_info, with which those of bf_shared_info start. */
enum
{
	BF_INFO_KIND,
	BF_INFO_KEY_TYPE,
	BF_INFO_CAPACITY,
	BF_INFO_TARGET_FPR,
	BF_INFO_ON_FULL,
	BF_INFO_KEYED,
	BF_INFO_LAYERS,
	BF_INFO_BITS,
	BF_INFO_HASHES,
	BF_INFO_BYTES,
	BF_INFO_FILL,
	BF_INFO_CARDINALITY,
	BF_INFO_FPR,
	BF_INFO_COLUMNS
};

typedef struct BfDescription
{
	BfSettings settings; /* valid while the datum is, until the store is used again */
	uint32 layer_count;
	BfInfo info;
} BfDescription;

extern BfDescription bf_describe(BfStoreUser *user, Datum datum);

/* Sets the first BF_INFO_COLUMNS of a row. If `info.bits` is 0, both bits and hashes are NULL. */
extern void bf_fill_info_columns(const BfDescription *filter, Datum *values, bool *nulls);

#endif
