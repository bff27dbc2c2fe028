/* A rival for bf_agg: the thinnest aggregate over the server's own Bloom filter. */
#include "postgres.h"

#include "fmgr.h"
#include "lib/bloomfilter.h"
#include "utils/lsyscache.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

PG_MODULE_MAGIC;

#define MEMORY_LIMIT_KB (512 * 1024)

typedef struct State
{
	bloom_filter *filter;
	int16 length;
	bool by_value;
} State;

static State *
start(FunctionCallInfo fcinfo)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "server_bloom_step called outside an aggregate");

	MemoryContext caller = MemoryContextSwitchTo(context);
	State *state = palloc(sizeof(State));

	state->filter = bloom_create(PG_GETARG_INT64(2), MEMORY_LIMIT_KB, 0);
	get_typlenbyval(get_fn_expr_argtype(fcinfo->flinfo, 1), &state->length, &state->by_value);
	MemoryContextSwitchTo(caller);
	return state;
}

PG_FUNCTION_INFO_V1(server_bloom_step);
Datum
server_bloom_step(PG_FUNCTION_ARGS)
{
	State *state = PG_ARGISNULL(0) ? start(fcinfo) : (State *) PG_GETARG_POINTER(0);
	Datum key = PG_GETARG_DATUM(1);

	if (PG_ARGISNULL(1))
		PG_RETURN_POINTER(state);
	if (state->by_value)
		bloom_add_element(state->filter, (unsigned char *) &key, sizeof(key));
	else if (state->length > 0)
		bloom_add_element(state->filter, (unsigned char *) DatumGetPointer(key), state->length);
	else
	{
		struct varlena *value = PG_DETOAST_DATUM_PACKED(key);

		bloom_add_element(state->filter, (unsigned char *) VARDATA_ANY(value),
						  VARSIZE_ANY_EXHDR(value));
	}
	PG_RETURN_POINTER(state);
}

PG_FUNCTION_INFO_V1(server_bloom_fill);
Datum
server_bloom_fill(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(bloom_prop_bits_set(((State *) PG_GETARG_POINTER(0))->filter));
}
