#include "index/key.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "index/opclass.h"
#include "keys/key_encoding.h"

/*
 * An enum value is indexed as the integer that its OID is. Unlike its label, the OID never changes:
 * pg_upgrade keeps it, and a restore builds the index anew.
 */
static BfSqlType
indexed_type(Oid type, Oid collation)
{
	BfSqlType key = bf_try_sql_type(type, collation);

	if (key.code != BF_KEY_NONE)
		return key;
	return bf_sql_type(type_is_enum(key.oid) ? INT4OID : type, collation);
}

/*
 * This checks the column's own type, and not that of its operator class. Otherwise a citext column
 * would be accepted with text_ops.
 */
void
bf_check_column_type(Form_pg_attribute column)
{
	BfSqlType type = indexed_type(column->atttypid, column->attcollation);
	Oid element = get_element_type(type.oid);

	if (OidIsValid(element) && type_is_enum(getBaseType(element)))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a bloomfilter index cannot compare whole values of type %s",
					   format_type_be_qualified(type.oid)),
				errhint("Index the elements with the operator class array_element_ops."));
	if (bf_key_type_has_rows(bf_key_type_of(type, NULL).data))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("type %s cannot be a column of a bloomfilter index", format_type_be(type.oid)),
			errdetail("ALTER TYPE can change a composite value without telling the index."),
			errhint("Index the fields as columns or expressions."));
}

/*
 * The operator class decides which values are equal: bpchar_ops on a varchar column ignores
 * trailing blanks.
 */
BfSqlType
bf_column_type(Relation index, int column)
{
	Oid compared = index->rd_opcintype[column];
	Oid stored = TupleDescAttr(RelationGetDescr(index), column)->atttypid;
	bool is_stored = IsPolymorphicType(compared) || bf_column_has_elements(index, column);

	return indexed_type(is_stored ? stored : compared, index->rd_indcollation[column]);
}

Oid
bf_column_enum(Relation index, int column)
{
	Oid type = getBaseType(TupleDescAttr(RelationGetDescr(index), column)->atttypid);

	return type_is_enum(type) ? type : InvalidOid;
}

char *
bf_describe_key_type(Relation index)
{
	int columns = IndexRelationGetNumberOfKeyAttributes(index);
	StringInfoData out;

	initStringInfo(&out);
	for (int column = 0; column < columns; column++)
	{
		Oid enum_type = bf_column_enum(index, column);
		const char *name =
			bf_key_type_name(bf_key_type_of(bf_column_type(index, column), NULL).data);

		if (OidIsValid(enum_type))
			name = format_type_be(enum_type);
		if (bf_column_has_elements(index, column))
			name = index->rd_opcintype[column] == ANYARRAYOID
					   ? psprintf("%s[]", name)
					   : format_type_be(index->rd_opcintype[column]);
		appendStringInfo(&out, column > 0 ? ", %s" : "%s", name);
	}
	return columns > 1 ? psprintf("(%s)", out.data) : out.data;
}

static BfBytes
column_key_type(Relation index, int column)
{
	return bf_key_type_of(bf_column_type(index, column), NULL);
}

static BfBytes
row_key_type(Relation index, int columns)
{
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfoChar(&out, BF_KEY_ROW);
	appendStringInfoChar(&out, (char) columns);
	for (int column = 0; column < columns; column++)
	{
		BfBytes field = column_key_type(index, column);

		appendBinaryStringInfo(&out, (const char *) field.data, (int) field.size);
	}
	if (bf_key_type_size((const uint8 *) out.data, Min(out.len, BF_MAX_KEY_TYPE_SIZE)) == 0)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the key of bloomfilter index \"%s\" nests too many arrays",
					   RelationGetRelationName(index)),
				errhint("Convert the arrays with to_jsonb."));
	return (BfBytes){(const uint8 *) out.data, out.len};
}

BfIndexKey *
bf_index_key(Relation index)
{
	BfIndexKey *key = palloc0(sizeof(BfIndexKey));
	int columns = IndexRelationGetNumberOfKeyAttributes(index);

	if (columns == 1)
	{
		key->settings.key_type = column_key_type(index, 0);
		key->hasher = bf_hasher(&key->settings, bf_column_type(index, 0));
		return key;
	}
	key->settings.key_type = row_key_type(index, columns);
	key->columns = CreateTupleDescCopy(RelationGetDescr(index));
	for (int column = 0; column < columns; column++)
		bf_set_column_type(key, index, column, bf_column_type(index, column).oid);
	return key;
}

void
bf_set_column_type(BfIndexKey *key, Relation index, int column, Oid type)
{
	Assert(column >= 0 && column < IndexRelationGetNumberOfKeyAttributes(index));

	/*
	 * bf_encode_row reads only the types and collations of a TupleDesc, so nothing else needs to
	 * match.
	 */
	if (key->columns != NULL)
		TupleDescAttr(key->columns, column)->atttypid = type;
	else
		key->hasher = bf_hasher(&key->settings, bf_sql_type(type, index->rd_indcollation[0]));
}

uint64
bf_hash_index_row(const BfIndexKey *key, Datum *values, bool *nulls)
{
	Assert(key->columns != NULL);

	BfRow row = {.columns = key->columns, .values = values, .nulls = nulls};

	return bf_hash_encoded(&key->settings, bf_encode_row(key->settings.key_type.data, &row));
}
