/*
 * Citus has two ways to run an aggregate on its workers. For any other it pulls all rows to the
 * coordinator.
 *
 * The general way wraps the aggregate in worker_partial_agg. That is no use here: it raises an
 * error for a polymorphic argument, and looks the transition function up again for each row.
 *
 * The other is for aggregates that it knows by name. For one named bit_or, the workers run the call
 * as it stands, and the coordinator passes their results to the bit_or that takes the result type.
 * So the extension has aggregates of that name, which give and take the type bf_partial, and in a
 * query of a distributed table we rewrite
 *
 *     bf_agg(key, capacity)   as   bf_from_partial(bit_or(key, capacity))
 *
 * and bf_union_agg likewise. The result is the same wherever Citus then chooses to run the parts.
 * functions/distributed.c implements them.
 */
#include "planner/citus.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "functions/aggregate.h"
#include "planner/calls.h"

/* The column of pg_dist_partition that names a table. */
#define LOGICALRELID 1

typedef struct Context
{
	Oid catalog; /* pg_dist_partition */
	Query *query; /* whose aggregates are being rewritten */
} Context;

static bool
is_distributed(Oid table, Oid catalog_id)
{
	Relation catalog = table_open(catalog_id, AccessShareLock);
	Oid index = get_relname_relid("pg_dist_partition_logical_relid_index", PG_CATALOG_NAMESPACE);
	ScanKeyData key;

	ScanKeyInit(&key, LOGICALRELID, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table));

	SysScanDesc scan = systable_beginscan(catalog, index, OidIsValid(index), NULL, 1, &key);
	bool found = HeapTupleIsValid(systable_getnext(scan));

	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

/* Looks in the query's FROM list, and in those of the subqueries there. */
static bool
reads_distributed_table(const Query *query, Oid catalog)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, query->rtable)
	{
		RangeTblEntry *entry = lfirst(cell);

		if (entry->rtekind == RTE_RELATION ? is_distributed(entry->relid, catalog)
										   : entry->rtekind == RTE_SUBQUERY &&
												 reads_distributed_table(entry->subquery, catalog))
			return true;
	}
	return false;
}

/* The function with this name and signature in the schema of `sibling`, or InvalidOid. */
static Oid
find_beside(Oid sibling, const char *name, const Oid *types, int count)
{
	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
						   PointerGetDatum(buildoidvector(types, count)),
						   ObjectIdGetDatum(get_func_namespace(sibling)));
}

static bool
have_one_extension(Oid function, Oid other)
{
	Oid extension = getExtensionOfObject(ProcedureRelationId, function);

	return OidIsValid(extension) && extension == getExtensionOfObject(ProcedureRelationId, other);
}

/* A role that may not run the aggregate must get the usual error. */
static bool
can_be_split(Aggref *aggref)
{
	return aggref->agglevelsup == 0 && aggref->aggorder == NIL && aggref->aggdistinct == NIL &&
		   (bf_is_build_aggregate((Node *) aggref) || bf_is_union_aggregate((Node *) aggref)) &&
		   FUNCTION_ACLCHECK(aggref->aggfnoid, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
}

/* Leaves the aggregate alone in a database whose extension is still at version 1.0. */
static Node *
split(Aggref *aggref)
{
	Oid types[FUNC_MAX_ARGS];
	Oid *declared;
	int count;

	get_func_signature(aggref->aggfnoid, &declared, &count);
	memcpy(types, declared, count * sizeof(Oid));

	/* A bit_or of one argument would be taken for the coordinator's, so a NULL setting is added. */
	bool adds_setting = count == 1;

	if (adds_setting)
		types[count++] = FLOAT8OID;

	Oid on_workers = find_beside(aggref->aggfnoid, BF_SHARD_AGGREGATE, types, count);
	Oid partial_type = OidIsValid(on_workers) ? get_func_rettype(on_workers) : InvalidOid;
	Oid finish = find_beside(aggref->aggfnoid, "bf_from_partial", &partial_type, 1);

	/* Whoever can create objects in the extension's schema could have put these names there. */
	if (!OidIsValid(finish) || !have_one_extension(aggref->aggfnoid, on_workers) ||
		!have_one_extension(aggref->aggfnoid, finish))
		return (Node *) aggref;

	Oid result_type = aggref->aggtype;

	aggref->aggfnoid = on_workers;
	aggref->aggtype = partial_type;
	if (adds_setting)
	{
		Expr *none = (Expr *) makeNullConst(FLOAT8OID, -1, InvalidOid);

		aggref->args = lappend(aggref->args, makeTargetEntry(none, 2, NULL, false));
		aggref->aggargtypes = lappend_oid(list_copy(aggref->aggargtypes), FLOAT8OID);
	}
	return (Node *) makeFuncExpr(finish, result_type, list_make1(aggref), InvalidOid, InvalidOid,
								 COERCE_EXPLICIT_CALL);
}

static Node *
split_aggregates(Node *node, Context *context)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
	{
		Context inner = {context->catalog, (Query *) node};

		return (Node *) query_tree_mutator(inner.query, split_aggregates, &inner, 0);
	}
	node = expression_tree_mutator(node, split_aggregates, context);
	if (IsA(node, Aggref) && can_be_split((Aggref *) node) &&
		reads_distributed_table(context->query, context->catalog))
		return split((Aggref *) node);
	return node;
}

static bool
has_our_aggregate(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_our_aggregate, context, 0);
	return (IsA(node, Aggref) && can_be_split((Aggref *) node)) ||
		   expression_tree_walker(node, has_our_aggregate, context);
}

Query *
bf_split_aggregates_for_citus(Query *query)
{
	Oid catalog = get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE);

	if (!OidIsValid(catalog) || !has_our_aggregate((Node *) query, NULL))
		return query;
	return (Query *) split_aggregates((Node *) query, &(Context){.catalog = catalog});
}
