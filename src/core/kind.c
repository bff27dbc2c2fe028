#include "core/kind.h"

#include "core/memory.h"

BfStatus
bf_allocate_layer(BfLayer *layer, const uint8_t *contents, void *arena)
{
	size_t size = bf_layer_size(layer);
	size_t copied = contents != NULL ? size : 0;
	uint8_t *data = bf_alloc_table(arena, size + BF_LAYER_SLACK, &layer->allocation);

	if (data == NULL)
		return BF_NO_MEMORY;
	bf_copy(data, contents, copied);
	bf_zero(data + copied, size + BF_LAYER_SLACK - copied);
	layer->data = data;
	return BF_OK;
}

BfStatus
bf_new_layer(BfShape shape, void *arena, BfLayer *layer)
{
	*layer = (BfLayer){.shape = shape, .measured = true};
	return bf_allocate_layer(layer, NULL, arena);
}

void
bf_free_layer(const BfLayer *layer)
{
	bf_release(layer->allocation);
	bf_release(layer->index);
}

uint32_t
bf_least_size(const BfDemand *demand, bool (*holds)(const BfDemand *, uint32_t), uint32_t most)
{
	uint32_t too_few = 0;
	uint32_t enough = 1;

	while (!holds(demand, enough))
	{
		if (enough == most)
			return 0;
		too_few = enough;
		enough = enough > most / 2 ? most : 2 * enough;
	}
	while (enough - too_few > 1)
	{
		uint32_t middle = too_few + (enough - too_few) / 2;

		if (holds(demand, middle))
			enough = middle;
		else
			too_few = middle;
	}
	return enough;
}
