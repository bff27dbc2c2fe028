#include "scan/scan_plan.h"

#include "nodes/value.h"

/* A fraction is stored as an Integer node, in these units. */
#define WHOLE 1000000

void
bf_pack_scan_plan(CustomScan *plan, const BfScanPlan *details)
{
	plan->custom_private = list_make5(details->probes, details->conditions, details->join_filters,
									  makeInteger(details->replays),
									  makeInteger((int) (details->formed_share * WHOLE)));
}

BfScanPlan
bf_unpack_scan_plan(const CustomScan *plan)
{
	List *packed = plan->custom_private;

	return (BfScanPlan){.probes = list_nth(packed, 0),
						.conditions = list_nth(packed, 1),
						.join_filters = list_nth(packed, 2),
						.replays = intVal(list_nth(packed, 3)),
						.formed_share = (double) intVal(list_nth(packed, 4)) / WHOLE};
}
