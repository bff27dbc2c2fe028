/* Reads and mixes the keys of all rows of a page. Each key is one that bf_column_of_key accepts. */
#ifndef BF_JOIN_COLUMN_KEYS_H
#define BF_JOIN_COLUMN_KEYS_H

#include "join/key_hash.h"

#include "scan/column.h"

typedef struct BfColumnKey
{
	BfKeyHash hash;
	List *steps;
	BfColumn column;
} BfColumnKey;

typedef struct BfColumnKeys
{
	int count;
	BfColumnKey *keys;
	double cost; /* for each row, in the units of BfScanFilter.cost */
	MemoryContext scratch;

	/*
	 * What bf_mix_column_keys found. `outcomes` holds a BfKeyOutcome for each row, if any differ.
	 */
	int64_t mixed[BF_PAGE_ROWS];
	bool all_are_values;
	uint8 outcomes[BF_PAGE_ROWS];
} BfColumnKeys;

extern void bf_column_keys_init(BfColumnKeys *keys, const BfFilterEnd *end, ScanState *scan);

/* Returns the cost of mixing each row's keys, which depends on their length. */
extern double bf_read_column_keys(BfColumnKeys *keys, BfPage *page);

/* Mixes the keys that were just read. */
extern void bf_mix_column_keys(BfColumnKeys *keys, BfPage *page);

#endif
