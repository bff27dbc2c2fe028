/*
 * Finds a table's cached pages without the server's buffer mapping table.
 *
 * A lookup in that table waits for memory several times, and nothing can be prefetched until it is
 * done. That is a third of a Bloom Scan's time for a page, and most of its time for a single tuple.
 * So we guess the buffer, prefetch it, and let ReadRecentBuffer check the guess. A wrong guess only
 * costs time.
 *
 * A table that was read into free buffers lies in consecutive ones, so at first we guess that the
 * difference between buffer and block number is what it was for the last page. If that often
 * fails, we note each page's buffer as we find it (buffer_notes.h). Once the wrong guesses have
 * cost as much as reading all buffer descriptors, we do that to complete the notes.
 */
#ifndef BF_SCAN_BUFFER_GUESS_H
#define BF_SCAN_BUFFER_GUESS_H

#include "common/compat.h"

#include "miscadmin.h"
#include "storage/bufmgr.h"

#include "scan/buffer_notes.h"

typedef struct BfBufferGuesser
{
	Relation relation;
	int64 distance; /* from a block number to its buffer */
	int64 wrong_guesses;
	BfBufferNotes notes;
} BfBufferGuesser;

static inline BfBufferGuesser
bf_buffer_guesser(Relation relation)
{
	return (BfBufferGuesser){.relation = relation, .distance = PG_INT32_MAX};
}

/* Returns a shared buffer that may hold the block, or InvalidBuffer. */
static inline Buffer
bf_guess_buffer(const BfBufferGuesser *guesser, BlockNumber block)
{
	Buffer noted =
		block < guesser->notes.block_count ? guesser->notes.buffers[block] : InvalidBuffer;
	int64 buffer = noted != InvalidBuffer ? noted : block + guesser->distance;

	return buffer > 0 && buffer <= NBuffers ? (Buffer) buffer : InvalidBuffer;
}

/* Prefetches what pinning and locking the buffer will need. */
extern void bf_prefetch_buffer(Buffer buffer);

/* Like ReadBufferExtended, for the main fork. */
extern Buffer bf_read_guessed_buffer(BfBufferGuesser *guesser, BlockNumber block,
									 BufferAccessStrategy strategy);

#endif
