/* The settings that a user asks for, checked one by one. */
#ifndef BF_CORE_REQUEST_H
#define BF_CORE_REQUEST_H

#include "core/filter.h"

#define BF_MAX_EXACT_BITS ((uint32_t) BF_MAX_BYTES * 8)
#define BF_MAX_EXACT_HASHES UINT8_MAX

/* In the order of bf_create's arguments, which is also the order in which to set them. */
typedef enum BfSetting
{
	BF_SET_CAPACITY,
	BF_SET_FPR,
	BF_SET_KIND,
	BF_SET_ON_FULL,
	BF_SET_KEY_TYPE,
	BF_SET_HASH_KEY,
	BF_SET_BITS,
	BF_SET_HASHES,
	BF_SETTING_COUNT
} BfSetting;

/* A setting's value is one of these. The settings borrow a key type and a hash key. */
typedef struct BfArgument
{
	double number;
	BfBytes bytes; /* a name, a well-formed key type, or a hash key */
} BfArgument;

typedef struct BfRequest
{
	BfSettings settings;
	bool has_on_full;
} BfRequest;

static inline BfRequest
bf_default_request(void)
{
	return (BfRequest){.settings = bf_default_settings};
}

/* In a name, letter case and surrounding white space do not matter. A failure changes nothing. */
extern BfStatus bf_request_set(BfRequest *request, BfSetting setting, BfArgument argument);

/* Checks that the settings go together, and that the first layer is not too large. */
extern BfStatus bf_request_check(const BfRequest *request);

extern const char *bf_on_full_name(BfOnFull on_full);

/* Is it a whole number from 1 to `most`? */
extern bool bf_is_count(double number, uint32_t most);

#endif
