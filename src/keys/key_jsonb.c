/*
 * We cannot hash a jsonb value as it is stored. That form keeps the scale of numbers, so equal
 * values differ, and its strings and its order of object keys depend on the database encoding.
 */
#include "keys/key_jsonb.h"

#include "miscadmin.h"
#include "utils/jsonb.h"

typedef struct Member
{
	BfBytes name; /* UTF-8 */
	JsonbValue value;
} Member;

static int
compare_names(const void *left, const void *right)
{
	BfBytes a = ((const Member *) left)->name;
	BfBytes b = ((const Member *) right)->name;

	CHECK_FOR_INTERRUPTS();
	if (a.size != b.size)
		return a.size < b.size ? -1 : 1;
	return memcmp(a.data, b.data, a.size);
}

static void append_container(StringInfo out, JsonbContainer *container);

static void
append_value(StringInfo out, const JsonbValue *value)
{
	BfScratch scratch;

	CHECK_FOR_INTERRUPTS();
	switch (value->type)
	{
		case jbvNull:
			appendStringInfoChar(out, 'z');
			break;
		case jbvBool:
			appendStringInfoChar(out, value->val.boolean ? 't' : 'f');
			break;
		case jbvNumeric:
			appendStringInfoChar(out, 'n');
			bf_append_member(out, bf_encode_numeric(NumericGetDatum(value->val.numeric), &scratch));
			break;
		case jbvString:
			appendStringInfoChar(out, 's');
			bf_append_member(out, bf_encode_string(value->val.string.val, value->val.string.len));
			break;
		case jbvBinary:
			append_container(out, value->val.binary.data);
			break;
		default:
			elog(ERROR, "unexpected jsonb value type %d", (int) value->type);
	}
}

static void
append_object(StringInfo out, JsonbIterator *iterator, uint32 count)
{
	Member *members = MemoryContextAllocHuge(CurrentMemoryContext, count * sizeof(Member));

	for (uint32 i = 0; i < count; i++)
	{
		JsonbValue name;

		CHECK_FOR_INTERRUPTS();
		JsonbIteratorNext(&iterator, &name, true);
		members[i].name = bf_encode_string(name.val.string.val, name.val.string.len);
		JsonbIteratorNext(&iterator, &members[i].value, true);
	}
	qsort(members, count, sizeof(Member), compare_names);
	for (uint32 i = 0; i < count; i++)
	{
		bf_append_member(out, members[i].name);
		append_value(out, &members[i].value);
	}
	pfree(members);
}

static void
append_container(StringInfo out, JsonbContainer *container)
{
	JsonbIterator *iterator = JsonbIteratorInit(container);
	uint32 count = JsonContainerSize(container);
	JsonbValue value;

	check_stack_depth();
	JsonbIteratorNext(&iterator, &value, true);

	/* A scalar at the top is stored as an array of one. */
	if (!JsonContainerIsScalar(container))
	{
		appendStringInfoChar(out, JsonContainerIsObject(container) ? 'o' : 'a');
		bf_append_uint32(out, count);
	}
	if (JsonContainerIsObject(container))
		append_object(out, iterator, count);
	else
	{
		while (JsonbIteratorNext(&iterator, &value, true) == WJB_ELEM)
			append_value(out, &value);
	}
}

BfBytes
bf_encode_jsonb(Datum value)
{
	StringInfoData out;

	initStringInfo(&out);
	append_container(&out, &DatumGetJsonbP(value)->root);
	return bf_string_info_bytes(&out);
}
