#include "pages/pages.h"

#include "access/xloginsert.h"
#include "miscadmin.h"

#define META_MAGIC 0x42464958 /* "BFIX" */
#define META_VERSION 1

StaticAssertDecl(offsetof(BfIndexMeta, layers) == 24 && sizeof(BfIndexLayer) == 48,
				 "another layout needs another META_VERSION");
StaticAssertDecl(SizeOfPageHeaderData + sizeof(BfIndexMeta) <= BLCKSZ, "the list fits one page");
StaticAssertDecl(SizeOfPageHeaderData % MAXIMUM_ALIGNOF == 0, "contents follow the header");

static void
report_damage(Relation index, BlockNumber page)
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
		report_damage(index, page);
	return buffer;
}

bool
bf_is_page_written(Relation index, BlockNumber page)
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
		report_damage(index, BF_META_PAGE);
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
		report_damage(index, page);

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
 * The data of a generic WAL record: runs of an offset, a length and that many bytes, as
 * applyPageRedo reads them. GenericXLogFinish would find the same runs by copying the page twice
 * and comparing it byte by byte, which takes several times as long as the rest of an insert.
 */
#if PG_VERSION_NUM >= 190000
#warning "compare Delta with applyPageRedo in generic_xlog.c, and run test/t/index_standby.pl"
#endif

typedef struct RunHeader
{
	OffsetNumber offset;
	OffsetNumber length;
} RunHeader;

typedef struct Delta
{
	size_t size;
	char runs[(BF_MAX_PAGE_EDITS + 1) * (sizeof(RunHeader) + sizeof(BfIndexLayer))];
} Delta;

/* Makes an edit, and notes the span of the bytes that changed. */
static void
apply_edit(Page page, BfPageEdit edit, Delta *delta)
{
	char *target = edit.target;
	const char *bytes = edit.bytes;
	size_t start = 0;
	size_t end = edit.size;

	Assert(edit.size <= sizeof(BfIndexLayer));
	Assert(target >= page && target + edit.size <= page + BLCKSZ);
	while (start < end && target[start] == bytes[start])
		start++;
	while (start < end && target[end - 1] == bytes[end - 1])
		end--;
	if (start == end)
		return;

	RunHeader run = {.offset = target + start - page, .length = end - start};

	Assert(delta->size + sizeof(run) + run.length <= sizeof(delta->runs));
	memcpy(target + start, bytes + start, run.length);
	memcpy(delta->runs + delta->size, &run, sizeof(run));
	memcpy(delta->runs + delta->size + sizeof(run), bytes + start, run.length);
	delta->size += sizeof(run) + run.length;
}

void
bf_edit_page(Relation index, Buffer buffer, const BfPageEdit *edits, int count)
{
	Page page = BufferGetPage(buffer);
	LocationIndex *stored_end = &((PageHeader) page)->pd_lower;
	LocationIndex end = *stored_end;
	Delta delta = {0};

	Assert(count <= BF_MAX_PAGE_EDITS);
	START_CRIT_SECTION();
	for (int i = 0; i < count; i++)
	{
		apply_edit(page, edits[i], &delta);
		end = Max(end, (char *) edits[i].target + edits[i].size - page);
	}
	apply_edit(page, (BfPageEdit){stored_end, &end, sizeof(end)}, &delta);
	MarkBufferDirty(buffer);
	if (RelationNeedsWAL(index))
	{
		XLogBeginInsert();
		XLogRegisterBuffer(0, buffer, REGBUF_STANDARD);
		XLogRegisterBufData(0, delta.runs, (int) delta.size);

		XLogRecPtr logged_at = XLogInsert(RM_GENERIC_ID, 0);

		PageSetLSN(page, logged_at);
	}
	END_CRIT_SECTION();
}
