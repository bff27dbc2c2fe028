/*
 * A gate is a pseudoconstant qual that is false if a table's filters show that no row meets its
 * restriction clauses. The server runs it as the One-Time Filter of a Result node above the scan,
 * once for each rescan. It is made of calls, joined by AND and OR, of
 *
 *     bf_index_gate(index, max_probes, list_columns, value, ...)
 *
 * with a value for each column of the index. Bit n of list_columns says that the value for column n
 * is an array of alternatives.
 */
#ifndef BF_INDEX_GATE_H
#define BF_INDEX_GATE_H

#include "index/method.h"

enum
{
	BF_GATE_INDEX,
	BF_GATE_MAX_PROBES,
	BF_GATE_LIST_COLUMNS,
	BF_GATE_FIRST_VALUE,
};

/*
 * The function checks no privileges, so only the planner may call it. The planner marks its calls
 * with this funcformat, which the parser gives to built-in functions only.
 */
#define BF_GATE_CALL_FORMAT COERCE_SQL_SYNTAX

typedef struct BfGate
{
	Expr *qual;
	int calls;
	bool has_only_constants;
	double chance; /* that it is true, for the most common key */
} BfGate;

/*
 * gate_clauses.c: finds a gate for `table`, whose scan has this cost. False if there is none, or if
 * the extension is still at version 1.0, which lacks the function.
 */
extern bool bf_find_gate(PlannerInfo *root, RelOptInfo *table, Cost scan_cost, BfGate *gate);

/* gate_plan.c: for set_rel_pathlist_hook, and for the last create_upper_paths_hook of a query. */
extern void bf_revise_index_paths(PlannerInfo *root, RelOptInfo *table);
extern void bf_add_index_gates(PlannerInfo *root);

#endif
