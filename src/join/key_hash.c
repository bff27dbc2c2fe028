#include "join/key_hash.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#define HASH_FUNCTION_COST 3
#define CONTAINER_HASH_COST 15

BfKeyHash
bf_key_hash(const BfFilterEnd *end, int key)
{
	BfKeyHash hash = {.width = list_nth_int(end->widths, key), .cost = 1};

	if (hash.width > 0 || !OidIsValid(list_nth_oid(end->functions, key)))
		return hash;

	FmgrInfo *function = palloc(sizeof(FmgrInfo));
	Oid type = getBaseType(exprType(list_nth(end->keys, key)));

	fmgr_info(list_nth_oid(end->functions, key), function);
	hash.call = palloc0(SizeForFunctionCallInfo(1));
	InitFunctionCallInfoData(*hash.call, function, 1, list_nth_oid(end->collations, key), NULL,
							 NULL);
	hash.cost = type == JSONBOID || type_is_array(type) || type_is_rowtype(type)
					? CONTAINER_HASH_COST
					: HASH_FUNCTION_COST;
	return hash;
}
