/* Parses and checks the reloptions. */
#include "index/options.h"

#include <math.h>

#include "access/reloptions.h"
#include "utils/lsyscache.h"

#include "core/growth.h"
#include "functions/settings.h"
#include "index/layers.h"
#include "index/opclass.h"

#define DEFAULT_FPR 0.001

/* A lookup asks every partition, so their rates add up: 200 of them give DEFAULT_FPR. */
#define DEFAULT_PARTITION_FPR 5e-6

/* A lookup reads this fraction of the table in vain: 7 pages a gigabyte. It costs 3 bytes a key. */
#define DEFAULT_RANGE_FPR 5e-5

/* For the operator classes that only a range index can have. */
#define DEFAULT_PAGES_PER_RANGE 16

#define MAX_PAGES_PER_RANGE 1024

/*
 * `index` is NULL while the options are parsed. Its operator classes are not known then, so ALTER
 * INDEX can set a capacity that only the next rebuild refuses.
 */
static void
check_range_options(const BfIndexOptions *options, Relation index)
{
	if (options->capacity > 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a bloomfilter range index takes no capacity"),
				index == NULL ? 0
							  : errdetail("\"%s\" is a range index, and has a capacity.",
										  RelationGetRelationName(index)),
				errhint("Leave capacity out, or remove it with ALTER INDEX ... RESET (capacity). "
						"The filter of each range sizes itself."));
}

static void
check_options(const BfIndexOptions *options)
{
	BfIndexMeta meta;
	BfShape shape;
	double fpr = isnan(options->fpr) ? DEFAULT_FPR : options->fpr;

	bf_fpr_argument(fpr);
	if (isnan(options->capacity))
		return;
	bf_require(options->capacity >= 1, "capacity", options->capacity, "at least 1",
			   "Give the number of distinct keys that you expect, or leave it out to size the "
			   "index from the table.");
	if (options->pages_per_range > 0)
		check_range_options(options, NULL);
	bf_init_meta(&meta, fpr, (uint64) fmin(ceil(options->capacity), BF_MAX_CAPACITY));

	BfSettings settings = bf_index_settings(&meta);

	if (bf_plan_first_layer(&settings, &shape) != BF_OK)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("capacity %g at fpr %g needs a layer above the limit of %zu MiB",
					   options->capacity, fpr, BF_MAX_BYTES >> 20),
				errhint("Give a smaller capacity, since the index grows by further layers, or "
						"partition the table."));
}

/*
 * The options are declared without bounds, so that check_options can give the same errors as the
 * SQL functions do. reloptions.c refuses NaN as input, so a default of NaN marks an omitted option.
 */
bytea *
bf_parse_index_options(Datum options, bool validate)
{
	local_relopts known;

	init_local_reloptions(&known, sizeof(BfIndexOptions));
	add_local_real_reloption(&known, "fpr", "share of absent keys that may pass", NAN, -INFINITY,
							 INFINITY, offsetof(BfIndexOptions, fpr));
	add_local_real_reloption(&known, "capacity", "distinct keys expected", NAN, -INFINITY, INFINITY,
							 offsetof(BfIndexOptions, capacity));
	add_local_int_reloption(&known, "pages_per_range", "heap pages that share a filter", 0, 1,
							MAX_PAGES_PER_RANGE, offsetof(BfIndexOptions, pages_per_range));

	BfIndexOptions *parsed = build_local_reloptions(&known, options, validate);

	if (validate)
		check_options(parsed);
	parsed->capacity = isnan(parsed->capacity) ? 0 : ceil(parsed->capacity);
	return (bytea *) parsed;
}

BfIndexOptions
bf_index_options(Relation index)
{
	BfIndexOptions options = index->rd_options != NULL ? *(BfIndexOptions *) index->rd_options
													   : (BfIndexOptions){.fpr = NAN};

	for (int column = 0; column < IndexRelationGetNumberOfKeyAttributes(index); column++)
	{
		if (options.pages_per_range == 0 && bf_column_has_elements(index, column))
			options.pages_per_range = DEFAULT_PAGES_PER_RANGE;
	}
	if (options.pages_per_range > 0)
	{
		check_range_options(&options, index);
		if (isnan(options.fpr))
			options.fpr = DEFAULT_RANGE_FPR;
	}
	if (isnan(options.fpr))
		options.fpr =
			get_rel_relispartition(index->rd_index->indrelid) ? DEFAULT_PARTITION_FPR : DEFAULT_FPR;
	Assert(options.fpr > 0 && options.fpr < 1 && options.capacity >= 0);
	return options;
}
