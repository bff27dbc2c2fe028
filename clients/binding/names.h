/* Key types and on_full values as SQL names them. */
#ifndef BF_BINDING_NAMES_H
#define BF_BINDING_NAMES_H

#include "core/filter.h"
#include "core/key_type.h"

typedef struct BfKeyType
{
	size_t size;
	uint8_t codes[BF_MAX_KEY_TYPE_SIZE];
} BfKeyType;

/* Each byte of a key type gives at most "double precision, ". */
typedef char BfKeyTypeName[18 * BF_MAX_KEY_TYPE_SIZE + 1];

extern const char *const bf_on_full_names[];

/* The name that bf_info gives. Returns `name`. */
extern const char *bf_name_key_type(const uint8_t *key_type, BfKeyTypeName name);

/* Reads such a name, or that of a SQL type of the same class: "bigint", "(uuid, varchar(20))". */
extern bool bf_parse_key_type(BfBytes name, BfKeyType *key_type);

#endif
