#include "join/column_keys.h"

#include "utils/memutils.h"
#include "utils/rel.h"

#include "join/key_steps.h"

#define STEP_COST 1

/* A step may look at only part of a long value, as ->> does. */
#define STEPS_LENGTH_FACTOR 0.25

void
bf_column_keys_init(BfColumnKeys *keys, const BfFilterEnd *end, ScanState *scan)
{
	keys->count = list_length(end->keys);
	keys->keys = palloc(keys->count * sizeof(BfColumnKey));
	keys->cost = 0;
	keys->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "join filter keys", ALLOCSET_SMALL_SIZES);
	for (int i = 0; i < keys->count; i++)
	{
		BfColumnKey *key = &keys->keys[i];
		Var *column = bf_column_of_key(list_nth(end->keys, i), ((Scan *) scan->ps.plan)->scanrelid);

		key->hash = bf_key_hash(end, i);
		key->steps = bf_compile_key_steps(list_nth(end->keys, i));
		bf_column_init(&key->column, RelationGetDescr(scan->ss_currentRelation), column->varattno);
		keys->cost += key->hash.cost + STEP_COST * list_length(key->steps);
	}
}

double
bf_read_column_keys(BfColumnKeys *keys, BfPage *page)
{
	double cost = keys->cost;

	for (BfColumnKey *key = keys->keys; key < keys->keys + keys->count; key++)
	{
		bf_read_column(&key->column, page);
		cost += bf_column_length_cost(&key->column, page->count) *
				(key->steps != NIL ? STEPS_LENGTH_FACTOR : 1);
	}
	return cost;
}

/* This is inlined, to get one loop for each width. */
static pg_attribute_always_inline void
mix_integers(const BfColumn *column, int width, int count, int64_t *mixed)
{
	for (int i = 0; i < count; i++)
		mixed[i] = (int64) bf_mix_key(mixed[i], width, NULL, column->values[i]);
}

static void
note_outcome(BfColumnKeys *keys, int count, int row, BfKeyOutcome outcome)
{
	if (keys->all_are_values)
		memset(keys->outcomes, BF_KEY_IS_VALUE, count);
	keys->all_are_values = false;
	keys->outcomes[row] = Max(keys->outcomes[row], outcome);
}

static void
mix_values(BfColumnKeys *keys, const BfColumnKey *key, BfPage *page)
{
	MemoryContext caller = MemoryContextSwitchTo(keys->scratch);

	for (int i = 0; i < page->count; i++)
	{
		Datum value = key->column.values[i];

		bf_read_ahead(&page->ahead);
		if (key->column.nulls[i])
			continue;

		BfKeyOutcome outcome =
			key->steps != NIL ? bf_apply_key_steps(key->steps, &value) : BF_KEY_IS_VALUE;

		if (outcome == BF_KEY_IS_VALUE)
			keys->mixed[i] =
				(int64) bf_mix_key(keys->mixed[i], key->hash.width, key->hash.call, value);
		else
			note_outcome(keys, page->count, i, outcome);
		if (!keys->scratch->isReset)
			MemoryContextReset(keys->scratch);
	}
	MemoryContextSwitchTo(caller);
}

static void
note_nulls(BfColumnKeys *keys, const BfColumn *column, int count)
{
	note_outcome(keys, count, 0, BF_KEY_IS_VALUE);
	for (int i = 0; i < count; i++)
		keys->outcomes[i] =
			Max(keys->outcomes[i], column->nulls[i] ? BF_KEY_IS_NULL : BF_KEY_IS_VALUE);
}

void
bf_mix_column_keys(BfColumnKeys *keys, BfPage *page)
{
	memset(keys->mixed, 0, page->count * sizeof(int64));
	keys->all_are_values = true;
	for (const BfColumnKey *key = keys->keys; key < keys->keys + keys->count; key++)
	{
		if (key->steps == NIL && key->hash.width == 4)
			mix_integers(&key->column, 4, page->count, keys->mixed);
		else if (key->steps == NIL && key->hash.width == 8)
			mix_integers(&key->column, 8, page->count, keys->mixed);
		else
			mix_values(keys, key, page);
		if (key->column.has_nulls)
			note_nulls(keys, &key->column, page->count);
	}
}
