#include "scan/scan.h"

#include "utils/guc.h"

#include "scan/build_node.h"
#include "scan/scan_node.h"

bool bf_enable_scan = true;

void
bf_scan_init(void)
{
	DefineCustomBoolVariable("bloomfilter.enable_scan",
							 "Enables plans that probe or build a filter a page at a time.", NULL,
							 &bf_enable_scan, true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
#if PG_VERSION_NUM >= 150000
	MarkGUCPrefixReserved("bloomfilter");
#else
	EmitWarningsOnPlaceholders("bloomfilter");
#endif

	RegisterCustomScanMethods(&bf_scan_methods);
	RegisterCustomScanMethods(&bf_build_methods);
	bf_scan_paths_init();
	bf_build_paths_init();
}
