/* The interpreter's lock is never given up here, so threads can share one of these. */
#include "mutable.h"

#include "filter.h"
#include "integers.h"

#include "binding/mutable.h"

typedef struct Mutable
{
	PyObject base;
	BfMutable mutable;
} Mutable;

static BfMutable *
mutable_of(PyObject *self)
{
	return &((Mutable *) self)->mutable;
}

static PyObject *
mutable_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	static char *names[] = {"start", NULL};
	PyObject *start;

	if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O!:MutableBloomFilter", names,
									 &bf_py_filter_type, &start))
		return NULL;

	PyObject *self = type->tp_alloc(type, 0);

	if (self != NULL &&
		!bf_py_check(bf_mutable_start(mutable_of(self), &bf_py_loaded(start)->filter), Py_None))
		Py_CLEAR(self);
	return self;
}

static void
mutable_dealloc(PyObject *self)
{
	bf_mutable_release(mutable_of(self));
	Py_TYPE(self)->tp_free(self);
}

static int
mutable_contains(PyObject *self, PyObject *key)
{
	const BfSettings *settings = bf_mutable_settings(mutable_of(self));
	uint64_t hash;

	if (!bf_py_hash_directly(settings, key, &hash) && !bf_py_hash_one(settings, key, &hash))
		return -1;
	return bf_mutable_may_contain(mutable_of(self), hash);
}

/* Gives a filter that has no key type that of `key`. */
static bool
meet_key(BfMutable *mutable, PyObject *key)
{
	BfEncoder encoder;
	uint64_t hash;

	bf_encoder_init(&encoder);

	bool succeeded = bf_py_encode_and_hash(&encoder, bf_mutable_settings(mutable), key, &hash);

	if (succeeded)
		bf_draft_meet_key(&mutable->draft, &encoder);
	bf_encoder_release(&encoder);
	return succeeded;
}

/* The first key is encoded twice, since another thread may set the key type in the middle. */
static bool
add_key(BfMutable *mutable, PyObject *key)
{
	const BfSettings *settings = bf_mutable_settings(mutable);
	uint64_t hash;

	if (key == Py_None)
		return true;
	return (settings->key_type.size > 0 || meet_key(mutable, key)) &&
		   (bf_py_hash_directly(settings, key, &hash) || bf_py_hash_one(settings, key, &hash)) &&
		   bf_py_check(bf_mutable_add(mutable, &hash, 1), key);
}

static PyObject *
mutable_add(PyObject *self, PyObject *key)
{
	return add_key(mutable_of(self), key) ? Py_NewRef(Py_None) : NULL;
}

static bool
add_integers(BfMutable *mutable, BfEncoder *encoder, const BfIntegers *keys)
{
	for (Py_ssize_t start = 0; start < keys->count; start += BF_BATCH)
	{
		Py_ssize_t count = BF_MIN(keys->count - start, BF_BATCH);
		uint64_t hashes[BF_BATCH];

		for (Py_ssize_t i = 0; i < count; i++)
		{
			if (!bf_py_hash_element(encoder, bf_mutable_settings(mutable), keys, start + i,
									&hashes[i]))
				return false;
			bf_draft_meet_key(&mutable->draft, encoder);
		}
		if (!bf_py_check(bf_mutable_add(mutable, hashes, (size_t) count), Py_None) ||
			PyErr_CheckSignals() < 0)
			return false;
	}
	return true;
}

/* Each key is added before the iterator resumes, because that may probe this filter. */
static void
add_iterable(BfMutable *mutable, PyObject *keys)
{
	PyObject *iterator = PyObject_GetIter(keys), *key;
	bool succeeded = iterator != NULL;

	for (size_t count = 1; succeeded && (key = PyIter_Next(iterator)) != NULL; count++)
	{
		succeeded = add_key(mutable, key) && (count % BF_BATCH != 0 || PyErr_CheckSignals() == 0);
		Py_DECREF(key);
	}
	Py_XDECREF(iterator);
}

static PyObject *
mutable_add_many(PyObject *self, PyObject *keys)
{
	BfIntegers integers;
	BfEncoder encoder;

	if (bf_py_view_integers(keys, &integers))
	{
		bf_encoder_init(&encoder);
		add_integers(mutable_of(self), &encoder, &integers);
		bf_encoder_release(&encoder);
		PyBuffer_Release(&integers.view);
	}
	else
		add_iterable(mutable_of(self), keys);
	return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static bool
probe_integers(const BfMutable *mutable, BfEncoder *encoder, const BfIntegers *keys, bool *answers)
{
	for (Py_ssize_t start = 0; start < keys->count; start += BF_BATCH)
	{
		uint64_t hashes[BF_BATCH];
		size_t count;

		if (!bf_py_hash_batch(encoder, bf_mutable_settings(mutable), keys, start, hashes, &count))
			return false;
		bf_mutable_probe(mutable, hashes, count, answers + start);
	}
	return true;
}

/* Returns a bytearray of answers, or None if `keys` is not a buffer of integers. */
static PyObject *
mutable_probe_buffer(PyObject *self, PyObject *keys)
{
	BfIntegers integers;
	BfEncoder encoder;

	if (!bf_py_view_integers(keys, &integers))
		return Py_NewRef(Py_None);

	PyObject *answers = PyByteArray_FromStringAndSize(NULL, integers.count);

	bf_encoder_init(&encoder);
	if (answers != NULL && !probe_integers(mutable_of(self), &encoder, &integers,
										   (bool *) PyByteArray_AS_STRING(answers)))
		Py_CLEAR(answers);
	bf_encoder_release(&encoder);
	PyBuffer_Release(&integers.view);
	return answers;
}

static PyObject *
mutable_to_bytes(PyObject *self, PyObject *unused)
{
	BfDraft *draft = &mutable_of(self)->draft;

	return bf_py_check(bf_mutable_finish(mutable_of(self)), Py_None) ? bf_py_write(&draft->result)
																	 : NULL;
}

static PyMethodDef mutable_methods[] = {
	{"add", mutable_add, METH_O, "Adds a key in constant time. Like bf_add, it skips None."},
	{"_add_many", mutable_add_many, METH_O, NULL},
	{"_probe_buffer", mutable_probe_buffer, METH_O, NULL},
	{"_to_bytes", mutable_to_bytes, METH_NOARGS, NULL},
	{0},
};

PyTypeObject bf_py_mutable_type = {
	.ob_base = {PyObject_HEAD_INIT(NULL) 0},
	.tp_name = "pg_bloomfilter._native.Mutable",
	.tp_basicsize = sizeof(Mutable),
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.tp_new = mutable_new,
	.tp_dealloc = mutable_dealloc,
	.tp_as_sequence = &(PySequenceMethods){.sq_contains = mutable_contains},
	.tp_methods = mutable_methods,
};
