/* Matches a table's restriction clauses to its filters, as indxpath.c would, and makes a gate. */
#include "index/gate_clauses.h"

#include "access/htup_details.h"
#include "catalog/pg_am.h"
#include "catalog/pg_class.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "index/cost.h"
#include "index/gate.h"

StaticAssertDecl(INDEX_MAX_KEYS < 64, "list_columns has a bit for each column");

typedef struct GateSearch
{
	PlannerInfo *root;
	RelOptInfo *rel;
	List *calls; /* those of the gate so far, which still lack their function and max_probes */
	List *indexes; /* the IndexOptInfo of each call */
	bool has_only_constants;
} GateSearch;

/* The right side of `column = value` or `column = ANY (value)`. */
typedef struct Operand
{
	Node *value;
	bool is_list;
} Operand;

static bool
is_index_equality(IndexOptInfo *index, int column, Oid equality, Oid collation, Operand operand)
{
	Oid type = exprType(operand.value);
	Oid left_type;
	Oid right_type;

	if (!op_in_opfamily(equality, index->opfamily[column]) ||
		(OidIsValid(index->indexcollations[column]) && index->indexcollations[column] != collation))
		return false;

	/* At run time, the type of the value stands for the operator. */
	op_input_types(equality, &left_type, &right_type);
	return IsPolymorphicType(right_type) ||
		   right_type == (operand.is_list ? get_element_type(type) : type);
}

static bool
match_clause(Node *clause, IndexOptInfo *index, int column, Operand *operand)
{
	List *arguments;
	Oid equality;
	Oid collation;

	if (IsA(clause, OpExpr) && list_length(((OpExpr *) clause)->args) == 2)
	{
		arguments = ((OpExpr *) clause)->args;
		equality = ((OpExpr *) clause)->opno;
		collation = ((OpExpr *) clause)->inputcollid;
	}
	else if (IsA(clause, ScalarArrayOpExpr) && ((ScalarArrayOpExpr *) clause)->useOr)
	{
		arguments = ((ScalarArrayOpExpr *) clause)->args;
		equality = ((ScalarArrayOpExpr *) clause)->opno;
		collation = ((ScalarArrayOpExpr *) clause)->inputcollid;
	}
	else
		return false;

	operand->is_list = IsA(clause, ScalarArrayOpExpr);
	if (match_index_to_operand(linitial(arguments), column, index))
		operand->value = lsecond(arguments);
	else if (!operand->is_list && match_index_to_operand(lsecond(arguments), column, index))
	{
		operand->value = linitial(arguments);
		equality = get_commutator(equality);
	}
	else
		return false;
	return is_index_equality(index, column, equality, collation, *operand) &&
		   !contain_var_clause(operand->value) && !contain_volatile_functions(operand->value) &&
		   !contain_subplans(operand->value);
}

/* One value is preferred to a list. */
static bool
match_column(List *clauses, IndexOptInfo *index, int column, Operand *best)
{
	ListCell *cell;

	best->value = NULL;
	foreach(cell, clauses)
	{
		Operand operand;

		if (match_clause(lfirst(cell), index, column, &operand) &&
			(best->value == NULL || (best->is_list && !operand.is_list)))
			*best = operand;
	}
	return best->value != NULL;
}

/*
 * The fraction of rows that have a column's most common value, over all partitions, or 1 if that is
 * unknown. A partition's own statistics cannot tell whether its values are also in the others.
 */
static double
greatest_frequency(PlannerInfo *root, RelOptInfo *rel, AttrNumber column)
{
	RangeTblEntry *parent = planner_rt_fetch(bf_top_parent(root, rel, &column)->relid, root);

	if (column == 0 || parent->relkind != RELKIND_PARTITIONED_TABLE)
		return 1;

	HeapTuple statistics = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(parent->relid),
										   Int16GetDatum(column), BoolGetDatum(true));

	if (!HeapTupleIsValid(statistics))
		return 1;

	double distinct = ((Form_pg_statistic) GETSTRUCT(statistics))->stadistinct;
	AttStatsSlot common;

	if (distinct < 0)
	{
		HeapTuple relation = SearchSysCache1(RELOID, ObjectIdGetDatum(parent->relid));

		Assert(HeapTupleIsValid(relation));
		distinct *= -((Form_pg_class) GETSTRUCT(relation))->reltuples;
		ReleaseSysCache(relation);
	}

	double frequency = 1 / Max(distinct, 1);

	if (get_attstatsslot(&common, statistics, STATISTIC_KIND_MCV, InvalidOid, ATTSTATSSLOT_NUMBERS))
	{
		if (common.nnumbers > 0)
			frequency = Max(frequency, common.numbers[0]);
		free_attstatsslot(&common);
	}
	ReleaseSysCache(statistics);
	return frequency;
}

/*
 * Returns an upper bound on the probability that the table has a matching row, namely the expected
 * number of such rows.
 */
static double
chance_of_match(GateSearch *search, AttrNumber column, Operand operand)
{
	double values = 1;

	if (operand.is_list && IsA(operand.value, ArrayExpr) &&
		!((ArrayExpr *) operand.value)->multidims)
		values = list_length(((ArrayExpr *) operand.value)->elements);
	else if (operand.is_list)
		return 1;

	/* The planner may misjudge how often a correlated subquery runs. */
	if (search->root->parent_root != NULL && pull_paramids((Expr *) operand.value) != NULL)
		return 1;

	double frequency = greatest_frequency(search->root, search->rel, column);

	return frequency < 1 ? Min(values * frequency * search->rel->tuples, 1) : 1;
}

static Const *
constant(Oid type, Datum value)
{
	return makeConst(type, -1, InvalidOid, get_typlen(type), value, false, get_typbyval(type));
}

/*
 * Returns NULL unless every column of the index has an equality clause. Otherwise it lowers
 * `*chance` to the probability that the call returns true.
 */
static Expr *
call_for_index(GateSearch *search, IndexOptInfo *index, List *clauses, double *chance)
{
	Operand operands[INDEX_MAX_KEYS];
	int64 list_columns = 0;
	List *values = NIL;

	if (!bf_is_filter_index_info(index) || index->hypothetical ||
		(index->indpred != NIL && !index->predOK))
		return NULL;
	for (int column = 0; column < index->nkeycolumns; column++)
	{
		if (!match_column(clauses, index, column, &operands[column]))
			return NULL;
	}
	for (int column = 0; column < index->nkeycolumns; column++)
	{
		Operand operand = operands[column];
		double column_chance =
			chance_of_match(search, (AttrNumber) index->indexkeys[column], operand);

		*chance = Min(*chance, column_chance);
		list_columns |= (int64) operand.is_list << column;
		values = lappend(values, copyObject(operand.value));
		search->has_only_constants &= IsA(operand.value, Const);
	}

	List *settings = list_make3(constant(REGCLASSOID, ObjectIdGetDatum(index->indexoid)), NULL,
								constant(INT8OID, Int64GetDatum(list_columns)));
	FuncExpr *call = makeFuncExpr(InvalidOid, BOOLOID, list_concat(settings, values), InvalidOid,
								  InvalidOid, BF_GATE_CALL_FORMAT);

	search->calls = lappend(search->calls, call);
	search->indexes = lappend(search->indexes, index);
	return &call->xpr;
}

static Expr *qual_for_clauses(GateSearch *search, List *clauses, List *enclosing, double *chance);

/* NULL unless every arm has a qual. */
static Expr *
qual_for_or(GateSearch *search, BoolExpr *clause, List *enclosing, double *chance)
{
	int earlier_calls = list_length(search->calls);
	bool had_only_constants = search->has_only_constants;
	List *quals = NIL;
	double sum = 0;
	ListCell *cell;

	foreach(cell, clause->args)
	{
		double arm_chance;
		Expr *qual =
			qual_for_clauses(search, make_ands_implicit(lfirst(cell)), enclosing, &arm_chance);

		if (qual == NULL)
		{
			search->calls = list_truncate(search->calls, earlier_calls);
			search->indexes = list_truncate(search->indexes, earlier_calls);
			search->has_only_constants = had_only_constants;
			return NULL;
		}
		quals = lappend(quals, qual);
		sum += arm_chance;
	}
	*chance = Min(sum, 1);
	return make_orclause(quals);
}

/* Both lists are ANDed. `enclosing` holds the clauses around the OR of which this is an arm. */
static Expr *
qual_for_clauses(GateSearch *search, List *clauses, List *enclosing, double *chance)
{
	List *all = list_concat_copy(clauses, enclosing);
	List *calls = NIL;
	ListCell *cell;

	check_stack_depth();
	*chance = 1;
	foreach(cell, search->rel->indexlist)
	{
		Expr *call = call_for_index(search, lfirst(cell), all, chance);

		if (call != NULL)
			calls = lappend(calls, call);
	}
	if (calls != NIL)
		return make_ands_explicit(calls);
	foreach(cell, clauses)
	{
		Expr *qual =
			is_orclause(lfirst(cell)) ? qual_for_or(search, lfirst(cell), all, chance) : NULL;

		if (qual != NULL)
			return qual;
	}
	return NULL;
}

/*
 * Looks up bf_index_gate in the schema of the access method's handler. While the extension is at
 * version 1.0, any user may have created a function of that name there, but only a superuser can
 * have created one in C. A cached plan can be run by several roles, so the function is used only if
 * PUBLIC may execute it.
 */
static Oid
gate_function(Oid access_method)
{
	static const Oid types[] = {REGCLASSOID, INT4OID, INT8OID, ANYOID};
	HeapTuple method = SearchSysCache1(AMOID, ObjectIdGetDatum(access_method));

	Assert(HeapTupleIsValid(method));

	Oid schema = get_func_namespace(((Form_pg_am) GETSTRUCT(method))->amhandler);

	ReleaseSysCache(method);

	HeapTuple tuple = SearchSysCache3(PROCNAMEARGSNSP, CStringGetDatum("bf_index_gate"),
									  PointerGetDatum(buildoidvector(types, lengthof(types))),
									  ObjectIdGetDatum(schema));

	if (!HeapTupleIsValid(tuple))
		return InvalidOid;

	Form_pg_proc function = (Form_pg_proc) GETSTRUCT(tuple);
	Oid oid = function->oid;
	bool usable = function->prolang == ClanguageId &&
				  FUNCTION_ACLCHECK(oid, ACL_ID_PUBLIC, ACL_EXECUTE) == ACLCHECK_OK;

	ReleaseSysCache(tuple);
	return usable ? oid : InvalidOid;
}

bool
bf_find_gate(PlannerInfo *root, RelOptInfo *rel, Cost scan_cost, BfGate *gate)
{
	GateSearch search = {.root = root, .rel = rel, .has_only_constants = true};
	List *clauses = NIL;
	ListCell *cell;
	ListCell *index_cell;

	foreach(cell, rel->baserestrictinfo)
	{
		RestrictInfo *clause = lfirst(cell);

		if (!clause->pseudoconstant && restriction_is_securely_promotable(clause, rel))
			clauses = lappend(clauses, clause->clause);
	}
	gate->qual = qual_for_clauses(&search, clauses, NIL, &gate->chance);
	if (gate->qual == NULL)
		return false;
	gate->calls = list_length(search.calls);
	gate->has_only_constants = search.has_only_constants;
	Assert(gate->calls > 0 && gate->chance >= 0 && gate->chance <= 1);

	Oid function = gate_function(linitial_node(IndexOptInfo, search.indexes)->relam);

	forboth(cell, search.calls, index_cell, search.indexes)
	{
		FuncExpr *call = lfirst(cell);
		int32 max_probes =
			(int32) bf_affordable_probes(lfirst(index_cell), scan_cost / gate->calls);

		if (max_probes < 1)
			return false;
		call->funcid = function;
		lfirst(list_nth_cell(call->args, BF_GATE_MAX_PROBES)) =
			constant(INT4OID, Int32GetDatum(max_probes));
	}
	return OidIsValid(function);
}
