/* The core's Assert. It is compiled into the core's tests, and for a server with assertions. */
#ifndef BF_CORE_INVARIANT_H
#define BF_CORE_INVARIANT_H

#ifdef BF_CHECK_INVARIANTS
#include <assert.h>
#define BF_ASSERT(condition) assert(condition)
#else
#define BF_ASSERT(condition) ((void) 0)
#endif

#endif
