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
} BfIndexOptions;

/* The amoptions callback. */
extern bytea *bf_parse_index_options(Datum options, bool validate);

extern BfIndexOptions bf_index_options(Relation index);

#endif
