#include "binding/encoder.h"

#include <assert.h>
#include <math.h>

#include "binding/failure.h"
#include "binding/literals.h"
#include "core/hash.h"
#include "core/key_bits.h"
#include "core/memory.h"
#include "core/parquet_key.h"

void
bf_encoder_init(BfEncoder *encoder)
{
	encoder->data = encoder->small;
	encoder->room = sizeof(encoder->small);
}

void
bf_encoder_release(BfEncoder *encoder)
{
	if (encoder->data != encoder->small)
		bf_release(encoder->data);
}

void
bf_encoder_start(BfEncoder *encoder, BfBytes key_type)
{
	encoder->column = key_type.size > 0 ? bf_parquet_column(key_type.data) : NULL;
	encoder->key_type = encoder->column != NULL ? (BfBytes){&encoder->column->code, 1} : key_type;
	encoder->next_type = encoder->inferred.size = encoder->size = 0;
	encoder->depth = 0;
}

BfKeyCode
bf_expected_code(const BfEncoder *encoder)
{
	return encoder->key_type.size > 0 ? encoder->key_type.data[encoder->next_type] : BF_KEY_NONE;
}

bool
bf_refuse_key(const BfEncoder *encoder)
{
	BfKeyCode code = bf_expected_code(encoder);
	BfKeyTypeName name;

	if (code == BF_KEY_NONE)
		return bf_fail(BF_FAULT_TYPE, "{} cannot be a key: convert it to a number, text or bytes");
	bf_name_key_type(encoder->key_type.data + encoder->next_type, name);
	if (code == BF_KEY_TIME || code == BF_KEY_TIMETZ ||
		(code >= BF_KEY_INTERVAL && code <= BF_KEY_ARRAY))
		return bf_fail(
			BF_FAULT_TYPE,
			"this client cannot encode {} as key type %s: build the filter from key::text, and probe with that",
			name);
	return bf_fail(BF_FAULT_TYPE, "{} does not match the key type %s: convert it to that type",
				   name);
}

static bool
refuse_complexity(void)
{
	return bf_fail(BF_FAULT_VALUE, "a key may have up to %u fields, and nest rows %u deep",
				   BF_MAX_KEY_TYPE_SIZE - 2, BF_MAX_KEY_DEPTH);
}

/* Checks the next byte of the key type, or records it. */
static bool
accept(BfEncoder *encoder, uint8_t code)
{
	if (encoder->key_type.size > 0)
	{
		if (bf_expected_code(encoder) != code)
			return bf_refuse_key(encoder);
		encoder->next_type++;
		return true;
	}
	if (encoder->inferred.size == BF_MAX_KEY_TYPE_SIZE)
		return refuse_complexity();
	encoder->inferred.codes[encoder->inferred.size++] = code;
	return true;
}

static bool
grow(BfEncoder *encoder, size_t needed)
{
	size_t room = BF_MAX(needed, encoder->room + encoder->room / 2);
	uint8_t *data = bf_host_alloc(NULL, room);

	if (data == NULL)
		return bf_check_status(BF_NO_MEMORY);
	memcpy(data, encoder->data, encoder->size);
	bf_encoder_release(encoder);
	encoder->data = data;
	encoder->room = room;
	return true;
}

/* Room for a value of `size` bytes, after its length if it is in a row. NULL after a failure. */
static uint8_t *
append(BfEncoder *encoder, size_t size)
{
	size_t start = encoder->size + (encoder->depth > 0 ? BF_MEMBER_PREFIX_SIZE : 0);

	if (start + size > encoder->room && !grow(encoder, start + size))
		return NULL;
	if (encoder->depth > 0)
		bf_write_member_prefix(encoder->data + encoder->size, size);
	encoder->size = start + size;
	return encoder->data + start;
}

/* Ends a scalar. For a Parquet column, that is the whole key, and gets the column's encoding. */
static bool
finish_scalar(BfEncoder *encoder, bool has_point)
{
	if (encoder->column == NULL)
		return true;

	BfBytes encoding = {encoder->data, encoder->size};
	BfParquetKeyFault fault =
		bf_convert_to_parquet(encoder->column, has_point, &encoding, encoder->data);
	BfKeyTypeName name;

	encoder->size = encoding.size;
	return fault == BF_PARQUET_KEY_OK ||
		   bf_fail(BF_FAULT_VALUE, "a filter of key type %s cannot answer for {}: %s",
				   bf_name_key_type(&encoder->column->marker, name), bf_parquet_key_problem(fault));
}

static bool
put(BfEncoder *encoder, BfKeyCode code, BfBytes encoding)
{
	uint8_t *target = accept(encoder, code) ? append(encoder, encoding.size) : NULL;

	if (target != NULL && encoding.size > 0)
		memcpy(target, encoding.data, encoding.size);
	return target != NULL && finish_scalar(encoder, false);
}

/* The low `size` bytes of a number. */
static bool
put_bits(BfEncoder *encoder, BfKeyCode code, uint64_t bits, size_t size)
{
	uint8_t bytes[sizeof(bits)];

	bf_store64(bytes, bits);
	return put(encoder, code, (BfBytes){bytes, size});
}

bool
bf_put_integer(BfEncoder *encoder, int64_t integer)
{
	return put_bits(encoder, BF_KEY_NUMBER, (uint64_t) integer, 8);
}

bool
bf_put_boolean(BfEncoder *encoder, bool boolean)
{
	return put_bits(encoder, BF_KEY_BOOLEAN, boolean, 1);
}

static bool
put_real(BfEncoder *encoder, double number)
{
	/* Drivers read a real's text as a double. This one alone then rounds to its neighbour. */
	float real =
		fabs(number) == 7.038531e-26 ? copysignf(7.038531e-26F, (float) number) : (float) number;

	if ((isinf(real) && !isinf(number)) || (real == 0 && number != 0))
		return bf_fail(BF_FAULT_VALUE, "{} is out of range for the key type real");
	return put_bits(encoder, BF_KEY_REAL, bf_real_key_bits(real), 4);
}

bool
bf_put_float(BfEncoder *encoder, double number)
{
	if (bf_expected_code(encoder) == BF_KEY_REAL)
		return put_real(encoder, number);
	return put_bits(encoder, BF_KEY_DOUBLE, bf_double_key_bits(number), 8);
}

bool
bf_put_moment(BfEncoder *encoder, BfKeyCode code, int64_t days, int64_t microseconds)
{
	int64_t key = code == BF_KEY_DATE ? days : bf_timestamp_key(days, microseconds);

	return put_bits(encoder, code, (uint64_t) key, 8);
}

static bool
put_moment_text(BfEncoder *encoder, BfKeyCode code, BfBytes text)
{
	BfMoment moment;

	if (!bf_read_moment(text, code, &moment))
		return false;
	if (moment.infinity == 0)
		return bf_put_moment(encoder, code, moment.days, moment.microseconds);

	uint64_t latest = code == BF_KEY_DATE ? BF_INFINITE_DATE_KEY : BF_INFINITE_TIMESTAMP_KEY;

	return put_bits(encoder, code, moment.infinity > 0 ? latest : ~latest, 8);
}

static bool
put_decimal_text(BfEncoder *encoder, BfBytes text)
{
	BfDecimal decimal;

	if (!bf_read_decimal(text, &decimal) || !accept(encoder, BF_KEY_NUMBER))
		return false;

	uint8_t *target = append(encoder, bf_encode_decimal(&decimal, NULL));

	if (target != NULL)
		bf_encode_decimal(&decimal, target);
	return target != NULL &&
		   finish_scalar(encoder, (int64_t) decimal.fraction.size > decimal.exponent);
}

static bool
put_text(BfEncoder *encoder, BfBytes text)
{
	BfKeyCode code = bf_expected_code(encoder);
	uint8_t uuid[BF_UUID_SIZE];

	switch (code)
	{
		case BF_KEY_CHAR:
			while (text.size > 0 && text.data[text.size - 1] == ' ')
				text.size--;
			return put(encoder, code, text);
		case BF_KEY_NUMBER:
			return put_decimal_text(encoder, text);
		case BF_KEY_UUID:
			return bf_read_uuid(text, uuid) && put(encoder, code, (BfBytes){uuid, sizeof(uuid)});
		case BF_KEY_DATE:
		case BF_KEY_TIMESTAMP:
		case BF_KEY_TIMESTAMPTZ:
			return put_moment_text(encoder, code, text);
		default:
			return put(encoder, BF_KEY_TEXT, text);
	}
}

bool
bf_put_bytes(BfEncoder *encoder, BfKeyCode code, BfBytes bytes)
{
	if (code == BF_KEY_TEXT)
		return put_text(encoder, bytes);
	return code == BF_KEY_NUMBER ? put_decimal_text(encoder, bytes) : put(encoder, code, bytes);
}

bool
bf_put_null(BfEncoder *encoder)
{
	if (encoder->depth == 0)
		return bf_fail(BF_FAULT_TYPE,
					   "{} is not a key: as with NULL in SQL, the answer is unknown");
	if (encoder->key_type.size == 0)
		return bf_fail(BF_FAULT_TYPE,
					   "cannot tell the type of a field that is {}: give a key type");

	uint8_t *end = append(encoder, 0);

	if (end == NULL)
		return false;
	bf_write_null_member(end - BF_MEMBER_PREFIX_SIZE);
	encoder->next_type +=
		bf_key_type_size(encoder->key_type.data + encoder->next_type, BF_MAX_KEY_TYPE_SIZE);
	return true;
}

bool
bf_begin_row(BfEncoder *encoder, size_t fields)
{
	if (bf_expected_code(encoder) == BF_KEY_ROW &&
		encoder->key_type.data[encoder->next_type + 1] != fields)
		return bf_refuse_key(encoder);
	if (!accept(encoder, BF_KEY_ROW))
		return false;
	if (fields > BF_MAX_KEY_TYPE_SIZE || encoder->depth == BF_MAX_KEY_DEPTH)
		return refuse_complexity();
	if (!accept(encoder, (uint8_t) fields) || append(encoder, 0) == NULL)
		return false;
	encoder->row_starts[encoder->depth++] = encoder->size;
	return true;
}

void
bf_end_row(BfEncoder *encoder)
{
	size_t start = encoder->row_starts[--encoder->depth];

	if (encoder->depth > 0)
		bf_write_member_prefix(encoder->data + start - BF_MEMBER_PREFIX_SIZE,
							   encoder->size - start);
}

bool
bf_encoder_hash(const BfEncoder *encoder, BfBytes hash_key, uint64_t *hash)
{
	uint8_t digest[BF_HMAC_SIZE];

	assert(encoder->data != NULL);
	if (hash_key.size == 0)
		*hash = bf_hash_bytes(encoder->data, encoder->size);
	else if (bf_host_hmac(hash_key, (BfBytes){encoder->data, encoder->size}, digest))
		*hash = bf_load64(digest);
	else
		return false;
	return true;
}
