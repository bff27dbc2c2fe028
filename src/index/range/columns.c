#include "index/range/columns.h"

#include "access/genam.h"
#include "catalog/pg_type.h"
#include "lib/qunique.h"
#include "miscadmin.h"

#include "core/sort.h"
#include "index/opclass.h"
#include "keys/key_primitives.h"

#define INITIAL_HASHES 16

BfHashList
bf_new_hash_list(void)
{
	return (BfHashList){
		.hashes = palloc(INITIAL_HASHES * sizeof(uint64_t)),
		.allocated = INITIAL_HASHES,
	};
}

void
bf_enlarge_hash_list(BfHashList *list)
{
	list->hashes = repalloc_huge(list->hashes, 2 * list->allocated * sizeof(uint64_t));
	list->allocated *= 2;
}

static inline int
hashes_differ(const void *a, const void *b)
{
	return *(const uint64_t *) a != *(const uint64_t *) b;
}

void
bf_sort_unique_hashes(BfHashList *list, size_t first)
{
	size_t count = list->count - first;

	Assert(first <= list->count);
	if (count < 2)
		return;

	uint64_t *spare = MemoryContextAllocHuge(CurrentMemoryContext, count * sizeof(uint64_t));

	bf_sort_hashes(list->hashes + first, spare, count, 0);
	pfree(spare);
	list->count = first + qunique(list->hashes + first, count, sizeof(uint64_t), hashes_differ);
}

BfRangeColumns *
bf_range_columns(Relation index)
{
	int count = IndexRelationGetNumberOfKeyAttributes(index);
	BfRangeColumns *columns =
		palloc0(offsetof(BfRangeColumns, columns) + count * sizeof(BfRangeColumn));

	columns->count = count;
	for (int i = 0; i < count; i++)
	{
		BfRangeColumn *column = &columns->columns[i];
		BfSqlType type = bf_column_type(index, i);

		column->number = i;
		column->settings.key_type = bf_key_type_of(type, NULL);
		column->hasher = bf_hasher(&column->settings, type);

		/* The filters never leave the database, and some characters have no UTF-8 equivalent. */
		column->hashes_stored_text = type.code == BF_KEY_TEXT && !bf_text_needs_no_conversion();
		if (bf_column_has_elements(index, i))
			column->extract = index_getprocinfo(index, (AttrNumber) (i + 1), BF_EXTRACT_PROC);
	}
	return columns;
}

uint64
bf_hash_stored_text(const BfHasher *hasher, Datum key)
{
	if (hasher->type.oid != NAMEOID)
		return bf_hash_encoded(hasher->settings, bf_varlena_bytes(PG_DETOAST_DATUM_PACKED(key)));

	const char *name = NameStr(*DatumGetName(key));

	return bf_hash_encoded(hasher->settings, (BfBytes){(const uint8 *) name, strlen(name)});
}

void
bf_append_element_hashes(const BfRangeColumn *column, Datum value, BfHashList *list)
{
	int32 count = 0;
	bool *nulls = NULL;
	Datum *elements = (Datum *) DatumGetPointer(
		FunctionCall3Coll(column->extract, column->hasher.type.collation, value,
						  PointerGetDatum(&count), PointerGetDatum(&nulls)));

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (nulls == NULL || !nulls[i])
			bf_append_hash(list, bf_hash_in_column(column, &column->hasher, elements[i]));
	}
}
