/* From Python's values to hashes. A function that returns false has raised an exception. */
#ifndef BF_PYTHON_KEYS_H
#define BF_PYTHON_KEYS_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "binding/encoder.h"
#include "core/hash.h"

/* Imports what the rest needs. */
extern bool bf_py_import(void);

/* Raises bf_failure unless `succeeded`. `offender` is the value that its message may show. */
extern bool bf_py_check(bool succeeded, PyObject *offender);

static inline BfBytes
bf_py_view_bytes(const Py_buffer *view)
{
	return (BfBytes){view->buf, (size_t) view->len};
}

/* The UTF-8 of a str, which keeps it alive. */
extern bool bf_py_utf8(PyObject *text, BfBytes *utf8);

extern bool bf_py_encode_and_hash(BfEncoder *encoder, const BfSettings *settings, PyObject *key,
								  uint64_t *hash);

/* The same, with an encoder of its own. */
extern bool bf_py_hash_one(const BfSettings *settings, PyObject *key, uint64_t *hash);

/*
 * Hashes an ASCII str or a small int with no encoder. Returns false, and raises nothing, otherwise.
 */
static inline bool
bf_py_hash_directly(const BfSettings *settings, PyObject *key, uint64_t *hash)
{
	if (PyUnicode_CheckExact(key) && PyUnicode_IS_COMPACT_ASCII(key) &&
		bf_hashes_directly(settings, BF_KEY_TEXT))
	{
		*hash = bf_hash_bytes(PyUnicode_DATA(key), (size_t) PyUnicode_GET_LENGTH(key));
		return true;
	}
	if (PyLong_CheckExact(key) && bf_hashes_directly(settings, BF_KEY_NUMBER))
	{
		int overflow;

		*hash = bf_hash_int64(PyLong_AsLongLongAndOverflow(key, &overflow));
		return overflow == 0;
	}
	return false;
}

/* Hashes `key` and drops the reference to it. */
static inline bool
bf_py_consume_key(BfEncoder *encoder, const BfSettings *settings, PyObject *key, uint64_t *hash)
{
	bool succeeded = bf_py_hash_directly(settings, key, hash) ||
					 bf_py_encode_and_hash(encoder, settings, key, hash);

	Py_DECREF(key);
	return succeeded;
}

#endif
