/*
 * The cost of a bitmap scan of the index, which reads all of the table or nothing. It is cheap if
 * the planner has seen that the filter lacks the keys. Otherwise it is costed at its worst, and so
 * is chosen only when sequential scans are disabled.
 */
#include "index/cost.h"

#include "access/genam.h"
#include "access/sysattr.h"
#include "optimizer/cost.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/spccache.h"

#include "index/scan.h"

/* How much slower it is to read every page by a bitmap heap scan than by a sequential scan. */
#define BITMAP_SLOWDOWN 1.5

/* A key that is absent at plan time may be inserted while the plan is cached. */
#define CHANCE_FOR_ABSENT_KEY 0.01

/* The cost of hashing one column of a key and testing one layer. */
#define PROBE_COST (10 * cpu_tuple_cost)

/* The cost of opening the index and reading its metapage. */
#define LOOKUP_STARTUP_COST (30 * cpu_tuple_cost)

Cost
bf_seq_scan_cost(RelOptInfo *rel)
{
	Cost row_cost = cpu_tuple_cost + Max(rel->baserestrictcost.per_tuple, cpu_operator_cost);
	Cost page_cost;

	get_tablespace_page_costs(rel->reltablespace, NULL, &page_cost);
	return rel->pages * page_cost + rel->tuples * row_cost;
}

bool
bf_is_worth_probing(Cost scan_cost)
{
	return BF_PROBING_FRACTION * scan_cost >= LOOKUP_STARTUP_COST + PROBE_COST;
}

double
bf_affordable_probes(const IndexOptInfo *index, Cost scan_cost)
{
	Cost budget = BF_PROBING_FRACTION * scan_cost - LOOKUP_STARTUP_COST;

	return budget > 0 ? Min(budget / (PROBE_COST * index->nkeycolumns), BF_MAX_PROBES) : 0;
}

RelOptInfo *
bf_top_parent(PlannerInfo *root, RelOptInfo *rel, AttrNumber *column)
{
	while (rel->reloptkind == RELOPT_OTHER_MEMBER_REL)
	{
		AppendRelInfo *link = root->append_rel_array[rel->relid];

		/* The parent of a UNION ALL member is no table. */
		if (!OidIsValid(link->parent_reloid))
			break;
		Assert(*column >= 0 && *column <= link->num_child_cols);
		if (*column > 0)
			*column = link->parent_colnos[*column - 1];
		rel = root->simple_rel_array[link->parent_relid];
	}
	return rel;
}

static bool
may_be_joined_on(PlannerInfo *root, RelOptInfo *rel, AttrNumber column)
{
	if (rel->joininfo == NIL && !rel->has_eclass_joins)
		return false;
	if (column <= 0)
		return true;

	RelOptInfo *top = bf_top_parent(root, rel, &column);

	if (top->reloptkind != RELOPT_BASEREL)
		return true;

	/* In attr_needed, member 0 stands for the target list, and any other for a join. */
	return column > 0 && bms_next_member(top->attr_needed[column - top->min_attr], 0) > 0;
}

bool
bf_index_may_serve_query(PlannerInfo *root, IndexOptInfo *index)
{
	RelOptInfo *rel = index->rel;
	Bitmapset *indexed = NULL;
	Bitmapset *restricted = NULL;
	ListCell *cell;

	if (index->indpred != NIL)
		return index->predOK;
	pull_varattnos((Node *) index->indextlist, rel->relid, &indexed);
	foreach(cell, rel->baserestrictinfo)
		pull_varattnos((Node *) lfirst_node(RestrictInfo, cell)->clause, rel->relid, &restricted);
	for (int member = -1; (member = bms_next_member(indexed, member)) >= 0;)
	{
		if (bms_is_member(member, restricted) ||
			may_be_joined_on(root, rel, (AttrNumber) (member + FirstLowInvalidHeapAttributeNumber)))
			return true;
	}
	return false;
}

static bool
is_inheritance_child(const PlannerInfo *root, int relid)
{
	/* An outer query level may not have been expanded yet. */
	if (root->append_rel_array == NULL || relid >= root->simple_rel_array_size)
		return false;

	const AppendRelInfo *link = root->append_rel_array[relid];

	return link != NULL && OidIsValid(link->parent_reloid);
}

bool
bf_may_hide_rows(const PlannerInfo *root)
{
	ListCell *cell;

	if (root == NULL)
		return false;
	foreach(cell, root->parse->rtable)
	{
		/*
		 * This runs for each partition, so it must not walk over them all. Inheritance children are
		 * the last entries to join the range table, and none is a security barrier.
		 */
		if (is_inheritance_child(root, foreach_current_index(cell) + 1))
			break;
		if (lfirst_node(RangeTblEntry, cell)->security_barrier)
			return true;
	}
	return root->qual_security_level > 0 || bf_may_hide_rows(root->parent_root);
}

/*
 * A bitmap scan must not displace another index. If the key arrived later, a cached plan would read
 * the whole table where that index reads a few rows.
 */
bool
bf_planner_probes(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->indexlist)
	{
		if (!bf_is_filter_index_info(lfirst(cell)) && bf_index_may_serve_query(root, lfirst(cell)))
			return false;
	}
	return !bf_may_hide_rows(root);
}

bool
bf_is_filter_path(const Path *path)
{
	List *children = NIL;
	ListCell *cell;

	if (IsA(path, IndexPath))
		return bf_is_filter_index_info(((const IndexPath *) path)->indexinfo);
	if (IsA(path, BitmapHeapPath))
		return bf_is_filter_path(((const BitmapHeapPath *) path)->bitmapqual);
	if (IsA(path, BitmapAndPath))
		children = ((const BitmapAndPath *) path)->bitmapquals;
	if (IsA(path, BitmapOrPath))
		children = ((const BitmapOrPath *) path)->bitmapquals;
	foreach(cell, children)
	{
		if (bf_is_filter_path(lfirst(cell)))
			return true;
	}
	return false;
}

Node *
bf_index_clause_value(const IndexClause *clause)
{
	Expr *qual = linitial_node(RestrictInfo, clause->indexquals)->clause;

	return lsecond(IsA(qual, ScalarArrayOpExpr) ? ((ScalarArrayOpExpr *) qual)->args
												: castNode(OpExpr, qual)->args);
}

bool
bf_make_constant_key(const IndexOptInfo *index, const IndexClause *clause, const Node *value,
					 ScanKeyData *key)
{
	Expr *qual = linitial_node(RestrictInfo, clause->indexquals)->clause;
	bool is_list = IsA(qual, ScalarArrayOpExpr);
	const Const *constant = (const Const *) value;
	int strategy;
	Oid left_type;
	Oid right_type;

	if (!IsA(value, Const))
		return false;
	get_op_opfamily_properties(
		is_list ? ((ScalarArrayOpExpr *) qual)->opno : ((OpExpr *) qual)->opno,
		index->opfamily[clause->indexcol], false, &strategy, &left_type, &right_type);
	*key = (ScanKeyData){
		.sk_flags = (is_list ? SK_SEARCHARRAY : 0) | (constant->constisnull ? SK_ISNULL : 0),
		.sk_attno = (AttrNumber) (clause->indexcol + 1),
		.sk_strategy = (StrategyNumber) strategy,
		.sk_subtype = right_type,
		.sk_argument = constant->constvalue,
	};
	return true;
}

/* The answer only picks the plan. The bitmap scan probes again when it runs. */
static bool
is_known_absent(PlannerInfo *root, IndexPath *path, double max_probes)
{
	IndexOptInfo *info = path->indexinfo;
	int count = 0;
	ListCell *cell;

	if (info->hypothetical || path->path.param_info != NULL || max_probes < 1)
		return false;

	ScanKeyData *keys = palloc(list_length(path->indexclauses) * sizeof(ScanKeyData));

	foreach(cell, path->indexclauses)
	{
		IndexClause *clause = lfirst(cell);

		count += bf_make_constant_key(info, clause, bf_index_clause_value(clause), &keys[count]);
	}
	if (count < info->nkeycolumns || !bf_planner_probes(root, info->rel))
		return false;

	Relation index = index_open(info->indexoid, NoLock);
	bool may_match = bf_index_may_match(index, keys, count, max_probes);

	index_close(index, NoLock);
	return !may_match;
}

/*
 * The cost of reading the whole table is charged to the index path itself, on top of the heap scan
 * that a selectivity of 1 implies. Among index paths with the same clauses, choose_bitmap_and keeps
 * only the one with the least cost of its own, and that must not be this one.
 */
void
bf_index_costestimate(PlannerInfo *root, IndexPath *path, double loop_count, Cost *startup_cost,
					  Cost *total_cost, Selectivity *selectivity, double *correlation,
					  double *pages)
{
	IndexOptInfo *index = path->indexinfo;
	Cost scan_cost = bf_seq_scan_cost(index->rel);
	bool absent = is_known_absent(root, path, bf_affordable_probes(index, scan_cost));

	*total_cost =
		LOOKUP_STARTUP_COST + (absent ? CHANCE_FOR_ABSENT_KEY : 1) * BITMAP_SLOWDOWN * scan_cost;
	*startup_cost = *total_cost;
	*selectivity = absent ? 0 : 1;
	*correlation = 0;
	*pages = 1;
}
