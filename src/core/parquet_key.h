/*
 * Keys as Parquet encodes them. A host first encodes a key in the usual way, by the column's
 * `code`, and then converts that encoding here. So the server and the clients share one conversion.
 */
#ifndef BF_CORE_PARQUET_KEY_H
#define BF_CORE_PARQUET_KEY_H

#include "core/key_type.h"

/* Why the filter of a Parquet column cannot answer for a key. */
typedef enum BfParquetKeyFault
{
	BF_PARQUET_KEY_OK,
	BF_PARQUET_KEY_NAN, /* the column may hold any of millions of bit patterns for it */
	BF_PARQUET_KEY_INFINITE, /* a date or timestamp, which each writer stores in its own way */
	BF_PARQUET_KEY_TOO_FINE, /* it has digits beyond the column's scale, which a writer rounds */
	BF_PARQUET_KEY_LIKE_DECIMAL, /* the column was declared an integer, but may be a DECIMAL */
	BF_PARQUET_KEY_LIKE_UNSIGNED, /* the column was declared a bigint, but may be unsigned */
} BfParquetKeyFault;

/*
 * Replaces `*encoding` by Parquet's, which is written to `room`. The two may be the same memory.
 * `has_point` says whether a number was given with decimal places, even if they were all zero.
 *
 * A key outside the column's range keeps its usual encoding. No row of the file can have it, so any
 * hash gives a sound answer, and this one lets the key be added and then found.
 */
extern BfParquetKeyFault bf_convert_to_parquet(const BfParquetColumn *column, bool has_point,
											   BfBytes *encoding,
											   uint8_t room[BF_MAX_PARQUET_LENGTH]);

/* What went wrong, as a clause that follows the key: "is NaN, for which ...". */
extern const char *bf_parquet_key_problem(BfParquetKeyFault fault);

#endif
