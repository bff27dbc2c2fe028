/*
 * Asks a remote server whether a probe would work there as it does here. The `extensions` option
 * says that it would, but a query that has no probe of its own must not come to depend on that. Nor
 * need a foreign table's column have the remote column's type: an enum, citext or char(n) is often
 * declared as text, and a probe of it would fail or drop rows that match.
 */
#include "join/remote_internal.h"

#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "executor/executor.h"
#include "foreign/foreign.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

/*
 * A check takes longer than a query of a small table, so for a table without local statistics
 * its outcome is remembered for this long. It is only ever used to go without a filter.
 */
#define REMEMBERED_MILLISECONDS 60000

typedef struct RecentCheck
{
	Oid table;
	TimestampTz time;
	double rows;
} RecentCheck;

static HTAB *recent_checks;

/* The remote types whose values arrive in a column of `type` with the same encoding as keys. */
static const char *
matching_remote_types(Oid type)
{
	switch (type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return psprintf("%d, %d, %d", INT2OID, INT4OID, INT8OID);
		case TEXTOID:
		case VARCHAROID:
			return psprintf("%d, %d", TEXTOID, VARCHAROID);
		case BPCHAROID:
		case BYTEAOID:
		case DATEOID:
		case NUMERICOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case UUIDOID:
			return psprintf("%u", type);
		default:
			return NULL;
	}
}

bool
bf_is_remote_key_type(Oid type)
{
	return matching_remote_types(type) != NULL;
}

/* The option's value, or else `local_name`, as a literal. */
static char *
remote_name(List *options, const char *option, const char *local_name)
{
	ListCell *cell;

	foreach(cell, options)
	{
		if (strcmp(lfirst_node(DefElem, cell)->defname, option) == 0)
			return quote_literal_cstr(defGetString(lfirst(cell)));
	}
	return quote_literal_cstr(local_name);
}

/* The query uses subqueries, since joins would take longer to plan than all of it takes to run. */
char *
bf_remote_check_sql(Oid table, const Var *column, Oid schema)
{
	List *options = GetForeignTable(table)->options;
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(
		&sql,
		"SELECT reltuples FROM pg_class c WHERE relname = %s"
		" AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = %s)"
		" AND (SELECT has_schema_privilege(oprnamespace, 'USAGE')"
		" AND has_function_privilege(oprcode, 'EXECUTE') FROM pg_operator"
		" WHERE oprname = '<@' AND oprleft = %d AND oprright = (SELECT oid FROM pg_type"
		" WHERE typname = 'bloomfilter' AND typnamespace = oprnamespace)"
		" AND oprnamespace = (SELECT oid FROM pg_namespace WHERE nspname = %s))"
		" AND (SELECT atttypid IN (%s)",
		remote_name(options, "table_name", get_rel_name(table)),
		remote_name(options, "schema_name", get_namespace_name(get_rel_namespace(table))),
		ANYCOMPATIBLEOID, quote_literal_cstr(get_namespace_name(schema)),
		matching_remote_types(column->vartype));

	/* Another precision or length could round or cut a value on its way in. */
	if (column->vartypmod >= 0)
		appendStringInfo(&sql, " AND atttypmod = %d", column->vartypmod);

	/* A server before 12 has no column collisdeterministic, and must not fail for that. */
	if (OidIsValid(column->varcollid))
		appendStringInfo(&sql,
						 " AND getdatabaseencoding() = '%s' AND (SELECT row_to_json(l) ->> "
						 "'collisdeterministic' = 'true' FROM pg_collation l"
						 " WHERE oid = attcollation)",
						 GetDatabaseEncodingName());
	appendStringInfo(&sql, " FROM pg_attribute WHERE attrelid = c.oid AND attname = %s)",
					 remote_name(GetForeignColumnOptions(table, column->varattno), "column_name",
								 get_attname(table, column->varattno, false)));
	return sql.data;
}

/* A scan like that of a pushed-down join, which has its own row type: here one float8. */
static Plan *
make_check_plan(const ForeignScan *scan, char *sql)
{
	ForeignScan *check = makeNode(ForeignScan);
	Expr *column = (Expr *) makeVar(INDEX_VAR, 1, FLOAT8OID, -1, InvalidOid, 0);

	check->operation = CMD_SELECT;
	check->fs_server = scan->fs_server;
	check->fs_relids = scan->fs_relids;
#if PG_VERSION_NUM >= 160000
	check->fs_base_relids = scan->fs_base_relids;
	check->checkAsUser = scan->checkAsUser;
#endif
	check->scan.plan.targetlist = list_make1(makeTargetEntry(column, 1, NULL, false));
	check->fdw_scan_tlist = list_make1(
		makeTargetEntry((Expr *) makeNullConst(FLOAT8OID, -1, InvalidOid), 1, NULL, false));
	check->fdw_private = list_copy(scan->fdw_private);
	linitial(check->fdw_private) = makeString(sql);
	lsecond(check->fdw_private) = list_make1_int(1);
	return &check->scan.plan;
}

static void
remember(Oid table, double rows)
{
	if (recent_checks == NULL)
	{
		HASHCTL layout = {.keysize = sizeof(Oid), .entrysize = sizeof(RecentCheck)};

		recent_checks =
			hash_create("bloomfilter remote tables", 16, &layout, HASH_ELEM | HASH_BLOBS);
	}

	RecentCheck *check = hash_search(recent_checks, &table, HASH_ENTER, NULL);

	*check = (RecentCheck){.table = table, .time = GetCurrentTimestamp(), .rows = rows};
}

bool
bf_run_remote_check(ForeignScanState *scan, char *sql, double *rows)
{
	Plan *plan = make_check_plan(castNode(ForeignScan, scan->ss.ps.plan), sql);
	PlanState *check = ExecInitNode(plan, scan->ss.ps.state, 0);
	TupleTableSlot *row = ExecProcNode(check);
	bool can_probe = !TupIsNull(row);
	bool is_null;

	/* A view, or a table that was never analyzed, has -1. */
	*rows = can_probe ? Max(DatumGetFloat8(slot_getattr(row, 1, &is_null)), 0) : 0;
	ExecEndNode(check);
	remember(RelationGetRelid(scan->ss.ss_currentRelation), *rows);
	return can_probe;
}

double
bf_recent_remote_rows(Oid table)
{
	const RecentCheck *check =
		recent_checks != NULL ? hash_search(recent_checks, &table, HASH_FIND, NULL) : NULL;

	if (check == NULL ||
		TimestampDifferenceExceeds(check->time, GetCurrentTimestamp(), REMEMBERED_MILLISECONDS))
		return BF_ROWS_UNKNOWN;
	return check->rows;
}
