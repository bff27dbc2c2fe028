/* Parses and checks the reloptions. */
#include "index/options.h"

#include <math.h>

#include "access/reloptions.h"
#include "utils/lsyscache.h"

#include "core/growth.h"
#include "index/layers.h"
#include "functions/settings.h"

#define DEFAULT_FPR 0.001

/* A lookup asks every partition, so their rates add up: 200 of them give DEFAULT_FPR. */
#define DEFAULT_PARTITION_FPR 5e-6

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

	if (isnan(options.fpr))
		options.fpr =
			get_rel_relispartition(index->rd_index->indrelid) ? DEFAULT_PARTITION_FPR : DEFAULT_FPR;
	Assert(options.fpr > 0 && options.fpr < 1 && options.capacity >= 0);
	return options;
}
