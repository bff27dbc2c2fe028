/* The module's functions on whole filters. __init__.py makes them methods of BloomFilter. */
#ifndef BF_PYTHON_OPERATIONS_H
#define BF_PYTHON_OPERATIONS_H

#include "keys.h"

extern PyMethodDef bf_py_operations[];

#endif
