/* Opening, probing and describing a filter. */
#include <stdlib.h>

#include "library.h"

#include "core/info.h"

_Static_assert(sizeof((bloomfilter_info){0}.key_type) >= sizeof(BfKeyTypeName),
			   "bloomfilter_info holds the name of any key type");

static __attribute__((constructor)) void
start_library(void)
{
	bf_choose_kernels();
}

bloomfilter *
bloomfilter_open(const void *data, size_t size, bloomfilter_error *error)
{
	bloomfilter *filter = calloc(1, sizeof(bloomfilter));

	if (filter != NULL ? bf_load(&filter->loaded, (BfBytes){size > 0 ? data : "", size})
					   : bf_check_status(BF_NO_MEMORY))
		return filter;
	bloomfilter_free(filter);
	bf_c_report(error, "the data");
	return NULL;
}

bloomfilter *
bf_c_open_output(BfOutput *value, bloomfilter_error *error)
{
	if (value->data == NULL)
	{
		bf_c_report(error, "");
		return NULL;
	}

	bloomfilter *filter = bloomfilter_open(value->data, value->size, error);

	free(value->data);
	return filter;
}

bloomfilter *
bf_c_write(const BfFilter *filter, bloomfilter_error *error)
{
	BfOutput value;

	bf_output_filter(filter, &value);
	return bf_c_open_output(&value, error);
}

void
bloomfilter_free(bloomfilter *filter)
{
	if (filter != NULL)
		bf_loaded_release(&filter->loaded);
	free(filter);
}

const uint8_t *
bloomfilter_bytes(const bloomfilter *filter, size_t *size)
{
	*size = filter->loaded.size;
	return filter->loaded.value;
}

int
bloomfilter_contains(const bloomfilter *filter, const bloomfilter_key *key,
					 bloomfilter_error *error)
{
	uint64_t hash;

	if (!bf_c_hash_one(&filter->loaded.filter.settings, key, &hash))
		return bf_c_report_key(error, key);
	return bf_filter_may_contain(&filter->loaded.filter, hash, NULL);
}

int
bloomfilter_contains_int64(const bloomfilter *filter, int64_t key, bloomfilter_error *error)
{
	return bloomfilter_contains(filter, &(bloomfilter_key){BLOOMFILTER_KEY_INTEGER, .integer = key},
								error);
}

int
bloomfilter_contains_text(const bloomfilter *filter, const char *key, size_t size,
						  bloomfilter_error *error)
{
	return bloomfilter_contains(
		filter, &(bloomfilter_key){BLOOMFILTER_KEY_TEXT, .data = key, .size = size}, error);
}

int
bloomfilter_contains_each(const bloomfilter *filter, const bloomfilter_key *keys, size_t count,
						  bool *answers, bloomfilter_error *error)
{
	for (size_t start = 0; start < count; start += BF_BATCH)
	{
		size_t batch = BF_MIN(count - start, BF_BATCH);
		uint64_t hashes[BF_BATCH];

		for (size_t i = 0; i < batch; i++)
		{
			if (!bf_c_hash_one(&filter->loaded.filter.settings, &keys[start + i], &hashes[i]))
				return bf_c_report_key(error, &keys[start + i]);
		}
		bf_filter_probe(&filter->loaded.filter, hashes, batch, answers + start);
	}
	return 0;
}

int
bloomfilter_contains_each_int64(const bloomfilter *filter, const int64_t *keys, size_t count,
								bool *answers, bloomfilter_error *error)
{
	if (bf_hashes_directly(&filter->loaded.filter.settings, BF_KEY_NUMBER))
	{
		bf_filter_probe_int64(&filter->loaded.filter, keys, count, answers);
		return 0;
	}
	for (size_t i = 0; i < count; i++)
	{
		int answer = bloomfilter_contains_int64(filter, keys[i], error);

		if (answer < 0)
			return -1;
		answers[i] = answer;
	}
	return 0;
}

int
bloomfilter_describe(const bloomfilter *filter, bloomfilter_info *info, bloomfilter_error *error)
{
	const BfSettings *settings = &filter->loaded.filter.settings;
	BfFilter own;

	/* Measuring writes to the layers' structs, which other threads may be reading. */
	if (!bf_check_status(bf_filter_borrow(&filter->loaded.filter, NULL, &own)))
		return bf_c_report(error, "");

	BfInfo measured = bf_filter_info(&own);

	*info = (bloomfilter_info){
		.kind = settings->kind->name,
		.on_full = bf_on_full_name(settings->on_full),
		.capacity = settings->capacity,
		.bits = measured.bits,
		.bytes = measured.bytes,
		.layers = own.layer_count,
		.hashes = measured.hashes,
		.target_fpr = settings->fpr,
		.fill = measured.fill,
		.cardinality = measured.cardinality,
		.fpr = measured.fpr,
		.keyed = settings->hash_key.size > 0,
	};
	if (settings->key_type.size > 0)
		bf_name_key_type(settings->key_type.data, info->key_type);
	bf_filter_clear(&own);
	return 0;
}
