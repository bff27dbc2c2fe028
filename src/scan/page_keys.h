/*
 * Stages (see keys/hasher.h) the keys of a page's rows, where the key is a column or a row of them.
 */
#ifndef BF_SCAN_PAGE_KEYS_H
#define BF_SCAN_PAGE_KEYS_H

#include "scan/column.h"

#include "keys/hasher.h"

typedef struct BfPageKeys
{
	BfSqlType type; /* its code is BF_KEY_NONE if it cannot be a key */
	BfColumn *columns;
	int column_count;
	BfRow row; /* used if the key is a RowExpr; otherwise row.columns is NULL */
	MemoryContext scratch;
} BfPageKeys;

/* The Vars of relation `relid` that make up the key. NIL if it is anything else. */
extern List *bf_key_columns(Expr *key, Index relid);

extern void bf_page_keys_init(BfPageKeys *keys, Expr *key, Oid collation);

/* Sets the table to read from, and its Vars that hold the key. Call it again for another table. */
extern void bf_page_keys_bind(BfPageKeys *keys, TupleDesc table, List *columns);

extern bool bf_page_keys_always_hash(const BfPageKeys *keys, const BfSettings *settings);

/* Reads the columns. Returns which keys are NULL, or NULL if none is. */
extern const bool *bf_read_keys(BfPageKeys *keys, BfPage *page);

/* Returns one of the keys that were read. A row key is formed in the current memory context. */
extern Datum bf_key_datum(BfPageKeys *keys, int row);

/* Stages the keys that were read. Those that are NULL get an arbitrary number. */
extern void bf_stage_page(BfPageKeys *keys, const BfHasher *hasher, BfPage *page, uint64_t *staged);

#endif
