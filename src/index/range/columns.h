/*
 * From the columns of a range index to hashes. Each column is indexed on its own, so a query may
 * name any of them. They share a range's filter, and the column's number is mixed into each hash.
 *
 * An operator class for equality makes one key of a value. A class with an extraction function
 * makes a key of each element. NULLs are never indexed.
 */
#ifndef BF_INDEX_RANGE_COLUMNS_H
#define BF_INDEX_RANGE_COLUMNS_H

#include "index/key.h"

/* A growable array. It stays in the memory context that was current when it was made. */
typedef struct BfHashList
{
	uint64_t *hashes;
	size_t count;
	size_t allocated;
} BfHashList;

extern BfHashList bf_new_hash_list(void);
extern void bf_enlarge_hash_list(BfHashList *list);

static inline void
bf_append_hash(BfHashList *list, uint64 hash)
{
	if (unlikely(list->count == list->allocated))
		bf_enlarge_hash_list(list);
	list->hashes[list->count++] = hash;
}

/* Sorts the hashes from position `first` on, and drops the duplicates among them. */
extern void bf_sort_unique_hashes(BfHashList *list, size_t first);

typedef struct BfRangeColumn
{
	int number; /* counted from 0 */
	BfSettings settings; /* the key type only */
	BfHasher hasher;
	bool hashes_stored_text; /* strings are not converted to UTF-8 first */
	FmgrInfo *extract; /* NULL in a class for equality */
} BfRangeColumn;

typedef struct BfRangeColumns
{
	int count;
	BfRangeColumn columns[FLEXIBLE_ARRAY_MEMBER];
} BfRangeColumns;

/* The result is in the current memory context, and is valid while the index is open. */
extern BfRangeColumns *bf_range_columns(Relation index);

/* Hashes a text, varchar or name as the database stores it. */
extern uint64 bf_hash_stored_text(const BfHasher *hasher, Datum key);

static inline uint64
bf_hash_in_column(const BfRangeColumn *column, const BfHasher *hasher, Datum key)
{
	uint64 hash = unlikely(column->hashes_stored_text) ? bf_hash_stored_text(hasher, key)
													   : bf_hash_key(hasher, key);

	return bf_round_hash(hash, column->number);
}

/* These two may allocate in the current memory context. */
extern void bf_append_element_hashes(const BfRangeColumn *column, Datum value, BfHashList *list);

static inline void
bf_append_tuple_hashes(const BfRangeColumns *columns, const Datum *values, const bool *nulls,
					   BfHashList *list)
{
	for (int i = 0; i < columns->count; i++)
	{
		const BfRangeColumn *column = &columns->columns[i];

		if (nulls[i])
			continue;
		if (column->extract != NULL)
			bf_append_element_hashes(column, values[i], list);
		else
			bf_append_hash(list, bf_hash_in_column(column, &column->hasher, values[i]));
	}
}

#endif
