/* Reads and checks a call's arguments. Each error names the argument and its value. */
#ifndef BF_FUNCTIONS_SETTINGS_H
#define BF_FUNCTIONS_SETTINGS_H

#include "common/compat.h"

#include "fmgr.h"

#include "core/filter.h"

/* `range` completes "<name> must be". */
extern void bf_require(bool holds, const char *name, double value, const char *range,
					   const char *hint);

/* A count of keys, rounded up. */
extern uint64 bf_capacity_argument(const char *name, double capacity);
extern double bf_fpr_argument(double fpr);

/* The key type that a regtype argument names, in the current memory context. */
extern BfBytes bf_key_type_argument(Oid type);

/*
 * Default settings, changed by the call's arguments from position `first` on that are not NULL.
 * Those are bf_create's, in its order, and may stop early.
 */
extern BfSettings bf_settings_from_arguments(FunctionCallInfo fcinfo, int first,
											 const char *capacity_name);

/* Fails if a filter with these settings would be too large for its first key. */
extern BfShape bf_first_shape(const BfSettings *settings);

/* The result of a call that returns its first argument unchanged, even if that is NULL. */
static inline Datum
bf_first_argument(FunctionCallInfo fcinfo)
{
	fcinfo->isnull = PG_ARGISNULL(0);
	return PG_GETARG_DATUM(0);
}

#endif
