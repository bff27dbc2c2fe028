/*
 * The fraction of ranges that a scan returns is estimated from the column's statistics, on the
 * cautious assumption that matching rows are scattered unless the column is correlated with the
 * table's order.
 *
 * Statistics cannot see that the rows of a key arrive together, and they say little about rare
 * elements of an array, a jsonb value or a tsvector. So for constants the planner also runs the
 * lookup on a sample of the ranges, much as the server consults a btree for a column's endpoints.
 * That only chooses the plan, and never decides its result.
 */
#include "index/range/cost.h"

#include <math.h>

#include "access/genam.h"
#include "catalog/pg_statistic.h"
#include "optimizer/cost.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/spccache.h"

#include "index/cost.h"
#include "index/opclass.h"
#include "index/range/load.h"
#include "index/range/lookup.h"
#include "index/range/loops.h"

/* The cost of locking the pages of a key in one segment, and of testing one range there. */
#define STRIPE_COST (12 * cpu_tuple_cost)
#define BLOCK_COST (0.4 * cpu_operator_cost)

/* The cost of opening the index, hashing a key and reading the directory. */
#define STARTUP_COST (100 * cpu_tuple_cost)

/*
 * How much a lossy page of a bitmap heap scan costs beyond the same page in a sequential scan. The
 * server's own cost has no such term, so this is charged to the index.
 */
#define LOSSY_PAGE_SURCHARGE 0.4

/* A sample consists of up to this many runs of ranges, each as long as a full segment. */
#define MAX_SAMPLE_RUNS 8

/* If the statistics promise no more ranges than this for each value, a sample can gain little. */
#define FEW_RANGES 2

/* The filters fill up without any invalidation, so their rate is sampled again now and then. */
#define USES_PER_ESTIMATE 100

/* What is known of the index and the table, whatever the query. */
typedef struct IndexShape
{
	double ranges;
	double segments;
	double capacity; /* about the sum of the distinct keys of all ranges */
	double false_fraction; /* of the ranges, for one absent key */
} IndexShape;

/* What the clauses of a path, or some of them, are expected to do. */
typedef struct Estimate
{
	double fraction; /* of the ranges that pass */
	double hashes; /* that are looked up in every segment */
} Estimate;

double
bf_pages_per_range(const IndexOptInfo *info)
{
	Relation index = index_open(info->indexoid, NoLock);
	uint64 pages_per_range = bf_range_cache(index)->settings.pages_per_range;

	index_close(index, NoLock);
	return (double) pages_per_range;
}

bool
bf_has_rival_index(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		if (!bf_is_range_index_info(index) && !bf_is_filter_index_info(index) &&
			bf_index_may_serve_query(root, index))
			return true;
	}
	return false;
}

static IndexShape
get_index_shape(Relation index, const IndexOptInfo *info)
{
	BfRangeCache *cache = bf_range_cache(index);

	if (cache->estimated_at_pages != info->pages || ++cache->estimate_uses > USES_PER_ESTIMATE)
	{
		BfDirectory directory = bf_read_directory(index);
		double false_ranges = bf_sample_false_ranges(index, &directory);

		cache = bf_range_cache(index);
		cache->segment_count = directory.segment_count;
		cache->capacity = bf_range_capacity(&directory);
		cache->false_ranges = false_ranges;
		cache->estimated_at_pages = info->pages;
		cache->estimate_uses = 0;
		pfree(directory.segments);
	}

	double ranges = fmax(ceil(info->rel->pages / (double) cache->settings.pages_per_range), 1);

	return (IndexShape){
		.ranges = ranges,
		.segments = cache->segment_count,
		.capacity = cache->capacity,
		.false_fraction = fmin(cache->false_ranges / ranges, 1),
	};
}

static double
column_correlation(PlannerInfo *root, const IndexOptInfo *index, int column)
{
	Node *operand = (Node *) list_nth_node(TargetEntry, index->indextlist, column)->expr;
	VariableStatData statistics;
	AttStatsSlot slot;
	double correlation = 0;

	examine_variable(root, operand, (int) index->rel->relid, &statistics);
	if (HeapTupleIsValid(statistics.statsTuple) &&
		get_attstatsslot(&slot, statistics.statsTuple, STATISTIC_KIND_CORRELATION, InvalidOid,
						 ATTSTATSSLOT_NUMBERS))
	{
		correlation = slot.nnumbers > 0 ? slot.numbers[0] : 0;
		free_attstatsslot(&slot);
	}
	ReleaseVariableStats(statistics);
	return correlation;
}

static double
count_values(PlannerInfo *root, Expr *qual)
{
	if (!IsA(qual, ScalarArrayOpExpr))
		return 1;

	Node *array = lsecond(((ScalarArrayOpExpr *) qual)->args);

#if PG_VERSION_NUM >= 170000
	return estimate_array_length(root, array);
#else
	return estimate_array_length(array);
#endif
}

/* The fraction of ranges that pass, if this one has a match and this many hashes are tried. */
static double
with_false_positives(const IndexShape *shape, double fraction, double hashes)
{
	return 1 - (1 - fmin(fraction, 1)) * pow(1 - shape->false_fraction, hashes);
}

/* Like cost_index, this goes from scattered rows to adjacent ones with the squared correlation. */
static double
fraction_from_statistics(PlannerInfo *root, IndexOptInfo *index, const IndexShape *shape,
						 const IndexClause *clause, double values, bool is_average)
{
	List *quals = add_predicate_to_index_quals(index, clause->indexquals);
	Selectivity selectivity =
		clauselist_selectivity(root, quals, (int) index->rel->relid, JOIN_INNER, NULL);
	double rows = clamp_row_est(selectivity * index->rel->tuples);
	double scattered = 1 - pow(1 - 1 / shape->ranges, rows);

	/*
	 * Equality to an unknown value has the selectivity of the average distinct value. The filters
	 * hold each value once for each range that has it, so their size bounds the ranges of that
	 * average.
	 */
	if (is_average && index->indpred == NIL)
		scattered = fmin(scattered, fmax(selectivity * shape->capacity, values) / shape->ranges);

	double adjacent = fmin(selectivity + values / shape->ranges, scattered);

	if (adjacent == scattered)
		return scattered;

	double correlation = column_correlation(root, index, clause->indexcol);

	return scattered + correlation * correlation * (adjacent - scattered);
}

/*
 * `key` is the clause's scan key if its value is known, and otherwise NULL. The statistics of
 * elements cannot tell a value that is in one range from one that is in all, so a known value of
 * that kind is taken to be everywhere until a sample shows otherwise.
 */
static Estimate
estimate_clause(PlannerInfo *root, IndexOptInfo *info, Relation index, const IndexShape *shape,
				const IndexClause *clause, const ScanKeyData *key)
{
	if (key != NULL && key->sk_strategy != BF_EQUAL_STRATEGY)
		return (Estimate){
			.fraction = 1,
			.hashes = bf_count_query_hashes(bf_range_query(bf_range_columns(index), key, 1)),
		};

	double values = count_values(root, linitial_node(RestrictInfo, clause->indexquals)->clause);
	bool is_average = key == NULL && !bf_column_has_elements(index, clause->indexcol);
	double fraction = fraction_from_statistics(root, info, shape, clause, values, is_average);

	return (Estimate){.fraction = with_false_positives(shape, fraction, values), .hashes = values};
}

static Cost
stripe_cost(double blocks)
{
	return STRIPE_COST + blocks * BLOCK_COST;
}

/*
 * Runs the lookup on evenly spaced runs of ranges, and returns the fraction that passes. Returns -1
 * if no useful sample can be had for `budget`.
 */
static double
sample_fraction(Relation index, const IndexShape *shape, const ScanKeyData *keys, int key_count,
				double hashes, Cost budget)
{
	double run_length = fmin(shape->ranges, BF_MAX_SEGMENT_RANGES);
	int all_runs = (int) ceil(shape->ranges / run_length);
	int runs = (int) fmin((budget - STARTUP_COST) / (fmax(hashes, 1) * stripe_cost(run_length)),
						  Min(all_runs, MAX_SAMPLE_RUNS));

	if (runs < Min(all_runs, 2))
		return -1;

	BfRangeQuery *query = bf_range_query(bf_range_columns(index), keys, key_count);

	if (query == NULL)
		return 1;

	BfDirectory directory = bf_read_directory(index);
	BfRangeSet *ranges = bf_new_range_set(&directory);
	double sampled = 0;

	for (int i = 0; i < runs; i++)
	{
		double first = floor((i + 0.5) * all_runs / runs) * run_length;
		double end = fmin(first + run_length, shape->ranges);

		bf_add_ranges(ranges, (uint32) first, (uint32) end);
		sampled += end - first;
	}
	bf_keep_matching_ranges(index, &directory, query, ranges);

	double fraction = bf_count_ranges(ranges) / sampled;

	/* A sample that is not the whole table is likely to miss the ranges of a rare value. */
	if (runs < all_runs)
		fraction = fmax(fraction, with_false_positives(shape, 1 / shape->ranges, 1));
	return fraction;
}

/*
 * A lower bound on the cost of answering the query by another index: a page for each row that
 * passes the most selective of the restriction clauses that this path does not use.
 */
static Cost
least_rival_cost(PlannerInfo *root, IndexPath *path)
{
	RelOptInfo *rel = path->indexinfo->rel;
	List *own = NIL;
	Selectivity least = 1;
	ListCell *cell;

	if (!bf_has_rival_index(root, rel))
		return INFINITY;
	foreach(cell, path->indexclauses)
		own = lappend(own, lfirst_node(IndexClause, cell)->rinfo);
	foreach(cell, rel->baserestrictinfo)
	{
		if (!list_member_ptr(own, lfirst(cell)))
			least = fmin(least, clause_selectivity(root, lfirst(cell), 0, JOIN_INNER, NULL));
	}
	return least * rel->tuples * seq_page_cost;
}

/*
 * Clauses on different columns are often correlated, so only the most selective one counts. The
 * others are then looked up in few segments, but may come first, and so are charged in full.
 */
static Estimate
estimate_path(PlannerInfo *root, IndexPath *path, Relation index, const IndexShape *shape,
			  double loop_count)
{
	IndexOptInfo *info = path->indexinfo;
	ScanKeyData *keys = palloc(list_length(path->indexclauses) * sizeof(ScanKeyData));
	int key_count = 0;
	Estimate known = {.fraction = 1};
	Estimate unknown = {.fraction = 1};
	ListCell *cell;

	foreach(cell, path->indexclauses)
	{
		IndexClause *clause = lfirst(cell);
		ScanKeyData *key = &keys[key_count];
		Node *value = estimate_expression_value(root, bf_index_clause_value(clause));
		bool is_known = bf_make_constant_key(info, clause, value, key);
		Estimate one = estimate_clause(root, info, index, shape, clause, is_known ? key : NULL);
		Estimate *sum = is_known ? &known : &unknown;

		/*
		 * An equality could be a hash join's instead. The loops that it may have beyond those that
		 * the planner expects are charged to each of the latter, as further ranges to read.
		 */
		if (clause->rinfo->can_join && !bf_column_has_elements(index, clause->indexcol))
			one.fraction *= bf_loop_uncertainty(root, bf_index_clause_value(clause), loop_count);
		sum->fraction = fmin(sum->fraction, one.fraction);
		sum->hashes += one.hashes;
		key_count += is_known;
	}

	double few =
		with_false_positives(shape, FEW_RANGES * known.hashes / shape->ranges, known.hashes);

	if (key_count > 0 && (known.fraction > few || known.fraction == 1) && !bf_may_hide_rows(root))
	{
		Cost at_stake =
			fmin(known.fraction * bf_seq_scan_cost(info->rel), least_rival_cost(root, path));
		Cost budget = BF_PROBING_FRACTION * at_stake;
		double sampled = sample_fraction(index, shape, keys, key_count, known.hashes, budget);

		if (sampled >= 0)
			known.fraction = sampled;
	}
	return (Estimate){
		.fraction = fmin(known.fraction, unknown.fraction),
		.hashes = known.hashes + unknown.hashes,
	};
}

void
bf_range_costestimate(PlannerInfo *root, IndexPath *path, double loop_count, Cost *startup_cost,
					  Cost *total_cost, Selectivity *selectivity, double *correlation,
					  double *pages)
{
	IndexOptInfo *info = path->indexinfo;
	Relation index = index_open(info->indexoid, NoLock);
	IndexShape shape = get_index_shape(index, info);
	Estimate estimate = estimate_path(root, path, index, &shape, loop_count);
	double stripes = estimate.hashes * shape.segments;

	/* The second stripe is read if any range passes the first. */
	double second_chance =
		1 - exp(-sqrt(shape.false_fraction) * shape.ranges / fmax(shape.segments, 1));
	double pages_read = stripes * (1 + second_chance);
	double page_cost;

	index_close(index, NoLock);
	get_tablespace_page_costs(info->reltablespace, &page_cost, NULL);

	/* As in genericcostestimate, a page that is read again is taken to be cached. */
	double fetched =
		index_pages_fetched(pages_read * loop_count, info->pages, info->pages, root) / loop_count;

	*startup_cost =
		STARTUP_COST + fetched * page_cost + stripes * STRIPE_COST +
		estimate.hashes * shape.ranges * BLOCK_COST +
		index_other_operands_eval_cost(root, get_quals_from_indexclauses(path->indexclauses)) +
		LOSSY_PAGE_SURCHARGE * estimate.fraction * bf_seq_scan_cost(info->rel);
	*total_cost = *startup_cost;
	*selectivity = estimate.fraction;
	*correlation = 0;
	*pages = fmax(fmin(pages_read, info->pages), 1);
}
