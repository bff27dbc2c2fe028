/* Settings at the edges of the ranges in docs/reference.md, and the names of key types. */
#include <math.h>

#include "check.h"
#include "core/key_type.h"
#include "core/request.h"

static BfStatus
set_number(BfRequest *request, BfSetting setting, double number)
{
	return bf_request_set(request, setting, (BfArgument){.number = number});
}

static BfStatus
set_name(BfRequest *request, BfSetting setting, const char *name)
{
	return bf_request_set(request, setting,
						  (BfArgument){.bytes = {(const uint8_t *) name, strlen(name)}});
}

static void
numbers_keep_to_their_ranges(void)
{
	static const struct
	{
		BfSetting setting;
		BfStatus status;
		double number;
	} table[] = {
		{BF_SET_CAPACITY, BF_OK, 1},
		{BF_SET_CAPACITY, BF_OK, 0x1p40},
		{BF_SET_CAPACITY, BF_CAPACITY_TOO_LOW, 0.99},
		{BF_SET_CAPACITY, BF_CAPACITY_TOO_LOW, NAN},
		{BF_SET_CAPACITY, BF_CAPACITY_TOO_HIGH, 0x1p40 + 0.5},
		{BF_SET_FPR, BF_OK, 1e-10},
		{BF_SET_FPR, BF_FPR_OUT_OF_RANGE, 9.9e-11},
		{BF_SET_FPR, BF_FPR_OUT_OF_RANGE, 1},
		{BF_SET_FPR, BF_FPR_OUT_OF_RANGE, NAN},
		{BF_SET_BITS, BF_OK, 480 * 0x1p23},
		{BF_SET_BITS, BF_BITS_OUT_OF_RANGE, 480 * 0x1p23 + 1},
		{BF_SET_BITS, BF_BITS_OUT_OF_RANGE, 256.5},
		{BF_SET_BITS, BF_BITS_OUT_OF_RANGE, 0},
		{BF_SET_HASHES, BF_HASHES_WITHOUT_BITS, 8},
	};

	for (size_t i = 0; i < LENGTH(table); i++)
	{
		BfRequest request = bf_default_request();

		describe_case("setting %d at %g", (int) table[i].setting, table[i].number);
		CHECK_STATUS(set_number(&request, table[i].setting, table[i].number), table[i].status);
		CHECK(table[i].status == BF_OK || bf_is_blank(&(BfFilter){.settings = request.settings}));
	}
}

static void
names_match_whole_in_any_case(void)
{
	BfRequest request = bf_default_request();

	CHECK_OK(set_name(&request, BF_SET_KIND, " CucKoo\r\n"));
	CHECK_STATUS(set_name(&request, BF_SET_KIND, "fus"), BF_UNKNOWN_KIND);
	CHECK_STATUS(set_name(&request, BF_SET_KIND, "fuses"), BF_UNKNOWN_KIND);
	CHECK_STATUS(set_name(&request, BF_SET_ON_FULL, ""), BF_UNKNOWN_ON_FULL);
	CHECK(request.settings.kind == &bf_cuckoo_kind && !request.has_on_full);
}

static void
an_exact_shape_saturates_unless_told(void)
{
	BfRequest plain = bf_default_request(), told = plain, sized = plain;

	CHECK_OK(set_number(&plain, BF_SET_BITS, 256));
	CHECK(plain.settings.on_full == BF_ON_FULL_SATURATE);
	CHECK_OK(bf_request_check(&plain));
	CHECK_STATUS(set_number(&plain, BF_SET_HASHES, 256 + 8), BF_HASHES_OUT_OF_RANGE);
	CHECK_OK(set_number(&plain, BF_SET_HASHES, 7));
	CHECK_STATUS(bf_request_check(&plain), BF_IMPOSSIBLE_SHAPE);

	CHECK_OK(set_name(&told, BF_SET_ON_FULL, "grow"));
	CHECK_OK(set_number(&told, BF_SET_BITS, 256));
	CHECK(told.settings.on_full == BF_ON_FULL_GROW);

	CHECK_OK(set_number(&sized, BF_SET_CAPACITY, 10.1));
	CHECK(sized.settings.capacity == 11);
	CHECK_STATUS(set_number(&sized, BF_SET_BITS, 256), BF_BITS_WITH_CAPACITY);
}

static void
the_longest_key_type_has_room_for_its_name(void)
{
	const uint8_t nested[] = {BF_KEY_ROW, 2, BF_KEY_ARRAY, BF_KEY_ROW, 0, BF_KEY_NUMBER};
	uint8_t wide[BF_MAX_KEY_TYPE_SIZE] = {BF_KEY_ROW, BF_MAX_KEY_TYPE_SIZE - 2};
	BfKeyTypeName name;

	CHECK(strcmp(bf_name_key_type(nested, name), "(()[], numeric)") == 0);
	for (BfKeyCode code = BF_KEY_NUMBER; code < BF_KEY_ARRAY; code++)
	{
		memset(wide + 2, code, wide[1]);
		CHECK(strlen(bf_name_key_type(wide, name)) < sizeof(name));
	}
}

int
main(void)
{
	RUN(numbers_keep_to_their_ranges);
	RUN(names_match_whole_in_any_case);
	RUN(an_exact_shape_saturates_unless_told);
	RUN(the_longest_key_type_has_room_for_its_name);
	return 0;
}
