/* bf_shared_export and bf_shared_info, which read all rows of the live layers. */
#include "shared/table.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "common/errors.h"
#include "common/value.h"
#include "core/request.h"
#include "functions/info.h"

typedef struct LiveLayer
{
	BfPagedLayer pages;
	uint64 epoch;
} LiveLayer;

#define MAX_LIVE_LAYERS (2 * BF_SHARED_MAX_LAYERS)

/* Lists the layers that a probe would ask now, the oldest first. Returns their number. */
static int
list_live_layers(const BfSharedHeader *header, LiveLayer *layers)
{
	uint64 epoch = bf_present_epoch(header);
	int count = 0;

	for (int age = 1; age >= 0; age--)
	{
		const BfGeneration *generation = bf_generation(header, epoch - age);

		for (int i = 0; i < generation->layer_count; i++)
			layers[count++] = (LiveLayer){generation->layers[i], generation->epoch};
	}
	return count;
}

/* Measures a layer, and copies its blocks if `copy`, which must be zeroed, is not NULL. */
static BfLoad
read_layer(BfRowMap *rows, const LiveLayer *layer, uint8 *copy)
{
	BfLoad load = {0};

	for (uint32 i = 0; i < bf_count_pages(&layer->pages, BF_BLOCKS_PER_ROW); i++)
	{
		uint32 id = (uint32) layer->pages.first_page + i;
		size_t size = bf_bytes_on_page(&layer->pages, BF_BLOCKS_PER_ROW, i);

		CHECK_FOR_INTERRUPTS();
		bf_require_row(rows, id);

		Buffer buffer = bf_pin_row(rows, id);
		const BfBlockRow *row = bf_row_bits(buffer);

		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		if (bf_load_word(&row->epoch) == layer->epoch)
		{
			bf_kernels->measure(row->blocks, row->blocks, size / BF_BLOCK_BYTES, &load);
			if (copy != NULL)
				memcpy(copy + i * sizeof(row->blocks), row->blocks, size);
		}
		UnlockReleaseBuffer(buffer);
	}
	return load;
}

/* The shapes alone tell whether the layers fit, before any is read. */
static void
check_fits_a_value(const BfSharedFilter *filter, const LiveLayer *layers, int count)
{
	BfFilter outline = bf_empty_filter(&filter->header.settings, CurrentMemoryContext);

	for (int i = 0; i < count; i++)
	{
		BfStatus status = bf_append_borrowed_layer(
			&outline, &(BfLayer){.shape = bf_paged_layer_shape(&layers[i].pages)});

		if (status == BF_TOO_LARGE)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("shared filter \"%s\" does not fit one bloomfilter value",
						   RelationGetRelationName(filter->rows.table)),
					errdetail("A value has up to %zu MiB.", BF_MAX_BYTES >> 20),
					errhint("To copy the filter, dump its table."));
		bf_check(status, &outline);
	}
}

/* Like any value, the copy has no empty layer. */
static BfFilter
copy_live_layers(BfSharedFilter *filter)
{
	LiveLayer layers[MAX_LIVE_LAYERS];
	int count = list_live_layers(&filter->header, layers);
	BfFilter copy = bf_empty_filter(&filter->header.settings, CurrentMemoryContext);

	/* Keys may arrive while we read, but none without a key type in the header. */
	if (copy.settings.key_type.size == 0)
		return copy;
	check_fits_a_value(filter, layers, count);
	for (int i = 0; i < count; i++)
	{
		BfLayer layer = {.shape = bf_paged_layer_shape(&layers[i].pages)};
		size_t size = bf_shape_bytes(layer.shape);

		layer.data = palloc0(size + BF_LAYER_SLACK);
		if (read_layer(&filter->rows, &layers[i], layer.data).set_bits > 0)
			bf_check(bf_append_borrowed_layer(&copy, &layer), &copy);
	}
	return copy;
}

/* If the window turns meanwhile, rows that we read may have been cleared, so we start again. */
PG_FUNCTION_INFO_V1(bf_shared_export);
Datum
bf_shared_export(PG_FUNCTION_ARGS)
{
	BfSharedFilter *filter = bf_open_shared(fcinfo, ACL_SELECT, NULL);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter export", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	uint64 listed_epoch;
	BfFilter copy;

	do
	{
		MemoryContextReset(scratch);
		listed_epoch = filter->header.epoch;
		copy = copy_live_layers(filter);
		bf_refresh_header(&filter->header, &filter->rows);
	} while (filter->header.epoch != listed_epoch);
	MemoryContextSwitchTo(caller);

	Datum value = bf_filter_to_datum(&copy);

	MemoryContextDelete(scratch);
	bf_close_shared(filter);
	return value;
}

enum
{
	INFO_WINDOW = BF_INFO_COLUMNS,
	INFO_UNLOGGED,
	INFO_COLUMNS
};

static Datum
window_datum(int64 window)
{
	Interval *interval = palloc0(sizeof(Interval));

	interval->day = (int32) (window / USECS_PER_DAY);
	interval->time = window % USECS_PER_DAY;
	return IntervalPGetDatum(interval);
}

static BfInfo
measure_layers(BfRowMap *rows, const LiveLayer *layers, int count)
{
	BfInfo info = {.bytes = (size_t) RelationGetNumberOfBlocks(rows->table) * BLCKSZ};
	uint64 set_bits = 0;

	if (count == 0)
		return info;
	for (int i = 0; i < count; i++)
	{
		BfLayer measured = {
			.shape = bf_paged_layer_shape(&layers[i].pages),
			.measured = true,
			.load = read_layer(rows, &layers[i], NULL),
		};

		set_bits += measured.load.set_bits;
		info.bits += measured.shape.bits;
		info.cardinality += bf_blocked_kind.cardinality(&measured);
		info.fpr += bf_blocked_kind.rate(&measured);
	}
	info.hashes = bf_paged_layer_shape(&layers[0].pages).hashes;
	info.fill = (double) set_bits / (double) info.bits;
	info.cardinality = round(info.cardinality);
	info.fpr = fmin(info.fpr, 1);
	return info;
}

PG_FUNCTION_INFO_V1(bf_shared_info);
Datum
bf_shared_info(PG_FUNCTION_ARGS)
{
	BfSharedFilter *filter = bf_open_shared(fcinfo, ACL_SELECT, NULL);
	LiveLayer layers[MAX_LIVE_LAYERS];
	int count = list_live_layers(&filter->header, layers);
	BfDescription description = {
		.settings = filter->header.settings,
		.layer_count = count,
		.info = measure_layers(&filter->rows, layers, count),
	};
	Datum values[INFO_COLUMNS] = {
		[INFO_WINDOW] = window_datum(filter->header.window),
		[INFO_UNLOGGED] = BoolGetDatum(!RelationIsPermanent(filter->rows.table)),
	};
	bool nulls[INFO_COLUMNS] = {[INFO_WINDOW] = filter->header.window == 0};

	bf_fill_info_columns(&description, values, nulls);
	bf_close_shared(filter);
	return bf_result_row(fcinfo, values, nulls);
}
