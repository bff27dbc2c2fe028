#include "core/kind.h"

const BfKind *const bf_kinds[] = {
	&bf_blocked_kind,
	NULL,
};
