/*
 * bf_shard, which tells which of several filters a key belongs to.
 *
 * A probe reads a text key as its filter's key type, but bf_shard has no filter to ask. The text
 * '42' would go to another shard than the integer 42, whose filter would then deny the key. Drivers
 * send untyped parameters, which arrive as text, so text that does not come from a column must come
 * with its key type.
 */
#include "common/compat.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "keys/hasher.h"
#include "functions/settings.h"

enum
{
	ARG_KEY,
	ARG_SHARDS,
	ARG_KEY_TYPE,
};

/* Hashes keys as a filter without a hash key would. */
typedef struct ShardHasher
{
	BfSettings settings;
	BfHasher hasher;
	uint8 key_type[BF_MAX_KEY_TYPE_SIZE];
	Oid named_type; /* the key_type argument that the hasher was made for */
	bool is_from_query; /* is the key made of nothing but parameters and literals? */
	bool is_reusable;
} ShardHasher;

/* A PARAM_EXEC stands for a column of an outer row, or for the result of a subquery. */
static bool
reads_rows(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) || IsA(node, Aggref) || IsA(node, WindowFunc) || IsA(node, SubPlan) ||
		IsA(node, CoerceToDomainValue) ||
		(IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN))
		return true;
	return expression_tree_walker(node, reads_rows, context);
}

/*
 * A custom plan folds lower($1) into a Const, and a generic plan does not. Looking at the whole
 * expression gives one verdict for both.
 */
static bool
is_key_from_query(FunctionCallInfo fcinfo)
{
	Node *call = fcinfo->flinfo->fn_expr;

	/* A user may have put an operator on the function. */
	if (call == NULL || !(IsA(call, FuncExpr) || IsA(call, OpExpr)))
		return false;

	Node *key = linitial(IsA(call, FuncExpr) ? ((FuncExpr *) call)->args : ((OpExpr *) call)->args);

	return !reads_rows(key, NULL) && !contain_volatile_functions(key);
}

static bool
is_text(Oid type)
{
	return type == TEXTOID || type == VARCHAROID || type == UNKNOWNOID;
}

/* A domain or a named composite type is no accident of a driver, so its text is meant as text. */
static bool
has_untyped_text(Oid type, Datum value, bool isnull)
{
	bool found = is_text(type) || is_text(get_element_type(type));

	if (type == RECORDOID && !isnull)
	{
		BfRow row = bf_deform_row(value);

		for (int i = 0; !found && i < row.columns->natts; i++)
			found = has_untyped_text(TupleDescAttr(row.columns, i)->atttypid, row.values[i],
									 row.nulls[i]);
		ReleaseTupleDesc(row.columns);
	}
	else if (type == RECORDARRAYOID && !isnull)
	{
		ArrayIterator rows = array_create_iterator(DatumGetArrayTypeP(value), 0, NULL);

		while (!found && array_iterate(rows, &value, &isnull))
			found = has_untyped_text(RECORDOID, value, isnull);
	}
	return found;
}

static void
refuse_untyped_text(BfBytes key_type)
{
	ereport(ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
			errmsg("bf_shard needs a key type for a text parameter or literal"),
			errdetail("Text may stand for a key of another type, which has another shard."),
			bf_key_type_has_rows(key_type.data)
				? errhint("Create a composite type with the fields that the filters were built "
						  "from, and name it in the third argument of bf_shard.")
				: errhint("Name the type that the filters were built from, as in "
						  "bf_shard($1, 8, 'bigint') or bf_shard($1, 8, 'text')."));
}

static void
make_hasher(ShardHasher *state, FunctionCallInfo fcinfo, Oid named_type)
{
	BfSqlType type = bf_argument_type(fcinfo, ARG_KEY);
	Datum key = PG_GETARG_DATUM(ARG_KEY);
	bool is_named = PG_NARGS() > ARG_KEY_TYPE;
	BfBytes key_type = is_named ? bf_key_type_argument(named_type) : bf_key_type_of(type, &key);

	if (!is_named && state->is_from_query &&
		has_untyped_text(get_fn_expr_argtype(fcinfo->flinfo, ARG_KEY), key, false))
		refuse_untyped_text(key_type);

	Assert(key_type.size <= sizeof(state->key_type));
	memcpy(state->key_type, key_type.data, key_type.size);
	state->settings.key_type = (BfBytes){state->key_type, key_type.size};
	state->hasher = bf_hasher(&state->settings, type);
	state->named_type = named_type;

	/* Anonymous rows can differ in their fields from one call to the next. */
	state->is_reusable = is_named || (type.oid != RECORDOID && type.oid != RECORDARRAYOID);
}

/* bf_shard(key, n [, key_type]) */
PG_FUNCTION_INFO_V1(bf_shard);
Datum
bf_shard(PG_FUNCTION_ARGS)
{
	ShardHasher *state = fcinfo->flinfo->fn_extra;
	int32 shards = PG_GETARG_INT32(ARG_SHARDS);
	Oid named_type = PG_NARGS() > ARG_KEY_TYPE ? PG_GETARG_OID(ARG_KEY_TYPE) : InvalidOid;

	if (shards < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("n must be at least 1, not %d", shards),
				errhint("Give the number of shards."));
	if (state == NULL)
	{
		state = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(ShardHasher));
		state->is_from_query = is_key_from_query(fcinfo);
		fcinfo->flinfo->fn_extra = state;
	}
	if (!state->is_reusable || state->named_type != named_type)
		make_hasher(state, fcinfo, named_type);

	uint64 hash = bf_hash_key(&state->hasher, PG_GETARG_DATUM(ARG_KEY));

	PG_RETURN_INT32((int32) bf_shard_of(hash, shards));
}
