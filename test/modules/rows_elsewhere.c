/*
 * Stands in for extensions that keep a table's rows outside its heap. If the schema "elsewhere" has
 * a table of the same name and columns, queries get the rows of that twin instead.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/namespace.h"
#include "executor/executor.h"
#include "nodes/extensible.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "storage/lmgr.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

typedef enum Method
{
	METHOD_NONE,
	METHOD_ALL_PATHS, /* set_rel_pathlist_hook discards every path */
	METHOD_FILTERED_PATHS, /* the same, but only for a table with conditions */
	METHOD_SEQSCAN_PATHS, /* set_rel_pathlist_hook replaces sequential scans and keeps the rest */
	METHOD_WHOLE_PLAN, /* planner_hook plans another query */
	METHOD_SEQSCAN_NODES /* planner_hook replaces the Seq Scan nodes of the finished plan */
} Method;

static const struct config_enum_entry methods[] = {
	{"none", METHOD_NONE, false},
	{"all_paths", METHOD_ALL_PATHS, false},
	{"filtered_paths", METHOD_FILTERED_PATHS, false},
	{"seqscan_paths", METHOD_SEQSCAN_PATHS, false},
	{"whole_plan", METHOD_WHOLE_PLAN, false},
	{"seqscan_nodes", METHOD_SEQSCAN_NODES, false},
	{NULL, 0, false},
};

static int method = METHOD_NONE;
static set_rel_pathlist_hook_type next_rel_hook;
static planner_hook_type next_planner_hook;

typedef struct TwinScanState
{
	CustomScanState custom;
	Relation twin;
	TableScanDesc scan;
	TupleTableSlot *slot;
} TwinScanState;

static Oid
twin_of(const RangeTblEntry *entry)
{
	if (entry->rtekind != RTE_RELATION)
		return InvalidOid;

	Oid twin = get_relname_relid(get_rel_name(entry->relid), get_namespace_oid("elsewhere", true));

	return twin != entry->relid ? twin : InvalidOid;
}

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
	TwinScanState *state = (TwinScanState *) node;
	Index relid = ((Scan *) node->ss.ps.plan)->scanrelid;

	state->twin = table_open(twin_of(exec_rt_fetch(relid, estate)), AccessShareLock);
	state->scan = table_beginscan(state->twin, estate->es_snapshot, 0, NULL);
	state->slot = table_slot_create(state->twin, &estate->es_tupleTable);
}

static TupleTableSlot *
next_row(ScanState *node)
{
	TwinScanState *state = (TwinScanState *) node;

	if (!table_scan_getnextslot(state->scan, ForwardScanDirection, state->slot))
		return ExecClearTuple(node->ss_ScanTupleSlot);
	return ExecCopySlot(node->ss_ScanTupleSlot, state->slot);
}

/* No test locks rows, so there is no EvalPlanQual to recheck for. */
static TupleTableSlot *
exec_scan(CustomScanState *node)
{
	return ExecScan(&node->ss, next_row, NULL);
}

static void
rescan(CustomScanState *node)
{
	table_rescan(((TwinScanState *) node)->scan, NULL);
}

static void
end_scan(CustomScanState *node)
{
	TwinScanState *state = (TwinScanState *) node;

	table_endscan(state->scan);
	table_close(state->twin, NoLock);
}

static const CustomExecMethods exec_methods = {.CustomName = "Twin Scan",
											   .BeginCustomScan = begin_scan,
											   .ExecCustomScan = exec_scan,
											   .ReScanCustomScan = rescan,
											   .EndCustomScan = end_scan};

static Node *
create_state(CustomScan *plan)
{
	CustomScanState *state = (CustomScanState *) newNode(sizeof(TwinScanState), T_CustomScanState);

	state->methods = &exec_methods;
	return (Node *) state;
}

static const CustomScanMethods scan_methods = {.CustomName = "Twin Scan",
											   .CreateCustomScanState = create_state};

static Plan *
plan_scan(PlannerInfo *root, RelOptInfo *table, CustomPath *path, List *targets, List *clauses,
		  List *children)
{
	CustomScan *plan = makeNode(CustomScan);

	plan->scan.scanrelid = table->relid;
	plan->scan.plan.targetlist = targets;
	plan->scan.plan.qual = extract_actual_clauses(clauses, false);
	plan->methods = &scan_methods;
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = "Twin Scan",
											   .PlanCustomPath = plan_scan};

/* It costs more than a plain scan, so that any path that competes with it wins. */
static Path *
twin_path(PlannerInfo *root, RelOptInfo *table)
{
	CustomPath *custom = makeNode(CustomPath);

	custom->path = *create_seqscan_path(root, table, NULL, 0);
	custom->path.type = T_CustomPath;
	custom->path.pathtype = T_CustomScan;
	custom->path.parallel_safe = false;
	custom->path.total_cost *= 10;
	custom->methods = &path_methods;
	return &custom->path;
}

static void
replace_paths(PlannerInfo *root, RelOptInfo *table, Index relid, RangeTblEntry *entry)
{
	ListCell *cell;

	if (next_rel_hook != NULL)
		next_rel_hook(root, table, relid, entry);
	if (!OidIsValid(twin_of(entry)))
		return;
	if (method == METHOD_ALL_PATHS ||
		(method == METHOD_FILTERED_PATHS && table->baserestrictinfo != NIL))
	{
		table->pathlist = list_make1(twin_path(root, table));
		table->partial_pathlist = NIL;
	}
	if (method != METHOD_SEQSCAN_PATHS)
		return;
	foreach(cell, table->pathlist)
	{
		if (((Path *) lfirst(cell))->pathtype == T_SeqScan)
			lfirst(cell) = twin_path(root, table);
	}
	foreach(cell, table->partial_pathlist)
	{
		if (((Path *) lfirst(cell))->pathtype == T_SeqScan)
			table->partial_pathlist = foreach_delete_current(table->partial_pathlist, cell);
	}
}

/* This goes through the nodes that the tests' serial plans have. */
static Plan *
replace_nodes(Plan *plan, List *range_table)
{
	ListCell *cell;

	if (plan == NULL)
		return NULL;
	plan->lefttree = replace_nodes(plan->lefttree, range_table);
	plan->righttree = replace_nodes(plan->righttree, range_table);
	foreach(cell, IsA(plan, Append) ? ((Append *) plan)->appendplans : NIL)
		lfirst(cell) = replace_nodes(lfirst(cell), range_table);
	if (!IsA(plan, SeqScan) ||
		!OidIsValid(twin_of(rt_fetch(((Scan *) plan)->scanrelid, range_table))))
		return plan;

	CustomScan *custom = makeNode(CustomScan);

	custom->scan = *(Scan *) plan;
	custom->scan.plan.type = T_CustomScan;
	custom->custom_relids = bms_make_singleton((int) custom->scan.scanrelid);
	custom->methods = &scan_methods;
	return &custom->scan.plan;
}

static void
redirect_to_twins(Query *query)
{
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		RangeTblEntry *entry = lfirst(cell);
		Oid twin = twin_of(entry);

		if (entry->rtekind == RTE_SUBQUERY)
			redirect_to_twins(entry->subquery);
		if (!OidIsValid(twin))
			continue;
		LockRelationOid(twin, AccessShareLock);
#if PG_VERSION_NUM >= 160000
		list_nth_node(RTEPermissionInfo, query->rteperminfos, (int) entry->perminfoindex - 1)
			->relid = twin;
#endif
		entry->relid = twin;
		entry->relkind = RELKIND_RELATION;
	}
}

static PlannedStmt *
replace_plan(Query *query, const char *text, int options, ParamListInfo parameters)
{
	if (method == METHOD_WHOLE_PLAN)
		redirect_to_twins(query);
	if (method == METHOD_SEQSCAN_NODES)
		options &= ~CURSOR_OPT_PARALLEL_OK;

	PlannedStmt *statement = (next_planner_hook != NULL ? next_planner_hook : standard_planner)(
		query, text, options, parameters);

	if (method == METHOD_SEQSCAN_NODES)
		statement->planTree = replace_nodes(statement->planTree, statement->rtable);
	return statement;
}

void
_PG_init(void)
{
	DefineCustomEnumVariable("rows_elsewhere.method", "How queries are led to a table's twin.",
							 NULL, &method, METHOD_NONE, methods, PGC_USERSET, 0, NULL, NULL, NULL);
	next_rel_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = replace_paths;
	next_planner_hook = planner_hook;
	planner_hook = replace_plan;
}
