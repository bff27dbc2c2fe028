/* pg_bloomfilter._native. Its Python face, with the documentation, is in __init__.py. */
#include "build.h"
#include "filter.h"
#include "mutable.h"
#include "operations.h"

#include "binding/draft.h"

static PyObject *
shard(PyObject *module, PyObject *arguments)
{
	PyObject *key, *type_name;
	double shards;
	BfBytes name;
	BfKeyType key_type;
	BfSettings settings = {0};
	uint64_t hash;
	uint32_t result;

	if (!PyArg_ParseTuple(arguments, "OdU:shard", &key, &shards, &type_name) ||
		!bf_py_utf8(type_name, &name) ||
		!bf_py_check(bf_parse_key_type(name, &key_type), type_name))
		return NULL;
	settings.key_type = bf_key_type_bytes(&key_type);
	if (!bf_py_hash_one(&settings, key, &hash) ||
		!bf_py_check(bf_checked_shard(hash, shards, &result), PyTuple_GET_ITEM(arguments, 1)))
		return NULL;
	return PyLong_FromUnsignedLong(result);
}

static PyMethodDef functions[] = {
	{"build", (PyCFunction) (void (*)(void)) bf_py_build, METH_FASTCALL, NULL},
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
	if (module != NULL && (PyModule_AddFunctions(module, bf_py_operations) < 0 ||
						   PyModule_AddType(module, &bf_py_filter_type) < 0 ||
						   PyModule_AddType(module, &bf_py_mutable_type) < 0))
		Py_CLEAR(module);
	return module;
}
