/*
 * Gives foreign scans their Bloom Remote Filter. postgres_fdw writes its SQL when the chosen path
 * becomes a plan, so we put our own GetForeignPlan in front of its, for the one relation.
 */
#include "join/remote_internal.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "foreign/fdwapi.h"
#include "foreign/foreign.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/paramassign.h"
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/subselect.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#define EXTENSION_NAME "bloomfilter"

/* What the foreign scans of one relation share. */
typedef struct RemoteKeysPlan
{
	Oid schema;
	Oid filter_type;
	Oid probe_operator;
	BfRemoteKeyScan *keys;
	Param *parameter; /* NULL until the first scan needs the InitPlan */
	int plan_id;
} RemoteKeysPlan;

/* A foreign table that could take a filter: the relation itself, or one of its descendants. */
typedef struct ForeignTarget
{
	FdwRoutine routine; /* first, since the relation's fdwroutine will point here */
	GetForeignPlan_function get_plan;
	RelOptInfo *relation;
	List *ancestry; /* the AppendRelInfos that lead to it, topmost first */
	double rows;
	Var *column;
	RemoteKeysPlan *producer;
} ForeignTarget;

static bool
server_takes_filters(Oid server_id)
{
	ForeignServer *server = GetForeignServer(server_id);
	ListCell *cell;

	foreach(cell, server->options)
	{
		DefElem *option = lfirst(cell);
		List *names;
		ListCell *name;

		if (strcmp(option->defname, "extensions") != 0 ||
			strcmp(get_func_name(GetForeignDataWrapper(server->fdwid)->fdwhandler),
				   "postgres_fdw_handler") != 0 ||
			!SplitIdentifierString(pstrdup(defGetString(option)), ',', &names))
			continue;
		foreach(name, names)
		{
			if (strcmp(lfirst(name), EXTENSION_NAME) == 0)
				return true;
		}
	}
	return false;
}

/* False if the library is loaded but the extension is not installed in this database. */
static bool
find_probe_operator(RemoteKeysPlan *producer)
{
	Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
	ScanKeyData name;

	ScanKeyInit(&name, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum(EXTENSION_NAME));

	SysScanDesc scan = systable_beginscan(extensions, ExtensionNameIndexId, true, NULL, 1, &name);
	HeapTuple row = systable_getnext(scan);

	if (HeapTupleIsValid(row))
		producer->schema = ((Form_pg_extension) GETSTRUCT(row))->extnamespace;
	systable_endscan(scan);
	table_close(extensions, AccessShareLock);

	producer->filter_type = GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid,
											CStringGetDatum("bloomfilter"), producer->schema);
	producer->probe_operator =
		GetSysCacheOid4(OPERNAMENSP, Anum_pg_operator_oid, CStringGetDatum("<@"), ANYCOMPATIBLEOID,
						producer->filter_type, producer->schema);
	return OidIsValid(producer->probe_operator);
}

/* The rows that the scan is expected to fetch, or BF_ROWS_UNKNOWN if the server must be asked. */
static double
expected_rows(const RelOptInfo *relation, Oid table)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(table));

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for relation %u", table);

	bool is_analyzed = ((Form_pg_class) GETSTRUCT(row))->reltuples >= 0;

	ReleaseSysCache(row);

	/* postgres_fdw makes up a number of tuples, unless it has use_remote_estimate. */
	if (is_analyzed || relation->tuples < 0)
		return relation->rows;

	/* The size of the table would not tell whether a condition leaves one row or most of them. */
	return relation->baserestrictinfo != NIL ? 0 : BF_ROWS_UNKNOWN;
}

static List *
find_consumers(PlannerInfo *root, RelOptInfo *relation, List *ancestry, List *consumers)
{
	RangeTblEntry *entry = root->simple_rte_array[relation->relid];

	if (IS_DUMMY_REL(relation))
		return consumers;
	if (entry->inh)
	{
		ListCell *cell;

		foreach(cell, root->append_rel_list)
		{
			AppendRelInfo *link = lfirst(cell);
			RelOptInfo *child = root->simple_rel_array[link->child_relid];

			if (link->parent_relid == relation->relid && child != NULL &&
				(OidIsValid(child->serverid) || root->simple_rte_array[child->relid]->inh))
				consumers =
					find_consumers(root, child, lappend(list_copy(ancestry), link), consumers);
		}
		return consumers;
	}
	if (entry->rtekind != RTE_RELATION || !OidIsValid(relation->serverid) ||
		!server_takes_filters(relation->serverid))
		return consumers;

	double rows = expected_rows(relation, entry->relid);
	double likely_rows = rows != BF_ROWS_UNKNOWN ? rows : bf_recent_remote_rows(entry->relid);

	if (likely_rows != BF_ROWS_UNKNOWN &&
		!bf_remote_can_afford(BF_REMOTE_CHECK_COST, bf_remote_allowance(likely_rows)))
		return consumers;

	ForeignTarget *consumer = palloc(sizeof(ForeignTarget));

	*consumer = (ForeignTarget){.relation = relation, .ancestry = ancestry, .rows = rows};
	return lappend(consumers, consumer);
}

/* With fewer foreign rows, a volatile function in FROM or WHERE could be called less often. */
static bool
may_call_volatile_functions(const PlannerInfo *root)
{
	Node *joins = (Node *) root->parse->jointree;
	ListCell *cell;

	foreach(cell, root->parse->rtable)
	{
		const RangeTblEntry *entry = lfirst(cell);
		List *parts = list_make5(entry->subquery, entry->functions, entry->values_lists,
								 entry->tablefunc, entry->securityQuals);

		if (contain_volatile_functions((Node *) parts) ||
			contain_subplans((Node *) entry->securityQuals))
			return true;
	}
	return contain_volatile_functions(joins) || contain_subplans(joins);
}

/* Under LIMIT or EXISTS, or in a cursor, the first batch of remote rows may be all that is read. */
static bool
may_stop_early(const PlannerInfo *root)
{
	const Query *query = root->parse;

	return (root->tuple_fraction > 0 || query->limitCount != NULL) && !query->hasAggs &&
		   query->groupClause == NIL && query->sortClause == NIL && query->distinctClause == NIL;
}

/* The consumer's column for one of the topmost relation's. NULL if it is an expression there. */
static Var *
translate_column(const ForeignTarget *consumer, Var *column)
{
	ListCell *cell;

	foreach(cell, consumer->ancestry)
	{
		column = list_nth(lfirst_node(AppendRelInfo, cell)->translated_vars, column->varattno - 1);
		if (column == NULL || !IsA(column, Var) || column->varattno <= 0 ||
			(Index) column->varno != lfirst_node(AppendRelInfo, cell)->child_relid)
			return NULL;
	}
	return column;
}

static void
make_init_plan(PlannerInfo *root, RemoteKeysPlan *producer)
{
	Plan *plan = create_plan(producer->keys->root, producer->keys->path);

	/* No expression refers to the parameter, so only our nodes ever run the plan. */
	producer->parameter = generate_new_exec_param(root, producer->filter_type, -1, InvalidOid);
	SS_make_initplan_from_plan(root, producer->keys->root, plan, producer->parameter);

	SubPlan *init_plan = llast(root->init_plans);

	producer->plan_id = init_plan->plan_id;
	init_plan->plan_name = psprintf("Remote Filter Keys %d", init_plan->plan_id);
}

static RestrictInfo *
make_probe(PlannerInfo *root, const ForeignTarget *consumer)
{
	const RemoteKeysPlan *producer = consumer->producer;

	return make_simple_restrictinfo(
		root, make_opclause(producer->probe_operator, BOOLOID, false, (Expr *) consumer->column,
							(Expr *) producer->parameter, InvalidOid, consumer->column->varcollid));
}

/* Returns NULL if postgres_fdw would not send the probe. */
static Plan *
make_filter_node(const ForeignTarget *consumer, Oid table, const ForeignScan *filtered)
{
	const RemoteKeysPlan *producer = consumer->producer;
	ListCell *cell;

	foreach(cell, filtered->fdw_exprs)
	{
		if (!equal(lfirst(cell), producer->parameter))
			continue;

		CustomScan *node = makeNode(CustomScan);

		node->methods = &bf_remote_filter_methods;
		node->custom_private = list_concat(
			list_make4(filtered->fdw_private, makeInteger(foreach_current_index(cell)),
					   list_make1_oid(producer->filter_type),
					   makeString(bf_remote_check_sql(table, consumer->column, producer->schema))),
			list_make4(makeInteger(producer->plan_id), makeInteger(producer->parameter->paramid),
					   makeFloat(psprintf("%.0f", consumer->rows)), makeInteger(1)));
		return &node->scan.plan;
	}
	return NULL;
}

static ForeignScan *
get_foreign_plan(PlannerInfo *root, RelOptInfo *relation, Oid table, ForeignPath *path,
				 List *target_list, List *clauses, Plan *outer_plan)
{
	const ForeignTarget *consumer = (ForeignTarget *) relation->fdwroutine;
	Plan *filter_node = NULL;

	/*
	 * Joins and aggregates that are pushed down inherit the routine. A parameterized scan is sent
	 * its key. An ordered scan often ends early, under a merge join or LIMIT, and with a filter the
	 * remote server would read much further to fill the last batch.
	 */
	if (relation == consumer->relation && path->path.param_info == NULL &&
		path->path.pathkeys == NIL && outer_plan == NULL)
	{
		if (consumer->producer->parameter == NULL)
			make_init_plan(root, consumer->producer);

		List *with_probe = lappend(list_copy(clauses), make_probe(root, consumer));

		filter_node = make_filter_node(
			consumer, table,
			consumer->get_plan(root, relation, table, path, target_list, with_probe, NULL));
	}

	/* This call comes last, because postgres_fdw remembers the conditions of the last one. */
	ForeignScan *scan =
		consumer->get_plan(root, relation, table, path, target_list, clauses, outer_plan);

	if (filter_node != NULL)
		outerPlan(scan) = filter_node;
	return scan;
}

void
bf_plan_remote_filters(PlannerInfo *root, RelOptInfo *relation)
{
	if (!bf_remote_filters_are_on() || relation->reloptkind != RELOPT_BASEREL ||
		(relation->joininfo == NIL && !relation->has_eclass_joins))
		return;

	List *consumers = find_consumers(root, relation, NIL, NIL);

	if (consumers == NIL || may_stop_early(root) || may_call_volatile_functions(root))
		return;

	RemoteKeysPlan *producer = palloc0(sizeof(RemoteKeysPlan));
	Oid user = ((ForeignTarget *) linitial(consumers))->relation->userid;
	Cost allowance = 0;
	ListCell *cell;

	foreach(cell, consumers)
	{
		double rows = ((ForeignTarget *) lfirst(cell))->rows;

		allowance += rows == BF_ROWS_UNKNOWN ? get_float8_infinity()
											 : bf_remote_allowance(rows) - BF_REMOTE_CHECK_COST;
	}
	if (!find_probe_operator(producer))
		return;
	producer->keys = bf_plan_remote_key_scan(root, relation, user, allowance);
	if (producer->keys == NULL)
		return;
	foreach(cell, consumers)
	{
		ForeignTarget *consumer = lfirst(cell);

		consumer->column = translate_column(consumer, producer->keys->column);
		if (consumer->column == NULL || consumer->relation->userid != user)
			continue;
		consumer->producer = producer;
		consumer->routine = *consumer->relation->fdwroutine;
		consumer->get_plan = consumer->routine.GetForeignPlan;
		consumer->routine.GetForeignPlan = get_foreign_plan;
		consumer->relation->fdwroutine = &consumer->routine;
	}
}

void
bf_count_remote_filters(BfSurvey *survey)
{
	List *nodes = NIL;
	List *key_plans = NIL;
	ListCell *cell;

	foreach(cell, survey->nodes)
	{
		CustomScan *node = (CustomScan *) ((BfNode *) lfirst(cell))->plan;

		if (!IsA(node, CustomScan) || node->methods != &bf_remote_filter_methods)
			continue;
		nodes = lappend(nodes, node);
		key_plans =
			list_append_unique(key_plans, list_nth(node->custom_private, BF_REMOTE_KEY_PLAN));
	}
	survey->filter_count += list_length(key_plans);
	foreach(cell, nodes)
		lfirst(list_nth_cell(((CustomScan *) lfirst(cell))->custom_private,
							 BF_REMOTE_FILTER_COUNT)) = makeInteger(survey->filter_count);
}
