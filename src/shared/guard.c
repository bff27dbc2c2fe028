/*
 * The statement trigger refuses commands on the table itself. The row trigger is for those that
 * reach it through a parent table or through logical replication, and its column list stops
 * ALTER TABLE from changing the columns' types. Both are ENABLE ALWAYS.
 */
#include "shared/guard.h"

#include "access/heapam.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "replication/logicalworker.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "common/value.h"
#include "functions/io.h"
#include "shared/rows.h"

enum
{
	ARGUMENT_SETTINGS,
	ARGUMENT_WINDOW,
	ARGUMENT_KEYED,
	ARGUMENT_COUNT
};

static Oid table_being_reset = InvalidOid;

void
bf_run_command(const char *command)
{
	int result = SPI_execute(command, false, 0);

	if (result != SPI_OK_UTILITY)
		elog(ERROR, "SPI_execute failed: %s", SPI_result_code_string(result));
}

void
bf_create_guard(const char *table, Oid extension_schema, const BfSharedRecipe *recipe)
{
	const char *function =
		quote_qualified_identifier(get_namespace_name(extension_schema), BF_GUARD_FUNCTION);
	BfFilter empty = bf_empty_filter(&recipe->settings, NULL);

	empty.settings.hash_key = (BfBytes){0};

	char *settings = DatumGetCString(DirectFunctionCall1(bf_out, bf_filter_to_datum(&empty)));

	bf_run_command(psprintf("CREATE TRIGGER bf_shared_statement "
							"BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s "
							"FOR EACH STATEMENT EXECUTE FUNCTION %s(%s, '" INT64_FORMAT "', '%s')",
							table, function, quote_literal_cstr(settings), recipe->window,
							recipe->keyed ? "keyed" : "plain"));
	bf_run_command(psprintf("CREATE TRIGGER bf_shared_row "
							"BEFORE INSERT OR UPDATE OF id, bits OR DELETE ON %s "
							"FOR EACH ROW EXECUTE FUNCTION %s()",
							table, function));
	bf_run_command(psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER bf_shared_statement, "
							"ENABLE ALWAYS TRIGGER bf_shared_row",
							table));
}

BfSharedRecipe
bf_guard_recipe(Relation table, const Trigger *trigger)
{
	if (trigger->tgnargs != ARGUMENT_COUNT)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("trigger \"%s\" on \"%s\" was not made by bf_shared_create", trigger->tgname,
					   RelationGetRelationName(table)));

	char **arguments = trigger->tgargs;
	Datum settings = DirectFunctionCall1(bf_in, CStringGetDatum(arguments[ARGUMENT_SETTINGS]));

	return (BfSharedRecipe){
		.settings = bf_filter_from_datum(settings).settings,
		.window =
			DatumGetInt64(DirectFunctionCall1(int8in, CStringGetDatum(arguments[ARGUMENT_WINDOW]))),
		.keyed = strcmp(arguments[ARGUMENT_KEYED], "keyed") == 0,
	};
}

void
bf_truncate_guarded(Oid table_id)
{
	const char *name = quote_qualified_identifier(get_namespace_name(get_rel_namespace(table_id)),
												  get_rel_name(table_id));

	table_being_reset = table_id;
	PG_TRY();
	{
		bf_run_command(psprintf("TRUNCATE ONLY %s", name));
	}
	PG_FINALLY();
	{
		table_being_reset = InvalidOid;
	}
	PG_END_TRY();
}

static void
refuse(Relation table)
{
	ereport(
		ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
		errmsg("cannot change the rows of shared filter \"%s\"", RelationGetRelationName(table)),
		errhint("Add keys with bf_shared_add, and empty it with bf_shared_reset."));
}

/* Pins the header and locks it for reading, or returns InvalidBuffer if there is none. */
static Buffer
find_header(Relation table)
{
	BfRowMap rows = {.table = table, .context = CurrentMemoryContext};

	if (RelationUsesLocalBuffers(table) || table->rd_tableam != GetHeapamTableAmRoutine())
		refuse(table);
	if (!bf_find_row(&rows, BF_HEADER_ROW))
		return InvalidBuffer;

	Buffer buffer = bf_pin_row(&rows, BF_HEADER_ROW);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	return buffer;
}

/*
 * A restore of data alone finds the triggers in place. So the owner may insert rows until the first
 * add, though never a second header.
 */
static void
check_insert(TriggerData *trigger)
{
	Relation table = trigger->tg_relation;
	bool for_row = TRIGGER_FIRED_FOR_ROW(trigger->tg_event);
	bool is_null;

	if (!has_privs_of_role(GetUserId(), table->rd_rel->relowner))
		refuse(table);
	if (for_row && heap_getattr(trigger->tg_trigtuple, 1, RelationGetDescr(table), &is_null) !=
					   Int32GetDatum(BF_HEADER_ROW))
		return;

	Buffer header = find_header(table);

	if (header == InvalidBuffer)
		return;
	if (for_row || bf_is_own_row(header))
		refuse(table);
	UnlockReleaseBuffer(header);
}

PG_FUNCTION_INFO_V1(bf_shared_guard);
Datum
bf_shared_guard(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("bf_shared_guard must be called as a trigger"));

	TriggerData *trigger = (TriggerData *) fcinfo->context;
	Relation table = trigger->tg_relation;

	/*
	 * An error would keep a subscription from ever being ready, so the rows that it copies are
	 * dropped. subscription.c keeps the filter from answering.
	 */
	if (IsLogicalWorker())
		return PointerGetDatum(NULL);
	if (TRIGGER_FIRED_BY_INSERT(trigger->tg_event))
		check_insert(trigger);
	else if (!TRIGGER_FIRED_BY_TRUNCATE(trigger->tg_event) ||
			 RelationGetRelid(table) != table_being_reset)
		refuse(table);
	return PointerGetDatum(trigger->tg_trigtuple);
}
