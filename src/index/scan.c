/* An index scan gives no page of the table if the filter lacks the key, and otherwise all. */
#include "index/method.h"

#include "access/relscan.h"
#include "access/table.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/predicate.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "index/checks.h"
#include "index/hashes.h"
#include "index/key.h"

/* The values that a condition allows in its column. */
typedef struct Choices
{
	const Datum *values; /* NULL if the column has no condition, or too long a list */
	int count;
	Oid type;
} Choices;

static Choices
choices_of(Relation index, const ScanKeyData *condition, double max_keys)
{
	Choices choices = {.values = &condition->sk_argument, .type = condition->sk_subtype};

	if (!OidIsValid(choices.type) || IsPolymorphicType(choices.type))
		choices.type = bf_column_type(index, condition->sk_attno - 1).oid;
	if (condition->sk_flags & SK_ISNULL)
		return choices;
	if (!(condition->sk_flags & SK_SEARCHARRAY))
	{
		choices.count = 1;
		return choices;
	}

	ArrayType *array = DatumGetArrayTypeP(condition->sk_argument);
	Datum *elements;
	bool *nulls;
	int count;
	int16 length;
	bool by_value;
	char alignment;

	count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	if (count > max_keys)
		return (Choices){.count = count};
	get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &by_value, &alignment);
	deconstruct_array(array, ARR_ELEMTYPE(array), length, by_value, alignment, &elements, &nulls,
					  &count);
	for (int i = 0; i < count; i++)
	{
		if (!nulls[i])
			elements[choices.count++] = elements[i];
	}
	choices.values = elements;
	return choices;
}

static bool
any_combination_passes(Relation index, const BfIndexMeta *meta, const Choices *choices, int columns,
					   uint64 combinations)
{
	BfIndexKey *key = bf_index_key(index);
	MemoryContext row_context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter key", ALLOCSET_DEFAULT_SIZES);
	Datum values[INDEX_MAX_KEYS] = {0};
	bool nulls[INDEX_MAX_KEYS] = {0};
	bool passes = false;

	for (int column = 0; column < columns; column++)
	{
		Assert(choices[column].values != NULL && choices[column].count > 0);
		bf_set_column_type(key, index, column, choices[column].type);
	}

	MemoryContext caller = MemoryContextSwitchTo(row_context);

	for (uint64 combination = 0; !passes && combination < combinations; combination++)
	{
		uint64 digits = combination;

		CHECK_FOR_INTERRUPTS();
		for (int column = 0; column < columns; column++)
		{
			values[column] = choices[column].values[digits % choices[column].count];
			digits /= choices[column].count;
		}
		passes = bf_index_may_contain(index, meta, bf_hash_index_key(key, values, nulls));
		MemoryContextReset(row_context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(row_context);
	return passes;
}

/* Of several conditions on a column, the narrowest stands for all: rows are checked afterwards. */
static bool
may_match(Relation index, const ScanKeyData *conditions, int count, double max_probes)
{
	int columns = IndexRelationGetNumberOfKeyAttributes(index);
	Choices narrowest[INDEX_MAX_KEYS] = {0};
	double combinations = 1;
	BfIndexMeta meta;

	bf_read_meta(index, &meta);

	double max_keys = Max(max_probes / Max(meta.layer_count, 1), 1);

	for (int i = 0; i < count; i++)
	{
		Assert(conditions[i].sk_attno >= 1 && conditions[i].sk_attno <= columns);

		Choices choices = choices_of(index, &conditions[i], max_keys);
		Choices *best = &narrowest[conditions[i].sk_attno - 1];

		if (choices.count == 0)
			return false;
		if (choices.values != NULL && (best->values == NULL || choices.count < best->count))
			*best = choices;
	}
	for (int column = 0; column < columns; column++)
	{
		if (narrowest[column].values == NULL)
			return true;
		combinations *= narrowest[column].count;
	}
	return combinations > max_keys ||
		   any_combination_passes(index, &meta, narrowest, columns, (uint64) combinations);
}

bool
bf_index_may_match(Relation index, const ScanKeyData *conditions, int count, double max_probes)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter lookup", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	bool result = may_match(index, conditions, count, max_probes);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return result;
}

bool
bf_must_read_table(Relation index, Snapshot snapshot, const ScanKeyData *conditions, int count,
				   double max_probes)
{
	pgstat_count_index_scan(index);
	PredicateLockRelation(index, snapshot);
	return bf_replayed_after(index, snapshot) ||
		   bf_index_may_match(index, conditions, count, max_probes);
}

/* A scan has no state but its conditions. */
IndexScanDesc
bf_begin_index_scan(Relation index, int key_count, int order_count)
{
	return RelationGetIndexScan(index, key_count, order_count);
}

void
bf_restart_index_scan(IndexScanDesc scan, ScanKey keys, int key_count, ScanKey orders,
					  int order_count)
{
	if (keys != NULL && scan->numberOfKeys > 0)
		memmove(scan->keyData, keys, scan->numberOfKeys * sizeof(ScanKeyData));
}

void
bf_end_index_scan(IndexScanDesc scan)
{
}

/* The executor has the table locked. Returns an estimate of its rows, for EXPLAIN. */
static int64
add_every_page(Oid table_id, TIDBitmap *bitmap)
{
	Relation table = table_open(table_id, NoLock);
	BlockNumber pages = RelationGetNumberOfBlocks(table);
	double rows = Max(table->rd_rel->reltuples, (double) pages);

	table_close(table, NoLock);
	for (BlockNumber page = 0; page < pages; page++)
	{
		CHECK_FOR_INTERRUPTS();
		tbm_add_page(bitmap, page);
	}
	return (int64) rows;
}

int64
bf_get_index_bitmap(IndexScanDesc scan, TIDBitmap *bitmap)
{
	Relation index = scan->indexRelation;

#if PG_VERSION_NUM >= 180000
	if (scan->instrument != NULL)
		scan->instrument->nsearches++;
#endif
	if (bf_must_read_table(index, scan->xs_snapshot, scan->keyData, scan->numberOfKeys,
						   BF_MAX_PROBES))
		return add_every_page(index->rd_index->indrelid, bitmap);
	return 0;
}
