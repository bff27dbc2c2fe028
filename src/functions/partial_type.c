/*
 * A bf_partial is a string of bytes, like a bytea. distributed.c gives them their meaning.
 *
 * It is a type of its own for the sake of its receive function. The Citus coordinator forms a tuple
 * of each value that it receives, copies that into a tuplestore, spills it to a file and reads it
 * back. For states of several megabytes, these copies into fresh memory take longer than the scans
 * on the workers. So the receive function holds on to a large state, and gives Citus a reference of
 * a few bytes in its place.
 *
 * The states are held in the memory context of Citus's executor, which also has the tuplestore, and
 * so last as long as the tuples that refer to them. A reference is looked up and never followed as
 * a pointer, so one that is forged or outlives its query is only an invalid value.
 */
#include "functions/partial_type.h"

#include "libpq/pqformat.h"
#include "nodes/pg_list.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "core/memory.h"
#include "functions/filter_store.h"

/* Any other caller, such as COPY, may store what it receives, and so gets the bytes themselves. */
#define CITUS_EXECUTOR_CONTEXT "AdaptiveExecutor"

#define MIN_HELD_SIZE ((size_t) 64 << 10)

/* States share slabs of up to this size, so that they lie in huge pages. */
#define MAX_SHARED_SLAB ((size_t) 16 << 20)

/* Offsets in a reference, after BF_PARTIAL_REFERENCE. */
enum
{
	AT_HOLDER_ID = 1,
	AT_STATE_NUMBER = 9,
	REFERENCE_SIZE = 13,
};

/* The states that one execution by Citus has received. */
typedef struct Holder
{
	BfStoreUser user; /* charges the slabs to bloomfilter.cache_size */
	uint64 id; /* random, so that no other query can guess a reference */
	List *states; /* varlenas in the slabs */
	char *unused; /* the rest of the newest slab */
	size_t unused_size;
	dlist_node link; /* in holders */
	MemoryContextCallback unlink;
} Holder;

static dlist_head holders = DLIST_STATIC_INIT(holders);

void
bf_require_valid_partial(bool holds)
{
	if (!holds)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("invalid bf_partial value"),
			errhint("This type is only for the plans of bf_agg and bf_union_agg on Citus. Every "
					"node must have the same release of the extension."));
}

static void
forget_holder(void *holder)
{
	dlist_delete(&((Holder *) holder)->link);
}

/* Citus has an FmgrInfo for each shard, but all of them in one context. */
static Holder *
holder_in(MemoryContext context)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &holders)
	{
		Holder *holder = dlist_container(Holder, link, iterator.cur);

		if (holder->user.context == context)
			return holder;
	}

	Holder *holder = MemoryContextAllocZero(context, sizeof(Holder));

	if (!pg_strong_random(&holder->id, sizeof(holder->id)))
		elog(ERROR, "could not generate a random number");
	holder->user.context = context;
	holder->unlink = (MemoryContextCallback){.func = forget_holder, .arg = holder};
	MemoryContextRegisterResetCallback(context, &holder->unlink);
	dlist_push_head(&holders, &holder->link);
	return holder;
}

/* Adds an uninitialised state with `size` bytes of data, or returns NULL if the budget is spent. */
static struct varlena *
hold_state(Holder *holder, size_t size)
{
	size_t needed = MAXALIGN(VARHDRSZ + size);

	if (needed > holder->unused_size)
	{
		size_t slab_size = Max(needed, Min(holder->user.reserved, MAX_SHARED_SLAB));
		void *allocation;

		if (!bf_store_reserve(&holder->user, slab_size))
			return NULL;
		holder->unused = bf_alloc_table(holder->user.context, slab_size, &allocation);
		holder->unused_size = slab_size;
	}

	struct varlena *state = (struct varlena *) holder->unused;
	MemoryContext caller = MemoryContextSwitchTo(holder->user.context);

	holder->states = lappend(holder->states, state);
	MemoryContextSwitchTo(caller);
	holder->unused += needed;
	holder->unused_size -= needed;
	SET_VARSIZE(state, VARHDRSZ + size);
	return state;
}

static struct varlena *
reference_to_last_state(const Holder *holder)
{
	struct varlena *reference = bf_new_varlena(REFERENCE_SIZE);
	uint8 *bytes = (uint8 *) VARDATA(reference);

	bytes[0] = BF_PARTIAL_REFERENCE;
	bf_store64(bytes + AT_HOLDER_ID, holder->id);
	bf_store32(bytes + AT_STATE_NUMBER, list_length(holder->states) - 1);
	return reference;
}

struct varlena *
bf_resolve_partial(Datum datum)
{
	struct varlena *value = bf_detoast(datum);
	BfBytes bytes = bf_varlena_bytes(value);
	struct varlena *state = NULL;
	dlist_iter iterator;

	if (bytes.size != REFERENCE_SIZE || bytes.data[0] != BF_PARTIAL_REFERENCE)
		return value;
	dlist_foreach(iterator, &holders)
	{
		const Holder *holder = dlist_container(Holder, link, iterator.cur);
		uint32 number = bf_load32(bytes.data + AT_STATE_NUMBER);

		if (holder->id == bf_load64(bytes.data + AT_HOLDER_ID) &&
			number < (uint32) list_length(holder->states))
			state = list_nth(holder->states, (int) number);
	}
	bf_require_valid_partial(state != NULL);
	return state;
}

PG_FUNCTION_INFO_V1(bf_partial_recv);
Datum
bf_partial_recv(PG_FUNCTION_ARGS)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int size = message->len - message->cursor;
	MemoryContext context = fcinfo->flinfo->fn_mcxt;

	if ((size_t) size >= MIN_HELD_SIZE && strcmp(context->name, CITUS_EXECUTOR_CONTEXT) == 0)
	{
		Holder *holder = holder_in(context);
		struct varlena *state = hold_state(holder, size);

		if (state != NULL)
		{
			bf_copy(VARDATA(state), pq_getmsgbytes(message, size), size);
			PG_RETURN_POINTER(reference_to_last_state(holder));
		}
	}
	return bytearecv(fcinfo);
}

PG_FUNCTION_INFO_V1(bf_partial_send);
Datum
bf_partial_send(PG_FUNCTION_ARGS)
{
	BfBytes state = bf_varlena_bytes(bf_resolve_partial(PG_GETARG_DATUM(0)));
	bytea *copy = bf_new_varlena(state.size);

	bf_copy(VARDATA(copy), state.data, state.size);
	PG_RETURN_BYTEA_P(copy);
}

PG_FUNCTION_INFO_V1(bf_partial_out);
Datum
bf_partial_out(PG_FUNCTION_ARGS)
{
	return DirectFunctionCall1(byteaout, PointerGetDatum(bf_resolve_partial(PG_GETARG_DATUM(0))));
}
