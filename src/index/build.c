/*
 * Builds an index. The size follows from the number of keys, so one scan of the table collects
 * their hashes, and each layer is then filled in memory and written once.
 */
#include "index/build.h"

#include "commands/progress.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/buffile.h"
#include "utils/memutils.h"

#include "common/errors.h"
#include "index/key.h"
#include "index/layers.h"
#include "index/options.h"
#include "index/range/build.h"
#include "index/range/directory.h"
#include "index/table_scan.h"

/* The default capacity. With a quarter more than the rows, the rate starts near a third of fpr. */
#define HEADROOM_FRACTION 0.25
#define MIN_DEFAULT_CAPACITY 10000

/* Hashes wait in memory up to this number (512 kB), and then in a temporary file. */
#define SPOOL_HASHES 65536

enum
{
	PHASE_SCAN = PROGRESS_CREATEIDX_SUBPHASE_INITIALIZE + 1,
	PHASE_FILL,
	PHASE_WRITE,
};

typedef struct FilterBuildState
{
	Relation index;
	BfIndexKey *key;
	MemoryContext tuple_context;
	uint64 key_count;
	uint64_t *buffered; /* the last key_count % SPOOL_HASHES hashes */
	BufFile *spill_file; /* the others, if any */
	BfIndexMeta meta;
} FilterBuildState;

char *
bf_index_buildphasename(int64 phase)
{
	switch (phase)
	{
		case PROGRESS_CREATEIDX_SUBPHASE_INITIALIZE:
			return "initializing";
		case PHASE_SCAN:
			return "scanning table";
		case PHASE_FILL:
			return "filling filter";
		case PHASE_WRITE:
			return "writing filter";
		default:
			return NULL;
	}
}

static void
collect_key(Relation index, ItemPointer tid, Datum *values, bool *nulls, bool alive, void *state)
{
	FilterBuildState *build = state;

	if (!bf_is_index_key(build->key, nulls))
		return;

	MemoryContext caller = MemoryContextSwitchTo(build->tuple_context);

	build->buffered[build->key_count++ % SPOOL_HASHES] =
		bf_hash_index_key(build->key, values, nulls);
	MemoryContextSwitchTo(caller);
	if (!build->tuple_context->isReset)
		MemoryContextReset(build->tuple_context);

	if (build->key_count % SPOOL_HASHES == 0)
	{
		if (build->spill_file == NULL)
			build->spill_file = BufFileCreateTemp(false);
		BufFileWrite(build->spill_file, build->buffered, SPOOL_HASHES * sizeof(uint64));
	}
}

/* Inserts the collected hashes with numbers from `first` to before `end`. */
static void
fill_layer(FilterBuildState *build, BfLayer *layer, uint64 first, uint64 end)
{
	uint64 in_file = build->key_count - build->key_count % SPOOL_HASHES;

	Assert(first <= end && end <= build->key_count);
	Assert((build->spill_file != NULL) == (in_file > 0));
	if (first < in_file && BufFileSeek(build->spill_file, 0, first * sizeof(uint64), SEEK_SET) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not seek in temporary file"));
	while (first < end)
	{
		uint64_t batch[BF_BATCH];
		size_t count = Min(end - first, BF_BATCH - first % BF_BATCH);
		size_t size = count * sizeof(uint64);

		CHECK_FOR_INTERRUPTS();
		if (first >= in_file)
			memcpy(batch, build->buffered + (first - in_file), size);
		else if (BufFileRead(build->spill_file, batch, size) != size)
			ereport(ERROR, errcode_for_file_access(), errmsg("temporary file ends too early"));
		bf_blocked_kind.insert(layer, batch, count);
		first += count;
		pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE, (int64) first);
	}
}

/* Appends `layer` with these hashes, unless they would overfill it. */
static bool
try_layer(FilterBuildState *build, BfPagedLayer layer, uint64 first, uint64 end)
{
	BfSettings settings = bf_index_settings(&build->meta);
	BfFilter filter = bf_empty_filter(&settings, CurrentMemoryContext);

	pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, PHASE_FILL);
	bf_check(bf_append_new_layer(&filter, bf_paged_layer_shape(&layer)), &filter);
	fill_layer(build, filter.layers, first, end);
	layer.weight_reserved = bf_weight_to_reserve(&layer, filter.layers->data);

	bool fits = layer.weight_reserved <= layer.weight_limit;

	if (fits)
	{
		pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, PHASE_WRITE);
		bf_write_index_layer(build->index, &layer, filter.layers->data);
		build->meta.layers[build->meta.layer_count++] = layer;
	}
	bf_filter_clear(&filter);
	return fits;
}

static uint64
default_capacity(uint64 keys)
{
	return Max(keys + (uint64) (HEADROOM_FRACTION * (double) keys), MIN_DEFAULT_CAPACITY);
}

static void
build_layers(FilterBuildState *build, uint64 asked_capacity)
{
	BfIndexMeta *meta = &build->meta;
	uint64 done = 0;

	/* A capacity below the number of rows is right when keys repeat. Otherwise it is outgrown. */
	meta->capacity = asked_capacity;
	if (asked_capacity > 0 && try_layer(build, bf_plan_index_layer(meta), 0, build->key_count))
		return;
	meta->capacity = Max(asked_capacity, default_capacity(build->key_count));

	/* One layer is enough, unless it would be too large or the keys collide far beyond chance. */
	do
	{
		BfPagedLayer layer = bf_plan_index_layer(meta);
		uint64 count = build->key_count - done;

		if (layer.weight_limit < PG_UINT64_MAX)
			count = Min(count, layer.room);
		while (!try_layer(build, layer, done, done + count))
			count /= 2;
		done += count;
	} while (done < build->key_count);
	Assert(done == build->key_count);
}

static void
write_meta(Relation index, ForkNumber fork, const BfIndexMeta *meta, bool exists)
{
	bf_write_page(index, fork, BF_META_PAGE, exists, meta, bf_meta_size(meta));
}

static IndexBuildResult *
build_filter(Relation table, Relation index, IndexInfo *info, BfIndexOptions options)
{
	IndexBuildResult *result = palloc0(sizeof(IndexBuildResult));
	FilterBuildState build = {
		.index = index,
		.key = bf_index_key(index),
		.tuple_context =
			AllocSetContextCreate(CurrentMemoryContext, "bloomfilter key", ALLOCSET_DEFAULT_SIZES),
		.buffered = palloc(SPOOL_HASHES * sizeof(uint64)),
	};

	result->heap_tuples = bf_scan_table_for_keys(table, index, info, collect_key, &build);
	result->index_tuples = (double) build.key_count;
	pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_TOTAL, (int64) build.key_count);

	bf_init_meta(&build.meta, options.fpr, 0);
	write_meta(index, MAIN_FORKNUM, &build.meta, false);
	build_layers(&build, (uint64) options.capacity);
	write_meta(index, MAIN_FORKNUM, &build.meta, true);

	if (build.spill_file != NULL)
		BufFileClose(build.spill_file);
	pfree(build.buffered);
	MemoryContextDelete(build.tuple_context);
	return result;
}

IndexBuildResult *
bf_index_build(Relation table, Relation index, IndexInfo *info)
{
	/*
	 * A scan returns lossy pages by block number, which other table access methods need not
	 * support.
	 */
	if (table->rd_tableam != GetHeapamTableAmRoutine())
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("table \"%s\" cannot have a bloomfilter index", RelationGetRelationName(table)),
			errhint("Use a table with the heap access method."));

	BfIndexOptions options = bf_index_options(index);

	pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, PHASE_SCAN);

	IndexBuildResult *result = options.pages_per_range > 0
								   ? bf_build_range_index(table, index, info, options)
								   : build_filter(table, index, info, options);

	bf_reset_range_cache(index);
	return result;
}

/* Writes the init fork of an unlogged index. It has no layer; the first insertion adds one. */
void
bf_index_buildempty(Relation index)
{
	BfIndexOptions options = bf_index_options(index);
	BfIndexMeta meta;

	if (options.pages_per_range > 0)
	{
		bf_build_empty_range_index(index, options);
		return;
	}
	bf_init_meta(&meta, options.fpr,
				 options.capacity > 0 ? (uint64) options.capacity : default_capacity(0));
	write_meta(index, INIT_FORKNUM, &meta, false);
}
