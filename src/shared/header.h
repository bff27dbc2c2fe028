/*
 * The header row of a shared filter: its settings and the list of its layers.
 *
 * Time is cut into epochs as long as the window, and the layers that were opened in one epoch are a
 * generation. Keys go into the generation of the present epoch, and probes also ask the one before.
 * A filter with no window stays in epoch 0.
 *
 * A backend keeps a decoded copy. Each change that others must notice raises `change_count`, which
 * they compare without a lock.
 */
#ifndef BF_SHARED_HEADER_H
#define BF_SHARED_HEADER_H

#include "pages/paged_layer.h"
#include "shared/rows.h"

#include "core/key_type.h"

/* In each generation. With 8 kB pages, that is over 20 GB of blocks. */
#define BF_SHARED_MAX_LAYERS Min(60, (BLCKSZ - 1024) / 112)

typedef struct BfGeneration
{
	uint64 epoch;
	int layer_count;

	/* `first_page` is the id of a row. `weight_reserved` is as of the last change_count. */
	BfPagedLayer layers[BF_SHARED_MAX_LAYERS];
} BfGeneration;

typedef struct BfSharedHeader
{
	Buffer buffer; /* pinned during a call */
	const volatile uint64 *stored_change_count; /* in that buffer */
	uint64 change_count; /* in the stored byte order; 0 until the header is read */

	bool is_restored; /* the rows were copied, perhaps during adds, and have not been recounted */
	bool recounted_uncommitted; /* by the very transaction that copied them */
	BfSettings settings; /* as the user gave them; the bytes lie below */
	int64 window; /* in microseconds, or 0 */
	uint64 epoch; /* the latest that has a generation */
	BfGeneration generations[2]; /* by the parity of their epochs */
	uint8 key_type[BF_MAX_KEY_TYPE_SIZE];
	uint8 hash_key[BF_MAX_HASH_KEY_SIZE];
} BfSharedHeader;

/* Inserts the header of a filter with no layers. */
extern void bf_insert_header(BfRowMap *rows, const BfSettings *settings, int64 window);

/* Pins the header, which must have been found, and brings the copy up to date. */
extern void bf_pin_header(BfSharedHeader *header, BfRowMap *rows);
extern void bf_read_shared_header(BfSharedHeader *header, BfRowMap *rows);

static inline bool
bf_is_header_current(const BfSharedHeader *header)
{
	pg_read_barrier();
	return *header->stored_change_count == header->change_count;
}

static inline void
bf_refresh_header(BfSharedHeader *header, BfRowMap *rows)
{
	if (!bf_is_header_current(header))
		bf_read_shared_header(header, rows);
}

/* The epoch by the clock. It is never behind the header's, even if the clock is set back. */
extern uint64 bf_present_epoch(const BfSharedHeader *header);

/* The generation of an epoch. It has no layers if the header lists none for it. */
extern const BfGeneration *bf_generation(const BfSharedHeader *header, uint64 epoch);

/* The settings that size the layers of one generation. */
extern BfSettings bf_generation_settings(const BfSettings *settings, int64 window);

static inline uint32
bf_layer_end(const BfPagedLayer *layer)
{
	return (uint32) layer->first_page + bf_count_pages(layer, BF_BLOCKS_PER_ROW);
}

/* Gives the filter this key type, unless another backend has given it one. Reads the header. */
extern void bf_set_key_type(BfSharedHeader *header, BfRowMap *rows, BfBytes key_type);

/*
 * Lists a layer whose rows exist. For a new epoch, it replaces the generation of two epochs before.
 * The caller holds the growth lock, and has read the header since taking it.
 */
extern void bf_list_shared_layer(BfSharedHeader *header, BfRowMap *rows, uint64 epoch,
								 const BfPagedLayer *layer);

typedef enum BfAddOutcome
{
	BF_ADD_DONE,
	BF_ADD_LAYER_FULL,
	BF_ADD_HEADER_CHANGED,
} BfAddOutcome;

/* Reserves weight in the last layer of the latest generation. The caller may hold rows locked. */
extern BfAddOutcome bf_reserve_shared_weight(BfSharedHeader *header, BfRowMap *rows, uint64 weight);

/* Stores the copy's `weight_reserved` of all layers, and ends `is_restored`. */
extern void bf_store_recount(BfSharedHeader *header, BfRowMap *rows);

#endif
