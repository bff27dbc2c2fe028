#include "core/key_type.h"

static size_t
size_within_depth(const uint8_t *type, size_t limit, int depth)
{
	if (limit == 0 || type[0] == BF_KEY_NONE || type[0] > BF_KEY_ROW)
		return 0;
	if (type[0] < BF_KEY_ARRAY)
		return 1;
	if (limit < 2 || depth == 0)
		return 0;

	size_t size = type[0] == BF_KEY_ROW ? 2 : 1;
	int members = type[0] == BF_KEY_ROW ? type[1] : 1;

	for (int i = 0; i < members; i++)
	{
		size_t member_size = size_within_depth(type + size, limit - size, depth - 1);

		if (member_size == 0)
			return 0;
		size += member_size;
	}
	return size;
}

size_t
bf_key_type_size(const uint8_t *type, size_t limit)
{
	return size_within_depth(type, limit, BF_MAX_KEY_DEPTH);
}
