/*
 * Lets a merge join end where it would without a filter.
 *
 * A merge join stops reading one side at the first key past the other side's last. A filter that
 * dropped that row would read on to the end of the table. So its producer notes its highest key,
 * and its consumers keep every row with a higher key or a NULL.
 */
#ifndef BF_JOIN_LAST_KEY_H
#define BF_JOIN_LAST_KEY_H

#include "join/bits.h"
#include "join/filter_end.h"

typedef struct BfKeyOrder
{
	FmgrInfo comparison; /* `fn_oid` is InvalidOid if the filter has no use for an order */
	Oid collation;
	int16 length;
	bool by_value;
} BfKeyOrder;

extern BfKeyOrder bf_key_order(const BfFilterEnd *end);

static inline bool
bf_has_order(const BfKeyOrder *order)
{
	return OidIsValid(order->comparison.fn_oid);
}

/* Both may leak into the current memory context. */
extern bool bf_is_past_last_key(BfKeyOrder *order, const BfJoinBits *bits, Datum key, bool is_null);
extern void bf_note_key(BfKeyOrder *order, BfJoinBits *bits, Datum key);

#endif
