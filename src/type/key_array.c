#include "type/key_array.h"

#include "access/tupmacs.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

/* An array stores only its elements that are not NULL, so the walk never needs the null bitmap. */
static int
count_keys(ArrayType *array)
{
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	int keys = 0;

	if (!ARR_HASNULL(array))
		return count;
	for (int i = 0; i < count; i++)
		keys += !att_isnull(i, ARR_NULLBITMAP(array));
	return keys;
}

BfKeyArray
bf_key_array(ArrayType *array, Oid collation)
{
	BfKeyArray keys = {
		.element_type = bf_sql_type(ARR_ELEMTYPE(array), collation),
		.left = count_keys(array),
		.next = ARR_DATA_PTR(array),
	};

	get_typlenbyvalalign(ARR_ELEMTYPE(array), &keys.length, &keys.by_value, &keys.alignment);
	return keys;
}

Datum
bf_peek_key(const BfKeyArray *keys)
{
	return fetch_att(keys->next, keys->by_value, keys->length);
}

size_t
bf_stage_next_keys(BfKeyArray *keys, const BfHasher *hasher, uint64_t *staged)
{
	int count = Min(keys->left, BF_BATCH);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter keys", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	BfKeyArray walk = *keys;

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		staged[i] = bf_stage_key(hasher, bf_peek_key(&walk));
		walk.next = att_addlength_pointer(walk.next, walk.length, walk.next);
		walk.next = (char *) att_align_nominal(walk.next, walk.alignment);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	keys->next = walk.next;
	keys->left -= count;
	return count;
}
