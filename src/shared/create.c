/* bf_shared_create and bf_shared_reset. Unlike adds, both roll back with their transaction. */
#include "shared/guard.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "common/int.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/varlena.h"

#include "common/value.h"
#include "functions/settings.h"
#include "shared/definition.h"
#include "shared/growth.h"
#include "shared/subscription.h"

/* 140 kB at the default rate. */
#define DEFAULT_CAPACITY 100000

#define MIN_WINDOW_USECS 1000

enum
{
	CREATE_NAME,
	CREATE_SETTINGS,
	CREATE_WINDOW,
	CREATE_UNLOGGED,
};

static BfSettings
settings_argument(Datum value)
{
	BfFilter filter = bf_filter_from_datum(value);

	if (filter.layer_count > 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the settings of a shared filter must be an empty bloomfilter"),
				errhint("Give bf_create(...), and then load the keys with bf_shared_add_each."));
	return filter.settings;
}

static int64
window_argument(Datum value)
{
	const Interval *interval = DatumGetIntervalP(value);
	const char *text = DatumGetCString(DirectFunctionCall1(interval_out, value));
	int64 window;

	if (interval->month != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("window \"%s\" has no fixed length", text),
				errhint("Give it in days or smaller units, as in '31 days'."));
	if (pg_mul_s64_overflow(interval->day, USECS_PER_DAY, &window) ||
		pg_add_s64_overflow(window, interval->time, &window) || window < MIN_WINDOW_USECS)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("window \"%s\" is out of range", text),
				errhint("Give at least 1 millisecond, or NULL for a filter that never forgets."));
	return window;
}

/* Fills in the default capacity, and fails if no shared filter can be made like this. */
static void
complete_recipe(BfSharedRecipe *recipe)
{
	BfSettings *settings = &recipe->settings;

	if (settings->kind != &bf_blocked_kind)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a shared filter cannot be of kind \"%s\"", settings->kind->name),
				errhint("Leave the kind out, or give \"blocked\"."));
	if (settings->capacity == 0 && settings->shape.bits == 0)
	{
		if (settings->on_full != BF_ON_FULL_GROW)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("a shared filter that does not grow needs a capacity"),
					errhint("Give one, as in bf_create(1e6, on_full => 'error')."));
		settings->capacity = DEFAULT_CAPACITY;
	}

	BfSettings of_generation = bf_generation_settings(settings, recipe->window);

	(void) bf_first_shape(&of_generation);
}

/* Inserts the header and the first layer. The table is empty, and is locked exclusively. */
static void
fill_table(Oid table_id, const BfSharedRecipe *recipe)
{
	BfSharedFilter *filter = palloc0(sizeof(BfSharedFilter));

	filter->table_id = table_id;
	filter->rows.table = relation_open(table_id, NoLock);
	filter->rows.context = CurrentMemoryContext;
	bf_insert_header(&filter->rows, &recipe->settings, recipe->window);
	bf_pin_header(&filter->header, &filter->rows);
	bf_grow_shared(filter, bf_present_epoch(&filter->header));

	/* TRUNCATE of a table that is new in this transaction need not have sent this. */
	CacheInvalidateRelcache(filter->rows.table);
	bf_close_shared(filter);
	CommandCounterIncrement();
}

PG_FUNCTION_INFO_V1(bf_shared_create);
Datum
bf_shared_create(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(CREATE_NAME))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("the name of a shared filter must not be null"));

	BfSharedRecipe recipe = {
		.settings = PG_ARGISNULL(CREATE_SETTINGS)
						? bf_default_settings
						: settings_argument(PG_GETARG_DATUM(CREATE_SETTINGS)),
		.window = PG_ARGISNULL(CREATE_WINDOW) ? 0 : window_argument(PG_GETARG_DATUM(CREATE_WINDOW)),
	};
	bool unlogged = !PG_ARGISNULL(CREATE_UNLOGGED) && PG_GETARG_BOOL(CREATE_UNLOGGED);
	RangeVar *name =
		makeRangeVarFromNameList(textToQualifiedNameList(PG_GETARG_TEXT_PP(CREATE_NAME)));

	recipe.keyed = recipe.settings.hash_key.size > 0;
	complete_recipe(&recipe);

	Oid schema = RangeVarGetCreationNamespace(name);

	if (isAnyTempNamespace(schema))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a shared filter cannot be temporary"),
				errhint("Create it in another schema. With unlogged => true it writes no WAL."));

	const char *table = quote_qualified_identifier(get_namespace_name(schema), name->relname);

	SPI_connect();
	bf_run_command(psprintf("CREATE %s TABLE %s (id integer NOT NULL, "
							"bits pg_catalog.bytea NOT NULL) USING heap",
							unlogged ? "UNLOGGED" : "", table));
	bf_run_command(psprintf("ALTER TABLE %s ALTER bits SET STORAGE PLAIN", table));
	bf_create_guard(table, get_func_namespace(fcinfo->flinfo->fn_oid), &recipe);
	SPI_finish();

	Oid table_id = RangeVarGetRelid(makeRangeVar(get_namespace_name(schema), name->relname, -1),
									AccessExclusiveLock, false);

	fill_table(table_id, &recipe);
	PG_RETURN_OID(table_id);
}

/* The hash key is kept only in the header, so it is lost when the rows are. */
static BfBytes
present_hash_key(Relation table)
{
	BfRowMap rows = {.table = table, .context = CurrentMemoryContext};
	BfSharedHeader *header = palloc0(sizeof(BfSharedHeader));

	if (!bf_find_row(&rows, BF_HEADER_ROW))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("shared filter \"%s\" has lost its hash key", RelationGetRelationName(table)),
			errhint("Give one, as in bf_shared_reset(filter, hash_key => ...)."));
	bf_pin_header(header, &rows);
	ReleaseBuffer(header->buffer);
	return header->settings.hash_key;
}

static BfBytes
hash_key_argument(Relation table, const BfSharedRecipe *recipe, struct varlena *value)
{
	BfBytes hash_key = bf_varlena_bytes(value);

	if (!recipe->keyed)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("shared filter \"%s\" was created without a hash key",
					   RelationGetRelationName(table)),
				errhint("Drop it, and create it with bf_create(hash_key => ...)."));
	if (hash_key.size == 0 || hash_key.size > BF_MAX_HASH_KEY_SIZE)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("hash_key must have from 1 to %d bytes, not %zu", BF_MAX_HASH_KEY_SIZE,
					   hash_key.size));
	return hash_key;
}

PG_FUNCTION_INFO_V1(bf_shared_reset);
Datum
bf_shared_reset(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("the shared filter to reset must not be null"));
	PreventCommandIfReadOnly("bf_shared_reset()");

	/*
	 * The privilege is checked first under a weak lock, so that nobody without it can queue for the
	 * exclusive one. That weak lock is released again, or two resets could deadlock.
	 */
	Oid table_id = PG_GETARG_OID(0);

	relation_close(bf_open_table(table_id, AccessShareLock, ACL_TRUNCATE), AccessShareLock);

	Relation table = bf_open_table(table_id, AccessExclusiveLock, ACL_TRUNCATE);
	BfSharedRecipe recipe =
		bf_guard_recipe(table, bf_check_definition(table, fcinfo->flinfo->fn_oid));

	if (!PG_ARGISNULL(1))
		recipe.settings.hash_key = hash_key_argument(table, &recipe, PG_GETARG_BYTEA_PP(1));
	else if (recipe.keyed)
		recipe.settings.hash_key = present_hash_key(table);
	complete_recipe(&recipe);
	relation_close(table, NoLock);

	bf_drop_subscription_mark(table_id);
	SPI_connect();
	bf_truncate_guarded(table_id);
	SPI_finish();
	fill_table(table_id, &recipe);
	PG_RETURN_VOID();
}
