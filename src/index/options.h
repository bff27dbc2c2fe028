/* The reloptions of an index. They take effect when it is built. */
#ifndef BF_INDEX_OPTIONS_H
#define BF_INDEX_OPTIONS_H

#include "common/compat.h"

#include "utils/rel.h"

typedef struct BfIndexOptions
{
	int32 varlena_header;
	double fpr; /* NaN if omitted; bf_index_options fills in the default */
	double capacity; /* 0 if omitted */
	int pages_per_range; /* 0 for one filter of the whole table */
} BfIndexOptions;

/* The amoptions callback. */
extern bytea *bf_parse_index_options(Datum options, bool validate);

/* The options for a build of this index, with the defaults filled in. */
extern BfIndexOptions bf_index_options(Relation index);

#endif
