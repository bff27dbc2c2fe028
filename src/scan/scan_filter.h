/* A test that a Bloom Scan applies to a page's rows before it deforms any of them. */
#ifndef BF_SCAN_SCAN_FILTER_H
#define BF_SCAN_SCAN_FILTER_H

#include "scan/page.h"

#include "common/custom_node.h"

/* For EXPLAIN ANALYZE. All but BF_LARGEST_SIZE are summed over workers and rescans. */
typedef enum BfCounter
{
	BF_ROWS_TESTED,
	BF_ROWS_REMOVED,
	BF_ROWS_BYPASSED, /* while the filter had switched itself off */
	BF_LARGEST_SIZE,
	BF_COUNTERS
} BfCounter;

typedef enum BfVerdict
{
	BF_TESTED, /* `keep` says which rows stay */
	BF_KEEP_ALL,
	BF_NOT_READY, /* all rows stay, but the filter may soon be able to test them */
	BF_ROW_BY_ROW, /* the test might raise an error, so the scan must take conditions in order */
} BfVerdict;

typedef struct BfScanFilter BfScanFilter;

struct BfScanFilter
{
	BfVerdict (*test)(BfScanFilter *filter, BfPage *page, bool *keep);
	void (*rescan)(BfScanFilter *filter, const Bitmapset *changed_parameters); /* optional */

	/* The scan's conditions that this filter stands for, and what EXPLAIN calls them. */
	List *clauses;
	const char *label;

	/* A join filter has no clauses. It shows its keys itself, and may let pages pass untested. */
	void (*explain)(BfScanFilter *filter, PlanState *node, List *ancestors, ExplainState *explain);

	double cost; /* of testing one row; probing with an integer costs 1 */

	/* The scan sets the remaining fields. */
	BfVerdict verdict;
	double affordable_cost; /* A page whose keys cost more than this each is left to the qual. */
	bool is_first; /* Does a plain scan evaluate this condition first? */
	bool reached; /* Has a row met the conditions before this one, since the last rescan? */
	uint64 counters[BF_COUNTERS];

	/* These are halved now and then, so that the order of filters can follow the data. */
	double recently_tested;
	double recently_removed;
};

/*
 * May the filter evaluate an expression that is the same for all rows? That can fail or take long,
 * so unless the value is at hand, it must wait for a row for which a plain scan would evaluate it.
 */
static inline bool
bf_may_evaluate_early(const BfScanFilter *filter, Expr *expression, const ExprContext *context)
{
	if (filter->is_first || filter->reached || IsA(expression, Const))
		return true;
	if (!IsA(expression, Param))
		return false;

	Param *parameter = (Param *) expression;

	return parameter->paramkind == PARAM_EXTERN ||
		   context->ecxt_param_exec_vals[parameter->paramid].execPlan == NULL;
}

#endif
