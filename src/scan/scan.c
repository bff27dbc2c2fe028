#include "scan/scan.h"

#include "utils/guc.h"
#include "utils/plancache.h"

#include "scan/build_node.h"
#include "scan/filter_order.h"
#include "scan/join_filter.h"
#include "scan/materialize_node.h"
#include "scan/scan_node.h"

bool bf_enable_scan = true;
int bf_join_filters = BF_JOIN_FILTERS_OFF;

static const struct config_enum_entry join_filter_modes[] = {
	{"off", BF_JOIN_FILTERS_OFF, false},	 {"on", BF_JOIN_FILTERS_ON, false},
	{"force", BF_JOIN_FILTERS_FORCE, false}, {"false", BF_JOIN_FILTERS_OFF, true},
	{"true", BF_JOIN_FILTERS_ON, true},		 {"no", BF_JOIN_FILTERS_OFF, true},
	{"yes", BF_JOIN_FILTERS_ON, true},		 {"0", BF_JOIN_FILTERS_OFF, true},
	{"1", BF_JOIN_FILTERS_ON, true},		 {NULL, 0, false},
};

CustomScanState *
bf_new_node_state(Size size, const CustomExecMethods *methods)
{
	CustomScanState *state = (CustomScanState *) newNode(size, T_CustomScanState);

	state->methods = methods;
	return state;
}

/* Cached plans would otherwise keep their filters, or go on without. */
static void
replan_on_change(int mode, void *extra)
{
	if (mode != bf_join_filters)
		ResetPlanCache();
}

void
bf_scan_init(void)
{
	DefineCustomBoolVariable("bloomfilter.enable_scan",
							 "Enables plans that probe or build a filter a page at a time.", NULL,
							 &bf_enable_scan, true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomEnumVariable("bloomfilter.join_filters",
							 "Lets hash joins filter the scans beneath their outer side.", NULL,
							 &bf_join_filters, BF_JOIN_FILTERS_OFF, join_filter_modes, PGC_USERSET,
							 GUC_EXPLAIN, NULL, replan_on_change, NULL);
#if PG_VERSION_NUM >= 150000
	MarkGUCPrefixReserved("bloomfilter");
#else
	EmitWarningsOnPlaceholders("bloomfilter");
#endif

	RegisterCustomScanMethods(&bf_scan_methods);
	RegisterCustomScanMethods(&bf_build_methods);
	RegisterCustomScanMethods(&bf_materialize_methods);
	bf_scan_paths_init();
	bf_build_paths_init();
	bf_materialize_paths_init();
	bf_filter_order_init();
	bf_join_plan_init();
	bf_join_collect_init();
	bf_jit_init();
}
