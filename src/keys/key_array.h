/* Stages the elements of an array of keys, a batch at a time. */
#ifndef BF_KEYS_KEY_ARRAY_H
#define BF_KEYS_KEY_ARRAY_H

#include "keys/hasher.h"

#include "utils/array.h"

typedef struct BfKeyArray
{
	BfSqlType element_type;
	int left; /* the number of elements not yet staged, without NULLs */
	char *next;
	int16 length;
	bool by_value;
	char alignment;
} BfKeyArray;

extern BfKeyArray bf_key_array(ArrayType *array, Oid collation);

/* Returns the next key without consuming it. `left` must be positive. */
extern Datum bf_peek_key(const BfKeyArray *keys);

/* Stages up to BF_BATCH more keys, and returns how many. */
extern size_t bf_stage_next_keys(BfKeyArray *keys, const BfHasher *hasher, uint64_t *staged);

/* An array of `count` false values, with the bounds and the NULLs of `model`. */
extern ArrayType *bf_new_answers(ArrayType *model, int count);

#endif
