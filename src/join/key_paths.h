/* Carries keys from a node of the plan to its children. targets.c and origins.c both descend so. */
#ifndef BF_JOIN_KEY_PATHS_H
#define BF_JOIN_KEY_PATHS_H

#include "join/join_keys.h"

/* Rewrites keys on a node's output in terms of the node's own input. */
extern BfKeySet bf_keys_on_inputs(const BfNode *node, BfKeySet outputs);

/* Returns those of the keys that use only the input `varno`, as keys on that input's output. */
extern BfKeySet bf_keys_from(BfKeySet input_keys, int varno);

/* Returns those of the keys that a Bloom Scan of this table could compute. */
extern BfKeySet bf_keys_on_columns(BfKeySet input_keys, const BfNode *scan);

/* If every row of the join has matched on one of `equalities` with this key's value, returns it. */
extern BfJoinKey *bf_matching_equality(const BfNode *join, List *equalities, const BfJoinKey *key,
									   Expr *input_keys);

/*
 * Returns the keys on one side of a join: those that come from it, if `takes_own`, and those that
 * one of `equalities` has found equal to a value from it.
 */
extern BfKeySet bf_keys_from_side(const BfNode *join, BfKeySet input_keys, BfJoinSide side,
								  bool takes_own, List *equalities);

#endif
