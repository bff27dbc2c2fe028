/*
 * A probe pins a page but does not lock it. Within an epoch bits are only ever set, so a block that
 * is read while it changes still has every key whose add had finished.
 */
#include "shared/probe.h"

#include "miscadmin.h"

typedef struct Candidate
{
	BfBlockAddress address;
	uint64 round_hash;
	uint32 key; /* its position in the batch */
} Candidate;

static inline bool
block_passes(BfRowMap *rows, uint64 epoch, const Candidate *candidate, XLogRecPtr *newest_lsn)
{
	Buffer buffer = bf_pin_row(rows, candidate->address.row);
	const BfBlockRow *row = bf_row_bits(buffer);

	if (newest_lsn != NULL)
		LockBuffer(buffer, BUFFER_LOCK_SHARE);

	/* Without a window all rows are in epoch 0, which saves reading a second cache line. */
	bool passes = bf_kernels->block_may_contain(row->blocks + candidate->address.offset,
												candidate->round_hash) &&
				  (epoch == 0 || bf_load_word(&row->epoch) == epoch);

	if (newest_lsn != NULL)
	{
		if (passes)
			*newest_lsn = Max(*newest_lsn, PageGetLSN(BufferGetPage(buffer)));
		LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	}
	ReleaseBuffer(buffer);
	return passes;
}

static pg_attribute_always_inline void
prefetch(const BfRowMap *rows, const Candidate *candidate)
{
	bf_prefetch_row(rows, candidate->address.row,
					offsetof(BfBlockRow, blocks) + candidate->address.offset, false);
}

/* Keeps the candidates that pass their blocks, and returns how many those are. */
static size_t
probe_round(BfRowMap *rows, uint64 epoch, Candidate *candidates, size_t count,
			XLogRecPtr *newest_lsn)
{
	size_t kept = 0;

	for (size_t i = 0; i < Min(count, BF_ROWS_AHEAD); i++)
		prefetch(rows, &candidates[i]);
	for (size_t i = 0; i < count; i++)
	{
		if (i + BF_ROWS_AHEAD < count)
			prefetch(rows, &candidates[i + BF_ROWS_AHEAD]);

		bool passes = block_passes(rows, epoch, &candidates[i], newest_lsn);

		candidates[kept].key = candidates[i].key;
		kept += passes;
	}
	return kept;
}

/* The latest layers come first, since as a rule they are the largest. */
void
bf_probe_generation(BfRowMap *rows, const BfGeneration *generation, int layer_count,
					const uint64_t *hashes, size_t count, bool *passes, XLogRecPtr *newest_lsn)
{
	Candidate candidates[BF_BATCH];

	Assert(count <= BF_BATCH && layer_count <= generation->layer_count);
	while (layer_count-- > 0)
	{
		const BfPagedLayer *layer = &generation->layers[layer_count];
		size_t left = 0;

		for (uint32 key = 0; key < count; key++)
		{
			candidates[left].key = key;
			left += !passes[key];
		}
		for (uint32 round = 0; round < layer->rounds && left > 0; round++)
		{
			CHECK_FOR_INTERRUPTS();
			for (size_t i = 0; i < left; i++)
			{
				candidates[i].round_hash = bf_round_hash(hashes[candidates[i].key], round);
				candidates[i].address = bf_block_address(layer, candidates[i].round_hash);
				bf_require_row(rows, candidates[i].address.row);
			}
			left = probe_round(rows, generation->epoch, candidates, left, newest_lsn);
		}
		for (size_t i = 0; i < left; i++)
			passes[candidates[i].key] = true;
	}
}

/* If the window turns meanwhile, rows that we read may have been cleared, so we start again. */
void
bf_probe_shared(BfSharedFilter *filter, const uint64_t *hashes, size_t count, bool *passes)
{
	BfSharedHeader *header = &filter->header;
	uint64 listed_epoch;

	memset(passes, false, count);
	do
	{
		uint64 epoch = bf_present_epoch(header);

		listed_epoch = header->epoch;
		for (uint64 age = 0; age <= (header->window > 0); age++)
		{
			const BfGeneration *generation = bf_generation(header, epoch - age);

			bf_probe_generation(&filter->rows, generation, generation->layer_count, hashes, count,
								passes, NULL);
		}
		bf_refresh_header(header, &filter->rows);
	} while (header->epoch != listed_epoch);
}
