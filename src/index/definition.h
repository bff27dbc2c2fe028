/* Checks the columns of a new index. */
#ifndef BF_INDEX_DEFINITION_H
#define BF_INDEX_DEFINITION_H

#include "common/compat.h"

#include "catalog/objectaccess.h"

/* For object_access_hook. Refuses an index with a column that cannot be a key. */
extern void bf_check_index_definition(ObjectAccessType access, Oid catalog, Oid object, int column);

#endif
