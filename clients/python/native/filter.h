/* The base class of BloomFilter, which loads, probes and describes a value. */
#ifndef BF_PYTHON_FILTER_H
#define BF_PYTHON_FILTER_H

#include "keys.h"

extern PyTypeObject bf_py_filter_type;

#endif
