/*
 * Numbers, UUIDs, dates and timestamps written as text. These accept what the server prints and a
 * part of what it reads, and fail on the rest: text never means another key here than there.
 */
#ifndef BF_BINDING_LITERALS_H
#define BF_BINDING_LITERALS_H

#include "core/filter.h"
#include "core/key_type.h"

#define BF_UUID_SIZE 16
#define BF_MICROSECONDS_A_SECOND INT64_C(1000000)
#define BF_MICROSECONDS_A_DAY (86400 * BF_MICROSECONDS_A_SECOND)

/* Borrows from the text that it was read from. */
typedef struct BfDecimal
{
	bool negative;
	const char *special; /* "NaN", "Infinity" or NULL */
	BfBytes whole, fraction; /* the digits as written */
	int64_t exponent;
	int64_t highest, lowest; /* the powers of ten to write: no needless zeros */
} BfDecimal;

typedef struct BfMoment
{
	int infinity; /* -1, 0 or 1 */
	int64_t days; /* since 1970 */
	int64_t microseconds;
} BfMoment;

extern bool bf_read_decimal(BfBytes text, BfDecimal *decimal);

/* Returns the size of the number's encoding, and writes it unless `encoding` is NULL. */
extern size_t bf_encode_decimal(const BfDecimal *decimal, uint8_t *encoding);

extern bool bf_read_uuid(BfBytes text, uint8_t uuid[BF_UUID_SIZE]);

/* `code` is that of a date or either timestamp. */
extern bool bf_read_moment(BfBytes text, BfKeyCode code, BfMoment *moment);

/* In the proleptic Gregorian calendar, where 1 BC is year 0. */
extern int64_t bf_days_since_1970(int year, int month, int day);

static inline int64_t
bf_microseconds(int hours, int minutes, int seconds)
{
	return (((int64_t) hours * 60 + minutes) * 60 + seconds) * BF_MICROSECONDS_A_SECOND;
}

#endif
