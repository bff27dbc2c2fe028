/* Checks in the catalogs that a table is a shared filter, and that nobody has altered it. */
#ifndef BF_SHARED_DEFINITION_H
#define BF_SHARED_DEFINITION_H

#include "common/compat.h"

#include "utils/rel.h"

/*
 * Fails unless the table is defined as bf_shared_create left it, and is in no subscription. It does
 * not look at the rows. `function` is any function of the extension. Returns the statement trigger.
 */
extern const Trigger *bf_check_definition(Relation table, Oid function);

#endif
