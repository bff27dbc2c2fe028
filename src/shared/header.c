/*
 * pg_dump reads the header without a lock, from its first byte to its last. So a count or a size is
 * stored before what it covers, and is written after it.
 */
#include "shared/header.h"

#include "access/xact.h"
#include "utils/timestamp.h"

#include "common/errors.h"
#include "core/format.h"

/* The name of the layout, whose last character is its version. */
static const BfStoredWord magic = {{'B', 'F', 'S', 'H', 'A', 'R', 'E', '1'}};

#define MAX_SETTINGS_SIZE (BF_FIXED_HEADER_SIZE + BF_MAX_HASH_KEY_SIZE + 64)

typedef struct StoredLayer
{
	BfStoredWord blocks;
	BfStoredWord rounds;
	BfStoredWord first_row;
	BfStoredWord room;
	BfStoredWord weight_limit;
	BfStoredWord weight_step;
	BfStoredWord weight_reserved;
} StoredLayer;

typedef struct StoredGeneration
{
	BfStoredWord epoch;
	BfStoredWord layer_count;
	StoredLayer layers[BF_SHARED_MAX_LAYERS];
} StoredGeneration;

typedef struct StoredHeader
{
	BfStoredWord magic;
	BfStoredWord change_count;
	BfStoredWord window;
	BfStoredWord settings_size;
	BfStoredWord key_type_size; /* 0 until the first key, unless the settings named a type */
	StoredGeneration generations[2];
	uint8 settings[MAX_SETTINGS_SIZE]; /* an empty bloomfilter value, with no key type */
	uint8 key_type[BF_MAX_KEY_TYPE_SIZE];
} StoredHeader;

StaticAssertDecl(sizeof(StoredHeader) <= sizeof(BfBlockRow), "the header fits a row");
StaticAssertDecl((BF_BITS_OFFSET + offsetof(StoredHeader, change_count)) % 8 == 0,
				 "change_count is read as one word");

void
bf_insert_header(BfRowMap *rows, const BfSettings *settings, int64 window)
{
	BfFilter untyped = bf_empty_filter(settings, NULL);

	untyped.settings.key_type = (BfBytes){0};

	StoredHeader stored = {
		.magic = magic,
		.change_count = bf_stored_word(1),
		.window = bf_stored_word((uint64) window),
		.settings_size = bf_stored_word(bf_written_size(&untyped)),
		.key_type_size = bf_stored_word(settings->key_type.size),
	};

	Assert(bf_written_size(&untyped) <= sizeof(stored.settings));
	bf_write(&untyped, stored.settings);
	if (settings->key_type.size > 0)
		memcpy(stored.key_type, settings->key_type.data, settings->key_type.size);
	bf_insert_row(rows, BF_HEADER_ROW, &stored, sizeof(stored));
}

static bool
decode_settings(const StoredHeader *stored, BfSharedHeader *header)
{
	BfBytes value = {stored->settings, bf_load_word(&stored->settings_size)};
	size_t key_type_size = bf_load_word(&stored->key_type_size);
	BfFilter filter;

	if (value.size > sizeof(stored->settings) || key_type_size > sizeof(stored->key_type) ||
		bf_key_type_size(stored->key_type, key_type_size) != key_type_size ||
		bf_validate(value, CurrentMemoryContext, &filter) != BF_OK)
		return false;

	BfSettings *settings = &header->settings;

	*settings = filter.settings;
	if (settings->hash_key.size > 0)
		settings->hash_key.data =
			memcpy(header->hash_key, settings->hash_key.data, settings->hash_key.size);
	settings->key_type =
		(BfBytes){memcpy(header->key_type, stored->key_type, key_type_size), key_type_size};
	header->window = (int64) bf_load_word(&stored->window);
	return settings->kind == &bf_blocked_kind && header->window >= 0;
}

static bool
decode_layer(const StoredLayer *stored, BfPagedLayer *layer)
{
	*layer = (BfPagedLayer){
		.blocks = (uint32) bf_load_word(&stored->blocks),
		.rounds = (uint32) bf_load_word(&stored->rounds),
		.first_page = bf_load_word(&stored->first_row),
		.room = bf_load_word(&stored->room),
		.weight_limit = bf_load_word(&stored->weight_limit),
		.weight_step = bf_load_word(&stored->weight_step),
		.weight_reserved = bf_load_word(&stored->weight_reserved),
	};
	return layer->blocks <= BF_MAX_BYTES / BF_BLOCK_BYTES && layer->rounds <= PG_UINT16_MAX &&
		   bf_blocked_kind.is_valid_shape(bf_paged_layer_shape(layer)) &&
		   layer->first_page > BF_HEADER_ROW && layer->first_page <= PG_INT32_MAX &&
		   layer->room <= BF_MAX_CAPACITY && layer->weight_step > 0;
}

static bool
decode_generation(const StoredGeneration *stored, BfGeneration *generation)
{
	uint64 count = bf_load_word(&stored->layer_count);
	bool valid = count <= BF_SHARED_MAX_LAYERS;

	generation->epoch = bf_load_word(&stored->epoch);
	generation->layer_count = 0;
	while (valid && generation->layer_count < (int) count)
	{
		int i = generation->layer_count++;

		valid = decode_layer(&stored->layers[i], &generation->layers[i]);
	}
	return valid;
}

/* If the header is damaged, the copy stays marked as unread, so that the next call fails too. */
void
bf_read_shared_header(BfSharedHeader *header, BfRowMap *rows)
{
	StoredHeader stored;
	uint32 end = BF_HEADER_ROW + 1;

	header->change_count = 0;
	LockBuffer(header->buffer, BUFFER_LOCK_SHARE);
	memcpy(&stored, bf_row_bits(header->buffer), sizeof(stored));
	header->is_restored = !bf_is_own_row(header->buffer) && !header->recounted_uncommitted;
	LockBuffer(header->buffer, BUFFER_LOCK_UNLOCK);

	if (memcmp(&stored.magic, &magic, sizeof(magic)) != 0 ||
		bf_load_word(&stored.change_count) == 0 || !decode_settings(&stored, header) ||
		!decode_generation(&stored.generations[0], &header->generations[0]) ||
		!decode_generation(&stored.generations[1], &header->generations[1]))
		bf_report_damage(rows->table, "Its header is not valid, or is from a later release.");

	header->epoch = Max(header->generations[0].epoch, header->generations[1].epoch);
	for (int parity = 0; parity < 2; parity++)
	{
		const BfGeneration *generation = &header->generations[parity];

		for (int i = 0; i < generation->layer_count; i++)
			end = Max(end, bf_layer_end(&generation->layers[i]));
	}
	rows->known_pages = RelationGetNumberOfBlocks(rows->table);
	if (end > rows->known_pages)
		bf_report_damage(rows->table, "Some of its rows are missing.");
	bf_extend_row_map(rows, end);
	memcpy(&header->change_count, &stored.change_count, sizeof(header->change_count));
}

void
bf_pin_header(BfSharedHeader *header, BfRowMap *rows)
{
	header->buffer = bf_pin_row(rows, BF_HEADER_ROW);

	StoredHeader *stored = bf_row_bits(header->buffer);

	header->stored_change_count = (const volatile uint64 *) &stored->change_count;
	if (header->change_count == 0 || !bf_is_header_current(header))
		bf_read_shared_header(header, rows);
}

uint64
bf_present_epoch(const BfSharedHeader *header)
{
	if (header->window == 0)
		return header->epoch;

	TimestampTz now = GetCurrentTimestamp();

	return Max(header->epoch, (uint64) (Max(now, 0) / header->window));
}

const BfGeneration *
bf_generation(const BfSharedHeader *header, uint64 epoch)
{
	static const BfGeneration empty;
	const BfGeneration *generation = &header->generations[epoch % 2];

	return generation->epoch == epoch ? generation : &empty;
}

/* A probe asks two generations, and their rates add up. */
BfSettings
bf_generation_settings(const BfSettings *settings, int64 window)
{
	BfSettings own = *settings;

	if (window > 0)
		own.fpr /= 2;
	return own;
}

static StoredHeader *
lock_for_change(BfSharedHeader *header, BfRowMap *rows)
{
	LockBuffer(header->buffer, BUFFER_LOCK_EXCLUSIVE);
	bf_check_row_in_place(rows, header->buffer, BF_HEADER_ROW);
	return bf_row_bits(header->buffer);
}

/* Makes the edits, tells the other backends, and unlocks. `edits` has room for one more. */
static void
finish_change(BfSharedHeader *header, BfRowMap *rows, BfPageEdit *edits, int count)
{
	StoredHeader *stored = bf_row_bits(header->buffer);
	BfStoredWord change_count = bf_stored_word(bf_load_word(&stored->change_count) + 1);

	edits[count] = (BfPageEdit){&stored->change_count, &change_count, sizeof(change_count)};
	bf_edit_row(rows->table, header->buffer, edits, count + 1);
	LockBuffer(header->buffer, BUFFER_LOCK_UNLOCK);
	bf_read_shared_header(header, rows);
}

void
bf_set_key_type(BfSharedHeader *header, BfRowMap *rows, BfBytes key_type)
{
	StoredHeader *stored = lock_for_change(header, rows);
	BfStoredWord size = bf_stored_word(key_type.size);
	BfPageEdit edits[3] = {
		{stored->key_type, key_type.data, key_type.size},
		{&stored->key_type_size, &size, sizeof(size)},
	};

	Assert(key_type.size > 0 && key_type.size <= sizeof(stored->key_type));
	finish_change(header, rows, edits, bf_load_word(&stored->key_type_size) == 0 ? 2 : 0);
}

void
bf_list_shared_layer(BfSharedHeader *header, BfRowMap *rows, uint64 epoch,
					 const BfPagedLayer *layer)
{
	int number = bf_generation(header, epoch)->layer_count;
	StoredGeneration *stored = &lock_for_change(header, rows)->generations[epoch % 2];
	BfStoredWord stored_epoch = bf_stored_word(epoch);
	BfStoredWord count_before = bf_stored_word(number);
	BfStoredWord count_after = bf_stored_word(number + 1);
	StoredLayer entry = {
		.blocks = bf_stored_word(layer->blocks),
		.rounds = bf_stored_word(layer->rounds),
		.first_row = bf_stored_word(layer->first_page),
		.room = bf_stored_word(layer->room),
		.weight_limit = bf_stored_word(layer->weight_limit),
		.weight_step = bf_stored_word(layer->weight_step),
	};

	/* The first two change something only if this replaces an expired generation. */
	BfPageEdit edits[5] = {
		{&stored->layer_count, &count_before, sizeof(count_before)},
		{&stored->epoch, &stored_epoch, sizeof(stored_epoch)},
		{&stored->layers[number], &entry, sizeof(entry)},
		{&stored->layer_count, &count_after, sizeof(count_after)},
	};

	Assert(epoch >= header->epoch && number < BF_SHARED_MAX_LAYERS);
	finish_change(header, rows, edits, 4);
}

BfAddOutcome
bf_reserve_shared_weight(BfSharedHeader *header, BfRowMap *rows, uint64 weight)
{
	int last = bf_generation(header, header->epoch)->layer_count - 1;
	StoredLayer *layer =
		&lock_for_change(header, rows)->generations[header->epoch % 2].layers[last];
	uint64 limit = bf_load_word(&layer->weight_limit);
	uint64 reserved = bf_load_word(&layer->weight_reserved);
	BfAddOutcome outcome = BF_ADD_DONE;

	if (!bf_is_header_current(header))
		outcome = BF_ADD_HEADER_CHANGED;
	else if (reserved > limit || weight > limit - reserved)
		outcome = BF_ADD_LAYER_FULL;
	else
	{
		BfStoredWord total = bf_stored_word(reserved + weight);

		bf_edit_row(rows->table, header->buffer,
					&(BfPageEdit){&layer->weight_reserved, &total, sizeof(total)}, 1);
	}
	LockBuffer(header->buffer, BUFFER_LOCK_UNLOCK);
	return outcome;
}

void
bf_store_recount(BfSharedHeader *header, BfRowMap *rows)
{
	StoredHeader *stored = lock_for_change(header, rows);
	BfStoredWord totals[2 * BF_SHARED_MAX_LAYERS];
	BfPageEdit edits[2 * BF_SHARED_MAX_LAYERS];
	int count = 0;

	for (int parity = 0; parity < 2; parity++)
	{
		for (int i = 0; i < header->generations[parity].layer_count; i++, count++)
		{
			totals[count] = bf_stored_word(header->generations[parity].layers[i].weight_reserved);
			edits[count] = (BfPageEdit){&stored->generations[parity].layers[i].weight_reserved,
										&totals[count], sizeof(BfStoredWord)};
		}
	}
	bf_edit_row(rows->table, header->buffer, edits, count);

	/* A frozen header would outlive a rollback of the transaction that is restoring the rows. */
	if (TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(bf_row_tuple(header->buffer))))
		header->recounted_uncommitted = true;
	else
		bf_freeze_row(rows->table, header->buffer);
	finish_change(header, rows, edits, 0);
}
