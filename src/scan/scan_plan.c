#include "scan/scan_plan.h"

/* A fraction is stored as an integer, in these units. */
#define WHOLE 1000000

void
bf_pack_scan_plan(CustomScan *plan, const BfScanPlan *details)
{
	plan->custom_private =
		list_make4(details->probes, details->conditions, details->join_filters,
				   list_make3_int(details->replays, (int) (details->passing_fraction * WHOLE),
								  details->hides_counters));
}

BfScanPlan
bf_unpack_scan_plan(const CustomScan *plan)
{
	List *packed = plan->custom_private;
	List *numbers = llast(packed);

	return (BfScanPlan){.probes = list_nth(packed, 0),
						.conditions = list_nth(packed, 1),
						.join_filters = list_nth(packed, 2),
						.replays = linitial_int(numbers),
						.passing_fraction = (double) lsecond_int(numbers) / WHOLE,
						.hides_counters = lthird_int(numbers)};
}
