#include "join/plan_changes.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "join/survey.h"
#include "planner/infallible.h"

/* Could an error come of running the query to its end? It may or may not have been preprocessed. */
static bool query_can_fail(const Query *query);

static bool
entry_can_fail(const RangeTblEntry *entry)
{
	switch (entry->rtekind)
	{
		case RTE_RELATION:
			return entry->relkind == RELKIND_FOREIGN_TABLE || entry->tablesample != NULL ||
				   !bf_is_infallible((Node *) entry->securityQuals);
		case RTE_SUBQUERY:
			/* A subquery that has been pulled up is gone from its entry. */
			return entry->subquery != NULL && query_can_fail(entry->subquery);
		case RTE_VALUES:
			return !bf_is_infallible((Node *) entry->values_lists);
#if PG_VERSION_NUM >= 180000
		case RTE_GROUP:
			return !bf_is_infallible((Node *) entry->groupexprs);
#endif
		case RTE_CTE: /* These are examined where they are defined. */
		case RTE_JOIN:
		case RTE_RESULT:
		case RTE_NAMEDTUPLESTORE:
			return false;
		default:
			return true;
	}
}

static bool
range_table_can_fail(List *entries)
{
	ListCell *cell;

	foreach(cell, entries)
	{
		if (entry_can_fail(lfirst(cell)))
			return true;
	}
	return false;
}

/* Returns the value of a LIMIT or OFFSET that is an integer constant, and otherwise -1. */
static int64
constant_count(Node *count)
{
	Const *constant =
		(Const *) eval_const_expressions(NULL, bf_is_infallible(count) ? count : NULL);

	return constant != NULL && IsA(constant, Const) && !constant->constisnull
			   ? DatumGetInt64(constant->constvalue)
			   : -1;
}

static bool
query_can_fail(const Query *query)
{
	ListCell *cell;

	check_stack_depth();
	if (query->commandType != CMD_SELECT || query->rowMarks != NIL ||
		(query->limitCount != NULL && constant_count(query->limitCount) < 0) ||
		(query->limitOffset != NULL && constant_count(query->limitOffset) < 0))
		return true;
	foreach(cell, query->windowClause)
	{
		if (lfirst_node(WindowClause, cell)->frameOptions &
			(FRAMEOPTION_START_OFFSET | FRAMEOPTION_END_OFFSET))
			return true;
	}
	foreach(cell, query->cteList)
	{
		if (query_can_fail(castNode(Query, lfirst_node(CommonTableExpr, cell)->ctequery)))
			return true;
	}
	return !bf_is_infallible((Node *) query->targetList) ||
		   !bf_is_infallible((Node *) query->jointree) || !bf_is_infallible(query->havingQual) ||
		   range_table_can_fail(query->rtable);
}

/* A scan also computes the columns of a UNION ALL, and those that an outer join can null. */
static bool
scans_can_fail(const PlannerInfo *root)
{
	ListCell *cell;

	foreach(cell, root->append_rel_list)
	{
		const AppendRelInfo *link = lfirst(cell);

		if (!OidIsValid(link->parent_reloid) && !bf_is_infallible((Node *) link->translated_vars))
			return true;
	}
	foreach(cell, root->placeholder_list)
	{
		if (!bf_is_infallible((Node *) lfirst_node(PlaceHolderInfo, cell)->ph_var))
			return true;
	}
	return false;
}

static bool
has_at_most_one_row(const Query *query)
{
	return (query->hasAggs && query->groupClause == NIL && query->groupingSets == NIL) ||
		   (constant_count(query->limitCount) == 1 && query->limitOption != LIMIT_OPTION_WITH_TIES);
}

/* InitPlans, and the CTEs among them, run only once some node asks for their result. */
static bool
init_plans_can_fail(const PlannerInfo *root)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, root->init_plans)
	{
		const SubPlan *link = lfirst(cell);
		const PlannerInfo *subroot = list_nth(root->glob->subroots, link->plan_id - 1);
		bool wants_one_row =
			link->subLinkType != CTE_SUBLINK && link->subLinkType != EXISTS_SUBLINK;

		if ((wants_one_row && !has_at_most_one_row(subroot->parse)) ||
			query_can_fail(subroot->parse) || scans_can_fail(subroot) ||
			init_plans_can_fail(subroot))
			return true;
	}
	return false;
}

/* Could anything fail that runs in or beneath the joins of this query level? */
static bool
joins_can_fail(const PlannerInfo *root)
{
	return !bf_is_infallible((Node *) root->parse->jointree) || scans_can_fail(root) ||
		   range_table_can_fail(root->parse->rtable);
}

static bool
finds_barrier(Node *node, const Query *statement)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
		return bf_is_barrier((RangeTblEntry *) node, statement->commandType,
							 statement->hasModifyingCTE);
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, finds_barrier, (void *) statement,
								 QTW_EXAMINE_RTES_BEFORE | QTW_IGNORE_JOINALIASES);
	return expression_tree_walker(node, finds_barrier, (void *) statement);
}

/* The SubLinks that have been planned are no longer in their queries. */
static bool
statement_has_barrier(const PlannerInfo *root)
{
	List *queries = list_make1(root->parse);
	ListCell *cell;

	foreach(cell, root->glob->subroots)
		queries = lappend(queries, ((PlannerInfo *) lfirst(cell))->parse);
	while (root->parent_root != NULL)
	{
		root = root->parent_root;
		queries = lappend(queries, root->parse);
	}
	return finds_barrier((Node *) queries, root->parse);
}

/* Might one plan return its first rows early, while another first sorts or hashes all rows? */
static bool
may_stream_or_block(const PlannerInfo *root)
{
	const Query *query = root->parse;

	if (query->hasAggs && query->groupClause == NIL)
		return false;
	if (query->sortClause != NIL)
		return !contain_agg_clause(
			get_sortgroupclause_expr(linitial(query->sortClause), root->processed_tlist));
	return query->distinctClause != NIL || query->groupClause != NIL || query->hasWindowFuncs;
}

bool
bf_may_change_plan(PlannerInfo *root)
{
	/* A subquery or CTE is planned for all its rows, even if its reader takes only some. */
	bool may_be_read_in_part = root->tuple_fraction > 0 || root->parent_root != NULL;

	/* A Sort or a HashAggregate computes every row of the result, and an ordered plan does not. */
	if (may_be_read_in_part && may_stream_or_block(root) &&
		!(bf_is_infallible((Node *) root->processed_tlist) &&
		  bf_is_infallible(root->parse->havingQual)))
		return false;

	/*
	 * The cost of a subquery can change the plans of the queries around it. A level with
	 * `plan_params` is planning a correlated subquery, and what else it will run is not known yet.
	 */
	for (const PlannerInfo *level = root; level != NULL; level = level->parent_root)
	{
		if (level->plan_params != NIL || init_plans_can_fail(level) ||
			(bms_membership(level->all_baserels) == BMS_MULTIPLE && joins_can_fail(level)))
			return false;
	}
	return root->qual_security_level == 0 && !statement_has_barrier(root);
}
