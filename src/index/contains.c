/* bf_index_contains. */
#include "index/open.h"

#include "access/genam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "index/checks.h"
#include "index/hashes.h"
#include "keys/key_encoding.h"

/*
 * This is kept in fn_extra. In PL/pgSQL the next call can belong to a later statement, with another
 * snapshot, so nothing that was read from the index's pages is cached.
 */
typedef struct ContainsCache
{
	MemoryContext context; /* of all that the fields below point to */
	bool is_ready;
	BfOpenIndex open;
	BfHasher hasher; /* unless the index has an enum column */
} ContainsCache;

static ContainsCache *
get_cache(FunctionCallInfo fcinfo, BfIndexReference reference)
{
	ContainsCache *cache = fcinfo->flinfo->fn_extra;

	if (cache == NULL)
	{
		cache = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(ContainsCache));
		cache->context = AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "bloomfilter index",
											   ALLOCSET_DEFAULT_SIZES);
		fcinfo->flinfo->fn_extra = cache;
	}
	if (cache->is_ready && bf_open_index_is_current(&cache->open, reference))
		return cache;

	cache->is_ready = false;
	MemoryContextReset(cache->context);

	MemoryContext caller = MemoryContextSwitchTo(cache->context);

	cache->open = bf_open_index(reference, BF_OPEN_TO_PROBE);
	if (!cache->open.has_enums)
		cache->hasher = bf_hasher(&cache->open.key->settings, bf_argument_type(fcinfo, 1));
	cache->is_ready = true;
	MemoryContextSwitchTo(caller);
	return cache;
}

/* A value of the enum type stands for itself, and a string for the value with that label. */
static Datum
enum_value(Oid enum_type, Oid given_type, Datum given)
{
	Oid output;
	bool is_varlena;

	if (getBaseType(given_type) == enum_type)
		return given;
	if (bf_try_sql_type(given_type, InvalidOid).code != BF_KEY_TEXT)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("a key of type %s does not match the index column of type %s",
					   format_type_be(given_type), format_type_be(enum_type)),
				errhint("Give a value of the enum, or its label."));
	getTypeOutputInfo(given_type, &output, &is_varlena);
	return DirectFunctionCall2(enum_in, CStringGetDatum(OidOutputFunctionCall(output, given)),
							   ObjectIdGetDatum(enum_type));
}

/* Enums are no key type of a value, so they are first replaced by the integers that are indexed. */
static uint64
hash_key_with_enums(const BfOpenIndex *open, Oid type, Datum key)
{
	const BfSettings *settings = &open->key->settings;

	if (open->key->columns == NULL)
		return bf_hash_key(&open->key->hasher, enum_value(open->enums[0], type, key));
	if (!type_is_rowtype(type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("a key of type %s does not match an index of several columns",
					   format_type_be(type)),
				errhint("Give the key as a row, such as (7, 'open')."));

	BfRow row = bf_deform_row(key);
	TupleDesc columns = CreateTupleDescCopy(row.columns);
	int column = 0;

	ReleaseTupleDesc(row.columns);
	row.columns = columns;
	for (int i = 0; i < columns->natts && column < open->key->columns->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(columns, i);

		if (field->attisdropped || !OidIsValid(open->enums[column++]))
			continue;
		if (!row.nulls[i])
			row.values[i] = enum_value(open->enums[column - 1], field->atttypid, row.values[i]);
		field->atttypid = INT4OID;
	}
	return bf_hash_encoded(settings, bf_encode_row(settings->key_type.data, &row));
}

static bool
leaf_may_contain(Oid leaf_id, uint64 hash)
{
	Relation leaf = index_open(leaf_id, NoLock);
	BfIndexMeta meta;

	bf_check_index_age(leaf);
	bf_read_meta(leaf, &meta);

	bool passes = bf_index_may_contain(leaf, &meta, hash);

	pgstat_count_index_scan(leaf);
	index_close(leaf, NoLock);
	return passes;
}

static Datum
probe_index(FunctionCallInfo fcinfo, BfIndexReference reference)
{
	ContainsCache *cache = get_cache(fcinfo, reference);
	Datum key = PG_GETARG_DATUM(1);
	uint64 hash =
		cache->open.has_enums
			? hash_key_with_enums(&cache->open, get_fn_expr_argtype(fcinfo->flinfo, 1), key)
			: bf_hash_key(&cache->hasher, key);
	ListCell *cell;

	foreach(cell, cache->open.leaves)
	{
		CHECK_FOR_INTERRUPTS();
		if (leaf_may_contain(lfirst_oid(cell), hash))
			PG_RETURN_BOOL(true);
	}
	PG_RETURN_BOOL(false);
}

BF_INDEX_FUNCTION(bf_index_contains, probe_index);
