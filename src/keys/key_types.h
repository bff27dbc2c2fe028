/*
 * Which SQL types can be keys, and the key type (core/key_type.h) that a filter records for each.
 */
#ifndef BF_KEYS_KEY_TYPES_H
#define BF_KEYS_KEY_TYPES_H

#include "common/errors.h"

#include "access/htup.h"
#include "access/tupdesc.h"
#include "fmgr.h"

#include "core/filter.h"
#include "core/key_type.h"

/* A SQL type as a key. */
typedef struct BfSqlType
{
	Oid oid; /* never a domain */
	Oid collation;
	BfKeyCode code;
} BfSqlType;

/*
 * Classifies a type, and raises an error if it or its collation cannot be a key. The elements of an
 * array and the fields of a row are checked later, when a key is encoded.
 */
extern BfSqlType bf_sql_type(Oid type, Oid collation);

/* The same, but it returns the code BF_KEY_NONE in place of an error. */
extern BfSqlType bf_try_sql_type(Oid type, Oid collation);

/* The type of an argument of the function being called. */
extern BfSqlType bf_argument_type(FunctionCallInfo fcinfo, int argument);

/*
 * The key type of a filter whose first key is `*value`, in the current memory context. Only
 * anonymous rows need the value; for other types it may be NULL.
 */
extern BfBytes bf_key_type_of(BfSqlType type, const Datum *value);

/* Is it a row or an array of rows? The name of such a key type is not one that SQL can cast to. */
extern bool bf_key_type_has_rows(const uint8 *key_type);

/* The SQL type that stands for a scalar key type, and its input function. */
extern Oid bf_key_code_type(BfKeyCode code);
extern PGFunction bf_key_code_input(BfKeyCode code);

/* The fields of a row, in the current memory context. */
typedef struct BfRow
{
	TupleDesc columns;
	Datum *values;
	bool *nulls;
	const BfSqlType *types; /* optional, to save looking them up for each row */
} BfRow;

/* Splits a composite Datum into its fields. The caller must call ReleaseTupleDesc on `columns`. */
extern BfRow bf_deform_row(Datum value);

#endif
