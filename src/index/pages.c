#include "index/pages.h"

#include "access/xloginsert.h"
#include "miscadmin.h"

#define META_MAGIC 0x42464958 /* "BFIX" */
#define META_VERSION 1

StaticAssertDecl(offsetof(BfIndexMeta, layers) == 24 && sizeof(BfPagedLayer) == 48,
				 "another layout needs another META_VERSION");
StaticAssertDecl(SizeOfPageHeaderData + sizeof(BfIndexMeta) <= BLCKSZ, "the list fits one page");
StaticAssertDecl(SizeOfPageHeaderData % MAXIMUM_ALIGNOF == 0, "contents follow the header");

void
bf_report_index_damage(Relation index, BlockNumber page)
{
	ereport(ERROR, errcode(ERRCODE_INDEX_CORRUPTED),
			errmsg("page %u of bloomfilter index \"%s\" is damaged, or from another release", page,
				   RelationGetRelationName(index)),
			errhint("REINDEX the index."));
}

Buffer
bf_lock_page(Relation index, BlockNumber page, int mode, size_t wanted)
{
	Buffer buffer = ReadBuffer(index, page);

	__builtin_prefetch(BufferGetPage(buffer));
	__builtin_prefetch((char *) bf_page_contents(buffer) + wanted);
	LockBuffer(buffer, mode);
	if (unlikely(PageIsNew(BufferGetPage(buffer))))
		bf_report_index_damage(index, page);
	return buffer;
}

/* False for a page of zeros, which a crash can leave at the end of the file. */
static bool
is_page_written(Relation index, BlockNumber page)
{
	Buffer buffer = ReadBuffer(index, page);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	bool written = !PageIsNew(BufferGetPage(buffer));

	UnlockReleaseBuffer(buffer);
	return written;
}

void
bf_init_meta(BfIndexMeta *meta, double fpr, uint64 capacity)
{
	*meta = (BfIndexMeta){
		.magic = META_MAGIC,
		.version = META_VERSION,
		.fpr = fpr,
		.capacity = capacity,
	};
}

void
bf_read_meta(Relation index, BfIndexMeta *meta)
{
	Buffer buffer = bf_lock_page(index, BF_META_PAGE, BUFFER_LOCK_SHARE, 0);
	const BfIndexMeta *stored = bf_page_contents(buffer);

	if (stored->magic != META_MAGIC || stored->version != META_VERSION ||
		stored->layer_count > BF_INDEX_MAX_LAYERS)
		bf_report_index_damage(index, BF_META_PAGE);
	memcpy(meta, stored, bf_meta_size(stored));
	UnlockReleaseBuffer(buffer);
}

/*
 * Everything past pd_lower is zero. Page images leave that hole out and replay restores it, so a
 * new, empty layer costs little WAL.
 */
void
bf_write_page(Relation index, ForkNumber fork, BlockNumber page, bool exists, const void *contents,
			  size_t size)
{
	Assert(size <= BLCKSZ - SizeOfPageHeaderData);

	Buffer buffer = ReadBufferExtended(index, fork, exists ? page : P_NEW, RBM_ZERO_AND_LOCK, NULL);

	if (BufferGetBlockNumber(buffer) != page)
		bf_report_index_damage(index, page);

	START_CRIT_SECTION();
	PageInit(BufferGetPage(buffer), BLCKSZ, 0);
	memcpy(bf_page_contents(buffer), contents, size);
	((PageHeader) BufferGetPage(buffer))->pd_lower += size;
	MarkBufferDirty(buffer);
	if (RelationNeedsWAL(index) || fork == INIT_FORKNUM)
		log_newpage_buffer(buffer, true);
	END_CRIT_SECTION();

	UnlockReleaseBuffer(buffer);
}

/*
 * Goes on where a cancelled or crashed attempt stopped. Otherwise a statement_timeout shorter than
 * the writing of these pages would fail every insert from then on.
 *
 * Pages are logged in order, and none reaches the disk before its WAL. So all up to the last
 * written one are sound, and only a crash leaves pages of zeros after that.
 */
void
bf_write_empty_pages(Relation index, BlockNumber first, BlockNumber end)
{
	BlockNumber existing = RelationGetNumberOfBlocks(index);
	BlockNumber page = existing;
	uint64 weight = 0;

	for (; page > first && !is_page_written(index, page - 1); page--)
		CHECK_FOR_INTERRUPTS();
	for (page = Max(page, first); page < end; page++)
	{
		CHECK_FOR_INTERRUPTS();
		bf_write_page(index, MAIN_FORKNUM, page, page < existing, &weight, sizeof(weight));
	}
}
