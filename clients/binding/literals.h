/*
 * Numbers, UUIDs, dates and timestamps written as text. These accept what the server prints and a
 * part of what it reads, and fail on the rest: text never means another key here than there.
 */
#ifndef BF_BINDING_LITERALS_H
#define BF_BINDING_LITERALS_H

#include "core/calendar.h"
#include "core/decimal.h"
#include "core/key_type.h"

#define BF_UUID_SIZE 16

/* A date or a timestamp. */
typedef struct BfMoment
{
	int infinity; /* -1, 0 or 1 */
	int64_t days; /* since 2000 */
	int64_t microseconds;
} BfMoment;

extern bool bf_read_decimal(BfBytes text, BfDecimal *decimal);
extern bool bf_read_uuid(BfBytes text, uint8_t uuid[BF_UUID_SIZE]);

/* `code` is that of a date or either timestamp. */
extern bool bf_read_moment(BfBytes text, BfKeyCode code, BfMoment *moment);

#endif
