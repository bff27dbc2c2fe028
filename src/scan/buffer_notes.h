/*
 * The session's notes on which buffers last held the pages of a table. They outlast the query, so
 * that the next one guesses right from its first page.
 *
 * All tables share one array with an entry for each shared buffer, which is a two-thousandth of
 * shared_buffers. When it is full, it is handed out again from its start. A scan that still points
 * into it then merely guesses wrong, so nothing is ever invalidated.
 */
#ifndef BF_SCAN_BUFFER_NOTES_H
#define BF_SCAN_BUFFER_NOTES_H

#include "postgres.h"

#include "storage/block.h"
#include "storage/buf.h"
#include "utils/relcache.h"

typedef struct BfBufferNotes
{
	Buffer *buffers; /* by block number; InvalidBuffer if unknown */
	BlockNumber block_count;
} BfBufferNotes;

/* Returns the table's notes, which have no blocks if there are none. */
extern BfBufferNotes bf_find_buffer_notes(Relation table);

/* Like that, but first makes room for all of the table's blocks, if they could all be cached. */
extern BfBufferNotes bf_provide_buffer_notes(Relation table);

/* Brings the notes up to date, by reading all buffer descriptors. */
extern void bf_refresh_buffer_notes(BfBufferNotes notes, Relation table);

#endif
