/* A set of hashes with lookups in constant time, which the core's BfHashSet does not offer. */
#ifndef BF_BINDING_HASH_TABLE_H
#define BF_BINDING_HASH_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is the empty table. */
typedef struct BfHashTable
{
	uint64_t *slots; /* open addressing; 0 marks a free slot */
	size_t slot_count; /* 0 or a power of two */
	size_t count;
	bool has_zero;
} BfHashTable;

/* Makes room for `more` hashes. Returns false if there is no memory, and then changes nothing. */
extern bool bf_hash_table_reserve(BfHashTable *table, size_t more);

/* There must be room. */
extern void bf_hash_table_insert(BfHashTable *table, uint64_t hash);

extern bool bf_hash_table_contains(const BfHashTable *table, uint64_t hash);
extern void bf_hash_table_clear(BfHashTable *table);

#endif
