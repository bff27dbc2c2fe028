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

#include "common/compat.h"

#include "nodes/primnodes.h"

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

#endif
