/* bf_index_contains, bf_index_export and bf_index_info. Each takes a name or a regclass. */
#include "type/value.h"

#include <math.h>

#include "access/genam.h"
#include "access/table.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "core/format.h"
#include "core/unite.h"
#include "index/hashes.h"
#include "index/key.h"
#include "index/layers.h"
#include "index/open.h"
#include "type/errors.h"

/* Defines both SQL entry points of `function`, whose first argument is the index. */
#define INDEX_FUNCTION(symbol, function) \
	PG_FUNCTION_INFO_V1(symbol); \
	Datum symbol(PG_FUNCTION_ARGS) \
	{ \
		return function(fcinfo, (BfIndexReference){.oid = PG_GETARG_OID(0)}); \
	} \
	PG_FUNCTION_INFO_V1(symbol##_by_name); \
	Datum symbol##_by_name(PG_FUNCTION_ARGS) \
	{ \
		return function(fcinfo, (BfIndexReference){.name = PG_GETARG_TEXT_PP(0)}); \
	} \
	extern int no_such_variable

static BfIndexKey *
key_of(Oid index_id)
{
	Relation index = index_open(index_id, NoLock);
	BfIndexKey *key = bf_index_key(index);

	index_close(index, NoLock);
	return key;
}

/*
 * What one call of bf_index_contains leaves for the next. In PL/pgSQL that can be a later
 * statement, with another snapshot, so this holds nothing that was read from the index's pages.
 */
typedef struct Prober
{
	MemoryContext context; /* of all that the fields below point to */
	bool is_ready;
	BfOpenEpoch epoch;
	BfIndexReference reference;
	List *leaves;
	BfHasher hasher;
} Prober;

static bool
same_reference(BfIndexReference a, BfIndexReference b)
{
	return a.name == NULL ? a.oid == b.oid
						  : bf_same_bytes(bf_varlena_bytes(a.name), bf_varlena_bytes(b.name));
}

static Prober *
prober_for(FunctionCallInfo fcinfo, BfIndexReference reference)
{
	Prober *prober = fcinfo->flinfo->fn_extra;
	BfOpenEpoch epoch = bf_open_epoch();

	if (prober == NULL)
	{
		prober = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(Prober));
		prober->context = AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "bloomfilter index",
												ALLOCSET_DEFAULT_SIZES);
		fcinfo->flinfo->fn_extra = prober;
	}
	if (prober->is_ready && memcmp(&prober->epoch, &epoch, sizeof(epoch)) == 0 &&
		same_reference(prober->reference, reference))
		return prober;

	prober->is_ready = false;
	MemoryContextReset(prober->context);

	MemoryContext caller = MemoryContextSwitchTo(prober->context);
	BfOpenIndex open = bf_open_index(reference);

	if (reference.name != NULL)
		reference.name = DatumGetTextPCopy(PointerGetDatum(reference.name));
	prober->epoch = epoch;
	prober->reference = reference;
	prober->leaves = open.leaves;
	prober->hasher = bf_hasher(&key_of(open.oid)->settings, bf_argument_type(fcinfo, 1));
	prober->is_ready = true;
	MemoryContextSwitchTo(caller);
	return prober;
}

static Datum
contains(FunctionCallInfo fcinfo, BfIndexReference reference)
{
	Prober *prober = prober_for(fcinfo, reference);
	uint64 hash = bf_hash_key(&prober->hasher, PG_GETARG_DATUM(1));
	ListCell *cell;

	foreach(cell, prober->leaves)
	{
		Relation leaf = index_open(lfirst_oid(cell), NoLock);
		BfIndexMeta meta;

		bf_check_index_age(leaf);
		bf_read_meta(leaf, &meta);

		bool passes = bf_index_may_contain(leaf, &meta, hash);

		pgstat_count_index_scan(leaf);
		index_close(leaf, NoLock);
		if (passes)
			PG_RETURN_BOOL(true);
	}
	PG_RETURN_BOOL(false);
}

INDEX_FUNCTION(bf_index_contains, contains);

static void
check_fits_a_value(BfStatus status, Oid index_id, BfFilter *filter)
{
	if (status == BF_TOO_LARGE || status == BF_TOO_MANY_LAYERS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("index \"%s\" does not fit one bloomfilter value", get_rel_name(index_id)),
				errdetail("A value has up to %zu MiB and %d layers.", BF_MAX_BYTES >> 20,
						  BF_MAX_LAYERS),
				errhint("Export the index of each partition, or REINDEX with a higher fpr."));
	bf_check(status, filter);
}

static BfFilter
copy_leaf(Oid leaf_id, BfBytes key_type)
{
	Relation leaf = index_open(leaf_id, NoLock);
	BfIndexMeta meta;

	bf_read_meta(leaf, &meta);

	BfSettings settings = bf_index_settings(&meta);

	settings.key_type = key_type;

	BfFilter filter = bf_empty_filter(&settings, CurrentMemoryContext);
	BfFilter outline = filter;

	/* The shapes alone tell whether the layers fit, before any is read. */
	for (int i = 0; i < meta.layer_count; i++)
		check_fits_a_value(
			bf_append_borrowed_layer(&outline,
									 &(BfLayer){.shape = bf_index_layer_shape(&meta.layers[i])}),
			leaf_id, &outline);

	/* A layer that has reserved no weight is empty. */
	for (int i = 0; i < meta.layer_count; i++)
	{
		if (meta.layers[i].weight_reserved > 0)
			bf_copy_index_layer(leaf, &meta.layers[i], &filter);
	}
	pgstat_count_index_scan(leaf);
	index_close(leaf, NoLock);
	return filter;
}

static Datum export(FunctionCallInfo fcinfo, BfIndexReference reference)
{
	BfOpenIndex open = bf_open_index(reference);
	BfFilter all = bf_empty_filter(&bf_default_settings, CurrentMemoryContext);
	ListCell *cell;

	all.settings.key_type = key_of(open.oid)->settings.key_type;
	foreach(cell, open.leaves)
	{
		BfFilter leaf = copy_leaf(lfirst_oid(cell), all.settings.key_type);

		if (all.layer_count == 0)
		{
			all = leaf;
			continue;
		}
		check_fits_a_value(bf_unite(&all, &leaf), open.oid, &all);
		for (uint32 i = 0; i < all.layer_count; i++)
			bf_check(bf_own_layer(&all, i), &all);
		bf_filter_clear(&leaf);
	}

	/* The rates of partitions add up, and a value must not claim a better one than it has. */
	all.settings.fpr = fmax(all.settings.fpr, fmin(bf_filter_rate(&all), nextafter(1, 0)));
	return bf_filter_to_datum(&all);
}

INDEX_FUNCTION(bf_index_export, export);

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
describe(FunctionCallInfo fcinfo, BfIndexReference reference)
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
		[INFO_KEY_TYPE] =
			CStringGetTextDatum(bf_key_type_name(key_of(open.oid)->settings.key_type.data)),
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

INDEX_FUNCTION(bf_index_info, describe);
