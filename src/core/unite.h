/*
 * Union. Dense layers of one shape are ORed while the rate allows, and otherwise stand side by
 * side. The hashes of a sparse layer are added as keys are, so they unite with a layer of any
 * shape.
 */
#ifndef BF_CORE_UNITE_H
#define BF_CORE_UNITE_H

#include "core/builder.h"

/*
 * Makes `into` hold the keys of `from` too, whatever rate results, under the stricter settings of
 * the two. Those of an empty filter count, unless it is blank. `into` may then borrow the layers
 * and settings of `from`. After a BF_UNLIKE status it is unchanged.
 */
extern BfStatus bf_unite(BfFilter *into, BfFilter *from);

/* In place of a max_fpr: the rate may reach twice the fpr, or anything under "saturate". */
#define BF_DEFAULT_MAX_FPR 0

/* What decides the rate that a union may reach. */
typedef struct BfUnionLimit
{
	double max_fpr;
	uint64_t filled_inputs; /* how many inputs had keys */
	bool has_dense_input;
	double loosest_default; /* the highest default max_fpr among the inputs with keys */
} BfUnionLimit;

/* A union of any number of filters, as bf_union and bf_union_agg make it. */
typedef struct BfUnion
{
	BfBuilder builder; /* bf_builder_clear frees the union */
	BfUnionLimit limit;
} BfUnion;

extern void bf_union_start(BfUnion *all, double max_fpr, void *arena, BfQuota quota);

/* As bf_unite. The union borrows the input's layers until bf_own_all_layers is called for it. */
extern BfStatus bf_union_add(BfUnion *all, BfFilter *input);

/* Merges another union's filter. Give its waiting hashes to bf_builder_merge_hashes next. */
extern BfStatus bf_union_merge(BfUnion *all, BfFilter *part, BfUnionLimit part_limit);

/* As bf_builder_finish. Gives BF_OVER_MAX_FPR if the result's rate is above bf_union_max_fpr. */
extern BfStatus bf_union_finish(BfUnion *all, void *arena, BfFilter *result);

extern double bf_union_max_fpr(const BfUnion *all);

/* Was an input with keys built under looser settings than the union has? */
extern bool bf_union_has_looser_input(const BfUnion *all);

/* A BF_UNLIKE status, unless the two have the same kind, key type and hash key, or may yet have. */
extern BfStatus bf_check_alike(const BfFilter *left, const BfFilter *right);

/*
 * Gives `into` settings that keep what was asked of either filter: the stricter rate and on_full,
 * and the larger capacity. Were they the looser ones, a chain of unions could loosen a filter step
 * by step. The order of the two does not matter.
 */
extern BfStatus bf_combine_settings(BfFilter *into, const BfFilter *from);

/* A filter that is wholly sparse can still take the shape that its new settings ask for. */
extern void bf_reshape_for_settings(BfFilter *filter);

#endif
