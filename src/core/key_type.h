/*
 * The key type that a filter records: a code, followed for an array by its element's type, and for
 * a row by a field count and each field's type. docs/format.md gives the encoding of each.
 */
#ifndef BF_CORE_KEY_TYPE_H
#define BF_CORE_KEY_TYPE_H

#include <stddef.h>
#include <stdint.h>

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
} BfKeyCode;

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

/* Writes the name of a well-formed key type, such as "(numeric, text[])", and returns `name`. */
extern const char *bf_name_key_type(const uint8_t *key_type, BfKeyTypeName name);

#endif
