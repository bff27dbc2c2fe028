/* The equalities of a join, in one form for hash joins, merge joins and nested loops. */
#ifndef BF_JOIN_JOIN_KEYS_H
#define BF_JOIN_JOIN_KEYS_H

#include "join/survey.h"

typedef enum BfJoinSide
{
	BF_OUTER_SIDE,
	BF_INNER_SIDE,
} BfJoinSide;

typedef struct BfJoinKey
{
	Oid equality; /* strict and hashable, with the outer side on its left */
	Oid collation;
	bool is_integer; /* Does the operator simply compare two integers? */
	int position; /* among the clauses of a hash or merge join */

	/*
	 * For each side, an expression on its output as OUTER_VAR. NULL if the side does not show it.
	 */
	Expr *sides[2];

	Expr *lookup_value; /* for a key of a lookup: what its scan compares with, made of Params */
} BfJoinKey;

/* Some keys of one join, and an expression for each that equals it somewhere in the plan. */
typedef struct BfKeySet
{
	List *keys; /* of BfJoinKey, in the join's order */
	List *expressions;
} BfKeySet;

/* A scan, with keys on the columns of its table. */
typedef struct BfScanKeys
{
	BfNode *scan;
	BfKeySet keys;
} BfScanKeys;

/*
 * The inner side of a NestLoop that finds its rows by comparing columns with the loop's parameters,
 * usually through an index. If no row of `scans` has those keys, the inner side returns none.
 */
typedef struct BfLookup
{
	List *keys;
	List *scans; /* of BfScanKeys, one for each partition */
	bool is_memoized;
	bool is_one_index_scan; /* If so, each rescan evaluates the keys' lookup values. */
} BfLookup;

static inline BfNode *
bf_join_side(const BfNode *join, BfJoinSide side)
{
	return list_nth(join->children, side);
}

/* Returns the join's own equalities. Where rows are hidden, it leaves out those that could leak. */
extern List *bf_join_keys(const BfSurvey *survey, BfNode *join);

/* Returns NULL unless the join is a NestLoop with a lookup. */
extern BfLookup *bf_find_lookup(const BfSurvey *survey, BfNode *join);

/* Returns the join's own equalities and those of its lookup. */
extern List *bf_all_equalities(const BfSurvey *survey, BfNode *join);

/* Does a row of this side that has no match leave no trace in the join's result? */
extern bool bf_drops_unmatched(const BfNode *join, BfJoinSide side);

extern BfKeySet bf_keys_on_side(List *keys, BfJoinSide side);
extern void bf_add_key(BfKeySet *set, BfJoinKey *key, Expr *expression);

/* Returns the part of `set` that has one of `keys`. */
extern BfKeySet bf_restrict_keys(BfKeySet set, List *keys);

extern bool bf_same_keys(List *a, List *b);

/* Returns an end of a filter that hashes the expressions as this side of their join does. */
extern BfFilterEnd *bf_new_filter_end(BfKeySet set, BfJoinSide side);

#endif
