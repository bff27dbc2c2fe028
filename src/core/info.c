#include "core/info.h"

#include <math.h>

#include "core/format.h"
#include "core/sizing.h"

BfInfo
bf_filter_info(BfFilter *filter)
{
	const BfSettings *settings = &filter->settings;
	BfShape first = {0};
	uint64_t bits = 0, set_bits = 0;

	for (uint32_t i = 0; i < filter->layer_count; i++)
	{
		bits += filter->layers[i].shape.bits;
		set_bits += bf_measured_layer(filter, i)->load.set_bits;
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
		.fill = bits > 0 ? (double) set_bits / (double) bits : 0,
		.cardinality = round(bf_filter_cardinality(filter)),
		.fpr = bf_filter_rate(filter),
	};
}
