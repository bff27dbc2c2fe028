/*
 * What a plan says about one end of a join filter: its producer, or one of its consumers.
 *
 * Both ends hash keys with the hash functions of the join's operators, so equal keys of any
 * hashable type stay equal.
 */
#ifndef BF_JOIN_FILTER_END_H
#define BF_JOIN_FILTER_END_H

#include "common/custom_node.h"

/* For `build_threshold`. */
#define BF_NEVER_BUILDS (-1)

typedef struct BfFilterEnd
{
	int number; /* by which EXPLAIN matches the ends */
	int parameter; /* the first of the filter's two PARAM_EXEC slots; see producer.h */

	/*
	 * For each key: its expression; its width if it is an integer, which is not hashed, or else 0;
	 * its hash function; and its collation. A key without a function is only checked for NULL.
	 */
	List *keys;
	List *widths;
	List *functions;
	List *collations;

	/* For a merge join: the btree function that compares this end's key with the producer's. */
	Oid comparison;

	/* Only for a producer. */
	int filter_count; /* of the statement, which share its memory */
	bool needs_single_run; /* Does a consumer count on the join not being rescanned? */
	bool goes_to_workers; /* Is a consumer beneath a Gather that the producer is above? */

	/* Only for a consumer. */
	bool stays_on; /* Must it test every row, even if it removes few? */
	int saving; /* the nanoseconds that removing a row should save */
	int build_threshold; /* the rows to wait before having it built; but see BF_GUARD_TICK */
	List *awaited_joins; /* their plan_node_ids; see early_stops.h */
	int tree_parameter; /* the PARAM_EXEC slot through which it finds them */
} BfFilterEnd;

/* A plan must consist of nodes, to be copied and sent to workers. */
extern List *bf_pack_filter_end(const BfFilterEnd *end);
extern BfFilterEnd bf_unpack_filter_end(List *packed);

/* Do the two hash the same expressions in the same way? */
extern bool bf_have_same_keys(const BfFilterEnd *a, const BfFilterEnd *b);

/* Shows the filter's number and keys. */
extern void bf_explain_filter_end(const BfFilterEnd *end, PlanState *node, List *ancestors,
								  ExplainState *explain);

#endif
