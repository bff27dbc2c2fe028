/* Every kind of filter. A new one is added here, and declared in kind.h. */
#include "core/kind.h"

const BfKind *const bf_kinds[] = {
	&bf_blocked_kind, &bf_classic_kind, &bf_counting_kind, &bf_cuckoo_kind, &bf_fuse_kind, NULL,
};
