#include "keys/key_array.h"

#include "access/tupmacs.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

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

/* This is inlined with constant storage attributes, to specialize the loop for int4 and int8. */
static pg_attribute_always_inline void
take_elements(BfKeyArray *keys, int count, Datum *elements, bool by_value, int length,
			  char alignment)
{
	char *next = keys->next;

	for (int i = 0; i < count; i++)
	{
		elements[i] = fetch_att(next, by_value, length);
		next = att_addlength_pointer(next, length, next);
		next = (char *) att_align_nominal(next, alignment);
	}
	keys->next = next;
	keys->left -= count;
}

size_t
bf_stage_next_keys(BfKeyArray *keys, const BfHasher *hasher, uint64_t *staged)
{
	int count = Min(keys->left, BF_BATCH);
	Datum elements[BF_BATCH];

	CHECK_FOR_INTERRUPTS();
	if (keys->by_value && keys->length == sizeof(Datum) && keys->alignment == TYPALIGN_DOUBLE)
		take_elements(keys, count, elements, true, sizeof(Datum), TYPALIGN_DOUBLE);
	else if (keys->by_value && keys->length == 4 && keys->alignment == TYPALIGN_INT)
		take_elements(keys, count, elements, true, 4, TYPALIGN_INT);
	else
		take_elements(keys, count, elements, keys->by_value, keys->length, keys->alignment);
	bf_stage_keys(hasher, elements, NULL, count, staged, &(BfReadAhead){0});
	return count;
}

ArrayType *
bf_new_answers(ArrayType *model, int count)
{
	size_t header_size = ARR_DATA_OFFSET(model);
	ArrayType *answers = palloc0(header_size + count);

	memcpy(answers, model, header_size);
	SET_VARSIZE(answers, header_size + count);
	ARR_ELEMTYPE(answers) = BOOLOID;
	return answers;
}
