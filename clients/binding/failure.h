/*
 * The error messages of all languages. A function of this folder that returns false has left the
 * reason in bf_failure. The caller raises it, with the offending value in place of any "{}".
 */
#ifndef BF_BINDING_FAILURE_H
#define BF_BINDING_FAILURE_H

#include "core/request.h"

/* Each language maps these to its own exceptions, in this order. */
typedef enum BfFault
{
	BF_FAULT_TYPE,
	BF_FAULT_VALUE,
	BF_FAULT_INVALID_FILTER,
	BF_FAULT_MEMORY,
} BfFault;

typedef struct BfFailure
{
	BfFault fault;
	uint32_t size;
	char message[504];
} BfFailure;

extern _Thread_local BfFailure bf_failure;

/* Returns false. The format knows only %s and %u: printf would be a quarter of the wasm module. */
extern bool bf_fail(BfFault fault, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fails, for a number that bf_is_count has refused. */
extern bool bf_refuse_count(const char *name, uint32_t most);

/* Returns whether `status` is BF_OK, and otherwise sets bf_failure to its message. */
extern bool bf_check_status(BfStatus status);

/* The same for the status of a request with these settings, whose last argument was `given`. */
extern bool bf_check_setting(BfStatus status, const BfSettings *settings, BfArgument given);

/* The same for the status of validating `value`. */
extern bool bf_check_value(BfStatus status, BfBytes value);

#endif
