/*
 * The cost of an index scan. It reads all of the table or nothing, which no selectivity describes:
 * the planner would spread a share of the rows over most of the pages. So the selectivity is 0, and
 * the index's own cost includes the reading of the table, times its chance.
 */
#include "index/method.h"

#include "access/genam.h"
#include "catalog/pg_am.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/spccache.h"

/* Reading every page through a bitmap, against a sequential scan. */
#define BITMAP_SLOWDOWN 1.5

/* Chances that the table is read. Whoever builds this index expects most lookups to miss. */
#define CHANCE_FOR_UNKNOWN_KEY 0.25
#define MAX_CHANCE_FOR_UNKNOWN_KEYS 0.4
#define CHANCE_FOR_ABSENT_KEY 0.01 /* a cached plan may see the key arrive */

#if PG_VERSION_NUM < 170000
#define estimate_array_length(root, array) estimate_array_length(array)
#endif

/* A path's conditions, each of the form `column = value` or `column = ANY (value)`. */
typedef struct Lookup
{
	ScanKeyData *known; /* those whose value the planner can tell */
	int known_count;
	bool has_unknown;
	double keys;
	Node *operands[INDEX_MAX_KEYS]; /* for each column, or NULL if it has no condition */
	Oid operators[INDEX_MAX_KEYS];
} Lookup;

static void
add_condition(PlannerInfo *root, Lookup *lookup, int column, Expr *clause)
{
	bool is_list = IsA(clause, ScalarArrayOpExpr);
	List *arguments = is_list ? ((ScalarArrayOpExpr *) clause)->args : ((OpExpr *) clause)->args;
	Oid equality = is_list ? ((ScalarArrayOpExpr *) clause)->opno : ((OpExpr *) clause)->opno;
	Node *value = estimate_expression_value(root, lsecond(arguments));
	Oid left_type;
	Oid right_type;

	lookup->operands[column] = linitial(arguments);
	lookup->operators[column] = equality;
	if (is_list)
		lookup->keys *= estimate_array_length(root, value);
	if (!IsA(value, Const))
	{
		lookup->has_unknown = true;
		return;
	}
	op_input_types(equality, &left_type, &right_type);
	lookup->known[lookup->known_count++] = (ScanKeyData){
		.sk_flags =
			(is_list ? SK_SEARCHARRAY : 0) | (((Const *) value)->constisnull ? SK_ISNULL : 0),
		.sk_attno = (AttrNumber) (column + 1),
		.sk_subtype = right_type,
		.sk_argument = ((Const *) value)->constvalue,
	};
}

static Lookup
describe_lookup(PlannerInfo *root, IndexPath *path)
{
	int count = list_length(get_quals_from_indexclauses(path->indexclauses));
	Lookup lookup = {.known = palloc(count * sizeof(ScanKeyData)), .keys = 1};
	ListCell *clause_cell;
	ListCell *condition_cell;

	foreach(clause_cell, path->indexclauses)
	{
		IndexClause *clause = lfirst(clause_cell);

		foreach(condition_cell, clause->indexquals)
			add_condition(root, &lookup, clause->indexcol,
						  lfirst_node(RestrictInfo, condition_cell)->clause);
	}
	return lookup;
}

/* The column of `other` that can serve the lookup's condition on `column`, or -1. */
static int
column_serving(IndexOptInfo *other, const Lookup *lookup, IndexOptInfo *index, int column)
{
	for (int i = 0; i < other->nkeycolumns; i++)
	{
		if (match_index_to_operand(lookup->operands[column], i, other) &&
			op_in_opfamily(lookup->operators[column], other->opfamily[i]) &&
			other->indexcollations[i] == index->indexcollations[column])
			return i;
	}
	return -1;
}

/* Does `other` start with a column of the key, and have all the rest? */
static bool
finds_the_rows(IndexOptInfo *other, const Lookup *lookup, IndexOptInfo *index)
{
	bool leads = false;

	if ((other->relam != BTREE_AM_OID && other->relam != HASH_AM_OID) ||
		(other->indpred != NIL && !other->predOK))
		return false;
	for (int column = 0; column < index->nkeycolumns; column++)
	{
		int serving = column_serving(other, lookup, index, column);

		if (serving < 0)
			return false;
		leads |= serving == 0;
	}
	return leads;
}

/* The filter needs the whole key, and leaves a lookup to an index that can point at the rows. */
static bool
is_useful(const Lookup *lookup, IndexOptInfo *index)
{
	ListCell *cell;

	for (int column = 0; column < index->nkeycolumns; column++)
	{
		if (lookup->operands[column] == NULL)
			return false;
	}
	foreach(cell, index->rel->indexlist)
	{
		if (finds_the_rows(lfirst(cell), lookup, index))
			return false;
	}
	return true;
}

/* The partitions of the table's parent, or 1. */
static int
sibling_count(PlannerInfo *root, RelOptInfo *table)
{
	AppendRelInfo *link = root->append_rel_array ? root->append_rel_array[table->relid] : NULL;

	return link != NULL ? Max(root->simple_rel_array[link->parent_relid]->nparts, 1) : 1;
}

/* Under a policy or a security barrier, the plan must not tell whether a hidden row has a key. */
static bool
may_hide_rows(const PlannerInfo *root)
{
	ListCell *cell;

	if (root == NULL)
		return false;
	foreach(cell, root->parse->rtable)
	{
		if (lfirst_node(RangeTblEntry, cell)->security_barrier)
			return true;
	}
	return root->qual_security_level > 0 || may_hide_rows(root->parent_root);
}

/*
 * Known keys are probed now, so that a table which has one gets a sequential scan: that is faster,
 * and can be parallel. The answer only picks the plan. An index scan probes again when it runs.
 */
static double
chance_of_reading(PlannerInfo *root, const Lookup *lookup, IndexOptInfo *info)
{
	if (lookup->has_unknown || info->hypothetical || may_hide_rows(root))
		return Min(lookup->keys * Min(1.0 / sibling_count(root, info->rel), CHANCE_FOR_UNKNOWN_KEY),
				   MAX_CHANCE_FOR_UNKNOWN_KEYS);

	Relation index = index_open(info->indexoid, NoLock);
	bool may_match = bf_index_may_match(index, lookup->known, lookup->known_count);

	index_close(index, NoLock);
	return may_match ? 1 : CHANCE_FOR_ABSENT_KEY;
}

static Cost
cost_of_reading(RelOptInfo *table)
{
	Cost row_cost = cpu_tuple_cost + Max(table->baserestrictcost.per_tuple, cpu_operator_cost);
	Cost page_cost;

	get_tablespace_page_costs(table->reltablespace, NULL, &page_cost);
	return BITMAP_SLOWDOWN * (table->pages * page_cost + table->tuples * row_cost);
}

void
bf_estimate_index_cost(PlannerInfo *root, IndexPath *path, double loop_count, Cost *startup_cost,
					   Cost *total_cost, Selectivity *selectivity, double *correlation,
					   double *pages)
{
	IndexOptInfo *index = path->indexinfo;
	Lookup lookup = describe_lookup(root, path);
	Cost reading = cost_of_reading(index->rel);

	if (is_useful(&lookup, index))
	{
		*total_cost = lookup.keys * (cpu_index_tuple_cost + cpu_operator_cost) +
					  chance_of_reading(root, &lookup, index) * reading;
		*selectivity = 0;
	}
	else
	{
		*total_cost = disable_cost;
		*selectivity = 1;
	}
	*startup_cost = *total_cost;
	*correlation = 0;
	*pages = Min(lookup.keys, index->pages);
}
