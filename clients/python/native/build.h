/* BloomFilter.build. */
#ifndef BF_PYTHON_BUILD_H
#define BF_PYTHON_BUILD_H

#include "keys.h"

/* build(keys, *settings), with every setting in the order of BfSetting. Returns the bytes. */
extern PyObject *bf_py_build(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
