/* Calculators for planning a filter: the textbook formulas, and the size that one takes here. */
#include "common/value.h"

#include <math.h>

#include "utils/float.h"

#include "core/key_type.h"
#include "functions/settings.h"

static double
at_least(FunctionCallInfo fcinfo, int argument, const char *name, int minimum)
{
	double value = PG_GETARG_FLOAT8(argument);

	bf_require(value >= minimum && isfinite(value), name, value,
			   psprintf("a finite number of at least %d", minimum), NULL);
	return value;
}

static double
fraction_argument(FunctionCallInfo fcinfo, int argument, const char *name)
{
	double value = PG_GETARG_FLOAT8(argument);

	bf_require(value >= 0 && value <= 1, name, value, "from 0 to 1", "Write 1% as 0.01.");
	return value;
}

static double
textbook_bits_a_key(FunctionCallInfo fcinfo, int argument)
{
	return -log(bf_fpr_argument(PG_GETARG_FLOAT8(argument))) / (M_LN2 * M_LN2);
}

/* `result` is whole and not negative, and grows with the first argument, called `name`. */
static int64
result_below(FunctionCallInfo fcinfo, const char *name, double result, double limit)
{
	if (result >= limit)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("%s %s is too large", name, float8out_internal(PG_GETARG_FLOAT8(0))),
				errdetail("The result, %g, is out of range for its type.", result));
	return (int64) result;
}

PG_FUNCTION_INFO_V1(bf_optimal_bits);
Datum
bf_optimal_bits(PG_FUNCTION_ARGS)
{
	double keys = at_least(fcinfo, 0, "n", 1);

	PG_RETURN_INT64(result_below(fcinfo, "n", ceil(keys * textbook_bits_a_key(fcinfo, 1)), 0x1p63));
}

PG_FUNCTION_INFO_V1(bf_capacity);
Datum
bf_capacity(PG_FUNCTION_ARGS)
{
	double bits = at_least(fcinfo, 0, "bits", 1);

	PG_RETURN_INT64(
		result_below(fcinfo, "bits", floor(bits / textbook_bits_a_key(fcinfo, 1)), 0x1p63));
}

PG_FUNCTION_INFO_V1(bf_optimal_hashes);
Datum
bf_optimal_hashes(PG_FUNCTION_ARGS)
{
	double bits = at_least(fcinfo, 0, "bits", 1);
	double keys = at_least(fcinfo, 1, "n", 1);
	double hashes = fmax(round(bits / keys * M_LN2), 1);

	PG_RETURN_INT32((int32) result_below(fcinfo, "bits", hashes, 0x1p31));
}

PG_FUNCTION_INFO_V1(bf_expected_fpr);
Datum
bf_expected_fpr(PG_FUNCTION_ARGS)
{
	double bits = at_least(fcinfo, 0, "bits", 1);
	double keys = at_least(fcinfo, 1, "n", 0);
	int32 hashes = PG_GETARG_INT32(2);

	bf_require(hashes >= 1, "hashes", hashes, "at least 1", NULL);
	PG_RETURN_FLOAT8(pow(-expm1(-keys * hashes / bits), hashes));
}

/* The dense size, for a key type that is no array or row, and no hash key. */
PG_FUNCTION_INFO_V1(bf_size);
Datum
bf_size(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();

	BfSettings settings = bf_settings_from_arguments(fcinfo, 0, "n");
	BfLayer layer = {.shape = bf_first_shape(&settings)};
	BfFilter filter = bf_empty_filter(&settings, NULL);

	filter.settings.key_type = (BfBytes){&(uint8){BF_KEY_NUMBER}, 1};
	filter.layers = &layer;
	filter.layer_count = 1;
	PG_RETURN_INT64(bf_written_size(&filter));
}

PG_FUNCTION_INFO_V1(bf_payoff);
Datum
bf_payoff(PG_FUNCTION_ARGS)
{
	double absent = fraction_argument(fcinfo, 0, "absent_share");
	double fpr = fraction_argument(fcinfo, 1, "fpr");
	double probe_cost = at_least(fcinfo, 2, "probe_cost", 0);
	double miss_cost = at_least(fcinfo, 3, "miss_cost", 0);
	double skipped = absent * (1 - fpr);
	double positives = 1 - absent + absent * fpr;
	Datum values[] = {
		Float8GetDatum(skipped),
		Float8GetDatum(positives > 0 ? absent * fpr / positives : 0),
		Float8GetDatum(skipped * miss_cost - probe_cost),
	};
	bool nulls[lengthof(values)] = {0};

	return bf_result_row(fcinfo, values, nulls);
}
