/*
 * The key type that a filter records: a code, followed for an array by its element's type, and for
 * a row by a field count and each field's type. The key type of a Parquet column is a
 * BfParquetColumn. docs/format.md gives the encoding of each.
 */
#ifndef BF_CORE_KEY_TYPE_H
#define BF_CORE_KEY_TYPE_H

#include <stdbool.h>

#include "core/bytes.h"

#define BF_MAX_KEY_TYPE_SIZE 255
#define BF_MAX_KEY_DEPTH 8 /* arrays and rows within each other */

/* These numbers are stored. */
typedef enum BfKeyCode
{
	BF_KEY_NONE = 0,
	BF_KEY_NUMBER = 1,
	BF_KEY_TEXT = 2,
	BF_KEY_CHAR = 3,
	BF_KEY_BYTEA = 4,
	BF_KEY_UUID = 5,
	BF_KEY_REAL = 6,
	BF_KEY_DOUBLE = 7,
	BF_KEY_BOOLEAN = 8,
	BF_KEY_DATE = 9,
	BF_KEY_TIME = 10,
	BF_KEY_TIMETZ = 11,
	BF_KEY_TIMESTAMP = 12,
	BF_KEY_TIMESTAMPTZ = 13,
	BF_KEY_INTERVAL = 14,
	BF_KEY_INET = 15,
	BF_KEY_MACADDR = 16,
	BF_KEY_MACADDR8 = 17,
	BF_KEY_JSONB = 18,
	BF_KEY_ARRAY = 19,
	BF_KEY_ROW = 20,
	BF_KEY_PARQUET = 21, /* never within an array or a row */
} BfKeyCode;

/* Parquet's physical types, with the numbers that its own metadata has. These too are stored. */
typedef enum BfParquetPhysical
{
	BF_PARQUET_INT32 = 1,
	BF_PARQUET_INT64 = 2,
	BF_PARQUET_INT96 = 3,
	BF_PARQUET_FLOAT = 4,
	BF_PARQUET_DOUBLE = 5,
	BF_PARQUET_BYTE_ARRAY = 6,
	BF_PARQUET_FIXED_LEN_BYTE_ARRAY = 7,
	BF_PARQUET_PHYSICAL_END
} BfParquetPhysical;

#define BF_MAX_PARQUET_LENGTH 32 /* the bytes of Arrow's widest decimal */

/* The bytes of a key type whose keys are hashed as Parquet encodes them: see parquet_key.h. */
typedef struct BfParquetColumn
{
	uint8_t marker; /* BF_KEY_PARQUET */
	uint8_t code; /* the scalar key type that keys are given as */
	uint8_t physical;
	uint8_t length; /* of a FIXED_LEN_BYTE_ARRAY, or else 0 */
	uint8_t precision; /* of a DECIMAL, or else 0 */
	uint8_t scale; /* the decimal places of a DECIMAL, or of a time's seconds */
} BfParquetColumn;

/* Returns NULL for any other key type. */
static inline const BfParquetColumn *
bf_parquet_column(const uint8_t *key_type)
{
	return key_type[0] == BF_KEY_PARQUET ? (const BfParquetColumn *) key_type : NULL;
}

static inline bool
bf_is_parquet_key_type(BfBytes key_type)
{
	return key_type.size > 0 && key_type.data[0] == BF_KEY_PARQUET;
}

/* `size` is 0 for a filter that has no key type yet. */
static inline bool
bf_key_type_needs_format_2(const uint8_t *type, size_t size)
{
	return bf_is_parquet_key_type((BfBytes){type, size});
}

/* The key type that a key must match: for a Parquet column, the scalar within its key type. */
static inline const uint8_t *
bf_given_key_type(const uint8_t *key_type)
{
	return key_type + (key_type[0] == BF_KEY_PARQUET);
}

static inline bool
bf_is_bigint_column(const BfParquetColumn *column)
{
	return column->code == BF_KEY_NUMBER && column->physical == BF_PARQUET_INT64 &&
		   column->precision == 0;
}

/*
 * A Parquet column of bigint refuses some keys, and hashes all others as the key type numeric does.
 * This returns numeric for it, and any other key type as it is. Filters can be combined when this
 * gives the same for both.
 */
static inline BfBytes
bf_native_key_type(BfBytes key_type)
{
	return bf_is_parquet_key_type(key_type) && bf_is_bigint_column(bf_parquet_column(key_type.data))
			   ? (BfBytes){bf_given_key_type(key_type.data), 1}
			   : key_type;
}

/* The size of the key type at `type`, or 0 if no well-formed one ends within `limit` bytes. */
extern size_t bf_key_type_size(const uint8_t *type, size_t limit);

/* These three walk over the fields of a well-formed row type. */
static inline int
bf_field_count(const uint8_t *row_type)
{
	return row_type[1];
}

static inline const uint8_t *
bf_first_field_type(const uint8_t *row_type)
{
	return row_type + 2;
}

static inline const uint8_t *
bf_next_field_type(const uint8_t *field_type)
{
	return field_type +
		   (field_type[0] < BF_KEY_ARRAY ? 1 : bf_key_type_size(field_type, BF_MAX_KEY_TYPE_SIZE));
}

/* Room for any name. No byte of a key type adds more to it than "double precision, ". */
typedef char BfKeyTypeName[18 * BF_MAX_KEY_TYPE_SIZE + 1];

extern const char *const bf_scalar_key_names[BF_KEY_ARRAY];
extern const char *const bf_parquet_physical_names[BF_PARQUET_PHYSICAL_END];

/* Writes the name of a well-formed key type, such as "(numeric, text[])", and returns `name`. */
extern const char *bf_name_key_type(const uint8_t *key_type, BfKeyTypeName name);

#endif
