#include "keys.h"

#include <datetime.h>

#include "binding/failure.h"
#include "binding/literals.h"

static PyObject *decimal_type, *uuid_type, *hmac_digest, *make_exception;

static bool
import_from(const char *module_name, const char *name, PyObject **object)
{
	PyObject *module = PyImport_ImportModule(module_name);

	*object = module != NULL ? PyObject_GetAttrString(module, name) : NULL;
	Py_XDECREF(module);
	return *object != NULL;
}

bool
bf_py_import(void)
{
	PyDateTime_IMPORT;
	return PyDateTimeAPI != NULL && import_from("decimal", "Decimal", &decimal_type) &&
		   import_from("uuid", "UUID", &uuid_type) && import_from("hmac", "digest", &hmac_digest) &&
		   import_from("pg_bloomfilter._errors", "make_exception", &make_exception);
}

bool
bf_py_check(bool succeeded, PyObject *offender)
{
	if (succeeded)
		return true;

	PyObject *exception =
		PyObject_CallFunction(make_exception, "is#O", (int) bf_failure.fault, bf_failure.message,
							  (Py_ssize_t) bf_failure.size, offender);

	if (exception != NULL)
		PyErr_SetObject((PyObject *) Py_TYPE(exception), exception);
	Py_XDECREF(exception);
	return false;
}

bool
bf_host_hmac(BfBytes hash_key, BfBytes message, uint8_t digest[BF_HMAC_SIZE])
{
	PyObject *result =
		PyObject_CallFunction(hmac_digest, "y#y#s", hash_key.data, (Py_ssize_t) hash_key.size,
							  message.data, (Py_ssize_t) message.size, "sha256");

	if (result == NULL)
		return false;
	memcpy(digest, PyBytes_AS_STRING(result), BF_HMAC_SIZE);
	Py_DECREF(result);
	return true;
}

bool
bf_py_utf8(PyObject *text, BfBytes *utf8)
{
	Py_ssize_t size = 0;

	utf8->data = (const uint8_t *) PyUnicode_AsUTF8AndSize(text, &size);
	utf8->size = (size_t) size;
	return utf8->data != NULL;
}

/* Puts `form`, a new reference to the str or bytes that stand for `key`, or NULL after an error. */
static bool
put_as(BfEncoder *encoder, BfKeyCode code, PyObject *key, PyObject *form)
{
	BfBytes bytes;
	bool succeeded = form != NULL;

	if (succeeded && PyBytes_Check(form))
		bytes =
			(BfBytes){(const uint8_t *) PyBytes_AS_STRING(form), (size_t) PyBytes_GET_SIZE(form)};
	else
		succeeded = succeeded && bf_py_utf8(form, &bytes);
	succeeded = succeeded && bf_py_check(bf_put_bytes(encoder, code, bytes), key);
	Py_XDECREF(form);
	return succeeded;
}

/* Any value with __index__, which NumPy's integers have. */
static bool
put_integer(BfEncoder *encoder, PyObject *key)
{
	int overflow;
	long long integer = PyLong_AsLongLongAndOverflow(key, &overflow);

	if (overflow != 0)
		return put_as(encoder, BF_KEY_NUMBER, key, PyNumber_ToBase(key, 10));
	return !(integer == -1 && PyErr_Occurred()) &&
		   bf_py_check(bf_put_integer(encoder, integer), key);
}

static int64_t
days_of(PyObject *date)
{
	return bf_date_key(PyDateTime_GET_YEAR(date), PyDateTime_GET_MONTH(date),
					   PyDateTime_GET_DAY(date));
}

/* As for psycopg, an aware datetime is a timestamptz and a naive one a timestamp. */
static bool
put_datetime(BfEncoder *encoder, PyObject *key)
{
	BfKeyCode code = BF_KEY_TIMESTAMP;
	int64_t days = days_of(key);
	int64_t microseconds =
		bf_microseconds(PyDateTime_DATE_GET_HOUR(key), PyDateTime_DATE_GET_MINUTE(key),
						PyDateTime_DATE_GET_SECOND(key)) +
		PyDateTime_DATE_GET_MICROSECOND(key);
	PyObject *offset = PyObject_CallMethod(key, "utcoffset", NULL);

	if (offset == NULL)
		return false;
	if (PyDelta_Check(offset))
	{
		code = BF_KEY_TIMESTAMPTZ;
		days -= PyDateTime_DELTA_GET_DAYS(offset);
		microseconds -= bf_microseconds(0, 0, PyDateTime_DELTA_GET_SECONDS(offset)) +
						PyDateTime_DELTA_GET_MICROSECONDS(offset);
	}
	Py_DECREF(offset);
	return bf_py_check(bf_put_moment(encoder, code, days, microseconds), key);
}

static bool put_key(BfEncoder *encoder, PyObject *key);

static bool
put_tuple(BfEncoder *encoder, PyObject *key)
{
	if (!bf_py_check(bf_begin_row(encoder, (size_t) PyTuple_GET_SIZE(key)), key))
		return false;
	for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(key); i++)
	{
		if (!put_key(encoder, PyTuple_GET_ITEM(key, i)))
			return false;
	}
	bf_end_row(encoder);
	return true;
}

/* A bool is an int and a datetime a date, so the order matters. */
static bool
put_key(BfEncoder *encoder, PyObject *key)
{
	if (PyUnicode_Check(key))
		return put_as(encoder, BF_KEY_TEXT, key, Py_NewRef(key));
	if (PyBool_Check(key))
		return bf_py_check(bf_put_boolean(encoder, key == Py_True), key);
	if (PyBytes_Check(key) || PyByteArray_Check(key) || PyMemoryView_Check(key))
		return put_as(encoder, BF_KEY_BYTEA, key, PyBytes_FromObject(key));
	if (PyIndex_Check(key))
		return put_integer(encoder, key);
	if (PyTuple_Check(key))
		return put_tuple(encoder, key);
	if (PyFloat_Check(key))
		return bf_py_check(bf_put_float(encoder, PyFloat_AS_DOUBLE(key)), key);
	if (PyDateTime_Check(key))
		return put_datetime(encoder, key);
	if (PyDate_Check(key))
		return bf_py_check(bf_put_moment(encoder, BF_KEY_DATE, days_of(key), 0), key);
	if (PyObject_TypeCheck(key, (PyTypeObject *) uuid_type))
		return put_as(encoder, BF_KEY_UUID, key, PyObject_GetAttrString(key, "bytes"));
	if (PyObject_TypeCheck(key, (PyTypeObject *) decimal_type))
		return put_as(encoder, BF_KEY_NUMBER, key, PyObject_Str(key));
	return bf_py_check(key == Py_None ? bf_put_null(encoder) : bf_refuse_key(encoder), key);
}

bool
bf_py_encode_and_hash(BfEncoder *encoder, const BfSettings *settings, PyObject *key, uint64_t *hash)
{
	bf_encoder_start(encoder, settings->key_type);
	return put_key(encoder, key) && bf_encoder_hash(encoder, settings->hash_key, hash);
}

/* The encoder is on the stack, since Python code that runs in the middle of a key may probe too. */
bool
bf_py_hash_one(const BfSettings *settings, PyObject *key, uint64_t *hash)
{
	BfEncoder encoder;

	bf_encoder_init(&encoder);

	bool succeeded = bf_py_encode_and_hash(&encoder, settings, key, hash);

	bf_encoder_release(&encoder);
	return succeeded;
}
