#include "scan/buffer_guess.h"

#include "executor/instrument.h"
#include "pgstat.h"

#include "common/recent_buffer.h"

/* A lookup in the mapping table takes as long as reading this many buffer descriptors. */
#define DESCRIPTORS_FOR_A_LOOKUP 100

#if PG_VERSION_NUM >= 160000
#define IS_IN_FILE(tag, file) \
	(BufTagMatchesRelFileLocator(tag, &(file)) && BufTagGetForkNum(tag) == MAIN_FORKNUM)
#else
#define IS_IN_FILE(tag, file) \
	(RelFileNodeEquals((tag)->rnode, file) && (tag)->forkNum == MAIN_FORKNUM)
#endif

void
bf_prefetch_buffer(Buffer buffer)
{
	__builtin_prefetch(GetBufferDescriptor(buffer - 1), 1);
	__builtin_prefetch(BufferGetPage(buffer));
}

/* The tags are read without a lock, since they only serve as guesses. */
static void
read_descriptors(BfBufferGuesser *guesser)
{
	Relation relation = guesser->relation;
	BlockNumber block_count = RelationGetNumberOfBlocks(relation);

	/* This also bounds the memory, at a two-thousandth of shared_buffers. */
	if (block_count > (BlockNumber) NBuffers)
		return;
	guesser->buffers = MemoryContextAllocExtended(guesser->memory, block_count * sizeof(Buffer),
												  MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	guesser->block_count = block_count;
	for (int i = 0; i < NBuffers; i++)
	{
		BufferTag tag = GetBufferDescriptor(i)->tag;

		if (IS_IN_FILE(&tag, RELATION_FILE_LOCATOR(relation)) && tag.blockNum < block_count)
			guesser->buffers[tag.blockNum] = i + 1;
	}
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

	if (buffer == guess || BufferIsLocal(buffer))
		return buffer;
	guesser->distance = (int64) buffer - block;
	if (block < guesser->block_count)
		guesser->buffers[block] = buffer;
	else if (pgBufferUsage.shared_blks_hit > hits &&
			 guesser->wrong_guesses <= NBuffers / DESCRIPTORS_FOR_A_LOOKUP &&
			 guesser->wrong_guesses++ == NBuffers / DESCRIPTORS_FOR_A_LOOKUP)
		read_descriptors(guesser);
	return buffer;
}
