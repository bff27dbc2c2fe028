#include "join/origins.h"

#include "miscadmin.h"
#include "optimizer/clauses.h"

#include "common/plan_tree.h"
#include "join/key_paths.h"

static List *descend(const BfSurvey *survey, BfNode *node, BfKeySet outputs);

BfOrigin *
bf_origin_in_scans(List *scans)
{
	BfOrigin *origin = palloc(sizeof(BfOrigin));

	*origin = (BfOrigin){.keys = ((BfScanKeys *) linitial(scans))->keys.keys, .scans = scans};
	return origin;
}

static List *
in_scan(BfNode *scan, BfKeySet input_keys)
{
	BfScanKeys *found = palloc(sizeof(BfScanKeys));

	*found = (BfScanKeys){scan, bf_keys_on_columns(input_keys, scan)};
	return found->keys.keys != NIL ? list_make1(bf_origin_in_scans(list_make1(found))) : NIL;
}

static List *
through_append(const BfSurvey *survey, BfNode *append, BfKeySet keys)
{
	List *scans = NIL;
	ListCell *cell;

	foreach(cell, append->children)
	{
		List *found = descend(survey, lfirst(cell), keys);
		const BfOrigin *first = found != NIL ? linitial(found) : NULL;

		if (first == NULL || first->scans == NIL || !bf_same_keys(first->keys, keys.keys))
			return NIL;
		scans = list_concat(scans, first->scans);
	}
	return scans != NIL ? list_make1(bf_origin_in_scans(scans)) : NIL;
}

static List *
in_hash_table(BfNode *join, List *equalities, BfKeySet input_keys)
{
	BfOrigin *origin = palloc0(sizeof(BfOrigin));

	origin->hash_join = join;
	for (int i = 0; i < list_length(input_keys.keys); i++)
	{
		BfJoinKey *key = list_nth(input_keys.keys, i);
		BfJoinKey *matched =
			bf_matching_equality(join, equalities, key, list_nth(input_keys.expressions, i));

		/* A collector evaluates keys in the order of the Hash. */
		if (matched == NULL ||
			(origin->keys != NIL &&
			 matched->position <= ((BfJoinKey *) llast(origin->hash_keys))->position))
			continue;
		origin->keys = lappend(origin->keys, key);
		origin->hash_keys = lappend(origin->hash_keys, matched);
	}
	return origin->keys != NIL ? list_make1(origin) : NIL;
}

static List *
through_join(const BfSurvey *survey, BfNode *join, BfKeySet input_keys)
{
	List *equalities = bf_all_equalities(survey, join);
	List *origins = NIL;

	for (BfJoinSide side = BF_OUTER_SIDE; side <= BF_INNER_SIDE; side++)
		origins = list_concat(origins,
							  descend(survey, bf_join_side(join, side),
									  bf_keys_from_side(join, input_keys, side, true, equalities)));
	return IsA(join->plan, HashJoin)
			   ? list_concat(origins, in_hash_table(join, equalities, input_keys))
			   : origins;
}

/*
 * An outer join or a grouping set adds NULLs. A key that is not strict, such as COALESCE, would
 * turn them into a value that no row of the table has.
 */
static BfKeySet
strict_keys(BfKeySet keys)
{
	BfKeySet strict = {0};

	for (int i = 0; i < list_length(keys.keys); i++)
	{
		if (!contain_nonstrict_functions(list_nth(keys.expressions, i)))
			bf_add_key(&strict, list_nth(keys.keys, i), list_nth(keys.expressions, i));
	}
	return strict;
}

/* Any node may drop, repeat or reorder rows, or add NULLs, so long as it invents no value. */
static List *
descend(const BfSurvey *survey, BfNode *node, BfKeySet outputs)
{
	check_stack_depth();
	if (outputs.keys == NIL)
		return NIL;

	BfKeySet input_keys = strict_keys(bf_keys_on_inputs(node, outputs));

	if (OidIsValid(bf_heap_of(survey, node)))
		return in_scan(node, input_keys);
	switch (nodeTag(node->plan))
	{
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			return through_join(survey, node, input_keys);
		case T_Append:
		case T_MergeAppend:
			return through_append(survey, node, bf_keys_from(input_keys, OUTER_VAR));
		case T_SubqueryScan:
		case T_CteScan:
			return descend(survey, node->cte != NULL ? node->cte : linitial(node->children),
						   bf_keys_from(input_keys, (int) ((Scan *) node->plan)->scanrelid));
		case T_Agg:
		case T_Gather:
		case T_GatherMerge:
		case T_Group:
		case T_Hash:
		case T_IncrementalSort:
		case T_Limit:
		case T_Material:
		case T_Memoize:
		case T_Result:
		case T_Sort:
		case T_Unique:
		case T_WindowAgg:
			return node->children != NIL ? descend(survey, linitial(node->children),
												   bf_keys_from(input_keys, OUTER_VAR))
										 : NIL;
		default:
			return NIL;
	}
}

List *
bf_find_origins(const BfSurvey *survey, const BfNode *join, BfJoinSide side, List *keys)
{
	return descend(survey, bf_join_side(join, side), bf_keys_on_side(keys, side));
}
