/*
 * Loads the extension: defines its settings, installs each of its hooks once, and gives the core
 * the server's memory and interrupts.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "commands/defrem.h"
#include "executor/executor.h"
#include "fmgr.h"
#include "jit/jit.h"
#include "miscadmin.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "common/guc.h"
#include "core/kernels/kernels.h"
#include "core/memory.h"
#include "index/definition.h"
#include "index/gate_plan.h"
#include "index/range/paths.h"
#include "join/collect_node.h"
#include "join/costed_paths.h"
#include "join/guard_node.h"
#include "join/join_filters.h"
#include "join/key_scan_node.h"
#include "join/page_consumer.h"
#include "join/remote.h"
#include "join/replanning.h"
#include "join/row_filter_node.h"
#include "planner/citus.h"
#include "planner/jit.h"
#include "scan/build_node.h"
#include "scan/dropped_rows.h"
#include "scan/join_order.h"
#include "scan/materialize_node.h"
#include "scan/nestloop_paths.h"
#include "scan/scan_node.h"
#include "scan/scan_paths.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

/* Enough for the largest filter. */
#define DEFAULT_CACHE_KILOBYTES (512 * 1024)

int bf_cache_kilobytes = DEFAULT_CACHE_KILOBYTES;
bool bf_enable_scan = true;
int bf_join_filters = BF_JOIN_FILTERS_OFF;

static const struct config_enum_entry join_filter_modes[] = {
	{"off", BF_JOIN_FILTERS_OFF, false},
	{"on", BF_JOIN_FILTERS_ON, false},
	{"force", BF_JOIN_FILTERS_FORCE, false},
	{"false", BF_JOIN_FILTERS_OFF, true},
	{"true", BF_JOIN_FILTERS_ON, true},
	{"no", BF_JOIN_FILTERS_OFF, true},
	{"yes", BF_JOIN_FILTERS_ON, true},
	{"0", BF_JOIN_FILTERS_OFF, true},
	{"1", BF_JOIN_FILTERS_ON, true},
	{"conditions", BF_JOIN_FILTERS_CONDITIONS, true},
	{NULL, 0, false},
};

/* Each of our hooks first calls the one that was installed before it. */
static planner_hook_type next_planner;
static get_relation_info_hook_type next_relation_info;
static set_rel_pathlist_hook_type next_rel_pathlist;
static set_join_pathlist_hook_type next_join_pathlist;
static create_upper_paths_hook_type next_upper_paths;
static ExecutorStart_hook_type next_executor_start;
static object_access_hook_type next_object_access;
static ProcessUtility_hook_type next_process_utility;

/* Is the next statement to be planned that of an EXPLAIN (VERBOSE)? */
static bool is_explaining_verbosely;

static PlannedStmt *
on_planner(Query *query, const char *text, int options, ParamListInfo parameters)
{
	bool explains = is_explaining_verbosely;

	/* Statements that the explained one runs are planned as usual. */
	is_explaining_verbosely = false;
	query = bf_split_aggregates_for_citus(query);

	PlannedStmt *statement = next_planner(query, text, options, parameters);

	bf_mark_for_replanning(statement);
	bf_add_join_filters(statement, query, options, explains);
	if (statement->jitFlags != PGJIT_NONE)
		bf_revise_jit(statement, bf_cost_of_dropped_rows(statement));
	return statement;
}

static void
on_relation_info(PlannerInfo *root, Oid table, bool inherits, RelOptInfo *relation)
{
	if (next_relation_info != NULL)
		next_relation_info(root, table, inherits, relation);
	bf_identify_range_indexes(relation);
}

static void
on_rel_pathlist(PlannerInfo *root, RelOptInfo *relation, Index relid, RangeTblEntry *entry)
{
	if (next_rel_pathlist != NULL)
		next_rel_pathlist(root, relation, relid, entry);
	bf_revise_range_paths(root, relation);
	bf_add_scan_paths(root, relation);
	bf_add_filtered_scan_paths(root, relation);
	bf_materialize_correlated_scans(root, relation, entry);
	bf_revise_index_paths(root, relation);
	bf_plan_remote_filters(root, relation);
}

static void
on_join_pathlist(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
				 JoinType type, JoinPathExtraData *extra)
{
	if (next_join_pathlist != NULL)
		next_join_pathlist(root, join, outer, inner, type, extra);
	bf_add_scan_join_paths(root, join, outer, inner, type, extra);
	bf_materialize_inner_sides(root, join);
	bf_charge_for_filter_lookups(root, join, outer, inner, type, extra);
}

static void
on_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
			   void *extra)
{
	if (next_upper_paths != NULL)
		next_upper_paths(root, stage, input, output, extra);
	bf_add_build_paths(root, stage, input, output, extra);
	if (stage == UPPERREL_FINAL)
		bf_add_index_gates(root);
}

static void
on_executor_start(QueryDesc *query, int flags)
{
	bf_start_with_collectors(next_executor_start, query, flags);
	bf_attach_remote_filters(query);
}

static void
on_object_access(ObjectAccessType access, Oid catalog, Oid object, int column, void *argument)
{
	if (next_object_access != NULL)
		next_object_access(access, catalog, object, column, argument);
	bf_check_index_definition(access, catalog, object, column);
}

static bool
is_verbose_explain(Node *statement)
{
	bool is_verbose = false;
	ListCell *cell;

	foreach(cell, IsA(statement, ExplainStmt) ? ((ExplainStmt *) statement)->options : NIL)
	{
		if (strcmp(lfirst_node(DefElem, cell)->defname, "verbose") == 0)
			is_verbose = defGetBoolean(lfirst(cell));
	}
	return is_verbose;
}

static void
on_process_utility(PlannedStmt *statement, const char *text, bool read_only_tree,
				   ProcessUtilityContext context, ParamListInfo parameters,
				   QueryEnvironment *environment, DestReceiver *receiver,
				   QueryCompletion *completion)
{
	is_explaining_verbosely = is_verbose_explain(statement->utilityStmt);
	PG_TRY();
	{
		next_process_utility(statement, text, read_only_tree, context, parameters, environment,
							 receiver, completion);
	}
	PG_FINALLY();
	{
		is_explaining_verbosely = false;
	}
	PG_END_TRY();
	bf_replan_if_serializable();
}

static void
install_hooks(void)
{
	next_planner = planner_hook != NULL ? planner_hook : standard_planner;
	planner_hook = on_planner;
	next_relation_info = get_relation_info_hook;
	get_relation_info_hook = on_relation_info;
	next_rel_pathlist = set_rel_pathlist_hook;
	set_rel_pathlist_hook = on_rel_pathlist;
	next_join_pathlist = set_join_pathlist_hook;
	set_join_pathlist_hook = on_join_pathlist;
	next_upper_paths = create_upper_paths_hook;
	create_upper_paths_hook = on_upper_paths;
	next_executor_start = ExecutorStart_hook != NULL ? ExecutorStart_hook : standard_ExecutorStart;
	ExecutorStart_hook = on_executor_start;
	next_object_access = object_access_hook;
	object_access_hook = on_object_access;
	next_process_utility =
		ProcessUtility_hook != NULL ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = on_process_utility;
}

static void
define_settings(void)
{
	DefineCustomIntVariable("bloomfilter.cache_size",
							"Sets the memory in which a process keeps filters for its queries.",
							NULL, &bf_cache_kilobytes, DEFAULT_CACHE_KILOBYTES, 64, MAX_KILOBYTES,
							PGC_USERSET, GUC_UNIT_KB | GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomBoolVariable("bloomfilter.enable_scan",
							 "Enables plans that probe or build a filter a page at a time.", NULL,
							 &bf_enable_scan, true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomEnumVariable("bloomfilter.join_filters",
							 "Lets joins drop rows early that cannot have a match.", NULL,
							 &bf_join_filters, BF_JOIN_FILTERS_OFF, join_filter_modes, PGC_USERSET,
							 GUC_EXPLAIN, NULL, bf_replan_for_mode, NULL);
#if PG_VERSION_NUM >= 150000
	MarkGUCPrefixReserved("bloomfilter");
#else
	EmitWarningsOnPlaceholders("bloomfilter");
#endif
}

void
_PG_init(void)
{
	bf_choose_kernels();
	define_settings();
	RegisterCustomScanMethods(&bf_scan_methods);
	RegisterCustomScanMethods(&bf_build_methods);
	RegisterCustomScanMethods(&bf_materialize_methods);
	RegisterCustomScanMethods(&bf_collect_methods);
	RegisterCustomScanMethods(&bf_remote_filter_methods);
	RegisterCustomScanMethods(&bf_key_scan_methods);
	RegisterCustomScanMethods(&bf_row_filter_methods);
	RegisterCustomScanMethods(&bf_guard_methods);
	bf_join_filter_constructor = bf_new_page_consumer;
	install_hooks();
}

/* An arena is a memory context. */
void *
bf_host_alloc(void *arena, size_t size)
{
	return MemoryContextAllocHuge(arena, size);
}

void
bf_host_free(void *allocation)
{
	pfree(allocation);
}

void
bf_host_poll(void)
{
	CHECK_FOR_INTERRUPTS();
}

PG_FUNCTION_INFO_V1(bf_kernel);
Datum
bf_kernel(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(bf_kernels->name));
}
