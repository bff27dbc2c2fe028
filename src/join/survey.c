#include "join/survey.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "common/plain_scan.h"
#include "common/plan_tree.h"
#include "planner/infallible.h"
#include "scan/scan_node.h"

/* How often, and how far, a node is run. */
typedef struct Demand
{
	bool runs_once;
	bool only_moves_forward;
	double runs;
	double fraction; /* of its rows, in each run */
} Demand;

static const Demand unknown_demand = {.only_moves_forward = true, .runs = 1, .fraction = 1};

static BfNode *survey_node(BfSurvey *survey, Plan **link, Demand demand);

static BfNode *
survey_subplan(BfSurvey *survey, int plan_id, Demand demand)
{
	Plan **link = (Plan **) &lfirst(list_nth_cell(survey->statement->subplans, plan_id - 1));

	if (survey->subplans[plan_id - 1] == NULL && *link != NULL)
		survey->subplans[plan_id - 1] = survey_node(survey, link, demand);
	return survey->subplans[plan_id - 1];
}

static double
first_row_fraction(const Plan *plan)
{
	return 1 / Max(plan->plan_rows, 1);
}

/* EXISTS takes only the first row of its subquery. */
static void
survey_link(BfSurvey *survey, const SubPlan *link, bool runs_once)
{
	const Plan *plan = list_nth(survey->statement->subplans, link->plan_id - 1);
	Demand demand = unknown_demand;

	demand.runs_once = runs_once;
	if (link->subLinkType == EXISTS_SUBLINK && plan != NULL)
		demand.fraction = first_row_fraction(plan);
	survey_subplan(survey, link->plan_id, demand);
}

static bool
survey_links_in(Node *node, BfSurvey *survey)
{
	if (node != NULL && IsA(node, SubPlan))
		survey_link(survey, (SubPlan *) node, false);
	return expression_tree_walker(node, survey_links_in, survey);
}

static bool finds_side_effect(Node *node, BfSurvey *survey);

static bool
runs_with_side_effects(BfSurvey *survey, const BfNode *node)
{
	return node != NULL &&
		   (node->has_side_effects || finds_side_effect((Node *) node->plan->targetlist, survey));
}

static bool
finds_subplan_with_side_effects(Node *node, BfSurvey *survey)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubPlan) &&
		runs_with_side_effects(survey, survey->subplans[((SubPlan *) node)->plan_id - 1]))
		return true;
	return expression_tree_walker(node, finds_subplan_with_side_effects, survey);
}

static bool
finds_side_effect(Node *node, BfSurvey *survey)
{
	return contain_volatile_functions(node) ||
		   (survey->statement->subplans != NIL && finds_subplan_with_side_effects(node, survey));
}

static bool
belongs_to_extension(const Plan *plan)
{
	return IsA(plan, CustomScan) || IsA(plan, ForeignScan);
}

bool
bf_stops_at_match(const Join *join)
{
	return join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI || join->inner_unique;
}

static Demand
demand_on(const Plan *parent, Plan *const *link, Demand demand)
{
	const Plan *child = *link;
	double run_cost = child->total_cost - child->startup_cost;

	if (IsA(parent, MergeJoin) && link == &parent->righttree)
		demand.only_moves_forward = ((const MergeJoin *) parent)->skip_mark_restore;
	else if (bf_is_join(parent) || IsA(parent, Agg) || IsA(parent, Sort) || IsA(parent, Material))
		demand.only_moves_forward = true;

	/* A Material on the inner side of a NestLoop without parameters runs its input once. */
	if (IsA(parent, NestLoop) && link == &parent->righttree)
	{
		if (((const NestLoop *) parent)->nestParams == NIL && IsA(child, Material))
			return demand;
		return (Demand){.only_moves_forward = true,
						.runs = demand.runs * demand.fraction * outerPlan(parent)->plan_rows,
						.fraction = bf_stops_at_match((const Join *) parent) &&
											((const Join *) parent)->joinqual == NIL
										? first_row_fraction(child)
										: 1};
	}
	if (belongs_to_extension(parent) || (IsA(parent, RecursiveUnion) && link == &parent->righttree))
		demand.runs_once = false;
	if (IsA(parent, Limit) && run_cost > 0)
		demand.fraction *= Min(Max(parent->total_cost - child->startup_cost, 0) / run_cost, 1);
	else if (parent->startup_cost >= child->total_cost)
		demand.fraction = 1;
	return demand;
}

static BfNode *
survey_node(BfSurvey *survey, Plan **link, Demand demand)
{
	Plan *plan = *link;
	BfNode *node = palloc(sizeof(BfNode));
	ListCell *cell;

	check_stack_depth();
	*node = (BfNode){.plan = plan,
					 .link = link,
					 .runs_once = demand.runs_once,
					 .only_moves_forward = demand.only_moves_forward,
					 .is_replaceable = !plan->async_capable,
					 .has_side_effects = IsA(plan, LockRows) || IsA(plan, ModifyTable),
					 .fraction = demand.fraction,
					 .expected_runs = demand.runs * demand.fraction,
					 .selectivity = 1};
	survey->last_node_id = Max(survey->last_node_id, plan->plan_node_id);
	foreach(cell, plan->initPlan)
		survey_link(survey, lfirst(cell), demand.runs_once);
	if (survey->statement->subplans != NIL)
		survey_links_in((Node *) list_make2(plan->targetlist, bf_plan_expressions(plan)), survey);
	foreach(cell, bf_plan_children(plan))
	{
		BfNode *child = survey_node(survey, lfirst(cell), demand_on(plan, lfirst(cell), demand));

		child->is_replaceable &= !belongs_to_extension(plan);
		child->parent = node;
		node->children = lappend(node->children, child);
		node->has_side_effects = node->has_side_effects || runs_with_side_effects(survey, child);
	}
	if (IsA(plan, CteScan))
	{
		node->cte = survey_subplan(survey, ((CteScan *) plan)->ctePlanId, unknown_demand);
		node->cte->reader_count++;
		node->has_side_effects = runs_with_side_effects(survey, node->cte);
	}
	node->has_side_effects =
		node->has_side_effects || finds_side_effect((Node *) bf_plan_expressions(plan), survey);
	survey->nodes = lappend(survey->nodes, node);
	return node;
}

/* The rewriter merges a view that a statement modifies without setting security_barrier. */
bool
bf_is_barrier(const RangeTblEntry *entry, CmdType command, bool has_modifying_cte)
{
	if (entry->security_barrier || entry->relkind != RELKIND_VIEW ||
		(command == CMD_SELECT && !has_modifying_cte))
		return entry->security_barrier;

	Relation view = table_open(entry->relid, AccessShareLock);
	bool has_option = RelationIsSecurityView(view);

	table_close(view, NoLock);
	return has_option;
}

BfSurvey *
bf_survey(PlannedStmt *statement, bool has_row_security, bool may_be_rewound)
{
	BfSurvey *survey = palloc0(sizeof(BfSurvey));
	ListCell *cell;

	survey->statement = statement;
	survey->subplans = palloc0(list_length(statement->subplans) * sizeof(BfNode *));
	foreach(cell, statement->rtable)
		survey->has_barrier |=
			bf_is_barrier(lfirst(cell), statement->commandType, statement->hasModifyingCTE);

	/* The policies of an inlined function's tables show only in `dependsOnRole`. */
	survey->hides_rows = has_row_security || statement->dependsOnRole || survey->has_barrier;
	survey_node(survey, &statement->planTree,
				(Demand){!may_be_rewound, !may_be_rewound && PG_VERSION_NUM >= 150000, 1, 1});
	for (int plan_id = 1; plan_id <= list_length(statement->subplans); plan_id++)
		survey_subplan(survey, plan_id, unknown_demand);
	return survey;
}

static Oid
find_heap(const BfSurvey *survey, const BfNode *node)
{
	Plan *plan = node->plan;

	if (!IsA(plan, SeqScan) && !IsA(plan, IndexScan) && !IsA(plan, IndexOnlyScan) &&
		!IsA(plan, BitmapHeapScan) && !bf_is_bloom_scan(plan))
		return InvalidOid;

	Oid table = rt_fetch(((Scan *) plan)->scanrelid, survey->statement->rtable)->relid;

	return node->is_replaceable && bf_is_heap(table) && bf_plain_scan_finds_rows(table)
			   ? table
			   : InvalidOid;
}

bool
bf_has_hidden_rows(const BfSurvey *survey, Index relid)
{
	if (!survey->hides_rows || survey->has_barrier)
		return survey->has_barrier;

	Relation table = table_open(rt_fetch(relid, survey->statement->rtable)->relid, NoLock);
	bool may_have_policy = table->rd_rel->relrowsecurity || has_superclass(RelationGetRelid(table));

	table_close(table, NoLock);
	return may_have_policy;
}

Oid
bf_heap_of(const BfSurvey *survey, BfNode *node)
{
	if (!node->knows_heap)
		node->heap = find_heap(survey, node);
	node->knows_heap = true;
	return node->heap;
}

static Expr *
on_table_columns(const Plan *scan, Expr *expression)
{
	if (!IsA(scan, IndexOnlyScan))
		return expression;
	return bf_replace_columns(expression, INDEX_VAR, ((const IndexOnlyScan *) scan)->indextlist);
}

/* The planner leaves out of a scan's conditions those that its index's predicate implies. */
static List *
with_predicate(const Plan *scan, Oid index_oid, List *conditions)
{
	/* An index that another extension has made up for EXPLAIN cannot be opened. */
	if (!SearchSysCacheExists1(INDEXRELID, ObjectIdGetDatum(index_oid)))
		return conditions;

	Relation index = index_open(index_oid, NoLock);
	List *predicate = RelationGetIndexPredicate(index);

	index_close(index, NoLock);
	ChangeVarNodes((Node *) predicate, 1, (int) ((const Scan *) scan)->scanrelid, 0);
	return list_concat_unique(conditions, predicate);
}

List *
bf_scan_conditions(const Plan *scan)
{
	switch (nodeTag(scan))
	{
		case T_IndexScan:
			return with_predicate(
				scan, ((const IndexScan *) scan)->indexid,
				list_concat_copy(((const IndexScan *) scan)->indexqualorig, scan->qual));
		case T_IndexOnlyScan:
			return with_predicate(
				scan, ((const IndexOnlyScan *) scan)->indexid,
				(List *) on_table_columns(
					scan, (Expr *) list_concat_copy(((const IndexOnlyScan *) scan)->recheckqual,
													scan->qual)));
		case T_BitmapHeapScan:
			return list_concat_copy(((const BitmapHeapScan *) scan)->bitmapqualorig, scan->qual);
		case T_CustomScan:
			return ((const CustomScan *) scan)->custom_exprs;
		default:
			return scan->qual;
	}
}

List *
bf_safe_conditions(const BfNode *scan)
{
	List *safe = NIL;
	ListCell *cell;

	foreach(cell, bf_scan_conditions(scan->plan))
	{
		/* A system column such as xmax may change between a key scan and the query's own. */
		if (bf_uses_only(lfirst(cell), (int) ((Scan *) scan->plan)->scanrelid) &&
			!bf_uses_executor_state(lfirst(cell)) && bf_is_infallible(lfirst(cell)))
			safe = lappend(safe, lfirst(cell));
	}
	return safe;
}

Expr *
bf_expand_outputs(const Plan *plan, Expr *expression)
{
	return on_table_columns(plan, bf_replace_columns(expression, OUTER_VAR, plan->targetlist));
}

void
bf_number_filter(BfSurvey *survey, BfFilterEnd *producer)
{
	List **types = &survey->statement->paramExecTypes;

	producer->number = ++survey->filter_count;
	producer->parameter = list_length(*types);
	*types = lappend_oid(lappend_oid(*types, InvalidOid), BYTEAOID);
}
