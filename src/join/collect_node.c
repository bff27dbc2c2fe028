#include "join/collect_node.h"

#include "nodes/nodeFuncs.h"
#include "storage/spin.h"
#include "tcop/pquery.h"
#include "utils/dsa.h"

#include "join/early_stops.h"
#include "join/producer.h"
#include "join/row_keys.h"

/*
 * Under Parallel Hash each process sees some of the inner rows, or none. It publishes its part
 * before its Hash learns that the rows have ended, and no process reads an outer row until all Hash
 * nodes that saw a row have. Each then makes its own filter of all parts.
 */
typedef struct Part
{
	dsa_pointer next;
	size_t size;
	bool are_blocks;
	int64 data[FLEXIBLE_ARRAY_MEMBER];
} Part;

typedef struct SharedParts
{
	slock_t lock;
	dsa_pointer first;
} SharedParts;

typedef struct Collector
{
	CustomScanState custom;
	BfProducer producer;
	BfFilterEnd end;
	PlanState *input;
	HashJoinState *join; /* NULL if the filter must not be used */
	BfRowKeys keys;
	BfJoinBits bits;
	SharedParts *shared;
	dsa_area *area; /* of the parts. The executor names it only beneath its Gather */
	bool input_ended;
	bool finished;
} Collector;

/* Tells bf_start_with_collectors whether a plan needs its attention. */
static uint64 collectors_begun;

static void
publish(Collector *collector)
{
	bool are_blocks;
	BfBytes bytes = bf_join_bits_export(&collector->bits, &are_blocks);

	if (bytes.size == 0)
		return;

	dsa_pointer pointer = dsa_allocate(collector->area, offsetof(Part, data) + bytes.size);
	Part *part = dsa_get_address(collector->area, pointer);

	part->size = bytes.size;
	part->are_blocks = are_blocks;
	memcpy(part->data, bytes.data, bytes.size);
	bf_join_bits_clear(&collector->bits);

	SpinLockAcquire(&collector->shared->lock);
	part->next = collector->shared->first;
	collector->shared->first = pointer;
	SpinLockRelease(&collector->shared->lock);
}

static void
import_parts(Collector *collector)
{
	for (dsa_pointer pointer = collector->shared->first; DsaPointerIsValid(pointer);)
	{
		Part *part = dsa_get_address(collector->area, pointer);

		bf_join_bits_import(&collector->bits, (BfBytes){(uint8 *) part->data, part->size},
							part->are_blocks);
		pointer = part->next;
	}
}

static const BfJoinBits *
current_filter(CustomScanState *node)
{
	Collector *collector = (Collector *) node;

	/*
	 * ExecHashJoin may fetch one outer row before it builds its hash table, to skip the build if
	 * there is none. After a rescan with changed parameters, this node then still holds the keys of
	 * the last run, since the Hash is rescanned only when the build starts. But the join has
	 * destroyed its old table by then, and it fetches no outer row between creating the new table
	 * and filling it. So our keys are right exactly while the join has a table.
	 */
	if (collector->join == NULL || collector->join->hj_HashTable == NULL)
		return NULL;
	if (!collector->finished)
	{
		if (collector->shared != NULL)
			import_parts(collector);
		else if (!collector->input_ended)
			return NULL;
		bf_join_bits_finish(&collector->bits);
		collector->finished = true;
	}
	return &collector->bits;
}

static void
begin(CustomScanState *node, EState *estate, int flags)
{
	Collector *collector = (Collector *) node;

	collector->end = bf_unpack_filter_end(((CustomScan *) node->ss.ps.plan)->custom_private);
	collector->input = bf_begin_pass_through(node, flags);
	bf_row_keys_init(&collector->keys, &collector->end, &node->ss.ps);
	bf_join_bits_init(&collector->bits, collector->end.filter_count);
	collector->producer = (BfProducer){.node = node, .current = current_filter};
	bf_register_producer(&collector->producer, &collector->end);
	collectors_begun++;
}

static void
end_input(Collector *collector)
{
	collector->input_ended = true;
	if (collector->shared != NULL)
		publish(collector);
	else if (collector->end.goes_to_workers && current_filter(&collector->custom) != NULL)
	{
		EState *estate = collector->custom.ss.ps.state;
		MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
		ParamExecData *value = bf_value_for_workers(estate, &collector->end);

		value->value = PointerGetDatum(bf_join_bits_flatten(&collector->bits));
		value->isnull = false;
		MemoryContextSwitchTo(caller);
	}
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	Collector *collector = (Collector *) node;
	TupleTableSlot *row = ExecProcNode(collector->input);
	int64 key;

	if (TupIsNull(row))
		end_input(collector);
	else if (bf_mix_row_keys(&collector->keys, row, &key))
		bf_join_bits_add(&collector->bits, key);
	return row;
}

static void
forget(Collector *collector)
{
	bf_join_bits_clear(&collector->bits);
	collector->input_ended = collector->finished = false;
}

static void
rescan(CustomScanState *node)
{
	forget((Collector *) node);
	bf_rescan_input(node);
}

static Size
estimate_shared(CustomScanState *node, ParallelContext *parallel)
{
	return sizeof(SharedParts);
}

static void
attach_shared(CustomScanState *node, shm_toc *toc, void *shared)
{
	((Collector *) node)->shared = shared;
	((Collector *) node)->area = node->ss.ps.state->es_query_dsa;
}

static void
init_shared(CustomScanState *node, ParallelContext *parallel, void *memory)
{
	SharedParts *shared = memory;

	SpinLockInit(&shared->lock);
	shared->first = InvalidDsaPointer;
	forget((Collector *) node);

	/* Without a shared segment there are no workers, and the join builds a private table. */
	attach_shared(node, NULL, parallel->seg != NULL ? shared : NULL);
}

/* The leader may take no part in the next build, so it cannot wait for a rescan to forget. */
static void
reset_shared(CustomScanState *node, ParallelContext *parallel, void *memory)
{
	Collector *collector = (Collector *) node;
	SharedParts *shared = memory;

	while (DsaPointerIsValid(shared->first))
	{
		dsa_pointer pointer = shared->first;

		shared->first = ((Part *) dsa_get_address(collector->area, pointer))->next;
		dsa_free(collector->area, pointer);
	}
	forget(collector);
}

static void
detach_shared(CustomScanState *node)
{
	Collector *collector = (Collector *) node;

	if (collector->shared != NULL)
		forget(collector);
	collector->shared = NULL;
}

static void
explain(CustomScanState *node, List *ancestors, ExplainState *state)
{
	bf_explain_filter_end(&((Collector *) node)->end, &node->ss.ps, ancestors, state);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Bloom Collect",
	.BeginCustomScan = begin,
	.ExecCustomScan = next_row,
	.EndCustomScan = bf_end_input,
	.ReScanCustomScan = rescan,
	.EstimateDSMCustomScan = estimate_shared,
	.InitializeDSMCustomScan = init_shared,
	.ReInitializeDSMCustomScan = reset_shared,
	.InitializeWorkerCustomScan = attach_shared,
	.ShutdownCustomScan = detach_shared,
	.ExplainCustomScan = explain,
};

static Node *
create_state(CustomScan *plan)
{
	return (Node *) bf_new_node_state(sizeof(Collector), &exec_methods);
}

const CustomScanMethods bf_collect_methods = {.CustomName = "Bloom Collect",
											  .CreateCustomScanState = create_state};

/*
 * Is the executor being started for a portal that can be rewound although it is NO SCROLL?
 * PostgreSQL 14 allows that for any portal with a name, whatever it was planned for.
 */
static bool
may_be_rewound(void)
{
	return PG_VERSION_NUM < 150000 && ActivePortal != NULL &&
		   ActivePortal->status == PORTAL_DEFINED && ActivePortal->name[0] != '\0';
}

/* A node cannot see its parents, so each collector is shown its join once the tree is whole. */
static bool
link_collectors_to_joins(PlanState *node, void *context)
{
	PlanState *below = IsA(node, HashJoinState) ? outerPlanState(innerPlanState(node)) : NULL;

	while (below != NULL && IsA(below, CustomScanState) &&
		   ((CustomScanState *) below)->methods == &exec_methods)
	{
		Collector *collector = (Collector *) below;

		if (!may_be_rewound() || !collector->end.needs_single_run)
			collector->join = (HashJoinState *) node;
		below = collector->input;
	}
	return planstate_tree_walker(node, link_collectors_to_joins, context);
}

void
bf_start_with_collectors(ExecutorStart_hook_type start, QueryDesc *query, int flags)
{
	uint64 before = collectors_begun;

	bf_publish_plan_tree(NULL);
	start(query, flags);
	bf_publish_plan_tree(query);
	if (collectors_begun != before)
		link_collectors_to_joins(query->planstate, NULL);
}
