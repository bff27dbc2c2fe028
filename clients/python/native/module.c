/* pg_bloomfilter._native. Its Python face, with the documentation, is in __init__.py. */
#include "integers.h"

#include "binding/draft.h"
#include "binding/failure.h"
#include "binding/loaded.h"
#include "core/format.h"

/* Below this many keys, giving up the interpreter's lock costs more than the probes. */
#define WORTH_UNLOCKING 8192

typedef struct Filter
{
	PyObject base;
	BfLoaded loaded;
} Filter;

static BfFilter *
filter_of(PyObject *self)
{
	return &((Filter *) self)->loaded.filter;
}

static BfBytes
view_bytes(const Py_buffer *view)
{
	return (BfBytes){view->buf, (size_t) view->len};
}

static bool
load_binary(BfLoaded *loaded, BfBytes value)
{
	if (!bf_loaded_reserve(loaded, value.data, value.size))
		return false;
	memcpy(loaded->value, value.data, value.size);
	return bf_loaded_open(loaded);
}

static bool
load_text(BfLoaded *loaded, BfBytes text)
{
	uint8_t *value = malloc(text.size / 2 + 1);
	size_t size;

	if (value == NULL)
		return bf_built(BF_NO_MEMORY);

	bool succeeded =
		bf_decode_hex(text, value, &size) && load_binary(loaded, (BfBytes){value, size});

	free(value);
	return succeeded;
}

static PyObject *
filter_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	static char *names[] = {"data", NULL};
	Py_buffer data;

	if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "s*:from_bytes", names, &data))
		return NULL;

	Filter *self = (Filter *) type->tp_alloc(type, 0);
	BfBytes given = view_bytes(&data);

	if (self != NULL &&
		!bf_py_check((bf_is_binary(given) ? load_binary : load_text)(&self->loaded, given),
					 data.obj))
		Py_CLEAR(self);
	PyBuffer_Release(&data);
	return (PyObject *) self;
}

static void
filter_dealloc(PyObject *self)
{
	bf_loaded_release(&((Filter *) self)->loaded);
	Py_TYPE(self)->tp_free(self);
}

/* The encoder is on the stack, since Python code that runs in the middle of a key may probe too. */
static __attribute__((noinline)) bool
hash_one(const BfSettings *settings, PyObject *key, uint64_t *hash)
{
	BfEncoder encoder;

	bf_encoder_init(&encoder);

	bool succeeded = bf_py_encode_and_hash(&encoder, settings, key, hash);

	bf_encoder_release(&encoder);
	return succeeded;
}

static int
filter_contains(PyObject *self, PyObject *key)
{
	const BfFilter *filter = filter_of(self);
	uint64_t hash;

	if (!bf_py_hash_directly(&filter->settings, key, &hash) &&
		!hash_one(&filter->settings, key, &hash))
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
		Py_ssize_t count = BF_MIN(keys->count - start, BF_BATCH);
		uint64_t hashes[BF_BATCH];

		for (Py_ssize_t i = 0; i < count; i++)
		{
			if (!bf_py_hash_element(encoder, &filter->settings, keys, start + i, &hashes[i]))
				return false;
		}
		bf_filter_probe(filter, hashes, (size_t) count, answers + start);
		if (PyErr_CheckSignals() < 0)
			return false;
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

/* Hashes `key` and drops the reference to it. */
static bool
consume_key(BfEncoder *encoder, const BfSettings *settings, PyObject *key, uint64_t *hash)
{
	bool succeeded = bf_py_hash_directly(settings, key, hash) ||
					 bf_py_encode_and_hash(encoder, settings, key, hash);

	Py_DECREF(key);
	return succeeded;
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
			if (!consume_key(encoder, &filter->settings, key, &hashes[count]))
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
	const BfLoaded *loaded = &((Filter *) self)->loaded;

	return PyBytes_FromStringAndSize((const char *) loaded->value, (Py_ssize_t) loaded->size);
}

static PyObject *
filter_describe(PyObject *self, PyObject *unused)
{
	BfInfo info;

	bf_describe(filter_of(self), &info);
	return Py_BuildValue("ssLdsLLLLLddd", info.kind, info.key_type, (long long) info.capacity,
						 info.target_fpr, info.on_full, (long long) info.keyed,
						 (long long) info.layers, (long long) info.bits, (long long) info.hashes,
						 (long long) info.bytes, info.fill, info.cardinality, info.fpr);
}

static bool
apply_setting(BfDraft *draft, BfSetting setting, PyObject *value)
{
	if (setting == BF_SET_KIND || setting == BF_SET_ON_FULL || setting == BF_SET_KEY_TYPE)
	{
		BfBytes name;

		return bf_py_utf8(value, &name) &&
			   bf_py_check(bf_draft_set_bytes(draft, setting, name), value);
	}
	if (setting == BF_SET_HASH_KEY)
	{
		Py_buffer secret;

		if (PyObject_GetBuffer(value, &secret, PyBUF_SIMPLE) < 0)
			return false;

		bool succeeded = bf_draft_set_bytes(draft, setting, view_bytes(&secret));

		PyBuffer_Release(&secret);
		return bf_py_check(succeeded, Py_None);
	}

	double number = PyFloat_AsDouble(value);

	return !PyErr_Occurred() && bf_py_check(bf_draft_set_number(draft, setting, number), value);
}

static bool
start_draft(BfDraft *draft, PyObject *const *settings)
{
	for (BfSetting setting = 0; setting < BF_SETTING_COUNT; setting++)
	{
		if (settings[setting] != Py_None && !apply_setting(draft, setting, settings[setting]))
			return false;
	}
	return bf_py_check(bf_draft_start(draft), Py_None);
}

static bool
add_hash(BfDraft *draft, const BfEncoder *encoder, uint64_t hash)
{
	bf_draft_meet_key(draft, encoder);
	return bf_py_check(bf_draft_add_hash(draft, hash), Py_None) &&
		   (draft->staged_count > 0 || PyErr_CheckSignals() == 0);
}

static bool
add_keys(BfDraft *draft, BfEncoder *encoder, PyObject *keys)
{
	const BfSettings *settings = bf_draft_settings(draft);
	BfIntegers integers;
	uint64_t hash;
	bool succeeded = true;

	if (bf_py_view_integers(keys, &integers))
	{
		for (Py_ssize_t i = 0; succeeded && i < integers.count; i++)
			succeeded = bf_py_hash_element(encoder, settings, &integers, i, &hash) &&
						add_hash(draft, encoder, hash);
		PyBuffer_Release(&integers.view);
		return succeeded;
	}

	PyObject *iterator = PyObject_GetIter(keys), *key;

	while (iterator != NULL && succeeded && (key = PyIter_Next(iterator)) != NULL)
	{
		if (key == Py_None)
			Py_DECREF(key);
		else
			succeeded =
				consume_key(encoder, settings, key, &hash) && add_hash(draft, encoder, hash);
	}
	Py_XDECREF(iterator);
	return !PyErr_Occurred();
}

/* build(keys, *settings), with every setting in the order of BfSetting. Returns the bytes. */
static PyObject *
build(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
	BfDraft draft;
	BfEncoder encoder;
	PyObject *value = NULL;

	if (count != 1 + BF_SETTING_COUNT)
		return PyErr_Format(PyExc_TypeError, "build takes keys and %d settings", BF_SETTING_COUNT);
	bf_draft_init(&draft);
	bf_encoder_init(&encoder);
	if (start_draft(&draft, arguments + 1) && add_keys(&draft, &encoder, arguments[0]) &&
		bf_py_check(bf_draft_finish(&draft), Py_None))
		value = PyBytes_FromStringAndSize(NULL, (Py_ssize_t) bf_written_size(&draft.result));
	if (value != NULL)
		bf_write(&draft.result, (uint8_t *) PyBytes_AS_STRING(value));
	bf_encoder_release(&encoder);
	bf_draft_release(&draft);
	return value;
}

static PyObject *
shard(PyObject *module, PyObject *arguments)
{
	PyObject *key, *type_name;
	double shards;
	BfKeyType key_type;
	BfSettings settings = {0};
	uint64_t hash;
	uint32_t result;

	if (!PyArg_ParseTuple(arguments, "OdO:shard", &key, &shards, &type_name))
		return NULL;
	if (type_name != Py_None)
	{
		BfBytes name;

		if (!bf_py_utf8(type_name, &name) ||
			!bf_py_check(bf_parse_key_type(name, &key_type), type_name))
			return NULL;
		settings.key_type = (BfBytes){key_type.codes, key_type.size};
	}
	if (!hash_one(&settings, key, &hash) ||
		!bf_py_check(bf_checked_shard(hash, shards, &result), PyTuple_GET_ITEM(arguments, 1)))
		return NULL;
	return PyLong_FromUnsignedLong(result);
}

static PyMethodDef filter_methods[] = {
	{"to_bytes", filter_to_bytes, METH_NOARGS, "The value, as filter::bytea gives it."},
	{"_probe", filter_probe, METH_O, NULL},
	{"_describe", filter_describe, METH_NOARGS, NULL},
	{0},
};

static PyTypeObject filter_type = {
	.ob_base = {PyObject_HEAD_INIT(NULL) 0},
	.tp_name = "pg_bloomfilter._native.Filter",
	.tp_basicsize = sizeof(Filter),
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.tp_new = filter_new,
	.tp_dealloc = filter_dealloc,
	.tp_as_sequence = &(PySequenceMethods){.sq_contains = filter_contains},
	.tp_methods = filter_methods,
};

static PyMethodDef functions[] = {
	{"build", (PyCFunction) (void (*)(void)) build, METH_FASTCALL, NULL},
	{"shard", shard, METH_VARARGS, NULL},
	{0},
};

static PyModuleDef definition = {
	.m_base = PyModuleDef_HEAD_INIT,
	.m_name = "pg_bloomfilter._native",
	.m_size = -1,
	.m_methods = functions,
};

PyMODINIT_FUNC
PyInit__native(void)
{
	PyObject *module = bf_py_import() ? PyModule_Create(&definition) : NULL;

	bf_choose_kernels();
	if (module != NULL && PyModule_AddType(module, &filter_type) < 0)
		Py_CLEAR(module);
	return module;
}
