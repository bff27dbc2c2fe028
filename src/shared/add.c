/*
 * Only the last layer of the latest generation takes keys. An add first probes the other layers,
 * and then tests and sets the key's bits in the last one with all of the key's rows locked.
 *
 * Why no key is new twice: with those locks held, the writer checks that the header is still the
 * one that it read. A writer that has seen a later header probes this layer with share locks. So
 * either it comes first, and we notice the new header and start again, or it waits for us and finds
 * the key.
 *
 * A writer waits for rows only in the order of their ids, and for the header only after rows.
 */
#include "shared/add.h"

#include "miscadmin.h"

#include "shared/commit.h"
#include "shared/growth.h"
#include "shared/probe.h"

/* The most blocks in which one key can set bits in a layer, and so the most rows that it needs. */
#define MAX_ROUNDS 16

/* A row that is locked exclusively, and the changes that wait to be made to it. */
typedef struct HeldRow
{
	uint32 id;
	Buffer buffer;
	BfBlockRow *stored;
	uint64 weight; /* with those changes */
	int block_count;
	uint8 blocks[MAX_ROUNDS][BF_BLOCK_BYTES];
	BfStoredWord stored_weight;
	BfPageEdit edits[MAX_ROUNDS + 1]; /* one for each of `blocks`, then one for the weight */
} HeldRow;

/*
 * Writing a WAL record costs more than all the rest of an add. So a writer keeps the rows of a few
 * keys locked, and then changes them all in one record.
 */
typedef struct Writer
{
	BfSharedFilter *filter;
	const BfPagedLayer *layer;
	XLogRecPtr newest_lsn; /* of the pages that hold the keys so far */
	int row_count;
	HeldRow rows[MAX_ROUNDS];
} Writer;

static inline void
release_row(Writer *writer, HeldRow *row)
{
	writer->newest_lsn = Max(writer->newest_lsn, PageGetLSN(BufferGetPage(row->buffer)));
	UnlockReleaseBuffer(row->buffer);
}

/* Makes and logs the waiting changes, and releases all rows. */
static void
flush(Writer *writer)
{
	BfPageChange changes[MAX_ROUNDS];
	int count = 0;

	for (int i = 0; i < writer->row_count; i++)
	{
		HeldRow *row = &writer->rows[i];

		if (row->block_count == 0)
			continue;
		row->stored_weight = bf_stored_word(row->weight);
		row->edits[row->block_count] =
			(BfPageEdit){&row->stored->weight, &row->stored_weight, sizeof(BfStoredWord)};
		changes[count++] = bf_row_change(row->buffer, row->edits, row->block_count + 1);
	}
	for (int done = 0; done < count; done += MAX_GENERIC_XLOG_PAGES)
		bf_change_pages(writer->filter->rows.table, changes + done,
						Min(count - done, MAX_GENERIC_XLOG_PAGES));
	for (int i = 0; i < writer->row_count; i++)
		release_row(writer, &writer->rows[i]);
	writer->row_count = 0;
}

static inline HeldRow *
held_row(Writer *writer, uint32 id)
{
	for (int i = 0; i < writer->row_count; i++)
	{
		if (writer->rows[i].id == id)
			return &writer->rows[i];
	}
	return NULL;
}

/* Locks a row that is not held yet. False if that would mean waiting, and `wait` is false. */
static inline bool
hold_row(Writer *writer, uint32 id, bool wait)
{
	Buffer buffer = bf_pin_row(&writer->filter->rows, id);

	if (wait)
		LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	else if (!ConditionalLockBuffer(buffer))
	{
		ReleaseBuffer(buffer);
		return false;
	}
	bf_check_row_in_place(&writer->filter->rows, buffer, id);
	Assert(writer->row_count < MAX_ROUNDS);

	HeldRow *row = &writer->rows[writer->row_count++];

	row->id = id;
	row->buffer = buffer;
	row->stored = bf_row_bits(buffer);
	row->weight = bf_load_word(&row->stored->weight);
	row->block_count = 0;
	return true;
}

/* Takes a key's rows in addition to those held, if there is room and none has to be waited for. */
static inline bool
try_to_hold_rows(Writer *writer, const BfBlockAddress *addresses, uint32 rounds)
{
	if (writer->row_count + rounds > MAX_GENERIC_XLOG_PAGES)
		return false;
	for (uint32 round = 0; round < rounds; round++)
	{
		HeldRow *row = held_row(writer, addresses[round].row);

		if (row != NULL ? row->block_count + rounds > MAX_ROUNDS
						: !hold_row(writer, addresses[round].row, false))
			return false;
	}
	return true;
}

static inline void
hold_rows(Writer *writer, const BfBlockAddress *addresses, uint32 rounds)
{
	if (writer->row_count > 0 && try_to_hold_rows(writer, addresses, rounds))
		return;
	if (writer->row_count > 0)
		flush(writer);

	/* Each pass takes the lowest row above those that are held. */
	for (uint32 last = BF_HEADER_ROW;;)
	{
		uint32 next = PG_UINT32_MAX;

		for (uint32 round = 0; round < rounds; round++)
		{
			if (addresses[round].row > last)
				next = Min(next, addresses[round].row);
		}
		if (next == PG_UINT32_MAX)
			return;
		hold_row(writer, next, true);
		last = next;
	}
}

/* Tests one round of a key in a held row, and if it lacks bits there, queues setting them. */
static inline BfAddOutcome
set_bits(Writer *writer, BfBlockAddress address, uint64 round_hash, bool *was_absent)
{
	BfSharedFilter *filter = writer->filter;
	HeldRow *row = held_row(writer, address.row);
	uint8 *target = row->stored->blocks + address.offset;
	uint8 changed[BF_BLOCK_BYTES];
	int slot = 0;

	/* A row is cleared not when the window turns, but when it takes its first key after that. */
	if (unlikely(bf_load_word(&row->stored->epoch) != filter->header.epoch))
	{
		Assert(row->block_count == 0);
		bf_clear_row(filter->rows.table, row->buffer, filter->header.epoch);
		row->weight = 0;
	}
	while (slot < row->block_count && row->edits[slot].target != target)
		slot++;

	const uint8 *present = slot < row->block_count ? row->blocks[slot] : target;

	if (bf_kernels->block_may_contain(present, round_hash))
		return BF_ADD_DONE;
	memcpy(changed, present, BF_BLOCK_BYTES);

	uint64 added = bf_set_block_bits(changed, round_hash);
	uint64 lacking = bf_weight_lacking(writer->layer, row->weight, added);

	if (unlikely(lacking > 0))
	{
		BfAddOutcome outcome = bf_reserve_shared_weight(&filter->header, &filter->rows, lacking);

		if (outcome != BF_ADD_DONE)
			return outcome;
	}
	memcpy(row->blocks[slot], changed, BF_BLOCK_BYTES);
	row->edits[slot] = (BfPageEdit){target, row->blocks[slot], BF_BLOCK_BYTES};
	row->block_count = Max(row->block_count, slot + 1);
	row->weight += added;
	*was_absent = true;
	return BF_ADD_DONE;
}

/* A key that fails half way leaves some bits behind, but not all, so it does not pass. */
static pg_attribute_always_inline BfAddOutcome
add_hash(Writer *writer, uint64 hash, uint32 rounds, bool *was_absent)
{
	BfBlockAddress addresses[MAX_ROUNDS];
	BfAddOutcome outcome = BF_ADD_DONE;

	for (uint32 round = 0; round < rounds; round++)
		addresses[round] = bf_block_address(writer->layer, bf_round_hash(hash, round));
	hold_rows(writer, addresses, rounds);
	if (!bf_is_header_current(&writer->filter->header))
		return BF_ADD_HEADER_CHANGED;
	for (uint32 round = 0; round < rounds && outcome == BF_ADD_DONE; round++)
		outcome = set_bits(writer, addresses[round], bf_round_hash(hash, round), was_absent);

	/* Rows with nothing to write would only be in the way of others. */
	while (writer->row_count > 0 && writer->rows[writer->row_count - 1].block_count == 0)
		release_row(writer, &writer->rows[--writer->row_count]);
	return outcome;
}

static pg_attribute_always_inline void
prefetch_rows(Writer *writer, uint64 hash, uint32 rounds)
{
	for (uint32 round = 0; round < rounds; round++)
	{
		BfBlockAddress address = bf_block_address(writer->layer, bf_round_hash(hash, round));

		bf_prefetch_row(&writer->filter->rows, address.row,
						offsetof(BfBlockRow, blocks) + address.offset, true);
	}
}

/*
 * Adds the hashes that `keys` selects to the last layer, until one fails. Returns how many went in.
 * This is inlined so that the usual single round is compiled without its loops.
 */
static pg_attribute_always_inline size_t
add_to_last_layer(Writer *writer, uint32 rounds, const uint64_t *hashes, const uint16 *keys,
				  size_t count, bool *was_absent, BfAddOutcome *outcome)
{
	size_t done = 0;

	/* Finding a row may lock any page, so it must come before we hold one. */
	for (size_t i = 0; i < count; i++)
	{
		for (uint32 round = 0; round < rounds; round++)
			bf_require_row(
				&writer->filter->rows,
				bf_block_address(writer->layer, bf_round_hash(hashes[keys[i]], round)).row);
		if (i < BF_ROWS_AHEAD)
			prefetch_rows(writer, hashes[keys[i]], rounds);
	}
	for (; done < count; done++)
	{
		if (done + BF_ROWS_AHEAD < count)
			prefetch_rows(writer, hashes[keys[done + BF_ROWS_AHEAD]], rounds);
		*outcome = add_hash(writer, hashes[keys[done]], rounds, &was_absent[keys[done]]);
		if (*outcome != BF_ADD_DONE)
			break;
	}
	flush(writer);
	return done;
}

/* Adds hashes until the header changes or the last layer is full, and returns how many. */
static size_t
add_under_header(Writer *writer, const uint64_t *hashes, size_t count, bool *is_new,
				 BfAddOutcome *outcome)
{
	BfSharedHeader *header = &writer->filter->header;
	BfRowMap *rows = &writer->filter->rows;
	const BfGeneration *latest = bf_generation(header, header->epoch);
	const BfGeneration *previous = bf_generation(header, header->epoch - 1);
	bool seen[BF_BATCH];
	uint16 keys[BF_BATCH];
	size_t key_count = 0;

	/* A key in an earlier layer of this generation needs no room, so repeats cause no growth. */
	memset(seen, false, count);
	if (latest->layer_count > 1)
		bf_probe_generation(rows, latest, latest->layer_count - 1, hashes, count, seen,
							&writer->newest_lsn);
	for (size_t i = 0; i < count; i++)
	{
		keys[key_count] = (uint16) i;
		key_count += !seen[i];
	}

	/* A key in the previous generation is not new, but is added again so that it outlives it. */
	if (previous->layer_count > 0)
		bf_probe_generation(rows, previous, previous->layer_count, hashes, count, seen,
							&writer->newest_lsn);

	writer->layer = &latest->layers[latest->layer_count - 1];
	memset(is_new, false, count);
	*outcome = BF_ADD_DONE;

	uint32 rounds = writer->layer->rounds;
	size_t added =
		rounds == 1 ? add_to_last_layer(writer, 1, hashes, keys, key_count, is_new, outcome)
					: add_to_last_layer(writer, rounds, hashes, keys, key_count, is_new, outcome);
	size_t done = added < key_count ? keys[added] : count;

	for (size_t i = 0; i < done; i++)
		is_new[i] &= !seen[i];
	return done;
}

void
bf_add_shared(BfSharedFilter *filter, const uint64_t *hashes, size_t count, bool *is_new)
{
	BfSharedHeader *header = &filter->header;
	uint64 epoch = bf_present_epoch(header);
	BfAddOutcome outcome = BF_ADD_DONE;
	Writer writer;

	Assert(count <= BF_BATCH);
	writer.filter = filter;
	writer.newest_lsn = InvalidXLogRecPtr;
	writer.row_count = 0;
	for (size_t done = 0; done < count;)
	{
		CHECK_FOR_INTERRUPTS();
		if (header->is_restored)
			bf_recount_shared(filter);
		else if (outcome == BF_ADD_LAYER_FULL || epoch > header->epoch ||
				 bf_generation(header, header->epoch)->layer_count == 0)
		{
			bf_grow_shared(filter, Max(epoch, header->epoch));
			outcome = BF_ADD_DONE;
		}
		else
		{
			done += add_under_header(&writer, hashes + done, count - done, is_new + done, &outcome);
			if (RelationNeedsWAL(filter->rows.table))
				bf_rely_on_wal(writer.newest_lsn);
			if (outcome == BF_ADD_HEADER_CHANGED)
				bf_read_shared_header(header, &filter->rows);
		}
	}
}
