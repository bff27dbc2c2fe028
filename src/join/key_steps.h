/*
 * Computes a key such as lower(email) or (doc ->> 'id')::bigint from a column's value, as a chain
 * of steps that each take one value.
 *
 * A filter sees rows for which the query would never compute the key, so no step may raise an
 * error. A cast that could fail handles the usual values itself, and gives up on any other.
 */
#ifndef BF_JOIN_KEY_STEPS_H
#define BF_JOIN_KEY_STEPS_H

#include "common/compat.h"

#include "nodes/primnodes.h"

typedef enum BfKeyOutcome
{
	BF_KEY_IS_VALUE,
	BF_KEY_IS_NULL,
	BF_KEY_IS_UNKNOWN, /* a step gave up, so the row must be kept */
} BfKeyOutcome;

/* Returns the column of `relid` from which such steps compute the key, or NULL. */
extern Var *bf_column_of_key(Expr *key, Index relid);

/* Returns the steps of such a key, which are NIL for the column itself. */
extern List *bf_compile_key_steps(Expr *key);

/* Replaces `*value`. The result lasts until the next call, or a reset of the memory context. */
extern BfKeyOutcome bf_apply_key_steps(List *steps, Datum *value);

#endif
