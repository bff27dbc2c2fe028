/*
 * Planning is slow, so the answer for each table, its verdict, is cached until a relcache
 * invalidation, as a cached plan would be. An extension that moves rows must send one, or prepared
 * statements would miss those rows too. Unlike a cached plan, a verdict also expires when the role,
 * the planner hooks or any extension's GUC changes.
 */
#include "common/plain_scan.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/guc_tables.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

typedef struct Verdict
{
	Oid table_id;
	bool is_known;
	bool finds_rows;
	bool is_dependency; /* the plan of some other table depends on this one */
	uint64 environment; /* hash_environment() at the time of planning */
	uint64 generation; /* dependency_generation at that time, or 0 if no other table is involved */
} Verdict;

static HTAB *verdicts;

/* Advances when a table with is_dependency is invalidated, which expires all dependent verdicts. */
static uint64 dependency_generation = 1;
static uint64 invalidation_count;

static Query *
select_whole_rows(Relation table)
{
	ParseState *parser = make_parsestate(NULL);
	Query *query = makeNode(Query);
	RangeTblRef *reference = makeNode(RangeTblRef);
	Oid row_type = OidIsValid(table->rd_rel->reltype) ? table->rd_rel->reltype : RECORDOID;

	/* An extension may read ONLY as a request for the bare heap, so avoid it if we can. */
	bool is_only = table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE &&
				   find_inheritance_children(RelationGetRelid(table), NoLock) != NIL;

	reference->rtindex =
		addRangeTableEntryForRelation(parser, table, AccessShareLock, NULL, !is_only, true)
			->p_rtindex;

	/* A whole-row Var rules out an index-only scan, whatever the settings. */
	Var *row = makeVar(reference->rtindex, InvalidAttrNumber, row_type, -1, InvalidOid, 0);

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	query->rtable = parser->p_rtable;
#if PG_VERSION_NUM >= 160000
	query->rteperminfos = parser->p_rteperminfos;
#endif
	query->jointree = makeFromExpr(list_make1(reference), NULL);
	query->targetList = list_make1(makeTargetEntry((Expr *) row, 1, pstrdup("row"), false));
	return query;
}

/*
 * Appends the OIDs of the scanned tables. False unless the plan only appends unfiltered
 * SeqScans.
 */
static bool
add_scanned_tables(const PlannedStmt *statement, Plan *plan, List **tables)
{
	ListCell *cell;

	check_stack_depth();
	if (plan->qual != NIL)
		return false;
	switch (nodeTag(plan))
	{
		case T_SeqScan:
			*tables = lappend_oid(*tables,
								  rt_fetch(((Scan *) plan)->scanrelid, statement->rtable)->relid);
			return true;
		case T_Append:
			foreach(cell, ((Append *) plan)->appendplans)
			{
				if (!add_scanned_tables(statement, lfirst(cell), tables))
					return false;
			}
			return true;
		case T_Result:
			/* This is the plan of a partitioned table that has no partitions. */
			return outerPlan(plan) == NULL && equal(((Result *) plan)->resconstantqual,
													list_make1(makeBoolConst(false, false)));
		default:
			return false;
	}
}

static bool
is_plain_scan_of(const PlannedStmt *statement, Relation table)
{
	List *scanned = NIL;
	ListCell *cell;

	if (!add_scanned_tables(statement, statement->planTree, &scanned))
		return false;
	if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
		return list_length(scanned) == 1 && linitial_oid(scanned) == RelationGetRelid(table);

	/* The plan may leave out a partition that is being attached or detached. */
	List *partitions = find_all_inheritors(RelationGetRelid(table), NoLock, NULL);
	int next = 0;

	list_sort(scanned, list_oid_cmp);
	list_sort(partitions, list_oid_cmp);
	foreach(cell, partitions)
	{
		if (next < list_length(scanned) && list_nth_oid(scanned, next) == lfirst_oid(cell))
			next++;
	}
	return next == list_length(scanned);
}

/*
 * Lists the GUCs that loaded libraries have defined. Unlike placeholders, they are never freed.
 */
static List *
find_extension_settings(void)
{
	List *settings = NIL;
#if PG_VERSION_NUM >= 160000
	int count;
	struct config_generic **all = get_guc_variables(&count);
#else
	int count = GetNumConfigOptions();
	struct config_generic **all = get_guc_variables();
#endif
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	for (int i = 0; i < count; i++)
	{
		if (all[i]->group == CUSTOM_OPTIONS && !(all[i]->flags & GUC_CUSTOM_PLACEHOLDER))
			settings = lappend(settings, all[i]);
	}
	MemoryContextSwitchTo(caller);
	return settings;
}

static uint64
hash_more(uint64 hash, const void *bytes, size_t size)
{
	return hash_bytes_extended(bytes, (int) size, hash);
}

static uint64
hash_setting(uint64 hash, const struct config_generic *setting)
{
	switch (setting->vartype)
	{
		case PGC_BOOL:
			return hash_more(hash, ((const struct config_bool *) setting)->variable, sizeof(bool));
		case PGC_INT:
			return hash_more(hash, ((const struct config_int *) setting)->variable, sizeof(int));
		case PGC_ENUM:
			return hash_more(hash, ((const struct config_enum *) setting)->variable, sizeof(int));
		case PGC_REAL:
			return hash_more(hash, ((const struct config_real *) setting)->variable,
							 sizeof(double));
		case PGC_STRING:
			break;
	}

	const char *text = *((const struct config_string *) setting)->variable;

	return hash_more(hash, text != NULL ? text : "", text != NULL ? strlen(text) : 0);
}

/* Hashes the state that can change another extension's plan without any invalidation. */
static uint64
hash_environment(void)
{
	static uint64 known_hooks;
	static List *settings;
	uintptr_t hooks[] = {(uintptr_t) planner_hook, (uintptr_t) get_relation_info_hook,
						 (uintptr_t) set_rel_pathlist_hook, (uintptr_t) create_upper_paths_hook};
	uint64 hash = hash_more(0, hooks, sizeof(hooks));
	Oid user = GetUserId();
	ListCell *cell;

	if (hash != known_hooks)
	{
		List *outdated = settings;

		settings = find_extension_settings();
		known_hooks = hash;
		list_free(outdated);
	}
	foreach(cell, settings)
		hash = hash_setting(hash, lfirst(cell));
	return hash_more(hash, &user, sizeof(user));
}

static void
forget_verdict(Oid table_id)
{
	const Verdict *verdict = hash_search(verdicts, &table_id, HASH_FIND, NULL);

	if (verdict == NULL)
		return;
	dependency_generation += verdict->is_dependency;
	hash_search(verdicts, &table_id, HASH_REMOVE, NULL);
}

/* The relcache callback. InvalidOid stands for all tables. */
static void
invalidate_verdicts(Datum unused, Oid table_id)
{
	HASH_SEQ_STATUS scan;
	const Verdict *verdict;

	invalidation_count++;
	if (OidIsValid(table_id))
	{
		forget_verdict(table_id);
		return;
	}
	hash_seq_init(&scan, verdicts);
	while ((verdict = hash_seq_search(&scan)) != NULL)
		forget_verdict(verdict->table_id);
}

static Verdict *
enter_verdict(Oid table_id)
{
	bool found;
	Verdict *verdict = hash_search(verdicts, &table_id, HASH_ENTER, &found);

	if (!found)
		*verdict = (Verdict){.table_id = table_id};
	return verdict;
}

static void
remember_verdict(Oid table_id, bool finds_rows, uint64 environment, const PlannedStmt *statement)
{
	uint64 generation = 0;
	ListCell *cell;

	foreach(cell, statement->relationOids)
	{
		if (lfirst_oid(cell) == table_id)
			continue;
		enter_verdict(lfirst_oid(cell))->is_dependency = true;
		generation = dependency_generation;
	}

	Verdict *verdict = enter_verdict(table_id);

	verdict->is_known = true;
	verdict->finds_rows = finds_rows;
	verdict->environment = environment;
	verdict->generation = generation;
}

static bool
plan_and_check(Oid table_id, uint64 environment)
{
	MemoryContext planning =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter plan", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(planning);
	uint64 invalidations_before = invalidation_count;
	Relation table = table_open(table_id, NoLock);
	const char *text =
		psprintf("SELECT t FROM %s AS t", quote_identifier(RelationGetRelationName(table)));

	PushActiveSnapshot(ActiveSnapshotSet() ? GetActiveSnapshot() : GetTransactionSnapshot());

	PlannedStmt *statement = planner(select_whole_rows(table), text, 0, NULL);
	bool finds_rows = is_plain_scan_of(statement, table);

	PopActiveSnapshot();
	table_close(table, NoLock);

	/* An invalidation that arrived meanwhile may have been for this very plan. */
	if (invalidation_count == invalidations_before)
		remember_verdict(table_id, finds_rows, environment, statement);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(planning);
	return finds_rows;
}

bool
bf_plain_scan_finds_rows(Oid table_id)
{
	static bool is_planning;
	uint64 environment = hash_environment();
	bool finds_rows = false;

	if (verdicts == NULL)
	{
		HASHCTL layout = {.keysize = sizeof(Oid), .entrysize = sizeof(Verdict)};

		verdicts = hash_create("bloomfilter plain scans", 64, &layout, HASH_ELEM | HASH_BLOBS);
		CacheRegisterRelcacheCallback(invalidate_verdicts, 0);
	}

	const Verdict *known = hash_search(verdicts, &table_id, HASH_FIND, NULL);

	if (known != NULL && known->is_known && known->environment == environment &&
		(known->generation == 0 || known->generation == dependency_generation))
		return known->finds_rows;

	/* Another extension may add a probe to our query, whose paths would then ask again. */
	if (is_planning)
		return false;
	is_planning = true;
	PG_TRY();
	{
		finds_rows = plan_and_check(table_id, environment);
	}
	PG_FINALLY();
	{
		is_planning = false;
	}
	PG_END_TRY();
	return finds_rows;
}
