#include "index/key.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "type/key_encoding.h"

/*
 * The operator class decides which values are equal: bpchar_ops on a varchar column ignores
 * trailing blanks. The column's own type must be a key too, or citext would pass as text.
 */
BfSqlType
bf_column_type(Relation index, int column)
{
	Oid collation = index->rd_indcollation[column];
	Oid compared = index->rd_opcintype[column];
	BfSqlType own =
		bf_sql_type(TupleDescAttr(RelationGetDescr(index), column)->atttypid, collation);

	return compared == own.oid || IsPolymorphicType(compared) ? own
															  : bf_sql_type(compared, collation);
}

static BfBytes
column_key_type(Relation index, int column)
{
	BfSqlType type = bf_column_type(index, column);
	BfBytes key_type = bf_key_type_of(type, NULL);

	if (bf_key_type_has_rows(key_type.data))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("type %s cannot be a column of a bloomfilter index", format_type_be(type.oid)),
			errdetail("ALTER TYPE can change a composite value without telling the index."),
			errhint("Index the fields as columns or expressions."));
	return key_type;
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
	/* Of a row's descriptor, encoding reads only the types and collations. */
	if (key->columns != NULL)
		TupleDescAttr(key->columns, column)->atttypid = type;
	else
		key->hasher = bf_hasher(&key->settings, bf_sql_type(type, index->rd_indcollation[0]));
}

uint64
bf_hash_index_row(const BfIndexKey *key, Datum *values, bool *nulls)
{
	BfRow row = {.columns = key->columns, .values = values, .nulls = nulls};

	return bf_hash_encoded(&key->settings, bf_encode_row(key->settings.key_type.data, &row));
}
