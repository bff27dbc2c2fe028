/*
 * Builds a range index in one pass over the heap. The distinct hashes of consecutive ranges are
 * collected in memory. When they make up a segment, that is sized for its fullest range, filled and
 * written. So no temporary file is needed, and each page is written once.
 */
#include "index/range/build.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "index/range/columns.h"
#include "index/range/load.h"
#include "index/table_scan.h"

/*
 * A segment ends early if it would otherwise be this many times as large as its ranges need, plus
 * this many blocks. That keeps one range with very many keys from enlarging 254 others.
 */
#define MAX_OVERSIZE 2
#define SPARE_BLOCKS (16 * BF_BLOCKS_PER_PAGE)

/* The hashes of one range, or of a part of it if the whole would not fit in memory. */
typedef struct Run
{
	uint32 range;
	size_t end; /* in the list of hashes */
} Run;

typedef struct RangeBuildState
{
	Relation index;
	BfDirectory directory;
	BfRangeColumns *columns;
	MemoryContext tuple_context;
	BlockNumber table_pages;
	double tuples;

	/* The hashes of the finished runs, and after them those of the open run. */
	BfHashList list;
	uint32 open_range;
	BlockNumber open_page; /* the heap page of the last tuple */
	size_t open_start;

	/* The segment that the finished runs make up, and the sum of the blocks that they need. */
	Run runs[BF_MAX_SEGMENT_RANGES];
	int run_count;
	BfSegment segment;
	uint64 needed_blocks;

	/* These divide up maintenance_work_mem. */
	size_t max_run_hashes;
	size_t max_segment_hashes;
	uint64 max_segment_blocks;
} RangeBuildState;

static void
fill_filter(uint8 *filter, uint32 blocks, const uint64_t *hashes, size_t count)
{
	memset(filter, 0, (size_t) blocks * BF_BLOCK_BYTES);
	for (size_t done = 0; done < count; done += BF_BATCH)
	{
		size_t batch = Min(count - done, BF_BATCH);
		uint64_t second[BF_BATCH];

		for (size_t i = 0; i < batch; i++)
			second[i] = bf_second_hash(hashes[done + i]);
		bf_kernels->insert(filter, blocks, hashes + done, batch);
		bf_kernels->insert(filter, blocks, second, batch);
	}
}

/* Writes the finished runs, and moves the hashes of the open run to the start of the list. */
static void
write_segment(RangeBuildState *build)
{
	const BfSegment *segment = &build->segment;
	BfHashList *list = &build->list;
	size_t next = 0;

	if (build->run_count == 0)
		return;

	uint8 *blocks = palloc_extended((size_t) bf_segment_block_count(segment) * BF_BLOCK_BYTES,
									MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	uint8 *filter = palloc((size_t) segment->filter_blocks * BF_BLOCK_BYTES);

	for (int i = 0; i < build->run_count; i++)
	{
		size_t slot = build->runs[i].range - segment->first_range;

		CHECK_FOR_INTERRUPTS();
		fill_filter(filter, segment->filter_blocks, list->hashes + next, build->runs[i].end - next);
		next = build->runs[i].end;
		for (size_t stripe = 0; stripe < segment->filter_blocks; stripe++)
			memcpy(blocks + (stripe * segment->range_count + slot) * BF_BLOCK_BYTES,
				   filter + stripe * BF_BLOCK_BYTES, BF_BLOCK_BYTES);
	}
	bf_append_segment(build->index, &build->directory, *segment, blocks);
	pfree(filter);
	pfree(blocks);

	Assert(next == build->open_start);
	list->count -= next;
	memmove(list->hashes, list->hashes + next, list->count * sizeof(uint64_t));
	build->open_start = 0;
	build->run_count = 0;
	build->needed_blocks = 0;
}

/* Can the open run, whose filter needs this many blocks, join the finished ones? */
static bool
fits_segment(const RangeBuildState *build, uint32 blocks)
{
	const BfSegment *segment = &build->segment;
	uint64 range_count = (uint64) build->open_range - segment->first_range + 1;
	uint64 total = range_count * Max(blocks, segment->filter_blocks);

	return build->open_range >= bf_segment_end(segment) && range_count <= BF_MAX_SEGMENT_RANGES &&
		   total <= MAX_OVERSIZE * (build->needed_blocks + blocks) + SPARE_BLOCKS &&
		   total <= build->max_segment_blocks && build->list.count <= build->max_segment_hashes;
}

/* The table's last range may lack pages yet. It is sized for the keys that they will bring. */
static double
expected_keys(const RangeBuildState *build, size_t keys)
{
	uint64 pages_per_range = build->directory.settings.pages_per_range;
	uint64 pages = build->table_pages - build->open_range * pages_per_range;

	if (pages == 0 || pages >= pages_per_range)
		return (double) keys;
	return Max((double) keys, Min((double) keys * pages_per_range / pages, build->max_run_hashes));
}

static void
finish_run(RangeBuildState *build)
{
	bf_sort_unique_hashes(&build->list, build->open_start);

	size_t keys = build->list.count - build->open_start;

	if (keys == 0)
		return;

	uint32 blocks = bf_filter_blocks_for(&build->directory.settings, expected_keys(build, keys));

	if (!fits_segment(build, blocks))
		write_segment(build);
	if (build->run_count == 0)
		build->segment = (BfSegment){.first_range = build->open_range};
	build->segment.range_count = build->open_range - build->segment.first_range + 1;
	build->segment.filter_blocks = Max(build->segment.filter_blocks, blocks);
	build->needed_blocks += blocks;
	build->runs[build->run_count++] = (Run){build->open_range, build->list.count};
	build->open_start = build->list.count;
}

static void
collect_tuple(Relation index, ItemPointer tid, Datum *values, bool *nulls, bool alive, void *state)
{
	RangeBuildState *build = state;
	BlockNumber page = ItemPointerGetBlockNumber(tid);

	if (page != build->open_page)
	{
		uint32 range = page / build->directory.settings.pages_per_range;

		if (range != build->open_range)
			finish_run(build);
		build->open_range = range;
		build->open_page = page;
	}
	if (build->list.count - build->open_start >= build->max_run_hashes)
		finish_run(build);

	MemoryContext caller = MemoryContextSwitchTo(build->tuple_context);

	bf_append_tuple_hashes(build->columns, values, nulls, &build->list);
	MemoryContextSwitchTo(caller);
	if (!build->tuple_context->isReset)
		MemoryContextReset(build->tuple_context);
	build->tuples++;
}

/*
 * The list of hashes may be half empty, and so takes up to half of the memory. The segment's blocks
 * take up to a quarter. The rest is for one run's filter, and for sorting that run.
 */
static void
divide_memory(RangeBuildState *build)
{
	size_t quarter = (size_t) maintenance_work_mem * 1024 / 4;
	double bytes_per_key = BF_BLOCK_BYTES / build->directory.settings.keys_per_block;
	size_t hashes = quarter / sizeof(uint64_t);

	build->max_segment_blocks = quarter / BF_BLOCK_BYTES;
	build->max_run_hashes =
		Min(hashes / 4, (size_t) (Min(quarter, MaxAllocSize / 2) / bytes_per_key));
	build->max_segment_hashes = hashes - build->max_run_hashes;
}

IndexBuildResult *
bf_build_range_index(Relation table, Relation index, IndexInfo *info, BfIndexOptions options)
{
	IndexBuildResult *result = palloc0(sizeof(IndexBuildResult));
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter build", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	bf_create_directory(index, MAIN_FORKNUM,
						bf_range_settings(options.fpr, options.pages_per_range));

	RangeBuildState build = {
		.index = index,
		.directory = bf_read_directory(index),
		.columns = bf_range_columns(index),
		.tuple_context = AllocSetContextCreate(context, "bloomfilter key", ALLOCSET_DEFAULT_SIZES),
		.table_pages = RelationGetNumberOfBlocks(table),
		.list = bf_new_hash_list(),
	};

	divide_memory(&build);
	result->heap_tuples = bf_scan_table_for_keys(table, index, info, collect_tuple, &build);
	result->index_tuples = build.tuples;
	finish_run(&build);
	write_segment(&build);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return result;
}

void
bf_build_empty_range_index(Relation index, BfIndexOptions options)
{
	bf_create_directory(index, INIT_FORKNUM,
						bf_range_settings(options.fpr, options.pages_per_range));
}
