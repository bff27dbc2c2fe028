/* The base class of MutableBloomFilter. */
#ifndef BF_PYTHON_MUTABLE_H
#define BF_PYTHON_MUTABLE_H

#include "keys.h"

extern PyTypeObject bf_py_mutable_type;

#endif
