/* Bloom Collect: hands its child's rows to the Hash unchanged, and makes a filter of their keys. */
#include "join/join_filter.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "storage/spin.h"
#include "tcop/pquery.h"
#include "utils/dsa.h"
#include "utils/memutils.h"

#include "scan/plan_tree.h"
#include "scan/scan.h"
#include "scan/scan_node.h"

/*
 * Under Parallel Hash each process sees some of the inner rows, or none. It publishes its share
 * before its Hash learns that the rows have ended, and no process reads an outer row until all Hash
 * nodes that saw a row have. Each then makes its own filter of all shares.
 */
typedef struct Share
{
	dsa_pointer next;
	size_t size;
	bool are_blocks;
	int64 data[FLEXIBLE_ARRAY_MEMBER];
} Share;

typedef struct SharedShares
{
	slock_t lock;
	dsa_pointer first;
} SharedShares;

struct BfCollector
{
	CustomScanState custom;
	HashJoinState *join;
	List *expressions; /* of ExprState; see BF_JOIN_HASH_KEYS */
	Bitmapset *used; /* which of them are keys of the filter */
	BfJoinKey *keys;
	BfJoinBits bits;
	SharedShares *shared;
	dsa_area *area; /* of the shares. The executor names it only beneath its Gather */
	bool input_ended;
	bool finished;
};

/* Tells the hook below whether a plan needs its attention. */
static uint64 collectors_begun;

static List *
description_of(const CustomScanState *node)
{
	return ((CustomScan *) node->ss.ps.plan)->custom_private;
}

BfJoinKey *
bf_join_keys(List *description)
{
	List *widths = list_nth(description, BF_JOIN_WIDTHS);
	BfJoinKey *keys = palloc(list_length(widths) * sizeof(BfJoinKey));

	for (int i = 0; i < list_length(widths); i++)
	{
		FmgrInfo *function = palloc(sizeof(FmgrInfo));

		keys[i] = (BfJoinKey){.width = list_nth_int(widths, i),
							  .call = palloc0(SizeForFunctionCallInfo(1))};
		fmgr_info(list_nth_oid(list_nth(description, BF_JOIN_FUNCTIONS), i), function);
		InitFunctionCallInfoData(*keys[i].call, function, 1,
								 list_nth_oid(list_nth(description, BF_JOIN_COLLATIONS), i), NULL,
								 NULL);
	}
	return keys;
}

static void
begin(CustomScanState *node, EState *estate, int flags)
{
	BfCollector *collector = (BfCollector *) node;
	PlanState *self = &node->ss.ps;
	List *description = description_of(node);

	outerPlanState(self) = ExecInitNode(outerPlan(self->plan), estate, flags);
	self->resultops = ExecGetResultSlotOps(outerPlanState(self), &self->resultopsfixed);
	self->resultopsset = true;

	List *hash_keys = list_nth(description, BF_JOIN_HASH_KEYS);
	List *filter_keys = list_nth(description, BF_JOIN_KEYS);

	collector->expressions = ExecInitExprList(hash_keys, self);
	for (int i = 0, next = 0; i < list_length(hash_keys); i++)
	{
		if (next < list_length(filter_keys) &&
			equal(list_nth(hash_keys, i), list_nth(filter_keys, next)))
		{
			collector->used = bms_add_member(collector->used, i);
			next++;
		}
	}
	Assert(bms_num_members(collector->used) == list_length(filter_keys));
	collector->keys = bf_join_keys(description);
	collector->bits.memory =
		AllocSetContextCreate(CurrentMemoryContext, "Bloom Collect", ALLOCSET_DEFAULT_SIZES);
	estate->es_param_exec_vals[intVal(list_nth(description, BF_JOIN_PARAMETER))].value =
		PointerGetDatum(collector);
	collectors_begun++;
}

/* As Hash does, this stops at the first NULL key: a later one could raise an error for that row. */
static void
collect(BfCollector *collector, TupleTableSlot *row)
{
	ExprContext *context = collector->custom.ss.ps.ps_ExprContext;
	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	uint64 mixed = 0;
	bool isnull = false;
	const BfJoinKey *key = collector->keys;

	context->ecxt_outertuple = row;
	for (int i = 0; i < list_length(collector->expressions) && !isnull; i++)
	{
		Datum value = ExecEvalExpr(list_nth(collector->expressions, i), context, &isnull);

		if (!isnull && bms_is_member(i, collector->used))
		{
			mixed = bf_join_key_mix(mixed, key->width, key->call, value);
			key++;
		}
	}
	MemoryContextSwitchTo(caller);
	if (!context->ecxt_per_tuple_memory->isReset)
		ResetExprContext(context);
	if (!isnull)
		bf_join_bits_add(&collector->bits, (int64) mixed);
}

static void
publish(BfCollector *collector)
{
	bool are_blocks;
	BfBytes bytes = bf_join_bits_export(&collector->bits, &are_blocks);

	if (bytes.size == 0)
		return;

	dsa_pointer pointer = dsa_allocate(collector->area, offsetof(Share, data) + bytes.size);
	Share *share = dsa_get_address(collector->area, pointer);

	share->size = bytes.size;
	share->are_blocks = are_blocks;
	memcpy(share->data, bytes.data, bytes.size);
	bf_join_bits_clear(&collector->bits);

	SpinLockAcquire(&collector->shared->lock);
	share->next = collector->shared->first;
	collector->shared->first = pointer;
	SpinLockRelease(&collector->shared->lock);
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	BfCollector *collector = (BfCollector *) node;
	TupleTableSlot *row = ExecProcNode(outerPlanState(node));

	if (!TupIsNull(row))
	{
		collect(collector, row);
		return row;
	}
	collector->input_ended = true;
	if (collector->shared != NULL)
		publish(collector);
	return row;
}

static void
import_shares(BfCollector *collector)
{
	for (dsa_pointer pointer = collector->shared->first; DsaPointerIsValid(pointer);)
	{
		Share *share = dsa_get_address(collector->area, pointer);

		bf_join_bits_import(&collector->bits, (BfBytes){(uint8 *) share->data, share->size},
							share->are_blocks);
		pointer = share->next;
	}
}

const BfJoinBits *
bf_collected_filter(BfCollector *collector)
{
	/*
	 * A join may fetch an outer row before it builds, and after a rescan this node learns only then
	 * that its rows have changed. But it fetches none between making a table and filling it.
	 */
	if (collector == NULL || collector->join == NULL || collector->join->hj_HashTable == NULL)
		return NULL;
	if (!collector->finished)
	{
		if (collector->shared != NULL)
			import_shares(collector);
		else if (!collector->input_ended)
			return NULL;
		bf_join_bits_finish(&collector->bits);
		collector->finished = true;
	}
	return &collector->bits;
}

static void
forget(BfCollector *collector)
{
	bf_join_bits_clear(&collector->bits);
	collector->input_ended = collector->finished = false;
}

static void
restart(CustomScanState *node)
{
	forget((BfCollector *) node);
	if (outerPlanState(node)->chgParam == NULL)
		ExecReScan(outerPlanState(node));
}

static void
end(CustomScanState *node)
{
	ExecEndNode(outerPlanState(node));
}

static Size
estimate_shared(CustomScanState *node, ParallelContext *parallel)
{
	return sizeof(SharedShares);
}

static void
attach_shared(CustomScanState *node, shm_toc *toc, void *shared)
{
	((BfCollector *) node)->shared = shared;
	((BfCollector *) node)->area = node->ss.ps.state->es_query_dsa;
}

static void
init_shared(CustomScanState *node, ParallelContext *parallel, void *memory)
{
	SharedShares *shared = memory;

	SpinLockInit(&shared->lock);
	shared->first = InvalidDsaPointer;
	forget((BfCollector *) node);

	/* Without a shared segment there are no workers, and the join builds a private table. */
	attach_shared(node, NULL, parallel->seg != NULL ? shared : NULL);
}

/* The leader may take no part in the next build, so it cannot wait for a rescan to forget. */
static void
reset_shared(CustomScanState *node, ParallelContext *parallel, void *memory)
{
	BfCollector *collector = (BfCollector *) node;
	SharedShares *shared = memory;

	while (DsaPointerIsValid(shared->first))
	{
		dsa_pointer pointer = shared->first;

		shared->first = ((Share *) dsa_get_address(collector->area, pointer))->next;
		dsa_free(collector->area, pointer);
	}
	forget(collector);
}

static void
detach_shared(CustomScanState *node)
{
	BfCollector *collector = (BfCollector *) node;

	if (collector->shared != NULL)
		forget(collector);
	collector->shared = NULL;
}

static void
explain(CustomScanState *node, List *ancestors, struct ExplainState *state)
{
	bf_explain_join_keys(description_of(node), &node->ss.ps, ancestors, state);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Bloom Collect",
	.BeginCustomScan = begin,
	.ExecCustomScan = next_row,
	.EndCustomScan = end,
	.ReScanCustomScan = restart,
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
	return (Node *) bf_new_node_state(sizeof(BfCollector), &exec_methods);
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
show_joins(PlanState *node, void *context)
{
	if (IsA(node, HashJoinState))
	{
		HashJoinState *join = (HashJoinState *) node;

		for (PlanState *below = outerPlanState(innerPlanState(join));
			 bf_is_bloom_collect(below->plan); below = outerPlanState(below))
		{
			List *description = description_of((CustomScanState *) below);

			if (!may_be_rewound() || !intVal(list_nth(description, BF_JOIN_RUNS_ONCE)))
				((BfCollector *) below)->join = join;
		}
	}
	return planstate_tree_walker(node, show_joins, context);
}

void
bf_start_with_collectors(ExecutorStart_hook_type start, QueryDesc *query, int flags)
{
	uint64 before = collectors_begun;

	start(query, flags);
	if (collectors_begun != before)
		show_joins(query->planstate, NULL);
}
