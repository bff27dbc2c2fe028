#include "join/join_keys.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/lsyscache.h"

#include "common/plan_tree.h"
#include "join/key_steps.h"
#include "planner/infallible.h"
#include "scan/short_values.h"

/*
 * Returns NULL if the clause's operator will not do. A scan applies filters before its conditions,
 * so where those hide rows, the operator must be leakproof.
 */
static BfJoinKey *
new_key(const BfSurvey *survey, const OpExpr *clause, bool outer_is_left)
{
	Oid equality = outer_is_left ? clause->opno : get_commutator(clause->opno);
	Oid left, right;

	if (!OidIsValid(equality) || !op_hashjoinable(equality, exprType(linitial(clause->args))) ||
		!op_strict(equality) || !get_op_hash_functions(equality, &left, &right) ||
		(survey->hides_rows && !get_func_leakproof(get_opcode(equality))))
		return NULL;

	/* Hashing fails if the collations of the two sides conflict. */
	if (!OidIsValid(clause->inputcollid) && type_is_collatable(exprType(linitial(clause->args))))
		return NULL;

	/* The equality of `name` obeys a nondeterministic collation, but its hash function does not. */
	op_input_types(equality, &left, &right);
	if ((left == NAMEOID || right == NAMEOID) &&
		!get_collation_isdeterministic(clause->inputcollid))
		return NULL;

	BfJoinKey *key = palloc(sizeof(BfJoinKey));

	*key = (BfJoinKey){.equality = equality,
					   .collation = clause->inputcollid,
					   .is_integer =
						   equality < FirstGenbkiObjectId && bf_compare_as_integers(left, right)};
	return key;
}

static bool
is_binary_operator(const Node *clause)
{
	return IsA(clause, OpExpr) && list_length(((const OpExpr *) clause)->args) == 2;
}

static List *
join_clauses(const Plan *plan)
{
	if (IsA(plan, HashJoin))
		return ((const HashJoin *) plan)->hashclauses;
	return IsA(plan, MergeJoin) ? ((const MergeJoin *) plan)->mergeclauses
								: ((const Join *) plan)->joinqual;
}

static List *
find_join_keys(const BfSurvey *survey, const BfNode *join)
{
	bool is_hash_join = IsA(join->plan, HashJoin);
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, join_clauses(join->plan))
	{
		OpExpr *clause = lfirst(cell);

		if (!is_binary_operator(lfirst(cell)))
			continue;

		bool outer_is_left = bf_uses_only(linitial(clause->args), OUTER_VAR);
		Expr *outer = list_nth(clause->args, !outer_is_left);
		Expr *inner = list_nth(clause->args, outer_is_left);

		/*
		 * Like Hash, Bloom Collect evaluates all earlier keys, to skip a row at its first NULL. It
		 * cannot do so past an operator that is not strict, or past a SubPlan.
		 */
		if (is_hash_join && (!op_strict(clause->opno) || contain_subplans(lsecond(clause->args))))
			break;

		/* Only a hash join has hashed its keys, and so has shown that doing so cannot fail. */
		if (!bf_uses_only(outer, OUTER_VAR) || !bf_uses_only(inner, INNER_VAR) ||
			(!is_hash_join && !bf_is_infallible_call((Node *) clause)))
			continue;

		BfJoinKey *key = new_key(survey, clause, outer_is_left);

		if (key == NULL)
			continue;
		key->position = foreach_current_index(cell);
		key->sides[BF_OUTER_SIDE] = outer;
		key->sides[BF_INNER_SIDE] = bf_move_columns(inner, INNER_VAR, OUTER_VAR);
		keys = lappend(keys, key);
	}
	return keys;
}

bool
bf_drops_unmatched(const BfNode *join, BfJoinSide side)
{
	switch (((Join *) join->plan)->jointype)
	{
		case JOIN_INNER:
		case JOIN_SEMI:
#if PG_VERSION_NUM >= 180000
		case JOIN_RIGHT_SEMI:
#endif
			return true;
		case JOIN_LEFT:
		case JOIN_ANTI:
			return side == BF_INNER_SIDE;
		case JOIN_RIGHT:
#if PG_VERSION_NUM >= 160000
		case JOIN_RIGHT_ANTI:
#endif
			return side == BF_OUTER_SIDE;
		default:
			return false;
	}
}

typedef struct LookupSearch
{
	const BfSurvey *survey;
	List *parameters; /* of NestLoopParam */
	BfLookup lookup;
} LookupSearch;

static Node *
replace_parameters(Node *node, List *parameters)
{
	ListCell *cell;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Param) || ((Param *) node)->paramkind != PARAM_EXEC)
		return expression_tree_mutator(node, replace_parameters, parameters);
	foreach(cell, parameters)
	{
		if (lfirst_node(NestLoopParam, cell)->paramno == ((Param *) node)->paramid)
			return (Node *) lfirst_node(NestLoopParam, cell)->paramval;
	}
	return node;
}

/*
 * Returns NULL unless argument `column` of the clause is a key of the scan, and the other argument
 * is computed from the NestLoop's parameters.
 */
static BfJoinKey *
match_lookup_clause(const LookupSearch *search, OpExpr *clause, int column, Index relid)
{
	Expr *value = list_nth(clause->args, !column);

	if (bf_depends_on_row(value) || !bf_uses_executor_state(value) ||
		contain_subplans((Node *) value))
		return NULL;

	Expr *outer = (Expr *) replace_parameters((Node *) value, search->parameters);

	if (!bf_uses_only(outer, OUTER_VAR) || bf_uses_executor_state(outer) ||
		bf_column_of_key(list_nth(clause->args, column), relid) == NULL ||
		!bf_is_infallible_call((Node *) clause))
		return NULL;

	BfJoinKey *key = new_key(search->survey, clause, column == 1);

	if (key != NULL)
	{
		key->sides[BF_OUTER_SIDE] = outer;
		key->lookup_value = value;
	}
	return key;
}

/* `outputs` holds, for each column of the inner side, its expression at this scan or NULL. */
static Expr *
find_output(List *outputs, Expr *key)
{
	ListCell *cell;

	foreach(cell, outputs)
	{
		Expr *output = lfirst(cell);

		if (output == NULL || !equal(bf_without_relabeling(output), bf_without_relabeling(key)))
			continue;

		Expr *column = (Expr *) makeVar(OUTER_VAR, (AttrNumber) (foreach_current_index(cell) + 1),
										exprType((Node *) output), exprTypmod((Node *) output),
										exprCollation((Node *) output), 0);

		/* The type decides how a key is hashed. */
		if (exprType((Node *) output) == exprType((Node *) key))
			return column;
		return (Expr *) makeRelabelType(column, exprType((Node *) key), -1,
										exprCollation((Node *) key), COERCE_IMPLICIT_CAST);
	}
	return NULL;
}

/* The first scan decides what the keys are. Any further partitions must have the same. */
static bool
add_lookup_scan(LookupSearch *search, BfNode *scan, List *outputs)
{
	BfLookup *lookup = &search->lookup;
	BfScanKeys *found = palloc0(sizeof(BfScanKeys));
	ListCell *cell;

	found->scan = scan;
	foreach(cell, bf_scan_conditions(scan->plan))
	{
		for (int column = 0; column < 2 && is_binary_operator(lfirst(cell)); column++)
		{
			BfJoinKey *key =
				match_lookup_clause(search, lfirst(cell), column, ((Scan *) scan->plan)->scanrelid);
			Expr *expression = list_nth(lfirst_node(OpExpr, cell)->args, column);
			int count = list_length(found->keys.keys);

			if (key == NULL)
				continue;
			if (lookup->scans == NIL)
			{
				key->sides[BF_INNER_SIDE] = find_output(outputs, expression);
				lookup->keys = lappend(lookup->keys, key);
			}

			BfJoinKey *wanted =
				count < list_length(lookup->keys) ? list_nth(lookup->keys, count) : NULL;

			if (wanted != NULL && wanted->equality == key->equality &&
				wanted->collation == key->collation &&
				equal(wanted->lookup_value, key->lookup_value))
				bf_add_key(&found->keys, wanted, expression);
		}
	}
	lookup->scans = lappend(lookup->scans, found);
	return found->keys.keys != NIL && bf_same_keys(found->keys.keys, lookup->keys);
}

/* Follows those nodes that return no row if their outer plan returns none. */
static bool
find_lookup_scans(LookupSearch *search, BfNode *node, List *outputs)
{
	Plan *plan = node->plan;
	List *inputs = NIL;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, outputs)
		inputs = lappend(inputs, lfirst(cell) != NULL && bf_uses_only(lfirst(cell), OUTER_VAR)
									 ? bf_expand_outputs(plan, lfirst(cell))
									 : NULL);
	if (OidIsValid(bf_heap_of(search->survey, node)))
		return add_lookup_scan(search, node, inputs);
	if (IsA(plan, Append))
	{
		foreach(cell, node->children)
		{
			if (!find_lookup_scans(search, lfirst(cell), inputs))
				return false;
		}
		return node->children != NIL;
	}
	search->lookup.is_memoized |= IsA(plan, Memoize);
	return (IsA(plan, Memoize) || (bf_is_join(plan) && bf_drops_unmatched(node, BF_INNER_SIDE))) &&
		   find_lookup_scans(search, linitial(node->children), inputs);
}

static BfLookup *
find_lookup(const BfSurvey *survey, const BfNode *join)
{
	if (!IsA(join->plan, NestLoop) || ((NestLoop *) join->plan)->nestParams == NIL)
		return NULL;

	LookupSearch search = {.survey = survey, .parameters = ((NestLoop *) join->plan)->nestParams};
	List *outputs = NIL;
	ListCell *cell;

	foreach(cell, innerPlan(join->plan)->targetlist)
		outputs = lappend(outputs, makeVarFromTargetEntry(OUTER_VAR, lfirst(cell)));
	if (!find_lookup_scans(&search, bf_join_side(join, BF_INNER_SIDE), outputs))
		return NULL;

	Plan *inner = innerPlan(join->plan);

	search.lookup.is_one_index_scan = (IsA(inner, IndexScan) || IsA(inner, IndexOnlyScan)) &&
									  !bf_uses_executor_state((Expr *) inner->qual);
	return memcpy(palloc(sizeof(BfLookup)), &search.lookup, sizeof(BfLookup));
}

static void
examine_once(const BfSurvey *survey, BfNode *join)
{
	if (join->knows_keys)
		return;
	join->keys = find_join_keys(survey, join);
	join->lookup = find_lookup(survey, join);
	join->knows_keys = true;
}

List *
bf_join_keys(const BfSurvey *survey, BfNode *join)
{
	examine_once(survey, join);
	return join->keys;
}

BfLookup *
bf_find_lookup(const BfSurvey *survey, BfNode *join)
{
	examine_once(survey, join);
	return join->lookup;
}

List *
bf_all_equalities(const BfSurvey *survey, BfNode *join)
{
	examine_once(survey, join);
	return join->lookup != NULL ? list_concat_copy(join->keys, join->lookup->keys) : join->keys;
}

void
bf_add_key(BfKeySet *set, BfJoinKey *key, Expr *expression)
{
	set->keys = lappend(set->keys, key);
	set->expressions = lappend(set->expressions, expression);
}

BfKeySet
bf_keys_on_side(List *keys, BfJoinSide side)
{
	BfKeySet set = {0};
	ListCell *cell;

	foreach(cell, keys)
	{
		BfJoinKey *key = lfirst(cell);

		if (key->sides[side] != NULL && !bf_uses_executor_state(key->sides[side]))
			bf_add_key(&set, key, key->sides[side]);
	}
	return set;
}

BfKeySet
bf_restrict_keys(BfKeySet set, List *keys)
{
	BfKeySet part = {0};

	for (int i = 0; i < list_length(set.keys); i++)
	{
		if (list_member_ptr(keys, list_nth(set.keys, i)))
			bf_add_key(&part, list_nth(set.keys, i), list_nth(set.expressions, i));
	}
	return part;
}

bool
bf_same_keys(List *a, List *b)
{
	return list_length(a) == list_length(b) && list_difference_ptr(a, b) == NIL;
}

BfFilterEnd *
bf_new_filter_end(BfKeySet set, BfJoinSide side)
{
	BfFilterEnd *end = palloc0(sizeof(BfFilterEnd));

	end->keys = list_copy(set.expressions);
	for (int i = 0; i < list_length(set.keys); i++)
	{
		const BfJoinKey *key = list_nth(set.keys, i);
		int width = key->is_integer
						? bf_integer_width(getBaseType(exprType(list_nth(set.expressions, i))))
						: 0;
		Oid functions[2];

		if (!get_op_hash_functions(key->equality, &functions[BF_OUTER_SIDE],
								   &functions[BF_INNER_SIDE]))
			elog(ERROR, "could not find hash function for hash operator %u", key->equality);
		Assert(key->is_integer == (width > 0));
		end->widths = lappend_int(end->widths, width);
		end->functions = lappend_oid(end->functions, functions[side]);
		end->collations = lappend_oid(end->collations, key->collation);
	}
	return end;
}
