#include "shared/definition.h"

#include "access/genam.h"
#include "access/tableam.h"
#include "catalog/pg_am.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "shared/guard.h"
#include "shared/subscription.h"

static void
refuse_altered(Relation table, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the table of shared filter \"%s\" has been altered",
				   RelationGetRelationName(table)),
			errdetail_internal("%s", detail), errhint("%s", hint));
}

static bool
is_guard(const Trigger *trigger, Oid schema)
{
	const char *name = get_func_name(trigger->tgfoid);

	return name != NULL && strcmp(name, BF_GUARD_FUNCTION) == 0 &&
		   strcmp(trigger->tgname, BF_SUBSCRIPTION_MARK) != 0 &&
		   get_func_namespace(trigger->tgfoid) == schema;
}

/* The triggers make the table a filter. While they are enabled, only we can change its rows. */
static const Trigger *
check_triggers(Relation table, Oid schema)
{
	const Trigger *for_statement = NULL;
	const Trigger *for_row = NULL;

	for (int i = 0; table->trigdesc != NULL && i < table->trigdesc->numtriggers; i++)
	{
		const Trigger *trigger = &table->trigdesc->triggers[i];

		if (!is_guard(trigger, schema))
			continue;
		if (trigger->tgenabled != TRIGGER_FIRES_ALWAYS)
			refuse_altered(
				table, psprintf("Its trigger \"%s\" is not enabled always.", trigger->tgname),
				psprintf("If its rows are unchanged, run ALTER TABLE %s ENABLE ALWAYS TRIGGER %s.",
						 quote_identifier(RelationGetRelationName(table)),
						 quote_identifier(trigger->tgname)));
		if (TRIGGER_FOR_ROW(trigger->tgtype))
			for_row = trigger;
		else
			for_statement = trigger;
	}
	if (table->rd_rel->relkind != RELKIND_RELATION || RelationUsesLocalBuffers(table) ||
		for_statement == NULL || for_row == NULL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a shared filter", RelationGetRelationName(table)),
				errhint("Make one with bf_shared_create. A table stops being one if its triggers "
						"are dropped, and a restore creates those last."));
	return for_statement;
}

static void
check_columns(Relation table)
{
	TupleDesc columns = RelationGetDescr(table);
	bool as_created = columns->natts >= 2 && TupleDescAttr(columns, 0)->atttypid == INT4OID &&
					  TupleDescAttr(columns, 1)->atttypid == BYTEAOID &&
					  TupleDescAttr(columns, 1)->attstorage == TYPSTORAGE_PLAIN;

	for (int i = 2; i < columns->natts; i++)
		as_created &= TupleDescAttr(columns, i)->attisdropped;
	if (!as_created || table->rd_tableam != GetHeapamTableAmRoutine())
		refuse_altered(table,
					   "It must be a heap table of an integer column and a bytea column with "
					   "STORAGE PLAIN.",
					   "Undo the change, or drop the table and call bf_shared_create.");
}

/* An index on the bits would miss the changes in place, and growth evaluates no expressions. */
static void
check_indexes(Relation table)
{
	ListCell *cell;

	foreach(cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		if (index->rd_rel->relam != BTREE_AM_OID || index->rd_index->indnatts != 1 ||
			index->rd_index->indkey.values[0] != 1 || RelationGetIndexPredicate(index) != NIL)
			refuse_altered(table,
						   psprintf("Its index \"%s\" is not a btree on all of the first column.",
									RelationGetRelationName(index)),
						   "Drop the index.");
		index_close(index, AccessShareLock);
	}
}

/* A subscription could reach a partition through its parent, and we would not see that. */
static void
check_is_no_partition(Relation table)
{
	if (table->rd_rel->relispartition)
		refuse_altered(table, "It has been attached as a partition.", "Detach it.");
}

const Trigger *
bf_check_definition(Relation table, Oid function)
{
	const Trigger *for_statement = check_triggers(table, get_func_namespace(function));

	check_columns(table);
	check_indexes(table);
	check_is_no_partition(table);
	bf_check_not_subscribed(table);
	return for_statement;
}
