/* Turns the keys of a row into the one number that a join filter holds for it. */
#ifndef BF_JOIN_KEY_HASH_H
#define BF_JOIN_KEY_HASH_H

#include "join/filter_end.h"

#include "scan/short_values.h"

typedef struct BfKeyHash
{
	int width; /* see BfFilterEnd */
	FunctionCallInfo call; /* NULL for an integer, and for a key that is only checked for NULL */
	double cost; /* in the units of BfScanFilter.cost */
} BfKeyHash;

extern BfKeyHash bf_key_hash(const BfFilterEnd *end, int key);

/* Mixes in one more key, which is not NULL. A single integer key stands for itself. */
static pg_attribute_always_inline uint64
bf_mix_key(uint64 mixed, int width, FunctionCallInfo call, Datum value)
{
	mixed *= UINT64CONST(0x9e3779b97f4a7c15);
	if (width > 0)
		return mixed + bf_integer_of(value, width);
	call->args[0].value = value;
	return mixed + DatumGetUInt32(FunctionCallInvoke(call));
}

#endif
