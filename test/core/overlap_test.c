/* Estimates of overlap against the true numbers, and intersections of sparse layers. */
#include "core/overlap.h"

#include <math.h>

#include "check.h"
#include "core/info.h"
#include "values.h"

static BfStatus
overlap_of(BfBytes a, BfBytes b, BfOverlap *overlap)
{
	BfFilter left = open_value(a), right = open_value(b);
	BfStatus status = bf_estimate_overlap(&left, &right, overlap);

	bf_filter_clear(&left);
	bf_filter_clear(&right);
	return status;
}

static double
cardinality_of(BfBytes value)
{
	BfFilter filter = open_value(value);
	double keys = bf_filter_info(&filter).cardinality;

	bf_filter_clear(&filter);
	return keys;
}

/* The error of the estimate for two sets, which must be the same whichever comes first. */
static double
error_for(BfSettings of_a, uint64_t in_a, BfSettings of_b, uint64_t in_b, uint64_t in_both)
{
	Keys keys = fresh_keys(in_a);
	BfBytes a = value_of(of_a, keys), b = value_of(of_b, slice(keys, in_a - in_both, in_b));
	BfOverlap forward, backward;

	CHECK_OK(overlap_of(a, b, &forward));
	CHECK_OK(overlap_of(b, a, &backward));
	CHECK(forward.in_both == backward.in_both && forward.in_either == backward.in_either);
	CHECK(forward.in_both >= 0 && forward.in_both <= forward.in_either);
	free_value(a);
	free_value(b);
	return forward.in_both - (double) in_both;
}

/* docs/stored-filters.md gives these bounds. */
static void
dense_estimates_are_unbiased_and_within_their_stated_error(void)
{
	FOR_EACH_KIND(kind)
	{
		BfSettings settings = settings_of_kind(kind, 10000, 0.01);
		double sum = 0, squares = 0;
		const int trials = 100;

		describe_case("%s", kind->name);
		for (int trial = 0; trial < trials && bf_can_estimate_overlap(kind); trial++)
		{
			double error = error_for(settings, 5000, settings, 5000, 500);

			sum += error;
			squares += error * error;
		}
		CHECK(fabs(sum / trials) < 10 && sqrt(squares / trials) < 0.3 * sqrt(10000));
	}
}

static void
sparse_estimates_are_exact_or_allow_for_false_positives(void)
{
	BfSettings roomy = settings_for(100000, 0.01, BF_ON_FULL_GROW);
	double sum = 0;

	for (int trial = 0; trial < 50; trial++)
	{
		uint64_t in_a = 1 + random_below(800), in_b = 1 + random_below(8000);

		CHECK(error_for(settings_for(10000, 0.01, BF_ON_FULL_GROW), in_a, roomy, in_b,
						random_below(BF_MIN(in_a, in_b) + 1)) == 0);

		/* The other filter has grown, and passes some 60 of these absent keys. */
		double error = error_for(roomy, 8000, settings_for(1000, 0.01, BF_ON_FULL_GROW), 5000, 300);

		CHECK(fabs(error) < 50);
		sum += error;
	}
	CHECK(fabs(sum / 50) < 6);
}

static void
check_refused(BfBytes a, BfBytes b, BfStatus expected)
{
	BfOverlap overlap;

	CHECK_STATUS(overlap_of(a, b, &overlap), expected);
	CHECK_STATUS(overlap_of(b, a, &overlap), expected);
	free_value(a);
	free_value(b);
}

static void
unsound_estimates_are_refused(void)
{
	BfSettings small = settings_for(100, 0.01, BF_ON_FULL_GROW);
	BfSettings saturating = settings_for(100, 0.01, BF_ON_FULL_SATURATE);
	BfSettings cuckoo = settings_of_kind(&bf_cuckoo_kind, 100, 0.01);
	Keys keys = fresh_keys(100), many = fresh_keys(5000);

	check_refused(value_of(small, keys), value_of(settings_for(200, 0.01, BF_ON_FULL_GROW), keys),
				  BF_UNLIKE_SHAPES);
	check_refused(value_of(small, many), value_of(small, keys), BF_UNLIKE_SHAPES);
	check_refused(value_of(saturating, many), value_of(saturating, keys), BF_TOO_FULL_TO_ESTIMATE);
	check_refused(value_of(saturating, many), value_of(small, fresh_keys(1)),
				  BF_TOO_FULL_TO_ESTIMATE);
	check_refused(value_of(cuckoo, keys), value_of(cuckoo, keys), BF_CANNOT_ESTIMATE_OVERLAP);
	check_refused(value_of(cuckoo, keys), value_of(small, keys), BF_UNLIKE_KINDS);
}

static void
an_intersection_has_the_right_cardinality_or_none(void)
{
	BfSettings settings = settings_for(10000, 0.01, BF_ON_FULL_GROW);
	Keys keys = fresh_keys(10000);

	for (int sizes = 0; sizes < 4; sizes++)
	{
		BfBytes value =
			value_of(settings, slice(keys, sizes % 2 ? 0 : 4700, sizes % 2 ? 5100 : 400));
		BfBytes other = value_of(settings, slice(keys, 5000, sizes / 2 ? 5000 : 400));
		BfBytes common = value_of(settings, slice(keys, 5000, 100));

		describe_case("sizes %d", sizes);
		CHECK_OK(intersect_values(&value, other));
		CHECK(holds_all(value, slice(keys, 5000, 100)));
		if (sizes == 0)
			CHECK(bf_same_bytes(value, common));
		else
		{
			/* The mark outlasts adds and unions, from either side. */
			CHECK(isnan(cardinality_of(value)));
			CHECK_OK(add_keys(&value, fresh_keys(1000)));
			CHECK_OK(unite_values(&common, value));
			CHECK(isnan(cardinality_of(value)) && isnan(cardinality_of(common)));
			check_refused(value_of(settings, keys), common, BF_IS_INTERSECTION);
			common = (BfBytes){0};
		}
		free_value(value);
		free_value(other);
		free_value(common);
	}
}

static void
an_intersection_of_counts_keeps_the_lesser(void)
{
	BfSettings settings = settings_of_kind(&bf_counting_kind, 10000, 0.01);
	Keys keys = fresh_keys(30);
	BfBytes value = empty_value(settings), other = empty_value(settings),
			expected = empty_value(settings);

	CHECK_OK(
		add_runs(&value, (Keys[]){slice(keys, 0, 20), slice(keys, 0, 20), slice(keys, 0, 15)}, 3));
	CHECK_OK(add_runs(&other,
					  (Keys[]){slice(keys, 10, 20), slice(keys, 12, 18), slice(keys, 14, 16)}, 3));
	CHECK_OK(add_runs(&expected,
					  (Keys[]){slice(keys, 10, 10), slice(keys, 12, 8), slice(keys, 14, 1)}, 3));
	CHECK_OK(intersect_values(&value, other));
	CHECK(bf_same_bytes(value, expected) && cardinality_of(value) == 10);
	free_value(value);
	free_value(other);
	free_value(expected);
}

int
main(void)
{
	RUN(dense_estimates_are_unbiased_and_within_their_stated_error);
	RUN(sparse_estimates_are_exact_or_allow_for_false_positives);
	RUN(unsound_estimates_are_refused);
	RUN(an_intersection_has_the_right_cardinality_or_none);
	RUN(an_intersection_of_counts_keeps_the_lesser);
	return 0;
}
