#include "scan/buffer_notes.h"

#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "common/recent_buffer.h"

/* A table may grow by this fraction before it needs new notes. */
#define ROOM_TO_GROW 0.125

#if PG_VERSION_NUM >= 160000
#define IS_IN_FILE(tag, file) \
	(BufTagMatchesRelFileLocator(tag, &(file)) && BufTagGetForkNum(tag) == MAIN_FORKNUM)
#else
#define IS_IN_FILE(tag, file) \
	(RelFileNodeEquals((tag)->rnode, file) && (tag)->forkNum == MAIN_FORKNUM)
#endif

typedef struct TableEntry
{
	Oid table;
	BfBufferNotes notes;
} TableEntry;

static HTAB *tables;
static Buffer *all_notes;
static BlockNumber used_count;

BfBufferNotes
bf_find_buffer_notes(Relation table)
{
	TableEntry *entry =
		tables != NULL ? hash_search(tables, &RelationGetRelid(table), HASH_FIND, NULL) : NULL;

	return entry != NULL ? entry->notes : (BfBufferNotes){0};
}

static void
forget_all_tables(void)
{
	HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(TableEntry)};

	if (all_notes == NULL)
		all_notes = MemoryContextAllocHuge(TopMemoryContext, NBuffers * sizeof(Buffer));
	hash_destroy(tables);
	tables = NULL; /* in case the next call fails */
	tables = hash_create("bloomfilter buffer notes", 16, &control, HASH_ELEM | HASH_BLOBS);
	used_count = 0;
}

BfBufferNotes
bf_provide_buffer_notes(Relation table)
{
	BlockNumber block_count = RelationGetNumberOfBlocks(table);
	BfBufferNotes notes = bf_find_buffer_notes(table);

	if (block_count <= notes.block_count || block_count > (BlockNumber) NBuffers)
		return notes;
	notes.block_count = (BlockNumber) Min(block_count * (1 + ROOM_TO_GROW), NBuffers);
	if (tables == NULL || notes.block_count > NBuffers - used_count)
		forget_all_tables();
	notes.buffers = memset(all_notes + used_count, 0, notes.block_count * sizeof(Buffer));
	used_count += notes.block_count;
	((TableEntry *) hash_search(tables, &RelationGetRelid(table), HASH_ENTER, NULL))->notes = notes;
	return notes;
}

/* The tags are read without a lock, since they only serve as guesses. */
void
bf_refresh_buffer_notes(BfBufferNotes notes, Relation table)
{
	if (notes.block_count == 0)
		return;
	for (int i = 0; i < NBuffers; i++)
	{
		BufferTag tag = GetBufferDescriptor(i)->tag;

		if (IS_IN_FILE(&tag, RELATION_FILE_LOCATOR(table)) && tag.blockNum < notes.block_count)
			notes.buffers[tag.blockNum] = i + 1;
	}
}
