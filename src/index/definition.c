/*
 * Checks the columns of an index when it enters the catalog. A build would be too late, since some
 * indexes get none: a partitioned one, and one that ALTER TABLE keeps across a change of type, as
 * from text to citext. No callback of an access method sees those.
 */
#include "index/method.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_class.h"

#include "index/key.h"

static object_access_hook_type next_hook;

/* The relation has no pg_index row yet, and so no rd_indam. */
static bool
is_new_filter_index(Relation relation)
{
	char kind = relation->rd_rel->relkind;

	return (kind == RELKIND_INDEX || kind == RELKIND_PARTITIONED_INDEX) &&
		   GetIndexAmRoutineByAmId(relation->rd_rel->relam, false)->ambuild == bf_build_index;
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

static void
on_object_access(ObjectAccessType access, Oid catalog, Oid object, int column, void *argument)
{
	if (next_hook != NULL)
		next_hook(access, catalog, object, column, argument);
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

/* The server calls the handler before it defines an index, so other sessions need no hook. */
void
bf_watch_index_definitions(void)
{
	static bool is_watching;

	if (is_watching)
		return;
	is_watching = true;
	next_hook = object_access_hook;
	object_access_hook = on_object_access;
}
