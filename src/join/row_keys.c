#include "join/row_keys.h"

#include "executor/nodeSubplan.h"

#include "common/plan_tree.h"

#define EXPRESSION_COST 10

void
bf_row_keys_init(BfRowKeys *keys, const BfFilterEnd *end, PlanState *node)
{
	*keys = (BfRowKeys){.context = node->ps_ExprContext,
						.count = list_length(end->keys),
						.keys = palloc0(list_length(end->keys) * sizeof(BfRowKey))};
	for (int i = 0; i < keys->count; i++)
	{
		BfRowKey *key = &keys->keys[i];
		Expr *expression = bf_without_relabeling(list_nth(end->keys, i));

		key->hash = bf_key_hash(end, i);
		if (IsA(expression, Var))
			key->column = ((Var *) expression)->varattno;
		else if (IsA(expression, Param) && ((Param *) expression)->paramkind == PARAM_EXEC)
			key->parameter = &node->state->es_param_exec_vals[((Param *) expression)->paramid];
		else
			key->expression = ExecInitExpr(expression, node);
		keys->cost += key->hash.cost + (key->expression != NULL ? EXPRESSION_COST : 0);
	}
	keys->is_one_integer_column =
		keys->count == 1 && keys->keys->column > 0 && keys->keys->hash.width > 0;
}

static inline Datum
evaluate_key(const BfRowKey *key, ExprContext *context, bool *is_null)
{
	if (key->column > 0)
		return slot_getattr(context->ecxt_outertuple, key->column, is_null);
	if (key->expression != NULL)
		return ExecEvalExpr(key->expression, context, is_null);
	if (unlikely(key->parameter->execPlan != NULL))
		ExecSetParamPlan(key->parameter->execPlan, context);
	*is_null = key->parameter->isnull;
	return key->parameter->value;
}

bool
bf_mix_any_row_keys(BfRowKeys *keys, TupleTableSlot *row, int64 *mixed)
{
	ExprContext *context = keys->context;
	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	bool is_null = false;

	*mixed = 0;
	context->ecxt_outertuple = row;
	for (const BfRowKey *key = keys->keys; key < keys->keys + keys->count && !is_null; key++)
	{
		Datum value = evaluate_key(key, context, &is_null);

		if (!is_null && (key->hash.width > 0 || key->hash.call != NULL))
			*mixed = (int64) bf_mix_key(*mixed, key->hash.width, key->hash.call, value);
	}
	MemoryContextSwitchTo(caller);
	if (!context->ecxt_per_tuple_memory->isReset)
		ResetExprContext(context);
	return !is_null;
}
