/*
 * Checks the columns of an index when it enters the catalog. ambuild cannot do this, because it is
 * not called for a partitioned index, nor for one whose storage ALTER TABLE reuses across a change
 * of type, as from text to citext.
 */
#include "index/definition.h"

#include "catalog/pg_class.h"

#include "index/build.h"
#include "index/key.h"

/* The relation has no pg_index row yet, and so no rd_indam. */
static bool
is_new_filter_index(Relation relation)
{
	char kind = relation->rd_rel->relkind;

	return (kind == RELKIND_INDEX || kind == RELKIND_PARTITIONED_INDEX) &&
		   GetIndexAmRoutineByAmId(relation->rd_rel->relam, false)->ambuild == bf_index_build;
}

static void
name_the_index(void *index)
{
	errcontext("columns of bloomfilter index \"%s\"", RelationGetRelationName((Relation) index));
}

static void
check_columns(Relation index)
{
	ErrorContextCallback context = {
		.previous = error_context_stack,
		.callback = name_the_index,
		.arg = index,
	};

	error_context_stack = &context;
	for (int column = 0; column < RelationGetNumberOfAttributes(index); column++)
		bf_check_column_type(TupleDescAttr(RelationGetDescr(index), column));
	error_context_stack = context.previous;
}

void
bf_check_index_definition(ObjectAccessType access, Oid catalog, Oid object, int column)
{
	if (access != OAT_POST_CREATE || catalog != RelationRelationId || column != 0)
		return;

	/* Its creator has it open and locked. */
	Relation relation = RelationIdGetRelation(object);

	if (relation == NULL)
		return;
	if (is_new_filter_index(relation))
		check_columns(relation);
	RelationClose(relation);
}
