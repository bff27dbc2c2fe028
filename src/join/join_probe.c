/* A join's filter, as a filter of a scan's pages. */
#include "join/join_filter.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "port/pg_bitutils.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "scan/column.h"

/* Testing an integer costs about this share of passing its row to the join. */
#define BREAK_EVEN_SHARE 0.12
#define HASH_FUNCTION_COST 3
#define CONTAINER_HASH_COST 15

/* The join hashes a passing row's keys again, so beyond this cost a filter can only lose. */
#define MAX_KEY_COST 20

/*
 * A filter that removes less than that of a sample switches off for some pages, and for twice as
 * many each time. It keeps sampling, since in a sorted table the rows it removes may come later.
 */
#define SAMPLE_ROWS 1000
#define FIRST_PAUSE 16
#define LONGEST_PAUSE 512

typedef struct JoinProbe
{
	BfScanFilter base;
	const ParamExecData *collector; /* NULL once the filter comes from shared memory */
	const BfJoinBits *shared;
	int key_count;
	BfJoinKey *keys;
	BfColumn *columns;
	MemoryContext scratch;

	bool stays_on;
	int sampled;
	int sample_passed;
	int pause;
	int pages_off;
} JoinProbe;

/* `width` is a constant, for a loop of its own. */
static pg_attribute_always_inline void
mix_integers(const BfColumn *column, int width, int count, uint64_t *mixed)
{
	for (int i = 0; i < count; i++)
		mixed[i] = bf_join_key_mix(mixed[i], width, NULL, column->values[i]);
}

static void
mix_column(JoinProbe *probe, int index, BfPage *page, uint64_t *mixed)
{
	int count = page->count;
	const BfColumn *column = &probe->columns[index];
	BfJoinKey key = probe->keys[index];

	if (key.width == 4)
		mix_integers(column, 4, count, mixed);
	else if (key.width == 8 && FLOAT8PASSBYVAL)
		mix_integers(column, 8, count, mixed);
	else
	{
		MemoryContext caller = MemoryContextSwitchTo(probe->scratch);

		for (int i = 0; i < count; i++)
		{
			bf_read_ahead(&page->ahead);
			if (!column->nulls[i])
				mixed[i] = bf_join_key_mix(mixed[i], key.width, key.call, column->values[i]);
			if (!probe->scratch->isReset)
				MemoryContextReset(probe->scratch);
		}
		MemoryContextSwitchTo(caller);
	}
}

static void
judge(JoinProbe *probe, const bool *keep, int count)
{
	probe->sampled += count;
	probe->sample_passed += (int) pg_popcount((const char *) keep, count);
	if (probe->sampled < SAMPLE_ROWS)
		return;

	double removed = 1 - (double) probe->sample_passed / probe->sampled;
	bool pays = removed >= Min(BREAK_EVEN_SHARE * probe->base.cost, 0.5);

	probe->pause = pays ? 0 : Min(Max(2 * probe->pause, FIRST_PAUSE), LONGEST_PAUSE);
	probe->pages_off = probe->pause;
	probe->sampled = probe->sample_passed = 0;
}

static const BfJoinBits *
present_filter(const JoinProbe *probe)
{
	if (probe->collector == NULL)
		return probe->shared;
	return bf_collected_filter((BfCollector *) DatumGetPointer(probe->collector->value));
}

static BfVerdict
bypass(JoinProbe *probe, int count)
{
	probe->base.counters[BF_ROWS_BYPASSED] += count;
	return BF_KEEP_ALL;
}

static BfVerdict
test(BfScanFilter *base, BfPage *page, bool *keep)
{
	JoinProbe *probe = (JoinProbe *) base;
	const BfJoinBits *filter = present_filter(probe);
	int count = page->count;
	uint64_t mixed[BF_PAGE_ROWS];

	if (filter == NULL)
		return BF_NOT_READY;
	if (probe->pages_off > 0)
	{
		probe->pages_off--;
		return bypass(probe, count);
	}

	double cost = base->cost;

	for (int i = 0; i < probe->key_count; i++)
	{
		bf_read_column(&probe->columns[i], page);
		cost += bf_column_length_cost(&probe->columns[i], count);
	}
	if (!probe->stays_on && cost > Min(base->affordable_cost, MAX_KEY_COST))
		return bypass(probe, count);
	base->counters[BF_LARGEST_SIZE] =
		Max(base->counters[BF_LARGEST_SIZE], bf_join_bits_size(filter));

	memset(mixed, 0, count * sizeof(uint64));
	for (int i = 0; i < probe->key_count; i++)
		mix_column(probe, i, page, mixed);
	bf_join_bits_probe(filter, (const int64_t *) mixed, count, keep);

	/* The join's operators are strict, so a NULL matches nothing. */
	for (int i = 0; i < probe->key_count; i++)
	{
		for (int row = 0; probe->columns[i].has_nulls && row < count; row++)
			keep[row] &= !probe->columns[i].nulls[row];
	}
	if (!probe->stays_on)
		judge(probe, keep, count);
	return BF_TESTED;
}

/* A rescan may bring another filter, which deserves a try. */
static void
restart(BfScanFilter *base)
{
	((JoinProbe *) base)->pages_off = 0;
}

static double
hash_cost(const BfJoinKey *key, Oid type)
{
	if (key->width > 0)
		return 1;
	type = getBaseType(type);
	return type == JSONBOID || type_is_array(type) || type_is_rowtype(type) ? CONTAINER_HASH_COST
																			: HASH_FUNCTION_COST;
}

BfScanFilter *
bf_new_join_filter(ScanState *scan, List *description)
{
	JoinProbe *probe = palloc0(sizeof(JoinProbe));
	List *columns = list_nth(description, BF_JOIN_KEYS);

	probe->base = (BfScanFilter){.test = test, .restart = restart, .join = description};
	probe->collector =
		&scan->ps.state->es_param_exec_vals[intVal(list_nth(description, BF_JOIN_PARAMETER))];
	probe->stays_on =
		intVal(list_nth(description, BF_JOIN_STAYS_ON)) || bf_join_filters == BF_JOIN_FILTERS_FORCE;
	probe->key_count = list_length(columns);
	probe->keys = bf_join_keys(description);
	probe->columns = palloc(probe->key_count * sizeof(BfColumn));
	probe->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "join filter keys", ALLOCSET_SMALL_SIZES);
	for (int i = 0; i < probe->key_count; i++)
	{
		bf_column_init(&probe->columns[i], RelationGetDescr(scan->ss_currentRelation),
					   list_nth_node(Var, columns, i)->varattno);
		probe->base.cost += hash_cost(&probe->keys[i], list_nth_node(Var, columns, i)->vartype);
	}
	return &probe->base;
}

static bool
crosses_gather(const BfScanFilter *filter)
{
	return filter->join != NIL && intVal(list_nth(filter->join, BF_JOIN_CROSSES_GATHER));
}

Size
bf_shared_filter_size(BfScanFilter *filter)
{
	return crosses_gather(filter) ? bf_join_bits_flat_size(present_filter((JoinProbe *) filter))
								  : 0;
}

Size
bf_write_shared_filter(BfScanFilter *filter, void *shared)
{
	if (!crosses_gather(filter))
		return 0;
	bf_join_bits_flatten(present_filter((JoinProbe *) filter), shared);
	return bf_shared_filter_size(filter);
}

Size
bf_use_shared_filter(BfScanFilter *filter, const void *shared)
{
	JoinProbe *probe = (JoinProbe *) filter;

	if (!crosses_gather(filter))
		return 0;
	probe->collector = NULL;
	probe->shared = bf_join_bits_view(shared, GetMemoryChunkContext(probe));
	return bf_shared_filter_size(filter);
}
