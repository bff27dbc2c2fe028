/* bf_shared_add and bf_shared_contains, and their forms for arrays. */
#include "shared/add.h"

#include "miscadmin.h"

#include "keys/key_array.h"
#include "shared/probe.h"

/* What a function of one key keeps between its calls. */
typedef struct CallSite
{
	BfSqlType key_type;
	BfLockLease lease;
} CallSite;

static CallSite *
call_site(FunctionCallInfo fcinfo)
{
	if (fcinfo->flinfo->fn_extra == NULL)
	{
		CallSite *site = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(CallSite));

		site->key_type = bf_argument_type(fcinfo, 1);
		fcinfo->flinfo->fn_extra = site;
	}
	return fcinfo->flinfo->fn_extra;
}

static BfKeyArray
keys_argument(FunctionCallInfo fcinfo, ArrayType **answers)
{
	ArrayType *array = (ArrayType *) bf_detoast(PG_GETARG_DATUM(1));
	BfKeyArray keys = bf_key_array(array, PG_GET_COLLATION());

	*answers = bf_new_answers(array, keys.left);
	return keys;
}

static size_t
hash_next_keys(BfKeyArray *keys, const BfHasher *hasher, uint64_t *hashes)
{
	size_t count = bf_stage_next_keys(keys, hasher, hashes);

	if (bf_stages_integers(hasher))
		bf_kernels->hash_int64((const int64_t *) hashes, count, hashes);
	return count;
}

PG_FUNCTION_INFO_V1(bf_shared_contains);
Datum
bf_shared_contains(PG_FUNCTION_ARGS)
{
	CallSite *site = call_site(fcinfo);
	BfSharedFilter *filter = bf_open_shared(fcinfo, ACL_SELECT, &site->lease);
	bool passes = false;

	if (filter->header.settings.key_type.size > 0)
	{
		BfHasher hasher = bf_hasher(&filter->header.settings, site->key_type);
		uint64_t hash = bf_hash_key(&hasher, PG_GETARG_DATUM(1));

		bf_probe_shared(filter, &hash, 1, &passes);
	}
	bf_close_shared(filter);
	PG_RETURN_BOOL(passes);
}

PG_FUNCTION_INFO_V1(bf_shared_contains_each);
Datum
bf_shared_contains_each(PG_FUNCTION_ARGS)
{
	ArrayType *answers;
	BfKeyArray keys = keys_argument(fcinfo, &answers);
	BfSharedFilter *filter = bf_open_shared(fcinfo, ACL_SELECT, NULL);

	if (filter->header.settings.key_type.size > 0)
	{
		BfHasher hasher = bf_hasher(&filter->header.settings, keys.element_type);
		bool *passes = (bool *) ARR_DATA_PTR(answers);

		while (keys.left > 0)
		{
			uint64_t hashes[BF_BATCH];
			size_t count = hash_next_keys(&keys, &hasher, hashes);

			bf_probe_shared(filter, hashes, count, passes);
			passes += count;
		}
	}
	bf_close_shared(filter);
	PG_RETURN_ARRAYTYPE_P(answers);
}

/* The filter's settings, with the key type that this key would give it if it has none yet. */
static BfSettings
settings_for_key(const BfSharedFilter *filter, BfSqlType type, Datum key)
{
	BfSettings settings = filter->header.settings;

	if (settings.key_type.size == 0)
		settings.key_type = bf_key_type_of(type, &key);
	return settings;
}

/*
 * An add cannot be taken back, so the key type is stored only once all keys have hashed. False if
 * another backend has stored a different one meanwhile, and the keys must be hashed again.
 */
static bool
agree_on_key_type(BfSharedFilter *filter, BfBytes key_type)
{
	if (filter->header.settings.key_type.size > 0)
		return true;
	bf_set_key_type(&filter->header, &filter->rows, key_type);
	return bf_same_bytes(filter->header.settings.key_type, key_type);
}

PG_FUNCTION_INFO_V1(bf_shared_add);
Datum
bf_shared_add(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("bf_shared_add()");
	PreventCommandIfParallelMode("bf_shared_add()");

	CallSite *site = call_site(fcinfo);
	BfSharedFilter *filter = bf_open_shared(fcinfo, ACL_INSERT, &site->lease);
	BfSettings settings;
	uint64_t hash;
	bool is_new;

	do
	{
		settings = settings_for_key(filter, site->key_type, PG_GETARG_DATUM(1));

		BfHasher hasher = bf_hasher(&settings, site->key_type);

		hash = bf_hash_key(&hasher, PG_GETARG_DATUM(1));
	} while (!agree_on_key_type(filter, settings.key_type));
	bf_add_shared(filter, &hash, 1, &is_new);
	bf_close_shared(filter);
	PG_RETURN_BOOL(is_new);
}

/* All keys are hashed before any is added, so that a bad one does not cost the others' answers. */
static uint64_t *
hash_all_keys(BfSharedFilter *filter, const BfKeyArray *keys)
{
	uint64_t *hashes = palloc_extended(keys->left * sizeof(uint64_t), MCXT_ALLOC_HUGE);
	BfSettings settings;

	do
	{
		settings = settings_for_key(filter, keys->element_type, bf_peek_key(keys));

		BfHasher hasher = bf_hasher(&settings, keys->element_type);
		BfKeyArray rest = *keys;

		for (uint64_t *next = hashes; rest.left > 0;)
			next += hash_next_keys(&rest, &hasher, next);
	} while (!agree_on_key_type(filter, settings.key_type));
	return hashes;
}

PG_FUNCTION_INFO_V1(bf_shared_add_each);
Datum
bf_shared_add_each(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("bf_shared_add_each()");
	PreventCommandIfParallelMode("bf_shared_add_each()");

	ArrayType *answers;
	BfKeyArray keys = keys_argument(fcinfo, &answers);
	BfSharedFilter *filter = bf_open_shared(fcinfo, ACL_INSERT, NULL);
	size_t count = keys.left;

	if (count > 0)
	{
		uint64_t *hashes = hash_all_keys(filter, &keys);
		bool *is_new = (bool *) ARR_DATA_PTR(answers);

		for (size_t done = 0; done < count; done += BF_BATCH)
			bf_add_shared(filter, hashes + done, Min(count - done, BF_BATCH), is_new + done);
		pfree(hashes);
	}
	bf_close_shared(filter);
	PG_RETURN_ARRAYTYPE_P(answers);
}
