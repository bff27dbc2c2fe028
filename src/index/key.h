/* The key of an index: its one column, or the row of its columns. It hashes as bf_agg would. */
#ifndef BF_INDEX_KEY_H
#define BF_INDEX_KEY_H

#include "keys/hasher.h"

#include "utils/rel.h"

typedef struct BfIndexKey
{
	BfSettings settings; /* the key type only */
	TupleDesc columns; /* of a key of several columns; else NULL */
	BfHasher hasher; /* of a key of one column */
} BfIndexKey;

/* Fails if this column of an index cannot be part of a key. */
extern void bf_check_column_type(Form_pg_attribute column);

/* The result is in the current memory context. */
extern BfIndexKey *bf_index_key(Relation index);

/*
 * Prepares `column`, counted from 0, for values of another SQL type of the same key type, as the
 * scan key of a cross-type operator has.
 */
extern void bf_set_column_type(BfIndexKey *key, Relation index, int column, Oid type);

/* The type as which the values of `column`, or their elements, are hashed. */
extern BfSqlType bf_column_type(Relation index, int column);

/* The enum type of `column`, or InvalidOid if it has another type. */
extern Oid bf_column_enum(Relation index, int column);

/* The key type for bf_index_info. */
extern char *bf_describe_key_type(Relation index);

/* A NULL in a single column is not indexed. With several columns, every row is indexed. */
static inline bool
bf_is_index_key(const BfIndexKey *key, const bool *nulls)
{
	return key->columns != NULL || !nulls[0];
}

extern uint64 bf_hash_index_row(const BfIndexKey *key, Datum *values, bool *nulls);

/* This may allocate in the current memory context. */
static inline uint64
bf_hash_index_key(const BfIndexKey *key, Datum *values, bool *nulls)
{
	return key->columns != NULL ? bf_hash_index_row(key, values, nulls)
								: bf_hash_key(&key->hasher, values[0]);
}

#endif
