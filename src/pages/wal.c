/*
 * We write the data of a generic WAL record ourselves. GenericXLogFinish would arrive at the same
 * record by copying each page twice and comparing it byte by byte, which takes several times as
 * long as the rest of adding a key.
 */
#include "pages/wal.h"

#include "access/xloginsert.h"
#include "miscadmin.h"

#include "core/bytes.h"

#if PG_VERSION_NUM >= 190000
#warning "compare Delta with applyPageRedo in generic_xlog.c, and run test/t/index_standby.pl"
#endif

typedef struct FragmentHeader
{
	OffsetNumber offset;
	OffsetNumber length;
} FragmentHeader;

/* What applyPageRedo reads for one page: fragments, each a header and then the new bytes. */
typedef struct Delta
{
	size_t size;
	bool overflowed;
	char fragments[BLCKSZ];
} Delta;

/* The number of leading bytes that are the same in both. Words spare the CPU most branches. */
static inline size_t
equal_at_start(const char *a, const char *b, size_t size)
{
	size_t equal = 0;

	for (; equal + 8 <= size; equal += 8)
	{
		uint64 difference = bf_load64(a + equal) ^ bf_load64(b + equal);

		if (difference != 0)
			return equal + __builtin_ctzll(difference) / 8;
	}
	while (equal < size && a[equal] == b[equal])
		equal++;
	return equal;
}

/* The same for trailing bytes. */
static inline size_t
equal_at_end(const char *a, const char *b, size_t size)
{
	size_t end = size;

	for (; end >= 8; end -= 8)
	{
		uint64 difference = bf_load64(a + end - 8) ^ bf_load64(b + end - 8);

		if (difference != 0)
			return size - end + __builtin_clzll(difference) / 8;
	}
	while (end > 0 && a[end - 1] == b[end - 1])
		end--;
	return size - end;
}

static inline void
apply_edit(Page page, BfPageEdit edit, Delta *delta)
{
	char *target = edit.target;
	const char *bytes = edit.bytes;
	size_t start = equal_at_start(target, bytes, edit.size);
	size_t end = edit.size - equal_at_end(target, bytes, edit.size);

	Assert(target >= page && target + edit.size <= page + BLCKSZ);
	if (start >= end)
		return;

	FragmentHeader header = {.offset = target + start - page, .length = end - start};

	memcpy(target + start, bytes + start, end - start);
	delta->overflowed |= delta->size + sizeof(header) + header.length > sizeof(delta->fragments);
	if (delta->overflowed)
		return;
	memcpy(delta->fragments + delta->size, &header, sizeof(header));
	memcpy(delta->fragments + delta->size + sizeof(header), bytes + start, end - start);
	delta->size += sizeof(header) + header.length;
}

static inline void
apply_change(const BfPageChange *change, Delta *delta)
{
	Page page = BufferGetPage(change->buffer);
	PageHeader header = (PageHeader) page;
	LocationIndex lower = header->pd_lower;

	delta->size = 0;
	delta->overflowed = false;
	for (int i = 0; i < change->edit_count; i++)
	{
		BfPageEdit edit = change->edits[i];
		ptrdiff_t offset = (char *) edit.target - page;

		apply_edit(page, edit, delta);
		if (offset < header->pd_upper)
			lower = Max(lower, offset + edit.size);
	}
	Assert(lower <= header->pd_upper);
	if (lower != header->pd_lower)
		apply_edit(page, (BfPageEdit){&header->pd_lower, &lower, sizeof(lower)}, delta);
	MarkBufferDirty(change->buffer);
}

static void
log_changes(const BfPageChange *changes, Delta *deltas, int count)
{
	XLogBeginInsert();
	for (int i = 0; i < count; i++)
	{
		bool as_image = changes[i].force_image || deltas[i].overflowed;

		XLogRegisterBuffer(i, changes[i].buffer,
						   REGBUF_STANDARD | (as_image ? REGBUF_FORCE_IMAGE : 0));
		if (!as_image)
			XLogRegisterBufData(i, deltas[i].fragments, (int) deltas[i].size);
	}

	XLogRecPtr record_end = XLogInsert(RM_GENERIC_ID, 0);

	for (int i = 0; i < count; i++)
		PageSetLSN(BufferGetPage(changes[i].buffer), record_end);
}

void
bf_change_pages(Relation relation, const BfPageChange *changes, int count)
{
	Delta deltas[MAX_GENERIC_XLOG_PAGES];

	Assert(count > 0 && count <= MAX_GENERIC_XLOG_PAGES);
	START_CRIT_SECTION();
	for (int i = 0; i < count; i++)
		apply_change(&changes[i], &deltas[i]);
	if (RelationNeedsWAL(relation))
		log_changes(changes, deltas, count);
	END_CRIT_SECTION();
}
