/* Probing a shared filter for hashes, beside any number of other readers and writers. */
#ifndef BF_SHARED_PROBE_H
#define BF_SHARED_PROBE_H

#include "shared/table.h"

#include "core/hash.h"

/* How many keys ahead a loop over a batch prefetches. */
#define BF_ROWS_AHEAD 8

/* The block that one round of a key selects in a layer. */
typedef struct BfBlockAddress
{
	uint32 row;
	uint32 offset; /* in the row's blocks */
} BfBlockAddress;

static inline BfBlockAddress
bf_block_address(const BfPagedLayer *layer, uint64 round_hash)
{
	uint32 block = (uint32) (bf_block_offset(round_hash, layer->blocks) / BF_BLOCK_BYTES);

	return (BfBlockAddress){
		.row = (uint32) layer->first_page + block / BF_BLOCKS_PER_ROW,
		.offset = block % BF_BLOCKS_PER_ROW * BF_BLOCK_BYTES,
	};
}

/*
 * Sets passes[i] for each of up to BF_BATCH hashes that passes one of the first `layer_count`
 * layers of a generation. Those that are set already are skipped.
 *
 * A writer gives `newest_lsn`. Pages are then locked, which waits for any add that is under way in
 * them, and `*newest_lsn` is raised to the LSN of each page that let a hash pass.
 */
extern void bf_probe_generation(BfRowMap *rows, const BfGeneration *generation, int layer_count,
								const uint64_t *hashes, size_t count, bool *passes,
								XLogRecPtr *newest_lsn);

/* Probes the whole filter for up to BF_BATCH hashes. */
extern void bf_probe_shared(BfSharedFilter *filter, const uint64_t *hashes, size_t count,
							bool *passes);

#endif
