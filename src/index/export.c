/* bf_index_export. */
#include "index/open.h"

#include <math.h>

#include "access/genam.h"
#include "pgstat.h"
#include "utils/lsyscache.h"

#include "common/errors.h"
#include "core/format.h"
#include "core/unite.h"
#include "index/layers.h"

static void
check_fits_a_value(BfStatus status, Oid index_id, BfFilter *filter)
{
	if (status == BF_TOO_LARGE || status == BF_TOO_MANY_LAYERS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("index \"%s\" does not fit one bloomfilter value", get_rel_name(index_id)),
				errdetail("A value has up to %zu MiB and %d layers.", BF_MAX_BYTES >> 20,
						  BF_MAX_LAYERS),
				errhint("Export the index of each partition, or REINDEX with a higher fpr."));
	bf_check(status, filter);
}

static BfFilter
copy_leaf(Oid leaf_id, BfBytes key_type)
{
	Relation leaf = index_open(leaf_id, NoLock);
	BfIndexMeta meta;

	bf_read_meta(leaf, &meta);

	BfSettings settings = bf_index_settings(&meta);

	settings.key_type = key_type;

	BfFilter filter = bf_empty_filter(&settings, CurrentMemoryContext);
	BfFilter outline = filter;

	/* The shapes alone tell whether the layers fit, before any is read. */
	for (int i = 0; i < meta.layer_count; i++)
		check_fits_a_value(
			bf_append_borrowed_layer(&outline,
									 &(BfLayer){.shape = bf_paged_layer_shape(&meta.layers[i])}),
			leaf_id, &outline);

	/* A layer that has reserved no weight is empty. */
	for (int i = 0; i < meta.layer_count; i++)
	{
		if (meta.layers[i].weight_reserved > 0)
			bf_copy_index_layer(leaf, &meta.layers[i], &filter);
	}
	pgstat_count_index_scan(leaf);
	index_close(leaf, NoLock);
	return filter;
}

static Datum
export_index(FunctionCallInfo fcinfo, BfIndexReference reference)
{
	BfOpenIndex open = bf_open_index(reference, BF_OPEN_TO_PROBE);
	BfFilter all = bf_empty_filter(&bf_default_settings, CurrentMemoryContext);
	ListCell *cell;

	if (open.has_enums)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("index \"%s\" has an enum column, and cannot be exported",
					   get_rel_name(open.oid)),
				errdetail("It holds the OIDs of the values, which mean nothing elsewhere."),
				errhint("Build a filter of the labels, as in bf_agg(key::text)."));
	all.settings.key_type = open.key->settings.key_type;
	foreach(cell, open.leaves)
	{
		BfFilter leaf = copy_leaf(lfirst_oid(cell), all.settings.key_type);

		if (all.layer_count == 0)
		{
			all = leaf;
			continue;
		}
		check_fits_a_value(bf_unite(&all, &leaf), open.oid, &all);
		bf_check(bf_own_all_layers(&all), &all);
		bf_filter_clear(&leaf);
	}

	/* The rates of partitions add up, and a value must not claim a better one than it has. */
	all.settings.fpr = fmax(all.settings.fpr, fmin(bf_filter_rate(&all), nextafter(1, 0)));
	return bf_filter_to_datum(&all);
}

BF_INDEX_FUNCTION(bf_index_export, export_index);
