/* bf_index_info. */
#include "index/open.h"

#include <math.h>

#include "access/genam.h"
#include "access/table.h"
#include "utils/builtins.h"

#include "index/layers.h"
#include "index/range/summary.h"

/* A filter of a whole table should be rebuilt beyond this share of stale keys, or these layers. */
#define MAX_STALE_FRACTION 0.25
#define MAX_LAYERS 3

typedef struct Totals
{
	int filters;
	int layers;
	int64 bytes;
	double capacity;
	double keys;
	double rows;
	bool lacks_rows; /* some table with keys has not been counted yet */
	bool should_rebuild;

	/* A lookup asks every filter of a whole table, so their rates add up. */
	double target_fpr;
	double fpr;
	double stale_keys;

	/* The rates of range indexes are averaged over their tables' pages. */
	int pages_per_range;
	double range_pages;
	double target_false_pages;
	double false_pages;
} Totals;

static void
add_range_index(Relation table, Relation leaf, Totals *totals)
{
	BfRangeSummary summary = bf_summarize_range_index(table, leaf);
	double pages_per_range = (double) summary.settings.pages_per_range;
	double pages = fmax(summary.ranges, 1) * pages_per_range;

	totals->filters += (int) summary.ranges;
	totals->layers += summary.segments;
	totals->capacity += summary.capacity;
	totals->keys += summary.keys;
	totals->lacks_rows |= table->rd_rel->reltuples < 0 && summary.keys > 0;
	totals->should_rebuild |= summary.should_rebuild;
	totals->pages_per_range = Max(totals->pages_per_range, (int) pages_per_range);
	totals->range_pages += pages;
	totals->target_false_pages += summary.settings.fpr * pages;
	totals->false_pages += summary.false_ranges * pages_per_range;
}

static void
add_filter(Relation table, Relation leaf, Totals *totals)
{
	double rows = table->rd_rel->reltuples;
	double keys = 0;
	BfIndexMeta meta;

	bf_read_meta(leaf, &meta);

	BfSettings settings = bf_index_settings(&meta);

	for (int i = 0; i < meta.layer_count; i++)
	{
		BfFilter one_layer = bf_empty_filter(&settings, CurrentMemoryContext);

		bf_copy_index_layer(leaf, &meta.layers[i], &one_layer);
		keys += bf_filter_cardinality(&one_layer);
		totals->fpr += bf_filter_rate(&one_layer);
		bf_filter_clear(&one_layer);
	}

	double stale_keys = fmax(keys - fmax(rows, 0), 0);

	totals->filters++;
	totals->capacity += (double) meta.capacity;
	totals->target_fpr += meta.fpr;
	totals->layers += meta.layer_count;
	totals->keys += keys;
	totals->stale_keys += stale_keys;
	totals->lacks_rows |= rows < 0 && keys > 0;
	totals->should_rebuild |=
		meta.layer_count > MAX_LAYERS || (rows >= 0 && stale_keys > MAX_STALE_FRACTION * keys);
}

static void
add_leaf(Oid leaf_id, Totals *totals)
{
	Relation leaf = index_open(leaf_id, NoLock);
	Relation table = table_open(leaf->rd_index->indrelid, NoLock);

	if (bf_is_range_index(leaf))
		add_range_index(table, leaf, totals);
	else
		add_filter(table, leaf, totals);
	totals->bytes += (int64) RelationGetNumberOfBlocks(leaf) * BLCKSZ;
	totals->rows += fmax(table->rd_rel->reltuples, 0);
	table_close(table, NoLock);
	index_close(leaf, NoLock);
}

/* Version 1.0 of the function lacks the last two columns, which heap_form_tuple then ignores. */
enum
{
	INFO_KEY_TYPE,
	INFO_FILTERS,
	INFO_LAYERS,
	INFO_BYTES,
	INFO_CAPACITY,
	INFO_CARDINALITY,
	INFO_TARGET_FPR,
	INFO_FPR,
	INFO_TABLE_ROWS,
	INFO_STALE_SHARE,
	INFO_PAGES_PER_RANGE,
	INFO_SHOULD_REBUILD,
	INFO_COLUMNS
};

static Datum
describe_index(FunctionCallInfo fcinfo, BfIndexReference reference)
{
	BfOpenIndex open = bf_open_index(reference, BF_OPEN_TO_DESCRIBE);
	Relation index = index_open(open.oid, NoLock);
	char *key_type = bf_describe_key_type(index);
	Totals totals = {0};
	ListCell *cell;

	index_close(index, NoLock);
	foreach(cell, open.leaves)
		add_leaf(lfirst_oid(cell), &totals);
	if (totals.range_pages > 0)
	{
		totals.target_fpr += totals.target_false_pages / totals.range_pages;
		totals.fpr += totals.false_pages / totals.range_pages;
	}

	Datum values[INFO_COLUMNS] = {
		[INFO_KEY_TYPE] = CStringGetTextDatum(key_type),
		[INFO_FILTERS] = Int32GetDatum(totals.filters),
		[INFO_LAYERS] = Int32GetDatum(totals.layers),
		[INFO_BYTES] = Int64GetDatum(totals.bytes),
		[INFO_CAPACITY] = Int64GetDatum((int64) totals.capacity),
		[INFO_CARDINALITY] = Float8GetDatum(round(totals.keys)),
		[INFO_TARGET_FPR] = Float8GetDatum(fmin(totals.target_fpr, 1)),
		[INFO_FPR] = Float8GetDatum(fmin(totals.fpr, 1)),
		[INFO_TABLE_ROWS] = Float8GetDatum(totals.rows),
		[INFO_STALE_SHARE] = Float8GetDatum(totals.keys > 0 ? totals.stale_keys / totals.keys : 0),
		[INFO_PAGES_PER_RANGE] = Int32GetDatum(totals.pages_per_range),
		[INFO_SHOULD_REBUILD] = BoolGetDatum(totals.should_rebuild),
	};
	bool nulls[INFO_COLUMNS] = {
		[INFO_TABLE_ROWS] = totals.lacks_rows,
		[INFO_STALE_SHARE] = totals.lacks_rows || totals.pages_per_range > 0,
		[INFO_PAGES_PER_RANGE] = totals.pages_per_range == 0,
	};

	return bf_result_row(fcinfo, values, nulls);
}

BF_INDEX_FUNCTION(bf_index_info, describe_index);
