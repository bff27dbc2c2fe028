#include "shared/growth.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lmgr.h"

/* A heavyweight lock, so that those who wait can be cancelled. Readers never take it. */
static void
lock_growth(BfSharedFilter *filter)
{
	LockDatabaseObject(RelationRelationId, filter->table_id, 0, ExclusiveLock);
}

static void
unlock_growth(BfSharedFilter *filter)
{
	UnlockDatabaseObject(RelationRelationId, filter->table_id, 0, ExclusiveLock);
}

/*
 * Returns a layer that is live in `epoch` and has any of the rows from `first` to before `end`, and
 * sets `*layer_epoch` to its generation's epoch. Returns NULL if there is none.
 */
static const BfPagedLayer *
layer_within(const BfSharedHeader *header, uint64 epoch, uint32 first, uint32 end,
			 uint64 *layer_epoch)
{
	for (uint64 age = 0; age < 2; age++)
	{
		const BfGeneration *generation = bf_generation(header, epoch - age);

		*layer_epoch = generation->epoch;
		for (int i = 0; i < generation->layer_count; i++)
		{
			const BfPagedLayer *layer = &generation->layers[i];

			if (layer->first_page < end && bf_layer_end(layer) > first)
				return layer;
		}
	}
	return NULL;
}

/* Finds the lowest run of rows that no live layer has, so the rows of expired layers are reused. */
static uint32
first_free_run(const BfSharedHeader *header, uint64 epoch, uint32 length)
{
	uint32 first = BF_HEADER_ROW + 1;
	const BfPagedLayer *obstacle;
	uint64 unused;

	while ((obstacle = layer_within(header, epoch, first, first + length, &unused)) != NULL)
		first = bf_layer_end(obstacle);
	return first;
}

/*
 * Goes on where a cancelled or crashed attempt stopped. Otherwise a statement_timeout shorter than
 * the writing of a layer would fail every add from then on.
 *
 * Ids have no gaps, and each row takes a page. So if the highest row that the table has room for is
 * there, no other needs to be looked for. If it is not, bf_find_row has found all that are.
 */
static void
insert_missing_rows(BfRowMap *rows, uint32 first, uint32 end)
{
	rows->known_pages = RelationGetNumberOfBlocks(rows->table);

	uint32 highest = Min(end, rows->known_pages) - 1;

	if (highest >= first && bf_find_row(rows, highest))
		first = highest + 1;
	for (uint32 id = first; id < end; id++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!bf_is_row_found(rows, id))
			bf_insert_row(rows, id, NULL, 0);
	}
}

static void
report_full(const BfSharedFilter *filter)
{
	const BfSharedHeader *header = &filter->header;
	bool grows = header->settings.on_full == BF_ON_FULL_GROW;

	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("shared filter \"%s\" is full", RelationGetRelationName(filter->rows.table)),
			grows ? errdetail("It has reached the limit of %d layers.", BF_SHARED_MAX_LAYERS)
				  : errdetail("Another key would lift its false-positive rate above %g.",
							  header->settings.fpr),
			grows ? errhint("Spread the keys over several filters with bf_shard.")
				  : errhint("Create it with a larger capacity, or with on_full => 'grow'."));
}

/* A layer's rows are logged before it is listed, so a listed row exists after a crash too. */
static void
append_layer(BfSharedFilter *filter, uint64 epoch)
{
	BfSharedHeader *header = &filter->header;
	const BfGeneration *generation = bf_generation(header, epoch);
	BfSettings settings = bf_generation_settings(&header->settings, header->window);

	if (generation->layer_count >= (settings.on_full == BF_ON_FULL_GROW ? BF_SHARED_MAX_LAYERS : 1))
		report_full(filter);

	BfPagedLayer layer = bf_plan_paged_layer(&settings, generation->layers, generation->layer_count,
											 BF_BLOCKS_PER_ROW);

	layer.first_page = first_free_run(header, epoch, bf_count_pages(&layer, BF_BLOCKS_PER_ROW));
	insert_missing_rows(&filter->rows, (uint32) layer.first_page, bf_layer_end(&layer));
	bf_list_shared_layer(header, &filter->rows, epoch, &layer);
}

void
bf_grow_shared(BfSharedFilter *filter, uint64 epoch)
{
	lock_growth(filter);
	if (bf_is_header_current(&filter->header))
		append_layer(filter, epoch);
	else
		bf_read_shared_header(&filter->header, &filter->rows);
	unlock_growth(filter);
}

/*
 * Bits of no live layer were set after the dump had read the header, and so may be dropped. The
 * dump may also have missed some rows of a layer that was still being inserted.
 */
static void
recount_row(BfSharedFilter *filter, uint32 id)
{
	BfSharedHeader *header = &filter->header;
	Relation table = filter->rows.table;
	uint64 epoch;
	BfPagedLayer *layer = (BfPagedLayer *) layer_within(header, header->epoch, id, id + 1, &epoch);

	if (layer == NULL && !bf_is_row_found(&filter->rows, id))
		bf_insert_row(&filter->rows, id, NULL, 0);
	bf_require_row(&filter->rows, id);

	Buffer buffer = bf_pin_row(&filter->rows, id);
	BfBlockRow *row = bf_row_bits(buffer);

	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	bf_check_row_in_place(&filter->rows, buffer, id);
	if (layer == NULL || bf_load_word(&row->epoch) != epoch)
		bf_clear_row(table, buffer, 0);
	else
	{
		uint64 weight = bf_weight_of_blocks(row->blocks, sizeof(row->blocks));
		BfStoredWord stored = bf_stored_word(weight);

		if (weight != bf_load_word(&row->weight))
			bf_edit_row(table, buffer, &(BfPageEdit){&row->weight, &stored, sizeof(stored)}, 1);
		layer->weight_reserved += bf_reserved_weight(layer, weight);
	}
	UnlockReleaseBuffer(buffer);
}

/*
 * A dump reads each row at another moment, so the rows may hold more weight than its header has
 * reserved for them. The bits are right as they are, but further adds would pass the rate.
 */
void
bf_recount_shared(BfSharedFilter *filter)
{
	BfSharedHeader *header = &filter->header;

	lock_growth(filter);
	bf_read_shared_header(header, &filter->rows);
	if (header->is_restored)
	{
		for (int parity = 0; parity < 2; parity++)
		{
			for (int i = 0; i < header->generations[parity].layer_count; i++)
				header->generations[parity].layers[i].weight_reserved = 0;
		}
		bf_find_all_rows(&filter->rows);

		uint32 highest = filter->rows.place_count - 1;

		while (!bf_is_row_found(&filter->rows, highest))
			highest--;
		for (uint32 id = BF_HEADER_ROW + 1; id <= highest; id++)
		{
			CHECK_FOR_INTERRUPTS();
			recount_row(filter, id);
		}
		bf_store_recount(header, &filter->rows);
	}
	unlock_growth(filter);
}
