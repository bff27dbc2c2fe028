/* The triggers that mark a table as a shared filter, and keep other commands from changing it. */
#ifndef BF_SHARED_GUARD_H
#define BF_SHARED_GUARD_H

#include "common/compat.h"

#include "utils/rel.h"

#include "core/filter.h"

/* The name of the triggers' function, which is in the extension's schema. */
#define BF_GUARD_FUNCTION "bf_shared_guard"

/* What bf_shared_reset needs to make the filter again when all its rows are lost. */
typedef struct BfSharedRecipe
{
	BfSettings settings;
	int64 window; /* in microseconds, or 0 */
	bool keyed;
} BfSharedRecipe;

/*
 * Creates the triggers on the table of this quoted name, with the recipe as their arguments. Anyone
 * may read those, so they do not include the hash key. SPI must be connected.
 */
extern void bf_create_guard(const char *table, Oid extension_schema, const BfSharedRecipe *recipe);

/* The recipe in the statement trigger, with no hash key. */
extern BfSharedRecipe bf_guard_recipe(Relation table, const Trigger *trigger);

/* Runs TRUNCATE, past the triggers. SPI must be connected. */
extern void bf_truncate_guarded(Oid table_id);

/* Runs a utility command. SPI must be connected. */
extern void bf_run_command(const char *command);

#endif
