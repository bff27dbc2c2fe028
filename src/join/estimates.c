#include "join/estimates.h"

#include <math.h>

#include "access/table.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"

#include "scan/condition_filter.h"

/* In nanoseconds, for cached pages. */
#define START_COST 20000
#define PAGE_COST 500
#define BATCHED_ROW_COST 5
#define FORMED_ROW_COST 100
#define KEY_COST 10

/*
 * The price of a batched scan, as fractions of random_page_cost for each page and of cpu_tuple_cost
 * for each tuple. Its time follows the number of tuples more than that of pages. The two are fitted
 * so that the scan wins against index lookups about where it does on cached tables.
 */
#define PAGE_FACTOR 0.3
#define TUPLE_FACTOR 0.9

/* As in the server's plan_cluster_use_sort, a few fields are enough. */
static PlannerInfo *
new_estimator(const PlannedStmt *statement)
{
	PlannerInfo *root = makeNode(PlannerInfo);
	int size = list_length(statement->rtable) + 1;

	root->parse = makeNode(Query);
	root->parse->rtable = statement->rtable;
#if PG_VERSION_NUM >= 160000
	root->parse->rteperminfos = statement->permInfos;
#endif
	root->glob = makeNode(PlannerGlobal);
	root->query_level = 1;
	root->planner_cxt = CurrentMemoryContext;
	root->simple_rel_array_size = size;
	root->simple_rel_array = palloc0(size * sizeof(RelOptInfo *));
	root->simple_rte_array = palloc0(size * sizeof(RangeTblEntry *));
	for (int relid = 1; relid < size; relid++)
		root->simple_rte_array[relid] = rt_fetch(relid, statement->rtable);
	return root;
}

RelOptInfo *
bf_table_for_estimates(BfSurvey *survey, Index relid)
{
	if (survey->estimator == NULL)
		survey->estimator = new_estimator(survey->statement);

	RelOptInfo **known = &survey->estimator->simple_rel_array[relid];

	if (*known == NULL)
	{
		Relation relation = table_open(survey->estimator->simple_rte_array[relid]->relid, NoLock);
		RelOptInfo *table = *known = makeNode(RelOptInfo);

		table->reloptkind = RELOPT_BASEREL;
		table->rtekind = RTE_RELATION;
		table->relid = relid;
		table->relids = bms_make_singleton((int) relid);
		estimate_rel_size(relation, NULL, &table->pages, &table->tuples, &table->allvisfrac);
		table->rows = table->tuples;
		table_close(relation, NoLock);
	}
	return *known;
}

double
bf_page_scan_nanoseconds(const RelOptInfo *table)
{
	return START_COST + (double) table->pages * PAGE_COST + table->tuples * BATCHED_ROW_COST;
}

/*
 * The rival is an index scan, whose pages the planner prices at random_page_cost even if they are
 * cached. Pricing ours at seq_page_cost would replace cached lookups with a slower scan.
 */
Cost
bf_page_scan_cost(const RelOptInfo *table, double divisor)
{
	Cost testing = table->tuples * TUPLE_FACTOR * cpu_tuple_cost;

	/*
	 * The scan mostly waits for memory, so workers gain it little. They get enough credit to be
	 * chosen over our serial path, and no more, or they would displace serial lookups that are
	 * faster.
	 */
	return table->pages * PAGE_FACTOR * random_page_cost + testing -
		   Min(testing - testing / divisor, 2 * parallel_setup_cost);
}

/* The server would count only the keys of the rows that meet the table's conditions. */
double
bf_count_keys(PlannerInfo *root, RelOptInfo *table, List *keys)
{
	double rows = table->rows;

	table->rows = Max(table->tuples, 1);

	double count = estimate_num_groups(root, keys, table->rows, NULL, NULL);

	table->rows = rows;
	return count;
}

BfKeyEstimate
bf_estimate_keys(PlannerInfo *root, RelOptInfo *table, List *conditions, List *keys)
{
	BfKeyEstimate estimate = {.tuples = table->tuples,
							  .all_keys = bf_count_keys(root, table, keys)};
	List *batched = bf_batched_clauses(conditions, table->relid);

	estimate.rows = table->tuples *
					clauselist_selectivity(root, conditions, (int) table->relid, JOIN_INNER, NULL);
	estimate.nanoseconds = bf_page_scan_nanoseconds(table) + estimate.rows * KEY_COST;
	if (list_length(batched) < list_length(conditions))
		estimate.nanoseconds +=
			(batched == NIL ? table->tuples : sqrt(table->tuples * estimate.rows)) *
			FORMED_ROW_COST;
	return estimate;
}

/*
 * The planner assumes that a dimension's conditions pass the same fraction of a fact table. That is
 * far too little if the facts use only part of the dimension, as they do of a calendar: a year is
 * 1/200 of two centuries, and 1/5 of five years' sales. So we assume that the keys which pass are
 * in use, unless they are more than all that are.
 */
double
bf_filter_selectivity(double table_keys, const BfKeyEstimate *source)
{
	double tuples = Max(source->tuples, 1);
	double fraction = 1 - pow(1 - Min(source->rows / tuples, 1), tuples / source->all_keys);
	double if_all_in_use = Max(fraction * source->all_keys, 1) / table_keys;

	return if_all_in_use < 1 ? if_all_in_use : sqrt(fraction);
}
