#include "operations.h"

#include "filter.h"

#include "binding/operations.h"
#include "core/memory.h"

#define FILTER(object) &bf_py_filter_type, &(object)

/* Makes a filter of the same class as `model`, or raises bf_failure if there is no value. */
static PyObject *
open_output(PyObject *model, BfOutput value, PyObject *offender)
{
	if (!bf_py_check(value.data != NULL, offender))
		return NULL;

	PyObject *filter = bf_py_new_filter(Py_TYPE(model), (BfBytes){value.data, value.size}, Py_None);

	bf_release(value.data);
	return filter;
}

static PyObject *
unite(PyObject *module, PyObject *arguments)
{
	PyObject *a, *b, *given;
	BfOutput value;

	if (!PyArg_ParseTuple(arguments, "O!O!O:union", FILTER(a), FILTER(b), &given))
		return NULL;

	double max_fpr = given == Py_None ? 0 : PyFloat_AsDouble(given);

	if (PyErr_Occurred())
		return NULL;
	bf_loaded_union(bf_py_loaded(a), bf_py_loaded(b), given == Py_None ? NULL : &max_fpr, &value);
	return open_output(a, value, given);
}

static PyObject *
overlap(PyObject *module, PyObject *arguments)
{
	PyObject *a, *b;
	BfOverlap result;

	if (!PyArg_ParseTuple(arguments, "O!O!:overlap", FILTER(a), FILTER(b)) ||
		!bf_py_check(bf_loaded_overlap(bf_py_loaded(a), bf_py_loaded(b), &result), Py_None))
		return NULL;
	return Py_BuildValue("dd", result.in_both, result.in_either);
}

static PyObject *
dense(PyObject *module, PyObject *arguments)
{
	PyObject *filter;
	BfOutput value;

	if (!PyArg_ParseTuple(arguments, "O!:dense", FILTER(filter)))
		return NULL;
	bf_loaded_dense(bf_py_loaded(filter), &value);
	return open_output(filter, value, Py_None);
}

static PyObject *
diff(PyObject *module, PyObject *arguments)
{
	PyObject *old, *new;
	BfOutput patch;

	if (!PyArg_ParseTuple(arguments, "O!O!:diff", FILTER(old), FILTER(new)) ||
		!bf_py_check(bf_loaded_diff(bf_py_loaded(old), bf_py_loaded(new), &patch), Py_None))
		return NULL;

	PyObject *bytes = PyBytes_FromStringAndSize((const char *) patch.data, (Py_ssize_t) patch.size);

	bf_release(patch.data);
	return bytes;
}

static PyObject *
apply_patch(PyObject *module, PyObject *arguments)
{
	PyObject *old;
	Py_buffer patch;

	if (!PyArg_ParseTuple(arguments, "O!y*:patch", FILTER(old), &patch))
		return NULL;

	PyObject *new = Py_TYPE(old)->tp_alloc(Py_TYPE(old), 0);

	if (new != NULL && !bf_py_check(bf_loaded_patch(bf_py_loaded(old), bf_py_view_bytes(&patch),
													bf_py_loaded(new)),
									Py_None))
		Py_CLEAR(new);
	PyBuffer_Release(&patch);
	return new;
}

PyMethodDef bf_py_operations[] = {
	{"union", unite, METH_VARARGS, NULL},		{"overlap", overlap, METH_VARARGS, NULL},
	{"dense", dense, METH_VARARGS, NULL},		{"diff", diff, METH_VARARGS, NULL},
	{"patch", apply_patch, METH_VARARGS, NULL}, {0},
};
