#include "index/opclass.h"

#include "access/htup_details.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_type.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

#include "keys/key_types.h"

/* An equality must be of two types whose equal values encode alike. */
static bool
is_valid_equality(Form_pg_amop member)
{
	BfKeyCode left = bf_try_sql_type(member->amoplefttype, InvalidOid).code;
	BfKeyCode right = bf_try_sql_type(member->amoprighttype, InvalidOid).code;

	return member->amopstrategy == BF_EQUAL_STRATEGY &&
		   get_mergejoin_opfamilies(member->amopopr) != NIL && left == right &&
		   (left != BF_KEY_NONE || member->amoplefttype == ANYARRAYOID ||
			member->amoplefttype == ANYENUMOID);
}

/* The extraction function is applied to the right operand too, unless that is a tsquery. */
static bool
is_valid_element_operator(Form_pg_amop member)
{
	Oid right_type =
		member->amopstrategy == BF_TSQUERY_STRATEGY ? TSQUERYOID : member->amoplefttype;

	return member->amopstrategy != BF_EQUAL_STRATEGY && member->amoprighttype == right_type;
}

bool
bf_validate_opclass(Oid opclass)
{
	Oid family = get_opclass_family(opclass);
	Oid type = get_opclass_input_type(opclass);
	bool has_elements = OidIsValid(get_opfamily_proc(family, type, type, BF_EXTRACT_PROC));
	CatCList *members = SearchSysCacheList1(AMOPSTRATEGY, ObjectIdGetDatum(family));
	bool valid = true;

	for (int i = 0; i < members->n_members; i++)
	{
		Form_pg_amop member = (Form_pg_amop) GETSTRUCT(&members->members[i]->tuple);

		if (member->amoppurpose == AMOP_SEARCH &&
			(has_elements ? is_valid_element_operator(member) : is_valid_equality(member)))
			continue;
		ereport(INFO, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				has_elements
					? errmsg("operator %s cannot search the elements of a value, as strategy %d",
							 format_operator(member->amopopr), member->amopstrategy)
					: errmsg("operator %s is not an equality of one bloomfilter key type, as "
							 "strategy %d",
							 format_operator(member->amopopr), BF_EQUAL_STRATEGY));
		valid = false;
	}
	ReleaseCatCacheList(members);
	return valid;
}
