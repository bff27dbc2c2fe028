#include "build.h"

#include "filter.h"
#include "integers.h"

#include "binding/draft.h"

static bool
apply_setting(BfDraft *draft, BfSetting setting, PyObject *value)
{
	if (setting == BF_SET_KIND || setting == BF_SET_ON_FULL || setting == BF_SET_KEY_TYPE)
	{
		BfBytes name;

		return bf_py_utf8(value, &name) &&
			   bf_py_check(bf_draft_set(draft, setting, (BfArgument){.bytes = name}), value);
	}
	if (setting == BF_SET_HASH_KEY)
	{
		Py_buffer secret;

		if (PyObject_GetBuffer(value, &secret, PyBUF_SIMPLE) < 0)
			return false;

		bool succeeded =
			bf_draft_set(draft, setting, (BfArgument){.bytes = bf_py_view_bytes(&secret)});

		PyBuffer_Release(&secret);
		return bf_py_check(succeeded, Py_None);
	}

	double number = PyFloat_AsDouble(value);

	return !PyErr_Occurred() &&
		   bf_py_check(bf_draft_set(draft, setting, (BfArgument){.number = number}), value);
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
				bf_py_consume_key(encoder, settings, key, &hash) && add_hash(draft, encoder, hash);
	}
	Py_XDECREF(iterator);
	return !PyErr_Occurred();
}

PyObject *
bf_py_build(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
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
		value = bf_py_write(&draft.result);
	bf_encoder_release(&encoder);
	bf_draft_release(&draft);
	return value;
}
