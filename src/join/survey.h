/*
 * A tree of notes on a finished plan. Every decision about filters is made on this tree and
 * recorded in it, and only then is the plan changed (see rewrite.h).
 */
#ifndef BF_JOIN_SURVEY_H
#define BF_JOIN_SURVEY_H

#include "join/filter_end.h"

#include "nodes/pathnodes.h"

typedef struct BfNode
{
	Plan *plan;
	Plan **link; /* where its parent points to it */
	struct BfNode *parent; /* NULL at the top of a plan or subplan */
	List *children; /* of BfNode, the outer one first */
	struct BfNode *cte; /* for a CteScan */
	int reader_count; /* for the top node of a CTE */

	bool runs_once;
	bool only_moves_forward; /* It is never run backward, nor to a mark. */
	bool is_replaceable; /* False beneath a CustomScan or ForeignScan, or if async-capable. */
	bool has_side_effects; /* in the subtree, not counting the node's own target list */
	double fraction; /* of its rows that each run should be asked for */
	double expected_runs; /* the number of runs, times that fraction */

	/* Cached, since the search for each join visits this node again. */
	bool knows_heap;
	Oid heap;
	bool knows_keys;
	List *keys;
	struct BfLookup *lookup;
	List *narrowing_filters; /* each BfKeyScanInput that a key scan of its table could use */

	/* What has been decided for the node. The lists hold BfFilterEnd pointers. */
	List *page_consumers;
	List *row_consumers;
	List *collectors; /* of the node's rows */
	BfFilterEnd *guard;
	double selectivity; /* the fraction of its rows that its consumers should pass */
} BfNode;

/* One of the scans of a Bloom Keys node. */
typedef struct BfKeySource
{
	const BfNode *scan; /* the query's own scan of the table */
	List *conditions;
	double rows; /* an estimate, for EXPLAIN */
	List *consumers; /* packed, of other key scans' filters */
	BfFilterEnd *producer;
} BfKeySource;

typedef struct BfSurvey
{
	PlannedStmt *statement;
	List *nodes; /* children before their parents */
	BfNode **subplans; /* by plan_id - 1 */
	bool hides_rows; /* Does a policy or a security barrier apply anywhere? */
	bool has_barrier;
	int last_node_id;

	bool batches_conditions;
	int filter_count;
	int tree_parameter; /* see BfFilterEnd; 0 until a consumer needs it */
	List *key_scans; /* for each Bloom Keys node, a list of BfKeySource */
	List *notes; /* for EXPLAIN: why joins got no filter */
	PlannerInfo *estimator; /* see estimates.h */
} BfSurvey;

static inline Index
bf_relid_of(const BfNode *scan)
{
	return ((const Scan *) scan->plan)->scanrelid;
}

/* `may_be_rewound` says whether the plan can be that of a scrollable cursor. */
extern BfSurvey *bf_survey(PlannedStmt *statement, bool has_row_security, bool may_be_rewound);

/* Does the join move on to the next outer row as soon as one inner row has matched? */
extern bool bf_stops_at_match(const Join *join);

/* Is the entry that of a security_barrier view? The other arguments describe its statement. */
extern bool bf_is_barrier(const RangeTblEntry *entry, CmdType command, bool has_modifying_cte);

/* Could a policy or a security barrier hide some rows of this table? */
extern bool bf_has_hidden_rows(const BfSurvey *survey, Index relid);

/* Returns the table that the node scans, if it is a heap that holds all of its rows. */
extern Oid bf_heap_of(const BfSurvey *survey, BfNode *node);

/*
 * Returns all conditions that a scan's rows meet, on the table's columns. They include its index's
 * quals and predicate.
 */
extern List *bf_scan_conditions(const Plan *scan);

/*
 * Returns those of them that a key scan may evaluate. It meets rows that the query's own scan never
 * does, and runs only once. A superset of the keys is still right.
 */
extern List *bf_safe_conditions(const BfNode *scan);

/* Rewrites an expression on a node's output, as OUTER_VAR, in terms of the node's own input. */
extern Expr *bf_expand_outputs(const Plan *plan, Expr *expression);

/* Gives a filter its number and its PARAM_EXEC slots. */
extern void bf_number_filter(BfSurvey *survey, BfFilterEnd *producer);

#endif
