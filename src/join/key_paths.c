#include "join/key_paths.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "common/plan_tree.h"
#include "join/key_steps.h"

BfKeySet
bf_keys_on_inputs(const BfNode *node, BfKeySet outputs)
{
	return (BfKeySet){outputs.keys,
					  (List *) bf_expand_outputs(node->plan, (Expr *) outputs.expressions)};
}

static Expr *
on_output_of(Expr *input_keys, int varno)
{
	if (!bf_uses_only(input_keys, varno) || bf_uses_executor_state(input_keys))
		return NULL;
	return bf_move_columns(input_keys, varno, OUTER_VAR);
}

BfKeySet
bf_keys_from(BfKeySet input_keys, int varno)
{
	BfKeySet found = {0};

	for (int i = 0; i < list_length(input_keys.keys); i++)
	{
		Expr *expression = on_output_of(list_nth(input_keys.expressions, i), varno);

		if (expression != NULL)
			bf_add_key(&found, list_nth(input_keys.keys, i), expression);
	}
	return found;
}

BfKeySet
bf_keys_on_columns(BfKeySet input_keys, const BfNode *scan)
{
	BfKeySet found = {0};

	for (int i = 0; i < list_length(input_keys.keys); i++)
	{
		if (bf_column_of_key(list_nth(input_keys.expressions, i),
							 ((Scan *) scan->plan)->scanrelid) != NULL)
			bf_add_key(&found, list_nth(input_keys.keys, i), list_nth(input_keys.expressions, i));
	}
	return found;
}

static int
varno_of(BfJoinSide side)
{
	return side == BF_OUTER_SIDE ? OUTER_VAR : INNER_VAR;
}

/* Do values that `equality` finds equal get the same number in a filter of `key`? */
static bool
hashes_alike(const BfJoinKey *key, const BfJoinKey *equality)
{
	if (key->is_integer || equality->is_integer)
		return key->is_integer && equality->is_integer;
	return key->equality == equality->equality && key->collation == equality->collation &&
		   get_commutator(key->equality) == key->equality;
}

BfJoinKey *
bf_matching_equality(const BfNode *join, List *equalities, const BfJoinKey *key, Expr *input_keys)
{
	ListCell *cell;

	if (!bf_drops_unmatched(join, BF_OUTER_SIDE) || !bf_drops_unmatched(join, BF_INNER_SIDE))
		return NULL;
	for (BfJoinSide side = BF_OUTER_SIDE; side <= BF_INNER_SIDE; side++)
	{
		Expr *value = on_output_of(input_keys, varno_of(side));

		foreach(cell, value != NULL ? equalities : NIL)
		{
			BfJoinKey *equality = lfirst(cell);

			/* A relabeling from oid to integer, say, would change which values are equal. */
			if (equality->sides[side] != NULL && hashes_alike(key, equality) &&
				equal(bf_without_relabeling(equality->sides[side]), bf_without_relabeling(value)) &&
				(!key->is_integer || getBaseType(exprType((Node *) value)) ==
										 getBaseType(exprType((Node *) equality->sides[side]))))
				return equality;
		}
	}
	return NULL;
}

BfKeySet
bf_keys_from_side(const BfNode *join, BfKeySet input_keys, BfJoinSide side, bool takes_own,
				  List *equalities)
{
	BfKeySet found = {0};

	for (int i = 0; i < list_length(input_keys.keys); i++)
	{
		BfJoinKey *key = list_nth(input_keys.keys, i);
		Expr *expression =
			takes_own ? on_output_of(list_nth(input_keys.expressions, i), varno_of(side)) : NULL;

		if (expression == NULL)
		{
			BfJoinKey *equality =
				bf_matching_equality(join, equalities, key, list_nth(input_keys.expressions, i));

			expression = equality != NULL ? equality->sides[side] : NULL;
		}
		if (expression != NULL && !bf_uses_executor_state(expression))
			bf_add_key(&found, key, expression);
	}
	return found;
}
