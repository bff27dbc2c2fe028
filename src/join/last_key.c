#include "join/last_key.h"

#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

BfKeyOrder
bf_key_order(const BfFilterEnd *end)
{
	BfKeyOrder order = {0};

	if (!OidIsValid(end->comparison))
		return order;
	Assert(list_length(end->keys) == 1);
	fmgr_info(end->comparison, &order.comparison);
	order.collation = linitial_oid(end->collations);
	get_typlenbyval(exprType(linitial(end->keys)), &order.length, &order.by_value);
	return order;
}

bool
bf_is_past_last_key(BfKeyOrder *order, const BfJoinBits *bits, Datum key, bool is_null)
{
	return is_null || !bits->has_last_key ||
		   DatumGetInt32(
			   FunctionCall2Coll(&order->comparison, order->collation, key, bits->last_key)) > 0;
}

void
bf_note_key(BfKeyOrder *order, BfJoinBits *bits, Datum key)
{
	if (!bf_is_past_last_key(order, bits, key, false))
		return;

	MemoryContext caller = MemoryContextSwitchTo(bits->memory);

	if (bits->has_last_key && !order->by_value)
		pfree(DatumGetPointer(bits->last_key));
	bits->last_key = order->length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(key))
										 : datumCopy(key, order->by_value, order->length);
	bits->has_last_key = true;
	MemoryContextSwitchTo(caller);
}
