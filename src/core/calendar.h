/*
 * Dates and times as keys. A date counts days from 2000-01-01, and a timestamp microseconds from
 * that day's midnight, as PostgreSQL's own types do.
 */
#ifndef BF_CORE_CALENDAR_H
#define BF_CORE_CALENDAR_H

#include <stdint.h>

#define BF_DAYS_FROM_1970_TO_2000 10957
#define BF_MICROSECONDS_A_SECOND INT64_C(1000000)
#define BF_MICROSECONDS_A_DAY (86400 * BF_MICROSECONDS_A_SECOND)

/* The keys of "infinity". Those of "-infinity" are their bitwise complements. */
#define BF_INFINITE_DATE_KEY ((int64_t) INT32_MAX)
#define BF_INFINITE_TIMESTAMP_KEY INT64_MAX

/* The key of a date in the proleptic Gregorian calendar, where 1 BC is year 0. */
static inline int64_t
bf_date_key(int year, int month, int day)
{
	/*
	 * Years start in March, so that a leap day ends one, and are shifted to stay positive. There
	 * are 146097 days in 400 years, and 719468 between 0000-03-01 and 1970-01-01.
	 */
	const int shift = 400 * 1000;
	const int64_t days_to_1970 = INT64_C(146097) * 1000 + 719468;
	int64_t years = (int64_t) year + shift - (month < 3);
	int months = (month + 9) % 12;

	return 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 1 -
		   days_to_1970 - BF_DAYS_FROM_1970_TO_2000;
}

static inline int64_t
bf_microseconds(int hours, int minutes, int seconds)
{
	return (((int64_t) hours * 60 + minutes) * 60 + seconds) * BF_MICROSECONDS_A_SECOND;
}

/* Unsigned arithmetic lets a time just past the last timestamp wrap, with no undefined result. */
static inline int64_t
bf_timestamp_key(int64_t date_key, int64_t microseconds)
{
	return (int64_t) ((uint64_t) date_key * BF_MICROSECONDS_A_DAY + (uint64_t) microseconds);
}

#endif
