#include "core/info.h"

#include <math.h>

#include "core/format.h"
#include "core/sizing.h"

static double
expected_set_bits(const BfKind *kind, const BfLayer *sparse)
{
	/* A cell has the bits that it takes to count to max_count. */
	double cell_bits = 32 - __builtin_clz(BF_MAX(kind->max_count, 1));
	uint64_t marks = (uint64_t) bf_sparse_distinct(kind, sparse) * sparse->shape.hashes;

	return sparse->shape.bits * (1 - bf_power(1 - cell_bits / sparse->shape.bits, marks));
}

BfInfo
bf_filter_info(BfFilter *filter)
{
	const BfSettings *settings = &filter->settings;
	BfShape first = {0};
	uint64_t bits = 0;
	double set_bits = 0;
	double keys = round(bf_filter_cardinality(filter));

	for (uint32_t i = 0; i < filter->layer_count; i++)
	{
		bits += filter->layers[i].shape.bits;
		set_bits += filter->layers[i].is_sparse
						? expected_set_bits(settings->kind, &filter->layers[i])
						: (double) bf_measured_layer(filter, i)->load.set_bits;
	}
	if (filter->layer_count > 0)
		first = filter->layers[0].shape;
	else if ((settings->capacity > 0 || settings->shape.bits > 0) &&
			 bf_plan_first_layer(settings, &first) == BF_OK)
		bits = first.bits;

	return (BfInfo){
		.bits = bits,
		.hashes = bits > 0 ? first.hashes : 0,
		.bytes = bf_written_size(filter),
		.fill = bits > 0 ? set_bits / (double) bits : 0,
		.cardinality = filter->is_intersection ? NAN : keys,
		.cardinality_bound = keys,
		.fpr = bf_filter_rate(filter),
	};
}
