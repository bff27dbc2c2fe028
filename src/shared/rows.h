/*
 * The rows of a shared filter's table: (id integer, bits bytea), each as large as a heap page.
 *
 * Row 0 is the header, and the others hold blocks. A row never changes its size, and no other tuple
 * fits beside it, so its bytes lie at the same offset of every page. Which page that is changes
 * with VACUUM FULL, CLUSTER and a restore, and each backend finds it out as it needs the row.
 *
 * Numbers within `bits` are little-endian, since a dump may be restored on any machine.
 */
#ifndef BF_SHARED_ROWS_H
#define BF_SHARED_ROWS_H

#include "pages/wal.h"

#include "access/htup_details.h"
#include "storage/buf_internals.h"

#include "common/recent_buffer.h"
#include "core/kernels/kernels.h"

#define BF_HEADER_ROW 0

/* A page's first 96 bytes are the page header, line pointers, and the start of the row. */
#define BF_BLOCKS_PER_ROW ((BLCKSZ - 96) / BF_BLOCK_BYTES)

typedef struct BfStoredWord
{
	uint8 bytes[8];
} BfStoredWord;

static inline uint64
bf_load_word(const BfStoredWord *word)
{
	return bf_load64(word->bytes);
}

static inline BfStoredWord
bf_stored_word(uint64 value)
{
	BfStoredWord word;

	bf_store64(word.bytes, value);
	return word;
}

/* The `bits` of a row of blocks. */
typedef struct BfBlockRow
{
	BfStoredWord weight; /* of its blocks; see paged_layer.h */
	BfStoredWord epoch; /* to a layer of any other epoch, the row is empty */
	uint8 blocks[BF_BLOCKS_PER_ROW * BF_BLOCK_BYTES];
} BfBlockRow;

/* Where the parts of a row's tuple lie in its page. */
#define BF_BITS_OFFSET (BLCKSZ - sizeof(BfBlockRow))
#define BF_ID_OFFSET (BF_BITS_OFFSET - VARHDRSZ - sizeof(int32))
#define BF_TUPLE_OFFSET (BF_ID_OFFSET - MAXALIGN(SizeofHeapTupleHeader))

/* A row that is in use keeps at least this usage count, so that the clock sweep spares it. */
#define BF_ROW_USAGE_COUNT 3

typedef struct BfRowPlace
{
	BlockNumber page;
	Buffer recent_buffer; /* InvalidBuffer until the row has been found */
} BfRowPlace;

/* What this backend knows of where the rows are. It holds until the relcache entry is invalid. */
typedef struct BfRowMap
{
	Relation table; /* open only during a call */
	BlockNumber known_pages; /* the table has at least so many; 0 at the start of each call */
	MemoryContext context;
	BfRowPlace *places; /* by id */
	uint32 place_count;
	TransactionId uncommitted_xmin; /* if rows that were found would vanish with this transaction */
} BfRowMap;

/* Raises the error for a damaged filter. `detail` says what is wrong. */
extern void bf_report_damage(Relation table, const char *detail);

/* Makes the places of the rows below `end` addressable. */
extern void bf_extend_row_map(BfRowMap *map, uint32 end);

/* False if the table has no such row. These may lock any page, so the caller must hold none. */
extern bool bf_find_row(BfRowMap *map, uint32 id);
extern void bf_find_all_rows(BfRowMap *map);
extern void bf_require_unseen_row(BfRowMap *map, uint32 id);

static inline bool
bf_is_row_found(const BfRowMap *map, uint32 id)
{
	return id < map->place_count && map->places[id].recent_buffer != InvalidBuffer;
}

/* Like bf_find_row, but a row that is missing is an error. */
static inline void
bf_require_row(BfRowMap *map, uint32 id)
{
	if (unlikely(!bf_is_row_found(map, id)))
		bf_require_unseen_row(map, id);
}

/*
 * Starts fetching what bf_pin_row, and a read at `offset` in the row's bits, will need. GCC drops
 * calls of a function that only prefetches, so this and any wrapper of it must be inlined.
 */
static pg_attribute_always_inline void
bf_prefetch_row(const BfRowMap *map, uint32 id, size_t offset, bool with_start)
{
	Buffer buffer = map->places[id].recent_buffer;
	const char *page = BufferBlocks + (size_t) (buffer - 1) * BLCKSZ;

	Assert(bf_is_row_found(map, id));
	__builtin_prefetch(GetBufferDescriptor(buffer - 1), 1);
	__builtin_prefetch(page + BF_BITS_OFFSET + offset);
	if (with_start)
	{
		__builtin_prefetch(page);
		__builtin_prefetch(page + BF_BITS_OFFSET);
	}
}

/*
 * Pins the page of a row that has been found. Trying the buffer that it was in last time skips the
 * lookup in the buffer mapping table, which would be most of the cost of a probe.
 */
static inline Buffer
bf_pin_row(BfRowMap *map, uint32 id)
{
	BfRowPlace *place = &map->places[id];

	Assert(bf_is_row_found(map, id));
	if (!bf_pin_recent_buffer(map->table, place->page, place->recent_buffer, BF_ROW_USAGE_COUNT))
		place->recent_buffer = ReadBuffer(map->table, place->page);
	return place->recent_buffer;
}

static inline void *
bf_row_bits(Buffer buffer)
{
	return BufferGetPage(buffer) + BF_BITS_OFFSET;
}

static inline HeapTupleHeader
bf_row_tuple(Buffer buffer)
{
	return (HeapTupleHeader) (BufferGetPage(buffer) + BF_TUPLE_OFFSET);
}

/* Before a write, makes sure that the locked page still holds the row. */
static inline void
bf_check_row_in_place(BfRowMap *map, Buffer buffer, uint32 id)
{
	Page page = BufferGetPage(buffer);

	if (unlikely(((PageHeader) page)->pd_upper != BF_TUPLE_OFFSET ||
				 *(const uint32 *) (page + BF_ID_OFFSET) != id))
		bf_report_damage(map->table, psprintf("Row %u was removed.", id));
}

/* False for a row that came from a restore, or from an ALTER TABLE that rewrote the table. */
static inline bool
bf_is_own_row(Buffer buffer)
{
	return HeapTupleHeaderGetRawXmin(bf_row_tuple(buffer)) == FrozenTransactionId;
}

/* Makes the row of an exclusively locked page visible to all snapshots, and bf_is_own_row true. */
extern void bf_freeze_row(Relation table, Buffer buffer);

/* The change that makes these edits to a row. */
extern BfPageChange bf_row_change(Buffer buffer, const BfPageEdit *edits, int count);
extern void bf_edit_row(Relation table, Buffer buffer, const BfPageEdit *edits, int count);

/* Empties the row of blocks on an exclusively locked page, and gives it to `epoch`. */
extern void bf_clear_row(Relation table, Buffer buffer, uint64 epoch);

/*
 * Inserts a row that stays even if the transaction rolls back. Only one backend at a time may do so
 * in a table.
 */
extern void bf_insert_row(BfRowMap *map, uint32 id, const void *bits, size_t size);

#endif
