/* bf_shard, which tells which of several filters a key belongs to. */
#include "type/compat.h"

#include "catalog/pg_type.h"

#include "type/hasher.h"

/* Hashes keys as a filter without a hash key would, whose key type came from the first of them. */
typedef struct ShardHasher
{
	BfSettings settings;
	BfHasher hasher;
} ShardHasher;

PG_FUNCTION_INFO_V1(bf_shard);
Datum
bf_shard(PG_FUNCTION_ARGS)
{
	ShardHasher *state = fcinfo->flinfo->fn_extra;
	ShardHasher for_this_key;
	Datum key = PG_GETARG_DATUM(0);
	int32 shards = PG_GETARG_INT32(1);

	if (shards < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("n must be at least 1, not %d", shards),
				errhint("Give the number of shards."));
	if (state == NULL)
	{
		BfSqlType type = bf_argument_type(fcinfo, 0);

		/* Anonymous rows can differ in their fields from one call to the next. */
		bool varies = type.oid == RECORDOID || type.oid == RECORDARRAYOID;

		state = varies ? &for_this_key
					   : MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, sizeof(ShardHasher));
		state->settings = (BfSettings){.key_type = bf_key_type_of(type, &key)};
		state->hasher = bf_hasher(&state->settings, type);
		if (!varies)
		{
			bf_keep_settings(&state->settings, fcinfo->flinfo->fn_mcxt);
			fcinfo->flinfo->fn_extra = state;
		}
	}
	PG_RETURN_INT32((int32) bf_shard_of(bf_hash_key(&state->hasher, key), shards));
}
