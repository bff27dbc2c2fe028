#include "index/range/directory.h"

#include "miscadmin.h"

#define DIRECTORY_MAGIC 0x42465247 /* "BFRG" */
#define DIRECTORY_VERSION 1

/*
 * The directory is a chain of pages that starts with the metapage. Only the metapage has the magic
 * number, the version and the settings, so an empty page is a valid last page of the chain.
 */
typedef struct DirectoryPage
{
	uint32 magic;
	uint32 version;
	BfRangeSettings settings;
	BlockNumber next_page; /* 0 in the last page */
	uint32 segment_count;
	BfSegment segments[FLEXIBLE_ARRAY_MEMBER];
} DirectoryPage;

#define SEGMENTS_PER_PAGE \
	((BLCKSZ - SizeOfPageHeaderData - offsetof(DirectoryPage, segments)) / sizeof(BfSegment))

StaticAssertDecl(offsetof(DirectoryPage, segments) == 40 && sizeof(BfSegment) == 16,
				 "another layout needs another DIRECTORY_VERSION");

static BfRangeSettings
checked_settings(Relation index, const DirectoryPage *meta)
{
	if (meta->magic != DIRECTORY_MAGIC || meta->version != DIRECTORY_VERSION ||
		meta->settings.pages_per_range == 0 || !(meta->settings.keys_per_block > 0))
		bf_report_index_damage(index, BF_META_PAGE);
	return meta->settings;
}

BfRangeCache *
bf_range_cache(Relation index)
{
	if (likely(index->rd_amcache != NULL))
		return index->rd_amcache;

	BfRangeCache cache = {0};

	/*
	 * This does not use bf_lock_page, because a damaged index must not keep the planner from
	 * planning queries that do not use it. Those that do will report the damage.
	 */
	Buffer buffer = ReadBuffer(index, BF_META_PAGE);
	const DirectoryPage *meta = bf_page_contents(buffer);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	if (meta->magic == DIRECTORY_MAGIC && meta->version == DIRECTORY_VERSION)
		cache.settings = meta->settings;
	UnlockReleaseBuffer(buffer);

	index->rd_amcache = MemoryContextAlloc(index->rd_indexcxt, sizeof(cache));
	return memcpy(index->rd_amcache, &cache, sizeof(cache));
}

void
bf_reset_range_cache(Relation index)
{
	if (index->rd_amcache != NULL)
		pfree(index->rd_amcache);
	index->rd_amcache = NULL;
}

void
bf_create_directory(Relation index, ForkNumber fork, BfRangeSettings settings)
{
	DirectoryPage meta = {
		.magic = DIRECTORY_MAGIC,
		.version = DIRECTORY_VERSION,
		.settings = settings,
	};

	bf_write_page(index, fork, BF_META_PAGE, false, &meta, offsetof(DirectoryPage, segments));
}

static void
remember_segment(BfDirectory *directory, BfSegment segment)
{
	if (directory->segment_count == directory->allocated)
	{
		directory->allocated *= 2;
		directory->segments =
			repalloc(directory->segments, directory->allocated * sizeof(BfSegment));
	}
	directory->segments[directory->segment_count++] = segment;
	directory->segments_on_last_page++;
	directory->first_free_page += bf_segment_page_count(&segment);
}

/* Segments and directory pages follow each other in the file with nothing in between. */
static void
remember_directory_page(BfDirectory *directory)
{
	directory->last_page = directory->first_free_page++;
	directory->segments_on_last_page = 0;
}

static bool
is_valid_segment(const BfDirectory *directory, BfSegment segment)
{
	return segment.first_page == directory->first_free_page && segment.range_count > 0 &&
		   segment.range_count <= BF_MAX_SEGMENT_RANGES && segment.filter_blocks > 0 &&
		   segment.filter_blocks <= BF_MAX_FILTER_BLOCKS &&
		   bf_segment_end(&segment) > segment.first_range;
}

/* Returns false if the page was the last of the chain. */
static bool
read_directory_page(Relation index, BfDirectory *directory)
{
	remember_directory_page(directory);

	Buffer buffer = bf_lock_page(index, directory->last_page, BUFFER_LOCK_SHARE, 0);
	const DirectoryPage *page = bf_page_contents(buffer);
	BlockNumber next_page = page->next_page;

	if (directory->last_page == BF_META_PAGE)
		directory->settings = checked_settings(index, page);
	if (page->segment_count > SEGMENTS_PER_PAGE)
		bf_report_index_damage(index, directory->last_page);
	for (uint32 i = 0; i < page->segment_count; i++)
	{
		if (!is_valid_segment(directory, page->segments[i]))
			bf_report_index_damage(index, directory->last_page);
		remember_segment(directory, page->segments[i]);
	}
	if (next_page != 0 && next_page != directory->first_free_page)
		bf_report_index_damage(index, directory->last_page);
	UnlockReleaseBuffer(buffer);
	return next_page != 0;
}

BfDirectory
bf_read_directory(Relation index)
{
	BfDirectory directory = {.allocated = 64, .first_free_page = BF_META_PAGE};

	directory.segments = palloc(directory.allocated * sizeof(BfSegment));
	while (read_directory_page(index, &directory))
		CHECK_FOR_INTERRUPTS();
	return directory;
}

static void
extend_directory(Relation index, BfDirectory *directory)
{
	BlockNumber next_page = directory->first_free_page;

	bf_write_empty_pages(index, next_page, next_page + 1);

	Buffer buffer = bf_lock_page(index, directory->last_page, BUFFER_LOCK_EXCLUSIVE, 0);
	DirectoryPage *page = bf_page_contents(buffer);

	Assert(page->next_page == 0);
	bf_edit_page(index, buffer, &(BfPageEdit){&page->next_page, &next_page, sizeof(next_page)}, 1);
	UnlockReleaseBuffer(buffer);
	remember_directory_page(directory);
}

static void
write_filled_pages(Relation index, const BfSegment *segment, const uint8 *blocks)
{
	size_t total = (size_t) bf_segment_block_count(segment) * BF_BLOCK_BYTES;
	BfLayerPage contents = {0};

	for (BlockNumber page = 0; page < bf_segment_page_count(segment); page++)
	{
		size_t size = Min(total - page * BF_BYTES_PER_PAGE, BF_BYTES_PER_PAGE);

		CHECK_FOR_INTERRUPTS();
		memcpy(contents.blocks, blocks + page * BF_BYTES_PER_PAGE, size);
		bf_write_page(index, MAIN_FORKNUM, segment->first_page + page, false, &contents,
					  offsetof(BfLayerPage, blocks) + size);
	}
}

static void
list_segment(Relation index, const BfDirectory *directory, const BfSegment *segment)
{
	Buffer buffer = bf_lock_page(index, directory->last_page, BUFFER_LOCK_EXCLUSIVE, 0);
	DirectoryPage *page = bf_page_contents(buffer);
	uint32 segment_count = page->segment_count + 1;
	BfPageEdit edits[] = {
		{&page->segments[page->segment_count], segment, sizeof(*segment)},
		{&page->segment_count, &segment_count, sizeof(segment_count)},
	};

	Assert(page->segment_count == (uint32) directory->segments_on_last_page);
	bf_edit_page(index, buffer, edits, lengthof(edits));
	UnlockReleaseBuffer(buffer);
}

BfSegment
bf_append_segment(Relation index, BfDirectory *directory, BfSegment segment, const uint8 *blocks)
{
	if (directory->segments_on_last_page == SEGMENTS_PER_PAGE)
		extend_directory(index, directory);
	segment.first_page = directory->first_free_page;
	Assert(is_valid_segment(directory, segment));
	if (blocks != NULL)
		write_filled_pages(index, &segment, blocks);
	else
		bf_write_empty_pages(index, segment.first_page,
							 segment.first_page + bf_segment_page_count(&segment));
	list_segment(index, directory, &segment);
	remember_segment(directory, segment);
	return segment;
}

const BfSegment *
bf_newest_segment_of(const BfDirectory *directory, uint32 range)
{
	for (int i = directory->segment_count - 1; i >= 0; i--)
	{
		if (bf_segment_covers(&directory->segments[i], range))
			return &directory->segments[i];
	}
	return NULL;
}
