/* Input and output of the type, for filters that arrive or are kept as text or bytea. */
#ifndef BF_FUNCTIONS_IO_H
#define BF_FUNCTIONS_IO_H

#include "common/compat.h"

#include "fmgr.h"

extern PGDLLEXPORT Datum bf_in(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum bf_out(PG_FUNCTION_ARGS);

/* Does the text start as a filter's does? */
extern bool bf_looks_like_filter(const char *text);

/* A bytea as a detoasted bloomfilter, or an error if its bytes are not one. */
extern Datum bf_validated_bytea(struct varlena *value);

#endif
