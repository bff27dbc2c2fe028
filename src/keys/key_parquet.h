/* The key types of Parquet columns: how SQL names one, and how a key is encoded for one. */
#ifndef BF_KEYS_KEY_PARQUET_H
#define BF_KEYS_KEY_PARQUET_H

#include "keys/key_primitives.h"
#include "keys/key_types.h"

/*
 * Returns the key type, in the current memory context, of a column that has the SQL type
 * `type_name` and the physical type `physical_name`, which may be NULL. It is an error if the two
 * leave any doubt about the column's bytes, since a wrong guess would lose keys.
 */
extern BfBytes bf_parquet_key_type(const char *type_name, const char *physical_name);

/*
 * Converts the usual encoding of `value` to that of the column, or raises an error if the column's
 * filter cannot answer for it. `type` is the type of `value`.
 */
extern BfBytes bf_encode_for_parquet(const BfParquetColumn *column, Oid type, Datum value,
									 BfBytes encoding, BfScratch *scratch);

#endif
