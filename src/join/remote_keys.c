/*
 * Finds the local table whose keys can filter a foreign one, and plans a scan of those keys.
 *
 * A foreign row may be dropped when a strict equality ties it to a local table and the row is of no
 * use without a match. That holds for two members of an EquivalenceClass, which come from inner and
 * semi joins, and for the nullable side in the clause of a left or anti join.
 */
#include "join/remote_internal.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "parser/parse_relation.h"
#include "utils/selfuncs.h"
#include "utils/typcache.h"

#include "common/plain_scan.h"
#include "keys/key_encoding.h"
#include "planner/infallible.h"

/* A filter that is expected to pass more of the remote rows than this is not worth its scan. */
#define MAX_PASSING_FRACTION 0.5

typedef struct Search
{
	PlannerInfo *root;
	RelOptInfo *foreign;
	Oid user;
	Cost allowance;
	BfRemoteKeyScan *best;
	double best_fraction;
} Search;

static Node *
without_relabeling(Node *node)
{
	while (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;
	return node;
}

/* Stops at anything that could change while the filter is in use, or that the key query lacks. */
static bool
has_outside_reference(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varattno <= 0 || ((Var *) node)->varlevelsup > 0;
	if (IsA(node, Param))
		return ((Param *) node)->paramkind != PARAM_EXTERN;
	return IsA(node, PlaceHolderVar) ||
		   expression_tree_walker(node, has_outside_reference, context);
}

/* A key scan meets rows that the query itself might never have read. */
static bool
suits_key_scan(Node *expression)
{
	return bf_is_infallible(expression) && !has_outside_reference(expression, NULL);
}

/* Do values that this equality calls equal have the same encoding, here and on the other server? */
static bool
equal_keys_encode_alike(const Var *column, Node *foreign_key, Node *local_key, List *families,
						Oid collation)
{
	if (!bf_is_remote_key_type(column->vartype))
		return false;

	BfKeyCode code = bf_try_sql_type(column->vartype, collation).code;
	TypeCacheEntry *type = lookup_type_cache(column->vartype, TYPECACHE_BTREE_OPFAMILY);

	/* Converting text to UTF-8 can fail. */
	if ((code == BF_KEY_TEXT || code == BF_KEY_CHAR) && !bf_text_needs_no_conversion())
		return false;
	return code != BF_KEY_NONE && list_member_oid(families, type->btree_opf) &&
		   bf_try_sql_type(exprType(foreign_key), collation).code == code &&
		   bf_try_sql_type(exprType(local_key), collation).code == code;
}

/*
 * A view reads its tables as its owner, and may hide their rows. Their keys must not go to a server
 * of another role's choosing.
 */
static bool
is_read_by_same_role(const Search *search, const RelOptInfo *local)
{
	if (local->userid == search->user)
		return true;
	search->root->glob->dependsOnRole = true;
	return (OidIsValid(local->userid) ? local->userid : GetUserId()) ==
		   (OidIsValid(search->user) ? search->user : GetUserId());
}

/* The relation of which `key` is a strict function, if that is a local table; else NULL. */
static RelOptInfo *
local_table_of(const Search *search, Node *key)
{
	PlannerInfo *root = search->root;

	if (!suits_key_scan(key) || contain_nonstrict_functions(key))
		return NULL;

	List *columns = pull_var_clause(key, 0);

	if (list_length(columns) != 1)
		return NULL;

	RelOptInfo *local = root->simple_rel_array[linitial_node(Var, columns)->varno];

	if (local == NULL || local->reloptkind != RELOPT_BASEREL || local->rtekind != RTE_RELATION ||
		local == search->foreign || IS_DUMMY_REL(local) || !is_read_by_same_role(search, local))
		return NULL;

	RangeTblEntry *entry = root->simple_rte_array[local->relid];
	bool is_plain =
		(entry->relkind == RELKIND_RELATION || entry->relkind == RELKIND_MATVIEW) && !entry->inh;
	bool is_partitioned = entry->relkind == RELKIND_PARTITIONED_TABLE && entry->inh;

	if (!(is_plain || is_partitioned) || entry->tablesample != NULL)
		return NULL;
	return local;
}

/* Copies an expression on one table for a query that has only that table. */
static Node *
move_to_key_query(Node *node, void *context)
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, move_to_key_query, context);

	const Var *column = (Var *) node;

	return (Node *) makeVar(1, column->varattno, column->vartype, column->vartypmod,
							column->varcollid, 0);
}

/*
 * SELECT key FROM local WHERE the conditions that cannot fail. Leaving one out only adds keys. But
 * the keys of rows that a policy hides must not leave the server, so if a policy would have to be
 * left out, the result is NULL.
 */
static Query *
make_key_query(PlannerInfo *root, RelOptInfo *local, Node *key)
{
	RangeTblEntry *original = root->simple_rte_array[local->relid];
	List *policy_conditions = NIL;
	List *conditions = NIL;
	ListCell *cell;

	if (!suits_key_scan((Node *) original->securityQuals))
		return NULL;

	RangeTblEntry *entry = copyObject(original);

	entry->securityQuals = NIL;
	foreach(cell, original->securityQuals)
	{
		Node *policy = (Node *) make_ands_explicit(lfirst(cell));

		entry->securityQuals = lappend(entry->securityQuals, move_to_key_query(policy, NULL));
		policy_conditions = list_concat(policy_conditions, lfirst(cell));
	}
	foreach(cell, local->baserestrictinfo)
	{
		RestrictInfo *condition = lfirst(cell);
		Node *clause = (Node *) condition->clause;

		if (!condition->pseudoconstant && !list_member(policy_conditions, clause) &&
			suits_key_scan(clause))
			conditions = lappend(conditions, move_to_key_query(clause, NULL));
	}

	Query *query = makeNode(Query);
	RangeTblRef *reference = makeNode(RangeTblRef);

	reference->rtindex = 1;
	query->commandType = CMD_SELECT;
	query->rtable = list_make1(entry);
	query->jointree = makeFromExpr(list_make1(reference), (Node *) make_ands_explicit(conditions));
	query->targetList =
		list_make1(makeTargetEntry((Expr *) move_to_key_query(key, NULL), 1, NULL, false));
#if PG_VERSION_NUM >= 160000
	query->rteperminfos =
		list_make1(copyObject(getRTEPermissionInfo(root->parse->rteperminfos, original)));
	entry->perminfoindex = 1;
#endif
	return query;
}

/* The plan is serial, so that its cost is all the work that it adds. */
static BfRemoteKeyScan
plan_key_query(PlannerInfo *root, Query *query)
{
	bool may_be_parallel = root->glob->parallelModeOK;

	root->glob->parallelModeOK = false;
#if PG_VERSION_NUM >= 170000
	PlannerInfo *subroot = subquery_planner(root->glob, query, root, false, 0, NULL);
#else
	PlannerInfo *subroot = subquery_planner(root->glob, query, root, false, 0);
#endif
	root->glob->parallelModeOK = may_be_parallel;
	return (BfRemoteKeyScan){
		.root = subroot,
		.path = fetch_upper_rel(subroot, UPPERREL_FINAL, NULL)->cheapest_total_path};
}

/* The number of distinct values by the statistics, or `otherwise` if there are none. */
static double
count_distinct(PlannerInfo *root, Node *key, double otherwise)
{
	VariableStatData statistics;
	bool is_default = true;
	double count = 0;

	examine_variable(root, key, 0, &statistics);
	if (HeapTupleIsValid(statistics.statsTuple))
		count = get_variable_numdistinct(&statistics, &is_default);
	ReleaseVariableStats(statistics);
	return is_default ? otherwise : count;
}

static void
consider_equality(Search *search, Node *foreign_key, Node *local_key, List *families, Oid collation)
{
	PlannerInfo *root = search->root;
	Var *column = (Var *) without_relabeling(foreign_key);

	if (!IsA(column, Var) || (Index) column->varno != search->foreign->relid ||
		column->varattno <= 0 ||
		!equal_keys_encode_alike(column, foreign_key, local_key, families, collation))
		return;

	RelOptInfo *local = local_table_of(search, local_key);
	Query *query = local != NULL ? make_key_query(root, local, local_key) : NULL;

	if (query == NULL || !bf_plain_scan_finds_rows(root->simple_rte_array[local->relid]->relid))
		return;

	BfRemoteKeyScan scan = plan_key_query(root, query);
	double keys = Min(scan.path->rows, count_distinct(root, local_key, scan.path->rows));

	/* Without statistics, assume so many remote keys that the smallest set of local ones wins. */
	double fraction = keys / count_distinct(root, (Node *) column, PG_INT32_MAX);

	if (!bf_remote_can_afford(scan.path->total_cost + scan.path->rows * BF_REMOTE_BUILD_COST,
							  search->allowance) ||
		(fraction > MAX_PASSING_FRACTION && bf_join_filters != BF_JOIN_FILTERS_FORCE) ||
		(search->best != NULL && fraction >= search->best_fraction))
		return;
	scan.column = column;
	search->best = palloc(sizeof(BfRemoteKeyScan));
	*search->best = scan;
	search->best_fraction = fraction;
}

static void
consider_equivalence_class(Search *search, const EquivalenceClass *equivalence)
{
	ListCell *foreign_cell;
	ListCell *local_cell;

	/* With a constant, the remote server is sent the key itself. */
	if (equivalence->ec_has_const || equivalence->ec_has_volatile)
		return;
	foreach(foreign_cell, equivalence->ec_members)
	{
		const EquivalenceMember *foreign = lfirst(foreign_cell);

		if (!bms_is_member((int) search->foreign->relid, foreign->em_relids))
			continue;
		foreach(local_cell, equivalence->ec_members)
		{
			const EquivalenceMember *local = lfirst(local_cell);

			if (!local->em_is_child)
				consider_equality(search, (Node *) foreign->em_expr, (Node *) local->em_expr,
								  equivalence->ec_opfamilies, equivalence->ec_collation);
		}
	}
}

static void
consider_outer_join_clauses(Search *search, List *clauses, bool nullable_is_right)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
#if PG_VERSION_NUM >= 160000
		const RestrictInfo *clause = lfirst_node(OuterJoinClauseInfo, cell)->rinfo;
#else
		const RestrictInfo *clause = lfirst_node(RestrictInfo, cell);
#endif
		const OpExpr *equality = castNode(OpExpr, clause->clause);

		consider_equality(search, list_nth(equality->args, nullable_is_right ? 1 : 0),
						  list_nth(equality->args, nullable_is_right ? 0 : 1),
						  clause->mergeopfamilies, equality->inputcollid);
	}
}

BfRemoteKeyScan *
bf_plan_remote_key_scan(PlannerInfo *root, RelOptInfo *relation, Oid user, Cost allowance)
{
	Search search = {.root = root, .foreign = relation, .user = user, .allowance = allowance};
	ListCell *cell;

	foreach(cell, root->eq_classes)
		consider_equivalence_class(&search, lfirst(cell));
	consider_outer_join_clauses(&search, root->left_join_clauses, true);
	consider_outer_join_clauses(&search, root->right_join_clauses, false);
	return search.best;
}
