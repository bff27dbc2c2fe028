/*
 * A filter as Parquet stores one: a BloomFilterHeader in Thrift's compact protocol, then a bitset.
 */
#ifndef BF_CORE_PARQUET_H
#define BF_CORE_PARQUET_H

#include "core/filter.h"

#define BF_MAX_PARQUET_HEADER_SIZE 19

/* Why Parquet cannot hold a filter, or why bytes are not a Parquet filter. */
typedef enum BfParquetFault
{
	BF_PARQUET_OK,
	BF_PARQUET_OTHER_KIND,
	BF_PARQUET_KEYED,
	BF_PARQUET_NOT_ONE_LAYER,
	BF_PARQUET_SEVERAL_BLOCKS,
	BF_PARQUET_OTHER_KEY_TYPE,
	BF_PARQUET_BAD_HEADER,
	BF_PARQUET_BAD_LENGTH,
} BfParquetFault;

/* Would a Parquet reader find every key in the filter's first layer? */
extern BfParquetFault bf_parquet_check(const BfFilter *filter);

/* Writes the header that goes before a layer's bytes, and returns its size. */
extern size_t bf_parquet_write_header(const BfLayer *layer, uint8_t *header);

/*
 * Opens a header and its bitset as a layer that borrows from `value`. Further bytes may follow,
 * because older files do not record a filter's length. After BF_PARQUET_OK or
 * BF_PARQUET_BAD_LENGTH,
 * `*expected_size` is the size that the header implies.
 */
extern BfParquetFault bf_parquet_read(BfBytes value, BfLayer *layer, size_t *expected_size);

/*
 * In SQL, -0 equals 0, and we hash both as 0. Parquet hashes each by its own bits. So an import
 * adds 0 if the filter passes -0, and an export adds -0 if it passes 0. The filter has one dense
 * layer.
 */
extern BfStatus bf_parquet_match_zeros(BfFilter *filter, bool exporting);

#endif
