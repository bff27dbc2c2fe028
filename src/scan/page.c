#include "scan/page.h"

#include "storage/bufmgr.h"

static void
finish_reading_ahead(BfPage *page)
{
	BfReadAhead ahead = page->ahead;

	while (ahead.next < ahead.end)
		bf_read_ahead(&ahead);
	page->ahead = ahead;
}

void
bf_start_page(BfPage *page, Buffer buffer, BlockNumber block, Buffer next_buffer)
{
	page->was_guessed = buffer == page->next_buffer;
	if (page->was_guessed)
		finish_reading_ahead(page);
	page->ahead = (BfReadAhead){0};
	page->prefetched = false;
	page->buffer = buffer;
	page->block = block;
	page->next_buffer = next_buffer;
}

static BfReadAhead
whole_page(Buffer buffer)
{
	const char *bytes = BufferGetPage(buffer);

	return (BfReadAhead){bytes, bytes + BLCKSZ};
}

/*
 * If we guessed this page's buffer, it was prefetched while we worked on the previous page, and we
 * start on the next. Otherwise we must prefetch this page now.
 */
void
bf_prefetch_page(BfPage *page)
{
	if (page->prefetched)
		return;
	if (!page->was_guessed)
	{
		page->ahead = whole_page(page->buffer);
		finish_reading_ahead(page);
	}
	else if (BufferIsValid(page->next_buffer))
		page->ahead = whole_page(page->next_buffer);
	page->prefetched = true;
}

/* Most rows are usually dropped, so this skips eight of them at a time. */
void
bf_keep_rows(BfPage *page, const bool *keep)
{
	int count = page->count;
	int kept = 0;

	for (int start = 0; start < count; start += 8)
	{
		uint64 eight = 1;

		if (start + 8 <= count)
			memcpy(&eight, keep + start, sizeof(eight));
		for (int i = start; eight != 0 && i < Min(start + 8, count); i++)
		{
			page->offsets[kept] = page->offsets[i];
			page->tuples[kept] = page->tuples[i];
			kept += keep[i];
		}
	}
	page->count = kept;
}
