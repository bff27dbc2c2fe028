#include "scan/buffer_guess.h"

#include "executor/instrument.h"
#include "pgstat.h"

#include "common/recent_buffer.h"

/* A lookup in the mapping table takes as long as reading this many buffer descriptors. */
#define DESCRIPTORS_FOR_A_LOOKUP 100

/* A table whose pages are not in consecutive buffers gets notes after so many wrong guesses. */
#define WRONG_GUESSES_FOR_NOTES 64

void
bf_prefetch_buffer(Buffer buffer)
{
	__builtin_prefetch(GetBufferDescriptor(buffer - 1), 1);
	__builtin_prefetch(BufferGetPage(buffer));
}

static void
learn_from_wrong_guess(BfBufferGuesser *guesser, BlockNumber block, Buffer buffer, bool was_cached)
{
	BfBufferNotes *notes = &guesser->notes;

	guesser->distance = (int64) buffer - block;
	if (was_cached)
	{
		int64 count = ++guesser->wrong_guesses;

		if (count == 1)
			*notes = bf_find_buffer_notes(guesser->relation);
		else if (count == WRONG_GUESSES_FOR_NOTES)
			*notes = bf_provide_buffer_notes(guesser->relation);
		else if (count == WRONG_GUESSES_FOR_NOTES + 1 + NBuffers / DESCRIPTORS_FOR_A_LOOKUP)
			bf_refresh_buffer_notes(*notes, guesser->relation);
	}
	if (block < notes->block_count)
		notes->buffers[block] = buffer;
}

Buffer
bf_read_guessed_buffer(BfBufferGuesser *guesser, BlockNumber block, BufferAccessStrategy strategy)
{
	Relation relation = guesser->relation;
	Buffer guess = bf_guess_buffer(guesser, block);

	/* With a strategy, ReadBuffer itself raises the usage count no higher than 1. */
	if (BufferIsValid(guess) &&
		bf_pin_recent_buffer(relation, block, guess, strategy != NULL ? 1 : 2))
	{
		pgstat_count_buffer_read(relation);
		pgstat_count_buffer_hit(relation);
		return guess;
	}

	int64 hits = pgBufferUsage.shared_blks_hit;
	Buffer buffer = ReadBufferExtended(relation, MAIN_FORKNUM, block, RBM_NORMAL, strategy);

	if (buffer != guess && !BufferIsLocal(buffer))
		learn_from_wrong_guess(guesser, block, buffer, pgBufferUsage.shared_blks_hit > hits);
	return buffer;
}
