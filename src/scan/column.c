#include "scan/column.h"

#include "access/detoast.h"
#include "access/tupmacs.h"

#include "common/plan_tree.h"
#include "common/value.h"

/* This many bytes are hashed in the time that it takes to test an integer. */
#define BYTES_FOR_UNIT_COST 20

/* Detoasting takes about as long as hashing this many bytes. */
#define DETOAST_BYTES 4000

/* The cost of stepping over one column, relative to that of testing an integer. */
#define WALK_STEP_COST 0.3

typedef struct BfStorage
{
	int16 length;
	uint8 alignment; /* in bytes */
	bool by_value;
} BfStorage;

Var *
bf_plain_column(Expr *expression, Index relid)
{
	expression = bf_without_relabeling(expression);
	if (!IsA(expression, Var))
		return NULL;

	Var *column = (Var *) expression;

	if ((Index) column->varno != relid || column->varlevelsup > 0 || column->varattno <= 0)
		return NULL;
	return column;
}

void
bf_column_init(BfColumn *column, TupleDesc table, AttrNumber number)
{
	column->table = table;
	column->number = number;
	column->storage = palloc(number * sizeof(BfStorage));
	for (int i = 0; i < number; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(table, i);

		column->storage[i] = (BfStorage){.length = attribute->attlen,
										 .alignment = att_align_nominal(1, attribute->attalign),
										 .by_value = attribute->attbyval};
	}

	uint32 offset = 0;
	int anchor = 0;

	for (; anchor < number - 1 && column->storage[anchor].length > 0; anchor++)
		offset =
			TYPEALIGN(column->storage[anchor].alignment, offset) + column->storage[anchor].length;
	column->anchor = anchor;
	column->anchor_offset = offset;
}

/* Like att_align_pointer: a varlena with a short header is not aligned. */
static inline uint32
align(const BfStorage *storage, const char *data, uint32 offset)
{
	if (storage->length == -1 && VARATT_NOT_PAD_BYTE(data + offset))
		return offset;
	return TYPEALIGN(storage->alignment, offset);
}

/* Like heap_getattr for one tuple, which may have NULLs or lack the column. */
static inline Datum
walk_to_value(const BfColumn *column, HeapTupleHeader tuple, bool *isnull)
{
	const char *data = (const char *) tuple + tuple->t_hoff;
	bool has_nulls = tuple->t_infomask & HEAP_HASNULL;
	int wanted = column->number - 1;
	uint32 offset = has_nulls ? 0 : column->anchor_offset;

	/* A column added later, perhaps with a default, is missing from older tuples. */
	if (unlikely(wanted >= (int) HeapTupleHeaderGetNatts(tuple)))
		return getmissingattr(column->table, column->number, isnull);
	*isnull = has_nulls && att_isnull(wanted, tuple->t_bits);
	if (*isnull)
		return (Datum) 0;
	for (int i = has_nulls ? 0 : column->anchor; i < wanted; i++)
	{
		if (has_nulls && att_isnull(i, tuple->t_bits))
			continue;
		offset = align(&column->storage[i], data, offset);
		offset = att_addlength_pointer(offset, column->storage[i].length, data + offset);
	}

	const BfStorage *storage = &column->storage[wanted];

	return fetch_att(data + align(storage, data, offset), storage->by_value, storage->length);
}

static pg_noinline void
walk_row(BfColumn *column, const BfPage *page, int row)
{
	column->values[row] = walk_to_value(column, page->tuples[row], &column->nulls[row]);
	column->has_nulls |= column->nulls[row];
	column->steps += column->nulls[row] ? 0 : column->number - 1;
}

/* Does the tuple have a value, which is not NULL, for each of its first `count` columns? */
static inline bool
has_leading_values(HeapTupleHeader tuple, int count)
{
	if (unlikely((int) HeapTupleHeaderGetNatts(tuple) < count))
		return false;
	if (likely(!(tuple->t_infomask & HEAP_HASNULL)))
		return true;

	const bits8 *present = tuple->t_bits;

	for (; count > 8; count -= 8)
	{
		if (*present++ != 0xFF)
			return false;
	}
	return (~*present & ((1 << count) - 1)) == 0;
}

/* For a column at the anchor. It is inlined, to get one loop for each `by_value` and `length`. */
static pg_attribute_always_inline void
read_anchored(BfColumn *column, BfPage *page, bool by_value, int length)
{
	BfStorage storage = column->storage[column->anchor];
	uint32 offset = column->anchor_offset;
	uint32 aligned = TYPEALIGN(storage.alignment, offset);
	int number = column->number;
	BfReadAhead ahead = page->ahead;

	for (int i = 0, count = page->count; i < count; i++)
	{
		HeapTupleHeader tuple = page->tuples[i];
		const char *data = (const char *) tuple + tuple->t_hoff;

		/* For a value that is passed by reference, the loop that hashes it does the prefetching. */
		if (by_value)
			bf_read_ahead(&ahead);
		if (!has_leading_values(tuple, number))
			walk_row(column, page, i);
		else
			column->values[i] = fetch_att(
				data + (by_value ? aligned : align(&storage, data, offset)), by_value, length);
	}
	page->ahead = ahead;
}

/* Like align. A tuple's data is MAXALIGNed, so an address aligns as its offset does. */
static inline const char *
align_address(BfStorage storage, const char *address)
{
	if (storage.length == -1 && VARATT_NOT_PAD_BYTE(address))
		return address;
	return (const char *) TYPEALIGN(storage.alignment, address);
}

/* Moves each tuple's address past one column. */
static inline void
skip_column(BfStorage storage, const char **addresses, int count)
{
	for (int i = 0; storage.length > 0 && i < count; i++)
		addresses[i] = (const char *) TYPEALIGN(storage.alignment, addresses[i]) + storage.length;
	for (int i = 0; storage.length < 0 && i < count; i++)
	{
		const char *address = addresses[i];

		if (likely(storage.length == -1 && VARATT_IS_1B(address) && !VARATT_IS_1B_E(address)))
			addresses[i] = address + VARSIZE_1B(address);
		else
		{
			address = align_address(storage, address);
			addresses[i] = att_addlength_pointer(address, storage.length, address);
		}
	}
}

/*
 * For a column after one of variable length. Within a tuple, each step must wait for the one
 * before. So this takes all tuples past one column, then past the next, and the CPU can overlap the
 * steps.
 */
static void
read_unanchored(BfColumn *column, BfPage *page)
{
	const char *addresses[BF_PAGE_ROWS];
	uint16 rows[BF_PAGE_ROWS];
	BfStorage storage = column->storage[column->number - 1];
	BfReadAhead ahead = page->ahead;
	int number = column->number;
	int count = 0;

	for (int i = 0; i < page->count; i++)
	{
		HeapTupleHeader tuple = page->tuples[i];

		bf_read_ahead(&ahead);
		if (has_leading_values(tuple, number))
		{
			addresses[count] = (const char *) tuple + tuple->t_hoff + column->anchor_offset;
			rows[count++] = i;
		}
		else
			walk_row(column, page, i);
	}

	/* Steps that overlap take at most half as long. */
	column->steps += count * (number - 1 - column->anchor) / 2;
	for (int before = column->anchor; before < number - 1; before++)
		skip_column(column->storage[before], addresses, count);
	for (int i = 0; i < count; i++)
	{
		bf_read_ahead(&ahead);
		column->values[rows[i]] =
			fetch_att(align_address(storage, addresses[i]), storage.by_value, storage.length);
	}
	page->ahead = ahead;
}

void
bf_read_column(BfColumn *column, BfPage *page)
{
	const BfStorage *storage = &column->storage[column->number - 1];

	bf_prefetch_page(page);
	column->has_nulls = false;
	column->steps = 0;
	memset(column->nulls, false, page->count);
	if (column->anchor < column->number - 1 || (storage->by_value && storage->length < 4))
		read_unanchored(column, page);
	else if (!storage->by_value)
		read_anchored(column, page, false, -1);
	else if (storage->length == 4)
		read_anchored(column, page, true, 4);
	else
		read_anchored(column, page, true, sizeof(Datum));
}

double
bf_column_length_cost(const BfColumn *column, int count)
{
	size_t bytes = 0;

	if (column->storage[column->number - 1].length != -1)
		return 0;
	for (int i = 0; i < count; i++)
	{
		struct varlena *value = (struct varlena *) DatumGetPointer(column->values[i]);

		if (column->nulls[i])
			continue;
		if (unlikely(!bf_is_plain(value)))
			bytes += DETOAST_BYTES + toast_raw_datum_size(column->values[i]);
		else
			bytes += VARSIZE_ANY(value);
	}
	return (double) bytes / BYTES_FOR_UNIT_COST / count;
}

double
bf_column_walk_cost(const BfColumn *column)
{
	return WALK_STEP_COST * (column->number - 1 - column->anchor);
}

void
bf_drop_nulls(const BfColumn *column, int count, bool *keep)
{
	for (int i = 0; column->has_nulls && i < count; i++)
		keep[i] &= !column->nulls[i];
}
