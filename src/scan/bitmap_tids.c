#include "scan/bitmap_tids.h"

#include "access/htup_details.h"
#include "catalog/pg_am.h"
#include "catalog/pg_class.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/syscache.h"

#include "common/plan_tree.h"

/* A hypothetical index is not in the catalog. */
static bool
is_btree(Oid index)
{
	return GetSysCacheOid1(RELOID, Anum_pg_class_relam, ObjectIdGetDatum(index)) == BTREE_AM_OID;
}

/* Other kinds of index may add whole pages, or need each tuple rechecked. */
static bool
should_be_exact(Plan *bitmap)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, bf_plan_children(bitmap))
	{
		if (!should_be_exact(*(Plan **) lfirst(cell)))
			return false;
	}
	return bitmap->plan_rows <= (double) tbm_calculate_entries((Size) work_mem * 1024) &&
		   (!IsA(bitmap, BitmapIndexScan) || is_btree(((BitmapIndexScan *) bitmap)->indexid));
}

bool
bf_can_list_bitmap_tids(const BitmapHeapScan *scan)
{
	return !scan->scan.plan.parallel_aware && should_be_exact(outerPlan(scan));
}

/*
 * Any line pointer of a lossy page may be the root of a HOT chain. Those that are added after this
 * are not visible to our snapshot.
 */
static void
list_whole_page(BfBitmapTids *tids)
{
	Buffer buffer = ReadBuffer(tids->source->ss.ss_currentRelation, tids->block);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	tids->count = PageGetMaxOffsetNumber(BufferGetPage(buffer));
	UnlockReleaseBuffer(buffer);
	Assert(tids->count <= MaxHeapTuplesPerPage);
	for (int i = 0; i < tids->count; i++)
		tids->offsets[i] = (OffsetNumber) (FirstOffsetNumber + i);
}

#if PG_VERSION_NUM >= 180000
#define tbm_begin_iterate tbm_begin_private_iterate
#define tbm_end_iterate tbm_end_private_iterate

static bool
take_page(BfBitmapTids *tids)
{
	TBMIterateResult page;

	if (!tbm_private_iterate(tids->iterator, &page))
		return false;
	tids->block = page.blockno;
	tids->needs_recheck = page.recheck;
	if (page.lossy)
		list_whole_page(tids);
	else
		tids->count = tbm_extract_page_tuple(&page, tids->offsets, lengthof(tids->offsets));
	tids->source->stats.lossy_pages += page.lossy;
	tids->source->stats.exact_pages += !page.lossy;
	return true;
}
#else
static bool
take_page(BfBitmapTids *tids)
{
	const TBMIterateResult *page = tbm_iterate(tids->iterator);

	if (page == NULL)
		return false;

	bool is_lossy = page->ntuples < 0;

	tids->block = page->blockno;
	tids->needs_recheck = page->recheck;
	tids->count = page->ntuples;
	if (is_lossy)
		list_whole_page(tids);
	else
		memcpy(tids->offsets, page->offsets, tids->count * sizeof(OffsetNumber));
	tids->source->lossy_pages += is_lossy;
	tids->source->exact_pages += !is_lossy;
	return true;
}
#endif

bool
bf_next_bitmap_page(BfBitmapTids *tids)
{
	if (tids->iterator == NULL)
	{
		/* The source frees the bitmap when it is rescanned or ended. */
		tids->source->tbm = castNode(TIDBitmap, MultiExecProcNode(outerPlanState(tids->source)));
		tids->iterator = tbm_begin_iterate(tids->source->tbm);
	}
	tids->next = tids->count = 0;
	while (tids->count == 0)
	{
		CHECK_FOR_INTERRUPTS();
		if (!take_page(tids))
			return false;
	}
	return true;
}

void
bf_reset_bitmap_tids(BfBitmapTids *tids)
{
	if (tids->iterator != NULL)
		tbm_end_iterate(tids->iterator);
	tids->iterator = NULL;
	tids->next = tids->count = 0;
}
