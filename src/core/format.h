/* A filter as bytes. docs/format.md is the specification. */
#ifndef BF_CORE_FORMAT_H
#define BF_CORE_FORMAT_H

#include "core/filter.h"

#define BF_MAGIC "BLMF"
#define BF_MAGIC_IN_HEX "424c4d46"
#define BF_MAGIC_SIZE 4
#define BF_FORMAT_VERSION 2 /* the latest; see bf_format_version */
#define BF_VERSION_OFFSET 4

/* Fills bf_written_size(filter) bytes. */
extern void bf_write(const BfFilter *filter, uint8_t *value);

/* Checks all of a value from outside, and opens it as bf_read does. */
extern BfStatus bf_validate(BfBytes value, void *arena, BfFilter *filter);

/*
 * Opens a value that was validated before. Its structure is checked again, so that no probe can
 * leave its bounds, but not its checksum or the order of its hashes. The filter borrows from
 * `value`.
 */
extern BfStatus bf_read(BfBytes value, void *arena, BfFilter *filter);

/* The bytes before the first layer, given the first BF_FIXED_HEADER_SIZE of them. */
extern size_t bf_header_size(const uint8_t *value);

/* Like bf_read, from a prefix that covers the header. The layers are left without data. */
extern BfStatus bf_read_header(BfBytes prefix, size_t value_size, void *arena, BfFilter *filter);

/*
 * A shortcut for a column of sparse values. If `value` has the header that `filter` was read from,
 * but for the number of hashes, this puts that number into both and returns true.
 */
extern bool bf_read_similar_header(BfBytes value, uint8_t *header, BfFilter *filter);

/* Points the layers into a value that starts with the header they were read from. */
static inline void
bf_attach(BfFilter *filter, const uint8_t *value)
{
	for (uint32_t i = 0; i < filter->layer_count; i++)
	{
		filter->layers[i].data = (uint8_t *) value + filter->layers[i].offset;
		filter->layers[i].measured = false;
	}
}

#endif
