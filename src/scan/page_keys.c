#include "scan/page_keys.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "keys/key_encoding.h"

static bool
is_anonymous_row(Expr *key)
{
	return IsA(key, RowExpr) && ((RowExpr *) key)->row_typeid == RECORDOID;
}

static List *
key_fields(Expr *key)
{
	return is_anonymous_row(key) ? ((RowExpr *) key)->args : list_make1(key);
}

List *
bf_key_columns(Expr *key, Index relid)
{
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, key_fields(key))
		columns = lappend(columns, bf_plain_column(lfirst(cell), relid));
	return list_member_ptr(columns, NULL) ? NIL : columns;
}

/* Returns NULL if a field cannot be a key. The error must wait until a row is encoded. */
static const BfSqlType *
field_types(List *fields)
{
	BfSqlType *types = palloc(list_length(fields) * sizeof(BfSqlType));

	for (int i = 0; i < list_length(fields); i++)
	{
		types[i] =
			bf_try_sql_type(exprType(list_nth(fields, i)), exprCollation(list_nth(fields, i)));
		if (types[i].code == BF_KEY_NONE)
			return NULL;
	}
	return types;
}

void
bf_page_keys_init(BfPageKeys *keys, Expr *key, Oid collation)
{
	List *fields = key_fields(key);
	int count = list_length(fields);

	*keys = (BfPageKeys){
		.type = bf_try_sql_type(exprType((Node *) key), collation),
		.columns = palloc(count * sizeof(BfColumn)),
		.column_count = count,
		.scratch =
			AllocSetContextCreate(CurrentMemoryContext, "bloomfilter keys", ALLOCSET_DEFAULT_SIZES),
	};
	if (is_anonymous_row(key))
		keys->row = (BfRow){.types = field_types(fields),
							.columns = BlessTupleDesc(ExecTypeFromExprList(fields)),
							.values = palloc(count * sizeof(Datum)),
							.nulls = palloc(count * sizeof(bool))};
}

void
bf_page_keys_bind(BfPageKeys *keys, TupleDesc table, List *columns)
{
	for (int i = 0; i < keys->column_count; i++)
		bf_column_init(&keys->columns[i], table, list_nth_node(Var, columns, i)->varattno);
}

bool
bf_page_keys_always_hash(const BfPageKeys *keys, const BfSettings *settings)
{
	return keys->row.columns != NULL ? bf_always_hashes_row(settings, keys->row.columns)
									 : bf_always_hashes(settings, keys->type);
}

const bool *
bf_read_keys(BfPageKeys *keys, BfPage *page)
{
	for (int i = 0; i < keys->column_count; i++)
		bf_read_column(&keys->columns[i], page);

	/* A row is never NULL itself, whatever its fields are. */
	return keys->row.columns == NULL && keys->columns[0].has_nulls ? keys->columns[0].nulls : NULL;
}

static const BfRow *
gather_row(BfPageKeys *keys, int row)
{
	for (int i = 0; i < keys->column_count; i++)
	{
		keys->row.values[i] = keys->columns[i].values[row];
		keys->row.nulls[i] = keys->columns[i].nulls[row];
	}
	return &keys->row;
}

Datum
bf_key_datum(BfPageKeys *keys, int row)
{
	if (keys->row.columns == NULL)
		return keys->columns[0].values[row];

	const BfRow *fields = gather_row(keys, row);

	return HeapTupleGetDatum(heap_form_tuple(fields->columns, fields->values, fields->nulls));
}

/* Encodes each row key straight from its columns, without forming a tuple. */
static void
stage_row_keys(BfPageKeys *keys, const BfSettings *settings, BfPage *page, uint64_t *staged)
{
	MemoryContext caller = MemoryContextSwitchTo(keys->scratch);

	bf_require_key_type(settings->key_type.data, keys->type);
	for (int i = 0; i < page->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		bf_read_ahead(&page->ahead);
		staged[i] =
			bf_hash_encoded(settings, bf_encode_row(settings->key_type.data, gather_row(keys, i)));
		MemoryContextReset(keys->scratch);
	}
	MemoryContextSwitchTo(caller);
}

void
bf_stage_page(BfPageKeys *keys, const BfHasher *hasher, BfPage *page, uint64_t *staged)
{
	const BfColumn *column = &keys->columns[0];

	if (keys->row.columns == NULL)
		bf_stage_keys(hasher, column->values, column->has_nulls ? column->nulls : NULL, page->count,
					  staged, &page->ahead);
	else if (page->count > 0)
		stage_row_keys(keys, hasher->settings, page, staged);
}
