/* The Bloom Remote Filter node, which decides whether the ForeignScan above it sends a filter. */
#include "join/remote_internal.h"

#include "access/xact.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "foreign/fdwapi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

#include "common/custom_node.h"
#include "functions/accumulator.h"

/* The most that a key takes during the build: its hash in a set that grows, and then its bits. */
#define PEAK_BYTES_PER_KEY 24

/* What the foreign scans of one relation share in an execution. */
typedef struct RemoteKeysState
{
	PlanState *key_scan;

	/* The scans that are left after pruning at executor startup. */
	int scans;
	int scans_of_unknown_size;
	double known_rows;

	bool has_run;
	int64 keys;
	Datum filter; /* 0 if there were too many keys */
} RemoteKeysState;

typedef struct RemoteFilterState
{
	CustomScanState node;
	RemoteKeysState *producer;
	ForeignScanState *scan;
	FdwRoutine *routine; /* postgres_fdw's own */
	FdwRoutine first_call; /* the scan's routine until its first row is requested */
	bool is_sent;
	const char *obstacle; /* why it is not sent */
} RemoteFilterState;

static void *
private_item(const RemoteFilterState *state, int item)
{
	return list_nth(((CustomScan *) state->node.ss.ps.plan)->custom_private, item);
}

/* Leaves `filter` at 0 if the scan returns more than `max_keys` keys. */
static void
build_filter(RemoteKeysState *producer, double max_keys)
{
	Node *key = (Node *) linitial_node(TargetEntry, producer->key_scan->plan->targetlist)->expr;
	BfSqlType type = bf_sql_type(exprType(key), InvalidOid);
	MemoryContext query_memory = CurrentMemoryContext;
	MemoryContext build_memory =
		AllocSetContextCreate(query_memory, "bloomfilter remote filter", ALLOCSET_DEFAULT_SIZES);
	MemoryContext key_memory =
		AllocSetContextCreate(build_memory, "bloomfilter remote key", ALLOCSET_DEFAULT_SIZES);
	BfFilter empty = bf_empty_filter(&bf_default_settings, build_memory);
	BfAccumulator accum;

	producer->has_run = true;
	bf_accumulator_start(&accum, &empty, 1);
	while ((double) producer->keys <= max_keys)
	{
		TupleTableSlot *row = ExecProcNode(producer->key_scan);

		if (TupIsNull(row))
		{
			/* Sized to its keys, this is in format 1, which a server with release 1.0 reads too. */
			producer->filter = bf_accumulator_result(&accum);
			break;
		}

		bool is_null;
		Datum value = slot_getattr(row, 1, &is_null);

		if (is_null)
			continue;
		MemoryContextSwitchTo(key_memory);
		if (!bf_accumulator_has_met_key(&accum))
			bf_accumulator_meet_first_key(&accum, type, value);
		*bf_accumulator_make_room(&accum, 1, BF_BATCH) = bf_stage_key(&accum.hasher, value);
		accum.staged_count++;
		MemoryContextSwitchTo(query_memory);
		MemoryContextReset(key_memory);
		producer->keys++;
	}
	MemoryContextDelete(build_memory);
}

/* What all scans together can spend on building. Those of unknown size are taken to have `rows`. */
static Cost
build_allowance(const RemoteKeysState *producer, double rows)
{
	return bf_remote_allowance(producer->known_rows + producer->scans_of_unknown_size * rows) -
		   producer->scans * BF_REMOTE_CHECK_COST - producer->key_scan->plan->total_cost;
}

static bool
is_worthwhile(const RemoteKeysState *producer, double rows)
{
	double keys = producer->has_run ? (double) producer->keys : producer->key_scan->plan->plan_rows;

	return bf_remote_can_afford(BF_REMOTE_CHECK_COST + keys * BF_REMOTE_SEND_COST,
								bf_remote_allowance(rows)) &&
		   (producer->has_run ||
			bf_remote_can_afford(keys * BF_REMOTE_BUILD_COST, build_allowance(producer, rows)));
}

static double
most_keys(const RemoteFilterState *state, double rows)
{
	size_t memory = get_hash_memory_limit() / intVal(private_item(state, BF_REMOTE_FILTER_COUNT));
	double by_memory = (double) Min(memory, MaxAllocSize) / PEAK_BYTES_PER_KEY;

	if (bf_join_filters == BF_JOIN_FILTERS_FORCE || BF_REMOTE_BUILD_COST <= 0)
		return by_memory;
	return Min(by_memory, build_allowance(state->producer, rows) / BF_REMOTE_BUILD_COST);
}

/* Returns NULL once the filter is ready, or else why the scan goes without one. */
static const char *
prepare_filter(RemoteFilterState *state)
{
	const char *const too_few_rows = "too few remote rows";
	const char *const too_many_keys = "too many keys";
	RemoteKeysState *producer = state->producer;
	double planned_rows = floatVal(private_item(state, BF_REMOTE_ROWS));
	double rows = planned_rows != BF_ROWS_UNKNOWN
					  ? planned_rows
					  : bf_recent_remote_rows(RelationGetRelid(state->scan->ss.ss_currentRelation));

	/* The key scan could take predicate locks that the query would not, and so cause failures. */
	if (IsolationIsSerializable())
		return "serializable transaction";
	if (producer->has_run && producer->filter == 0)
		return too_many_keys;
	if (rows != BF_ROWS_UNKNOWN && !is_worthwhile(producer, rows))
		return too_few_rows;
	if (!bf_run_remote_check(state->scan, strVal(private_item(state, BF_REMOTE_CHECK_SQL)), &rows))
		return "remote server lacks the extension, or its column differs";
	if (planned_rows != BF_ROWS_UNKNOWN)
		rows = planned_rows;
	if (!is_worthwhile(producer, rows))
		return too_few_rows;
	if (!producer->has_run)
		build_filter(producer, most_keys(state, rows));
	return producer->filter != 0 && is_worthwhile(producer, rows) ? NULL : too_many_keys;
}

/* Points the scan at a copy of its plan that sends `filter`. EXPLAIN then shows that SQL too. */
static void
use_filtered_query(RemoteFilterState *state, Datum filter)
{
	ForeignScan *plan = palloc(sizeof(ForeignScan));
	Const *parameter = makeConst(linitial_oid(private_item(state, BF_REMOTE_FILTER_TYPE)), -1,
								 InvalidOid, -1, filter, filter == 0, false);

	*plan = *castNode(ForeignScan, state->scan->ss.ps.plan);
	plan->fdw_private = private_item(state, BF_REMOTE_FDW_PRIVATE);
	plan->fdw_exprs = list_insert_nth(list_copy(plan->fdw_exprs),
									  intVal(private_item(state, BF_REMOTE_POSITION)), parameter);
	state->scan->ss.ps.plan = &plan->scan.plan;
}

/* Runs once, before the scan has opened a cursor, and returns no row. */
static TupleTableSlot *
exec_remote_filter(CustomScanState *node)
{
	RemoteFilterState *state = (RemoteFilterState *) node;

	Assert(!state->is_sent && state->obstacle == NULL);
	state->obstacle = prepare_filter(state);
	if (state->obstacle == NULL)
	{
		state->routine->EndForeignScan(state->scan);
		use_filtered_query(state, state->producer->filter);
		state->routine->BeginForeignScan(state->scan, 0);
		state->is_sent = true;
	}
	return NULL;
}

/* Hands the scan back to postgres_fdw, so that later rows and rescans pay nothing. */
static void
choose_query(ForeignScanState *scan)
{
	RemoteFilterState *state = (RemoteFilterState *) outerPlanState(scan);
	MemoryContext caller_memory = MemoryContextSwitchTo(scan->ss.ps.state->es_query_cxt);

	scan->fdwroutine = state->routine;
	ExecProcNode(&state->node.ss.ps);
	MemoryContextSwitchTo(caller_memory);
}

static TupleTableSlot *
on_first_row(ForeignScanState *scan)
{
	choose_query(scan);
	return scan->fdwroutine->IterateForeignScan(scan);
}

static void
on_first_async_request(AsyncRequest *request)
{
	ForeignScanState *scan = (ForeignScanState *) request->requestee;

	choose_query(scan);
	scan->fdwroutine->ForeignAsyncRequest(request);
}

/* As CTE scans do, the nodes find their shared state in the value of an executor parameter. */
static RemoteKeysState *
find_producer(const RemoteFilterState *state, EState *estate)
{
	ParamExecData *shared =
		&estate->es_param_exec_vals[intVal(private_item(state, BF_REMOTE_PARAMETER))];

	if (shared->value == 0)
	{
		RemoteKeysState *producer = palloc0(sizeof(RemoteKeysState));

		producer->key_scan =
			list_nth(estate->es_subplanstates, intVal(private_item(state, BF_REMOTE_KEY_PLAN)) - 1);
		shared->value = PointerGetDatum(producer);
	}
	return (RemoteKeysState *) DatumGetPointer(shared->value);
}

static void
attach(RemoteFilterState *state, ForeignScanState *scan)
{
	EState *estate = scan->ss.ps.state;
	double rows = floatVal(private_item(state, BF_REMOTE_ROWS));

	state->scan = scan;
	if (estate->es_top_eflags & EXEC_FLAG_EXPLAIN_ONLY)
	{
		use_filtered_query(state, 0);
		return;
	}
	state->producer = find_producer(state, estate);
	state->producer->scans++;
	if (rows == BF_ROWS_UNKNOWN)
		state->producer->scans_of_unknown_size++;
	else
		state->producer->known_rows += rows;

	state->routine = scan->fdwroutine;
	state->first_call = *scan->fdwroutine;
	state->first_call.IterateForeignScan = on_first_row;
	state->first_call.ForeignAsyncRequest = on_first_async_request;
	scan->fdwroutine = &state->first_call;
}

static bool
attach_in_tree(PlanState *node, void *context)
{
	PlanState *child = outerPlanState(node);

	/* The walk can reach a subplan more than once. */
	if (IsA(node, ForeignScanState) && child != NULL && IsA(child, CustomScanState) &&
		((CustomScan *) child->plan)->methods == &bf_remote_filter_methods &&
		((RemoteFilterState *) child)->scan == NULL)
		attach((RemoteFilterState *) child, (ForeignScanState *) node);
	return planstate_tree_walker(node, attach_in_tree, context);
}

void
bf_attach_remote_filters(QueryDesc *query)
{
	if (!bf_remote_filters_are_on() || query->plannedstmt->subplans == NIL ||
		query->planstate == NULL)
		return;

	MemoryContext caller_memory = MemoryContextSwitchTo(query->estate->es_query_cxt);

	attach_in_tree(query->planstate, NULL);
	MemoryContextSwitchTo(caller_memory);
}

static void
explain_remote_filter(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	const RemoteFilterState *state = (RemoteFilterState *) node;

	if (state->obstacle != NULL)
		ExplainPropertyText("Not Sent", state->obstacle, explain);
	if (state->is_sent)
	{
		ExplainPropertyInteger("Keys Sent", NULL, state->producer->keys, explain);
		ExplainPropertyInteger("Filter Size", "bytes",
							   VARSIZE_ANY_EXHDR(DatumGetPointer(state->producer->filter)),
							   explain);
	}
}

static void
begin_remote_filter(CustomScanState *node, EState *estate, int flags)
{
}

/* The keys depend on no parameter that changes, so a rescan sends the same filter again. */
static void
do_nothing(CustomScanState *node)
{
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Bloom Remote Filter",
	.BeginCustomScan = begin_remote_filter,
	.ExecCustomScan = exec_remote_filter,
	.EndCustomScan = do_nothing,
	.ReScanCustomScan = do_nothing,
	.ExplainCustomScan = explain_remote_filter,
};

static Node *
create_state(CustomScan *plan)
{
	return (Node *) bf_new_node_state(sizeof(RemoteFilterState), &exec_methods);
}

const CustomScanMethods bf_remote_filter_methods = {.CustomName = "Bloom Remote Filter",
													.CreateCustomScanState = create_state};
