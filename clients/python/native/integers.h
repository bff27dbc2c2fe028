/* A buffer of integers, such as a NumPy array, read in place. */
#ifndef BF_PYTHON_INTEGERS_H
#define BF_PYTHON_INTEGERS_H

#include "keys.h"

typedef struct BfIntegers
{
	Py_buffer view;
	Py_ssize_t count;
	bool has_sign;
} BfIntegers;

/* Is `keys` a one-dimensional buffer of native integers? If so, release the view after use. */
extern bool bf_py_view_integers(PyObject *keys, BfIntegers *integers);

/* Can the core read the buffer as it is, for a filter with these settings? */
extern bool bf_py_is_int64_array(const BfIntegers *integers, const BfSettings *settings);

/* The hash of one element. The encoder is used unless the filter hashes integers directly. */
extern bool bf_py_hash_element(BfEncoder *encoder, const BfSettings *settings,
							   const BfIntegers *integers, Py_ssize_t index, uint64_t *hash);

/* Hashes the next `*count` elements from `start`, at most BF_BATCH, and then checks for signals. */
extern bool bf_py_hash_batch(BfEncoder *encoder, const BfSettings *settings,
							 const BfIntegers *integers, Py_ssize_t start, uint64_t *hashes,
							 size_t *count);

#endif
