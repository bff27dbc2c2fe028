/* What the library's files share. A function that returns false has set bf_failure. */
#ifndef BF_C_LIBRARY_H
#define BF_C_LIBRARY_H

#include "bloomfilter.h"

#include "binding/encoder.h"
#include "binding/failure.h"
#include "binding/operations.h"

struct bloomfilter
{
	BfLoaded loaded;
};

/* Copies bf_failure to `error`, with `offender` in place of "{}". Returns -1. */
extern int bf_c_report(bloomfilter_error *error, const char *offender);

/* The same, for a failure that is about this key. */
extern int bf_c_report_key(bloomfilter_error *error, const bloomfilter_key *key);

/* Hashes a key as a filter with these settings does. The encoder must have been initialized. */
extern bool bf_c_hash_key(BfEncoder *encoder, const BfSettings *settings,
						  const bloomfilter_key *key, uint64_t *hash);

/* The same, with an encoder of its own. */
extern bool bf_c_hash_one(const BfSettings *settings, const bloomfilter_key *key, uint64_t *hash);

/* Opens and frees a value. If there is none, this reports bf_failure. */
extern bloomfilter *bf_c_open_output(BfOutput *value, bloomfilter_error *error);

/* Makes a value of a filter in memory. */
extern bloomfilter *bf_c_write(const BfFilter *filter, bloomfilter_error *error);

static inline BfBytes
bf_c_string(const char *text)
{
	return (BfBytes){(const uint8_t *) text, strlen(text)};
}

#endif
