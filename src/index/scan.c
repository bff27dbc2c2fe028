/*
 * A bitmap index scan returns nothing if the filter lacks the key. Otherwise it returns every page
 * of the table as a lossy page. The scan of a range index is in range/scan.c.
 */
#include "index/scan.h"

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
#include "index/range/directory.h"
#include "index/range/scan.h"

/* The rows that EXPLAIN shows for a lossy page of a range index. BRIN reports the same number. */
#define REPORTED_ROWS_PER_PAGE 10

/* The values that a scan key allows in its column. */
typedef struct ColumnValues
{
	const Datum *values; /* NULL if the column has no condition, or too long a list */
	int count;
	Oid type;
} ColumnValues;

static ColumnValues
values_of_scan_key(Relation index, const ScanKeyData *key, double max_keys)
{
	ColumnValues allowed = {.values = &key->sk_argument, .type = key->sk_subtype};

	if (!OidIsValid(allowed.type) || IsPolymorphicType(allowed.type))
		allowed.type = bf_column_type(index, key->sk_attno - 1).oid;
	if (key->sk_flags & SK_ISNULL)
		return allowed;
	if (!(key->sk_flags & SK_SEARCHARRAY))
	{
		allowed.count = 1;
		return allowed;
	}

	ArrayType *array = DatumGetArrayTypeP(key->sk_argument);
	Datum *elements;
	bool *nulls;
	int count;
	int16 length;
	bool by_value;
	char alignment;

	count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	if (count > max_keys)
		return (ColumnValues){.count = count};
	get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &by_value, &alignment);
	deconstruct_array(array, ARR_ELEMTYPE(array), length, by_value, alignment, &elements, &nulls,
					  &count);
	for (int i = 0; i < count; i++)
	{
		if (!nulls[i])
			elements[allowed.count++] = elements[i];
	}
	allowed.values = elements;
	return allowed;
}

static bool
any_combination_passes(Relation index, const BfIndexMeta *meta, const ColumnValues *allowed,
					   int columns, uint64 combinations)
{
	BfIndexKey *key = bf_index_key(index);
	MemoryContext key_context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter key", ALLOCSET_DEFAULT_SIZES);
	Datum values[INDEX_MAX_KEYS] = {0};
	bool nulls[INDEX_MAX_KEYS] = {0};
	bool passes = false;

	for (int column = 0; column < columns; column++)
	{
		Assert(allowed[column].values != NULL && allowed[column].count > 0);
		bf_set_column_type(key, index, column, allowed[column].type);
	}

	MemoryContext caller = MemoryContextSwitchTo(key_context);

	for (uint64 combination = 0; !passes && combination < combinations; combination++)
	{
		uint64 digits = combination;

		CHECK_FOR_INTERRUPTS();
		for (int column = 0; column < columns; column++)
		{
			values[column] = allowed[column].values[digits % allowed[column].count];
			digits /= allowed[column].count;
		}
		passes = bf_index_may_contain(index, meta, bf_hash_index_key(key, values, nulls));
		MemoryContextReset(key_context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(key_context);
	return passes;
}

/*
 * If a column has several scan keys, only the one with the fewest values is probed. That is enough,
 * since the bitmap heap scan rechecks every qual.
 */
static bool
may_match(Relation index, const ScanKeyData *keys, int count, double max_probes)
{
	int columns = IndexRelationGetNumberOfKeyAttributes(index);
	ColumnValues narrowest[INDEX_MAX_KEYS] = {0};
	double combinations = 1;
	BfIndexMeta meta;

	bf_read_meta(index, &meta);

	double max_keys = Max(max_probes / Max(meta.layer_count, 1), 1);

	for (int i = 0; i < count; i++)
	{
		Assert(keys[i].sk_attno >= 1 && keys[i].sk_attno <= columns);

		ColumnValues allowed = values_of_scan_key(index, &keys[i], max_keys);
		ColumnValues *best = &narrowest[keys[i].sk_attno - 1];

		if (allowed.count == 0)
			return false;
		if (allowed.values != NULL && (best->values == NULL || allowed.count < best->count))
			*best = allowed;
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
bf_index_may_match(Relation index, const ScanKeyData *keys, int count, double max_probes)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter lookup", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	bool result = may_match(index, keys, count, max_probes);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return result;
}

/* Counts a scan and takes its predicate lock. Returns false if the index must not be consulted. */
static bool
start_lookup(Relation index, Snapshot snapshot)
{
	pgstat_count_index_scan(index);
	PredicateLockRelation(index, snapshot);
	return !bf_replayed_after(index, snapshot);
}

bool
bf_index_scan_may_match(Relation index, Snapshot snapshot, const ScanKeyData *keys, int count,
						double max_probes)
{
	return !start_lookup(index, snapshot) || bf_index_may_match(index, keys, count, max_probes);
}

IndexScanDesc
bf_index_beginscan(Relation index, int key_count, int order_count)
{
	return RelationGetIndexScan(index, key_count, order_count);
}

void
bf_index_rescan(IndexScanDesc scan, ScanKey keys, int key_count, ScanKey orders, int order_count)
{
	if (keys != NULL && scan->numberOfKeys > 0)
		memmove(scan->keyData, keys, scan->numberOfKeys * sizeof(ScanKeyData));
}

void
bf_index_endscan(IndexScanDesc scan)
{
	bf_end_range_scan(scan);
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
bf_index_getbitmap(IndexScanDesc scan, TIDBitmap *bitmap)
{
	Relation index = scan->indexRelation;
	int64 pages;

#if PG_VERSION_NUM >= 180000
	if (scan->instrument != NULL)
		scan->instrument->nsearches++;
#endif
	if (!bf_is_range_index(index))
	{
		if (!bf_index_scan_may_match(index, scan->xs_snapshot, scan->keyData, scan->numberOfKeys,
									 BF_MAX_PROBES))
			return 0;
	}
	else if (start_lookup(index, scan->xs_snapshot) && bf_add_matching_ranges(scan, bitmap, &pages))
		return pages * REPORTED_ROWS_PER_PAGE;
	return add_every_page(index->rd_index->indrelid, bitmap);
}
