/* Macros that hide differences between PostgreSQL versions. */
#ifndef BF_COMMON_COMPAT_H
#define BF_COMMON_COMPAT_H

#include "postgres.h"

#if PG_VERSION_NUM >= 160000
#include "catalog/pg_proc_d.h"
#include "nodes/miscnodes.h"
#include "varatt.h"
#else
#define errsave(context, ...) \
	do \
	{ \
		(void) (context); \
		ereport(ERROR, __VA_ARGS__); \
	} while (0)
#endif

#if PG_VERSION_NUM >= 160000
#define RELATION_FILE_LOCATOR(relation) ((relation)->rd_locator)
#else
#define RELATION_FILE_LOCATOR(relation) ((relation)->rd_node)
#endif

#if PG_VERSION_NUM >= 160000
#define FUNCTION_ACLCHECK(function, role, mode) \
	object_aclcheck(ProcedureRelationId, function, role, mode)
#else
#define FUNCTION_ACLCHECK(function, role, mode) pg_proc_aclcheck(function, role, mode)
#endif

#if PG_VERSION_NUM >= 180000
#define INDEX_BEGINSCAN(heap, index, snapshot, instrument, key_count) \
	index_beginscan(heap, index, snapshot, instrument, key_count, 0)
#else
#define INDEX_BEGINSCAN(heap, index, snapshot, instrument, key_count) \
	index_beginscan(heap, index, snapshot, key_count, 0)
#endif

#if PG_VERSION_NUM < 150000
#define CUSTOMPATH_SUPPORT_PROJECTION 0 /* all custom scans had to */
#endif

#if PG_VERSION_NUM >= 170000
#define MY_LOCAL_TRANSACTION_ID (MyProc->vxid.lxid)
#else
#define MY_LOCAL_TRANSACTION_ID (MyProc->lxid)
#endif

#endif
