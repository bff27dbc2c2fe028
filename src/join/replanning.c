#include "join/replanning.h"

#include "access/xact.h"
#include "catalog/pg_class.h"
#include "utils/inval.h"
#include "utils/plancache.h"
#include "utils/syscache.h"

#include "common/guc.h"
#include "join/estimates.h"

/* Any value would do. A real function with the same hash only causes a needless replanning. */
#define MARK_HASH 0xB100F117

/* Plans from before the library was loaded have no mark. */
static bool may_have_unmarked_plans = true;

static bool may_have_costed_plans;

/* A foreign table without statistics seems cheap, and gets a remote filter all the same. */
static bool
may_get_filters(const PlannedStmt *statement)
{
	ListCell *cell;

	foreach(cell, statement->rtable)
	{
		if (lfirst_node(RangeTblEntry, cell)->relkind == RELKIND_FOREIGN_TABLE)
			return true;
	}
	return statement->planTree->total_cost >= BF_MIN_PLAN_COST;
}

void
bf_mark_for_replanning(PlannedStmt *statement)
{
	if (!may_get_filters(statement))
		return;

	PlanInvalItem *mark = makeNode(PlanInvalItem);

	mark->cacheId = PROCOID;
	mark->hashValue = MARK_HASH;
	statement->invalItems = lappend(statement->invalItems, mark);
}

void
bf_replan_for_mode(int mode, void *extra)
{
	if (mode == bf_join_filters)
		return;

	/* Under `force`, the cheapest plans have filters too. */
	if (may_have_unmarked_plans || mode == BF_JOIN_FILTERS_FORCE ||
		bf_join_filters == BF_JOIN_FILTERS_FORCE)
		ResetPlanCache();
	else
		CallSyscacheCallbacks(PROCOID, MARK_HASH);
	may_have_unmarked_plans = false;
}

bool
bf_may_be_serializable(void)
{
	return IsolationIsSerializable() || DefaultXactIsoLevel == XACT_SERIALIZABLE;
}

/* The default level can also change without a utility statement, as through set_config. */
static void
replan_at_commit(XactEvent event, void *unused)
{
	if (event == XACT_EVENT_PRE_COMMIT)
		bf_replan_if_serializable();
}

void
bf_note_costed_path(void)
{
	static bool has_callback;

	if (!has_callback)
		RegisterXactCallback(replan_at_commit, NULL);
	has_callback = true;
	may_have_costed_plans = true;
}

void
bf_replan_if_serializable(void)
{
	if (may_have_costed_plans && bf_may_be_serializable())
	{
		may_have_costed_plans = false;
		CallSyscacheCallbacks(PROCOID, MARK_HASH);
	}
}
