/*
 * We write the data of a generic WAL record ourselves. GenericXLogFinish would arrive at the same
 * record by copying each page twice and comparing it byte by byte, which takes several times as
 * long as the rest of adding a key.
 */
#include "pages/wal.h"

#include "access/xloginsert.h"
#include "miscadmin.h"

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

static inline void
apply_edit(Page page, BfPageEdit edit, Delta *delta)
{
	char *target = edit.target;
	const char *bytes = edit.bytes;
	size_t start = 0;
	size_t end = edit.size;

	Assert(target >= page && target + edit.size <= page + BLCKSZ);
	while (start < end && target[start] == bytes[start])
		start++;
	while (start < end && target[end - 1] == bytes[end - 1])
		end--;
	if (start == end)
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
