/* bf_index_info. */
#include "index/open.h"

#include <math.h>

#include "access/genam.h"
#include "access/table.h"
#include "utils/builtins.h"

#include "index/layers.h"

typedef struct Totals
{
	int64 capacity;
	double target_fpr;
	int layers;
	int64 bytes;
	double keys;
	double fpr;
	double rows;
	double stale_keys;
	bool lacks_rows; /* some table with keys has not been counted yet */
} Totals;

static void
add_to_totals(Relation leaf, Totals *totals)
{
	Relation table = table_open(leaf->rd_index->indrelid, NoLock);
	double rows = table->rd_rel->reltuples;
	double keys = 0;
	BfIndexMeta meta;

	table_close(table, NoLock);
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
	totals->capacity += (int64) meta.capacity;
	totals->target_fpr += meta.fpr;
	totals->layers += meta.layer_count;
	totals->bytes += (int64) RelationGetNumberOfBlocks(leaf) * BLCKSZ;
	totals->keys += keys;
	totals->rows += fmax(rows, 0);
	totals->stale_keys += fmax(keys - fmax(rows, 0), 0);
	totals->lacks_rows |= rows < 0 && keys > 0;
}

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
	INFO_COLUMNS
};

static Datum
describe_index(FunctionCallInfo fcinfo, BfIndexReference reference)
{
	BfOpenIndex open = bf_open_index(reference);
	Totals totals = {0};
	ListCell *cell;

	foreach(cell, open.leaves)
	{
		Relation leaf = index_open(lfirst_oid(cell), NoLock);

		add_to_totals(leaf, &totals);
		index_close(leaf, NoLock);
	}

	Datum values[INFO_COLUMNS] = {
		[INFO_KEY_TYPE] = CStringGetTextDatum(bf_key_type_name(open.key->settings.key_type.data)),
		[INFO_FILTERS] = Int32GetDatum(list_length(open.leaves)),
		[INFO_LAYERS] = Int32GetDatum(totals.layers),
		[INFO_BYTES] = Int64GetDatum(totals.bytes),
		[INFO_CAPACITY] = Int64GetDatum(totals.capacity),
		[INFO_CARDINALITY] = Float8GetDatum(round(totals.keys)),
		[INFO_TARGET_FPR] = Float8GetDatum(fmin(totals.target_fpr, 1)),
		[INFO_FPR] = Float8GetDatum(fmin(totals.fpr, 1)),
		[INFO_TABLE_ROWS] = Float8GetDatum(totals.rows),
		[INFO_STALE_SHARE] = Float8GetDatum(totals.keys > 0 ? totals.stale_keys / totals.keys : 0),
	};
	bool nulls[INFO_COLUMNS] = {
		[INFO_TABLE_ROWS] = totals.lacks_rows,
		[INFO_STALE_SHARE] = totals.lacks_rows,
	};

	return bf_result_row(fcinfo, values, nulls);
}

BF_INDEX_FUNCTION(bf_index_info, describe_index);
