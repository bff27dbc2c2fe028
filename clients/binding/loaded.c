#include "binding/loaded.h"

#include "binding/exported.h"
#include "binding/failure.h"
#include "core/format.h"
#include "core/memory.h"

/* The first layer starts on a cache line, so that no block of it spans two. */
bool
bf_loaded_reserve(BfLoaded *loaded, const uint8_t *start, size_t size)
{
	*loaded = (BfLoaded){0};
	if (size > BF_MAX_BYTES)
		return bf_check_value(BF_TOO_LARGE, (BfBytes){start, size});

	size_t padding = size < BF_FIXED_HEADER_SIZE ? 0 : -bf_header_size(start) % BF_CACHE_LINE;
	uint8_t *table = bf_alloc_table(NULL, padding + size, &loaded->allocation);

	if (table == NULL)
		return bf_check_status(BF_NO_MEMORY);
	loaded->value = table + padding;
	loaded->size = size;
	return true;
}

bool
bf_loaded_open(BfLoaded *loaded)
{
	BfBytes value = {loaded->value, loaded->size};

	return bf_check_value(bf_validate(value, NULL, &loaded->filter), value) &&
		   bf_check_status(bf_prepare_for_probes(&loaded->filter));
}

static bool
load_binary(BfLoaded *loaded, BfBytes value)
{
	if (!bf_loaded_reserve(loaded, value.data, value.size))
		return false;
	memcpy(loaded->value, value.data, value.size);
	return bf_loaded_open(loaded);
}

bool
bf_loaded_open_validated(BfLoaded *loaded, const uint8_t *start)
{
	BfBytes value = {loaded->value, loaded->size};
	BfLoaded misaligned = *loaded;

	if (bf_header_size(value.data) == bf_header_size(start))
		return bf_check_value(bf_read(value, NULL, &loaded->filter), value) &&
			   bf_check_status(bf_prepare_for_probes(&loaded->filter));

	/* The room was aligned for a header of another size. */
	bool succeeded = load_binary(loaded, value);

	bf_loaded_release(&misaligned);
	return succeeded;
}

static bool
load_text(BfLoaded *loaded, BfBytes text)
{
	uint8_t *value = bf_host_alloc(NULL, text.size / 2 + 1);
	size_t size;

	if (value == NULL)
		return bf_check_status(BF_NO_MEMORY);

	bool succeeded =
		bf_decode_hex(text, value, &size) && load_binary(loaded, (BfBytes){value, size});

	bf_host_free(value);
	return succeeded;
}

bool
bf_load(BfLoaded *loaded, BfBytes data)
{
	*loaded = (BfLoaded){0};
	return bf_is_binary(data) ? load_binary(loaded, data) : load_text(loaded, data);
}

void
bf_loaded_release(BfLoaded *loaded)
{
	bf_filter_clear(&loaded->filter);
	bf_release(loaded->allocation);
}
