/* The type bf_partial, in which a Citus worker sends the state of an aggregate. */
#ifndef BF_FUNCTIONS_PARTIAL_TYPE_H
#define BF_FUNCTIONS_PARTIAL_TYPE_H

#include "common/value.h"

/* No state starts with this byte. It marks a reference to a state that is held elsewhere. */
#define BF_PARTIAL_REFERENCE 0xff

/* The value that a bf_partial datum is or refers to, detoasted. It is valid while the datum is. */
extern struct varlena *bf_resolve_partial(Datum datum);

/* Reports an invalid bf_partial value unless the condition holds. */
extern void bf_require_valid_partial(bool holds);

#endif
