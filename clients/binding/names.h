/* From the name of a SQL type to a key type, with no catalog to ask. */
#ifndef BF_BINDING_NAMES_H
#define BF_BINDING_NAMES_H

#include "core/filter.h"
#include "core/key_type.h"

typedef struct BfKeyType
{
	size_t size;
	uint8_t codes[BF_MAX_KEY_TYPE_SIZE];
} BfKeyType;

static inline BfBytes
bf_key_type_bytes(const BfKeyType *key_type)
{
	return (BfBytes){key_type->codes, key_type->size};
}

/* Reads a scalar or a row: "bigint", "(uuid, varchar(20))". */
extern bool bf_parse_key_type(BfBytes name, BfKeyType *key_type);

#endif
