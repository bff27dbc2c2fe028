/* Opens a table as a shared filter: locks, privileges, and the backend's cache of filters. */
#ifndef BF_SHARED_TABLE_H
#define BF_SHARED_TABLE_H

#include "shared/header.h"
#include "shared/lock_lease.h"

#include "fmgr.h"
#include "utils/acl.h"

/* An entry in the backend's cache of filters. */
typedef struct BfSharedFilter
{
	Oid table_id; /* the hash key */
	bool is_valid; /* cleared by invalidation messages, and heeded by the next call */
	LOCKMODE lock; /* to release at the end of the call */
	BfRowMap rows;
	BfSharedHeader header;
} BfSharedFilter;

/*
 * Opens the filter that the call's first argument names, and pins its header. `privilege` is
 * ACL_SELECT or ACL_INSERT. `lease` is NULL, or lies in fn_mcxt. Only one filter can be open at a
 * time.
 */
extern BfSharedFilter *bf_open_shared(FunctionCallInfo fcinfo, AclMode privilege,
									  BfLockLease *lease);
extern void bf_close_shared(BfSharedFilter *filter);

/* Opens a table for which the current user has `privilege`. */
extern Relation bf_open_table(Oid table_id, LOCKMODE lock, AclMode privilege);

#endif
