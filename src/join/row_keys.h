/* Evaluates and mixes the keys of one row at a time. */
#ifndef BF_JOIN_ROW_KEYS_H
#define BF_JOIN_ROW_KEYS_H

#include "join/key_hash.h"

#include "executor/executor.h"

/* Most keys are a bare column or parameter, which needs no ExprState and so is never compiled. */
typedef struct BfRowKey
{
	BfKeyHash hash;
	AttrNumber column;
	const ParamExecData *parameter;
	ExprState *expression;
} BfRowKey;

typedef struct BfRowKeys
{
	ExprContext *context;
	int count;
	BfRowKey *keys;
	double cost; /* in the units of BfScanFilter.cost */
	bool is_one_integer_column;
} BfRowKeys;

/* The keys refer to the node's input as OUTER_VAR. */
extern void bf_row_keys_init(BfRowKeys *keys, const BfFilterEnd *end, PlanState *node);

extern bool bf_mix_any_row_keys(BfRowKeys *keys, TupleTableSlot *row, int64 *mixed);

/*
 * Returns false if a key is NULL, so that the row matches nothing. Like a Hash node, this then
 * evaluates no later key, which could raise an error for that row.
 */
static inline bool
bf_mix_row_keys(BfRowKeys *keys, TupleTableSlot *row, int64 *mixed)
{
	bool is_null;

	if (!keys->is_one_integer_column)
		return bf_mix_any_row_keys(keys, row, mixed);
	*mixed = bf_integer_of(slot_getattr(row, keys->keys->column, &is_null), keys->keys->hash.width);
	return !is_null;
}

#endif
