#include "shared/rows.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/index.h"
#include "miscadmin.h"
#include "storage/smgr.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "core/kind.h"

#define TUPLE_SIZE (BLCKSZ - BF_TUPLE_OFFSET)
#define MAX_GUESSES 4
#define MAX_ROWS_OF_LAYER (BF_MAX_BYTES / BF_BLOCK_BYTES / BF_BLOCKS_PER_ROW + 1)

StaticAssertDecl(TUPLE_SIZE <= MaxHeapTupleSize, "a row fits a page");
StaticAssertDecl(TUPLE_SIZE + sizeof(ItemIdData) + MinHeapTupleSize > MaxHeapTupleSize,
				 "no other tuple fits beside a row");
StaticAssertDecl(BF_TUPLE_OFFSET % MAXIMUM_ALIGNOF == 0, "a row ends where its page does");

void
bf_report_damage(Relation table, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("shared filter \"%s\" is damaged", RelationGetRelationName(table)),
			errdetail_internal("%s", detail),
			errhint("Restore it from a backup, or call bf_shared_reset and add its keys again."));
}

void
bf_extend_row_map(BfRowMap *map, uint32 end)
{
	if (end <= map->place_count)
		return;

	uint32 count = Max(end, map->place_count + map->place_count / 2);
	BfRowPlace *places = MemoryContextAllocExtended(map->context, count * sizeof(BfRowPlace),
													MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);

	if (map->places != NULL)
	{
		memcpy(places, map->places, map->place_count * sizeof(BfRowPlace));
		pfree(map->places);
	}
	map->places = places;
	map->place_count = count;
}

/* Is this tuple a row as we insert them, and as a restore or a rewrite of the table copies them? */
static bool
is_well_formed(Page page, HeapTuple tuple)
{
	HeapTupleHeader header = tuple->t_data;
	const char *bits = page + BF_BITS_OFFSET - VARHDRSZ;

	return (char *) header == page + BF_TUPLE_OFFSET && tuple->t_len == TUPLE_SIZE &&
		   header->t_hoff == BF_ID_OFFSET - BF_TUPLE_OFFSET &&
		   (header->t_infomask & HEAP_UPDATED) == 0 && VARATT_IS_4B_U(bits) &&
		   VARSIZE_4B(bits) == VARHDRSZ + sizeof(BfBlockRow);
}

static uint32
note_row(BfRowMap *map, Buffer buffer, HeapTuple tuple, BlockNumber page_count)
{
	Page page = BufferGetPage(buffer);
	BlockNumber page_number = BufferGetBlockNumber(buffer);
	uint32 id = *(const uint32 *) (page + BF_ID_OFFSET);

	/* A dump that was taken during growth may lack some of the rows of the unfinished layer. */
	if (!is_well_formed(page, tuple) || id >= page_count + MAX_ROWS_OF_LAYER)
		bf_report_damage(
			map->table, psprintf("A row on page %u was inserted or updated by hand.", page_number));
	if (bf_is_row_found(map, id) && map->places[id].page != page_number)
		bf_report_damage(map->table, psprintf("There are two rows with id %u.", id));
	if (TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(tuple->t_data)))
		map->uncommitted_xmin = HeapTupleHeaderGetXmin(tuple->t_data);
	bf_extend_row_map(map, id + 1);
	map->places[id] = (BfRowPlace){.page = page_number, .recent_buffer = buffer};
	return id;
}

/*
 * Returns the id of the row on a page, or -1. Like a sequence, a filter shows its present state
 * whatever the snapshot of the query.
 */
static int64
note_rows_of_page(BfRowMap *map, BlockNumber page_number, BlockNumber page_count)
{
	Buffer buffer = ReadBuffer(map->table, page_number);
	Page page = BufferGetPage(buffer);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	OffsetNumber last = PageGetMaxOffsetNumber(page);
	int64 id = -1;

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);

		if (!ItemIdIsNormal(item))
			continue;

		HeapTupleData tuple = {
			.t_len = ItemIdGetLength(item),
			.t_tableOid = RelationGetRelid(map->table),
			.t_data = (HeapTupleHeader) PageGetItem(page, item),
		};

		ItemPointerSet(&tuple.t_self, page_number, offset);
		if (HeapTupleSatisfiesVisibility(&tuple, SnapshotSelf, buffer))
			id = note_row(map, buffer, &tuple, page_count);
	}
	UnlockReleaseBuffer(buffer);
	return id;
}

void
bf_find_all_rows(BfRowMap *map)
{
	BlockNumber page_count = RelationGetNumberOfBlocks(map->table);

	for (BlockNumber page = 0; page < page_count; page++)
	{
		CHECK_FOR_INTERRUPTS();
		note_rows_of_page(map, page, page_count);
	}
}

/*
 * As a rule row n is on page n. An interrupted insert shifts the later rows, and a VACUUM FULL that
 * joins a synchronized scan rotates them all. The row that we find instead tells by how much.
 */
static bool
guess_page(BfRowMap *map, uint32 id)
{
	int64 page_count = map->known_pages;
	int64 page = id;

	for (int i = 0; i < MAX_GUESSES && page < page_count && !bf_is_row_found(map, id); i++)
	{
		int64 found = note_rows_of_page(map, page, page_count);

		page += found >= 0 ? id - found : 1;
		page = (page % page_count + page_count) % page_count;
	}
	return bf_is_row_found(map, id);
}

bool
bf_find_row(BfRowMap *map, uint32 id)
{
	if (bf_is_row_found(map, id))
		return true;

	/* Asking for the size of the table is a system call, which is too much for every row. */
	if (map->known_pages == 0)
		map->known_pages = RelationGetNumberOfBlocks(map->table);
	if (!guess_page(map, id))
		bf_find_all_rows(map);
	return bf_is_row_found(map, id);
}

void
bf_require_unseen_row(BfRowMap *map, uint32 id)
{
	if (!bf_find_row(map, id))
		bf_report_damage(map->table, psprintf("Row %u is missing.", id));
}

/*
 * The tuple header of a row that is not frozen, or that was once locked, has hint bits that differ
 * on a standby. That is harmless, but wal_consistency_checking masks them only for heap records.
 */
BfPageChange
bf_row_change(Buffer buffer, const BfPageEdit *edits, int count)
{
	return (BfPageChange){
		.buffer = buffer,
		.edits = edits,
		.edit_count = count,
		.force_image = wal_consistency_checking[RM_GENERIC_ID] &&
					   (!bf_is_own_row(buffer) ||
						HeapTupleHeaderGetRawXmax(bf_row_tuple(buffer)) != InvalidTransactionId),
	};
}

void
bf_edit_row(Relation table, Buffer buffer, const BfPageEdit *edits, int count)
{
	BfPageChange change = bf_row_change(buffer, edits, count);

	bf_change_pages(table, &change, 1);
}

void
bf_freeze_row(Relation table, Buffer buffer)
{
	HeapTupleHeader stored = bf_row_tuple(buffer);
	HeapTupleHeaderData frozen = *stored;

	HeapTupleHeaderSetXmin(&frozen, FrozenTransactionId);
	frozen.t_infomask |= HEAP_XMIN_FROZEN;
	bf_edit_row(table, buffer, &(BfPageEdit){stored, &frozen, SizeofHeapTupleHeader}, 1);
}

/* An edit for each block that has bits keeps the WAL in proportion to the keys that were added. */
void
bf_clear_row(Relation table, Buffer buffer, uint64 epoch)
{
	static const uint8 zeros[BF_BLOCK_BYTES];
	BfBlockRow *row = bf_row_bits(buffer);
	BfStoredWord stored_epoch = bf_stored_word(epoch);
	BfPageEdit edits[BF_BLOCKS_PER_ROW + 2];
	int count = 0;

	for (size_t offset = 0; offset < sizeof(row->blocks); offset += BF_BLOCK_BYTES)
	{
		if (memcmp(row->blocks + offset, zeros, BF_BLOCK_BYTES) != 0)
			edits[count++] = (BfPageEdit){row->blocks + offset, zeros, BF_BLOCK_BYTES};
	}
	if (bf_load_word(&row->weight) != 0)
		edits[count++] = (BfPageEdit){&row->weight, zeros, sizeof(row->weight)};
	if (bf_load_word(&row->epoch) != epoch)
		edits[count++] = (BfPageEdit){&row->epoch, &stored_epoch, sizeof(row->epoch)};
	if (count > 0)
		bf_edit_row(table, buffer, edits, count);
}

/* We need no index, but CLUSTER does. bf_open_shared has checked that each is a btree on id. */
static void
insert_index_entries(Relation table, uint32 id, ItemPointer address)
{
	List *indexes = RelationGetIndexList(table);
	ListCell *cell;

	foreach(cell, indexes)
	{
		Relation index = index_open(lfirst_oid(cell), RowExclusiveLock);
		Datum value = Int32GetDatum((int32) id);
		bool is_null = false;

		if (index->rd_index->indisready)
			index_insert(index, &value, &is_null, address, table, UNIQUE_CHECK_NO, false,
						 BuildIndexInfo(index));
		index_close(index, RowExclusiveLock);
	}
	list_free(indexes);
}

/* Dropped columns are left out: the row could outlive the transaction that added them. */
static HeapTuple
form_row(Relation table, uint32 id, const void *bits, size_t size)
{
	TupleDesc columns = CreateTemplateTupleDesc(2);
	bytea *padded = palloc0(VARHDRSZ + sizeof(BfBlockRow));
	Datum values[] = {Int32GetDatum((int32) id), PointerGetDatum(padded)};
	bool nulls[] = {false, false};

	Assert(size <= sizeof(BfBlockRow));
	TupleDescCopyEntry(columns, 1, RelationGetDescr(table), 1);
	TupleDescCopyEntry(columns, 2, RelationGetDescr(table), 2);
	SET_VARSIZE(padded, VARHDRSZ + sizeof(BfBlockRow));
	if (size > 0)
		memcpy(VARDATA(padded), bits, size);
	return heap_form_tuple(columns, values, nulls);
}

/*
 * The row is an ordinary uncommitted one until it is in the indexes, and is frozen only then. So an
 * error or a crash leaves either a whole row or a dead tuple for VACUUM.
 *
 * Logical decoding would see the insert but none of the adds, and so it is shown neither.
 */
void
bf_insert_row(BfRowMap *map, uint32 id, const void *bits, size_t size)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	HeapTuple tuple = form_row(map->table, id, bits, size);

	Assert(tuple->t_len == TUPLE_SIZE && !bf_is_row_found(map, id));
	bf_extend_row_map(map, id + 1);
	if (id < map->known_pages)
		RelationSetTargetBlock(map->table, id);
	heap_insert(map->table, tuple, FirstCommandId, HEAP_INSERT_NO_LOGICAL, NULL);
	insert_index_entries(map->table, id, &tuple->t_self);

	BlockNumber page = ItemPointerGetBlockNumber(&tuple->t_self);
	Buffer buffer = ReadBuffer(map->table, page);

	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	bf_check_row_in_place(map, buffer, id);
	bf_freeze_row(map->table, buffer);
	UnlockReleaseBuffer(buffer);
	map->places[id] = (BfRowPlace){.page = page, .recent_buffer = buffer};

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}
