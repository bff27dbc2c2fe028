#include "index/range/query.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "tsearch/ts_type.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "index/opclass.h"

static BfRangeQuery *
new_query(bool is_and)
{
	BfRangeQuery *query = palloc(sizeof(BfRangeQuery));

	*query = (BfRangeQuery){.is_and = is_and, .list = bf_new_hash_list()};
	return query;
}

/* Returns `query` with a further operand. A nested query of the same kind is flattened. */
static BfRangeQuery *
add_operand(BfRangeQuery *query, BfRangeQuery *operand)
{
	if (query == NULL || operand == NULL)
		return query != NULL && query->is_and ? query : NULL;
	if (operand->is_and != query->is_and &&
		operand->list.count + list_length(operand->children) != 1)
	{
		query->children = lappend(query->children, operand);
		return query;
	}
	for (size_t i = 0; i < operand->list.count; i++)
		bf_append_hash(&query->list, operand->list.hashes[i]);
	query->children = list_concat(query->children, operand->children);
	return query;
}

/* An AND of nothing, as for @> '{}', is true even of rows that have no keys. */
static BfRangeQuery *
finish_query(BfRangeQuery *query)
{
	if (query == NULL || (query->is_and && query->list.count == 0 && query->children == NIL))
		return NULL;
	return query;
}

/*
 * A filter cannot show that a lexeme is absent from a row, nor find a prefix, so NOT and prefixes
 * match every range. A phrase needs both of its operands.
 */
static BfRangeQuery *
query_for_tsquery_item(const BfRangeColumn *column, TSQuery tsquery, const QueryItem *item)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (item->type == QI_VAL ? item->qoperand.prefix : item->qoperator.oper == OP_NOT)
		return NULL;

	BfRangeQuery *query = new_query(item->type == QI_VAL || item->qoperator.oper != OP_OR);

	if (item->type == QI_VAL)
	{
		text *lexeme = cstring_to_text_with_len(GETOPERAND(tsquery) + item->qoperand.distance,
												item->qoperand.length);

		bf_append_hash(&query->list,
					   bf_hash_in_column(column, &column->hasher, PointerGetDatum(lexeme)));
		return query;
	}

	/* A long chain of one operator is nested on one side. Adding to that side keeps this linear. */
	BfRangeQuery *left = query_for_tsquery_item(column, tsquery, item + item->qoperator.left);
	BfRangeQuery *right = query_for_tsquery_item(column, tsquery, item + 1);

	if (left != NULL && left->is_and == query->is_and)
		return add_operand(left, right);
	return finish_query(add_operand(add_operand(query, left), right));
}

/* The query for `column operator value`, where the operator looks at the column's elements. */
static BfRangeQuery *
query_for_elements(const BfRangeColumn *column, StrategyNumber strategy, Datum value)
{
	if (strategy == BF_TSQUERY_STRATEGY)
	{
		TSQuery tsquery = DatumGetTSQuery(value);

		if (tsquery->size == 0)
			return new_query(false);
		return query_for_tsquery_item(column, tsquery, GETQUERY(tsquery));
	}

	BfRangeQuery *query = new_query(strategy == BF_CONTAINS_STRATEGY);

	Assert(strategy == BF_CONTAINS_STRATEGY || strategy == BF_OVERLAPS_STRATEGY);
	bf_append_element_hashes(column, value, &query->list);
	return finish_query(query);
}

/* Returns the OR `query` with the alternative that the key's operator is true for `value`. */
static BfRangeQuery *
add_alternative(BfRangeQuery *query, const BfRangeColumn *column, const BfHasher *hasher,
				StrategyNumber strategy, Datum value)
{
	if (column->extract != NULL)
		return add_operand(query, query_for_elements(column, strategy, value));
	Assert(strategy == BF_EQUAL_STRATEGY);
	bf_append_hash(&query->list, bf_hash_in_column(column, hasher, value));
	return query;
}

static BfRangeQuery *
query_for_scan_key(const BfRangeColumn *column, const ScanKeyData *key)
{
	BfRangeQuery *query = new_query(false);
	BfHasher hasher = column->hasher;

	/* Every operator is strict. */
	if (key->sk_flags & SK_ISNULL)
		return query;

	/* The value of a cross-type equality has the operator's right type. */
	if (column->extract == NULL && OidIsValid(key->sk_subtype) &&
		!IsPolymorphicType(key->sk_subtype))
		hasher = bf_hasher(&column->settings, bf_sql_type(key->sk_subtype, hasher.type.collation));
	if (!(key->sk_flags & SK_SEARCHARRAY))
		return add_alternative(query, column, &hasher, key->sk_strategy, key->sk_argument);

	ArrayIterator values = array_create_iterator(DatumGetArrayTypeP(key->sk_argument), 0, NULL);
	Datum value;
	bool isnull;

	while (query != NULL && array_iterate(values, &value, &isnull))
	{
		CHECK_FOR_INTERRUPTS();
		if (!isnull)
			query = add_alternative(query, column, &hasher, key->sk_strategy, value);
	}
	return query;
}

BfRangeQuery *
bf_range_query(const BfRangeColumns *columns, const ScanKeyData *keys, int count)
{
	BfRangeQuery *query = new_query(true);

	for (int i = 0; i < count; i++)
	{
		Assert(keys[i].sk_attno >= 1 && keys[i].sk_attno <= columns->count);
		query = add_operand(query,
							query_for_scan_key(&columns->columns[keys[i].sk_attno - 1], &keys[i]));
	}
	return finish_query(query);
}

double
bf_count_query_hashes(const BfRangeQuery *query)
{
	ListCell *cell;

	if (query == NULL)
		return 0;

	double count = (double) query->list.count;

	check_stack_depth();
	foreach(cell, query->children)
		count += bf_count_query_hashes(lfirst(cell));
	return count;
}
