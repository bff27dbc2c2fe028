#include "core/overlap.h"

#include "core/memory.h"
#include "core/removal.h"
#include "core/unite.h"

/* A dense layer that passes more absent keys than this says little about which keys it has. */
#define MAX_RATE_FOR_ESTIMATE 0.75

/* A filter with at most this rate that passes all keys of another has them, but for one or two. */
#define MAX_RATE_FOR_SUBSET 0.05

/* Searching a sparse layer for one hash takes about as long as stepping past this many. */
#define HASHES_A_SEARCH 16

static bool
have_one_dense_shape(const BfFilter *a, const BfFilter *b)
{
	return a->layer_count == 1 && b->layer_count == 1 &&
		   bf_same_shape(a->layers[0].shape, b->layers[0].shape);
}

/* Walks the hashes of a sparse layer that another filter passes, once for each distinct hash. */
typedef struct Matching
{
	const BfFilter *other;
	bool merges; /* is the other a sparse layer that is walked in step? */
	uint32_t other_position;
	size_t distinct;
	uint64_t previous; /* the last match, if there was one */
	uint32_t copies_left; /* of that hash in the other filter */
	BfLayer *matches; /* optional: receives each as often as both filters count it */
} Matching;

static BfStatus
match_batch(void *context, const uint64_t *hashes, size_t count)
{
	Matching *matching = context;
	BfLayer *matches = matching->matches;
	bool counts = matches != NULL && bf_counts_adds(matching->other->settings.kind);
	bool passes[BF_BATCH];

	if (matching->merges)
		bf_sparse_probe_sorted(matching->other->layers, &matching->other_position, hashes, count,
							   passes);
	else
		bf_filter_probe(matching->other, hashes, count, passes);
	for (size_t i = 0; i < count; i++)
	{
		if (!passes[i])
			continue;
		if (matching->distinct == 0 || hashes[i] != matching->previous)
		{
			matching->distinct++;
			matching->previous = hashes[i];
			matching->copies_left = counts ? bf_filter_count(matching->other, hashes[i], NULL) : 1;
		}
		if (matches != NULL && matching->copies_left > 0)
		{
			matching->copies_left--;
			bf_store64(matches->data + matches->hash_count++ * sizeof(uint64_t), hashes[i]);
		}
	}
	return BF_OK;
}

/* Returns how many distinct hashes of `walked` the other filter passes. `matches` may be NULL. */
static size_t
match_hashes(const BfLayer *walked, const BfFilter *other, BfLayer *matches)
{
	Matching matching = {.other = other, .matches = matches};

	matching.merges = bf_is_wholly_sparse(other) &&
					  other->layers[0].hash_count / HASHES_A_SEARCH <= walked->hash_count;
	bf_sparse_visit(walked, match_batch, &matching);
	return matching.distinct;
}

/* Of two filters of which at least one is wholly sparse, is `a` the one whose hashes to walk? */
static bool
has_fewer_hashes(const BfFilter *a, const BfFilter *b)
{
	return bf_is_wholly_sparse(a) &&
		   (!bf_is_wholly_sparse(b) || a->layers[0].hash_count <= b->layers[0].hash_count);
}

/* Is the result all of `filter`, for the reason that `other` has its keys? */
static bool
is_subset(const BfLayer *common, const BfFilter *filter, BfFilter *other)
{
	BfBytes own = {filter->layers[0].data, bf_layer_size(filter->layers)};

	if (filter->is_intersection ||
		!bf_same_bytes((BfBytes){common->data, bf_layer_size(common)}, own))
		return false;
	return bf_same_bytes(own, (BfBytes){other->layers[0].data, bf_layer_size(other->layers)}) ||
		   bf_filter_rate(other) <= MAX_RATE_FOR_SUBSET;
}

static BfStatus
intersect_sparse(BfFilter *into, BfFilter *from)
{
	BfFilter *fewer = has_fewer_hashes(into, from) ? into : from;
	BfFilter *other = fewer == into ? from : into;
	const BfLayer *walked = fewer->layers;
	bool is_exact = bf_is_wholly_sparse(other) && !into->is_intersection && !from->is_intersection;
	BfLayer common = {.shape = walked->shape, .is_sparse = true, .hash_count = walked->hash_count};

	if (bf_is_wholly_sparse(other))
		common.shape = bf_larger_shape(common.shape, other->layers[0].shape);
	BF_TRY(bf_allocate_layer(&common, NULL, into->arena));
	common.hash_count = 0;
	match_hashes(walked, other, &common);
	is_exact = is_exact || is_subset(&common, fewer, other) ||
			   (bf_is_wholly_sparse(other) && is_subset(&common, other, fewer));
	while (into->layer_count > 1)
		bf_replace_last_layer(into, NULL);
	bf_replace_last_layer(into, &common);
	bf_reshape_for_settings(into);
	into->is_intersection = !is_exact;
	if (common.hash_count == 0)
		bf_make_empty(into);
	return BF_OK;
}

static BfStatus
intersect_dense(BfFilter *into, BfFilter *from)
{
	BfLayer common = {.shape = into->layers[0].shape};

	if (!have_one_dense_shape(into, from))
		return BF_UNLIKE_SHAPES;
	BF_TRY(bf_allocate_layer(&common, into->layers[0].data, into->arena));
	into->settings.kind->intersect(&common, from->layers);
	into->is_intersection = !is_subset(&common, into, from) && !is_subset(&common, from, into);
	bf_replace_last_layer(into, &common);
	return BF_OK;
}

BfStatus
bf_intersect_with(BfFilter *into, BfFilter *from)
{
	BF_TRY(bf_combine_settings(into, from));
	if (into->layer_count == 0 || from->layer_count == 0)
	{
		bf_make_empty(into);
		return BF_OK;
	}
	if (!bf_can_intersect(into->settings.kind))
		return BF_CANNOT_INTERSECT;
	BF_TRY(bf_is_wholly_sparse(into) || bf_is_wholly_sparse(from) ? intersect_sparse(into, from)
																  : intersect_dense(into, from));
	return bf_fits_a_value(into) ? BF_OK : BF_TOO_LARGE;
}

/* Of the sparse filter's keys, the other passes those that it has, and its rate of the rest. */
static BfStatus
estimate_by_probing(BfFilter *sparse, BfFilter *other, double *in_both)
{
	double rate = bf_is_wholly_sparse(other) ? 0 : bf_filter_rate(other);

	if (rate > MAX_RATE_FOR_ESTIMATE)
		return BF_TOO_FULL_TO_ESTIMATE;

	double passing = (double) match_hashes(sparse->layers, other, NULL);

	*in_both = (passing - rate * bf_filter_cardinality(sparse)) / (1 - rate);
	return BF_OK;
}

/*
 * The OR of two layers is the very layer of their union, so its cardinality is as good as theirs.
 * The AND is not that of their intersection: it also has the bits that different keys set in each.
 */
static BfStatus
estimate_by_union(const BfFilter *a, const BfFilter *b, double *in_either)
{
	const BfKind *kind = a->settings.kind;

	if (!bf_can_estimate_overlap(kind))
		return BF_CANNOT_ESTIMATE_OVERLAP;
	if (!have_one_dense_shape(a, b))
		return BF_UNLIKE_SHAPES;
	bf_host_poll();

	BfLayer either = {.shape = a->layers[0].shape,
					  .measured = true,
					  .load = kind->measure_union(a->layers, b->layers)};

	if (kind->rate(&either) > MAX_RATE_FOR_ESTIMATE)
		return BF_TOO_FULL_TO_ESTIMATE;
	*in_either = kind->cardinality(&either);
	return BF_OK;
}

BfStatus
bf_estimate_overlap(BfFilter *a, BfFilter *b, BfOverlap *overlap)
{
	double in_both = 0;

	if (!bf_is_blank(a) && !bf_is_blank(b))
		BF_TRY(bf_check_alike(a, b));
	if (a->is_intersection || b->is_intersection)
		return BF_IS_INTERSECTION;

	double in_a = bf_filter_cardinality(a);
	double in_b = bf_filter_cardinality(b);

	if (has_fewer_hashes(a, b))
		BF_TRY(estimate_by_probing(a, b, &in_both));
	else if (bf_is_wholly_sparse(b))
		BF_TRY(estimate_by_probing(b, a, &in_both));
	else if (a->layer_count > 0 && b->layer_count > 0)
	{
		double in_either;

		BF_TRY(estimate_by_union(a, b, &in_either));
		in_both = in_a + in_b - in_either;
	}
	overlap->in_both = BF_MAX(BF_MIN(in_both, BF_MIN(in_a, in_b)), 0);
	overlap->in_either = in_a + in_b - overlap->in_both;
	return BF_OK;
}
