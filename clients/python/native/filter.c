#include "filter.h"

#include "integers.h"

#include "binding/failure.h"
#include "core/format.h"
#include "core/info.h"

/* Below this many keys, giving up the interpreter's lock costs more than the probes. */
#define WORTH_UNLOCKING 8192

typedef struct Filter
{
	PyObject base;
	BfLoaded loaded;
} Filter;

BfLoaded *
bf_py_loaded(PyObject *filter)
{
	return &((Filter *) filter)->loaded;
}

PyObject *
bf_py_write(const BfFilter *filter)
{
	PyObject *value = PyBytes_FromStringAndSize(NULL, (Py_ssize_t) bf_written_size(filter));

	if (value != NULL)
		bf_write(filter, (uint8_t *) PyBytes_AS_STRING(value));
	return value;
}

static BfFilter *
filter_of(PyObject *self)
{
	return &bf_py_loaded(self)->filter;
}

PyObject *
bf_py_new_filter(PyTypeObject *type, BfBytes data, PyObject *source)
{
	PyObject *self = type->tp_alloc(type, 0);

	if (self != NULL && !bf_py_check(bf_load(bf_py_loaded(self), data), source))
		Py_CLEAR(self);
	return self;
}

static PyObject *
filter_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	static char *names[] = {"data", NULL};
	Py_buffer data;

	if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "s*:from_bytes", names, &data))
		return NULL;

	PyObject *self = bf_py_new_filter(type, bf_py_view_bytes(&data), data.obj);

	PyBuffer_Release(&data);
	return self;
}

static void
filter_dealloc(PyObject *self)
{
	bf_loaded_release(bf_py_loaded(self));
	Py_TYPE(self)->tp_free(self);
}

static int
filter_contains(PyObject *self, PyObject *key)
{
	const BfFilter *filter = filter_of(self);
	uint64_t hash;

	if (!bf_py_hash_directly(&filter->settings, key, &hash) &&
		!bf_py_hash_one(&filter->settings, key, &hash))
		return -1;
	return bf_filter_may_contain(filter, hash, NULL);
}

static bool
probe_integers(const BfFilter *filter, BfEncoder *encoder, const BfIntegers *keys, bool *answers)
{
	if (bf_py_is_int64_array(keys, &filter->settings))
	{
		PyThreadState *unlocked = keys->count >= WORTH_UNLOCKING ? PyEval_SaveThread() : NULL;

		bf_filter_probe_int64(filter, keys->view.buf, (size_t) keys->count, answers);
		if (unlocked != NULL)
			PyEval_RestoreThread(unlocked);
		return true;
	}
	for (Py_ssize_t start = 0; start < keys->count; start += BF_BATCH)
	{
		uint64_t hashes[BF_BATCH];
		size_t count;

		if (!bf_py_hash_batch(encoder, &filter->settings, keys, start, hashes, &count))
			return false;
		bf_filter_probe(filter, hashes, count, answers + start);
	}
	return true;
}

/* A memoryview of bools: a list would take longer to make than the probes do. */
static PyObject *
answer_integers(const BfFilter *filter, BfEncoder *encoder, const BfIntegers *keys)
{
	PyObject *bytes = PyByteArray_FromStringAndSize(NULL, keys->count);
	PyObject *view = NULL, *answers = NULL;

	if (bytes != NULL &&
		probe_integers(filter, encoder, keys, (bool *) PyByteArray_AS_STRING(bytes)))
		view = PyMemoryView_FromObject(bytes);
	if (view != NULL)
		answers = PyObject_CallMethod(view, "cast", "s", "?");
	Py_XDECREF(view);
	Py_XDECREF(bytes);
	return answers;
}

static bool
probe_iterator(const BfFilter *filter, BfEncoder *encoder, PyObject *keys, PyObject *answers)
{
	for (size_t count = BF_BATCH; count == BF_BATCH;)
	{
		uint64_t hashes[BF_BATCH];
		bool passes[BF_BATCH];
		PyObject *key;

		for (count = 0; count < BF_BATCH && (key = PyIter_Next(keys)) != NULL; count++)
		{
			if (!bf_py_consume_key(encoder, &filter->settings, key, &hashes[count]))
				return false;
		}
		if (PyErr_Occurred() || PyErr_CheckSignals() < 0)
			return false;
		bf_filter_probe(filter, hashes, count, passes);
		for (size_t i = 0; i < count; i++)
		{
			if (PyList_Append(answers, passes[i] ? Py_True : Py_False) < 0)
				return false;
		}
	}
	return true;
}

static PyObject *
answer_iterable(const BfFilter *filter, BfEncoder *encoder, PyObject *keys)
{
	PyObject *iterator = PyObject_GetIter(keys);
	PyObject *answers = iterator != NULL ? PyList_New(0) : NULL;

	if (answers != NULL && !probe_iterator(filter, encoder, iterator, answers))
		Py_CLEAR(answers);
	Py_XDECREF(iterator);
	return answers;
}

static PyObject *
filter_probe(PyObject *self, PyObject *keys)
{
	BfEncoder encoder;
	BfIntegers integers;
	PyObject *answers;

	bf_encoder_init(&encoder);
	if (bf_py_view_integers(keys, &integers))
	{
		answers = answer_integers(filter_of(self), &encoder, &integers);
		PyBuffer_Release(&integers.view);
	}
	else
		answers = answer_iterable(filter_of(self), &encoder, keys);
	bf_encoder_release(&encoder);
	return answers;
}

static PyObject *
filter_to_bytes(PyObject *self, PyObject *unused)
{
	const BfLoaded *loaded = bf_py_loaded(self);

	return PyBytes_FromStringAndSize((const char *) loaded->value, (Py_ssize_t) loaded->size);
}

static PyObject *
filter_describe(PyObject *self, PyObject *unused)
{
	BfFilter *filter = filter_of(self);
	const BfSettings *settings = &filter->settings;
	BfInfo info = bf_filter_info(filter);
	BfKeyTypeName key_type;
	bool typed = settings->key_type.size > 0;

	return Py_BuildValue("szKdsiIKInddd", settings->kind->name,
						 typed ? bf_name_key_type(settings->key_type.data, key_type) : NULL,
						 (unsigned long long) settings->capacity, settings->fpr,
						 bf_on_full_name(settings->on_full), settings->hash_key.size > 0,
						 filter->layer_count, (unsigned long long) info.bits, info.hashes,
						 (Py_ssize_t) info.bytes, info.fill, info.cardinality, info.fpr);
}

static PyMethodDef filter_methods[] = {
	{"to_bytes", filter_to_bytes, METH_NOARGS, "The value, as filter::bytea gives it."},
	{"_probe", filter_probe, METH_O, NULL},
	{"_describe", filter_describe, METH_NOARGS, NULL},
	{0},
};

PyTypeObject bf_py_filter_type = {
	.ob_base = {PyObject_HEAD_INIT(NULL) 0},
	.tp_name = "pg_bloomfilter._native.Filter",
	.tp_basicsize = sizeof(Filter),
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.tp_new = filter_new,
	.tp_dealloc = filter_dealloc,
	.tp_as_sequence = &(PySequenceMethods){.sq_contains = filter_contains},
	.tp_methods = filter_methods,
};
