/* Creating a filter, and adding keys to it. */
#include <stdlib.h>

#include "library.h"

#include "binding/mutable.h"

struct bloomfilter_mutable
{
	BfMutable mutable;
};

static int
set_number(BfDraft *draft, BfSetting setting, double number, bloomfilter_error *error)
{
	if (number == 0 || bf_draft_set(draft, setting, (BfArgument){.number = number}))
		return 0;
	return bf_c_report_key(error, &(bloomfilter_key){BLOOMFILTER_KEY_FLOAT, .real = number});
}

static int
set_name(BfDraft *draft, BfSetting setting, const char *name, bloomfilter_error *error)
{
	if (name == NULL || bf_draft_set(draft, setting, (BfArgument){.bytes = bf_c_string(name)}))
		return 0;
	return bf_c_report(error, name);
}

static int
set_hash_key(BfDraft *draft, BfBytes hash_key, bloomfilter_error *error)
{
	if (hash_key.data == NULL ||
		bf_draft_set(draft, BF_SET_HASH_KEY, (BfArgument){.bytes = hash_key}))
		return 0;
	return bf_c_report(error, "the hash key");
}

bloomfilter *
bloomfilter_create(const bloomfilter_settings *settings, bloomfilter_error *error)
{
	bloomfilter_settings given = settings != NULL ? *settings : (bloomfilter_settings){0};
	BfDraft draft;

	bf_draft_init(&draft);
	if (set_number(&draft, BF_SET_CAPACITY, given.capacity, error) < 0 ||
		set_number(&draft, BF_SET_FPR, given.fpr, error) < 0 ||
		set_name(&draft, BF_SET_KIND, given.kind, error) < 0 ||
		set_name(&draft, BF_SET_ON_FULL, given.on_full, error) < 0 ||
		set_name(&draft, BF_SET_KEY_TYPE, given.key_type, error) < 0 ||
		set_hash_key(&draft, (BfBytes){given.hash_key, given.hash_key_size}, error) < 0 ||
		set_number(&draft, BF_SET_BITS, given.bits, error) < 0 ||
		set_number(&draft, BF_SET_HASHES, given.hashes, error) < 0)
		return NULL;

	/* A draft without keys owns no memory. */
	if (bf_draft_start(&draft))
		return bf_c_write(&draft.builder.filter, error);
	bf_c_report(error, "");
	return NULL;
}

bloomfilter_mutable *
bloomfilter_mutable_from(const bloomfilter *filter, bloomfilter_error *error)
{
	bloomfilter_mutable *result = malloc(sizeof(bloomfilter_mutable));

	if (result != NULL ? bf_mutable_start(&result->mutable, &filter->loaded.filter)
					   : bf_check_status(BF_NO_MEMORY))
		return result;
	bloomfilter_mutable_free(result);
	bf_c_report(error, "");
	return NULL;
}

void
bloomfilter_mutable_free(bloomfilter_mutable *filter)
{
	if (filter != NULL)
		bf_mutable_release(&filter->mutable);
	free(filter);
}

static int
add_batch(BfMutable *mutable, BfEncoder *encoder, const bloomfilter_key *keys, size_t count,
		  bloomfilter_error *error)
{
	uint64_t hashes[BF_BATCH];

	for (size_t i = 0; i < count; i++)
	{
		if (!bf_c_hash_key(encoder, bf_mutable_settings(mutable), &keys[i], &hashes[i]))
			return bf_c_report_key(error, &keys[i]);
		bf_draft_meet_key(&mutable->draft, encoder);
	}
	return bf_mutable_add(mutable, hashes, count) ? 0 : bf_c_report(error, "");
}

int
bloomfilter_mutable_add(bloomfilter_mutable *filter, const bloomfilter_key *keys, size_t count,
						bloomfilter_error *error)
{
	BfEncoder encoder;
	int result = 0;

	bf_encoder_init(&encoder);
	for (size_t start = 0; result == 0 && start < count; start += BF_BATCH)
		result = add_batch(&filter->mutable, &encoder, keys + start,
						   BF_MIN(count - start, BF_BATCH), error);
	bf_encoder_release(&encoder);
	return result;
}

int
bloomfilter_mutable_contains(const bloomfilter_mutable *filter, const bloomfilter_key *key,
							 bloomfilter_error *error)
{
	uint64_t hash;

	if (!bf_c_hash_one(bf_mutable_settings(&filter->mutable), key, &hash))
		return bf_c_report_key(error, key);
	return bf_mutable_may_contain(&filter->mutable, hash);
}

bloomfilter *
bloomfilter_mutable_freeze(bloomfilter_mutable *filter, bloomfilter_error *error)
{
	if (bf_mutable_finish(&filter->mutable))
		return bf_c_write(&filter->mutable.draft.result, error);
	bf_c_report(error, "");
	return NULL;
}
