#include "integers.h"

#define SIGNED_FORMATS "bhilqn"
#define UNSIGNED_FORMATS "BHILQN"
#define NATIVE_ORDERS (PY_LITTLE_ENDIAN ? "@=<" : "@=>")

/* The letter that the struct module has for the elements, or another if they are not so simple. */
static char
format_of(const Py_buffer *view)
{
	const char *format = view->format + strspn(view->format, NATIVE_ORDERS);

	return strlen(format) == 1 ? format[0] : 'x';
}

/* An exporter that refuses, as NumPy does for dates, is left to be iterated. */
bool
bf_py_view_integers(PyObject *keys, BfIntegers *integers)
{
	Py_buffer *view = &integers->view;

	if (!PyObject_CheckBuffer(keys))
		return false;
	if (PyObject_GetBuffer(keys, view, PyBUF_RECORDS_RO) < 0)
	{
		PyErr_Clear();
		return false;
	}
	if (view->ndim == 1 && strchr(SIGNED_FORMATS UNSIGNED_FORMATS, format_of(view)) != NULL)
	{
		integers->count = view->len / view->itemsize;
		integers->has_sign = strchr(SIGNED_FORMATS, format_of(view)) != NULL;
		return true;
	}
	PyBuffer_Release(view);
	return false;
}

bool
bf_py_is_int64_array(const BfIntegers *integers, const BfSettings *settings)
{
	const Py_buffer *view = &integers->view;

	return bf_hashes_directly(settings, BF_KEY_NUMBER) && view->itemsize == sizeof(int64_t) &&
		   integers->has_sign && PyBuffer_IsContiguous(view, 'C') &&
		   (uintptr_t) view->buf % sizeof(int64_t) == 0;
}

#define WIDEN(bits) \
	case (bits) / 8: \
	{ \
		uint##bits##_t narrow; \
		memcpy(&narrow, element, sizeof(narrow)); \
		return has_sign ? (int64_t) (int##bits##_t) narrow : (int64_t) narrow; \
	}

static int64_t
widen(const char *element, Py_ssize_t size, bool has_sign)
{
	switch (size)
	{
		WIDEN(8)
		WIDEN(16)
		WIDEN(32)
		default:
			WIDEN(64)
	}
}

bool
bf_py_hash_element(BfEncoder *encoder, const BfSettings *settings, const BfIntegers *integers,
				   Py_ssize_t index, uint64_t *hash)
{
	const Py_buffer *view = &integers->view;
	bool has_sign = integers->has_sign;
	Py_ssize_t stride = view->strides != NULL ? view->strides[0] : view->itemsize;
	int64_t integer = widen((const char *) view->buf + index * stride, view->itemsize, has_sign);

	if ((has_sign || integer >= 0) && bf_hashes_directly(settings, BF_KEY_NUMBER))
	{
		*hash = bf_hash_int64(integer);
		return true;
	}

	PyObject *key = has_sign ? PyLong_FromLongLong(integer) : PyLong_FromUnsignedLongLong(integer);
	bool succeeded = key != NULL && bf_py_encode_and_hash(encoder, settings, key, hash);

	Py_XDECREF(key);
	return succeeded;
}

bool
bf_py_hash_batch(BfEncoder *encoder, const BfSettings *settings, const BfIntegers *integers,
				 Py_ssize_t start, uint64_t *hashes, size_t *count)
{
	*count = (size_t) BF_MIN(integers->count - start, BF_BATCH);
	for (size_t i = 0; i < *count; i++)
	{
		if (!bf_py_hash_element(encoder, settings, integers, start + (Py_ssize_t) i, &hashes[i]))
			return false;
	}
	return PyErr_CheckSignals() == 0;
}
