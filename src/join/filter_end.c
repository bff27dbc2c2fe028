#include "join/filter_end.h"

List *
bf_pack_filter_end(const BfFilterEnd *end)
{
	List *numbers = list_concat(
		list_make4_int(end->number, end->parameter, end->filter_count, end->needs_single_run),
		list_make4_int(end->goes_to_workers, end->stays_on, end->saving, end->build_threshold));

	numbers = list_concat(numbers, list_make2_int((int) end->comparison, end->tree_parameter));
	return list_make5(end->keys, end->widths, end->functions, end->collations,
					  list_concat(numbers, end->awaited_joins));
}

BfFilterEnd
bf_unpack_filter_end(List *packed)
{
	List *numbers = list_nth(packed, 4);

	return (BfFilterEnd){.keys = list_nth(packed, 0),
						 .widths = list_nth(packed, 1),
						 .functions = list_nth(packed, 2),
						 .collations = list_nth(packed, 3),
						 .number = list_nth_int(numbers, 0),
						 .parameter = list_nth_int(numbers, 1),
						 .filter_count = list_nth_int(numbers, 2),
						 .needs_single_run = list_nth_int(numbers, 3),
						 .goes_to_workers = list_nth_int(numbers, 4),
						 .stays_on = list_nth_int(numbers, 5),
						 .saving = list_nth_int(numbers, 6),
						 .build_threshold = list_nth_int(numbers, 7),
						 .comparison = (Oid) list_nth_int(numbers, 8),
						 .tree_parameter = list_nth_int(numbers, 9),
						 .awaited_joins = list_copy_tail(numbers, 10)};
}

bool
bf_have_same_keys(const BfFilterEnd *a, const BfFilterEnd *b)
{
	if (a->comparison != b->comparison || !equal(a->keys, b->keys) ||
		!equal(a->widths, b->widths) || !equal(a->collations, b->collations))
		return false;
	for (int i = 0; i < list_length(a->keys); i++)
	{
		if (list_nth_int(a->widths, i) == 0 &&
			list_nth_oid(a->functions, i) != list_nth_oid(b->functions, i))
			return false;
	}
	return true;
}

void
bf_explain_filter_end(const BfFilterEnd *end, PlanState *node, List *ancestors,
					  ExplainState *explain)
{
	List *hashed = NIL;

	for (int i = 0; i < list_length(end->keys); i++)
	{
		if (OidIsValid(list_nth_oid(end->functions, i)))
			hashed = lappend(hashed, list_nth(end->keys, i));
	}

	char *keys = bf_deparse((Node *) hashed, node, ancestors, explain);

	if (explain->format == EXPLAIN_FORMAT_TEXT)
	{
		ExplainPropertyText(psprintf("Bloom Join Filter %d", end->number), keys, explain);
		return;
	}
	ExplainPropertyInteger("Bloom Join Filter", NULL, end->number, explain);
	ExplainPropertyText("Bloom Keys", keys, explain);
}
