/* What an operator class of the access method consists of. */
#ifndef BF_INDEX_OPCLASS_H
#define BF_INDEX_OPCLASS_H

#include "common/compat.h"

#include "access/genam.h"
#include "utils/rel.h"

/* A class has either equality alone, or an extraction function and some of the others. */
enum
{
	BF_EQUAL_STRATEGY = 1,
	BF_CONTAINS_STRATEGY, /* the column has all elements of the value */
	BF_OVERLAPS_STRATEGY, /* the column has some element of the value */
	BF_TSQUERY_STRATEGY, /* the elements are lexemes, which must satisfy a tsquery */
	BF_STRATEGY_COUNT = BF_TSQUERY_STRATEGY,
};

/*
 * The only support function splits a value into elements of the class's STORAGE type. It has the
 * interface of GIN's extractValue, so GIN's own functions serve.
 */
#define BF_EXTRACT_PROC 1

/* Does this column, counted from 0, have an extraction function? */
static inline bool
bf_column_has_elements(Relation index, int column)
{
	return OidIsValid(index_getprocid(index, (AttrNumber) (column + 1), BF_EXTRACT_PROC));
}

/* The amvalidate callback. */
extern bool bf_validate_opclass(Oid opclass);

#endif
