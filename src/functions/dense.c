/* bf_dense, for readers that know only dense layers. */
#include "common/value.h"

#include "common/errors.h"

/* bf_dense(filter, keep_mark) */
PG_FUNCTION_INFO_V1(bf_dense);
Datum
bf_dense(PG_FUNCTION_ARGS)
{
	Datum value = PointerGetDatum(bf_detoast(PG_GETARG_DATUM(0)));
	BfFilter filter = bf_filter_from_datum(value);
	bool drops_mark = filter.is_intersection && !PG_GETARG_BOOL(1);

	if (bf_sparse_layer(&filter) == NULL && !drops_mark)
		return value;
	filter.is_intersection &= !drops_mark;
	bf_check(bf_make_dense(&filter), &filter);
	return bf_filter_to_datum(&filter);
}
