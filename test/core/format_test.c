/* Values as bytes. The offsets here are those of docs/format.md. */
#include "core/format.h"

#include <math.h>
#include <stdlib.h>

#include "check.h"
#include "core/hash.h"
#include "core/key_type.h"
#include "host.h"
#include "values.h"

static uint8_t *
copy_of(BfBytes bytes)
{
	return memcpy(allocate(bytes.size), bytes.data, bytes.size);
}

/* Reads from an allocation of exactly this size, so that the sanitizer sees any overrun. */
static BfStatus
validate(const uint8_t *bytes, size_t size)
{
	uint8_t *exact = copy_of((BfBytes){bytes, size});
	BfFilter filter;
	BfStatus status = bf_validate((BfBytes){exact, size}, NULL, &filter);

	if (status == BF_OK)
		bf_filter_clear(&filter);
	free(exact);
	return status;
}

static void
seal(uint8_t *bytes, size_t size)
{
	bf_store64(bytes + size - 8, bf_hash_bytes(bytes, size - 8));
}

/* Two layers, a key type of three bytes and a hash key of two: the layer table is at 37. */
static BfBytes
rich_value_of_kind(const BfKind *kind, double fpr, Keys keys)
{
	static const uint8_t row[] = {BF_KEY_ROW, 1, BF_KEY_TEXT};
	BfSettings settings = settings_of_kind(kind, 5, fpr);

	settings.key_type = (BfBytes){row, sizeof(row)};
	settings.hash_key = (BfBytes){row, 2};
	return value_of(settings, keys);
}

static BfBytes
rich_value(Keys keys)
{
	return rich_value_of_kind(&bf_blocked_kind, 0.01, keys);
}

static void
check_all_damage_is_refused(BfBytes value)
{
	uint8_t *bytes = memcpy(allocate(value.size + 1), value.data, value.size);
	BfFilter filter = open_value(value);
	BfBytes rewritten = write_value(&filter);

	CHECK(bf_same_bytes(value, rewritten));
	bytes[value.size] = 0;
	CHECK_STATUS(validate(bytes, value.size + 1), BF_BAD_LENGTH);
	for (size_t at = 0; at < value.size; at++)
	{
		describe_case("byte %zu of %zu", at, value.size);
		CHECK_STATUS(validate(bytes, at), BF_BAD_LENGTH);
		for (int change = 1; change < 256; change++)
		{
			bytes[at] = (uint8_t) (value.data[at] ^ change);
			CHECK(validate(bytes, value.size) != BF_OK);
		}
		bytes[at] = value.data[at];
	}
	bf_filter_clear(&filter);
	free(bytes);
	free_value(rewritten);
	free_value(value);
}

static void
every_truncation_and_changed_byte_is_refused(void)
{
	check_all_damage_is_refused(empty_value(bf_default_settings));
	check_all_damage_is_refused(value_of(settings_for(0, 1e-6, BF_ON_FULL_ERROR), fresh_keys(3)));
	check_all_damage_is_refused(rich_value(fresh_keys(100)));
}

/* Sets a field of `width` bytes, and makes the checksum right. */
static BfStatus
validate_with(BfBytes value, size_t at, size_t width, uint64_t number)
{
	uint8_t *bytes = copy_of(value);

	for (size_t i = 0; i < width; i++)
		bytes[at + i] = (uint8_t) (number >> 8 * i);
	seal(bytes, value.size);

	BfStatus status = validate(bytes, value.size);

	free(bytes);
	return status;
}

static void
a_wrong_header_with_a_right_checksum_is_refused(void)
{
	const struct
	{
		size_t at;
		size_t width;
		uint64_t number;
		BfStatus status;
	} cases[] = {
		{0, 1, 'B', BF_OK},
		{0, 1, 'b', BF_BAD_MAGIC},
		{4, 1, 0, BF_BAD_VERSION},
		{4, 1, BF_FORMAT_VERSION + 1, BF_BAD_VERSION},
		{5, 1, 0, BF_BAD_KIND},
		{5, 1, 255, BF_BAD_KIND},
		{6, 1, 0, BF_BAD_SETTINGS},
		{6, 1, 4, BF_BAD_SETTINGS},
		{7, 1, 8, BF_BAD_SETTINGS},
		{8, 8, bf_double_bits(0), BF_BAD_SETTINGS},
		{8, 8, bf_double_bits(9e-11), BF_BAD_SETTINGS},
		{8, 8, bf_double_bits(1), BF_BAD_SETTINGS},
		{8, 8, bf_double_bits(-0.01), BF_BAD_SETTINGS},
		{8, 8, bf_double_bits(NAN), BF_BAD_SETTINGS},
		{16, 8, BF_MAX_CAPACITY + 1, BF_BAD_SETTINGS},
		{24, 4, 256, BF_BAD_SETTINGS},
		{28, 2, 0, BF_BAD_LENGTH},
		{28, 2, 1, BF_BAD_LENGTH},
		{28, 2, UINT16_MAX, BF_BAD_LENGTH},
		{30, 1, 2, BF_BAD_KEY_TYPE},
		{30, 1, 4, BF_BAD_KEY_TYPE},
		{30, 2, 5 << 8, BF_BAD_KEY_TYPE}, /* layers, but no key type */
		{33, 1, 2, BF_BAD_KEY_TYPE},
		{34, 1, BF_KEY_NONE, BF_BAD_KEY_TYPE},
		{34, 1, BF_KEY_ARRAY, BF_BAD_KEY_TYPE},
		{34, 1, BF_KEY_ROW + 1, BF_BAD_KEY_TYPE},
		{37, 4, 0, BF_BAD_LAYER},
		{37, 4, 255, BF_BAD_LAYER},
		{37, 4, 0xffffff00, BF_BAD_LENGTH},
		{41, 4, 0, BF_BAD_LAYER},
		{41, 4, 7, BF_BAD_LAYER},
		{43, 2, 1, BF_BAD_LAYER},
		{49, 4, 136, BF_BAD_LAYER},
	};
	BfBytes value = rich_value(fresh_keys(100));

	for (size_t i = 0; i < LENGTH(cases); i++)
	{
		describe_case("case %zu, at byte %zu", i, cases[i].at);
		CHECK_STATUS(validate_with(value, cases[i].at, cases[i].width, cases[i].number),
					 cases[i].status);
	}
	free_value(value);
}

static void
an_empty_filter_must_be_able_to_take_a_key(void)
{
	BfSettings settings = settings_for(0, 0.01, BF_ON_FULL_GROW);
	BfBytes unsized = empty_value(settings);

	settings.shape = (BfShape){.bits = BF_BLOCK_BITS, .hashes = BF_BLOCK_WORDS};

	BfBytes shaped = empty_value(settings);

	CHECK_OK(validate_with(unsized, 16, 8, 100000000));
	CHECK_STATUS(validate_with(unsized, 16, 8, 1000000000), BF_BAD_SETTINGS);
	CHECK_STATUS(validate_with(shaped, 24, 4, 0xffffff00), BF_BAD_SETTINGS);
	CHECK_STATUS(validate_with(shaped, 16, 8, 1), BF_BAD_SETTINGS);
	free_value(unsized);
	free_value(shaped);
}

static void
use_in_every_way(BfBytes *value, BfBytes other)
{
	Keys keys = fresh_keys(20);
	BfFilter filter = open_value(*value);
	BfBytes twin = {copy_of(*value), value->size};
	bool counts = bf_counts_adds(filter.settings.kind);

	CHECK(bf_filter_cardinality(&filter) >= 0 && bf_filter_rate(&filter) >= 0);
	bf_filter_clear(&filter);
	CHECK_STATUS(remove_keys(value, fresh_keys(200)), counts ? BF_OK : BF_CANNOT_COUNT);

	BfStatus status = add_keys(value, keys);

	/* A forged sparse layer can have more keys than its shape holds at its rate. */
	CHECK(status == BF_OK || status == BF_FULL || status == BF_CANNOT_ADD ||
		  status == BF_TOO_MANY_COPIES || (status == BF_CROWDED && is_sparse(*value)));
	CHECK_OK(unite_values(value, twin));
	(void) unite_values(value, other);
	CHECK(status != BF_OK || holds_all(*value, keys));
	(void) intersect_values(&twin, other);
	CHECK(rate_of(twin) <= 1);
	free_value(twin);
}

/* Every other trial changes the layers too, and every tenth fills them with noise. */
static void
whatever_is_accepted_can_be_used(void)
{
	FOR_EACH_KIND(kind)
	{
		BfBytes original = rich_value_of_kind(kind, 0.01, fresh_keys(100));
		size_t header_size = bf_header_size(original.data);
		int accepted = 0;

		for (int trial = 0; trial < 6000; trial++)
		{
			uint8_t *bytes = copy_of(original);
			BfBytes value = {bytes, original.size};

			describe_case("%s, trial %d", kind->name, trial);
			for (int changes = 0; changes <= trial % 3; changes++)
				bytes[random_below(trial % 2 ? value.size : header_size)] =
					(uint8_t) (random_bits() >> 56 >> random_below(8));
			for (size_t at = header_size; at < value.size && trial % 10 == 0; at++)
				bytes[at] = trial % 20 == 0 ? UINT8_MAX : (uint8_t) random_bits();
			seal(bytes, value.size);
			if (validate(bytes, value.size) == BF_OK)
			{
				use_in_every_way(&value, original);
				accepted++;
			}
			free_value(value);
		}
		CHECK(accepted > 1000);
		free_value(original);
	}
}

static void
key_types_nest_to_a_limit(void)
{
	uint8_t type[BF_MAX_KEY_DEPTH + 2];

	memset(type, BF_KEY_ARRAY, sizeof(type));
	type[sizeof(type) - 1] = BF_KEY_UUID;
	CHECK(bf_key_type_size(type, sizeof(type)) == 0);
	CHECK(bf_key_type_size(type + 1, sizeof(type) - 1) == sizeof(type) - 1);
	CHECK(bf_key_type_size(type + 1, sizeof(type) - 2) == 0);
	CHECK(bf_key_type_size((const uint8_t[]){BF_KEY_ROW, 0}, 2) == 2);
}

typedef struct Source
{
	BfSource base;
	BfBytes value;
	uint8_t *piece; /* a copy, so that the sanitizer sees a read past it or of an earlier one */
} Source;

static const uint8_t *
read_piece(BfSource *base, size_t offset, size_t size)
{
	Source *source = (Source *) base;

	CHECK(size <= BF_MAX_SOURCE_READ && offset + size <= source->value.size);
	free(source->piece);
	source->piece = copy_of((BfBytes){source->value.data + offset, size});
	return source->piece;
}

static void
check_probes_in_pieces(const BfKind *kind, double fpr)
{
	Keys keys = fresh_keys(1000);
	Source source = {{read_piece}, rich_value_of_kind(kind, fpr, keys), NULL};
	BfBytes header = {source.value.data, bf_header_size(source.value.data)};
	BfFilter whole = open_value(source.value);
	BfFilter in_pieces;
	uint64_t hashes[3 * BF_BATCH + 7];
	bool passes[LENGTH(hashes)];

	CHECK_STATUS(bf_read_header((BfBytes){header.data, header.size - 1}, source.value.size, NULL,
								&in_pieces),
				 BF_BAD_LENGTH);
	CHECK_STATUS(bf_read_header(header, BF_MAX_BYTES + 1, NULL, &in_pieces), BF_TOO_LARGE);
	CHECK_OK(bf_read_header(header, source.value.size, NULL, &in_pieces));
	for (size_t i = 0; i < LENGTH(hashes); i++)
		hashes[i] = bf_hash_int64((int64_t) (keys.first + random_below(2 * keys.count)));
	bf_filter_probe(&whole, hashes, LENGTH(hashes), passes);
	for (size_t i = 0; i < LENGTH(hashes); i++)
	{
		CHECK(bf_filter_may_contain(&whole, hashes[i], NULL) == passes[i]);
		CHECK(bf_filter_may_contain(&in_pieces, hashes[i], &source.base) == passes[i]);
	}
	bf_filter_clear(&whole);
	bf_filter_clear(&in_pieces);
	free_value(source.value);
	free(source.piece);
}

static void
probes_in_pieces_agree_with_batches(void)
{
	FOR_EACH_KIND(kind)
	{
		for (int halvings = 1; halvings <= 33; halvings++)
		{
			describe_case("%s at 2^-%d", kind->name, halvings);
			check_probes_in_pieces(kind, ldexp(1, -halvings));
		}
	}
}

int
main(void)
{
	RUN(every_truncation_and_changed_byte_is_refused);
	RUN(a_wrong_header_with_a_right_checksum_is_refused);
	RUN(an_empty_filter_must_be_able_to_take_a_key);
	RUN(whatever_is_accepted_can_be_used);
	RUN(key_types_nest_to_a_limit);
	RUN(probes_in_pieces_agree_with_batches);
	return 0;
}
