/*
 * A patch is a list of steps that write the new value from start to end, copying from a base: the
 * old value, followed by endless zeros. Applying one knows nothing of layers or kinds. Making one
 * does: it compares each new layer with the old layer that it came from, or else with the zeros.
 */
#include "core/patch.h"

#include "core/format.h"
#include "core/hash.h"
#include "core/invariant.h"
#include "core/memory.h"

enum
{
	AT_VERSION = 4,
	AT_FORM = 5,
	AT_NEW_SIZE = 6,
	AT_OLD_CHECKSUM = 10,
	AT_NEW_CHECKSUM = 18,
	HEADER_SIZE = 26,
};

/* What follows the header. These numbers are stored, as are those of Action. */
typedef enum Form
{
	WHOLE_VALUE = 0,
	STEPS = 1,
	STEPS_FROM_DENSE = 2, /* the base is the old value with its sparse layer made dense */
} Form;

/* What a step does after it has copied some bytes. */
typedef enum Action
{
	REPLACE_BYTE = 0,
	REPLACE = 1,
	INSERT = 2,
	SEEK = 3,
} Action;

#define ACTION_BITS 2
#define MAX_VARINT_SIZE 5
#define VARINT_MORE 0x80

/* Equal bytes are skipped in runs of this many by memcmp, which is faster than any plain loop. */
#define SKIP_SIZE 256
#define BYTES_BETWEEN_POLLS ((size_t) 1 << 20)

static const uint8_t zeros[SKIP_SIZE];

uint64_t
bf_patch_old_checksum(BfBytes patch)
{
	return bf_load64(patch.data + AT_OLD_CHECKSUM);
}

uint64_t
bf_patch_new_checksum(BfBytes patch)
{
	return bf_load64(patch.data + AT_NEW_CHECKSUM);
}

/* Writes the value with its sparse layer made dense. The caller frees `dense->data`. */
static BfStatus
write_dense(BfBytes value, void *arena, BfBytes *dense)
{
	BfFilter filter;
	BfStatus status = bf_read(value, arena, &filter);

	if (status == BF_OK)
		status = bf_make_dense(&filter);
	if (status == BF_OK)
	{
		size_t size = bf_written_size(&filter);
		uint8_t *bytes = bf_host_alloc(arena, size);

		if (bytes != NULL)
			bf_write(&filter, bytes);
		*dense = (BfBytes){bytes, size};
		status = bytes != NULL ? BF_OK : BF_NO_MEMORY;
	}
	bf_filter_clear(&filter);
	return status;
}

/* Making a patch. */

typedef struct Writer
{
	BfBytes base;
	uint8_t *next;
	uint8_t *end;
	bool overflowed; /* would the steps be no smaller than the whole value? */
	size_t position; /* in the base, after the copy that is pending */
	size_t pending; /* bytes that the next step must copy */
} Writer;

static void
write_bytes(Writer *writer, const uint8_t *bytes, size_t size)
{
	writer->overflowed |= size > (size_t) (writer->end - writer->next);
	if (writer->overflowed)
		return;
	memcpy(writer->next, bytes, size);
	writer->next += size;
}

static void
write_varint(Writer *writer, size_t number)
{
	for (bool more = true; more && !writer->overflowed; number /= VARINT_MORE)
	{
		more = number >= VARINT_MORE;
		if (writer->next == writer->end)
			writer->overflowed = true;
		else
			*writer->next++ = (uint8_t) (number % VARINT_MORE + (more ? VARINT_MORE : 0));
	}
}

static void
write_step(Writer *writer, Action action)
{
	write_varint(writer, writer->pending << ACTION_BITS | action);
	writer->pending = 0;
}

static void
copy(Writer *writer, size_t size)
{
	writer->pending += size;
	writer->position += size;
}

static void
seek(Writer *writer, size_t position)
{
	if (position == writer->position)
		return;
	write_step(writer, SEEK);
	write_varint(writer, position);
	writer->position = position;
}

static void
write_literal(Writer *writer, Action action, const uint8_t *bytes, size_t size)
{
	if (size == 0)
		return;
	if (action == REPLACE && size == 1)
		action = REPLACE_BYTE;
	write_step(writer, action);
	if (action != REPLACE_BYTE)
		write_varint(writer, size);
	write_bytes(writer, bytes, size);
	if (action != INSERT)
		writer->position += size;
}

/* How many of `size` bytes at the start of `bytes` equal those of `old`, or 0 if that is NULL. */
static size_t
equal_prefix(const uint8_t *bytes, const uint8_t *old, size_t size)
{
	size_t at = 0;

	for (;;)
	{
		const uint8_t *expected = old != NULL ? old + at : zeros;
		size_t run = BF_MIN(size - at, SKIP_SIZE);
		size_t equal = 0;

		/* Changes come in clusters, so the first word is tried before a call. */
		if (run == SKIP_SIZE && bf_load64(bytes + at) == bf_load64(expected) &&
			memcmp(bytes + at, expected, SKIP_SIZE) == 0)
		{
			at += SKIP_SIZE;
			continue;
		}
		for (; equal + 8 <= run; equal += 8)
		{
			uint64_t difference = bf_load64(bytes + at + equal) ^ bf_load64(expected + equal);

			if (difference != 0)
				return at + equal + (size_t) __builtin_ctzll(difference) / 8;
		}
		while (equal < run && bytes[at + equal] == expected[equal])
			equal++;
		return at + equal;
	}
}

/* The length of a change at the start of `bytes`. It spans gaps that are cheaper than a step. */
static size_t
changed_prefix(const uint8_t *bytes, const uint8_t *old, size_t size)
{
	size_t length = 1;

	for (size_t at = 1; at < size && at < length + (length > 1 ? 3 : 1); at++)
	{
		if (bytes[at] != (old != NULL ? old[at] : 0))
			length = at + 1;
	}
	return length;
}

/* Writes the steps for `size` bytes, against the base's from `position` on or against its zeros. */
static void
diff_bytes(Writer *writer, const uint8_t *bytes, size_t size, size_t position)
{
	const uint8_t *old = position < writer->base.size ? writer->base.data + position : NULL;

	BF_ASSERT(old == NULL || position + size <= writer->base.size);
	seek(writer, position);
	for (size_t at = 0, end = 0; at < size && !writer->overflowed;)
	{
		if (at == end)
		{
			bf_host_poll();
			end = BF_MIN(size, at + BYTES_BETWEEN_POLLS);
		}

		size_t equal = equal_prefix(bytes + at, old != NULL ? old + at : NULL, end - at);

		copy(writer, equal);
		at += equal;
		if (at == end)
			continue;

		size_t changed = changed_prefix(bytes + at, old != NULL ? old + at : NULL, end - at);

		write_literal(writer, REPLACE, bytes + at, changed);
		at += changed;
	}
}

/* Merges the two lists of hashes: it copies common runs, inserts new ones and skips the others. */
static void
diff_hashes(Writer *writer, const BfLayer *layer, const BfLayer *old)
{
	const size_t width = sizeof(uint64_t);
	size_t at = 0, old_at = 0;

	while (at < layer->hash_count && !writer->overflowed)
	{
		size_t start = at;

		bf_host_poll();
		while (at < layer->hash_count && (old_at == old->hash_count ||
										  bf_sparse_hash(layer, at) != bf_sparse_hash(old, old_at)))
		{
			if (old_at < old->hash_count && bf_sparse_hash(old, old_at) < bf_sparse_hash(layer, at))
				old_at++;
			else
				at++;
		}
		write_literal(writer, INSERT, layer->data + start * width, (at - start) * width);

		size_t most = BF_MIN(layer->hash_count - at, old->hash_count - old_at);
		size_t common =
			equal_prefix(layer->data + at * width, old->data + old_at * width, most * width) /
			width;

		if (common > 0)
			seek(writer, old->offset + old_at * width);
		copy(writer, common * width);
		at += common;
		old_at += common;
	}
}

/* The old layer that layer `index` most likely came from, or NULL. Its place is tried first. */
static const BfLayer *
origin_of(const BfLayer *layer, uint32_t index, const BfFilter *old)
{
	if (layer->is_sparse)
		return bf_sparse_layer(old);
	for (uint32_t i = 0, count = bf_dense_layer_count(old); i < count; i++)
	{
		const BfLayer *candidate = &old->layers[(index + i) % count];

		/* A new layer at the end may have the shape of an earlier one, but none of its keys. */
		if (bf_same_shape(candidate->shape, layer->shape) &&
			(index < count || memcmp(candidate->data, layer->data, bf_layer_size(layer)) == 0))
			return candidate;
	}
	return NULL;
}

static BfStatus
write_steps(Writer *writer, BfBytes new_value, const BfFilter *filter, void *arena)
{
	BfFilter old;

	BF_TRY(bf_read(writer->base, arena, &old));

	size_t header_size = bf_header_size(new_value.data);
	size_t in_common = BF_MIN(header_size, bf_header_size(writer->base.data));

	diff_bytes(writer, new_value.data, in_common, 0);
	write_literal(writer, INSERT, new_value.data + in_common, header_size - in_common);
	for (uint32_t i = 0; i < filter->layer_count; i++)
	{
		const BfLayer *layer = &filter->layers[i];
		const BfLayer *origin = origin_of(layer, i, &old);

		if (origin != NULL && layer->is_sparse)
			diff_hashes(writer, layer, origin);
		else
			diff_bytes(writer, layer->data, bf_layer_size(layer),
					   origin != NULL ? origin->offset : writer->base.size);
	}
	bf_filter_clear(&old);
	return BF_OK;
}

/* Has the old value's sparse layer become a dense one? */
static BfStatus
choose_form(BfBytes old_value, const BfFilter *filter, void *arena, Form *form)
{
	BfFilter old;

	BF_TRY(bf_read(old_value, arena, &old));

	const BfLayer *sparse = bf_sparse_layer(&old);

	*form = sparse != NULL && old.layer_count <= bf_dense_layer_count(filter) &&
					bf_same_shape(filter->layers[old.layer_count - 1].shape, sparse->shape)
				? STEPS_FROM_DENSE
				: STEPS;
	bf_filter_clear(&old);
	return BF_OK;
}

BfStatus
bf_make_patch(BfBytes old_value, BfBytes new_value, void *arena, uint8_t *patch, size_t *patch_size)
{
	BfFilter filter;
	BfBytes dense = {0};
	Form form = STEPS;

	BF_TRY(bf_read(new_value, arena, &filter));

	size_t body_size = new_value.size - BF_CHECKSUM_SIZE;
	uint8_t *body = patch + HEADER_SIZE;
	Writer writer = {.base = old_value, .next = body, .end = body + body_size};
	BfStatus status = choose_form(old_value, &filter, arena, &form);

	if (status == BF_OK && form == STEPS_FROM_DENSE)
	{
		status = write_dense(old_value, arena, &dense);
		writer.base = dense;
	}
	if (status == BF_OK)
		status = write_steps(&writer, new_value, &filter, arena);
	bf_release((void *) dense.data);
	bf_filter_clear(&filter);
	BF_TRY(status);
	if (writer.overflowed)
	{
		form = WHOLE_VALUE;
		bf_copy(body, new_value.data, body_size);
		writer.next = writer.end;
	}
	bf_copy(patch, BF_PATCH_MAGIC, BF_MAGIC_SIZE);
	patch[AT_VERSION] = BF_PATCH_VERSION;
	patch[AT_FORM] = (uint8_t) form;
	bf_store32(patch + AT_NEW_SIZE, (uint32_t) new_value.size);
	bf_store64(patch + AT_OLD_CHECKSUM, bf_stored_checksum(old_value));
	bf_store64(patch + AT_NEW_CHECKSUM, bf_stored_checksum(new_value));
	bf_store64(writer.next, bf_hash_bytes(patch, (size_t) (writer.next - patch)));
	*patch_size = (size_t) (writer.next - patch) + BF_CHECKSUM_SIZE;
	return BF_OK;
}

/* Applying a patch. */

static BfBytes
body_of(BfBytes patch)
{
	return (BfBytes){patch.data + HEADER_SIZE, patch.size - HEADER_SIZE - BF_CHECKSUM_SIZE};
}

BfStatus
bf_check_patch(BfBytes old_value, BfBytes patch, size_t *new_size)
{
	if (patch.size <= AT_VERSION || memcmp(patch.data, BF_PATCH_MAGIC, BF_MAGIC_SIZE) != 0)
		return BF_NOT_A_PATCH;
	if (patch.data[AT_VERSION] != BF_PATCH_VERSION)
		return BF_BAD_PATCH_VERSION;
	if (patch.size < HEADER_SIZE + BF_CHECKSUM_SIZE ||
		patch.size > BF_MAX_BYTES + BF_PATCH_OVERHEAD ||
		bf_hash_bytes(patch.data, patch.size - BF_CHECKSUM_SIZE) != bf_stored_checksum(patch))
		return BF_DAMAGED_PATCH;
	*new_size = bf_load32(patch.data + AT_NEW_SIZE);
	if (patch.data[AT_FORM] > STEPS_FROM_DENSE || *new_size > BF_MAX_BYTES ||
		*new_size < BF_FIXED_HEADER_SIZE + BF_CHECKSUM_SIZE ||
		(patch.data[AT_FORM] == WHOLE_VALUE && body_of(patch).size != *new_size - BF_CHECKSUM_SIZE))
		return BF_DAMAGED_PATCH;
	return bf_patch_old_checksum(patch) == bf_stored_checksum(old_value) ? BF_OK
																		 : BF_PATCH_FOR_OTHER_VALUE;
}

typedef struct Reader
{
	BfBytes steps;
	BfBytes base;
	uint64_t position; /* in the base */
	uint8_t *next;
	uint8_t *end;
} Reader;

static bool
read_varint(Reader *reader, uint64_t *number)
{
	*number = 0;
	for (int i = 0; i < MAX_VARINT_SIZE && reader->steps.size > 0; i++)
	{
		uint8_t byte = *reader->steps.data++;

		reader->steps.size--;
		*number |= (uint64_t) (byte % VARINT_MORE) << (7 * i);
		if (byte < VARINT_MORE)
			return true;
	}
	return false;
}

static bool
copy_from_base(Reader *reader, uint64_t size)
{
	if (size > (uint64_t) (reader->end - reader->next))
		return false;

	size_t start = (size_t) BF_MIN(reader->position, reader->base.size);
	size_t copied = (size_t) BF_MIN(size, reader->base.size - start);

	bf_copy(reader->next, reader->base.data + start, copied);
	bf_zero(reader->next + copied, (size_t) size - copied);
	reader->next += size;
	reader->position += size;
	return true;
}

static bool
apply_step(Reader *reader)
{
	uint64_t step, size = 1;

	if (!read_varint(reader, &step) || !copy_from_base(reader, step >> ACTION_BITS))
		return false;

	Action action = (Action) (step & bf_low_bits(ACTION_BITS));

	if (action == SEEK)
		return read_varint(reader, &reader->position);
	if ((action != REPLACE_BYTE && !read_varint(reader, &size)) || size > reader->steps.size ||
		size > (uint64_t) (reader->end - reader->next))
		return false;
	memcpy(reader->next, reader->steps.data, (size_t) size);
	reader->steps.data += size;
	reader->steps.size -= (size_t) size;
	reader->next += size;
	if (action != INSERT)
		reader->position += size;
	return true;
}

static BfStatus
apply_steps(Reader *reader)
{
	while (reader->steps.size > 0)
	{
		bf_host_poll();
		if (!apply_step(reader))
			return BF_DAMAGED_PATCH;
	}
	copy_from_base(reader, (uint64_t) (reader->end - reader->next));
	return BF_OK;
}

BfStatus
bf_apply_patch(BfBytes old_value, BfBytes patch, void *arena, uint8_t *new_value)
{
	size_t new_size = bf_load32(patch.data + AT_NEW_SIZE);
	Reader reader = {.steps = body_of(patch),
					 .base = old_value,
					 .next = new_value,
					 .end = new_value + new_size - BF_CHECKSUM_SIZE};
	BfStatus status = BF_OK;
	BfFilter filter;

	if (patch.data[AT_FORM] == STEPS_FROM_DENSE)
		BF_TRY(write_dense(old_value, arena, &reader.base));
	if (patch.data[AT_FORM] == WHOLE_VALUE)
		bf_copy(new_value, reader.steps.data, reader.steps.size);
	else
		status = apply_steps(&reader);
	if (patch.data[AT_FORM] == STEPS_FROM_DENSE)
		bf_host_free((void *) reader.base.data);
	BF_TRY(status);

	/* Anyone can write a patch with the right checksums, so its result is input like any other. */
	bf_store64(reader.end, bf_patch_new_checksum(patch));
	status = bf_validate((BfBytes){new_value, new_size}, arena, &filter);
	bf_filter_clear(&filter);
	return status == BF_OK || status == BF_NO_MEMORY ? status : BF_DAMAGED_PATCH;
}
