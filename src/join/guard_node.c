#include "join/guard_node.h"

#include "access/xact.h"
#include "executor/instrument.h"
#include "utils/lsyscache.h"

#include "join/row_consumer.h"

/* What a lookup costs, in ticks. Counting buffers is cheaper than a clock, and repeatable. */
#define LOOKUP_TICKS 1
#define BUFFER_HIT_TICKS 4
#define BUFFER_READ_TICKS 30

typedef enum LookupState
{
	NOT_STARTED,
	RUNNING,
	FINISHED,
} LookupState;

typedef struct Guard
{
	BfRowConsumer base;
	LookupState state;
	bool has_run;
	double expected_lookups;
	double lookups;
	double wasted_ticks; /* by those that found nothing */

	/* For repeating an answer. `parameters` is NULL if the guard never does. */
	Bitmapset *parameters;
	bool is_unique;
	bool has_answer;
	TupleTableSlot *answer; /* The lookup keeps its slot as it is until it runs again. */
	List *parameter_ids;
	ParamExecData *values;
} Guard;

/* These follow the packed BfFilterEnd in `custom_private`. */
void
bf_complete_guard(CustomScan *guard, List *parameters, bool is_unique, double expected_lookups)
{
	List *ids = NIL;
	bool are_by_value = true;
	ListCell *cell;

	foreach(cell, parameters)
	{
		const NestLoopParam *parameter = lfirst(cell);

		are_by_value &= get_typbyval(parameter->paramval->vartype);
		ids = lappend_int(ids, parameter->paramno);
	}
	guard->custom_private = lappend(
		guard->custom_private, list_make3(are_by_value ? ids : NIL, makeInteger(is_unique),
										  makeInteger((int) Min(expected_lookups, PG_INT32_MAX))));
}

static void
begin(CustomScanState *node, EState *estate, int flags)
{
	Guard *guard = (Guard *) node;
	List *packed = llast(((CustomScan *) node->ss.ps.plan)->custom_private);
	ListCell *cell;

	bf_begin_row_consumer(node, estate, flags);
	if (estate->es_epq_active != NULL)
		return;
	guard->expected_lookups = intVal(lthird(packed));
	guard->parameter_ids = linitial(packed);
	guard->values = palloc(list_length(guard->parameter_ids) * sizeof(ParamExecData));
	foreach(cell, guard->parameter_ids)
		guard->parameters = bms_add_member(guard->parameters, lfirst_int(cell));

	/*
	 * Under a transaction snapshot, even a unique index can return two rows: one that another
	 * transaction has since deleted, and one that we inserted with the same key.
	 */
	guard->is_unique = intVal(lsecond(packed)) && !IsolationUsesXactSnapshot();
}

static inline bool
can_repeat_answer(const Guard *guard)
{
	const ParamExecData *now = guard->base.consumer.estate->es_param_exec_vals;

	if (!guard->has_answer)
		return false;
	for (int i = 0; i < list_length(guard->parameter_ids); i++)
	{
		const ParamExecData *value = &now[list_nth_int(guard->parameter_ids, i)];

		if (value->value != guard->values[i].value || value->isnull != guard->values[i].isnull)
			return false;
	}
	return bms_is_subset(guard->base.input->chgParam, guard->parameters);
}

static inline int64
ticks_so_far(void)
{
	return BUFFER_HIT_TICKS * (pgBufferUsage.shared_blks_hit + pgBufferUsage.local_blks_hit) +
		   BUFFER_READ_TICKS * (pgBufferUsage.shared_blks_read + pgBufferUsage.local_blks_read);
}

static TupleTableSlot *
start_lookup(Guard *guard)
{
	const ParamExecData *now = guard->base.consumer.estate->es_param_exec_vals;
	PlanState *input = guard->base.input;
	int64 ticks = ticks_so_far();

	/* With changed parameters, ExecProcNode does the rescan. */
	if (guard->has_run && input->chgParam == NULL)
		ExecReScan(input);
	guard->has_run = true;
	guard->answer = ExecProcNode(input);

	bool is_empty = TupIsNull(guard->answer);

	if (is_empty)
		guard->wasted_ticks += (double) (LOOKUP_TICKS + ticks_so_far() - ticks);
	guard->state = is_empty || guard->is_unique ? FINISHED : RUNNING;
	guard->has_answer = guard->state == FINISHED && guard->parameters != NULL;
	for (int i = 0; guard->has_answer && i < list_length(guard->parameter_ids); i++)
		guard->values[i] = now[list_nth_int(guard->parameter_ids, i)];
	return guard->answer;
}

/*
 * A filter that is built just before the last lookup doubles the cost. So while the planner's
 * estimate may still be right, the lookups that it leaves must be worth the filter too.
 */
static inline bool
should_build(const Guard *guard)
{
	double cost = guard->base.consumer.end.build_threshold;
	double remaining = guard->expected_lookups - guard->lookups;

	return guard->wasted_ticks > cost && (guard->lookups > 2 * guard->expected_lookups ||
										  guard->wasted_ticks * remaining >= cost * guard->lookups);
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	Guard *guard = (Guard *) node;

	if (guard->state != NOT_STARTED)
		return guard->state == RUNNING ? ExecProcNode(guard->base.input) : NULL;
	guard->state = FINISHED;
	guard->lookups++;

	/*
	 * The keys are parameters, so any slot will do. A guard decides for itself when to build, so it
	 * reports either no wait or an endless one.
	 */
	if (!bf_row_may_match(&guard->base, node->ss.ss_ScanTupleSlot,
						  should_build(guard) ? PG_INT32_MAX : 0))
		return NULL;
	if (!can_repeat_answer(guard))
		return start_lookup(guard);
	guard->wasted_ticks += TupIsNull(guard->answer) ? LOOKUP_TICKS : 0;
	InstrCountFiltered1(node, 1);
	return guard->answer;
}

/* The lookup is rescanned only if it runs. */
static void
rescan(CustomScanState *node)
{
	Guard *guard = (Guard *) node;

	bf_pass_on_changed_params(node, guard->base.input);
	guard->state = NOT_STARTED;
}

static void
explain(CustomScanState *node, List *ancestors, ExplainState *state)
{
	bf_explain_row_consumer(node, ancestors, state);
	if (state->analyze &&
		(node->ss.ps.instrument->nfiltered1 > 0 || state->format != EXPLAIN_FORMAT_TEXT))
		ExplainPropertyUInteger("Answers Repeated", NULL,
								(uint64) node->ss.ps.instrument->nfiltered1, state);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Bloom Guard",
	.BeginCustomScan = begin,
	.ExecCustomScan = next_row,
	.EndCustomScan = bf_end_input,
	.ReScanCustomScan = rescan,
	.ExplainCustomScan = explain,
};

static Node *
create_state(CustomScan *plan)
{
	return (Node *) bf_new_node_state(sizeof(Guard), &exec_methods);
}

const CustomScanMethods bf_guard_methods = {.CustomName = "Bloom Guard",
											.CreateCustomScanState = create_state};
