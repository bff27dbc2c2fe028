/* The base class of BloomFilter, which loads, probes and describes a value. */
#ifndef BF_PYTHON_FILTER_H
#define BF_PYTHON_FILTER_H

#include "keys.h"

#include "binding/loaded.h"

extern PyTypeObject bf_py_filter_type;

/* Loads bytes or hex text as an instance of `type`. `source` is what an error may show. */
extern PyObject *bf_py_new_filter(PyTypeObject *type, BfBytes data, PyObject *source);

/* The value in an instance of that type. */
extern BfLoaded *bf_py_loaded(PyObject *filter);

/* Returns a filter's value as `bytes`. */
extern PyObject *bf_py_write(const BfFilter *filter);

#endif
