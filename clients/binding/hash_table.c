#include "binding/hash_table.h"

#include "core/hash.h"
#include "core/memory.h"

#define MIN_SLOTS 16

/*
 * Returns the slot that has the hash, or the free one where it belongs. The table's address is
 * mixed in, so that chosen keys cannot crowd one run of slots, and a new table gets a new order.
 */
static uint64_t *
find_slot(const BfHashTable *table, uint64_t hash)
{
	size_t mask = table->slot_count - 1;
	size_t index = (size_t) bf_remix(hash ^ (uintptr_t) table->slots, 0) & mask;

	while (table->slots[index] != 0 && table->slots[index] != hash)
		index = (index + 1) & mask;
	return &table->slots[index];
}

bool
bf_hash_table_reserve(BfHashTable *table, size_t more)
{
	BfHashTable larger = {.slot_count = BF_MAX(table->slot_count, MIN_SLOTS),
						  .has_zero = table->has_zero};

	while (table->count + more > larger.slot_count / 4 * 3)
		larger.slot_count *= 2;
	if (larger.slot_count == table->slot_count)
		return true;
	if (larger.slot_count > SIZE_MAX / sizeof(uint64_t))
		return false;
	larger.slots = bf_host_alloc(NULL, larger.slot_count * sizeof(uint64_t));
	if (larger.slots == NULL)
		return false;
	memset(larger.slots, 0, larger.slot_count * sizeof(uint64_t));
	for (size_t i = 0; i < table->slot_count; i++)
	{
		if (table->slots[i] != 0)
			bf_hash_table_insert(&larger, table->slots[i]);
	}
	bf_hash_table_clear(table);
	*table = larger;
	return true;
}

void
bf_hash_table_insert(BfHashTable *table, uint64_t hash)
{
	uint64_t *slot = find_slot(table, hash);

	table->has_zero |= hash == 0;
	table->count += *slot != hash;
	*slot = hash;
}

bool
bf_hash_table_contains(const BfHashTable *table, uint64_t hash)
{
	if (hash == 0)
		return table->has_zero;
	return table->count > 0 && *find_slot(table, hash) == hash;
}

void
bf_hash_table_clear(BfHashTable *table)
{
	bf_release(table->slots);
	*table = (BfHashTable){0};
}
